// Who races, and on what. bench/generate/suite.py makes the models.

export const LARGE_MODELS = [
  'mobilenet-v2',
  'efficientnet-b0',
  'resnet50',
  'encoder',
  'mobilenet-v2-int8',
  'selfie',
  'face',
  'pose',
];

/** @type {Record<string, string[]>} */
export const SUITES = {
  main: [...LARGE_MODELS, 'mlp', 'lstm', 'language-detector', 'encoder-varying'],
  // To tell whether the speed carries over to other networks. Do not tune on these.
  'held-out': ['mobilenet-v3-small', 'densenet121', 'unet', 'vit', 'audio'],
};

/**
 * @typedef {object} Runtime
 * @property {string} id
 * @property {string} label
 * @property {string} module Its file in bench/runtimes.
 * @property {{format: string, package: string}} [peer] The key of its model in a case, and its npm package.
 * @property {Record<string, string>} [alias] Packages to bundle in place of those that it imports.
 * @property {boolean} [inNode] Whether it can race under --node.
 * @property {string} [onlyModel]
 */

/** @type {Runtime[]} */
export const RUNTIMES = [
  { id: 'sigrun', label: 'sigrun', module: 'sigrun.mjs', inNode: true },
  { id: 'wide', label: 'sigrun, 256-bit', module: 'sigrun.mjs' },
  { id: 'litert', label: 'LiteRT.js', module: 'litert.mjs', peer: { format: 'tflite', package: '@litertjs/core' } },
  {
    id: 'onnx',
    label: 'onnxruntime-web',
    module: 'onnx.mjs',
    peer: { format: 'onnx', package: 'onnxruntime-web' },
    inNode: true,
  },
  {
    id: 'tfjs',
    label: 'TF.js wasm',
    module: 'tfjs.mjs',
    peer: { format: 'tfjs', package: '@tensorflow/tfjs-backend-wasm' },
  },
  // VS Code runs its language detector on this version and backend. TF.js 4 fails in the model's loop.
  {
    id: 'tfjs-cpu',
    label: 'TF.js cpu',
    module: 'tfjs-cpu.mjs',
    peer: { format: 'tfjs', package: 'tfjs3-backend-cpu' },
    alias: {
      '@tensorflow/tfjs-core': 'tfjs3-core',
      '@tensorflow/tfjs-converter': 'tfjs3-converter',
      '@tensorflow/tfjs-backend-cpu': 'tfjs3-backend-cpu',
    },
    onlyModel: 'language-detector',
  },
];
