// Families of functions, evaluated into the columns of a panel. See assembly/basis/ for the kernels.
// In double precision, all but the splines come out multiplied by column 0, which holds root weights.

import { shift, type Vector } from "./blas.js";
import type { DDPanel } from "./dd-panel.js";
import type { Panel } from "./panel.js";
import { heap, kernels, scratch } from "./workspace.js";

/** Column k becomes Tₖ(gain·u), for k from 1 to the degree. */
export function chebyshev(rows: number, u: Vector, gain: number, degree: number, out: Panel): void {
  kernels.chebyshev(rows, u, gain, degree, out.at, out.stride);
}

/** The same, given ones in column 0 and u in column 1. */
export function chebyshevDD(rows: number, gain: number, degree: number, out: DDPanel): void {
  kernels.chebyshevDD(rows, gain, degree, out.address(0), out.gap);
}

/** Columns 2k − 1 and 2k become the cosine and sine of 2πk·u/period. The period is of order one. */
export function waves(
  rows: number,
  u: Vector,
  period: number,
  harmonics: number,
  out: Panel,
): void {
  kernels.fourier(rows, u, period / 4, harmonics, out.at, out.stride);
}

export function wavesDD(
  rows: number,
  u: Vector,
  period: number,
  harmonics: number,
  out: DDPanel,
): void {
  kernels.fourierDD(rows, u, period / 4, harmonics, out.address(0), out.gap);
}

/** Column k becomes the indicator of code k, for every level but the first. */
export function indicators(rows: number, codes: Vector, levels: number, out: Panel): void {
  kernels.indicators(rows, codes, levels, out.at, out.stride);
}

/** Clamped B-splines of scale·x. The breaks are their knots between the ends of the domain, times the scale. */
export interface SplineSpace {
  readonly degree: number;
  readonly scale: number;
  readonly breaks: readonly number[];
}

/** Fills a column for each spline. */
export function bsplines(rows: number, x: Vector, space: SplineSpace, out: Panel): void {
  const [u, breaks, spans] = stage(rows, x, space);
  kernels.bspline(rows, u, space.degree, spans, breaks, out.at, out.stride);
}

export function bsplinesDD(rows: number, x: Vector, space: SplineSpace, out: DDPanel): void {
  const [u, breaks, spans] = stage(rows, x, space);
  kernels.bsplineDD(rows, u, space.degree, spans, breaks, out.address(0), out.gap);
}

/** Puts scale·x and the breaks in scratch, and counts the spans between the breaks. */
function stage(rows: number, x: Vector, { scale, breaks }: SplineSpace): [Vector, Vector, number] {
  const at = scratch(breaks.length + rows + 8);
  const u = at + 8 * breaks.length;
  heap.set(breaks, at / 8);
  shift(rows, x, scale, 0, u);
  return [u, at, breaks.length - 1];
}
