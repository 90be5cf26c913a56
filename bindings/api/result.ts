import { checkChoice, checkOptions } from "../core/checks.js";
import { show } from "../core/errors.js";
import type { Level, NewRows } from "../data/types.js";
import type { Design } from "../design/design.js";
import type { Learned } from "../design/preconditioning/working-basis.js";
import { covariance } from "../inference/covariance.js";
import { predict, predictorsOf, readScale } from "../inference/predict.js";
import { asStatistic, type Statistic } from "../inference/statistic.js";
import { saveSolution } from "../runtime/storage/fit.js";
import type { FactorEffects } from "../solvers/absorbed/absorbed.js";
import { checkSharedFactor, type Solution } from "../solvers/linear/solution.js";
import type { PenaltyPath } from "../solvers/penalised/penalty.js";
import { type Estimates, rankOf, type SmallSolution } from "../solvers/small/solution.js";

/** Where the type does not say which of the two a statistic is, it may be used as either. */
export type Unstated = any; // eslint-disable-line @typescript-eslint/no-explicit-any

export interface FitPredictor {
  readonly name: string;
  /** Present if it is absorbed, or `categorical` reads it. The first is the reference. */
  readonly levels?: Level[];
}

export interface PredictOptions {
  /**
   * Gives a derivative in place of the values: its order if the model has one numeric predictor, a predictor's
   * name for the slope along it, or an order for each of some names. Dates count in milliseconds.
   */
  readonly derivative?: number | string | Readonly<Record<string, number>>;
  /** With a `family`, `"link"` gives the linear predictor, with any offset, in place of the mean of y. */
  readonly type?: "response" | "link";
}

function copyOf(figures: object): object {
  const entries = Object.entries(figures);
  return Object.fromEntries(
    entries.map(([key, own]) => [
      key,
      own?.slice?.() ?? (typeof own === "object" ? copyOf(own) : own),
    ]),
  );
}

/** A stored model. Its other fields are described in docs/formats.md. */
export interface FitJSON {
  readonly format: string;
  readonly version: number;
  readonly [field: string]: unknown;
}

/**
 * A fitted model. It keeps none of the data but the range of a single predictor, except that a minimum-norm
 * fit to fewer rows than terms holds a private copy of them, which `toJSON` leaves out.
 *
 * @typeParam S `number` if y is a plain column or the outputs are pooled by a vector basis, a metric
 * or blocks. Otherwise `Float64Array`, with an entry for each output.
 */
export class Fit<S extends Statistic = Unstated> {
  /** One for each term. For a scalar basis and several outputs, m×q in row-major order. */
  declare readonly coefficients: Float64Array;
  /** Laid out like the coefficients. NaN for a dropped term, or if no degree of freedom is left. */
  declare readonly standardErrors: Float64Array;
  declare readonly terms: string[];
  /** The columns of x that `predict` reads. */
  declare readonly predictors: FitPredictor[];
  /** The names of the columns of y. */
  declare readonly outputs: string[];
  /** The domain, and any knots, of each `chebyshev`, `legendre` and `bspline` in the basis. */
  declare readonly learned: Learned[];

  /** How many terms are independent. With `weightBlocks` on a scalar basis, how many of the m·q unknowns. */
  declare readonly rank: number;
  /** The positions of the others, each a combination of earlier ones. */
  declare readonly aliased: number[];
  /** Of the independent columns of the weighted working design, each scaled to unit length. */
  declare readonly conditionNumber: number;

  /** The factorisation that was used. */
  declare readonly method: "qr" | "cholesky";
  /** Whether the coefficients were refined against the data to their last digits. */
  declare readonly refined: boolean;
  /** A cautious estimate of any coefficient's error, relative to the larger of its size and its standard error. */
  declare readonly errorEstimate: number;

  /** The λ of the penalty, or 0. */
  declare readonly ridge: number;
  /** Under `roughness`, the λ for each predictor that has a spline, in the order of `learned`. */
  declare readonly lambdas?: number[];
  /** Under `lasso` or `elasticNet`, the λ that was given or chosen. */
  declare readonly lambda?: number;
  /** If it was chosen, the λs that were tried, with their coefficients and scores. */
  declare readonly path?: PenaltyPath;
  /** The trace of the hat matrix: the rank, or less under a penalty. */
  declare readonly effectiveDegreesOfFreedom: number;

  /** Rows that carry weight. */
  declare readonly observations: number;
  /** Rows left out for a missing value. */
  declare readonly omitted: number;
  declare readonly residualDegreesOfFreedom: number;
  declare readonly residualSumOfSquares: S;
  declare readonly residualStandardDeviation: S;
  /** About the weighted mean if the model has a constant, otherwise about zero. NaN if y does not vary. */
  declare readonly rSquared: S;

  /** Under a `loss`, its sum over the rows, or for `minimax` the largest. */
  declare readonly objective?: number;
  /** Under `huber` or `bisquare`, a robust estimate of the errors' deviation at weight 1. */
  declare readonly scale?: number;
  /** With a `family`, as R's `glm` defines them. */
  declare readonly deviance?: number;
  declare readonly nullDeviance?: number;
  declare readonly dispersion?: number;
  declare readonly logLikelihood?: number;
  /** With `poisson()` and absorbed factors, the rows that are left out because the effects alone fit their zeros exactly. */
  declare readonly separated?: number;

  /** The steps that an iterative fit took on all its rows. */
  declare readonly iterations?: number;
  /** The positions of the coefficients that are at a bound. They have no standard error, and add nothing to the rank. */
  declare readonly active?: number[];
  /** The positions of the `constraints` that are at a limit. For several outputs, in a k×q array. */
  declare readonly activeConstraints?: number[];

  #source: Solution | SmallSolution;
  #effects?: Record<string, FactorEffects>;

  /** @internal It takes over the arrays of the estimates. */
  constructor(
    design: Design,
    estimates: Estimates,
    learned: Learned[],
    source: Solution | SmallSolution,
  ) {
    this.#source = source;
    this.coefficients = estimates.coefficients;
    this.standardErrors = estimates.standardErrors;
    this.terms = design.terms.slice();
    this.predictors = predictorsOf(design);
    this.outputs = design.outputNames.slice();
    this.learned = learned;
    this.rank = rankOf(design, estimates);
    this.aliased = estimates.aliased.slice();
    this.conditionNumber = estimates.conditionNumber;
    this.method = estimates.method;
    this.refined = estimates.refined;
    this.errorEstimate = estimates.errorEstimate;
    this.ridge = estimates.ridge;
    this.effectiveDegreesOfFreedom = estimates.parameters;
    this.observations = estimates.counts.observations;
    this.omitted = estimates.counts.omitted;
    this.residualDegreesOfFreedom = estimates.degreesOfFreedom;
    this.residualSumOfSquares = asStatistic<S>(design, estimates.residualSumOfSquares);
    this.residualStandardDeviation = asStatistic<S>(design, estimates.residualStandardDeviation);
    this.rSquared = asStatistic<S>(design, estimates.rSquared);
  }

  /** @internal */
  static of<S extends Statistic>(solution: Solution): Fit<S> {
    const { design, equations } = solution.preconditioner;
    const learned = equations.flatMap((workingBasis) => workingBasis.learned());
    // The caller may change these, and the solution must not follow.
    return Object.assign(
      new Fit<S>(design, solution, learned, solution),
      solution.figures && copyOf(solution.figures),
      {
        coefficients: solution.coefficients.slice(),
        standardErrors: solution.standardErrors.slice(),
      },
    );
  }

  get #solution(): Solution {
    return "complete" in this.#source ? (this.#source = this.#source.complete()) : this.#source;
  }

  /**
   * The effects of each absorbed factor, by its name. The first factor's include the intercept. Every other has
   * zero for its first level in each part of the data that it links with the first.
   */
  get effects(): Record<string, FactorEffects> {
    return (this.#effects ??=
      "complete" in this.#source ? {} : (this.#source.absorbed?.effects(this.#source) ?? {}));
  }

  /**
   * The model's values at new rows, n×q in row-major order. Named columns are matched by name. If the
   * model was fitted with `missing: "omit"`, a row with a missing value gives NaN. So does a row that
   * the data say nothing about, because it breaks a dependence among the terms that were dropped.
   */
  predict(x: NewRows, options?: PredictOptions): Float64Array {
    const given = checkOptions("predict()'s options", options, ["derivative", "type"]);
    return predict(this.#solution, x, given.derivative, readScale(given.type));
  }

  /**
   * The m×m covariance of the coefficients; for m×q coefficients, one such matrix for each output.
   * It is that of the fit's `standardErrors`. With `scaled: false` it is (FᵀWF)⁻¹, as is right when the weights
   * are known inverse variances.
   */
  covariance(options?: { readonly scaled?: boolean }): Float64Array {
    const { scaled = true } = checkOptions("covariance()'s options", options, ["scaled"]);
    return covariance(
      checkSharedFactor("covariance()", this.#solution),
      checkChoice("scaled", scaled, [true, false]),
    );
  }

  /** @internal */
  static solutionOf(fit: unknown): Solution {
    if (fit instanceof Fit) return fit.#solution;
    throw new TypeError(
      `expected a Fit, got ${show(fit)}. A stored or cloned one must come through Fit.fromJSON().`,
    );
  }

  /** The whole model as plain data, for `JSON.stringify`. */
  toJSON(): FitJSON {
    return saveSolution(this.#solution);
  }
}
