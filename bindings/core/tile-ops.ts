// Operations on the rows and columns of a tile. See assembly/tile for the kernels.

import type { Vector } from "./blas.js";
import { deletionKernels, foldKernels } from "./generated/extensions.js";
import type { Panel } from "./panel.js";
import { floats, heap, kernels, scratch } from "./workspace.js";

/** Copies floats to `out` as doubles, by way of half as many doubles at `spare`. */
export function widen(values: ArrayLike<number>, spare: Vector, out: Vector): void {
  floats.set(values, spare >>> 2);
  kernels.widen(values.length, spare, out);
}

export function allFinite(rows: number, a: Panel): boolean {
  return Boolean(kernels.allFinite(rows, a.count, a.at, a.stride));
}

export function allPositive(rows: number, x: Vector): boolean {
  return Boolean(kernels.allPositive(rows, x));
}

/** In a list of gaps, this is added to a row that is left out for a missing value. */
export const MISSING = 2 ** 16;

/**
 * Lists as 32-bit integers the rows that have no weight or else a NaN, and counts them. Returns −1 if some
 * other row is not finite, or a weight is negative.
 */
export function findGaps(rows: number, a: Panel, weights: Vector, gaps: number): number {
  return kernels.findGaps(rows, a.count, a.at, a.stride, weights, gaps);
}

/** Moves the other rows up over so many gaps. */
export function closeGaps(rows: number, count: number, gaps: number, a: Panel): void {
  kernels.closeGaps(rows, count, gaps, a.count, a.at, a.stride);
}

/** The row with the largest weight. */
export const heaviest = (rows: number, weights: Vector): number => kernels.heaviest(rows, weights);

/** The extremes, mean and standard deviation of x under some weights, and √Σw. Row `pivot` is the heaviest. */
export function columnStatistics(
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

/** The least and the greatest of some numbers, apart from any NaN. */
export function findRange(rows: number, x: Vector): [least: number, greatest: number] {
  const at = scratch(2) / 8;
  kernels.findRange(rows, x, 8 * at);
  return [heap[at], heap[at + 1]];
}

/** Widens the least and the greatest number at `range` to hold every |x|·root that is above zero. */
export function widenExtremes(rows: number, x: Vector, roots: Vector, range: Vector): void {
  kernels.widenExtremes(rows, x, roots, range);
}

/** roots = scale·√weights */
export function rootWeights(rows: number, weights: Vector, scale: number, roots: Vector): void {
  kernels.rootWeights(rows, weights, scale, roots);
}

/** Σw and Σ ln w over the positive weights. */
export function sumWeights(rows: number, weights: Vector): { sum: number; logarithm: number } {
  const at = scratch(4) / 8;
  kernels.sumWeights(rows, weights, 8 * at);
  return {
    sum: heap[at],
    logarithm: heap[at + 1] * Math.LN2 + Math.log(heap[at + 2]) + Math.log(heap[at + 3]),
  };
}

/** Clears the rows of weight zero, even where they hold NaN. */
export function maskWeightless(rows: number, weights: Vector, a: Panel): void {
  kernels.maskWeightless(rows, weights, a.count, a.at, a.stride);
}

/** out = roots·(scale·x − offset), row by row. */
export function shiftWeighted(
  rows: number,
  x: Vector,
  { scale, offset }: { readonly scale: number; readonly offset: number },
  roots: Vector,
  out: Vector,
): void {
  kernels.shiftWeighted(rows, x, scale, offset, roots, out);
}

/** out = Σₜ diag(column t of `scales`)·Aₜ, where A holds A₀, A₁ … side by side, each as wide as `out`. */
export function sumScaledRows(rows: number, scales: Panel, a: Panel, out: Panel): void {
  const [{ count, at, stride }, step] = [scales, out.count * a.stride];
  kernels.sumProducts(rows, out.count, count, at, stride, a.at, step, a.stride, out.at, out.stride);
}

/** Turns each row's residuals r into (I − H)⁻¹r, where its q×q matrix H is in `hat`. They are NaN past a pivot of `least`. */
export function leaveOut(rows: number, hat: Panel, residuals: Panel, least: number): void {
  const q = Math.sqrt(hat.count);
  deletionKernels().leaveOut(rows, q, residuals.count / q, hat.at, residuals.at, hat.stride, least);
}

/** Writes as 32-bit integers the cross-validation folds of some observations, from number `first` on. */
export function spreadOverFolds(rows: number, first: number, folds: number, out: number): void {
  foldKernels().assignFolds(rows, first, folds, out);
}

/** Copies rows from `first` on to the buffers of their folds, and returns the first that meets a full one. */
export function partitionRows(
  first: number,
  rows: number,
  a: Panel,
  folds: number,
  buffers: number,
): number {
  const { count, stride } = a;
  const from = a.address(0, first);
  const own = folds + 4 * first;
  return (
    first + foldKernels().partitionRows(rows - first, count, from, stride, own, buffers, stride)
  );
}
