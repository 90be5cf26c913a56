import { show } from "../core/errors.js";
import { tabulate } from "../core/numbers.js";
import { type Batch, makeBatch } from "../data/batch.js";
import type { Table } from "../data/table.js";
import { ask, runOn } from "../passes/pass.js";
import { predictionPass } from "../passes/prediction.js";
import type { Solution } from "../solvers/linear/report.js";
import { criticalT } from "./distributions.js";
import { estimateOf } from "./predict.js";

/** Each array is n×q, row-major. A row that cannot be estimated is NaN. Under a ridge penalty, which biases the fit, the bounds are NaN. */
export interface Intervals {
  readonly fit: Float64Array;
  /** Of the fitted values. */
  readonly standardErrors: Float64Array;
  /** Bounds on the model's true value. */
  readonly confidenceLower: Float64Array;
  readonly confidenceUpper: Float64Array;
  /** Bounds on a new observation. A weighted fit has them only if `weights` is given, and one with blocks never. */
  readonly predictionLower?: Float64Array;
  readonly predictionUpper?: Float64Array;
}

/** @internal */
export function intervalsAt(solution: Solution, { x, weights }: Batch, level: number): Intervals {
  const { preconditioner, counts } = solution;
  const { design } = preconditioner;
  const { outputs: q, specification, coupling } = design;
  const task = ask(predictionPass, { ...estimateOf(solution), withVariances: true });
  const { fitted: fit, variances } =
    x.rows > 0
      ? runOn(design, makeBatch(x, null), task).state
      : { fitted: new Float64Array(), variances: new Float64Array() };

  // The deviation of each output's error at weight 1.
  const s = tabulate(q, (o) => solution.residualStandardDeviation[coupling.sumOf(o)]);
  const sigmas = s.map((value, o) => value * (specification.metric?.deviations[o] ?? 1));
  const units = (coupling.metric ? sigmas : s).map(
    (value) => value * 2 ** -preconditioner.weightExponent,
  );
  const t = solution.ridge > 0 ? NaN : criticalT(level, solution.degreesOfFreedom);
  const standardErrors = variances;
  const [confidenceLower, confidenceUpper] = tabulate(2, () => new Float64Array(fit.length));
  for (let o = 0; o < q; o++) takeRoots(o, q, units[o], fit, standardErrors);
  bound(fit, t, standardErrors, confidenceLower, confidenceUpper);
  const confidence = { fit, standardErrors, confidenceLower, confidenceUpper };
  if (counts.blocked || (counts.weighted && !weights)) return confidence;

  const [predictionLower, predictionUpper] = tabulate(2, () => new Float64Array(fit.length));
  for (let o = 0; o < q; o++) addNoise(o, q, sigmas[o], weights, standardErrors, predictionUpper);
  bound(fit, t, predictionUpper, predictionLower, predictionUpper);
  return { ...confidence, predictionLower, predictionUpper };
}

/** Turns one output's unscaled variances into standard errors. */
function takeRoots(
  output: number,
  q: number,
  unit: number,
  fit: Float64Array,
  variances: Float64Array,
): void {
  for (let at = output; at < fit.length; at += q)
    variances[at] = Number.isNaN(fit[at]) ? NaN : Math.sqrt(variances[at]) * unit;
}

/** Writes the errors of one output's new observations. */
function addNoise(
  output: number,
  q: number,
  sigma: number,
  weights: Table | null,
  errors: Float64Array,
  out: Float64Array,
): void {
  for (let row = 0, at = output; at < out.length; row++, at += q)
    out[at] = hypot(errors[at], weights ? sigma / Math.sqrt(weightAt(weights, row)) : sigma);
}

/** `errors` may be `upper`. */
function bound(
  fit: Float64Array,
  t: number,
  errors: Float64Array,
  lower: Float64Array,
  upper: Float64Array,
): void {
  for (let at = 0; at < fit.length; at++) {
    const reach = t * errors[at];
    lower[at] = fit[at] - reach;
    upper[at] = fit[at] + reach;
  }
}

/** `Math.hypot` is slow, and only needed near overflow or underflow. */
function hypot(a: number, b: number): number {
  const square = a * a + b * b;
  return square > 1e-280 && square < 1e280 ? Math.sqrt(square) : Math.hypot(a, b);
}

function weightAt(weights: Table, row: number): number {
  const weight = weights.number(row, 0);
  if (weight >= 0 && weight < Infinity) return weight;
  throw new RangeError(
    `weights[${row}] must be finite and non-negative, got ${show(weights.cell(row, 0))}`,
  );
}
