// How wrong a solution may be before it has been checked against the data.
//
// Errors are measured in the fitted values, E = ‖R(x̂ − x)‖, because one such number bounds every
// linear function of the coefficients: a coefficient with unscaled standard error d errs by at most
// E·d, in whatever basis it is reported.

import { ROUNDOFF } from "../../core/numbers.js";
import type { Reduction } from "./reduction.js";

/** What `"auto"` promises of each coefficient and of the residual sum of squares. */
export const PROMISE = 1e-10;

/**
 * The relative error that a fold leaves in a column or a product of columns. Blocks of fixed height
 * and pairwise merging keep it from growing with n. Random data show about 2 roundoffs; repeated
 * values, whose errors all lean one way, up to 25.
 */
export const UPDATE_ERROR = 32 * ROUNDOFF;

/** The noise of a pass in double-double, relative to the terms that cancel in it. */
export const NOISE = 64 * ROUNDOFF * ROUNDOFF;

/** The relative error of subtracting the guess's fit, row by row. */
const GUESS_ERROR = 4 * ROUNDOFF;

/** The relative error of RᵀR as a stand-in for FᵀWF: that of the covariance, and refinement's rate. */
export function factorError({ method, rank }: Reduction): number {
  return UPDATE_ERROR * rank.inverseNorm ** (method === "cholesky" ? 2 : 1);
}

/** The size of the terms that cancel in a residual: ‖y‖ + ‖(xᵢ‖aᵢ‖)‖. */
export function termSize({ rank }: Reduction, x: Float64Array, response: number): number {
  let squares = 0;
  for (let i = 0; i < x.length; i++) squares += (x[i] * rank.norms[i]) ** 2;
  return response + Math.sqrt(squares);
}

export interface Errors {
  /** E. */
  readonly fitted: number;
  /** The absolute error of the residual sum of squares. */
  readonly squares: number;
}

/**
 * First-order estimates for one response.
 *
 * @param folded The term size of the problem that was folded.
 * @param whole The same with the guess's fit put back.
 */
export function predictErrors(
  reduction: Reduction,
  folded: number,
  whole: number,
  residual: number,
): Errors {
  const { method, rank, guess } = reduction;
  const rowwise = guess ? GUESS_ERROR * whole : 0;
  if (method === "cholesky") {
    return {
      fitted: UPDATE_ERROR * folded * rank.inverseNorm + rowwise,
      squares: UPDATE_ERROR * folded * folded + rowwise * (2 * residual + rowwise),
    };
  }
  const moved = UPDATE_ERROR * folded + rowwise;
  return {
    fitted: moved + UPDATE_ERROR * rank.inverseNorm * residual,
    squares: moved * (2 * residual + moved),
  };
}
