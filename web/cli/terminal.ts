// Text for a terminal. The names and strings of a model are untrusted, and could otherwise send it commands.

/** Control characters, and those that break a line or reorder it. */
const UNSAFE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Writes unsafe characters as `\u001b`, which means the same in strings of JSON and of TypeScript. */
export function printable(text: string): string {
  return text.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function printableLines(text: string): string {
  return text.split('\n').map(printable).join('\n');
}

export function quoted(text: string): string {
  return printable(JSON.stringify(text));
}

/** Lines of aligned columns. Those from `firstFigure` on are aligned to the right. */
export function table(rows: readonly (readonly string[])[], firstFigure = Infinity): string {
  const cells = rows.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of cells) row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  const pad = (cell: string, column: number): string =>
    column < firstFigure ? cell.padEnd(widths[column]) : cell.padStart(widths[column]);
  return cells.map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}

export function indent(text: string): string {
  return text.replace(/^(?=.)/gm, '  ');
}

/** To three significant digits, or whole. */
export function figure(value: number): string {
  return value >= 100 ? value.toFixed(0) : value.toPrecision(3);
}

export function byteSize(bytes: number): string {
  if (bytes < 1e3) return `${bytes} B`;
  return bytes < 1e6 ? `${figure(bytes / 1e3)} kB` : `${figure(bytes / 1e6)} MB`;
}

/** As `float32[?, 10]`. */
export function tensorType({ dtype, shape }: { dtype: string | null; shape: readonly number[] | null }): string {
  return `${dtype ?? 'unknown'}[${shape?.map((size) => (size < 0 ? '?' : size)).join(', ') ?? '...'}]`;
}
