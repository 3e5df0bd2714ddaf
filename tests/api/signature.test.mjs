import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel, Signature } from 'sigrun';
import { modelPath, refusal } from '../support/fixtures.mjs';

test('a saved signature describes itself', async () => {
  const [signature, ...others] = (await loadModel(modelPath('mlp'))).signatures();
  assert.deepEqual(others, []);
  assert.equal(signature.key(), Signature.DEFAULT_KEY);
  assert.deepEqual([signature.inputNames(), signature.outputNames()], [new Set('x'), new Set('y')]);
  assert.deepEqual(signature.getInputs().get('x'), { dtype: 'float32', shape: [-1, 32], name: 'serving_default_x:0' });
  assert.equal(
    String(signature),
    'Signature for "serving_default":\n\tMethod: "tensorflow/serving/predict"\n' +
      '\tInputs:\n\t\t"x": dtype=DT_FLOAT, shape=(-1, 32)\n\tOutputs:\n\t\t"y": dtype=DT_FLOAT, shape=(-1, 4)\n',
  );
});

test('a saved signature names its own function', async () => {
  const model = await loadModel(modelPath('mlp'));
  assert.equal(model.function(model.signatures()[0]), model.function());
  assert.equal(model.function(model.function().signature), model.function('serving_default'));
});

test('the builder checks names, and leaves out what is not set', () => {
  const empty = Signature.builder().methodName('').build();
  assert.equal(empty.methodName(), null);
  assert.equal(String(empty), 'Signature for "serving_default":\n');
  assert.throws(() => Signature.builder().key(''), refusal('invalid-argument', 'key'));
  assert.throws(() => Signature.builder().input('a', 'x').input('a', 'y'), refusal('invalid-argument', '"a"'));
  assert.throws(() => Signature.builder().output('a', 'x').output('a', 'y'), refusal('invalid-argument', '"a"'));
});

test('a built signature feeds and fetches any tensor', async () => {
  const model = await loadModel(modelPath('half-plus-two.pb'));
  const build = () => Signature.builder().key('first').input('in', 'x:0').output('out', 'half:0').build();
  const half = model.function(build());
  assert.deepEqual(half.signature.getInputs().get('in'), { dtype: 'float32', shape: [-1], name: 'x:0' });
  assert.deepEqual(half.call({ in: [3] }).out.toArray(), [1.5]);
  assert.equal(model.function(build()), half);
  const absent = Signature.builder().output('out', 'nowhere:0').build();
  assert.throws(() => model.function(absent), refusal('not-found', 'nowhere'));
});

test('__proto__ is only a name', async () => {
  const model = await loadModel(modelPath('half-plus-two.pb'));
  const fn = model.function(Signature.builder().input('__proto__', 'x').output('__proto__', 'result').build());
  const result = fn.call(JSON.parse('{"__proto__": [2]}'));
  assert.equal(Object.getPrototypeOf(result), Object.prototype);
  assert.deepEqual(
    Object.entries(result).map(([name, tensor]) => [name, tensor.toArray()]),
    [['__proto__', [3]]],
  );
  assert.throws(() => fn.call({}), refusal('invalid-argument', 'missing input "__proto__"'));
  assert.throws(() => model.function('__proto__'), refusal('not-found'));
});
