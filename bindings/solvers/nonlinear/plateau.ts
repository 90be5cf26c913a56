// Where J loses rank, its steps say nothing about some direction. The parameters may be redundant, as a and c are
// in a·exp(c − kx), and then J has that rank everywhere. But they may also have met on a line of symmetry, or have
// gone where the model no longer feels them. Only a look around can tell.

import { type Iterate, iterateAt, refreshed } from "./iterate.js";
import { isInside, nonlinearOf, type Problem, type Search } from "./point.js";
import { TrustRegion } from "./trust-region.js";

/** The powers of ten by which each parameter is moved up and down, nearest first. */
const DECADES = [0.01, 0.1, 0.3, 0.6, 1, 1.5, 2, 3, 4, 6, 9, 12];

export interface Surroundings {
  /** A point with a smaller sum of squares, if one was found. */
  readonly better: Iterate | null;
  /** Otherwise, the parameters that have lost an effect which they have elsewhere, or that have none anywhere. */
  readonly culprits: readonly number[];
}

/** The iterates with parameter j so many powers of ten larger and smaller, where the bounds and the model allow. */
export function* neighbours(
  parameters: readonly number[],
  j: number,
  decades: number,
  problem: Problem,
): Search<Iterate[]> {
  const found: Iterate[] = [];
  for (const factor of [10 ** decades, 10 ** -decades]) {
    // Zero has no scale, so it goes each way by both a small amount and a large one.
    for (const value of parameters[j] === 0 ? [factor, -factor] : [factor * parameters[j]]) {
      const moved = parameters.map((own, k) => (k === j ? value : own));
      const trial = isInside(moved, problem) && (yield* iterateAt(moved, problem));
      if (trial) found.push(trial);
    }
  }
  return found;
}

const hasHigherRank = ({ step: a }: Iterate, { step: b }: Iterate): boolean =>
  a.aliased.length < b.aliased.length && a.free.length > b.free.length;

/** An amplitude that its bound holds at zero rightly leaves the rest of its term without effect. */
const isSwitchedOff = ({ parameters }: Iterate, { order, lower, upper }: Problem): boolean =>
  order.some((j) => parameters[j] === 0 && (lower[j] === 0 || upper[j] === 0));

export function* explore(here: Iterate, problem: Problem): Search<Surroundings> {
  const { parameters, step, point } = here;
  const nonlinear = nonlinearOf(problem);
  let lost = nonlinear.some((j) => point.norms[j] === 0 && step.aliased.includes(j));
  for (const decades of DECADES) {
    let best = here;
    for (const j of nonlinear) {
      for (const trial of yield* neighbours(parameters, j, decades, problem)) {
        // Where two parameters hide each other, moving one changes nothing, but gives the other a slope.
        const wakes =
          trial.step.free.length > step.free.length && !here.beats(trial) && !trial.beats(here);
        const end = (wakes && (yield* new TrustRegion(problem).improve(trial))) || trial;
        if (end.squares < best.squares - here.resolution) best = end;
        lost ||= hasHigherRank(trial, here);
      }
    }
    if (best !== here) return { better: yield* refreshed(best, problem), culprits: [] };
  }
  return { better: null, culprits: lost && !isSwitchedOff(here, problem) ? step.aliased : [] };
}
