import { countOption, type Command } from './command.js';
import { readRequest, responseOf } from './predict.js';

export const run: Command = {
  summary: "Calls a model, with JSON in and out as in TensorFlow Serving's REST API",
  details: `REQUEST is JSON, or a file of it. Without one, it is read from standard input.

  {"instances": [ROW, ...]}     is answered with {"predictions": [ROW, ...]}
  {"inputs": {"NAME": TENSOR}}  is answered with {"outputs": {"NAME": TENSOR}}

The name of an only input may be left out, and that of an only output is. Bytes are {"b64": "..."}.`,
  takesRequest: true,
  options: ['signature', 'threads', 'timeout'],

  async execute(job) {
    const timeoutMs = countOption(job.options, 'timeout');
    const { fn, inputs, isByRow } = await readRequest(job);
    return { data: responseOf(fn.call(inputs, { timeoutMs }), isByRow) };
  },
};
