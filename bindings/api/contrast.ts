import { checkFinite, checkLevel, checkOptions } from "../core/checks.js";
import { count } from "../core/errors.js";
import { tabulate } from "../core/numbers.js";
import { isList } from "../data/table.js";
import { freedomOf } from "../inference/combinations.js";
import { contrastsOf } from "../inference/contrast.js";
import { criticalT, fTail, tTails } from "../inference/distributions.js";
import type { Statistic } from "../inference/statistic.js";
import { readFactors } from "../solvers/linear/combination.js";
import { checkSharedFactor, isPenalised } from "../solvers/linear/solution.js";
import { Fit, type Unstated } from "./result.js";

/** A factor for some terms by name, or for each in order. */
export type ContrastTerms = Readonly<Record<string, number>> | ArrayLike<number>;

export interface ContrastOptions {
  /** 0.95 by default. */
  readonly level?: number;
  /** The value under the null hypothesis, or one for each contrast. 0 by default. */
  readonly equals?: number | ArrayLike<number>;
}

/** Each `S` is a number, or has an entry for each output if every output has coefficients of its own. */
export interface Contrast<S extends Statistic = Unstated> {
  readonly estimate: S;
  readonly standardError: S;
  readonly tValue: S;
  /** Two-sided. */
  readonly pValue: S;
  /** Those of t. They are infinite if the standard errors are `"known"`. */
  readonly degreesOfFreedom: number;
  readonly level: number;
  readonly confidenceLower: S;
  readonly confidenceUpper: S;
}

/** The arrays have an entry for each contrast, or are k×q and row-major. */
export interface JointContrast<S extends Statistic = Unstated> {
  readonly estimates: Float64Array;
  readonly standardErrors: Float64Array;
  readonly tValues: Float64Array;
  readonly pValues: Float64Array;
  readonly level: number;
  readonly confidenceLower: Float64Array;
  readonly confidenceUpper: Float64Array;
  /** Wald's test of all the contrasts together. */
  readonly fStatistic: S;
  readonly fDegreesOfFreedom: readonly [numerator: number, denominator: number];
  readonly fPValue: S;
}

/**
 * A combination of coefficients with its error, bounds and test, by the fit's own standard errors. A list of them
 * is tested jointly too. What depends on which aliased terms were dropped is NaN.
 *
 * @example
 * contrast(model, { "cut=Ideal": 1, "cut=Good": -1 }).pValue;
 */
export function contrast(
  fit: Fit,
  terms: readonly ContrastTerms[],
  options?: ContrastOptions,
): JointContrast;
export function contrast(fit: Fit, terms: ContrastTerms, options?: ContrastOptions): Contrast;
export function contrast(
  fit: Fit,
  terms: unknown,
  options?: ContrastOptions,
): Contrast | JointContrast {
  const solution = checkSharedFactor("contrast()", Fit.solutionOf(fit));
  const { design } = solution.preconditioner;
  const given = checkOptions("contrast()'s options", options, ["level", "equals"]);
  const level = checkLevel(given.level);
  const joint = Array.isArray(terms) && typeof terms[0] === "object";
  const rows = joint
    ? Array.from(terms, (own, k) => readFactors(`terms[${k}]`, own, design.terms))
    : [readFactors("terms", terms, design.terms)];
  const hypothesis = readHypothesis(given.equals ?? 0, rows.length);

  const q = solution.coefficients.length / design.terms.length;
  const found = tabulate(q, (output) => contrastsOf(solution, output, rows, hypothesis));
  const [estimates, standardErrors] = (["estimates", "standardErrors"] as const).map((field) =>
    new Float64Array(rows.length * q).map((_, at) => found[at % q][field][Math.floor(at / q)]),
  );
  const freedom = freedomOf(solution);
  const valid = !isPenalised(solution) && freedom > 0;
  const t = valid ? criticalT(level, freedom) : NaN;
  const tValues = estimates.map((own, at) =>
    valid ? (own - hypothesis[Math.floor(at / q)]) / standardErrors[at] : NaN,
  );
  const pValues = tValues.map((own) => tTails(own, freedom));
  const confidenceLower = estimates.map((own, at) => own - t * standardErrors[at]);
  const confidenceUpper = estimates.map((own, at) => own + t * standardErrors[at]);
  const perOutput = (values: Float64Array): Statistic =>
    design.layout.plain || design.specification.basis.kind === "vector" ? values[0] : values;
  if (!joint) {
    return {
      estimate: perOutput(estimates),
      standardError: perOutput(standardErrors),
      tValue: perOutput(tValues),
      pValue: perOutput(pValues),
      degreesOfFreedom: freedom,
      level,
      confidenceLower: perOutput(confidenceLower),
      confidenceUpper: perOutput(confidenceUpper),
    };
  }
  const f = Float64Array.from(found, ({ statistic }) => (valid ? statistic / rows.length : NaN));
  return {
    estimates,
    standardErrors,
    tValues,
    pValues,
    level,
    confidenceLower,
    confidenceUpper,
    fStatistic: perOutput(f),
    fDegreesOfFreedom: [rows.length, freedom],
    fPValue: perOutput(f.map((own) => fTail(own, rows.length, freedom))),
  };
}

function readHypothesis(equals: unknown, contrasts: number): number[] {
  if (!isList(equals)) return tabulate(contrasts, () => checkFinite("equals", equals));
  if (equals.length === contrasts)
    return Array.from(equals, (own, k) => checkFinite(`equals[${k}]`, own));
  throw new RangeError(
    `equals must have ${count(contrasts, "number")}, one for each contrast, got ${equals.length}`,
  );
}
