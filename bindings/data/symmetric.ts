import { SINGLE_SLACK, SLACK } from "../core/block-factors.js";
import { readSquare } from "./squares.js";
// Symmetric positive definite matrices that the caller supplies whole.

export interface Square {
  readonly size: number;
  /** Row-major. */
  readonly data: Float64Array;
}

/** Reads a matrix that is symmetric to rounding, and makes it exactly so. `single` says whether it was all floats. */
export function readSymmetric(name: string, value: unknown): Square & { readonly single: boolean } {
  const { size, data } = readSquare(name, value);
  const single = data.every((entry) => Math.fround(entry) === entry);
  const slack = single ? SINGLE_SLACK : SLACK;
  const root = (i: number): number => Math.sqrt(Math.abs(data[i * (size + 1)]));
  for (let i = 0; i < size; i++) {
    for (let j = 0; j < i; j++) {
      const lower = data[i * size + j];
      const upper = data[j * size + i];
      if (Math.abs(upper - lower) > slack * root(i) * root(j)) {
        throw new RangeError(
          `${name} must be symmetric, got ${name}[${j}][${i}] = ${upper} ` +
            `and ${name}[${i}][${j}] = ${lower}`,
        );
      }
      // Floats stay floats, so that their rank can still be judged as such.
      const mean = lower + (upper - lower) / 2;
      data[i * size + j] = data[j * size + i] = single ? Math.fround(mean) : mean;
    }
  }
  return { size, data, single };
}

export function notDefinite(name: string, column: number): string {
  return (
    `${name} must be positive definite, but its Cholesky factorisation stops at ` +
    `column ${column}, where the pivot for ${name}[${column}][${column}] is not positive`
  );
}
