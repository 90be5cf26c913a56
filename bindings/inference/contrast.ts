// Combinations of the terms' coefficients, taken back to the working basis, where their variances do not cancel.

import { norm, timesPowerOfTwo } from "../core/numbers.js";
import { concatenate } from "../passes/pass.js";
import { toWorking, type Working } from "../solvers/linear/combination.js";
import { isCurve, type Solution } from "../solvers/linear/solution.js";
import {
  deviationsOf,
  isSandwich,
  products,
  sandwichStatistic,
  spreadOf,
  triangleOf,
  unitOf,
  waldStatistic,
} from "./combinations.js";

/** A contrast that adds less than this share of its deviation to the earlier ones leaves their test too few digits. */
const DEPENDENT = 1e-12;

/** Of one output, with NaN for what cannot be estimated. */
export interface Contrasts {
  readonly estimates: number[];
  readonly standardErrors: number[];
  /** Wald's, for all of them together. */
  readonly statistic: number;
}

/** Σ aₖ·bₖ, and the size of what cancels in it. */
function sumOfProducts(a: Float64Array, b: (k: number) => number): { sum: number; size: number } {
  let [sum, size] = [0, 0];
  a.forEach((factor, k) => {
    sum += factor * b(k);
    size += Math.abs(factor * b(k));
  });
  return { sum, size };
}

/** From the reported coefficients or the working ones, whichever cancel less. */
function valueOf(solution: Solution, v: number, given: Float64Array, own: Working): number {
  const { preconditioner, coefficients, working } = solution;
  const { unknowns: m, responses } = preconditioner.design;
  const x = working.slice(v * m, (v + 1) * m);
  for (const { constant, offset } of preconditioner.offsetsOf(v)) x[constant] += offset;
  const power = own.exponent + preconditioner.outputs[v].exponent;
  const reported = sumOfProducts(given, (k) => coefficients[k * responses + v]);
  const { sum, size } = sumOfProducts(own.factors, (k) => x[k]);
  // The working coefficients of a nonlinear model are only steps from the reported ones.
  return isCurve(solution) || reported.size <= timesPowerOfTwo(size, power)
    ? reported.sum
    : timesPowerOfTwo(sum, power);
}

/**
 * @param rows For each contrast, a factor for each term. Not all of a row's are zero.
 * @param hypothesis The value that each has under the null hypothesis.
 */
export function contrastsOf(
  solution: Solution,
  output: number,
  rows: readonly Float64Array[],
  hypothesis: readonly number[],
): Contrasts {
  const { unknowns: m, terms } = solution.preconditioner.design;
  const copies = m / terms.length;
  const given = rows.map((row) => {
    const factors = new Float64Array(m);
    row.forEach((factor, term) => (factors[term * copies + (output % copies)] = factor));
    return factors;
  });
  return combinationsOf(solution, output, given, hypothesis);
}

/** Wald's statistic that some unknowns of a fit with one response are all zero. */
export function waldOf(solution: Solution, unknowns: readonly number[]): number {
  const m = solution.preconditioner.design.unknowns;
  const given = unknowns.map((k) => new Float64Array(m).fill(1, k, k + 1));
  return combinationsOf(solution, 0, given, new Array<number>(given.length).fill(0)).statistic;
}

/** @param given For each contrast, a factor for each unknown. */
function combinationsOf(
  solution: Solution,
  output: number,
  given: readonly Float64Array[],
  hypothesis: readonly number[],
): Contrasts {
  const { preconditioner, nullVectors, errors } = solution;
  const { unknowns: m, coupling } = preconditioner.design;
  const [v, k] = [coupling.responseOf(output), given.length];
  const working = given.map((factors) => toWorking(preconditioner, factors));
  const combinations = working.map(({ factors }) => factors).reduce(concatenate);

  // The test of `RowSpace`, by which a prediction is estimable.
  const classical = spreadOf(solution, combinations);
  const unscaled = deviationsOf(classical, k);
  const departures = products(nullVectors, combinations, m);
  const estimable = unscaled.map(
    (reach, i) => norm(departures, departures.length / k, i, k) <= reach,
  );
  const estimates = given.map((own, i) =>
    estimable[i] ? valueOf(solution, v, own, working[i]) : NaN,
  );

  const { scale, exponent } = preconditioner.outputs[v];
  const sigma = unitOf(solution, output) * scale;
  const meat = errors?.meats[v];
  const deviations = meat
    ? deviationsOf(spreadOf(solution, combinations, meat), k)
    : unscaled.map((deviation) => (isSandwich(solution) ? NaN : deviation * sigma));
  const powers = working.map((own) => own.exponent + exponent);
  const standardErrors = deviations.map((deviation, i) =>
    estimable[i] ? timesPowerOfTwo(deviation, powers[i]) : NaN,
  );
  if (estimable.includes(false)) return { estimates, standardErrors, statistic: NaN };

  const triangle = triangleOf(classical, k);
  const dependent = unscaled.findIndex(
    (own, i) => i > 0 && triangle[i * (k + 1)] <= DEPENDENT * own,
  );
  if (dependent >= 0)
    throw new RangeError(`terms[${dependent}] is a combination of earlier contrasts. Remove it.`);
  const d = Float64Array.from(estimates, (own, i) =>
    timesPowerOfTwo(own - hypothesis[i], -powers[i]),
  );
  const statistic = isSandwich(solution)
    ? sandwichStatistic(solution, v, combinations, d)
    : waldStatistic(
        d.map((own) => own / sigma),
        classical,
        unscaled.map(() => 0),
      );
  return { estimates, standardErrors, statistic };
}
