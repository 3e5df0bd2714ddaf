import type { Signature, TensorDescription } from 'sigrun';
import { isDataType } from '../tensor/data-type.js';
import { UsageError, type Command } from './command.js';
import { indent, quoted, tensorType } from './terminal.js';

const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;

function property(key: string, type: string): string {
  return `${IDENTIFIER.test(key) ? key : quoted(key)}: ${type};`;
}

function block(members: readonly string[]): string {
  // `{}` would accept anything.
  return members.length ? `{\n${indent(members.join('\n'))}\n}` : 'Record<string, never>';
}

function inputType({ dtype, scale }: TensorDescription): string {
  if (!isDataType(dtype)) return 'sigrun.Input';
  return scale === undefined ? `sigrun.Input<'${dtype}'>` : `sigrun.Input<'${dtype}' | 'float32'>`;
}

function outputType({ dtype }: TensorDescription): string {
  if (!isDataType(dtype)) return 'sigrun.Tensor';
  return dtype === 'string' ? 'sigrun.TString' : `sigrun.Tensor<'${dtype}'>`;
}

function tensorsType(tensors: ReadonlyMap<string, TensorDescription>, typeOf: typeof inputType): string {
  return block([...tensors].map(([key, tensor]) => `/** ${tensorType(tensor)} */\n${property(key, typeOf(tensor))}`));
}

function signatureProperty(signature: Signature): string {
  const inputs = property('inputs', tensorsType(signature.getInputs(), inputType));
  const outputs = property('outputs', tensorsType(signature.getOutputs(), outputType));
  return property(signature.key(), block([inputs, outputs]));
}

export const types: Command = {
  summary: "Writes TypeScript types for a model's signatures",
  details: 'Save them to a .ts file. With loadModel<Signatures>(...), keys, inputs and outputs are then checked.',
  options: ['name'],

  execute({ model, options: { name = 'Signatures' } }) {
    if (!IDENTIFIER.test(name)) throw new UsageError(`--name takes an identifier, not "${name}"`);
    const text = `// Written by "sigrun types". Use it as loadModel<${name}>(...).
import type * as sigrun from 'sigrun';

export type ${name} = ${block(model.signatures().map(signatureProperty))};`;
    return { data: { name, source: text }, text };
  },
};
