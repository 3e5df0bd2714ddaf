import type { Model } from 'sigrun';

/** Every option of every command, as `parseArgs` takes them. */
export const OPTIONS = {
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean', short: 'v' },
  json: { type: 'boolean' },
  tags: { type: 'string' },
  signature: { type: 'string' },
  threads: { type: 'string' },
  timeout: { type: 'string' },
  shape: { type: 'string', multiple: true },
  time: { type: 'string' },
  top: { type: 'string' },
  name: { type: 'string' },
} as const;

export type OptionName = keyof typeof OPTIONS;

type ValueOf<O> = O extends { type: 'boolean' } ? boolean : O extends { multiple: true } ? string[] : string;
export type Options = { readonly [N in OptionName]?: ValueOf<(typeof OPTIONS)[N]> };

/** What a command works on. */
export interface Job {
  readonly model: Model;
  readonly options: Options;
  /** The argument after the model. */
  readonly request?: string;
  readonly loadMilliseconds: number;
}

export interface Outcome {
  /** Printed with `--json`, and where there is no text. */
  readonly data: unknown;
  readonly text?: string;
  readonly hasFailed?: boolean;
}

export interface Command {
  readonly summary: string;
  /** The part of the help between the usage line and the options. */
  readonly details: string;
  readonly takesRequest?: boolean;
  /** Those beyond the ones that all commands take. */
  readonly options: readonly OptionName[];
  execute(job: Job): Outcome | Promise<Outcome>;
}

/** The command line is wrong, as opposed to the model or the request. */
export class UsageError extends Error {}

export function countOption(options: Options, name: 'threads' | 'timeout' | 'time' | 'top'): number | undefined {
  const text = options[name];
  if (text === undefined) return undefined;
  if (!/^[1-9]\d*$/.test(text)) throw new UsageError(`--${name} takes a positive whole number, not "${text}"`);
  return Number(text);
}
