// The start of a logistic curve in x, or in log x.

import { binned } from "./bins.js";
import { best, NEGLIGIBLE, regress, type Regression } from "./candidates.js";
import type { Points, Standardized } from "./points.js";

const [RAMP_BINS, GRID_BINS] = [16, 64];
const MAX_RESTARTS = 6;

/** The ramp nearest a logistic curve rises over about this many of its scales. */
const SCALES_PER_RAMP = 5;

/** A rise from `left` to `right`, or a fall. The scale is positive. */
export interface Sigmoid {
  readonly left: number;
  readonly right: number;
  readonly midpoint: number;
  readonly scale: number;
}

type Candidate = Regression & Pick<Sigmoid, "midpoint" | "scale">;

/**
 * The best curve that is level, then straight between two of the points, then level again. Running sums score
 * each pair in a few flops, so the search is global and needs no exponential.
 */
function bestRamp({ u, v, w }: Points): Candidate {
  let found = { explained: -1, slope: 0, intercept: 0, midpoint: 0.5, scale: 1 };
  // The sums of w and wv beyond the foot of the ramp.
  let weightBeyond = 1;
  let valueBeyond = 0;
  for (let foot = 0; foot < u.length - 1; foot++) {
    let weight = (weightBeyond -= w[foot]);
    let value = (valueBeyond -= w[foot] * v[foot]);
    let mean = 0;
    let squares = 0;
    let products = 0;
    for (let head = foot + 1; head < u.length; head++) {
      // Moving the head on lifts every point from there on by the same amount.
      const before = u[head - 1] - u[foot];
      const run = u[head] - u[foot];
      mean += weight * (run - before);
      squares += weight * (run * run - before * before);
      products += value * (run - before);
      weight -= w[head];
      value -= w[head] * v[head];
      const variance = squares - mean * mean;
      if (products * products <= found.explained * variance || variance <= NEGLIGIBLE * squares)
        continue;
      const gradient = products / variance;
      found = {
        explained: gradient * products,
        slope: gradient * run,
        intercept: -gradient * mean,
        midpoint: u[foot] + run / 2,
        scale: run / SCALES_PER_RAMP,
      };
    }
  }
  return found;
}

/** The best midpoint at each of several scales. It may lie beyond the data, where no ramp's does. */
function bestOnGrid(points: Points): Candidate[] {
  const candidates: Candidate[] = [];
  for (let scale = 0.5; scale * points.u.length > 0.125; scale /= 2) {
    const scored = (midpoint: number): Candidate => ({
      ...regress(points, (u) => 1 / (1 + Math.exp((midpoint - u) / scale))),
      midpoint,
      scale,
    });
    candidates.push(...best([-scale, ...points.u, 1 + scale].map(scored), 1));
  }
  return best(candidates, MAX_RESTARTS);
}

export function* sigmoids(points: Standardized): Iterable<Sigmoid> {
  const { least, span, level, size } = points;
  const inUnits = ({ intercept, slope, midpoint, scale }: Candidate): Sigmoid => ({
    left: level + size * intercept,
    right: level + size * (intercept + slope),
    midpoint: least + span * midpoint,
    scale: span * scale,
  });
  yield inUnits(bestRamp(binned(points, RAMP_BINS)));
  yield* bestOnGrid(binned(points, GRID_BINS)).map(inUnits);
}
