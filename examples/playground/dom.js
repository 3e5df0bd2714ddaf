// Building the page. Strings become text nodes and never markup, so a model's names cannot inject any.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties, ...children) {
  const created = document.createElement(tag);
  Object.assign(created, properties);
  created.append(...children);
  return created;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {number} value Shown to three significant digits, or whole. */
export const figure = (value) => String(Math.abs(value) >= 100 ? Math.round(value) : Number(value.toPrecision(3)));

/** @param {readonly number[]} shape */
export const formatShape = (shape) => shape.map((size) => (size < 0 ? '?' : size)).join(', ');

/**
 * A block with the names and types of one or more tensors, above its contents.
 * @param {[name: string, tensor: {dtype: string | null, shape: readonly number[] | null}][]} tensors
 * @param {Node[]} contents
 */
export function tensorBlock(tensors, ...contents) {
  const title = tensors.map(([name, { dtype, shape }]) =>
    element('span', {}, name, ' ', element('code', {}, `${dtype ?? 'unknown'}[${shape ? formatShape(shape) : '…'}]`)),
  );
  return element('div', { className: 'tensor' }, element('h3', {}, ...title), ...contents);
}

/** @param {{label: string, note?: string, share: number, value: string}[]} rows `share` is from 0 to 1. */
export function barChart(rows) {
  const items = rows.map(({ label, note = '', share, value }) => {
    const bar = element('span', { className: 'bar' });
    bar.style.setProperty('--share', `${100 * (share || 0)}%`);
    const title = element('span', { title: `${label} ${note}` }, label, element('small', {}, note));
    return element('li', {}, title, bar, element('span', {}, value));
  });
  return element('ol', { className: 'bars' }, ...items);
}
