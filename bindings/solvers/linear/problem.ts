import type { DDPanel } from "../../core/dd-panel.js";
import type { Panel } from "../../core/panel.js";
import type { SumsOfSquares } from "../../design/sums-of-squares.js";
import type { Task } from "../../passes/pass.js";
import type { Reduction } from "./reduction.js";

/** How noise in y passes into the fit. */
export interface Propagation {
  /** The columns of a factor of the working covariance. */
  readonly covariance: Panel;
  /** The trace of the hat matrix. */
  readonly parameters: number;
}

/**
 * What is minimised: the residual sum of squares of the data, plus any penalty λ‖Px‖². That is least
 * squares on the data's rows and those of √λ·P together, so one solver serves every such problem.
 * It lasts for one scope.
 */
export interface Problem {
  /** The data alone. */
  readonly data: Reduction;
  readonly lambda: number;
  /** Whether the shortest of equally good solutions is wanted, and not the one without dependent terms. */
  readonly shortest: boolean;
  /** The terms that do not count towards that length. */
  readonly freeTerms: readonly number[];
  /** Whether a row gets a prediction even if the data do not determine it. */
  readonly extrapolates: boolean;
  /** Whether a pass can compute all its residuals without any rounding. */
  readonly hasExactResiduals: boolean;

  /** The reduction of all its rows. With a tolerance, the rank is decided again by that. */
  reduction(tolerance?: number): Reduction;

  /** Given the columns of R⁻¹ for such a reduction. It allocates. */
  propagation(reduction: Reduction, inverse: Panel): Propagation;

  /** The penalty's value for vector v. */
  penalty(x: DDPanel, v: number): number;

  /** The data's residual sums of squares at the solution x of a reduction, from the factors alone. */
  estimateSquares(reduction: Reduction, x: DDPanel, sums: SumsOfSquares): number[];

  /** The same to the last digits, given the minima that refinement found. */
  measureSquares(x: DDPanel, minima: number[]): Task<number[]>;

  /** Extends what a residual pass measured of x on the data to all the problem's rows. */
  complete(measured: Float64Array, x: DDPanel): Float64Array;
}
