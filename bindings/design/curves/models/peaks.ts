// The start of a Gaussian peak or dip: a matched filter at every width.

import { givenOr } from "./arguments.js";
import { rank } from "./bins.js";
import { best, regress, type Regression } from "./candidates.js";
import { climb } from "./climb.js";
import type { Points } from "./points.js";

const MAX_STARTS = 6;
const ITERATIONS = 30;

/** This many widths from its centre, a peak is 1e-14 of its height, and lost in rounding. */
const REACH = 8;

/** With fewer points in reach a peak is undetermined, and narrows for ever to fit them. */
const FEWEST_POINTS = 3;

export interface Peak extends Regression {
  readonly centre: number;
  readonly width: number;
}

function scored(points: Points, centre: number, width: number): Peak {
  const start = rank(points.u, centre - REACH * width);
  const end = rank(points.u, centre + REACH * width);
  const shape = (u: number): number => Math.exp(-0.5 * ((u - centre) / width) ** 2);
  const { explained, slope, intercept } = regress(
    points,
    shape,
    start,
    end - start < FEWEST_POINTS ? start : end,
  );
  return { explained, slope, intercept, centre, width };
}

/** Centres half a width apart, wherever there are enough points in reach. */
function centresFor(u: readonly number[], width: number): number[] {
  const centres: number[] = [];
  for (let i = FEWEST_POINTS - 1, next = -Infinity; i < u.length; i++) {
    const last = Math.min(u[i + 1 - FEWEST_POINTS] + REACH * width, 1 + width);
    next = Math.max(next, u[i] - REACH * width, -width);
    for (; next <= last; next += width / 2) centres.push(next);
  }
  return centres;
}

/** The likeliest peaks of points in ascending order, best first. A centre or a width that is not NaN is kept. */
export function peaks(points: Points, centre: number, width: number): Peak[] {
  const at = (c: number, w: number): Peak => scored(points, givenOr(centre, c), givenOr(width, w));
  const candidates: Peak[] = [];
  for (let w = 1; w > 1e-12; w *= Math.SQRT1_2) {
    const centres = centresFor(points.u, w);
    if (centres.length === 0) break;
    const row = centres.map((c) => at(c, w));
    // A dip beside a peak explains it nearly as well, and no search leads from the one to the other.
    for (const sign of [1, -1])
      candidates.push(
        ...best(
          row.filter(({ slope }) => sign * slope >= 0),
          1,
        ),
      );
  }
  const refined = ({ centre: c, width: w }: Peak): Peak =>
    climb(([shift, octaves]) => at(c + shift * w, w * 2 ** octaves), 2, ITERATIONS);
  const contenders = distinct(best(candidates, Infinity)).slice(0, MAX_STARTS);
  return best(contenders.map(refined), MAX_STARTS);
}

/** Those that are not next on the grid to an earlier one, and so on the flank of the same optimum. */
function distinct(ranked: readonly Peak[]): Peak[] {
  const adjacent = (a: Peak, b: Peak): boolean =>
    a.slope * b.slope >= 0 &&
    Math.abs(a.centre - b.centre) <= Math.min(a.width, b.width) &&
    Math.abs(Math.log2(a.width / b.width)) < 0.75;
  return ranked.filter((peak, k) => !ranked.slice(0, k).some((other) => adjacent(peak, other)));
}
