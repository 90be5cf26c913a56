// The error model of core/error-model.ts, applied to a reduction that has not been checked against the data.

import {
  choleskyError,
  choleskySquaresError,
  gramError,
  GUESS_ERROR,
  UPDATE_ERROR,
} from "../../core/error-model.js";
import type { Reduction } from "./reduction.js";

/** The relative error of RᵀR as a stand-in for FᵀWF: that of the covariance, and refinement's rate. */
export function factorError({ method, rank }: Reduction): number {
  return gramError(method === "cholesky", rank.inverseNorm);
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
 * @param size The term size of the problem that was factored.
 * @param whole The same with the guess's fit put back.
 */
export function predictErrors(
  reduction: Reduction,
  size: number,
  whole: number,
  residual: number,
): Errors {
  const { method, rank, guess } = reduction;
  const rowwise = guess ? GUESS_ERROR * whole : 0;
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
