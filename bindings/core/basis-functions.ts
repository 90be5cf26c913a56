// Families of functions, evaluated into the columns of a panel. See assembly/basis/ for the kernels.
// In double precision, they come out multiplied by column 0, which holds root weights.

import { shift, type Vector } from "./blas.js";
import type { DDPanel } from "./dd-panel.js";
import { seriesKernels, splineKernels } from "./generated/extensions.js";
import { exponentOf } from "./numbers.js";
import type { Panel } from "./panel.js";
import type { Starts } from "./sparse-ops.js";
import { allocate, heap, reserve, scratch } from "./workspace.js";

/** Column k becomes Tₖ(gain·u), for k from 1 to the degree. */
export function chebyshev(rows: number, u: Vector, gain: number, degree: number, out: Panel): void {
  seriesKernels().chebyshev(rows, u, gain, degree, out.at, out.stride);
}

/** The same, given ones in column 0 and u in column 1. */
export function chebyshevDD(rows: number, gain: number, degree: number, out: DDPanel): void {
  seriesKernels().chebyshevDD(rows, gain, degree, out.address(0), out.gap);
}

/** Columns 2k − 1 and 2k become the cosine and sine of 2πk·u/period. The period is of order one. */
export function waves(
  rows: number,
  u: Vector,
  period: number,
  harmonics: number,
  out: Panel,
): void {
  seriesKernels().fourier(rows, u, period / 4, harmonics, out.at, out.stride);
}

export function wavesDD(
  rows: number,
  u: Vector,
  period: number,
  harmonics: number,
  out: DDPanel,
): void {
  seriesKernels().fourierDD(rows, u, period / 4, harmonics, out.address(0), out.gap);
}

/** Clamped B-splines in the workspace. It lasts for one scope. */
export class SplineSpace {
  /** Takes x to order one. */
  protected readonly scale: number;
  private readonly knots: Vector;
  private readonly limits: Vector;
  private readonly cubic: Vector | null;
  private readonly buckets: readonly [low: number, gain: number, count: number, table: Vector];

  /** @param breaks The knots, between the ends of the domain. */
  constructor(
    private readonly degree: number,
    breaks: readonly number[],
  ) {
    const spans = breaks.length - 1;
    const scale = (this.scale = 2 ** -exponentOf(breaks[spans] / 2 - breaks[0] / 2));
    const [low, high] = [breaks[0] * scale, breaks[spans] * scale];
    this.knots = reserve(spans + 1 + 2 * degree);
    this.limits = reserve(spans);
    const [knots, limits, memory] = [this.knots / 8 + degree, this.limits / 8 - 1, heap];
    for (let k = -degree; k <= spans + degree; k++)
      memory[knots + k] = k < 0 ? low : k > spans ? high : breaks[k] * scale;
    // The outermost spans that are not empty reach to infinity, so that their polynomials continue.
    let count = 0;
    for (; memory[knots + count + 1] < high; count++)
      memory[limits + count + 1] =
        memory[knots + count + 1] > low ? memory[knots + count + 1] : -Infinity;
    memory[limits + count + 1] = NaN;
    this.buckets = [low, (2 * spans) / (high - low), 2 * spans + 1, allocate(spans + 1)];
    splineKernels().indexSpans(count, this.limits, ...this.buckets);
    this.cubic = degree === 3 ? reserve(4 * (spans + 7)) : null;
    if (this.cubic) splineKernels().tabulateCubic(spans, this.knots, this.cubic);
  }

  /**
   * Writes each row's span, and the degree + 1 splines from that one on, times what column 0 holds.
   *
   * @param order Of the derivative to write in their place. It is at most the degree.
   */
  evaluate(rows: number, x: Vector, spans: Starts, out: Panel, order = 0): void {
    const u = this.locate(rows, x, spans);
    const { degree, knots, cubic } = this;
    if (cubic && order === 0)
      return splineKernels().cubicBspline(rows, u, spans, cubic, out.at, out.stride);
    splineKernels().bspline(rows, u, spans, degree - order, knots + 8 * order, out.at, out.stride);
    this.differentiate(rows, spans, out, order);
  }

  /** Turns the splines of a degree lower by `order` into those derivatives. */
  protected differentiate(rows: number, spans: Starts, out: Panel, order: number): void {
    const { degree, knots } = this;
    for (let k = degree - order + 1; k <= degree; k++)
      splineKernels().differenceSplines(
        rows,
        spans,
        k,
        this.scale,
        knots + 8 * degree,
        out.at,
        out.stride,
      );
  }

  evaluateDD(rows: number, x: Vector, spans: Starts, out: DDPanel): void {
    const u = this.locate(rows, x, spans);
    splineKernels().bsplineDD(rows, u, spans, this.degree, this.knots, out.address(0), out.gap);
  }

  /** Finds the spans, and returns x on the scale of the knots. That may be in scratch. */
  private locate(rows: number, x: Vector, spans: Starts): Vector {
    const u = this.scale === 1 ? x : scratch(rows + 8);
    if (u !== x) shift(rows, x, this.scale, 0, u);
    splineKernels().findSpans(rows, u, this.limits, ...this.buckets, spans);
    return u;
  }
}
