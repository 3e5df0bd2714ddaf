// Names the language of each argument. Without arguments, shows the model's signature and some samples.
import { readFile } from 'node:fs/promises';
import { loadModel } from 'sigrun';

const model = await loadModel(new URL('model', import.meta.url));

let text = process.argv.slice(2);
if (!text.length) {
  console.log(String(model.function().signature));
  /** @type {Record<string, string>} */
  const samples = JSON.parse(await readFile(new URL('samples.json', import.meta.url), 'utf8'));
  text = Object.values(samples).slice(0, 7);
}

const { label, score } = model.call({ text });
text.forEach((phrase, index) => {
  const percent = `${(100 * Number(score.data[index])).toFixed(0)}%`;
  console.log(`${String(label.data[index]).padEnd(10)} ${percent.padStart(4)}  ${phrase}`);
});
