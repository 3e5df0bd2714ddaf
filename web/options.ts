import { describeValue, invalidArgument } from './errors.js';
import type { Progress } from './files/progress.js';

export interface LoadOptions {
  /** Which MetaGraph of a SavedModel. Default: the only one, else `['serve']`. */
  tags?: readonly string[];
  /** Default: up to 4 in Node and on cross-origin isolated pages. Elsewhere there is only 1. */
  threads?: number;
  /** Caps the bytes that the model holds in WebAssembly, its inputs included. Past it, the load or the call fails with `limit`. */
  maxMemory?: number;
  /** Caps the computing time of the load, of each `function()` and of each call. Past it, that fails with `limit`. */
  timeoutMs?: number;
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  /** Gets the model's files in place of the global `fetch`. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** Keeps the files in Cache Storage, revalidated and usable offline. A string names the cache; `true` is `sigrun`. */
  cache?: boolean | string;
  /** Runs the model in a worker. Its calls then return promises and take a `signal`. */
  worker?: boolean;
  /** The folder that holds the files of sigrun's `dist`, if they are not beside the script. */
  wasmUrl?: string | URL;
}

const MAX_THREADS = 64;

type Rule = readonly [expected: string, isValid: (value: unknown) => boolean];

const FUNCTION: Rule = ['a function', (value) => typeof value === 'function'];
const RULES: Record<keyof LoadOptions, Rule> = {
  tags: ['an array of strings', (value) => Array.isArray(value) && value.every((tag) => typeof tag === 'string')],
  threads: [
    `a whole number from 1 to ${MAX_THREADS}`,
    (value) => Number.isInteger(value) && Number(value) >= 1 && Number(value) <= MAX_THREADS,
  ],
  maxMemory: ['a positive number of bytes', (value) => typeof value === 'number' && value > 0],
  timeoutMs: ['a positive number of milliseconds', (value) => typeof value === 'number' && value > 0],
  signal: ['an AbortSignal', (value) => typeof (value as AbortSignal | null)?.throwIfAborted === 'function'],
  onProgress: FUNCTION,
  fetch: FUNCTION,
  cache: ['a boolean or a name', (value) => typeof value === 'boolean' || typeof value === 'string'],
  worker: ['a boolean', (value) => typeof value === 'boolean'],
  wasmUrl: ['a string or a URL', (value) => typeof value === 'string' || value instanceof URL],
};

export function checkOption(name: keyof LoadOptions, value: unknown): void {
  const [expected, isValid] = RULES[name];
  if (value !== undefined && !isValid(value)) {
    throw invalidArgument(`the option ${name} must be ${expected}, not ${describeValue(value)}`);
  }
}

export function checkOptions(options: unknown): void {
  if (typeof options !== 'object' || !options)
    throw invalidArgument(`${describeValue(options)} is not an object of options`);
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(RULES, name)) {
      throw invalidArgument(`unknown option "${name}"; the options are ${Object.keys(RULES).join(', ')}`);
    }
    checkOption(name as keyof LoadOptions, value);
  }
}
