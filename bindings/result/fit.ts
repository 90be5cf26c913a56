import type { Basis } from "../basis/basis.js";
import { checkChoice, checkOptions } from "../checks.js";
import type { Learned } from "../coordinates/coordinates.js";
import type { Predictors } from "../data/types.js";
import { show } from "../errors.js";
import type { Model } from "../model/model.js";
import { checkFitOptions } from "../options.js";
import type { Solution } from "../solve/report.js";
import { restoreSolution, saveSolution } from "../storage/fit.js";
import { covariance } from "./covariance.js";
import { predict } from "./predict.js";

/** A statistic: one number, or one for each output. */
export type Statistic = number | Float64Array;

/** @internal Values for each sum of squares, in the form that a model's statistics take. */
export function asStatistic<S extends Statistic>(model: Model, values: ArrayLike<number>): S {
  return (model.layout.plain || model.pooled ? values[0] : Float64Array.from(values)) as S;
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
export class Fit<S extends Statistic = Statistic> {
  /** One for each term. For a scalar basis and several outputs, m×q in row-major order. */
  readonly coefficients: Float64Array;
  /** Laid out like the coefficients. NaN for a dropped term, or if no degree of freedom is left. */
  readonly standardErrors: Float64Array;
  readonly terms: string[];
  /** The domain, and any knots, of each `chebyshev`, `legendre` and `bspline` in the basis. */
  readonly learned: Learned[];

  /** How many terms are independent. With `weightBlocks` on a scalar basis, how many of the m·q unknowns. */
  readonly rank: number;
  /** The positions of the others, each a combination of earlier ones. */
  readonly aliased: number[];
  /** Of the independent columns of the weighted working design, each scaled to unit length. */
  readonly conditionNumber: number;

  /** The factorisation that was used. */
  readonly method: "qr" | "cholesky";
  /** Whether the coefficients were refined against the data in double-double. */
  readonly refined: boolean;
  /** A cautious estimate of any coefficient's error, relative to the larger of its size and its standard error. */
  readonly errorEstimate: number;

  /** The λ of the penalty, or 0. */
  readonly ridge: number;
  /** The trace of the hat matrix: the rank, or less under a penalty. */
  readonly effectiveDegreesOfFreedom: number;

  /** Rows that carry weight. */
  readonly observations: number;
  /** Rows left out for a missing value. */
  readonly omitted: number;
  readonly residualDegreesOfFreedom: number;
  readonly residualSumOfSquares: S;
  readonly residualStandardDeviation: S;
  /** About the weighted mean if the model has a constant, otherwise about zero. NaN if y does not vary. */
  readonly rSquared: S;

  readonly #solution: Solution;

  /** @internal */
  constructor(solution: Solution) {
    const { model, equations } = solution.frame;
    const statistic = (values: Float64Array): S => asStatistic(model, values);
    this.#solution = solution;
    this.coefficients = solution.coefficients.slice();
    this.standardErrors = solution.standardErrors.slice();
    this.terms = [...model.terms];
    this.learned = equations.flatMap((coordinates) => coordinates.learned?.() ?? []);
    this.rank = model.unknowns - solution.aliased.length;
    this.aliased = [...solution.aliased];
    this.conditionNumber = solution.conditionNumber;
    this.method = solution.method;
    this.refined = solution.refined;
    this.errorEstimate = solution.errorEstimate;
    this.ridge = solution.ridge;
    this.effectiveDegreesOfFreedom = solution.parameters;
    this.observations = solution.census.observations;
    this.omitted = solution.census.omitted;
    this.residualDegreesOfFreedom = solution.degreesOfFreedom;
    this.residualSumOfSquares = statistic(solution.residualSumOfSquares);
    this.residualStandardDeviation = statistic(solution.residualStandardDeviation);
    this.rSquared = statistic(solution.rSquared);
  }

  /**
   * The model's values at new rows, n×q in row-major order. Named columns are matched by name. If the
   * model was fitted with `missing: "omit"`, a row with a missing value gives NaN.
   */
  predict(x: Predictors): Float64Array {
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
  static fromJSON<S extends Statistic = Statistic>(
    json: FitJSON | string,
    options?: { readonly basis?: Basis },
  ): Fit<S> {
    const { basis } = checkFitOptions(options, ["basis"]);
    return new Fit(restoreSolution(typeof json === "string" ? JSON.parse(json) : json, basis));
  }
}
