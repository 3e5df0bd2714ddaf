// Figures and tables as the docs show them.

/** @param {number} value Shown to three significant digits, or whole. */
export const figure = (value) => (value >= 100 ? value.toFixed(0) : value.toPrecision(3));

/** @param {number} value */
export const ratio = (value) => `${value.toFixed(2)}×`;

/** @param {number} value */
export const percent = (value) => `${(value * 100).toFixed(1)}%`;

/** @param {number} error */
export const scientific = (error) => (error === 0 ? '0' : error.toExponential(1));

/**
 * A Markdown table, padded to read well in a terminal too.
 * @param {string[]} header
 * @param {string[][]} rows
 * @param {number} [textColumns] How many columns, from the left, are not figures.
 */
export function table(header, rows, textColumns = 1) {
  const widths = header.map((title, column) =>
    Math.max(3, title.length, ...rows.map((row) => row[column]?.length ?? 0)),
  );
  /** @param {string[]} cells */
  function line(cells) {
    const padded = widths.map((width, column) =>
      (cells[column] ?? '')[column < textColumns ? 'padEnd' : 'padStart'](width),
    );
    return `| ${padded.join(' | ')} |`;
  }
  const rule = widths.map((width, column) => '-'.repeat(width - 1) + (column < textColumns ? '-' : ':'));
  return [header, rule, ...rows].map(line).join('\n');
}
