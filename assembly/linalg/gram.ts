import { dot } from "../vector";
import { addDots, addTriangle, pad } from "./micro";

/** A group of this height stays in the first-level cache, and so many columns of it in the second. */
const ROWS: usize = 512;
const COLUMNS: usize = 64;

/**
 * Adds sign·BᵀB to the first `pivots` rows of a symmetric matrix G.
 *
 * Layout    panel: B, rows × columns, column-major. Left as it was.
 *           g: pivots × columns, row-major. Only entries on or above the diagonal change.
 * Cost      About rows·pivots·(2·columns − pivots) flops.
 * Accuracy  Entry (i, j) errs by a few roundoffs of ‖bᵢ‖‖bⱼ‖.
 */
export function gramUpdate(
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
  for (let start: usize = 0; start < length; start += ROWS * 8) {
    const bytes = min(ROWS * 8, length - start);
    for (let first: usize = 0; first < columns; first += COLUMNS) {
      const last = min(first + COLUMNS, columns);
      for (let i: usize = 0; i < min(pivots, last); i += 4) {
        const width = min<usize>(4, pivots - i);
        const group = panel + start + i * stride;
        const row = g + i * gStride;
        if (i >= first) addTriangle(width, bytes, group, stride, sign, row + i * 8, gStride);
        const j = max(first, i + width);
        addDots(
          width,
          last - j,
          bytes,
          group,
          panel + start + j * stride,
          stride,
          sign,
          row + j * 8,
          gStride,
        );
      }
    }
  }
}

/** The diagonal alone: sums[k] += sign·‖column k‖². */
export function squaresUpdate(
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
