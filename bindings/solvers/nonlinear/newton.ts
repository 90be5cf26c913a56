// The last digits. Near a minimum the sum of squares changes only in its rounding, so steps are judged by the
// length of the next. Gauss and Newton's leave out the term Σ r·∇²f of the Hessian, and so converge only
// linearly, or not at all if the residual is large. Newton's have it, and it proves the point a minimum.

import { Chart, hessianAt, leaveSaddle, lengthOf } from "./curvature.js";
import { type Iterate, iterateAt } from "./iterate.js";
import { isInside, type Minimum, type Point, type Problem, type Search } from "./point.js";
import { backSubstitute, cholesky, forwardSubstitute } from "./triangle.js";

/** What may be left of the fitted values' error, as a share of the residual. */
const TOLERANCE = 5e-12;

/** How much the Jacobian that is reported may differ from that at the minimum. */
const DRIFT = 1e-9;

/** Steps that shrink more slowly than this call for the Hessian. */
const SLOW = 0.1;

/** Steps that stop shrinking below this share of the residual have met noise in the model. */
const STALL = 1e-6;

/** The term that Gauss and Newton leave out is in proportion to the residual. Within so many roundings, it is lost. */
const SMALL_RESIDUAL = 1e5;

/** Where the model is not finite on a bound, a step stops short of it by this share. */
const MARGIN = 2 ** -40;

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

/** Whether a step leads to no worse a fit, as far as can be told. */
const isSound = (from: Iterate, to: Iterate | Point): boolean =>
  to.squares <= from.squares + from.resolution + from.noise ** 2;

/** Whether what is left of the way is so short that only noise in the model can have stopped the steps. */
const isWithinNoise = ({ step, residual, noise, rounding }: Iterate): boolean =>
  step.offset <= Math.max(STALL * residual, noise, 100 * rounding);

/** Whether an iterate's step takes some parameter onto a bound. */
function meetsBound({ point, step }: Iterate, { order }: Problem): boolean {
  const { free, parameters } = step;
  return (
    free.length < order.length &&
    order.some((j) => !free.includes(j) && parameters[j] !== point.parameters[j])
  );
}

function minimumNear(iterate: Iterate, parameters: readonly number[], error: number): Minimum {
  const { point, step, noise, rounding } = iterate;
  const { triangle, free, aliased, left } = step;
  return {
    parameters,
    squares: point.rest + left,
    point,
    triangle,
    free,
    aliased,
    error: Math.max(error, noise),
    noise: rounding,
  };
}

/** For a bound on the edge of the model's domain, as 0 is for √s: the minimum is as near to it as makes a difference. */
function* approachEdge(iterate: Iterate, problem: Problem): Search<Minimum | Iterate> {
  const { point, step } = iterate;
  const short = step.parameters.map((to, j) => to + MARGIN * (point.parameters[j] - to));
  const next = yield* iterateAt(short, problem);
  if (next?.beats(iterate)) return next;
  const level = !next || isSound(iterate, next);
  return level && isWithinNoise(iterate)
    ? minimumNear(iterate, point.parameters, step.offset)
    : iterate;
}

/**
 * The end of a last step, unless it spoils the fit. In an exact fit an amplitude may be only rounding, and then a
 * step that is as small takes the rest of its term anywhere.
 */
function* ifHarmless(iterate: Iterate, parameters: readonly number[]): Search<readonly number[]> {
  const end = parameters.every(Number.isFinite) ? yield parameters : null;
  return end && isSound(iterate, end) ? parameters : iterate.parameters;
}

/** Newton's step and its length. It is Gauss and Newton's without a Hessian, or if it would cross a bound. */
function newtonStep(
  { point, step }: Iterate,
  chart: Chart,
  hessian: readonly number[] | null,
  problem: Problem,
): { parameters: readonly number[]; size: number } {
  const g = chart.gradient(point);
  const z = hessian ? backSubstitute(hessian, forwardSubstitute(hessian, g)) : g;
  const parameters = chart.moved(point.parameters, z);
  return isInside(parameters, problem)
    ? { parameters, size: lengthOf(z) }
    : { parameters: step.parameters, size: step.offset };
}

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
  let needsHessian = !proved;
  // Of the last step: how much it shortened the next, and how much it changed J.
  let [rate, drift] = [1, 1];
  for (;;) {
    const { point, step, noise, residual, rounding } = iterate;
    // On a plateau, a step that hardly changes the linear model may go all the way to a bound. So it is always tried.
    if (meetsBound(iterate, problem)) {
      const landed = yield* iterateAt(step.parameters, problem);
      if (!landed) return yield* approachEdge(iterate, problem);
      if (!isSound(iterate, landed)) return iterate;
      problem.onStep(landed.parameters, landed.squares);
      needsHessian ||= hessian !== null;
      [iterate, hessian, rate, drift] = [landed, null, 1, 1];
      continue;
    }

    const chart = new Chart(iterate);
    const curved = residual > SMALL_RESIDUAL * rounding;
    if (needsHessian && curved) {
      hessian = yield* hessianAt(iterate, chart, problem);
      const down = hessian && cholesky(hessian, chart.free.length);
      if (down) return yield* leaveSaddle(iterate, chart, down, problem);
    }

    const { parameters, size } = newtonStep(iterate, chart, hessian, problem);
    if (step.offset <= Math.max(rounding, noise / 100))
      return minimumNear(
        iterate,
        curved ? parameters : yield* ifHarmless(iterate, parameters),
        noise,
      );
    if (rate * size <= TOLERANCE * residual && rate * drift <= DRIFT)
      return minimumNear(iterate, parameters, rate * size);

    const trial = yield* iterateAt(parameters, problem);
    const next = trial && isSound(iterate, trial) ? trial : null;
    if (next && !isSame(next.step.free, chart.free))
      return next.squares < iterate.squares || step.offset <= STALL * residual ? next : iterate;
    rate = next ? next.step.offset / step.offset : Infinity;
    const shorter = rate < 1 ? next : null;
    if (shorter) problem.onStep(shorter.parameters, shorter.squares);

    // A new Hessian is the only cure for slow steps.
    if (!(rate <= 0.5) && (needsHessian || !curved)) {
      return isWithinNoise(iterate)
        ? minimumNear(iterate, point.parameters, size)
        : (shorter ?? iterate);
    }
    needsHessian = !(rate <= SLOW);
    if (shorter) [drift, iterate] = [driftBetween(iterate, shorter), shorter];
    else [rate, drift] = [1, 1];
  }
}
