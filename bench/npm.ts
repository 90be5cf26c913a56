// Other ways to solve least squares in JavaScript, each used in the fastest way that we found.

import { CholeskyDecomposition, Matrix, solve } from "ml-matrix";
import * as np from "numpy-ts";
import type { Matrix as Flat } from "./contest.js";

type Own = <T extends { dispose(): void }>(array: T) => T;

const HEAP_BYTES = 2 ** 29;

/** Writes the columns of F one after another, a cache-sized band of rows at a time. */
function transposeInto(target: Float64Array, { data, rows, cols }: Flat): void {
  for (let start = 0; start < rows; start += 64) {
    const end = Math.min(rows, start + 64);
    for (let k = 0; k < cols; k++) {
      for (let i = start; i < end; i++) target[k * rows + i] = data[i * cols + k];
    }
  }
}

/** The loop that anyone would write. The m×m solve, which costs next to nothing, is ml-matrix's. */
export function plainLoop({ data, rows, cols }: Flat, y: Float64Array): number[] {
  const gram = new Float64Array(cols * cols);
  const rhs = new Float64Array(cols);
  for (let i = 0, row = 0; i < rows; i++, row += cols) {
    for (let a = 0; a < cols; a++) {
      const value = data[row + a];
      rhs[a] += value * y[i];
      for (let b = a; b < cols; b++) gram[a * cols + b] += value * data[row + b];
    }
  }
  for (let a = 0; a < cols; a++) {
    for (let b = 0; b < a; b++) gram[a * cols + b] = gram[b * cols + a];
  }
  const factor = new CholeskyDecomposition(Matrix.from1DArray(cols, cols, gram));
  return factor.solve(Matrix.columnVector(rhs)).getColumn(0);
}

/** Its own least squares, by QR. */
export function mlMatrixSolve({ data, rows, cols }: Flat, y: Float64Array): number[] {
  return solve(Matrix.from1DArray(rows, cols, data), Matrix.columnVector(y)).getColumn(0);
}

np.configureWasm({ maxMemory: HEAP_BYTES });

const doubles = ({ data }: { data: unknown }): Float64Array => data as Float64Array;

/** Runs `work` with a function that marks arrays for release afterwards. */
function withArrays(work: (own: Own) => number[]): number[] {
  const arrays: { dispose(): void }[] = [];
  try {
    return work((array) => (arrays.push(array), array));
  } finally {
    for (const array of arrays) array.dispose();
  }
}

/** `inner` on input transposed straight into its memory is several times faster than `matmul`. */
export function numpyTsNormal(F: Flat, y: Float64Array): number[] {
  return withArrays((own) => {
    const columns = own(np.empty([F.cols, F.rows]));
    const response = own(np.empty([1, F.rows]));
    transposeInto(doubles(columns), F);
    doubles(response).set(y);
    const [gram, rhs] = [columns, response].map((other) =>
      own(np.inner(columns, other) as np.NDArray),
    );
    return Array.from(doubles(own(np.linalg.solve(gram, rhs))));
  });
}

export function numpyTsLstsq({ data, rows, cols }: Flat, y: Float64Array): number[] {
  return withArrays((own) => {
    const [F, response] = [own(np.empty([rows, cols])), own(np.empty([rows]))];
    doubles(F).set(data);
    doubles(response).set(y);
    return Array.from(doubles(own(np.linalg.lstsq(F, response).x)));
  });
}
