import { show } from "../core/errors.js";
import { hypot, tabulate } from "../core/numbers.js";
import { type Batch, makeBatch } from "../data/batch.js";
import type { Table } from "../data/table.js";
import { ask, runOn } from "../passes/pass.js";
import { type Predicting, predictionPass, type Predictions } from "../passes/prediction.js";
import { type Meat, movesOf } from "../solvers/linear/meat.js";
import { isPenalised, type Solution, varianceFactor } from "../solvers/linear/solution.js";
import type { SparseCovariance } from "../solvers/linear/sparse-covariance.js";
import type { Link } from "../solvers/reweighted/families/link.js";
import { freedomOf, isSandwich, noiseOf, unitOf } from "./combinations.js";
import { criticalT } from "./distributions.js";
import { estimateOf } from "./predict.js";
import { selectedSandwich } from "./sparse-sandwich.js";

/** Each array is n×q, row-major. A row that cannot be estimated is NaN. Under ridge or the lasso, which bias the fit, the bounds are NaN. */
export interface Intervals {
  readonly fit: Float64Array;
  /** Of the fitted values. */
  readonly standardErrors: Float64Array;
  /** Bounds on the model's true value. */
  readonly confidenceLower: Float64Array;
  readonly confidenceUpper: Float64Array;
  /** Bounds on a new observation. A weighted fit has them only if `weights` is given, and one with blocks, a loss or a family never. */
  readonly predictionLower?: Float64Array;
  readonly predictionUpper?: Float64Array;
}

/** @internal The deviation of an output's error at weight 1. */
export function sigmaOf(solution: Solution, output: number): number {
  const { metric } = solution.preconditioner.design.specification;
  return noiseOf(solution, output) * (metric?.deviations[output] ?? 1);
}

/** @internal */
export function intervalsAt(solution: Solution, { x, weights }: Batch, level: number): Intervals {
  const { preconditioner, counts } = solution;
  const { design } = preconditioner;
  const q = design.outputs;
  const evaluate = (estimate: Partial<Predicting>): Omit<Predictions, "residuals"> =>
    x.rows > 0
      ? runOn(
          design,
          makeBatch(x, null),
          ask(predictionPass, { ...estimateOf(solution), ...estimate }),
        ).state
      : { fitted: new Float64Array(), variances: new Float64Array() };
  const robust = isSandwich(solution);
  const { fitted: fit, variances } = evaluate({ withVariances: !robust });

  const units = tabulate(q, (o) =>
    robust ? 1 / preconditioner.outputs[o].scale : unitOf(solution, o),
  );
  // The covariance under a roughness penalty is Bayesian, and so allows for the bias.
  const biased = isPenalised(solution) && solution.penalty?.name !== "roughness";
  const t = biased ? NaN : criticalT(level, freedomOf(solution));
  const standardErrors = robust
    ? sandwichVariances(solution, fit.length, (own) => evaluate(own).variances)
    : variances;
  const bounds = (): Float64Array[] => tabulate(2, () => new Float64Array(fit.length));
  const [confidenceLower, confidenceUpper] = bounds();
  const confidence = { fit, standardErrors, confidenceLower, confidenceUpper };
  for (let o = 0; o < q; o++) boundMeans(o, q, t, units[o], confidence);
  if (solution.criterion || counts.blocked || (counts.weighted && !weights)) return confidence;

  const [predictionLower, predictionUpper] = bounds();
  const all = { ...confidence, predictionLower, predictionUpper };
  for (let o = 0; o < q; o++) boundObservations(o, q, t, sigmaOf(solution, o), weights, all);
  return all;
}

/** @internal From the link's scale to that of y. The bounds are mapped, and so stay in range. The errors are by the delta method. */
export function throughLink(link: Link, linear: Intervals): Intervals {
  const slopes = link.mean(linear.fit, 1);
  const [lower, upper] = link.span(linear.confidenceLower, linear.confidenceUpper);
  return {
    fit: link.mean(linear.fit),
    standardErrors: linear.standardErrors.map((own, at) => own * Math.abs(slopes[at])),
    confidenceLower: lower,
    confidenceUpper: upper,
  };
}

/** The variances of so many fitted values in working units, given a way to evaluate them for a covariance. */
function sandwichVariances(
  solution: Solution,
  values: number,
  evaluate: (estimate: Partial<Predicting>) => Float64Array,
): Float64Array {
  const { sparse, errors, preconditioner } = solution;
  const { unknowns: m, outputs: q, coupling } = preconditioner.design;
  const under = (
    varianceFactor: Float64Array,
    selectedInverse: Float64Array | null = null,
  ): Float64Array =>
    evaluate({
      withVariances: true,
      nullVectors: new Float64Array(),
      varianceFactor,
      selectedInverse,
    });
  const variancesUnder = (meat: Meat): Float64Array => {
    if ("band" in meat)
      return under(new Float64Array(), selectedSandwich(sparse as SparseCovariance, meat));
    const moves = movesOf(solution, meat.roots, varianceFactor(solution));
    const added = moves.length - meat.subtracted * m;
    const variances = under(moves.subarray(0, added));
    return meat.subtracted > 0
      ? under(moves.subarray(added)).map((part, at) => variances[at] - part)
      : variances;
  };

  const variances = new Float64Array(values).fill(NaN);
  errors?.meats.forEach((meat, v) => {
    if (!meat) return;
    const own = variancesUnder(meat);
    for (const output of coupling.outputsOf(v))
      for (let at = output; at < values; at += q) variances[at] = own[at];
  });
  return variances;
}

/** Turns one output's unscaled variances into standard errors, in place, and writes its confidence bounds. */
function boundMeans(output: number, q: number, t: number, unit: number, out: Intervals): void {
  const { fit, standardErrors, confidenceLower, confidenceUpper } = out;
  for (let at = output; at < fit.length; at += q) {
    const value = fit[at];
    const error = Number.isNaN(value) ? value : Math.sqrt(standardErrors[at]) * unit;
    standardErrors[at] = error;
    confidenceLower[at] = value - t * error;
    confidenceUpper[at] = value + t * error;
  }
}

/** Writes the bounds on one output's new observations. */
function boundObservations(
  output: number,
  q: number,
  t: number,
  sigma: number,
  weights: Table | null,
  { fit, standardErrors, predictionLower, predictionUpper }: Required<Intervals>,
): void {
  for (let row = 0, at = output; at < fit.length; row++, at += q) {
    const noise = weights ? sigma / Math.sqrt(weightAt(weights, row)) : sigma;
    const reach = t * hypot(standardErrors[at], noise);
    predictionLower[at] = fit[at] - reach;
    predictionUpper[at] = fit[at] + reach;
  }
}

function weightAt(weights: Table, row: number): number {
  const weight = weights.number(row, 0);
  if (weight >= 0 && weight < Infinity) return weight;
  throw new RangeError(
    `weights[${row}] must be finite and non-negative, got ${show(weights.cell(row, 0))}`,
  );
}
