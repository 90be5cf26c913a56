// Many fits as flat arrays.

import type { Design } from "../design/design.js";
import { LISTED, type Listed, rankOf } from "../solvers/small/solution.js";

/** The fields of a `Fit`, each group's after the one before. A group that has no fit is NaN, with rank 0. */
export interface Fits {
  readonly groups: number;
  readonly terms: string[];
  readonly coefficients: Float64Array;
  readonly standardErrors: Float64Array;
  readonly rank: Float64Array;
  readonly observations: Float64Array;
  readonly residualSumOfSquares: Float64Array;
  readonly residualStandardDeviation: Float64Array;
  readonly rSquared: Float64Array;
  /** With a `family`, a `loss`, and `huber` or `bisquare`, if any group has a fit. */
  readonly deviance?: Float64Array;
  readonly objective?: Float64Array;
  readonly scale?: Float64Array;
  /** The positions of the groups with a dependent term, with no observation, or whose fit would be a `NumericalError`. */
  readonly degenerate: number[];
}

/** @internal */
export function blank(design: Design, groups: number): Fits {
  const { sums } = design.coupling;
  const each = (size: number): Float64Array => new Float64Array(groups * size);
  return {
    groups,
    terms: [...design.terms],
    coefficients: each(design.unknowns * design.responses),
    standardErrors: each(design.unknowns * design.responses),
    rank: each(1),
    observations: each(1),
    residualSumOfSquares: each(sums),
    residualStandardDeviation: each(sums),
    rSquared: each(sums),
    degenerate: [],
  };
}

const FIGURES = ["deviance", "objective", "scale"] as const;

/** @internal */
export function record(fits: Fits, g: number, design: Design, estimates: Listed | null): void {
  for (const field of LISTED) {
    const size = fits[field].length / fits.groups;
    if (estimates) fits[field].set(estimates[field], g * size);
    else fits[field].fill(NaN, g * size, (g + 1) * size);
  }
  fits.rank[g] = estimates ? rankOf(design, estimates) : 0;
  fits.observations[g] = estimates?.counts.observations ?? 0;
  for (const field of FIGURES) {
    const figure = estimates?.figures?.[field];
    const lists: Partial<Record<typeof field, Float64Array>> = fits;
    if (figure !== undefined)
      (lists[field] ??= new Float64Array(fits.groups).fill(NaN))[g] = figure;
  }
}
