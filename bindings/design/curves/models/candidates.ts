// Scoring the shapes that a curve might have, with its linear parameters projected out.

import type { Points } from "./points.js";

/** The regression v ≈ intercept + slope·g(u) on a shape g. */
export interface Regression {
  /** The fall in the weighted sum of squares. */
  readonly explained: number;
  readonly slope: number;
  readonly intercept: number;
}

/** A variance below this share of the mean square is mostly the rounding of a difference. */
export const NEGLIGIBLE = 1e-12;

/** The shape is taken as zero outside the points from `start` to `end`. */
export function regress(
  { u, v, w, baseline }: Points,
  shape: (u: number) => number,
  start = 0,
  end = u.length,
): Regression {
  let sum = 0;
  let squares = 0;
  let products = 0;
  for (let i = start; i < end; i++) {
    const g = shape(u[i]);
    sum += w[i] * g;
    squares += w[i] * g * g;
    products += w[i] * g * v[i];
  }
  const mean = baseline ? sum : 0;
  const variance = squares - mean * mean;
  const slope = variance > NEGLIGIBLE * squares ? products / variance : 0;
  return { explained: slope * products, slope, intercept: -slope * mean };
}

export type Scored = Pick<Regression, "explained">;

/** The best few, best first. Equals keep their order. */
export const best = <T extends Scored>(candidates: T[], most: number): T[] =>
  candidates.sort((a, b) => b.explained - a.explained).slice(0, most);
