// Runs every recorded case through the public API, and compares the results with TensorFlow's.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel, Signature, SigrunError, Tensor, TString } from 'sigrun';
import { compareTensor } from './compare.mjs';
import { families, readCases } from './fixtures.mjs';

/** The codes that may stand for an error of TensorFlow's. A missing op may not. */
const REFUSALS = ['execution', 'invalid-model', 'limit'];

const toTensor = ({ dtype, shape, data }) =>
  dtype === 'string' ? TString.tensorOfBytes(shape, data) : Tensor.of(data, shape, dtype);

async function runCase({ graph, feeds, fetches, calls, raises, check }) {
  const builder = Signature.builder().key('case');
  Object.keys(feeds).forEach((name) => builder.input(name, name));
  fetches.forEach((name, index) => builder.output(`output${index}`, name));
  const signature = builder.build();
  const inputs = Object.fromEntries(Object.entries(feeds).map(([name, stored]) => [name, toTensor(stored)]));

  const model = await loadModel(graph, { threads: 1 });
  try {
    if (raises) {
      const call = () => model.function(signature).call(inputs);
      const isRefusal = (error) => {
        if (error instanceof SigrunError && REFUSALS.includes(error.code)) return true;
        throw error;
      };
      assert.throws(call, isRefusal, `TensorFlow raises: ${raises}`);
      assert.throws(call, isRefusal, 'only the first call failed');
      return;
    }
    const fn = model.function(signature);
    calls.forEach((expectedOutputs, call) => {
      const outputs = fn.call(inputs);
      expectedOutputs.forEach((expected, index) => {
        try {
          compareTensor(outputs[`output${index}`], expected, check);
        } catch (cause) {
          throw new Error(`call ${call}, output ${index}: ${cause.message}`, { cause });
        }
      });
    });
  } finally {
    model.close();
  }
}

function describeCase({ index, subject, note, feeds }) {
  const operands = Object.values(feeds).map(({ dtype, shape }) => `${dtype}[${shape}]`);
  return `case ${index} ${subject}(${operands.join(', ')}) ${note}`.trim();
}

for (const family of process.env.FAMILY?.split(',') ?? families()) {
  test(`${family} ops give TensorFlow's results`, async () => {
    const cases = readCases(family).filter(({ subject }) => subject.includes(process.env.OP ?? ''));
    const failures = [];
    for (const entry of cases) {
      await runCase(entry).catch((error) => failures.push(`${describeCase(entry)}: ${error.message}`));
    }
    assert.ok(cases.length > 0, 'there are no cases');
    assert.ok(failures.length === 0, `${failures.length} of ${cases.length} cases failed:\n${failures.join('\n')}`);
  });
}
