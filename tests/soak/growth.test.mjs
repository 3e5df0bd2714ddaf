// Ten times the size takes about ten times the processor time and memory, where quadratic growth would take a hundred.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { loadModel, Signature } from 'sigrun';
import { modelPath, projectRoot, scratchFolder } from '../support/fixtures.mjs';
import { generated } from '../support/single-op.mjs';
import {
  call,
  constant,
  defineFunction,
  filesOf,
  integer,
  node,
  placeholder,
  text,
  type,
  weight,
} from '../support/tfjs.mjs';
import { writeDenseLayers } from './dense-layers.mjs';
import { megabytes } from './heap.mjs';

const MOST_GROWTH = 30;

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index)).flat();

/** The work of loading a graph from `x` to `y`, and calling it once. */
function loading(nodes, functions = [], weights = []) {
  const files = filesOf(
    { modelTopology: { node: [placeholder('x'), ...nodes], library: { function: functions } } },
    weights,
    2 ** 22,
  );
  return async () => {
    const model = await loadModel(files, { threads: 1 });
    model.function(Signature.builder().input('x', 'x').output('y', 'y').build()).call([[1]]);
    return model;
  };
}

/** `link(name, previous)` gives the nodes that lead from one tensor to the next. */
const chain = (count, link) =>
  times(count, (at) => link(at === count - 1 ? 'y' : `n${at}`, at === 0 ? 'x' : `n${at - 1}`, at));

async function calling(path, key, input) {
  const model = await loadModel(path, { threads: 1 });
  const fn = model.function(key);
  return () => (fn.call(input), model);
}

/** The usual size, and what makes the work of a size. That gives its model. */
const WORKLOADS = {
  'nodes in a chain': [
    5000,
    (count) =>
      loading(chain(count, (name, from, at) => node(name, at % 2 ? 'Tanh' : 'MatMul', at % 2 ? [from] : [from, 'x']))),
  ],
  'element-wise nodes with constants': [
    2500,
    (count) =>
      loading(
        chain(count, (name, from, at) => [constant(`c${at}`), node(name, at % 2 ? 'Mul' : 'AddV2', [from, `c${at}`])]),
        [],
        times(count, (at) => weight(`c${at}`, 'float32', Float32Array.of(at))),
      ),
  ],
  'tensors that are alive at once': [
    2500,
    (count) =>
      loading([
        ...chain(count, (name, from) => node(name.replace('y', 'last'), 'MatMul', [from, 'x'])),
        node(
          'y',
          'Pack',
          times(count - 1, (at) => `n${at}`),
          { N: integer(count - 1) },
        ),
      ]),
  ],
  functions: [
    1000,
    (count) =>
      loading(
        chain(count, (name, from, at) => call(name, from, `F${at}`)),
        times(count, (at) => defineFunction(`F${at}`, [node('minus', 'Neg', ['x'])], 'minus:y:0')),
      ),
  ],
  variables: [
    1000,
    (count) =>
      loading(
        chain(count, (name, from, at) => [
          node(`v${at}`, 'VarHandleOp', [], { dtype: type('FLOAT'), shared_name: text(`v${at}`) }),
          node(`set${at}`, 'AssignVariableOp', [`v${at}`, from], { dtype: type('FLOAT') }),
          node(name, 'ReadVariableOp', [`v${at}`, `^set${at}`], { dtype: type('FLOAT') }),
        ]),
      ),
  ],
  'layers of 4 MB': [
    6,
    (count, context) => {
      const folder = scratchFolder(context);
      writeDenseLayers(folder, 1024, count);
      return async () => {
        const model = await loadModel(folder, { threads: 1 });
        model.call(generated([1, 1024]));
        return model;
      };
    },
  ],
  'rows in a batch': [10_000, (count) => calling(modelPath('mlp'), undefined, { x: generated([count, 32]) })],
  strings: [
    2000,
    (count) =>
      calling(join(projectRoot, 'examples', 'language-id', 'model'), undefined, {
        text: times(count, (at) => `sentence number ${at}`),
      }),
  ],
  'steps of a loop': [50_000, (count) => calling(modelPath('workbench'), 'count', count)],
};

async function measure(makeWork) {
  let best = { milliseconds: Infinity };
  for (let round = 0; round < 3; round++) {
    const work = await makeWork();
    const start = process.cpuUsage();
    const model = await work();
    const { user, system } = process.cpuUsage(start);
    best = { milliseconds: Math.min(best.milliseconds, (user + system) / 1000), bytes: model.inspect().memoryBytes };
    model.close();
  }
  return best;
}

for (const [name, [usual, makeWork]] of Object.entries(WORKLOADS)) {
  test(`${usual} and ${10 * usual} ${name}`, async (context) => {
    const large = await measure(() => makeWork(10 * usual, context));
    const small = await measure(() => makeWork(usual, context));
    context.diagnostic(
      [small, large].map((one) => `${one.milliseconds.toFixed(1)} ms, ${megabytes(one.bytes)}`).join('; '),
    );
    assert.ok(large.milliseconds < MOST_GROWTH * small.milliseconds && large.bytes < MOST_GROWTH * small.bytes);
  });
}
