import { dot } from "../vector";
import { addDots, BLOCK_ROWS, DISCARD, pad } from "./micro";

/**
 * Adds sign·BᵀB to the first `pivots` rows of a symmetric matrix G.
 *
 * Layout    panel: B, rows × columns, column-major. Left as it was.
 *           g: pivots × columns, row-major. Only entries on or above the diagonal change.
 * Cost      About rows·pivots·(2·columns − pivots) flops.
 * Accuracy  Entry (i, j) errs by a few roundoffs of ‖bᵢ‖‖bⱼ‖.
 */
export function gramFold(
  rows: usize,
  pivots: usize,
  columns: usize,
  panel: usize,
  stride: usize,
  sign: f64,
  g: usize,
  gStride: usize,
): void {
  const length = pad(rows, columns, panel, stride);
  for (let start: usize = 0; start < length; start += BLOCK_ROWS * 8) {
    const bytes = min(BLOCK_ROWS * 8, length - start);
    const block = panel + start;
    for (let i: usize = 0; i < pivots; i += 2) {
      const paired = i + 1 < pivots;
      const a0 = block + i * stride;
      const a1 = paired ? a0 + stride : a0;
      const row = g + i * gStride;
      for (let j = i; j < columns; j += 4) {
        const out = row + j * 8;
        const below = paired ? out + gStride : DISCARD;
        addDots(columns - j, bytes, a0, a1, block + j * stride, stride, sign, out, below);
      }
      if (paired) store<f64>(row + gStride + i * 8, 0);
    }
  }
}

/** The diagonal alone: sums[k] += sign·‖column k‖². */
export function squaresFold(
  rows: usize,
  columns: usize,
  panel: usize,
  stride: usize,
  sign: f64,
  sums: usize,
): void {
  for (; columns > 0; columns--, panel += stride, sums += 8) {
    store<f64>(sums, load<f64>(sums) + sign * dot(rows, panel, panel));
  }
}
