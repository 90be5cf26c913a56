// Other ways to solve least squares in JavaScript, each used in the fastest way that we found.
// A solver takes a row-major { data, rows, cols } and y, and returns the coefficients.

import { CholeskyDecomposition, Matrix, solve, WrapperMatrix1D } from "ml-matrix";
import * as np from "numpy-ts";

const HEAP_BYTES = 2 ** 29;

/** Writes the columns of F one after another, a cache-sized band of rows at a time. */
function transposeInto(target, { data, rows, cols }) {
  for (let start = 0; start < rows; start += 64) {
    const end = Math.min(rows, start + 64);
    for (let k = 0; k < cols; k++) {
      for (let i = start; i < end; i++) target[k * rows + i] = data[i * cols + k];
    }
  }
}

const solveNormal = (gram, rhs) => new CholeskyDecomposition(gram).solve(rhs).getColumn(0);

/** The loop that anyone would write. The m×m solve, which costs next to nothing, is ml-matrix's. */
export function plainLoop({ data, rows, cols }, y) {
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
  return solveNormal(Matrix.from1DArray(cols, cols, gram), Matrix.columnVector(rhs));
}

/** A wrapper avoids the copy into arrays of rows, which would cost more than the arithmetic. */
export function mlMatrixNormal({ data, rows }, y) {
  const F = new WrapperMatrix1D(data, { rows });
  return solveNormal(F.gram(), F.transposeMultiply(new WrapperMatrix1D(y, { rows })));
}

/** Its own least squares, by QR: far slower, but more accurate. */
export function mlMatrixSolve({ data, rows, cols }, y) {
  return solve(Matrix.from1DArray(rows, cols, data), Matrix.columnVector(y)).getColumn(0);
}

np.configureWasm({ maxMemory: HEAP_BYTES });

/** Runs `work` with a function that marks arrays for release afterwards. */
function withArrays(work) {
  const arrays = [];
  try {
    return work((array) => (arrays.push(array), array));
  } finally {
    for (const array of arrays) array.dispose();
  }
}

/** `inner` on input transposed straight into its memory is several times faster than `matmul`. */
export function numpyTsNormal(F, y) {
  return withArrays((own) => {
    const columns = own(np.empty([F.cols, F.rows]));
    const response = own(np.empty([1, F.rows]));
    transposeInto(columns.data, F);
    response.data.set(y);
    const gram = own(np.inner(columns, columns));
    return Array.from(own(np.linalg.solve(gram, own(np.inner(columns, response)))).data);
  });
}

export function numpyTsLstsq({ data, rows, cols }, y) {
  return withArrays((own) => {
    const [F, response] = [own(np.empty([rows, cols])), own(np.empty([rows]))];
    F.data.set(data);
    response.data.set(y);
    return Array.from(own(np.linalg.lstsq(F, response).x).data);
  });
}

/** Runs the source of emlapack's asm.js build with a larger heap. Its Wasm build is fixed at 16 MB, too little here. */
export function loadLapack(source, require) {
  const module = { TOTAL_MEMORY: HEAP_BYTES };
  new Function("Module", "require", "module", "__dirname", source)(module, require, {}, ".");
  globalThis.process?.removeAllListeners?.("uncaughtException");
  return module;
}

/** Transposing on the way in is faster than having `dgels` solve the transposed problem. */
export function emlapackDgels(lapack, F, y) {
  const { rows, cols } = F;
  const addresses = [];
  const allocate = (bytes) => (addresses.push(lapack._malloc(bytes)), addresses.at(-1));
  const integer = (value) => {
    const address = allocate(4);
    lapack.HEAP32[address / 4] = value;
    return address;
  };
  const workSize = 128 * cols;
  const [a, b, work] = [rows * cols, rows, workSize].map((count) => allocate(8 * count));
  transposeInto(lapack.HEAPF64.subarray(a / 8), F);
  lapack.HEAPF64.set(y, b / 8);
  const [mode, n, m, one, size, info] = ["N".charCodeAt(0), rows, cols, 1, workSize, 0].map(
    integer,
  );
  lapack._dgels_(mode, n, m, one, a, n, b, n, work, size, info);
  const coefficients = lapack.HEAPF64.slice(b / 8, b / 8 + cols);
  for (const address of addresses) lapack._free(address);
  return coefficients;
}
