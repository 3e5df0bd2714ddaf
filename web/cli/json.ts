// JSON as TensorFlow Serving has it: with NaN and Infinity, and with integers that need all of 64 bits.
import { quoted } from './terminal.js';

/** Strings and other numbers are matched too, so that nothing inside them is taken for one that needs care. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|NaN|-?Infinity|-?\d[\d.eE+-]*/g;
const NEEDS_CARE = /^(NaN|-?Infinity|-?[1-9]\d{15,})$/;
/** Numbers that JSON.parse() would refuse or round pass through it as objects with this key. */
const NUMBER_KEY = '\0number';

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function reviveNumber(_key: string, value: unknown): unknown {
  const token = isObject(value) && value[NUMBER_KEY];
  if (typeof token !== 'string') return value;
  return /\d/.test(token) ? BigInt(token) : Number(token);
}

/** Integers of 16 digits or more become bigints. */
export function parseJson(text: string): unknown {
  const marked = text.replace(TOKEN, (token) =>
    NEEDS_CARE.test(token) ? JSON.stringify({ [NUMBER_KEY]: token }) : token,
  );
  // A reviver makes parsing several times slower.
  return JSON.parse(marked, marked.length === text.length ? undefined : reviveNumber);
}

/** On one line. Properties that are undefined are left out. */
export function formatJson(value: unknown): string {
  if (typeof value === 'string') return quoted(value);
  if (Array.isArray(value)) return `[${value.map(formatJson).join(', ')}]`;
  if (!isObject(value)) return Object.is(value, -0) ? '-0.0' : String(value);
  const entries = Object.entries(value).filter(([, member]) => member !== undefined);
  return `{${entries.map(([key, member]) => `${quoted(key)}: ${formatJson(member)}`).join(', ')}}`;
}
