// A converged fit is the linear fit to its own working rows, and so all inference serves it.

import type { Task } from "../../passes/pass.js";
import type { Reweighting } from "../../passes/reweighting.js";
import { factorRows } from "../linear/reduce.js";
import {
  finalReduction,
  type Reduced,
  type Reduction,
  type Strategy,
} from "../linear/reduction.js";
import type { Figures, Solution } from "../linear/solution.js";
import { solve } from "../linear/solve.js";
import { reweighted } from "./stages.js";

export interface Conclusion {
  readonly figures: Figures;
  /** What takes the unscaled standard errors to the reported ones. */
  readonly noise: number;
  /** Whether tests are by the normal distribution, and not by Student's. */
  readonly normal?: boolean;
  /** How far the weighted fitted values may be from those of the minimum, in the caller's units. */
  readonly error: number;
}

/**
 * The coefficients are the reduction's guess and its step, and the covariance is that of its rows.
 *
 * @param stage If the reduction's rows are exact and not only an approximation, their stage, to refine against.
 */
export function* conclude(
  reduction: Reduction,
  strategy: Strategy,
  conclusion: Conclusion,
  stage?: Reweighting,
): Task<Solution> {
  const plain = { ...strategy, method: "auto", estimator: undefined, penalty: undefined } as const;
  const task = stage ? reweighted(stage, afresh(reduction, plain)) : solve(reduction, plain, false);
  return restated(yield* task, strategy, conclusion);
}

/** Without the guess. If y is at its centre throughout, refinement would bring that ever nearer to zero, and never there. */
function* afresh({ preconditioner }: Reduction, strategy: Strategy): Task<Solution> {
  const reduced = (yield* factorRows("qr", { preconditioner })) as Reduced;
  return yield* solve(finalReduction(reduced, strategy), strategy, true);
}

/** The fit to the working rows as that of the criterion. No figure of least squares is kept, since it would be theirs. */
export function restated(
  linear: Solution,
  strategy: Strategy,
  { figures, noise, normal = false, error }: Conclusion,
): Solution {
  const { coefficients, unscaledErrors, degreesOfFreedom } = linear;
  const standardErrors = unscaledErrors.map((own) => own * noise);
  const errorEstimate = unscaledErrors.reduce((most, own, k) => {
    // Ties often make a coefficient exactly zero, and then there may be nothing to compare its error with.
    const size = Math.max(Math.abs(coefficients[k]), standardErrors[k] || 0) || Infinity;
    return Math.max(most, (error * own) / size || 0);
  }, Number.EPSILON);
  const none = Float64Array.of(NaN);
  // A spread that is followed by new fields takes ten times as long.
  return Object.assign({}, linear, {
    standardErrors,
    // An exact fit has no standard errors to measure by, and is that of least squares.
    errorEstimate: figures.scale === 0 ? linear.errorEstimate : errorEstimate,
    residualSumOfSquares: none,
    residualStandardDeviation: none,
    rSquared: none,
    unexplained: none,
    moments: null,
    criterion: strategy.criterion,
    figures: { ...linear.figures, ...figures },
    scatter: { noise, degreesOfFreedom: normal ? Infinity : degreesOfFreedom },
  });
}
