import { checkChoice, checkOptions } from "../core/checks.js";
import { show } from "../core/errors.js";
import type { Level, NewRows } from "../data/types.js";
import type { Basis } from "../design/bases/basis.js";
import type { Learned } from "../design/preconditioning/working-basis.js";
import { covariance } from "../inference/covariance.js";
import { predict } from "../inference/predict.js";
import { asStatistic, type Statistic } from "../inference/statistic.js";
import { restoreSolution, saveSolution } from "../runtime/storage/fit.js";
import type { Solution } from "../solvers/linear/report.js";
import { checkFitOptions } from "./options.js";

/** Where the type does not say which of the two a statistic is, it may be used as either. */
type Unstated = any; // eslint-disable-line @typescript-eslint/no-explicit-any

export interface FitPredictor {
  readonly name: string;
  /** Present if `categorical` reads it. The first is the reference. */
  readonly levels?: Level[];
}

/** A stored model. Its other fields are described in docs/formats.md. */
export interface FitJSON {
  readonly format: string;
  readonly version: number;
  readonly [field: string]: unknown;
}

/**
 * A fitted model. It keeps none of the data.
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
  /** Whether the coefficients were refined against the data in double-double. */
  declare readonly refined: boolean;
  /** A cautious estimate of any coefficient's error, relative to the larger of its size and its standard error. */
  declare readonly errorEstimate: number;

  /** The λ of the penalty, or 0. */
  declare readonly ridge: number;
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

  #source: Solution | (() => Solution);

  /** @internal */
  constructor(
    fields: Omit<Fit<S>, "predict" | "covariance" | "toJSON">,
    solution: Solution | (() => Solution),
  ) {
    this.#source = solution;
    this.coefficients = fields.coefficients;
    this.standardErrors = fields.standardErrors;
    this.terms = fields.terms;
    this.predictors = fields.predictors;
    this.outputs = fields.outputs;
    this.learned = fields.learned;
    this.rank = fields.rank;
    this.aliased = fields.aliased;
    this.conditionNumber = fields.conditionNumber;
    this.method = fields.method;
    this.refined = fields.refined;
    this.errorEstimate = fields.errorEstimate;
    this.ridge = fields.ridge;
    this.effectiveDegreesOfFreedom = fields.effectiveDegreesOfFreedom;
    this.observations = fields.observations;
    this.omitted = fields.omitted;
    this.residualDegreesOfFreedom = fields.residualDegreesOfFreedom;
    this.residualSumOfSquares = fields.residualSumOfSquares;
    this.residualStandardDeviation = fields.residualStandardDeviation;
    this.rSquared = fields.rSquared;
  }

  /** @internal */
  static of<S extends Statistic>(solution: Solution): Fit<S> {
    const { design, equations } = solution.preconditioner;
    const fields = {
      conditionNumber: solution.conditionNumber,
      method: solution.method,
      refined: solution.refined,
      errorEstimate: solution.errorEstimate,
      ridge: solution.ridge,
      coefficients: solution.coefficients.slice(),
      standardErrors: solution.standardErrors.slice(),
      terms: [...design.terms],
      predictors: design.sources.map(({ column, levels }) => {
        const name = design.predictorNames[column];
        return levels ? { name, levels: [...levels] } : { name };
      }),
      outputs: [...design.outputNames],
      learned: equations.flatMap((workingBasis) => workingBasis.learned()),
      rank: design.unknowns - solution.aliased.length,
      aliased: [...solution.aliased],
      effectiveDegreesOfFreedom: solution.parameters,
      observations: solution.counts.observations,
      omitted: solution.counts.omitted,
      residualDegreesOfFreedom: solution.degreesOfFreedom,
      residualSumOfSquares: asStatistic<S>(design, solution.residualSumOfSquares),
      residualStandardDeviation: asStatistic<S>(design, solution.residualStandardDeviation),
      rSquared: asStatistic<S>(design, solution.rSquared),
    };
    return new Fit(fields, solution);
  }

  get #solution(): Solution {
    return typeof this.#source === "function" ? (this.#source = this.#source()) : this.#source;
  }

  /**
   * The model's values at new rows, n×q in row-major order. Named columns are matched by name. If the
   * model was fitted with `missing: "omit"`, a row with a missing value gives NaN. So does a row that
   * the data say nothing about, because it breaks a dependence among the terms that were dropped.
   */
  predict(x: NewRows): Float64Array {
    return predict(this.#solution, x);
  }

  /**
   * The m×m covariance of the coefficients; for m×q coefficients, one such matrix for each output.
   * With `scaled: false` it is not multiplied by s², as is right when the weights are known inverse
   * variances.
   */
  covariance(options?: { readonly scaled?: boolean }): Float64Array {
    const { scaled = true } = checkOptions("covariance()'s options", options, ["scaled"]);
    return covariance(this.#solution, checkChoice("scaled", scaled, [true, false]));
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

  /**
   * Restores a model from what `toJSON` gave, or from that as text. A basis that has callbacks cannot
   * be stored, and must be supplied again.
   */
  static fromJSON<S extends Statistic = Unstated>(
    json: FitJSON | string,
    options?: { readonly basis?: Basis },
  ): Fit<S> {
    const { basis } = checkFitOptions(options, ["basis"]);
    return Fit.of(restoreSolution(typeof json === "string" ? JSON.parse(json) : json, basis));
  }
}
