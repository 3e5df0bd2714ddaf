// `npm run typecheck` compiles this against the package's declarations; it is never run.
import { loadModel, Signature, Tensor, TString, type Input } from 'sigrun';

interface Sentiment {
  classify: { inputs: { text: Input<'string'> }; outputs: { label: TString; score: Tensor<'float32'> } };
}

export async function untyped(video: HTMLVideoElement, files: FileList): Promise<unknown[]> {
  using model = await loadModel(files, { fetch, onProgress: ({ loaded, total }) => loaded / (total ?? Infinity) });
  const built = model.function(Signature.builder().input('x', 'x:0').output('y', 'y:0').build());
  const named: Tensor = model.call({ a: 1, b: [[1n]], c: 'text', d: new Int8Array(), e: TString.scalarOf('') }).y;
  const scores: Float32Array = built.call(Tensor.fromImage(video, { size: 224 })).dequantize().data;
  const bytes: Uint8Array = Tensor.fromImage(video, { dtype: 'uint8' }).data;
  const ids: BigInt64Array = Tensor.of([1, 2], [2], 'int64').data;
  const counts: Int32Array = Tensor.of(new Int32Array(2)).data;
  return [named, scores, bytes, ids, counts, model.function('key').call().y, TString.tensorOf('UTF-16', [1], ['a'])];
}

export async function typed(): Promise<[string[], Float32Array]> {
  const model = await loadModel<Sentiment>('model');
  // @ts-expect-error There is no such signature.
  model.function('regress');
  // @ts-expect-error There is no such input.
  model.call({ words: ['great'] });
  // @ts-expect-error The input takes strings.
  model.function('classify').call({ text: [1] });

  const inWorker = await loadModel<Sentiment>('model', { worker: true });
  const { score } = await inWorker.call({ text: ['great'] }, { signal: AbortSignal.timeout(1000) });
  return [model.call({ text: ['great'] }).label.data, score.data];
}
