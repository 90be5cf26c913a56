import { gramUpdate } from "./gram";
import { transpose } from "../tile/pack";
import { axpy } from "../vector";

/**
 * Factors the leading `pivots` rows of a symmetric matrix in place: [A B] becomes [R R⁻ᵀB], where
 * RᵀR = A. Rows are finished a band at a time, and each band leaves the rest through the Gram kernel.
 *
 * Layout    g: pivots × columns, row-major. Only the upper trapezoid is read.
 * Scratch   A panel of `columns` vectors of length `band` at work.
 * Cost      About pivots³/3 + pivots²·(columns − pivots) flops.
 * Returns   −1, or the first column whose pivot is not positive.
 */
export function cholesky(
  pivots: usize,
  columns: usize,
  g: usize,
  stride: usize,
  band: usize,
  work: usize,
  workStride: usize,
): i32 {
  for (let first: usize = 0; first < pivots; first += band) {
    const next = min(first + band, pivots);
    for (let k = first; k < next; k++) {
      const row = g + k * (stride + 8);
      for (let i = first; i < k; i++) {
        const above = g + i * stride + k * 8;
        axpy(columns - k, -load<f64>(above), above, row);
      }
      if (!(load<f64>(row) > 0)) return <i32>k;
      const root = sqrt(load<f64>(row));
      store<f64>(row, root);
      for (let at = row + 8; at < row + (columns - k) * 8; at += 8) {
        store<f64>(at, load<f64>(at) / root);
      }
    }
    if (next == pivots) break;
    const rest = columns - next;
    transpose(band, rest, g + first * stride + next * 8, stride, work, workStride);
    gramUpdate(band, pivots - next, rest, work, workStride, -1, g + next * (stride + 8), stride);
  }
  return -1;
}
