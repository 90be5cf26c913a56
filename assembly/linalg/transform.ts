// Elementary operations on the columns of factors. The low parts of their multipliers are ignored.
// The matrices are row-major and need no slack.

import { Lanes } from "../lanes";
import { Operation } from "../operation";

/**
 * Applies operations to the columns of [R QᵀY], and restores R to triangular form with a diagonal ≥ 0.
 * A source right of its target would fill R, so it is first rotated into the top row, which costs
 * only a subdiagonal.
 *
 * Layout    r: pivots × columns, with zeros below the diagonal.
 * Cost      2·pivots flops an operation, and up to 6·pivots·columns for each source that is rotated.
 */
export function transformUpper(
  count: usize,
  operations: usize,
  pivots: usize,
  columns: usize,
  r: usize,
  stride: usize,
): void {
  // The column that is in the top row, and up to which there is a subdiagonal.
  let raised: usize = 0;
  for (; count > 0; count--, operations += Operation.BYTES) {
    const target = Operation.target(operations);
    const source = Operation.source(operations);
    const factor = Operation.factor(operations);
    const raises = source > target && source != raised;
    if (raises || (target == raised && source < target)) {
      clearSubdiagonal(raised, columns, r, stride);
      raised = raises ? source : 0;
      for (let row = raised; row > 0; row--) annihilate(row, source, columns, r, stride);
    }
    const keep: f64 = target == source ? 0 : 1;
    const rows = source < raised ? source + 2 : min(source + 1, pivots);
    for (let row = r, end = r + rows * stride; row < end; row += stride) {
      const at = row + target * 8;
      store<f64>(at, keep * load<f64>(at) + factor * load<f64>(row + source * 8));
    }
  }
  clearSubdiagonal(raised, columns, r, stride);
  makeDiagonalPositive(pivots, columns, r, stride);
}

/** Rotates a few full rows into an upper trapezoid with a diagonal ≥ 0. */
export function triangularise(rows: usize, columns: usize, r: usize, stride: usize): void {
  for (let k: usize = 0, corner = r; k < rows; k++, corner += 8) {
    for (let row = rows - 1; row > k; row--)
      annihilate(1, 0, columns - k, corner + (row - 1) * stride, stride);
  }
  makeDiagonalPositive(rows, columns, r, stride);
}

function makeDiagonalPositive(pivots: usize, columns: usize, r: usize, stride: usize): void {
  for (let k: usize = 0; k < pivots; k++, r += stride) {
    if (load<f64>(r + k * 8) >= 0) continue;
    for (let at = r + k * 8; at < r + columns * 8; at += 8) store<f64>(at, -load<f64>(at));
  }
}

function clearSubdiagonal(length: usize, columns: usize, r: usize, stride: usize): void {
  for (let k: usize = 0; k < length; k++) annihilate(k + 1, k, columns, r, stride);
}

/** Clears an entry by a Givens rotation of its row and the one above. */
function annihilate(row: usize, column: usize, columns: usize, r: usize, stride: usize): void {
  const below = r + row * stride;
  const above = below - stride;
  const a = load<f64>(above + column * 8);
  const b = load<f64>(below + column * 8);
  if (b == 0) return;
  const larger = max(abs(a), abs(b));
  const ratio = min(abs(a), abs(b)) / larger;
  const length = larger * sqrt(1 + ratio * ratio);
  const cosine = f64x2.splat(a / length);
  const sine = f64x2.splat(b / length);
  for (let at = (row - 1) * 8, bytes = columns * 8; at < bytes; at += 16) {
    const u = Lanes.loadWithin(above, at, bytes);
    const v = Lanes.loadWithin(below, at, bytes);
    Lanes.storeWithin(above, at, bytes, f64x2.add(f64x2.mul(cosine, u), f64x2.mul(sine, v)));
    Lanes.storeWithin(below, at, bytes, f64x2.sub(f64x2.mul(cosine, v), f64x2.mul(sine, u)));
  }
  store<f64>(below + column * 8, 0);
}

/**
 * Applies operations to the rows and columns of a symmetric matrix, from row and column `first` on.
 * Those with an earlier source are skipped.
 *
 * Layout    g: the upper triangle of the first `full` rows, and then one row with the rest of the
 *           diagonal. A column that is added to another must be among the first `full`.
 * Cost      2·columns flops an operation.
 */
export function transformSymmetric(
  count: usize,
  operations: usize,
  first: usize,
  full: usize,
  columns: usize,
  g: usize,
  stride: usize,
): void {
  for (; count > 0; count--, operations += Operation.BYTES) {
    const target = Operation.target(operations);
    const source = Operation.source(operations);
    const factor = Operation.factor(operations);
    if (source < first) continue;
    const diagonal = g + min(target, full) * stride + target * 8;
    const cross = target == source ? diagonal : entry(source, target, g, stride);
    const before = load<f64>(cross);
    for (let k = first, end = target < full ? columns : full; k < end; k++) {
      if (k == target) continue;
      const at = entry(k, target, g, stride);
      const term = factor * load<f64>(entry(k, source, g, stride));
      store<f64>(at, target == source ? term : load<f64>(at) + term);
    }
    if (target == source) store<f64>(diagonal, before * factor * factor);
    else store<f64>(diagonal, load<f64>(diagonal) + factor * (before + load<f64>(cross)));
  }
}

function entry(i: usize, j: usize, g: usize, stride: usize): usize {
  return g + min(i, j) * stride + max(i, j) * 8;
}
