import { dot } from "../vector";
import { addDots, addTriangle, BLOCK_ROWS, pad } from "./micro";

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
    for (let i: usize = 0; i < pivots; i += 4) {
      const width = min<usize>(4, pivots - i);
      const group = block + i * stride;
      const diagonal = g + i * (gStride + 8);
      addTriangle(width, bytes, group, stride, sign, diagonal, gStride);
      addDots(
        width,
        columns - i - width,
        bytes,
        group,
        group + width * stride,
        stride,
        sign,
        diagonal + width * 8,
        gStride,
      );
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
