// From the working basis back to the caller's terms and units.

import { DDPanel } from "../../core/dd-panel.js";
import { UPDATE_ERROR } from "../../core/error-model.js";
import { NumericalError } from "../../core/errors.js";
import { norm, tabulate, timesPowerOfTwo } from "../../core/numbers.js";
import { domainOf, type RowCounts } from "../../design/counts.js";
import type { Design } from "../../design/design.js";
import { probeRanges, type Range } from "../../design/fingerprint.js";
import type { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import type { Method } from "../../linalg/factor.js";
import type { Moments } from "../../passes/moments.js";
import type { Absorbed } from "../absorbed/absorbed.js";
import type { PenaltyDescription, PenaltyPath } from "../penalised/penalty.js";
import type { Criterion } from "../reweighted/criterion.js";
import { type Iterate, termCoefficients } from "./iterate.js";
import { momentsOf } from "./moments.js";
import type { Reduction } from "./reduction.js";
import type { SparseCovariance } from "./sparse-covariance.js";
import type { Errors } from "./standard-errors.js";
import type { System } from "./system.js";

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

export function isNonlinear({ preconditioner }: Solution): boolean {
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

export interface Explanation {
  /** The sums of squares that the terms explain beyond the constants. */
  readonly explained: readonly number[];
  readonly constants: number;
}

/** The fields of a solution that the solver fills in itself, and what else it knows. */
export interface Findings extends Explanation, Pick<Solution, "refined" | "errorEstimate"> {
  /** The unknowns that are reported as left out. */
  readonly dropped: readonly number[];
}

export function report(
  system: System,
  iterate: Iterate,
  { explained, constants, refined, dropped, errorEstimate }: Findings,
): Solution {
  const { sums, degreesOfFreedom, deviations, problem, reduction } = system;
  const { preconditioner, rank, counts } = reduction;
  const { unknowns, responses, coupling } = preconditioner.design;
  const { x, squares } = iterate;

  const coefficients = reportedCoefficients(
    preconditioner,
    (v) => termCoefficients(system, iterate, v),
    dropped,
  );
  const errors = (sigma: (v: number) => number, unit: (v: number) => number): Float64Array => {
    const own = inCallersUnits(preconditioner, (v) => {
      const factor = sigma(v);
      return [
        deviations.map((deviation) => deviation * factor),
        preconditioner.outputs[v].exponent - unit(v),
      ];
    }).map(Math.abs);
    for (const k of dropped) own.fill(NaN, k * responses, (k + 1) * responses);
    return own;
  };
  const standardErrors = errors(
    (v) => system.sigma(squares, v),
    () => 0,
  );
  const unscaledErrors = errors(
    (v) => sums.deviations[v],
    (v) => sums.exponents[coupling.sumOf(v)],
  );

  return {
    preconditioner,
    working: system.working(x),
    coefficients,
    standardErrors,
    unscaledErrors,
    ...system.uncertainty(),
    moments: momentsOf(problem.data),
    ranges: probeRanges(preconditioner.design, counts),
    domain: domainOf(preconditioner.design, counts.range),
    aliased: rank.aliased,
    conditionNumber: rank.aliased.length < unknowns ? Math.max(1, rank.condition) : NaN,
    method: reduction.method,
    refined,
    errorEstimate,
    counts,
    ridge: problem.lambda,
    parameters: system.parameters,
    constants,
    ...residualStatistics(squares, explained, sums.exponents, degreesOfFreedom),
  };
}

/** What follows from the sums of squares, given the powers of two that take their roots to the caller's units. */
export function residualStatistics(
  squares: readonly number[],
  explained: readonly number[],
  exponents: readonly number[],
  degreesOfFreedom: number,
): Pick<
  Solution,
  | "degreesOfFreedom"
  | "residualSumOfSquares"
  | "residualStandardDeviation"
  | "rSquared"
  | "unexplained"
> {
  const perSum = (f: (sum: number, k: number) => number): Float64Array =>
    Float64Array.from(squares, f);
  return {
    degreesOfFreedom,
    residualSumOfSquares: perSum((sum, k) =>
      degreesOfFreedom > 0 ? timesPowerOfTwo(sum, 2 * exponents[k]) : 0,
    ),
    residualStandardDeviation: perSum((sum, k) =>
      degreesOfFreedom > 0 ? timesPowerOfTwo(Math.sqrt(sum / degreesOfFreedom), exponents[k]) : NaN,
    ),
    rSquared: perSum((sum, k) => explained[k] / (explained[k] + sum)),
    unexplained: perSum((sum, k) => sum / (explained[k] + sum)),
  };
}

/** Row-major m×q, given for each response a value for each scaled term and the power of two that they lack. */
export function inCallersUnits(
  preconditioner: Preconditioner,
  scaled: (v: number) => [values: Float64Array, power: number],
): Float64Array {
  const { unknowns, responses } = preconditioner.design;
  const units = preconditioner.units();
  const result = new Float64Array(unknowns * responses);
  for (let v = 0; v < responses; v++) {
    const [values, power] = scaled(v);
    units.forEach(({ exponent, divisor }, i) => {
      result[i * responses + v] = timesPowerOfTwo(values[i] / divisor, power - exponent) + 0;
    });
  }
  return result;
}

/** The same for the coefficients, which must not overflow. */
export function reportedCoefficients(
  preconditioner: Preconditioner,
  scaled: (v: number) => Float64Array,
  dropped: readonly number[] = [],
): Float64Array {
  const { design, outputs } = preconditioner;
  const coefficients = inCallersUnits(preconditioner, (v) => [scaled(v), outputs[v].exponent]);
  for (const k of dropped) coefficients.fill(0, k * design.responses, (k + 1) * design.responses);
  return checkRepresentable(design, coefficients);
}

export function checkRepresentable(design: Design, coefficients: Float64Array): Float64Array {
  const at = coefficients.findIndex((value) => !Number.isFinite(value));
  if (at < 0) return coefficients;
  const column = Math.floor(at / design.responses);
  throw new NumericalError(
    `the coefficient of ${design.describe(column)} is too large for a double. ` +
      "Centre x, or change the units of x or y.",
    column,
  );
}

function dot(a: Float64Array, b: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
  return sum;
}

/** How many constants are independent, and the part of any fitted values beyond them, given the columns of R. */
export function constantSpace(
  { preconditioner, rank }: Reduction,
  columnOf: (unknown: number) => Float64Array,
): { count: number; beyond: (fitted: Float64Array) => Float64Array } {
  const constants: Float64Array[] = [];
  const beyond = (vector: Float64Array): Float64Array =>
    constants.reduce((rest, unit) => {
      const along = dot(unit, rest);
      return rest.map((value, i) => value - along * unit[i]);
    }, vector);
  for (const k of preconditioner.constants) {
    const column = beyond(columnOf(k));
    const length = norm(column);
    if (length > 4 * UPDATE_ERROR * rank.norms[k])
      constants.push(column.map((value) => value / length));
  }
  return { count: constants.length, beyond };
}

/** Adding the residual's sum of squares to what is explained gives the total, so R² needs no subtraction. */
export function explain(system: System, x: DDPanel): Explanation {
  const { unknowns, responses } = system.reduction.preconditioner.design;
  const constants = constantSpace(system.reduction, (k) => {
    const ones = DDPanel.allocate(1, unknowns);
    ones.high.set(0, k, 1);
    return system.fitted(ones, 0);
  });
  const fitted = tabulate(responses, (v) => constants.beyond(system.fitted(x, v)));
  // A penalty counts twice: as rows of the fit, and as the overlap of the fit with its residual.
  const explained = system.sums.squares(
    (a, b) => dot(fitted[a], fitted[b]) + system.problem.penalty(x, a),
  );
  return { explained, constants: constants.count };
}
