// Where J loses rank, its steps say nothing about some direction. The parameters may be redundant, as a and c are
// in a·exp(c − kx), and then J has that rank everywhere. But they may also have met on a line of symmetry, or have
// gone where the model no longer feels them. Only a look around can tell.

import { type Iterate, iterateAt, refreshed } from "./iterate.js";
import type { Problem, Search } from "./point.js";

/** The powers of ten by which each parameter is moved up and down, nearest first. */
const DECADES = [0.01, 0.1, 0.3, 0.6, 1, 1.5, 2, 3, 4, 6, 9, 12];

export interface Surroundings {
  /** A point with a smaller sum of squares, if one was found. */
  readonly better: Iterate | null;
  /** Otherwise, the parameters that have lost an effect which they have elsewhere, or that have none anywhere. */
  readonly culprits: readonly number[];
}

export function* explore(here: Iterate, problem: Problem): Search<Surroundings> {
  const { order, linear, lower, upper } = problem;
  const { parameters, step, point } = here;
  const nonlinear = order.slice(linear.length);
  const bounded = order.filter((j) => parameters[j] === lower[j] || parameters[j] === upper[j]);
  let lost = step.aliased.some((j) => point.norms[j] === 0 && nonlinear.includes(j));
  for (const decades of DECADES) {
    let better: Iterate | null = null;
    for (const j of nonlinear) {
      // Zero has no scale, so it goes each way by both a small amount and a large one.
      const factors = [10 ** decades, 10 ** -decades];
      const values = factors.flatMap((own) => parameters[j] * own || [own, -own]);
      for (const value of values.filter((own) => own >= lower[j] && own <= upper[j])) {
        const moved = parameters.map((own, k) => (k === j ? value : own));
        const trial = yield* iterateAt(moved, problem);
        if (!trial) continue;
        if (trial.squares < (better ?? here).squares - here.resolution) better = trial;
        lost ||=
          trial.step.aliased.length < step.aliased.length &&
          trial.step.free.length > step.free.length;
      }
    }
    if (better) return { better: yield* refreshed(better, problem), culprits: [] };
  }
  // An amplitude that its bound holds at zero rightly leaves the rest of its term without effect.
  const excused = bounded.some((j) => parameters[j] === 0);
  return { better: null, culprits: lost && !excused ? step.aliased : [] };
}
