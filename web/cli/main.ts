#!/usr/bin/env node
// The `sigrun` command.
import { createRequire } from 'node:module';
import { parseArgs } from 'node:util';
import { loadModel, SigrunError } from 'sigrun';
import { messageOf } from '../errors.js';
import { bench } from './bench.js';
import { countOption, OPTIONS, UsageError, type Command, type OptionName, type Options } from './command.js';
import { inspect } from './inspect.js';
import { formatJson } from './json.js';
import { run } from './run.js';
import { indent, printableLines, table } from './terminal.js';
import { types } from './types.js';

const COMMANDS = new Map(Object.entries({ inspect, run, bench, types }));
const COMMON_OPTIONS: readonly OptionName[] = ['tags', 'json', 'help'];
const EXIT = { failure: 1, usage: 2 };

const OPTION_HELP: Record<OptionName, readonly [usage: string, meaning: string]> = {
  help: ['-h, --help', 'Shows this text'],
  version: ['-v, --version', "Shows sigrun's version"],
  json: ['--json', 'Prints JSON, for errors too'],
  tags: ['--tags A,B', 'Which MetaGraph of a SavedModel. Default: the only one, else serve'],
  signature: ['--signature KEY', 'Default: the request\'s "signature_name", the only one, or serving_default'],
  threads: ['--threads N', 'Default: up to 4'],
  timeout: ['--timeout MS', 'Stops a call that runs for longer'],
  shape: ['--shape NAME=1,2,3', 'The shape of an input that is made up. May be repeated'],
  time: ['--time MS', 'How long to warm up, and then to time. Default: 1000'],
  top: ['--top N', 'How many steps to list. Default: 15'],
  name: ['--name NAME', 'The name of the type. Default: Signatures'],
};

const MODEL_HELP = 'MODEL is the path or URL of a SavedModel, a frozen graph, a TF.js graph, a .tflite or an archive.';

function optionsHelp(names: readonly OptionName[]): string {
  return `Options:\n${indent(table(names.map((name) => OPTION_HELP[name])))}`;
}

function generalHelp(): string {
  return [
    'Usage: sigrun COMMAND MODEL [options]',
    `Commands:\n${indent(table([...COMMANDS].map(([name, { summary }]) => [name, summary])))}`,
    MODEL_HELP,
    optionsHelp(['help', 'version']),
    '"sigrun COMMAND --help" tells more.',
  ].join('\n\n');
}

function commandHelp(name: string, { summary, details, takesRequest, options }: Command): string {
  return [
    `Usage: sigrun ${name} MODEL ${takesRequest ? '[REQUEST] ' : ''}[options]`,
    `${summary}.`,
    `${MODEL_HELP}\n${details}`,
    optionsHelp([...options, ...COMMON_OPTIONS]),
  ].join('\n\n');
}

function parse(args: string[]): { values: Options; positionals: string[] } {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    // Its further sentences are about arguments that start with a dash.
    throw new UsageError(messageOf(error).split('. ')[0]);
  }
}

function print(text: string): void {
  console.log(printableLines(text));
}

async function main(args: string[]): Promise<void> {
  const { values: options, positionals } = parse(args);
  const [name, source, request] = positionals as (string | undefined)[];
  if (options.version) {
    return print((createRequire(import.meta.url)('sigrun/package.json') as { version: string }).version);
  }
  if (name === undefined) {
    if (!options.help) process.exitCode = EXIT.usage;
    return print(generalHelp());
  }
  const command = COMMANDS.get(name);
  if (!command) throw new UsageError(`unknown command "${name}"; the commands are ${[...COMMANDS.keys()].join(', ')}`);
  if (options.help) return print(commandHelp(name, command));

  const allowed: string[] = [...command.options, ...COMMON_OPTIONS];
  const foreign = Object.keys(options).find((option) => !allowed.includes(option));
  if (foreign) throw new UsageError(`${name} has no option --${foreign}`);
  if (!source) throw new UsageError(`${name} needs a model`);
  const extra = positionals.at(command.takesRequest ? 3 : 2);
  if (extra !== undefined) throw new UsageError(`unexpected argument "${extra}"`);

  const start = performance.now();
  const model = await loadModel(source, { tags: options.tags?.split(','), threads: countOption(options, 'threads') });
  const outcome = await command.execute({ model, options, request, loadMilliseconds: performance.now() - start });
  print(options.json || outcome.text === undefined ? formatJson(outcome.data) : outcome.text);
  if (outcome.hasFailed) process.exitCode = EXIT.failure;
}

const args = process.argv.slice(2);
try {
  await main(args);
} catch (error) {
  const isUsage = error instanceof UsageError;
  const code = isUsage ? 'usage' : error instanceof SigrunError ? error.code : 'execution';
  if (args.includes('--json')) print(formatJson({ error: messageOf(error), code }));
  else console.error(printableLines(`sigrun: ${messageOf(error)}${isUsage ? '\nSee "sigrun --help".' : ''}`));
  process.exitCode = isUsage ? EXIT.usage : EXIT.failure;
}
