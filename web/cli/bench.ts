import { Tensor, TString, type Input, type Profile, type Shape, type TensorDescription } from 'sigrun';
import { ARRAY_CLASSES, isDataType, isFloating } from '../tensor/data-type.js';
import { elementCount } from '../tensor/shape.js';
import { countOption, UsageError, type Command, type Job } from './command.js';
import { readRequest, type Request } from './predict.js';
import { byteSize, figure, table, tensorType } from './terminal.js';

const DEFAULT_MILLISECONDS = 1000;
const DEFAULT_STEPS = 15;
const PROFILED_CALLS = 5;
const SAMPLE_TEXT = 'The quick brown fox jumps over the lazy dog';

function parseShape(option: string): [name: string, shape: Shape] {
  const match = /^(.+)=(\d+(?:,\d+)*)?$/.exec(option);
  if (!match) throw new UsageError(`--shape takes a name and sizes, as in image=1,224,224,3, not "${option}"`);
  return [match[1], match[2]?.split(',').map(Number) ?? []];
}

/** Floats are spread from 0 to 1. Integers are 0, which is valid wherever they are indices. */
function sampleInput(name: string, description: TensorDescription, givenShape?: Shape): Tensor {
  const shape = givenShape ?? description.shape?.map((size) => (size < 0 ? 1 : size));
  if (!shape) throw new UsageError(`input "${name}" has an unknown rank; give --shape ${name}=SIZES or a request`);
  const count = elementCount(shape);
  const dtype = isDataType(description.dtype) ? description.dtype : 'float32';
  if (dtype === 'string') return TString.tensorOf(shape, Array<string>(count).fill(SAMPLE_TEXT));
  const data = new ARRAY_CLASSES[dtype](count);
  if (isFloating(dtype)) for (let index = 0; index < count; index++) data[index] = Math.abs(Math.sin(index + 1));
  return Tensor.of(data, shape, dtype);
}

function sampleRequest({ model, options }: Job): Omit<Request, 'isByRow'> {
  const fn = model.function(options.signature);
  const descriptions = fn.signature.getInputs();
  const shapes = new Map(options.shape?.map(parseShape));
  const unknown = [...shapes.keys()].find((name) => !descriptions.has(name));
  if (unknown) throw new UsageError(`--shape names "${unknown}", which is not an input`);
  const inputs = [...descriptions].map(([name, input]) => [name, sampleInput(name, input, shapes.get(name))] as const);
  return { fn, inputs: Object.fromEntries(inputs) };
}

/** Converts a request's nested arrays once, so that the timed calls need not. */
function asTensors({ fn, inputs }: Omit<Request, 'isByRow'>): Record<string, Tensor> {
  const descriptions = fn.signature.getInputs();
  const convert = ([name, input]: [string, Input]): [string, Tensor] => {
    const dtype = descriptions.get(name)?.dtype;
    return [name, input instanceof Tensor ? input : Tensor.of(input, undefined, isDataType(dtype) ? dtype : undefined)];
  };
  return Object.fromEntries(Object.entries(inputs).map(convert));
}

/** The milliseconds of each call, at least one, sorted. */
function timeCalls(call: () => unknown, budgetMs: number): Float64Array {
  const times: number[] = [];
  const end = performance.now() + budgetMs;
  do {
    const start = performance.now();
    call();
    times.push(performance.now() - start);
  } while (performance.now() < end);
  return Float64Array.from(times).sort();
}

function stepTable({ steps }: Profile, count: number): string {
  const slowest = steps.toSorted((a, b) => b.milliseconds - a.milliseconds).slice(0, count);
  const rows = slowest.map(({ name, op, output, runs, milliseconds, share }) => [
    name.length > 48 ? `…${name.slice(-47)}` : name,
    op,
    output,
    String(runs),
    milliseconds.toFixed(3),
    `${(100 * share).toFixed(1)}%`,
  ]);
  return table(
    [[`Slowest ${rows.length} of ${steps.length} steps`, 'Op', 'Output', 'Runs', 'ms', 'Share'], ...rows],
    3,
  );
}

export const bench: Command = {
  summary: 'Times a model, and shows its slowest steps',
  details: `REQUEST is as for "sigrun run", with - for standard input. Without one, the inputs are made up: an unknown
dimension is 1, floats are from 0 to 1, integers are 0, and strings are an English sentence.`,
  takesRequest: true,
  options: ['signature', 'threads', 'shape', 'time', 'top'],

  async execute(job) {
    const { model, options, loadMilliseconds } = job;
    const budgetMs = countOption(options, 'time') ?? DEFAULT_MILLISECONDS;
    const stepCount = countOption(options, 'top') ?? DEFAULT_STEPS;
    if (job.request !== undefined && options.shape) throw new UsageError('give either a request or --shape');

    const start = performance.now();
    const request = job.request === undefined ? sampleRequest(job) : await readRequest(job);
    const { fn } = request;
    fn.call(request.inputs);
    const firstCallMilliseconds = performance.now() - start;

    const inputs = asTensors(request);
    // The engine optimises the code while it runs, so the first round is only a warm-up.
    timeCalls(() => fn.call(inputs), budgetMs);
    const times = timeCalls(() => fn.call(inputs), budgetMs);
    const [fastest, median, p90] = [0, 0.5, 0.9].map((share) => times[Math.floor(share * times.length)]);
    // One call is at the mercy of the scheduler, so this is the least disturbed of a few.
    const profiles = Array.from({ length: Math.min(PROFILED_CALLS, times.length) }, () => fn.profile(inputs));
    const [profile] = profiles.sort((a, b) => a.milliseconds - b.milliseconds);

    const data = {
      signature: fn.signature.key(),
      inputs: Object.fromEntries(Object.entries(inputs).map(([name, { dtype, shape }]) => [name, { dtype, shape }])),
      threads: model.threads,
      calls: times.length,
      milliseconds: { load: loadMilliseconds, firstCall: firstCallMilliseconds, fastest, median, p90 },
      profile,
    };
    const overview = table([
      ['Signature', data.signature],
      ...Object.entries(inputs).map(([name, tensor]) => ['Input', `${name} ${tensorType(tensor)}`]),
      ['Threads', String(model.threads)],
      ['Load', `${figure(loadMilliseconds)} ms`],
      ['First call', `${figure(firstCallMilliseconds)} ms`],
      ['Median', `${figure(median)} ms of ${times.length} calls (fastest ${figure(fastest)}, p90 ${figure(p90)})`],
      ['Memory', `${byteSize(profile.peakBytes)} at most, with an arena of ${byteSize(profile.arenaBytes)}`],
    ]);
    return { data, text: `${overview}\n\n${stepTable(profile, stepCount)}` };
  },
};
