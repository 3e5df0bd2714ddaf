import type { ModelFormat, Signature, SignatureOps, TensorDescription } from 'sigrun';
import type { Command } from './command.js';
import { byteSize, indent, printable, quoted, table, tensorType } from './terminal.js';

const FORMAT_NAMES: Record<ModelFormat, string> = {
  'saved-model': 'SavedModel',
  'graph-def': 'Frozen GraphDef',
  tfjs: 'TF.js graph model',
  tflite: 'TFLite',
};

function tensorRows(side: string, tensors: ReadonlyMap<string, TensorDescription>): string[][] {
  return [...tensors].map(([key, tensor]) => {
    const quantization = tensor.scale === undefined ? '' : `scale ${tensor.scale}, zero point ${tensor.zeroPoint}`;
    return [side, key, tensorType(tensor), tensor.name, quantization];
  });
}

function describeSignature(signature: Signature, { counts, missing }: SignatureOps): string {
  const tensors = [...tensorRows('input', signature.getInputs()), ...tensorRows('output', signature.getOutputs())];
  const ops = [...counts].sort((a, b) => b[1] - a[1]).map(([op, count]) => printable(`${op} ×${count}`));
  const opLines = Array.from({ length: Math.ceil(ops.length / 5) }, (_, line) => [
    line ? '' : 'ops',
    ops.slice(5 * line, 5 * line + 5).join(', '),
  ]);
  const verdict = missing.length ? [['MISSING', missing.join(', ')]] : [];
  const body = `${table(tensors)}\n\n${table([...opLines, ...verdict])}`;
  return `Signature ${quoted(signature.key())}\n${indent(body)}`;
}

export const inspect: Command = {
  summary: "Lists a model's tags, signatures, size and ops",
  details: 'The exit status is 1 if a signature needs an op that sigrun lacks.',
  options: [],

  execute({ model }) {
    const { ops, ...facts } = model.inspect();
    const signatures = model.signatures();
    const data = {
      ...facts,
      signatures: signatures.map((signature, index) => ({
        key: signature.key(),
        methodName: signature.methodName(),
        inputs: Object.fromEntries(signature.getInputs()),
        outputs: Object.fromEntries(signature.getOutputs()),
        ops: Object.fromEntries(ops[index].counts),
        missingOps: ops[index].missing,
      })),
    };

    const missing = [...new Set(ops.flatMap((signature) => signature.missing))];
    const overview = table([
      ['Format', FORMAT_NAMES[facts.format]],
      ...facts.tagSets.map((tags) => ['Tags', tags.join(',')]),
      ['Size', byteSize(facts.fileBytes)],
      ['Missing ops', missing.join(', ') || 'none'],
    ]);
    const sections = signatures.map((signature, index) => describeSignature(signature, ops[index]));
    return { data, text: [overview, ...sections].join('\n\n'), hasFailed: missing.length > 0 };
  },
};
