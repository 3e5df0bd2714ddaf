// The playground: opens a model in a worker, and runs it whenever its form changes.
import { loadModel } from 'sigrun';
import { byId, element, figure, tensorBlock } from './dom.js';
import { onDrop } from './dropped.js';
import { inputForm } from './inputs.js';
import { outputBlocks, stepChart } from './outputs.js';

const FORMAT_NAMES = { 'saved-model': 'SavedModel', 'graph-def': 'GraphDef', tfjs: 'TF.js graph', tflite: 'TFLite' };

const signatureList = /** @type {HTMLSelectElement} */ (byId('signature'));
const progressBar = /** @type {HTMLProgressElement} */ (byId('progress'));

/** @type {{model: import('sigrun').WorkerModel, labelLists: string[][]} | undefined} */
let opened;
/** @type {ReturnType<typeof inputForm> | undefined} */
let form;
let loading = new AbortController();
let running = new AbortController();

/**
 * @param {string} name
 * @param {import('sigrun').ModelSource} source
 */
async function open(name, source) {
  loading.abort();
  const { signal } = (loading = new AbortController());
  progressBar.hidden = false;
  /** @param {import('sigrun').Progress} progress */
  const onProgress = ({ loaded, total }) => void (progressBar.value = total ? loaded / total : 0);
  const model = await loadModel(source, { worker: true, signal, onProgress }).finally(() => {
    progressBar.hidden = !signal.aborted;
  });
  const [{ format, fileBytes }, attached] = await Promise.all([model.inspect(), model.attachedFiles()]);
  if (signal.aborted) return model.close();

  running.abort();
  opened?.model.close();
  const labelLists = [...attached.values()].map((bytes) => new TextDecoder().decode(bytes).trimEnd().split('\n'));
  opened = { model, labelLists };

  const size = fileBytes < 1e6 ? `${figure(fileBytes / 1e3)} kB` : `${figure(fileBytes / 1e6)} MB`;
  const facts = [FORMAT_NAMES[format], size, model.threads === 1 ? '1 thread' : `${model.threads} threads`];
  byId('name').textContent = name;
  byId('facts').replaceChildren(...facts.map((fact) => element('li', {}, fact)));
  const keys = model.signatures().map((signature) => signature.key());
  signatureList.replaceChildren(...keys.map((key) => new Option(key, key, false, key === 'serving_default')));
  await showSignature();
}

async function showSignature() {
  if (!opened) return;
  form = inputForm(opened.model.function(signatureList.value).signature);
  byId('inputs').replaceChildren(...form.blocks);
  byId('steps').replaceChildren();
  await run();
}

async function run() {
  if (!opened || !form) return;
  running.abort();
  const { signal } = (running = new AbortController());
  const fn = opened.model.function(signatureList.value);
  byId('time').textContent = 'Running…';
  try {
    const inputs = form.read();
    const start = performance.now();
    const outputs = await fn.call(inputs, { signal });
    byId('time').textContent = `Answered in ${figure(performance.now() - start)} ms`;
    byId('outputs').replaceChildren(...outputBlocks(outputs, opened.labelLists));
    byId('error').textContent = '';
  } catch (error) {
    if (signal.aborted) return;
    byId('time').textContent = '';
    // Without values, the outputs' names and types still tell what the signature is for.
    byId('outputs').replaceChildren(...[...fn.signature.getOutputs()].map((output) => tensorBlock([output])));
    throw error;
  }
  // A profile is one more call, which a model with state would notice, so only the first is unasked for.
  if (!byId('steps').hasChildNodes()) await measure();
}

async function measure() {
  const measured = form;
  if (!opened || !measured) return;
  const profile = await opened.model.function(signatureList.value).profile(measured.read());
  if (form === measured) byId('steps').replaceChildren(stepChart(profile));
}

// Every action is asynchronous, so this shows the failures of all. Those of a replaced load or model do not matter.
addEventListener('unhandledrejection', (event) => {
  event.preventDefault();
  const { name, code, message } = event.reason;
  if (name !== 'AbortError' && code !== 'closed') byId('error').textContent = message;
});

for (const picker of /** @type {HTMLInputElement[]} */ ([byId('files'), byId('folder')])) {
  picker.addEventListener('change', () => {
    const files = [...(picker.files ?? [])];
    picker.value = '';
    if (files.length) open(files[0].webkitRelativePath.split('/')[0] || files[0].name, files);
  });
}
onDrop(open);
byId('form').addEventListener('input', ({ target }) => (target === signatureList ? showSignature() : run()));
byId('form').addEventListener('submit', (event) => {
  event.preventDefault();
  run();
});
byId('measure').addEventListener('click', measure);

open('Language identifier', '../language-id/model/');
