// Solves with the leading n×n part of a row-major upper triangular R, in place, in n² flops.
// A zero on the diagonal marks a column that was left out of the fit: its unknown becomes zero.

import { axpy, dot } from "../vector";

/** x ← R⁻¹x, for so many vectors. They advance together, so that no division waits for the last. */
export function solveUpperEach(
  n: usize,
  r: usize,
  stride: usize,
  count: usize,
  x: usize,
  xStride: usize,
): void {
  for (let solved: usize = 0; solved < n; solved++) {
    const k = n - 1 - solved;
    const diagonal = r + k * (stride + 8);
    const pivot = load<f64>(diagonal);
    for (let left = count, unknown = x + k * 8; left > 0; left--, unknown += xStride) {
      if (pivot == 0) store<f64>(unknown, 0);
      else
        store<f64>(unknown, (load<f64>(unknown) - dot(solved, diagonal + 8, unknown + 8)) / pivot);
    }
  }
}

/** x ← R⁻ᵀx. */
export function solveUpperTransposed(n: usize, r: usize, stride: usize, x: usize): void {
  for (let k: usize = 0; k < n; k++) {
    const diagonal = r + k * (stride + 8);
    const unknown = x + k * 8;
    const pivot = load<f64>(diagonal);
    const value = pivot == 0 ? 0 : load<f64>(unknown) / pivot;
    store<f64>(unknown, value);
    if (value != 0) axpy(n - 1 - k, -value, diagonal + 8, unknown + 8);
  }
}
