// The start of an exponential in x, or in log x.

import { binned } from "./bins.js";
import { best, regress, type Regression } from "./candidates.js";
import type { Standardized } from "./points.js";

const BINS = 48;
const MAX_STARTS = 4;

/** Rates over the span of the data double from this one, at which the curve is nearly straight. */
const SLOWEST = 0.25;

/** The fastest rate leaves e⁻⁴ of the term at the second bin. Any faster, and it fits one point alone. */
const FASTEST_PER_GAP = 4;

/** An amplitude within e^±this of the data is far from overflow in any units. */
const MAX_EXPONENT = 48;

/** y ≈ constant + amplitude·exp(rate·(x − anchor)). The anchor is the end at which the term is largest. */
export interface Growth {
  readonly rate: number;
  readonly anchor: number;
  readonly amplitude: number;
  readonly constant: number;
}

/** The likeliest rates of some signs, best first, or else the one that is given. */
export function growths(points: Standardized, given: number, signs: readonly number[]): Growth[] {
  const { least, span, level, size } = points;
  const bins = binned(points, BINS);
  const scored = (rate: number): Regression & { rate: number } => {
    const end = Number(rate > 0);
    const { explained, slope, intercept } = regress(bins, (u) => Math.exp(rate * (u - end)));
    return { explained, slope, intercept, rate };
  };
  const candidates = Number.isNaN(given) ? [] : [scored(given * span)];
  for (const sign of Number.isNaN(given) ? signs : []) {
    const gap = Math.max(sign < 0 ? bins.u[1] : 1 - bins.u[bins.u.length - 2], Number.EPSILON);
    for (let rate = SLOWEST; rate * gap <= FASTEST_PER_GAP; rate *= 2)
      candidates.push(scored(sign * rate));
  }
  return best(candidates, MAX_STARTS).map(({ rate, slope, intercept }) => ({
    rate: rate / span,
    anchor: rate > 0 ? least + span : least,
    amplitude: size * slope,
    constant: level + size * intercept,
  }));
}

/** The amplitude that refers to another origin than the anchor. */
export const amplitudeAt = ({ rate, anchor, amplitude }: Growth, origin: number): number =>
  amplitude * Math.exp(rate * (origin - anchor));

/** Whether that amplitude is of a reasonable size. */
export const reaches = ({ rate, anchor }: Growth, origin: number): boolean =>
  Math.abs(rate * (origin - anchor)) <= MAX_EXPONENT;
