// Small upper triangles in plain arrays, row by row, each row followed by its right side. At this size a call of the
// kernels would cost more than the arithmetic.

import { zeros } from "./point.js";

/** x ← T⁻¹x, where the rows of T are one longer than x. */
export function backSubstitute(t: readonly number[], x: number[]): number[] {
  for (let k = x.length, j = k - 1; j >= 0; j--) {
    let sum = x[j];
    for (let i = j + 1; i < k; i++) sum -= t[j * (k + 1) + i] * x[i];
    x[j] = sum / t[j * (k + 2)];
  }
  return x;
}

/** x ← T⁻ᵀx, likewise. */
export function forwardSubstitute(t: readonly number[], x: number[]): number[] {
  for (let k = x.length, j = 0; j < k; j++) {
    let sum = x[j];
    for (let i = 0; i < j; i++) sum -= t[i * (k + 1) + j] * x[i];
    x[j] = sum / t[j * (k + 2)];
  }
  return x;
}

/** Column j of T⁻¹, for a triangle of order k. */
export function inverseColumn(t: readonly number[], k: number, j: number): number[] {
  const axis = zeros(k);
  axis[j] = 1;
  return backSubstitute(t, axis);
}

/** Cholesky's method in place. If the matrix is not definite, it returns a direction in which it is not. */
export function cholesky(a: number[], k: number): number[] | null {
  for (let j = 0; j < k; j++) {
    for (let i = 0; i <= j; i++) {
      let sum = a[i * (k + 1) + j];
      for (let l = 0; l < i; l++) sum -= a[l * (k + 1) + i] * a[l * (k + 1) + j];
      if (i === j && !(sum > 0)) {
        for (let l = j; l < k; l++) a[l * (k + 2)] = 1;
        return inverseColumn(a, k, j);
      }
      a[i * (k + 1) + j] = i < j ? sum / a[i * (k + 2)] : Math.sqrt(sum);
    }
  }
  return null;
}
