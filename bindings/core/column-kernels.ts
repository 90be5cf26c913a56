// Operations on single columns of a tile.

import type { Vector } from "./blas.js";
import type { DDPanel } from "./dd-panel.js";
import { floats, heap, kernels, scratch } from "./workspace.js";

/** The map from x to scale·x − offset. */
interface Shift {
  readonly scale: number;
  readonly offset: number;
}

/** out = roots·(scale·x − offset), row by row. */
export function shiftWeighted(
  rows: number,
  x: Vector,
  by: Shift,
  roots: Vector,
  out: Vector,
): void {
  kernels.shiftWeighted(rows, x, by.scale, by.offset, roots, out);
}

/** Multiplies column k by column j of an equally long panel, row by row. */
export function multiplyDD(rows: number, by: DDPanel, j: number, out: DDPanel, k: number): void {
  kernels.multiplyDD(rows, by.address(j), out.address(k), out.gap);
}

/** Copies floats to `out` as doubles, by way of half as many doubles at `spare`. */
export function widen(values: ArrayLike<number>, spare: Vector, out: Vector): void {
  floats.set(values, spare >>> 2);
  kernels.widen(values.length, spare, out);
}

/** The row with the largest weight. */
export const heaviest = (rows: number, weights: Vector): number => kernels.heaviest(rows, weights);

/** The extremes, mean and standard deviation of x under some weights, and √Σw. Row `pivot` is the heaviest. */
export function moments(
  rows: number,
  x: Vector,
  weights: Vector,
  pivot: number,
): Record<"min" | "max" | "mean" | "deviation" | "mass", number> {
  const at = scratch(5) / 8;
  kernels.columnStatistics(rows, x, weights, pivot, 8 * at);
  return {
    min: heap[at],
    max: heap[at + 1],
    mean: heap[at + 2],
    deviation: heap[at + 3],
    mass: heap[at + 4],
  };
}
