// The fuzzer's mutations with fixed seeds, through the public API and without sanitizers.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel, Signature, SigrunError, Tensor, TString } from 'sigrun';
import { assertIsMlp, modelPath } from '../support/fixtures.mjs';
import { mutate } from './mutate.mjs';
import { decodeTrial, SEEDS } from './trials.mjs';

const MUTANTS = { graphs: 6000, tflite: 2000, folders: 300 };
const MOST_ELEMENTS = 100_000;

/** As Feed::toTensor() of harness.cc. Undefined if it would be too large. */
function toTensor(wanted, feed = { shape: [], integers: [], floats: [], strings: [] }) {
  const dtype = wanted.dtype ?? feed.dtype;
  const shape = wanted.shape?.map((size, axis) => (size < 0 ? (feed.shape[axis] ?? 2) : size)) ?? feed.shape;
  const length = shape.reduce((product, size) => product * size, 1);
  if (!(length >= 0 && length <= MOST_ELEMENTS)) return undefined;
  const repeated = (values, otherwise) => Array.from({ length }, (_, at) => values[at % values.length] ?? otherwise);
  if (dtype === 'string') return TString.tensorOfBytes(shape, repeated(feed.strings, Buffer.of()));
  const ArrayType = Tensor.of([], [0], dtype).data.constructor;
  const values = dtype?.startsWith('float') ? repeated(feed.floats, 0) : repeated(feed.integers, 0n);
  return Tensor.of(ArrayType.from(values, dtype?.endsWith('int64') ? BigInt : Number), shape, dtype);
}

function builtSignature({ feeds, fetches }) {
  const builder = Signature.builder();
  for (const name of feeds.keys()) builder.input(name, name);
  fetches.forEach((name, index) => builder.output(`output${index}`, name));
  return builder.build();
}

async function runTrial(trial) {
  const model = await loadModel(trial.files, { threads: 1, maxMemory: 8 << 20, timeoutMs: 100 });
  try {
    for (const signature of trial.fetches.length > 0 ? [builtSignature(trial)] : model.signatures()) {
      const fn = model.function(trial.fetches.length > 0 ? signature : signature.key());
      const inputs = [...fn.signature.getInputs()].map(([key, info]) => [key, toTensor(info, trial.feeds.get(key))]);
      fn.call(Object.fromEntries(inputs));
    }
  } finally {
    model.close();
  }
}

for (const [target, count] of Object.entries(MUTANTS)) {
  test(`mutants of ${target} run or are refused, and leave other models alone`, async () => {
    const bystander = await loadModel(modelPath('mlp'));
    const seeds = SEEDS[target]();
    const outcomes = new Set();
    for (let index = 0; index < count; index++) {
      await runTrial(decodeTrial(mutate(seeds[index % seeds.length], index))).then(
        () => outcomes.add('result'),
        (error) => {
          // A trap, or a fault in our JavaScript, is wrapped with itself as the cause.
          assert.ok(
            error instanceof SigrunError && !error.cause,
            `mutant ${index}: ${error.cause?.stack ?? error.stack}`,
          );
          outcomes.add(error.code);
        },
      );
    }
    for (const outcome of ['result', 'invalid-model', 'execution']) assert.ok(outcomes.has(outcome), outcome);
    await assertIsMlp(bystander);
  });
}
