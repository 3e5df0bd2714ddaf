// A form field for each kind of input: text, an image or numbers.
import { Tensor, TString } from 'sigrun';
import { element, formatShape, tensorBlock } from './dom.js';

/** @typedef {import('sigrun').TensorDescription} Description */
/** @typedef {{parts: Node[], read: () => Tensor}} Field */

const SAMPLE_TEXT = 'Bom dia, onde fica a estação de comboios?';
const DEFAULT_IMAGE_SIZE = 256;
const MAX_ELEMENTS = 2 ** 24;

/** @param {readonly number[]} shape */
const knownCount = (shape) => shape.reduce((count, size) => count * Math.abs(size), 1);

/**
 * Sizes the first unknown dimension to hold the values, and repeats them if they are too few.
 * @template T
 * @param {readonly number[]} declared
 * @param {T[]} values
 * @returns {[T[], number[]]} The elements and their shape.
 */
function fill(declared, values) {
  const rows = Math.ceil(values.length / (knownCount(declared) || 1));
  const shape = declared.map((size, axis) => (size >= 0 ? size : axis === declared.indexOf(-1) ? rows : 1));
  const count = knownCount(shape);
  if (count > MAX_ELEMENTS) throw new Error(`The shape [${formatShape(shape)}] is too large for this form.`);
  if (values.length > count) throw new Error(`${values.length} values do not fit the shape [${formatShape(shape)}].`);
  return [Array.from({ length: count }, (_, index) => values[index % values.length]), shape];
}

/**
 * A button that hands a file to `use`, and then submits its form.
 * @param {string} label
 * @param {string} accept
 * @param {(file: File) => Promise<unknown>} use
 */
function filePicker(label, accept, use) {
  const input = element('input', { type: 'file', accept });
  input.addEventListener('input', async (event) => {
    event.stopPropagation();
    const [file] = input.files ?? [];
    input.value = '';
    if (file) await use(file);
    input.form?.requestSubmit();
  });
  return element('label', { className: 'button' }, label, input);
}

/** @param {(Node | string)[]} children */
const controls = (...children) => element('div', { className: 'controls' }, ...children);

/** @type {(name: string, description: Description) => Field} */
function textField(name, { shape }) {
  const declared = shape ?? [-1];
  const takesLines = declared.some((size) => size !== 1);
  const text = element('textarea', { ariaLabel: name, rows: 4, dir: 'auto', spellcheck: false, value: SAMPLE_TEXT });
  /** @type {Uint8Array | undefined} Used while there is no text. */
  let fileBytes;
  const picker = filePicker('Use a file', '', async (file) => {
    fileBytes = new Uint8Array(await file.arrayBuffer());
    Object.assign(text, { value: '', placeholder: `The bytes of ${file.name}` });
  });
  return {
    parts: [text, controls(picker, takesLines ? 'One string on each line' : '')],
    read() {
      const lines = takesLines ? text.value.trimEnd().split('\n') : [text.value];
      const strings = fileBytes && !text.value ? [fileBytes] : lines.map((line) => new TextEncoder().encode(line));
      const [elements, filledShape] = fill(declared, strings);
      return TString.tensorOfBytes(filledShape, elements);
    },
  };
}

/** @type {(name: string, description: Description) => Field} */
function numberField(name, { dtype, shape }) {
  const text = element('textarea', { ariaLabel: name, rows: 2, spellcheck: false, value: '1' });
  const sizes = element('input', { ariaLabel: `Shape of ${name}`, size: 10, value: formatShape(shape ?? [-1]) });
  const picker = filePicker('Use a file', '.txt,.csv,.json', async (file) => (text.value = await file.text()));
  /** @param {string} list */
  const words = (list) => list.match(/[^\s,[\]]+/g) ?? [];
  /** @param {string} word */
  function parse(word) {
    if (word === 'true' || word === 'false') return word === 'true';
    if (Number.isNaN(Number(word)) && word !== 'NaN') throw new Error(`"${word}" is not a number.`);
    return dtype?.endsWith('int64') && /^-?\d+$/.test(word) ? BigInt(word) : Number(word);
  }
  return {
    parts: [text, controls(picker, element('label', {}, 'Shape ', sizes), 'Values repeat to fill it')],
    read() {
      const declared = words(sizes.value).map((word) => (word === '?' ? -1 : Number(word)));
      const [elements, filledShape] = fill(declared, words(text.value).map(parse));
      return Tensor.of(elements, filledShape, /** @type {import('sigrun').DataType} */ (dtype ?? 'float32'));
    },
  };
}

/** @type {(name: string, description: Description) => Field} */
function imageField(name, description) {
  const shape = description.shape ?? [];
  const [height, width, channels] = shape.slice(-3).map((size) => (size < 0 ? DEFAULT_IMAGE_SIZE : size));
  const dtype = /** @type {'float32' | 'uint8' | 'int8' | 'int32'} */ (description.dtype);
  const canvas = element('canvas', { width, height, role: 'img', ariaLabel: `The image for ${name}` });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  const gradient = pen.createLinearGradient(0, 0, width, height);
  gradient.addColorStop(0, '#4640de');
  gradient.addColorStop(1, '#ffb86b');
  Object.assign(pen, { fillStyle: gradient }).fillRect(0, 0, width, height);

  const picker = filePicker('Choose an image', 'image/*', async (file) => {
    const image = await createImageBitmap(file);
    pen.clearRect(0, 0, width, height);
    pen.drawImage(image, 0, 0, width, height);
  });
  const ranges = ['0 to 1', '-1 to 1', '0 to 255'].map((range) => new Option(range));
  const range = element('select', {}, ...ranges);
  return {
    parts: [canvas, controls(picker, dtype === 'float32' ? element('label', {}, 'Range ', range) : '')],
    read() {
      const [low, high] = range.value.split(' to ').map(Number);
      const { data } = Tensor.fromImage(canvas, { dtype, range: dtype === 'float32' ? [low, high] : undefined });
      // Green stands in for grey.
      const pixels = channels === 3 ? data : data.filter((_, index) => index % 3 === 1);
      return Tensor.of(pixels, [1, height, width, channels].slice(-shape.length));
    },
  };
}

/** @param {Description} description */
function isImage({ dtype, shape }) {
  if (!shape || !['float32', 'uint8', 'int8', 'int32'].includes(dtype ?? '')) return false;
  const [height, width, channels] = shape.slice(-3);
  const isSingle = shape.length === 4 ? Math.abs(shape[0]) === 1 : shape.length === 3 && channels === 3;
  return isSingle && [1, 3].includes(channels) && [height, width].every((size) => size < 0 || size >= 16);
}

/**
 * @param {import('sigrun').Signature} signature
 * @returns {{blocks: Node[], read: () => Record<string, Tensor>}}
 */
export function inputForm(signature) {
  const fields = [...signature.getInputs()].map(([name, description]) => {
    const makeField = description.dtype === 'string' ? textField : isImage(description) ? imageField : numberField;
    const { parts, read } = makeField(name, description);
    return { name, read, block: tensorBlock([[name, description]], ...parts) };
  });
  return {
    blocks: fields.map(({ block }) => block),
    read: () => Object.fromEntries(fields.map(({ name, read }) => [name, read()])),
  };
}
