// TF.js models that between them have every kind of weight, attribute and signature.
import {
  call,
  constant,
  defineFunction,
  filesOf,
  integer,
  integers,
  node,
  placeholder,
  text,
  type,
  weight,
} from '../support/tfjs.mjs';

const shape = (...sizes) => ({ dim: sizes.map((size) => ({ size: String(size) })) });

function weightsOfEveryKind() {
  const weights = [
    ['FLOAT', 'float32', Float32Array.of(1.5, -2)],
    ['FLOAT', 'float32', Uint16Array.of(0x3e00, 0xfc00), { dtype: 'float16' }],
    ['FLOAT', 'float32', Uint8Array.of(0, 255), { dtype: 'uint8', min: -1, scale: 0.5 }],
    ['INT32', 'int32', Uint16Array.of(1, 1000), { dtype: 'uint16', min: -3, scale: 0.7 }],
    ['INT64', 'int32', Int32Array.of(-1, 7)],
    ['BOOL', 'bool', Uint8Array.of(0, 2)],
    ['STRING', 'string', ['', 'text']],
  ];
  return filesOf(
    {
      modelTopology: {
        node: weights.flatMap(([dtype], at) => [constant(`w${at}`, dtype), node(`y${at}`, 'Identity', [`w${at}`])]),
      },
    },
    weights.map(([, ...stored], at) => weight(`w${at}`, ...stored)),
  );
}

function attributesAndFunctions() {
  const filter = weight('filter', 'float32', Float32Array.of(1, 2, 3, 4));
  const nodes = [
    node('x', 'Placeholder', [], { dtype: type('FLOAT'), shape: { shape: shape(-1, 3, 3, 2) } }),
    constant('filter'),
    constant('bias'),
    node('conv', '_FusedConv2D', ['x', 'filter', 'bias'], {
      strides: integers(1, 1, 1, 1),
      padding: text('SAME'),
      num_args: integer(1),
      fused_ops: { list: { s: [btoa('BiasAdd'), btoa('LeakyRelu')] } },
      leakyrelu_alpha: { f: 0.2 },
      use_cudnn_on_gpu: { b: true },
    }),
    call('y', 'conv', 'Negate'),
  ];
  const library = { function: [defineFunction('Negate', [node('minus', 'Neg', ['x'])], 'minus:y:0')] };
  const signature = {
    inputs: { 'x:0': { name: 'x:0', dtype: 'DT_FLOAT', tensorShape: shape(-1, 3, 3, 2) } },
    outputs: { y: { name: 'y:0' } },
  };
  return filesOf({ modelTopology: { node: nodes, library }, signature }, [
    { ...filter, entry: { ...filter.entry, shape: [1, 1, 2, 2] } },
    weight('bias', 'float32', Float32Array.of(1, 2)),
  ]);
}

function initializedTable() {
  const initializer = [
    node('table', 'HashTableV2', [], { key_dtype: type('STRING'), value_dtype: type('INT64') }),
    constant('keys', 'STRING'),
    constant('ids', 'INT64'),
    node('fill', 'LookupTableImportV2', ['table', 'keys', 'ids']),
    node('out', 'Identity', ['table', '^fill']),
  ];
  const inputs = [placeholder('handle', 'RESOURCE'), placeholder('word', 'STRING'), placeholder('other', 'INT64')];
  const json = {
    modelTopology: { node: [...inputs, node('id', 'LookupTableFindV2', ['handle', 'word', 'other'])] },
    modelInitializer: { node: initializer },
    initializerSignature: { outputs: { 'out:0': { name: 'out:0', resourceId: 3 } } },
    signature: { inputs: { word: {}, other: {}, 'handle:0': { name: 'handle:0', resourceId: 3 } } },
  };
  return filesOf(json, [weight('keys', 'string', ['a', 'b']), weight('ids', 'int32', Int32Array.of(5, 6))]);
}

export const tfjsSeeds = () => [weightsOfEveryKind(), attributesAndFunctions(), initializedTable()];
