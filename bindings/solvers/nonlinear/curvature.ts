// The Hessian of the sum of squares, and the way off a saddle.
//
// All is in the coordinates z = Rs, in which JᵀJ is the identity. There the Hessian hardly changes from step to step.

import { type Iterate, iterateAt, refreshed } from "./iterate.js";
import { isInside, type Point, type Problem, pull, type Search, zeros } from "./point.js";
import { backSubstitute, forwardSubstitute } from "./triangle.js";

/** The least length of a probe, as a share of the residual. */
const PROBE = 1e-6;

export function lengthOf(x: readonly number[]): number {
  let sum = 0;
  for (const own of x) sum += own * own;
  return Math.sqrt(sum);
}

/** The coordinates of an iterate's free parameters. */
export class Chart {
  readonly free: readonly number[];
  private readonly triangle: readonly number[];
  private readonly norms: readonly number[];

  constructor({ step, point }: Iterate) {
    ({ free: this.free, triangle: this.triangle } = step);
    this.norms = point.norms;
  }

  /** Half the downhill gradient at a point. */
  gradient(point: Point): number[] {
    const { free, norms } = this;
    const g = zeros(free.length);
    for (let k = 0; k < g.length; k++)
      g[k] = pull(point, free[k]) * (point.norms[free[k]] / norms[free[k]]);
    return forwardSubstitute(this.triangle, g);
  }

  moved(from: readonly number[], z: readonly number[], times = 1): number[] {
    const { free, norms } = this;
    const [s, to] = [backSubstitute(this.triangle, z.slice()), from.slice()];
    for (let k = 0; k < s.length; k++) to[free[k]] += (times * s[k]) / norms[free[k]];
    return to;
  }
}

/**
 * Half the Hessian, by differences of the gradient, in the layout of a triangle. Its block for the linear
 * parameters is the identity, which spares their differences. Null if it cannot be taken.
 */
export function* hessianAt(
  iterate: Iterate,
  chart: Chart,
  problem: Problem,
): Search<number[] | null> {
  const { point, residual, noise } = iterate;
  const k = chart.free.length;
  const [hessian, g] = [zeros(k * (k + 1)), chart.gradient(point)];
  const h = Math.max(Math.sqrt(noise * residual), PROBE * residual);
  // Noise calls for a longer probe, which would feel the model bend unless it went both ways.
  const central = h > 100 * PROBE * residual;
  for (let j = 0; j < k; j++) {
    hessian[j * (k + 2)] = 1;
    if (problem.linear.includes(chart.free[j])) continue;
    const axis = zeros(k);
    axis[j] = 1;
    const ends = [g, g];
    let width = 0;
    for (let side = 0; side < 2 && (central || width === 0); side++) {
      const parameters = chart.moved(point.parameters, axis, side ? -h : h);
      const probe = isInside(parameters, problem) ? yield parameters : null;
      if (probe) [ends[side], width] = [chart.gradient(probe), width + h];
    }
    if (width === 0) return null;
    for (let i = 0; i <= j; i++) hessian[i * (k + 1) + j] = (ends[1][i] - ends[0][i]) / width;
  }
  return hessian;
}

/** A better iterate along a direction in which the sum of squares curves down, or else the same. */
export function* leaveSaddle(
  iterate: Iterate,
  chart: Chart,
  direction: readonly number[],
  problem: Problem,
): Search<Iterate> {
  const unit = iterate.residual / lengthOf(direction);
  for (let share = 1; share > 1e-5; share /= 4) {
    for (const by of [share * unit, -share * unit]) {
      const parameters = chart.moved(iterate.point.parameters, direction, by);
      const trial = isInside(parameters, problem) && (yield* iterateAt(parameters, problem));
      if (trial && trial.beats(iterate)) return yield* refreshed(trial, problem);
    }
  }
  return iterate;
}
