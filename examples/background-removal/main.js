// Removes the background from the camera's picture, with MediaPipe's selfie model as its npm package has it.
import { loadModel, Tensor } from 'sigrun';

const MODEL = '../../node_modules/@mediapipe/selfie_segmentation/selfie_segmentation_landscape.tflite';
const [HEIGHT, WIDTH] = [144, 256];

const [canvas] = document.getElementsByTagName('canvas');
const [button] = document.getElementsByTagName('button');
const [alertLine, statusLine] = document.getElementsByTagName('p');
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));

/**
 * Draws the part of a frame that the model takes for a person.
 * @param {import('sigrun').WorkerModel} model
 * @param {ImageBitmap} frame
 */
async function drawPerson(model, frame) {
  const start = performance.now();
  const person = (await model.call(Tensor.fromImage(frame, { size: [HEIGHT, WIDTH] }))).dequantize();
  statusLine.textContent = `${(performance.now() - start).toFixed(1)} ms a frame`;

  const alpha = new ImageData(WIDTH, HEIGHT);
  person.data.forEach((likelihood, pixel) => (alpha.data[4 * pixel + 3] = 255 * likelihood));
  const mask = await createImageBitmap(alpha);
  pen.globalCompositeOperation = 'copy';
  pen.drawImage(mask, 0, 0, canvas.width, canvas.height);
  pen.globalCompositeOperation = 'source-in';
  pen.drawImage(frame, 0, 0);
  mask.close();
}

async function start() {
  const [model, camera] = await Promise.all([
    loadModel(MODEL, { worker: true }),
    navigator.mediaDevices.getUserMedia({ video: { width: 640, height: 360 } }),
  ]);
  const video = Object.assign(document.createElement('video'), { srcObject: camera, muted: true, playsInline: true });
  await video.play();
  Object.assign(canvas, { width: video.videoWidth, height: video.videoHeight });
  for (;;) {
    await new Promise((resolve) => video.requestVideoFrameCallback(resolve));
    // The video moves on while the model runs, and the mask belongs to this frame.
    const frame = await createImageBitmap(video);
    await drawPerson(model, frame);
    frame.close();
  }
}

button.addEventListener('click', async () => {
  button.hidden = true;
  alertLine.textContent = '';
  await start().catch((error) => (alertLine.textContent = error.message));
  button.hidden = false;
});
