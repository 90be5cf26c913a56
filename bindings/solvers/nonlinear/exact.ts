// A residual that is only rounding does not prove a minimum. Some exact data are fitted only in a limit, and the
// search then ends wherever the residual happens to fall below rounding.

import { ROUNDOFF } from "../../core/error-model.js";
import { type Iterate, refreshed } from "./iterate.js";
import { neighbours } from "./plateau.js";
import { type Minimum, nonlinearOf, type Point, type Problem, type Search } from "./point.js";
import { stepFrom } from "./step.js";
import { EVAPORATION } from "./trust-region.js";

/** A residual within so many roundings is none. */
const EXACT = 8;

/** Each parameter is tried so many powers of ten away. Terms that change by this factor there, yet keep their sum, cancel. */
const [DECADES, CANCELLATION] = [0.5, 2];

/** The size of y and of each linear term. It is far more than that of y if the terms cancel. */
function bulkOf({ parameters, norms }: Point, { linear, size }: Problem): number {
  let sum = size;
  for (const j of linear) sum += Math.abs(parameters[j]) * norms[j];
  return sum;
}

export function isExact(
  { point, squares, noise }: Pick<Minimum, "point" | "squares" | "noise">,
  problem: Problem,
): boolean {
  return Math.sqrt(squares) <= EXACT * Math.max(noise, ROUNDOFF * bulkOf(point, problem));
}

/**
 * The parameters of an exact fit that fit as well nearer to a limit. There each has lost its effect, as a logistic's
 * slope does on a perfect step, or needs terms that cancel ever more, as an exponential's rate does on a straight line.
 */
export function* runaways({ point, noise }: Minimum, problem: Problem): Search<number[]> {
  const bulk = bulkOf(point, problem);
  const fits = ({ point, squares, rounding }: Iterate): boolean =>
    isExact({ point, squares, noise: Math.max(noise, rounding) }, problem);
  const cancels = (side: Iterate): boolean =>
    Math.abs(Math.log(bulkOf(side.point, problem) / bulk)) > Math.log(CANCELLATION);

  const culprits: number[] = [];
  for (const j of nonlinearOf(problem)) {
    const sides: Iterate[] = [];
    for (const side of yield* neighbours(point.parameters, j, DECADES, problem))
      sides.push(yield* refreshed(side, problem));
    const fades = (side: Iterate): boolean => side.point.norms[j] <= EVAPORATION * point.norms[j];
    // If its term has an amplitude of zero, the others make up for any value of it, and all are minima.
    const others = problem.order.filter((own) => own !== j);
    const idle = sides.every(({ point, noise: own }) => {
      const squares = point.rest + stepFrom(point, problem, others).left;
      return isExact({ point, squares, noise: Math.max(noise, own) }, problem);
    });
    if (sides.some((side) => fits(side) && (cancels(side) || (fades(side) && !idle))))
      culprits.push(j);
  }
  return culprits;
}
