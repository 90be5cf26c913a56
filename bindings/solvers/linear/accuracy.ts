// The error model of core/error-model.ts, applied to a reduction that has not been checked against the data.

import {
  choleskyError,
  choleskySquaresError,
  gramError,
  GUESS_ERROR,
  ROUNDOFF,
  UPDATE_ERROR,
} from "../../core/error-model.js";
import { afterOperations } from "../../linalg/column-operations.js";
import type { Rank } from "../../linalg/rank.js";
import type { Reduction } from "./reduction.js";

/** The relative error of RᵀR as a stand-in for FᵀWF: that of the covariance, and refinement's rate. */
export function factorError({ method, rank }: Reduction): number {
  return gramError(method === "cholesky", rank.inverseNorm);
}

/** The size of the terms that cancel in a residual: ‖y‖ + ‖(xᵢ‖aᵢ‖)‖. */
export function termSize({ rank }: Reduction, x: Float64Array, response: number): number {
  return response + weightedNorm(x, rank.norms);
}

/** The same on the columns whose products were rounded. The working coefficients are rounded too, but only once. */
export function roundedSize(reduction: Reduction, x: Float64Array, response: number): number {
  const { rounded, norms } = reduction.rank;
  if (!rounded) return termSize(reduction, x, response);
  const own = afterOperations(rounded.operations, x);
  return (
    response + weightedNorm(own, rounded.norms) + (ROUNDOFF / UPDATE_ERROR) * weightedNorm(x, norms)
  );
}

function weightedNorm(x: Float64Array, norms: Float64Array): number {
  let squares = 0;
  for (let i = 0; i < x.length; i++) squares += (x[i] * norms[i]) ** 2;
  return Math.sqrt(squares);
}

export interface PredictedErrors {
  /** E. */
  readonly fitted: number;
  /** The absolute error of the residual sum of squares. */
  readonly squares: number;
}

/**
 * First-order estimates for one response.
 *
 * @param size The term size of the problem that was factored.
 * @param whole The same with the guess's fit put back.
 * @param besides Any other error in the response's values.
 */
export function predictErrors(
  reduction: Pick<Reduction, "method" | "guess"> & { readonly rank: Pick<Rank, "inverseNorm"> },
  size: number,
  whole: number,
  residual: number,
  besides = 0,
): PredictedErrors {
  const { method, rank, guess } = reduction;
  const rowwise = besides + (guess ? GUESS_ERROR * whole : 0);
  if (method === "cholesky") {
    return {
      fitted: choleskyError(size, rank.inverseNorm, rowwise),
      squares: choleskySquaresError(size, residual, rowwise),
    };
  }
  const moved = UPDATE_ERROR * size + rowwise;
  return {
    fitted: moved + UPDATE_ERROR * rank.inverseNorm * residual,
    squares: moved * (2 * residual + moved),
  };
}
