// Shapes, and nested arrays as flat ones with a shape.
import { describeValue, invalidArgument, SigrunError } from '../errors.js';

export type Shape = readonly number[];
export type Nested<T> = T | readonly Nested<T>[];

/** As in src/core/limits.h. */
export const MAX_RANK = 10;
const MAX_DIMENSION = 2 ** 31 - 1;

export function formatShape(shape: Shape): string {
  return `[${shape.join(', ')}]`;
}

export function elementCount(shape: Shape): number {
  let count = 1;
  for (const size of shape) count *= size;
  return count;
}

function checkRank(rank: number): void {
  if (rank > MAX_RANK) throw new SigrunError('limit', `a tensor has at most ${MAX_RANK} dimensions`);
}

/** Checks that a user's shape holds `count` elements. */
export function checkShape(shape: unknown, count: number): asserts shape is Shape {
  if (!Array.isArray(shape)) throw invalidArgument(`a shape is an array of sizes, not ${describeValue(shape)}`);
  const sizes = shape as number[];
  checkRank(sizes.length);
  for (const size of sizes) {
    if (!Number.isInteger(size) || size < 0 || size > MAX_DIMENSION) {
      throw invalidArgument(`a shape holds whole numbers from 0 to ${MAX_DIMENSION}, not ${describeValue(size)}`);
    }
  }
  if (elementCount(sizes) !== count) {
    throw invalidArgument(`the shape ${formatShape(sizes)} holds ${elementCount(sizes)} elements, not ${count}`);
  }
}

export function checkedShape(shape: unknown, count: number): Shape {
  checkShape(shape, count);
  return shape.slice();
}

/** Flattens nested arrays in row-major order. `isRow` tells an array to descend into from an element. */
export function flatten(
  nested: unknown,
  isRow: (value: unknown) => boolean = Array.isArray,
): { values: ArrayLike<unknown>; shape: Shape } {
  const shape: number[] = [];
  for (let row = nested; isRow(row); row = (row as ArrayLike<unknown>)[0]) {
    checkRank(shape.push((row as ArrayLike<unknown>).length));
  }
  if (shape.length === 1) return { values: nested as ArrayLike<unknown>, shape };

  const values: unknown[] = [];
  const visit = (value: unknown, axis: number): void => {
    if (axis === shape.length) return void values.push(value);
    const row = value as ArrayLike<unknown>;
    if (!isRow(row) || row.length !== shape[axis]) {
      throw invalidArgument(`the nested arrays are ragged: the first ones give the shape ${formatShape(shape)}`);
    }
    for (let index = 0; index < row.length; index++) visit(row[index], axis + 1);
  };
  visit(nested, 0);
  return { values, shape };
}

/** The inverse of flatten(). */
export function nest<T>(elementAt: (index: number) => T, shape: Shape): Nested<T> {
  let next = 0;
  const build = (axis: number): Nested<T> =>
    axis === shape.length ? elementAt(next++) : Array.from({ length: shape[axis] }, () => build(axis + 1));
  return build(0);
}
