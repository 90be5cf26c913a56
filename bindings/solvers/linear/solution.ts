// What every solver returns, and all that inference knows of a fit.

import type { RowCounts } from "../../design/counts.js";
import type { Range } from "../../design/fingerprint.js";
import type { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import type { Method } from "../../linalg/factor.js";
import type { Moments } from "../../passes/moments.js";
import type { Absorbed } from "../absorbed/absorbed.js";
import type { PenaltyDescription, PenaltyPath } from "../penalised/penalty.js";
import type { Criterion } from "../reweighted/criterion.js";
import type { SparseCovariance } from "./sparse-covariance.js";
import type { Errors } from "./standard-errors.js";

/** What a fit knows of the variances of its working coefficients. */
export interface Uncertainty {
  /** The columns of K, one after another, where K Kᵀ is their unscaled covariance. Empty if the fit is `sparse`. */
  readonly covarianceFactor: Float64Array;
  /** The same for the scaled terms of a shortest solution, of which converting K would leave the least as noise. */
  readonly termFactor?: Float64Array;
  /** The same for the hat matrix, if that differs: (FᵀWF + λP)⁻¹, or the factor before terms were dropped. */
  readonly hatFactor: Float64Array | null;
  readonly sparse: SparseCovariance | null;
  /** What tells the rows that cannot be estimated: see `scaledNullVectors`. Empty if every row gets a value. */
  readonly nullVectors: Float64Array;
}

/** Everything that a fit knows. Arrays with an entry for each coefficient are row-major, m×q. */
export interface Solution extends Uncertainty {
  readonly preconditioner: Preconditioner;
  /** The working coefficients, response after response. */
  readonly working: Float64Array;
  readonly coefficients: Float64Array;
  readonly standardErrors: Float64Array;
  readonly unscaledErrors: Float64Array;
  /** Absent if the standard errors are the classical ones. */
  readonly errors?: Errors;
  /** Null for a model that was stored without them. */
  readonly moments: Moments | null;
  /** Where any callbacks are probed, to know them again. */
  readonly ranges: readonly Range[];
  /** The least and greatest value of the only predictor, over the rows that count. See `domainOf`. */
  readonly domain: Range | null;
  readonly aliased: readonly number[];
  readonly conditionNumber: number;
  readonly method: Method;
  readonly refined: boolean;
  readonly errorEstimate: number;
  readonly counts: RowCounts;
  readonly ridge: number;
  /** Any penalty other than ridge, as it was asked for. */
  readonly penalty?: PenaltyDescription;
  /** The trace of the hat matrix, which is the rank unless there is a penalty. */
  readonly parameters: number;
  /** How many of them are constants. */
  readonly constants: number;
  readonly degreesOfFreedom: number;
  /** These four have an entry for each output, or a single one if the outputs share a sum. */
  readonly residualSumOfSquares: Float64Array;
  readonly residualStandardDeviation: Float64Array;
  readonly rSquared: Float64Array;
  /** 1 − R², to its own relative accuracy. */
  readonly unexplained: Float64Array;
  /** Present if factors were absorbed. Their effects count among the `parameters`. */
  readonly absorbed?: Absorbed;
  readonly figures?: Figures;
  /** What was minimised, unless it is the sum of squares. The factors are then those of its working rows. */
  readonly criterion?: Criterion;
  /** With a criterion, what stands for the residuals' deviation in the covariance, and the degrees of freedom of tests. */
  readonly scatter?: { readonly noise: number; readonly degreesOfFreedom: number };
  /** For a nonlinear model, how far rounding may move the norm of the working residual. */
  readonly rounding?: number;
}

/** What only some kinds of fit report. Each becomes a field of the `Fit`, which describes it. */
export interface Figures {
  readonly iterations?: number;
  readonly active?: readonly number[];
  readonly activeConstraints?: readonly number[];
  readonly lambda?: number;
  readonly path?: PenaltyPath;
  readonly objective?: number;
  readonly scale?: number;
  readonly deviance?: number;
  readonly nullDeviance?: number;
  readonly dispersion?: number;
  readonly logLikelihood?: number;
  readonly separated?: number;
  readonly lambdas?: readonly number[];
}

export function isCurve({ preconditioner }: Solution): boolean {
  return preconditioner.design.equations[0].curve !== undefined;
}

/** A penalty biases the estimates, which rules out tests. */
export function isPenalised({ ridge, penalty }: Solution): boolean {
  return ridge > 0 || penalty !== undefined;
}

/** Which terms are kept then varies from sample to sample, and no standard error allows for that. */
export function selectsTerms({ penalty }: Solution): boolean {
  return penalty?.name === "elasticNet";
}

/** Whether it was found under bounds or constraints, with no penalty. */
export function hasConstraints({ figures }: Pick<Solution, "figures">): boolean {
  return figures?.activeConstraints !== undefined;
}

/** Outputs whose active constraints differ have no covariance factor or degrees of freedom in common. */
export function checkSharedFactor(call: string, solution: Solution): Solution {
  if (!Number.isNaN(solution.parameters)) return solution;
  throw new RangeError(
    `${call} needs the same bounds and constraints to be active for every output. Fit an output by itself.`,
  );
}

/** The K for which ‖Kᵀa‖² is the unscaled variance of the fitted value at a working row a. */
export function varianceFactor({ ridge, hatFactor, covarianceFactor }: Solution): Float64Array {
  return (ridge === 0 && hatFactor) || covarianceFactor;
}
