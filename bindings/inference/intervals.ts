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
  const standardErrors = variances;
  for (let at = 0; at < fit.length; at++)
    standardErrors[at] = Number.isNaN(fit[at]) ? NaN : Math.sqrt(variances[at]) * units[at % q];

  const t = solution.ridge > 0 ? NaN : criticalT(level, solution.degreesOfFreedom);
  const bounds = (errors: Float64Array): Float64Array[] => {
    const [lower, upper] = [new Float64Array(fit.length), new Float64Array(fit.length)];
    for (let at = 0; at < fit.length; at++) {
      lower[at] = fit[at] - t * errors[at];
      upper[at] = fit[at] + t * errors[at];
    }
    return [lower, upper];
  };
  const [confidenceLower, confidenceUpper] = bounds(standardErrors);
  const confidence = { fit, standardErrors, confidenceLower, confidenceUpper };
  if (counts.blocked || (counts.weighted && !weights)) return confidence;

  const spreads = new Float64Array(fit.length);
  for (let row = 0, at = 0; row < x.rows; row++) {
    const root = weights ? Math.sqrt(weightAt(weights, row)) : 1;
    for (let o = 0; o < q; o++, at++) spreads[at] = hypot(standardErrors[at], sigmas[o] / root);
  }
  const [predictionLower, predictionUpper] = bounds(spreads);
  return { ...confidence, predictionLower, predictionUpper };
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
