/** Why something failed. docs/api.md lists when each is used. */
export type ErrorCode =
  | 'not-found'
  | 'network'
  | 'invalid-model'
  | 'unsupported-format'
  | 'unsupported-op'
  | 'invalid-argument'
  | 'execution'
  | 'limit'
  | 'closed';

/** Everything that sigrun throws, but for the reason of an aborted signal. */
export class SigrunError extends Error {
  override readonly name = 'SigrunError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: { cause?: unknown }) {
    // Messages quote names from untrusted files, and end up in terminals.
    super(message.replace(/(?![\n\t])\p{Cc}/gu, '\uFFFD'), options);
    this.code = code;
  }
}

export function invalidArgument(message: string): SigrunError {
  return new SigrunError('invalid-argument', message);
}

export function closedError(): SigrunError {
  return new SigrunError('closed', 'the model is closed; load it again to use it');
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Passes a SigrunError on, and explains any other error as `context: message`. */
export function toSigrunError(error: unknown, code: ErrorCode, context: string): SigrunError {
  if (error instanceof SigrunError) return error;
  // Engines throw RangeError when an array, a string or the stack cannot grow.
  return new SigrunError(error instanceof RangeError ? 'limit' : code, `${context}: ${messageOf(error)}`, {
    cause: error,
  });
}

/** Writes `"a", "b"` for a message. */
export function listNames(names: Iterable<string>): string {
  const limit = 30;
  const all = [...names];
  const listed = all.slice(0, limit).map((name) => `"${name}"`);
  return (listed.join(', ') || 'none') + (all.length > limit ? ` and ${all.length - limit} more` : '');
}

/** Names a wrong value in a message, without writing out a large one. */
export function describeValue(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.slice(0, 40));
  if (typeof value === 'function') return 'a function';
  if (typeof value !== 'object' || value === null) return String(value);
  return `a value of type ${Object.prototype.toString.call(value).slice('[object '.length, -1)}`;
}
