// From a start to a minimum.

import { isExact, runaways } from "./exact.js";
import { Iterate, iterateAt, refreshed } from "./iterate.js";
import { polish } from "./newton.js";
import { explore } from "./plateau.js";
import {
  type Failure,
  type Minimum,
  nonlinearOf,
  type Point,
  type Problem,
  type Search,
} from "./point.js";
import { mirrorImage } from "./symmetry.js";
import { TrustRegion } from "./trust-region.js";

/** Newton's method is tried once the step is this share of the residual. */
const NEAR = 1e-3;

/** A corner is found to within this share of the residual. */
const CORNER = 1e-9;

/** How often a search may start anew from off a plateau. */
const MAX_ESCAPES = 8;

/** The first stationary point that is no saddle, or else the iterate at which the search stalled. */
function* descend(iterate: Iterate, problem: Problem, proved: boolean): Search<Minimum | Iterate> {
  const region = new TrustRegion(problem);
  for (let near = proved ? 1 : NEAR, stalls = 0; stalls < 3;) {
    const { step, residual, noise } = iterate;
    const isNear = step.offset <= Math.max(near * residual, noise);
    const better = isNear ? null : yield* region.improve(iterate);
    if (better) {
      iterate = better;
      problem.onStep(iterate.parameters, iterate.squares);
      continue;
    }
    const end = yield* polish(iterate, problem, proved);
    if (!(end instanceof Iterate)) return end;
    if (end.beats(iterate)) problem.onStep(end.parameters, end.squares);
    else stalls++;
    near = Math.min(NEAR, end.step.offset / end.residual / 10);
    [iterate, proved] = [end, false];
  }
  return iterate;
}

/**
 * A model with a corner, such as a line that meets a plateau, often has its minimum on one, where no slope
 * vanishes. So each parameter in turn is held, the rest are fitted, and the slope must point inwards from both sides.
 */
function* settleOnCorner(
  { parameters, point, residual }: Iterate,
  problem: Problem,
): Search<Minimum | null> {
  for (const j of nonlinearOf(problem)) {
    const held = { ...problem, order: problem.order.filter((own) => own !== j) };
    const end = yield* descend(new Iterate(point, held), held, false);
    if (end instanceof Iterate || end.aliased.length > 0) continue;
    const width = Math.max(
      (CORNER * residual) / point.norms[j],
      8 * Number.EPSILON * Math.abs(parameters[j]),
    );
    let inside: Iterate | null = null;
    for (const by of [-width, width]) {
      const moved = end.parameters.map((value, k) => (k === j ? value + by : value));
      const side =
        moved[j] >= problem.lower[j] &&
        moved[j] <= problem.upper[j] &&
        (yield* iterateAt(moved, problem));
      const inwards =
        side && side.step.aliased.length === 0 && (side.step.parameters[j] - moved[j]) * by < 0;
      if (!inwards) break;
      if (by > 0) inside = side;
    }
    if (!inside) continue;
    const { triangle, free } = inside.step;
    return {
      ...end,
      point: inside.point,
      triangle,
      free,
      error: Math.max(end.error, width * point.norms[j]),
    };
  }
  return null;
}

/** Whether the model feels every parameter apart from the others. One that it does not feel rests on a bound for no reason. */
function isRegular({ aliased, point }: Minimum, { order }: Problem): boolean {
  return aliased.length === 0 && order.every((j) => point.norms[j] > 0);
}

/** A point that cannot be told from a minimum, however the search is taken up again. */
function* converge(iterate: Iterate, problem: Problem, rank: number): Search<Minimum | Failure> {
  for (let escapes = 0; ; escapes++) {
    const proved = rank >= 0 && escapes === 0;
    const end = yield* descend(yield* refreshed(iterate, problem), problem, proved);
    const stalled = end instanceof Iterate;
    if (!stalled && isExact(end, problem)) {
      const culprits = yield* runaways(end, problem);
      return culprits.length > 0
        ? { reason: "flat", parameters: end.point.parameters, culprits }
        : end;
    }
    if (!stalled && (isRegular(end, problem) || end.free.length === rank)) return end;
    const corner = stalled && (yield* settleOnCorner(end, problem));
    if (corner) return corner;
    const { better, culprits } = yield* explore(
      stalled ? end : new Iterate(end.point, problem),
      problem,
    );
    if (!stalled && !better && culprits.length === 0) return end;
    if (!better || escapes === MAX_ESCAPES)
      return {
        reason: culprits.length > 0 ? "flat" : "stalled",
        parameters: end.parameters,
        culprits,
      };
    iterate = better;
  }
}

/** @param rank If the start is the minimum for a sample of the rows, how many parameters were free there. */
export function* search(start: Point, problem: Problem, rank = -1): Search<Minimum | Failure> {
  let end = yield* converge(new Iterate(start, problem), problem, rank);
  for (let left = rank < 0 ? problem.order.length : 0; left > 0 && !("reason" in end); left--) {
    const image: Iterate | null = yield* mirrorImage(end, start.parameters, problem);
    const same: Minimum | Failure | null =
      image && (yield* converge(image, problem, end.free.length));
    if (!same || "reason" in same) break;
    end = same;
  }
  return end;
}
