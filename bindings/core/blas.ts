// Linear algebra on panels in the workspace. A vector is given by its address, and a matrix is a
// panel: of columns if it holds data, and of rows if it is triangular. See assembly/ for the kernels.

import { isSafeSquare, norm } from "./numbers.js";
import { Panel, TILE_ROWS } from "./panel.js";
import { allocate, heap, kernels, scoped, scratch, upload } from "./workspace.js";

/** The address of a vector of doubles. */
export type Vector = number;

export const dot = (n: number, x: Vector, y: Vector): number => kernels.dot(n, x, y);

/** The 2-norm of vector k of a panel, safe from overflow and underflow. */
export function normOf(panel: Panel, k: number): number {
  const squares = dot(panel.length, panel.address(k), panel.address(k));
  return isSafeSquare(squares) ? Math.sqrt(squares) : norm(panel.view(k));
}

/** y += a·x */
export const axpy = (n: number, a: number, x: Vector, y: Vector): void => kernels.axpy(n, a, x, y);

/** x *= a */
export const rescale = (n: number, a: number, x: Vector): void => kernels.rescale(n, a, x);

/** out = scale·x − offset, for columns of a panel. */
export function shift(rows: number, x: Vector, scale: number, offset: number, out: Vector): void {
  kernels.shift(rows, x, scale, offset, out);
}

/** out = x·y, row by row, for columns of a panel. */
export function multiply(rows: number, x: Vector, y: Vector, out: Vector): void {
  kernels.multiply(rows, x, y, out);
}

/** out = the product of each row of A with the same row of B, which has the same stride. */
export function rowProducts(rows: number, a: Panel, b: Panel, out: Vector): void {
  kernels.sumProducts(rows, 1, a.count, a.at, a.stride, b.at, b.stride, 0, out, 0);
}

/** C += sign·A·B. Only as many columns of A are read as B has rows. */
export function addProduct(rows: number, a: Panel, b: Panel, c: Panel, sign = 1): void {
  kernels.addProduct(rows, b.length, b.count, a.at, a.stride, b.at, b.stride, sign, c.at, c.stride);
}

/** c[i][j] += sign·aᵢᵀbⱼ, over the length of A's vectors. */
export function addInnerProducts(a: Panel, b: Panel, c: Panel, sign = 1): void {
  const work = scratch(68 * (TILE_ROWS + 8));
  // prettier-ignore
  kernels.addInnerProducts(
    a.length, a.count, a.at, a.stride, b.count, b.at, b.stride, sign, c.at, c.stride, work,
  );
}

/** Copies A with its vectors running the other way. */
export function transpose(a: Panel, out: Panel): void {
  kernels.transpose(a.count, a.length, a.at, a.stride, out.at, out.stride);
}

/** G += sign·AᵀA, on and above the diagonal, for as many rows as G has. */
export function gramUpdate(rows: number, a: Panel, g: Panel, sign = 1): void {
  kernels.gramUpdate(rows, g.count, a.count, a.at, a.stride, sign, g.at, g.stride);
}

/** sums[k] += sign·‖column k‖² */
export function squaresUpdate(rows: number, a: Panel, sums: Vector, sign: number): void {
  kernels.squaresUpdate(rows, a.count, a.at, a.stride, sign, sums);
}

/** The sum of squares of each column of an upper trapezoid. It allocates. */
export function columnSquares(r: Panel): Float64Array {
  const sums = allocate(r.length);
  kernels.columnSquares(r.count, r.length, r.at, r.stride, sums);
  return heap.slice(sums >>> 3, (sums >>> 3) + r.length);
}

/** Reflects A into the upper trapezoid R, clearing as many columns of A as R has rows. */
export function householderUpdate(rows: number, a: Panel, r: Panel): void {
  kernels.householderUpdate(rows, r.count, a.count, a.at, a.stride, r.at, r.stride);
}

/** x ← R⁻¹x, for the leading n×n part. A zero pivot gives a zero. */
export function solveUpper(n: number, r: Panel, x: Vector): void {
  kernels.solveUpperEach(n, r.at, r.stride, 1, x, 0);
}

/** How many unknowns of each vector are found at a time. */
const UNKNOWNS = 32;

/** The same for every vector of a panel, nearly all of it as products of panels. */
export function solveUpperEach(n: number, r: Panel, x: Panel): void {
  const solved = new Panel(x.at, x.count, n, x.stride);
  for (let end = n; end > 0; end -= UNKNOWNS) {
    const first = Math.max(end - UNKNOWNS, 0);
    const rows = r.slice(first, end - first);
    if (end < n) addInnerProducts(solved.below(end), rows.below(end), x.below(first), -1);
    kernels.solveUpperEach(
      end - first,
      r.address(first, first),
      r.stride,
      x.count,
      x.address(0, first),
      x.stride,
    );
  }
}

/** x ← R⁻ᵀx, likewise. */
export function solveUpperTransposed(n: number, r: Panel, x: Vector): void {
  kernels.solveUpperTransposed(n, r.at, r.stride, x);
}

/** x ← (RᵀR)⁻¹x, likewise. */
export function solveNormal(n: number, r: Panel, x: Vector): void {
  solveUpperTransposed(n, r, x);
  solveUpper(n, r, x);
}

/** How many rows the Cholesky kernel finishes before it updates the rest. */
const BAND = 32;

/** [A B] becomes [R R⁻ᵀB], with RᵀR = A. Returns −1, or the column whose pivot is not positive. */
export function choleskyInPlace(g: Panel): number {
  return scoped(() => {
    // A band needs only its own length, but the Gram kernel is fastest at that of a tile.
    const work = Panel.allocate(g.count > BAND ? g.length : 0, TILE_ROWS);
    return kernels.cholesky(g.count, g.length, g.at, g.stride, BAND, work.at, work.stride);
  });
}

/** Estimates ‖A·diag(scales)‖ from below, for the leading square of a triangle. It allocates. */
export function spectralNorm(a: Panel, shape: "lower" | "upper", scales: Float64Array): number {
  const n = scales.length;
  return kernels.spectralNorm(
    n,
    a.at,
    a.stride,
    shape === "lower",
    upload(scales),
    allocate(2 * n),
  );
}

/** Reflects the rows of [A B] until A, which has so many columns, is lower bidiagonal. It allocates. */
export function bidiagonalise(rows: Panel, leading: number): void {
  const work = Panel.allocate(7, rows.length).at;
  kernels.bidiagonalise(rows.count, leading, rows.length, rows.at, rows.stride, work);
}

/** Rotates the rows of [A B] until those of the square A are orthogonal. */
export function orthogonaliseRows(rows: Panel): void {
  kernels.orthogonaliseRows(rows.count, rows.count, rows.length, rows.at, rows.stride);
}
