// The M-scale of some distances d: the least s for which Σρ(d/s) is half of what it would be if all were outliers.

import type { Task } from "../../../passes/pass.js";
import { noConvergence } from "../newton.js";

export interface ScaleEquation {
  /** Σρ and Σψt at a scale. The second is the slope of the first in −log s. */
  sumsAt(scale: number): Task<ArrayLike<number>>;
  /** The bound of ρ, and how many such the sum is to come to. */
  readonly bound: number;
  readonly outliers: number;
  /** A distance no larger than this is only rounding. */
  readonly rounding: number;
}

/** The least scale whose reciprocal is sure to be finite. */
export const TINY = 2 ** -1018;

const MAX_STEPS = 200;

/**
 * Newton's method in log s, within a bracket. The last step is at most `tolerance`, and the error about its square.
 *
 * @param inexact How many distances are more than rounding.
 */
export function* mScale(
  equation: ScaleEquation,
  inexact: number,
  guess: number,
  tolerance: number,
): Task<number> {
  const { bound, outliers, rounding } = equation;
  const least = Math.max(rounding, TINY);
  if (inexact <= outliers || outliers <= 0) return 0;
  let [low, high, scale] = [0, Infinity, Math.max(guess, least)];
  for (let steps = 0, reach = 1; steps < MAX_STEPS; steps++) {
    const { 0: sum, 1: slope } = yield* equation.sumsAt(scale);
    if (Number.isNaN(sum)) return Infinity;
    const excess = sum - bound * outliers;
    const step = excess / slope;
    if (Math.abs(step) <= tolerance) return scale * Math.exp(step);
    if (excess > 0) low = scale;
    else high = scale;
    if (high <= low * (1 + tolerance ** 2 + Number.EPSILON) || low >= Number.MAX_VALUE) return high;
    // Far from the root ρ is flat, and so the steps are limited, but by ever less.
    const next = scale * Math.exp(Math.abs(step) < reach ? step : excess > 0 ? reach : -reach);
    if (!(Math.abs(step) < reach)) reach *= 2;
    const finite = Math.min(Math.max(next, least / 16), Number.MAX_VALUE);
    scale = finite > low && finite < high ? finite : Math.sqrt(low) * Math.sqrt(high);
  }
  throw noConvergence("the equation of its scale");
}
