// Shows outputs as labels, bars, images or plain values, as their dtypes and shapes suggest.
import { barChart, element, figure, tensorBlock } from './dom.js';

/** @typedef {import('sigrun').Tensor} Tensor */

const MAX_BARS = 8;
const MAX_VALUES = 100;
const MIN_IMAGE_SIZE = 16;

/** @param {Tensor} tensor */
const numbersOf = (tensor) =>
  Float64Array.from(
    /** @type {ArrayLike<unknown>} */ (tensor.quantization ? tensor.dequantize().data : tensor.data),
    Number,
  );

/** @param {Tensor} tensor */
const isReal = ({ dtype, quantization }) => dtype.startsWith('float') || quantization !== undefined;

/** @param {Tensor} tensor */
const isVector = ({ data, shape }) => data.length > 1 && data.length === shape.at(-1);

/** @param {Float64Array} scores */
const highest = (scores) => [...scores.keys()].sort((a, b) => scores[b] - scores[a]).slice(0, MAX_BARS);

/**
 * @param {Float64Array} scores
 * @param {(index: number) => string} labelAt
 * @param {number[]} indices Which to show.
 */
function scoreBars(scores, labelAt, indices) {
  const isProbability = scores.every((score) => score >= 0 && score <= 1);
  const full = isProbability ? 1 : Math.max(...indices.map((index) => Math.abs(scores[index])));
  const rows = indices.map((index) => ({
    label: labelAt(index),
    share: Math.abs(scores[index]) / full,
    value: isProbability ? scores[index].toFixed(3) : figure(scores[index]),
  }));
  return barChart(rows);
}

/**
 * One or three channels are scaled from black to white. More are scores of classes, and the best gives the colour.
 * @param {Float64Array} values
 * @param {readonly number[]} shape
 */
function picture(values, [, height, width, channels = 1]) {
  const low = values.reduce((a, b) => Math.min(a, b), 0);
  const high = values.reduce((a, b) => Math.max(a, b), 1);
  const isBrightness = channels === 1 || channels === 3;
  const image = new ImageData(width, height);
  for (let pixel = 0; pixel < width * height; pixel++) {
    const own = values.subarray(pixel * channels, (pixel + 1) * channels);
    const best = own.reduce((first, value, index) => (value > own[first] ? index : first), 0);
    const color = isBrightness
      ? [0, 1, 2].map((channel) => (255 * (own[channel % channels] - low)) / (high - low))
      : [97, 57, 193].map((step) => (best * step) % 256);
    image.data.set([...color, 255], 4 * pixel);
  }
  const canvas = element('canvas', { width, height, role: 'img', ariaLabel: 'The output as an image' });
  canvas.getContext('2d')?.putImageData(image, 0, 0);
  const legend = isBrightness
    ? `From ${figure(low)} (black) to ${figure(high)} (white)`
    : 'A colour for each likeliest class';
  return element('figure', {}, canvas, element('figcaption', {}, legend));
}

/** @param {Tensor} tensor */
function isPicture({ shape, data }) {
  const [batch, height, width] = shape;
  return shape.length <= 4 && batch === 1 && height >= MIN_IMAGE_SIZE && width >= MIN_IMAGE_SIZE && data.length > 0;
}

/**
 * @param {Tensor} tensor
 * @param {string[][]} labelLists One that is as long as a vector names its elements.
 */
function view(tensor, labelLists) {
  if (isPicture(tensor) && tensor.dtype !== 'string') return picture(numbersOf(tensor), tensor.shape);
  if (isReal(tensor) && isVector(tensor)) {
    const scores = numbersOf(tensor);
    const labels = labelLists.find(({ length }) => length === scores.length);
    const shown = labels || scores.length > MAX_BARS ? highest(scores) : [...scores.keys()];
    return scoreBars(scores, (index) => labels?.[index] ?? `#${index}`, shown);
  }
  const first = /** @type {ArrayLike<unknown>} */ (tensor.data.slice(0, MAX_VALUES));
  const texts = isReal(tensor) ? Array.from(numbersOf(tensor).slice(0, MAX_VALUES), figure) : Array.from(first, String);
  if (tensor.data.length > MAX_VALUES) texts.push('…');
  if (tensor.dtype !== 'string') return element('pre', {}, texts.join(', '));
  return element('ul', { className: 'chips' }, ...texts.map((text) => element('li', {}, text.slice(0, 1000))));
}

/**
 * Strings are shown as the labels of the one floating output that has their shape, if there is one.
 * @param {Record<string, Tensor>} outputs
 * @param {string[][]} labelLists
 */
export function outputBlocks(outputs, labelLists) {
  const remaining = new Map(Object.entries(outputs).sort(([a], [b]) => a.localeCompare(b)));
  const blocks = [];
  for (const [name, labels] of remaining) {
    const alike = [...remaining].filter(([, other]) => isReal(other) && `${other.shape}` === `${labels.shape}`);
    if (labels.dtype !== 'string' || alike.length !== 1) continue;
    const scores = numbersOf(alike[0][1]);
    // A vector may have one answer for each input, whose order matters. A single row has the classes of one.
    const isRanking = labels.shape.length > 1 && isVector(labels);
    const shown = isRanking ? highest(scores) : [...scores.keys()].slice(0, MAX_VALUES);
    const bars = scoreBars(scores, (index) => String(labels.data[index]), shown);
    blocks.push(tensorBlock([[name, labels], alike[0]], bars));
    remaining.delete(name);
    remaining.delete(alike[0][0]);
  }
  return [...blocks, ...[...remaining].map((entry) => tensorBlock([entry], view(entry[1], labelLists)))];
}

/** @param {import('sigrun').Profile} profile */
export function stepChart({ steps }) {
  const slowest = steps.toSorted((a, b) => b.milliseconds - a.milliseconds);
  const rest = slowest.splice(MAX_BARS - 1);
  const others = {
    op: `${rest.length} others`,
    name: '',
    milliseconds: rest.reduce((sum, { milliseconds }) => sum + milliseconds, 0),
  };
  const shown = rest.length ? [...slowest, others] : slowest;
  const longest = Math.max(...shown.map(({ milliseconds }) => milliseconds));
  const rows = shown.map(({ op, name, milliseconds }) => ({
    label: op,
    note: name === op ? '' : name.split('/').slice(-2).join('/'),
    share: milliseconds / longest,
    value: `${milliseconds.toFixed(3)} ms`,
  }));
  return barChart(rows);
}
