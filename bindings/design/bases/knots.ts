// Where to put a given number of knots.

import { tabulate } from "../../core/numbers.js";
import type { Domain } from "./arguments.js";

/**
 * Knots closer than this, counted in distinct values, must keep in step with those. If they drift past
 * them, each piece magnifies the error of the one before.
 */
const FREE_GAP = 1.5;

/**
 * Up to `count` distinct knots inside the domain. They are the quantiles that R's `bs` takes, unless
 * ties crowd those together or against an end. Then they are spread evenly among the distinct values.
 *
 * Those determine no more splines than they number. A penalty determines the rest, and without one there
 * are fewer knots.
 *
 * @param sample The values of x in ascending order.
 */
export function chooseKnots(
  count: number,
  degree: number,
  [low, high]: Domain,
  sample: Float64Array,
  penalised: boolean,
): number[] {
  let [first, end] = [0, sample.length];
  while (sample[first] < low) first++;
  while (sample[end - 1] > high) end--;
  const values = sample.subarray(first, end);
  const sites = distinct(values, high - low);
  const room = Math.max(0, sites.length - degree - 1);
  if (count > room && !penalised) return inStep(room, degree, sites);
  if (sites.length < 2) return quantiles(count, [low, high]);

  const usual = quantiles(count, values);
  if (sites.length === values.length || areSupported(usual, degree, sites)) return usual;
  return count > room ? quantiles(count, sites) : inStep(count, degree, sites);
}

/**
 * R's knots: the quantiles, tied or not, with any on an end of the domain moved an eighth of the way to the next.
 * Null where R has none, because they are all on one end.
 */
export function strictKnots(
  count: number,
  [low, high]: Domain,
  sample: Float64Array,
): number[] | null {
  const knots = quantiles(
    count,
    sample.filter((value) => value >= low && value <= high),
  );
  for (const [end, nearest] of [
    [low, Math.min],
    [high, Math.max],
  ] as const) {
    const next = knots
      .filter((knot) => knot !== end)
      .reduce((a, b) => nearest(a, b), -nearest(-Infinity, Infinity));
    knots.forEach((knot, k) => (knots[k] = knot === end ? end + (next - end) / 8 : knot));
  }
  return knots.every(Number.isFinite) ? knots : null;
}

/** Ascending values without their repeats, even those that differ by rounding as 0.1 + 0.2 and 0.3 do. */
function distinct(values: Float64Array, width: number): Float64Array {
  const sites = values.slice();
  let kept = 1;
  for (let k = 1; k < values.length; k++) {
    const rounding = Math.min(1e-15 * Math.abs(values[k]), 1e-9 * width);
    if (values[k] - values[k - 1] > rounding) sites[kept++] = values[k];
  }
  return sites.subarray(0, kept);
}

function valueAt(values: ArrayLike<number>, position: number): number {
  const [below, above] = [values[Math.floor(position)], values[Math.ceil(position)]];
  return below + (position % 1) * (above - below);
}

function quantiles(count: number, values: ArrayLike<number>): number[] {
  return tabulate(count, (k) => valueAt(values, ((k + 1) * (values.length - 1)) / (count + 1)));
}

/**
 * An even choice among the knots of de Boor's not-a-knot interpolant, which lie on the sites for an
 * odd degree and midway between them for an even one.
 */
function inStep(count: number, degree: number, sites: Float64Array): number[] {
  const gap = (sites.length - degree) / (count + 1);
  return tabulate(count, (k) => valueAt(sites, (degree - 1) / 2 + Math.round((k + 1) * gap)));
}

/**
 * Whether the knots are as far from each other and from the ends as those of an interpolant. That
 * implies the Schoenberg–Whitney condition, which alone would allow a spline to rest on the tip of its tail.
 */
function areSupported(knots: readonly number[], degree: number, sites: Float64Array): boolean {
  const margin = (degree + 1) / 2;
  let [k, previous] = [0, margin - 1];
  return knots.every((knot) => {
    while (k < sites.length - 2 && sites[k + 1] <= knot) k++;
    const position = k + (knot - sites[k]) / (sites[k + 1] - sites[k]);
    const gap = position - previous;
    previous = position;
    const least = Number.isInteger(position - margin) ? 1 : FREE_GAP;
    return gap >= least && position <= sites.length - 1 - margin;
  });
}
