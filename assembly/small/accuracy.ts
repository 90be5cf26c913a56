// The error model, applied to a solution that has not been checked against the data.

import {
  choleskyError,
  choleskySquaresError,
  gramError,
  GUESS_ERROR,
  PROMISE,
} from "../../bindings/core/error-model";
import { Solution } from "./solution";
import { Entry, First, State, Vector } from "./state";

/**
 * E for Cholesky's solution, or infinity unless its covariance and its residual sum of squares keep the promise.
 *
 * Columns that a basis has `evaluated` in doubles have entries of order one over all the groups, and
 * err at that scale, however small they are in this one. One of them must be the constant.
 */
export function errorOfCholesky(n: usize, m: usize, evaluated: bool): f64 {
  const norms = State.vector(m, Vector.Norms);
  const inverseNorm = First.inverseNorm;
  // The relative errors of the columns, as one norm.
  let blur: f64 = 0;
  if (evaluated) {
    const ones = Entry.get(norms, State.constant);
    for (let k: usize = 0; k < m; k++) {
      const ratio = 1 + ones / Entry.get(norms, k);
      blur += ratio * ratio;
    }
    blur = GUESS_ERROR * <f64>m * sqrt(blur);
  }
  const terms = Solution.termSize(m);
  const size = First.response + terms;
  const residual = sqrt(First.squares);
  // The sums of blocks are not merged pairwise, so their error grows with n.
  const growth = 1 + <f64>n / 2048;
  const sound =
    Solution.inRange(First.response + Solution.centreNorm(m)) &&
    Solution.inRange(residual) &&
    growth * gramError(true, inverseNorm) + 2 * blur * inverseNorm <= PROMISE &&
    growth * choleskySquaresError(size, residual, blur * terms) <= PROMISE * First.squares;
  const leak = blur * (terms + inverseNorm * residual);
  return sound ? growth * choleskyError(size, inverseNorm, leak) : Infinity;
}
