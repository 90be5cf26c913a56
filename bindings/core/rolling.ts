// Sums over many windows, and Cholesky's method on all their matrices side by side.

import { multiply, type Vector } from "./blas.js";
import { rollingKernels } from "./generated/extensions.js";
import { Panel } from "./panel.js";
import { integers, reserve, scratch } from "./workspace.js";

/** Windows whose starts and ends never decrease, counted from the first one's start. It lasts for one scope. */
export class WindowTable {
  readonly count: number;
  private readonly at: number;

  constructor(starts: Int32Array, ends: Int32Array) {
    const count = (this.count = starts.length);
    this.at = reserve(count);
    const words = integers;
    const origin = starts[0];
    for (let k = 0, to = this.at >>> 2; k < count; k++) {
      words[to + k] = 8 * (starts[k] - origin);
      words[to + count + k] = 8 * (ends[k] - origin);
    }
  }

  /** A new panel with Σ aᵢbᵢ over each window, for each pair of columns. */
  sums(pairs: readonly (readonly [a: Vector, b: Vector])[]): Panel {
    // They are taken two at a time, so an odd one out needs a spare vector.
    const out = Panel.reserve(pairs.length + (pairs.length % 2), this.count);
    for (let k = 0; k < pairs.length; k += 2) {
      const [[a, b], [c, d]] = [pairs[k], pairs[k + 1] ?? pairs[k]];
      rollingKernels().windowSums(this.count, this.at, a, b, c, d, out.address(k), out.stride);
    }
    return out;
  }
}

/**
 * Eliminates the first m columns of n matrices [G; T], where G is symmetric of order m + 1 and has only its
 * lower triangle. With R the factor of G's leading block and x the solution against its last column, that block
 * becomes Rᵀ, G's last row becomes Rx and the residual sum of squares, and a row [t c] of T becomes [tR⁻¹, c − tx].
 *
 * @param rows Each has a vector for each column, which has an entry for each matrix.
 * @param leads For each row, how many zeros it starts with. Those are left as they are.
 */
export function eliminateWindows(
  n: number,
  m: number,
  rows: readonly Panel[],
  leads: number[],
): void {
  const scale = scratch(n + 8);
  for (let k = 0; k < m; k++) {
    rollingKernels().invertRoots(n, rows[k].address(k), scale);
    for (let i = k; i < rows.length; i++) {
      if (k < leads[i]) continue;
      const multiplier = rows[i].address(k);
      multiply(n, multiplier, scale, multiplier);
      for (let j = k + 1; j <= Math.min(i, m); j++)
        rollingKernels().subtractProducts(n, multiplier, rows[j].address(k), rows[i].address(j));
    }
  }
}
