// Compares a result with what a fixture holds. README.md gives the rules.
import assert from 'node:assert/strict';

const DEFAULT_RELATIVE = { float32: 1e-5, float64: 1e-11 };
/** TensorFlow flushes smaller numbers to zero, and WebAssembly does not. */
const SMALLEST_NORMAL = { float32: 2 ** -126, float64: 2 ** -1022 };
const STANDARD_ERRORS = 6;

function typicalMagnitude(values) {
  const magnitudes = values.filter((value) => value !== 0 && Number.isFinite(value)).map(Math.abs);
  return magnitudes.sort()[magnitudes.length >> 1] ?? 0;
}

function compareNumbers(actual, { dtype, data }, { relative = DEFAULT_RELATIVE[dtype], absolute = 0 }) {
  const isFloat = dtype in DEFAULT_RELATIVE;
  const typical = isFloat ? typicalMagnitude(data) : 0;
  data.forEach((expected, index) => {
    if (actual[index] === expected || Object.is(actual[index], expected)) return;
    const allowed = absolute + (isFloat ? relative * (Math.abs(expected) + typical) + SMALLEST_NORMAL[dtype] : 0);
    const error = Math.abs(Number(actual[index] - expected));
    assert.ok(Number.isFinite(error) && error <= allowed, `[${index}] is ${actual[index]}, expected ${expected}`);
  });
}

function compareStrings(actual, expected) {
  const show = (bytes) => JSON.stringify(Buffer.from(bytes).toString('latin1'));
  expected.forEach((bytes, index) => {
    if (Buffer.compare(actual[index], bytes) !== 0) {
      assert.fail(`[${index}] is ${show(actual[index])}, expected ${show(bytes)}`);
    }
  });
}

function compareDistribution(data, expected, { low, high }) {
  const values = Array.from(data, Number);
  const outlier = values.find((value) => !(value >= (low ?? -Infinity) && value <= (high ?? Infinity)));
  assert.ok(outlier === undefined, `${outlier} is outside [${low}, ${high}]`);
  const average = (term) => values.reduce((sum, value) => sum + term(value), 0) / values.length;
  const compareMoment = (name, value, varianceOfTerms) => {
    // Both sides are samples, which doubles the variance of their difference.
    const allowed = STANDARD_ERRORS * Math.sqrt((2 * varianceOfTerms) / values.length);
    assert.ok(Math.abs(value - expected[name]) <= allowed, `the ${name} is ${value}, expected ${expected[name]}`);
  };
  const mean = average((value) => value);
  const variance = average((value) => (value - mean) ** 2);
  compareMoment('mean', mean, expected.variance);
  compareMoment('variance', variance, expected.spread);
}

export function compareTensor(actual, expected, check) {
  const typeOf = ({ dtype, shape }) => `${dtype}[${shape.join(', ')}]`;
  assert.ok(typeOf(actual) === typeOf(expected), `got ${typeOf(actual)}, expected ${typeOf(expected)}`);
  if (check.random) compareDistribution(actual.data, expected, check);
  else if (expected.dtype === 'string') compareStrings(actual.asBytes(), expected.data);
  else compareNumbers(actual.data, expected, check);
}
