// The last digits. Near a minimum the sum of squares changes only in its rounding, so steps are judged by the
// length of the next. Gauss and Newton's leave out the term Σ r·∇²f of the Hessian, and so converge only
// linearly, or not at all if the residual is large. Newton's have it, and it proves the point a minimum.
//
// All is in the coordinates z = Rs, in which JᵀJ is the identity. There the Hessian hardly changes from step to step.

import { Iterate, iterateAt, refreshed } from "./iterate.js";
import {
  isInside,
  type Minimum,
  type Point,
  type Problem,
  pull,
  type Search,
  zeros,
} from "./point.js";
import { solveLower, solveUpper } from "./step.js";

/** What may be left of the fitted values' error, as a share of the residual. */
const TOLERANCE = 5e-12;

/** How much the Jacobian that is reported may differ from that at the minimum. */
const DRIFT = 1e-9;

/** Steps that shrink more slowly than this call for the Hessian. */
const SLOW = 0.1;

/** Steps that stop shrinking below this share of the residual have met noise in the model. */
const STALL = 1e-6;

/** The least length of a probe, as a share of the residual. */
const PROBE = 1e-6;

function lengthOf(x: readonly number[]): number {
  let sum = 0;
  for (const own of x) sum += own * own;
  return Math.sqrt(sum);
}

/** The coordinates of an iterate's free parameters. */
class Chart {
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
    return solveLower(this.triangle, g);
  }

  moved(from: readonly number[], z: readonly number[], times = 1): number[] {
    const { free, norms } = this;
    const [s, to] = [solveUpper(this.triangle, z.slice()), from.slice()];
    for (let k = 0; k < s.length; k++) to[free[k]] += (times * s[k]) / norms[free[k]];
    return to;
  }
}

/**
 * Half the Hessian, by differences of the gradient, in the layout of a triangle. Its block for the linear
 * parameters is the identity, which spares their differences. Null if it cannot be taken.
 */
function* hessianAt(iterate: Iterate, chart: Chart, problem: Problem): Search<number[] | null> {
  const { point, residual, noise } = iterate;
  const k = chart.free.length;
  const [hessian, g] = [zeros(k * (k + 1)), chart.gradient(point)];
  const h = Math.max(Math.sqrt(noise * residual), PROBE * residual);
  // Noise calls for a longer probe, which would feel the model bend unless it went both ways.
  const central = h > 10 * PROBE * residual;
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

/** Cholesky's method in place. If the matrix is not definite, it returns a direction in which it is not. */
function cholesky(a: number[], k: number): number[] | null {
  for (let j = 0; j < k; j++) {
    for (let i = 0; i <= j; i++) {
      let sum = a[i * (k + 1) + j];
      for (let l = 0; l < i; l++) sum -= a[l * (k + 1) + i] * a[l * (k + 1) + j];
      if (i === j && !(sum > 0)) {
        for (let l = j; l < k; l++) a[l * (k + 2)] = 1;
        const axis = zeros(k);
        axis[j] = 1;
        return solveUpper(a, axis);
      }
      a[i * (k + 1) + j] = i < j ? sum / a[i * (k + 2)] : Math.sqrt(sum);
    }
  }
  return null;
}

/** A better iterate along a direction in which the sum of squares curves down, or else the same. */
function* leaveSaddle(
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
      if (trial && trial.squares < iterate.squares - iterate.resolution)
        return yield* refreshed(trial, problem);
    }
  }
  return iterate;
}

/** The largest relative change in the length of a free column, or in the part of it that is its own. */
function driftBetween(a: Iterate, b: Iterate): number {
  let drift = 0;
  for (let { free } = a.step, k = 0; k < free.length; k++) {
    const at = k * (free.length + 2);
    const pivots = Math.abs(a.step.triangle[at] / b.step.triangle[at]);
    const lengths = a.point.norms[free[k]] / b.point.norms[free[k]];
    drift = Math.max(drift, Math.abs(pivots - 1), Math.abs(lengths - 1));
  }
  return drift;
}

const isSame = (a: readonly number[], b: readonly number[]): boolean =>
  a.length === b.length && a.every((own, k) => own === b[k]);

/**
 * Converges to the minimum that an iterate is near. If it is near none, this returns the best iterate it has.
 *
 * @param proved Whether there is known to be a minimum nearby, so that the Hessian is needed only for speed.
 */
export function* polish(
  iterate: Iterate,
  problem: Problem,
  proved: boolean,
): Search<Minimum | Iterate> {
  let hessian: number[] | null = null;
  let [rate, drift, age] = [1, 1, Infinity];
  for (let wanted = !proved; ; age++) {
    const { point, step, noise, residual } = iterate;
    const chart = new Chart(iterate);
    // The term that Gauss and Newton leave out is in proportion to the residual.
    if (wanted && residual > 1e5 * iterate.rounding) {
      hessian = yield* hessianAt(iterate, chart, problem);
      const down = hessian && cholesky(hessian, chart.free.length);
      if (down) return yield* leaveSaddle(iterate, chart, down, problem);
      age = 0;
    }

    const g = chart.gradient(point);
    const slope = lengthOf(g);
    const z = hessian ? solveUpper(hessian, solveLower(hessian, g)) : g;
    const newton = chart.moved(point.parameters, z);
    // Parameters that have just met a bound are not in the chart.
    const meets = step.offset > 2 * slope || !isInside(newton, problem);
    const parameters = meets ? step.parameters : newton;
    const size = meets ? step.offset : lengthOf(z);
    const minimum = (parameters: readonly number[], error: number): Minimum => ({
      parameters,
      squares: point.rest + step.left,
      point,
      triangle: step.triangle,
      free: step.free,
      aliased: step.aliased,
      error,
      noise: iterate.rounding,
    });
    if (step.offset <= Math.max(iterate.rounding, noise / 100)) return minimum(parameters, noise);
    if (rate * size <= TOLERANCE * residual && rate * drift <= DRIFT && !meets)
      return minimum(parameters, Math.max(rate * size, noise));

    const next = yield* iterateAt(parameters, problem);
    const sound = next && next.squares <= iterate.squares + iterate.resolution + noise * noise;
    if (sound && !isSame(next.step.free, chart.free)) {
      const better = next.squares < iterate.squares || step.offset <= STALL * residual;
      return better ? next : iterate;
    }
    rate = sound ? next.step.offset / step.offset : Infinity;
    if (sound && rate < 1) {
      drift = driftBetween(iterate, next);
      iterate = next;
      problem.onStep(next.parameters, next.squares);
    }
    const stalled =
      !(rate <= 0.5) && (age === 0 || residual <= 1e5 * iterate.rounding || (wanted && !hessian));
    if (stalled && step.offset <= Math.max(STALL * residual, noise, 100 * iterate.rounding))
      return minimum(point.parameters, Math.max(size, noise));
    if (stalled) return iterate;
    wanted = !(rate <= SLOW);
    if (!(rate < 1)) [rate, drift] = [1, 1];
  }
}
