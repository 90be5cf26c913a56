// From the working basis back to the caller's terms and units.

import { NumericalError } from "../../core/errors.js";
import { timesPowerOfTwo } from "../../core/numbers.js";
import { domainOf } from "../../design/counts.js";
import type { Design } from "../../design/design.js";
import { probeRanges } from "../../design/fingerprint.js";
import type { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import type { Explanation } from "./explained.js";
import { type Iterate, termCoefficients } from "./iterate.js";
import { momentsOf } from "./moments.js";
import type { Solution } from "./solution.js";
import type { System } from "./system.js";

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
