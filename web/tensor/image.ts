// From images to the elements of NHWC tensors.
import { describeValue, invalidArgument, toSigrunError } from '../errors.js';
import { ARRAY_CLASSES, dataTypeOf, type NumericArray } from './data-type.js';
import type { Shape } from './shape.js';

/** RGBA bytes, as in an `ImageData`. */
export interface Pixels {
  readonly data: Uint8ClampedArray | Uint8Array;
  readonly width: number;
  readonly height: number;
}

/** An `ImageData`, or what a canvas can draw: a canvas, an image, a bitmap, a video or a video frame. */
export type ImageSource =
  | Pixels
  | { readonly width: number; readonly height: number }
  | { readonly displayWidth: number; readonly displayHeight: number };

export type ImageType = 'float32' | 'uint8' | 'int8' | 'int32';

export interface ImageOptions<D extends ImageType = ImageType> {
  /** `[height, width]`, or one number for both. The image is stretched to it. Default: the image's own size. */
  size?: number | readonly [height: number, width: number];
  /** The values of black and of white. Default: `[0, 1]` for float32, `[-128, 127]` for int8, else `[0, 255]`. */
  range?: readonly [black: number, white: number];
  /** Default: `'float32'`. */
  dtype?: D;
}

const DEFAULT_RANGES = { float32: [0, 1], uint8: [0, 255], int8: [-128, 127], int32: [0, 255] } as const;
const CHANNELS = 3;

/** Kept from frame to frame of a video. */
let context: OffscreenCanvasRenderingContext2D | undefined;

function isPixels(source: object): source is Pixels {
  return 'data' in source && dataTypeOf(source.data) === 'uint8';
}

/** An element's `width` is that of its box on the page, so the picture's own size comes first. */
function naturalSize(source: object): readonly [number, number] {
  const sizes = source as Partial<Record<string, number>>;
  const height = sizes.videoHeight ?? sizes.naturalHeight ?? sizes.displayHeight ?? sizes.height;
  const width = sizes.videoWidth ?? sizes.naturalWidth ?? sizes.displayWidth ?? sizes.width;
  if (!height || !width) throw invalidArgument('the image has no pixels; wait until it has loaded');
  if (isPixels(source) && source.data.length !== 4 * height * width) {
    throw invalidArgument(
      `${width} × ${height} RGBA pixels take ${4 * height * width} bytes, not ${source.data.length}`,
    );
  }
  return [height, width];
}

function draw(source: CanvasImageSource, height: number, width: number): Pixels {
  try {
    if (context?.canvas.height !== height || context.canvas.width !== width) {
      context = new OffscreenCanvas(width, height).getContext('2d', { willReadFrequently: true }) ?? undefined;
    }
    if (!context) throw new RangeError('the canvas is too large');
    context.clearRect(0, 0, width, height);
    context.drawImage(source, 0, 0, width, height);
    return context.getImageData(0, 0, width, height);
  } catch (error) {
    // One image from another origin makes a canvas unreadable for good.
    context = undefined;
    throw toSigrunError(error, 'invalid-argument', 'could not read the image');
  }
}

/** For each of `size` positions, the two source positions around it and the weight of the second. */
function bilinearTaps(sourceSize: number, size: number, stride: number): [Int32Array, Int32Array, Float32Array] {
  const [before, after, weights] = [new Int32Array(size), new Int32Array(size), new Float32Array(size)];
  for (let index = 0; index < size; index++) {
    const position = Math.max(0, ((index + 0.5) * sourceSize) / size - 0.5);
    before[index] = Math.floor(position) * stride;
    after[index] = Math.min(Math.ceil(position), sourceSize - 1) * stride;
    weights[index] = position % 1;
  }
  return [before, after, weights];
}

/** As `tf.image.resize` does by default. */
function resizeInto(
  rgb: Float32Array,
  pixels: Pixels,
  height: number,
  width: number,
  scale: number,
  black: number,
): void {
  const { data } = pixels;
  const [tops, bottoms, rowWeights] = bilinearTaps(pixels.height, height, 4 * pixels.width);
  const [lefts, rights, columnWeights] = bilinearTaps(pixels.width, width, 4);
  let next = 0;
  for (let y = 0; y < height; y++) {
    const top = tops[y];
    const bottom = bottoms[y];
    for (let x = 0; x < width; x++) {
      const weight = columnWeights[x];
      for (let channel = 0; channel < CHANNELS; channel++) {
        const left = lefts[x] + channel;
        const right = rights[x] + channel;
        const upper = data[top + left] + (data[top + right] - data[top + left]) * weight;
        const lower = data[bottom + left] + (data[bottom + right] - data[bottom + left]) * weight;
        rgb[next++] = (upper + (lower - upper) * rowWeights[y]) * scale + black;
      }
    }
  }
}

function copyInto(rgb: Float32Array, { data }: Pixels, scale: number, black: number): void {
  for (let from = 0, to = 0; to < rgb.length; from += 4, to += CHANNELS) {
    rgb[to] = data[from] * scale + black;
    rgb[to + 1] = data[from + 1] * scale + black;
    rgb[to + 2] = data[from + 2] * scale + black;
  }
}

function isPair(value: unknown, isValid: (item: number) => boolean): boolean {
  return Array.isArray(value) && value.length === 2 && (value as number[]).every(isValid);
}

export function readImage(
  source: unknown,
  { size, range, dtype = 'float32' }: ImageOptions,
): { dtype: ImageType; shape: Shape; elements: NumericArray } {
  if (typeof source !== 'object' || !source) throw invalidArgument(`${describeValue(source)} is not an image`);
  if (!Object.hasOwn(DEFAULT_RANGES, dtype)) throw invalidArgument('an image is float32, uint8, int8 or int32');
  const ownSize = naturalSize(source);
  const wanted = typeof size === 'number' ? [size, size] : (size ?? ownSize);
  if (!isPair(wanted, (side) => Number.isInteger(side) && side > 0)) {
    throw invalidArgument('size is a positive whole number, or [height, width]');
  }
  const levels = range ?? DEFAULT_RANGES[dtype];
  const fits = (level: number): boolean =>
    dtype === 'float32' || Object.assign(new ARRAY_CLASSES[dtype](1), [level])[0] === level;
  if (!isPair(levels, (level) => Number.isFinite(level) && fits(level))) {
    throw invalidArgument(`range is [black, white], two ${dtype} values`);
  }

  const [height, width] = wanted;
  const [black, white] = levels;
  const pixels = isPixels(source) ? source : draw(source as CanvasImageSource, height, width);
  const rgb = new Float32Array(height * width * CHANNELS);
  if (pixels.height === height && pixels.width === width) copyInto(rgb, pixels, (white - black) / 255, black);
  else resizeInto(rgb, pixels, height, width, (white - black) / 255, black);

  const shape = [1, height, width, CHANNELS];
  if (dtype === 'float32') return { dtype, shape, elements: rgb };
  const elements = new ARRAY_CLASSES[dtype](rgb.length);
  for (let index = 0; index < rgb.length; index++) elements[index] = Math.floor(rgb[index] + 0.5);
  return { dtype, shape, elements };
}
