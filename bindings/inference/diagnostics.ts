import { tabulate, timesPowerOfTwo } from "../core/numbers.js";
import type { Batch } from "../data/batch.js";
import { SumsOfSquares } from "../design/sums-of-squares.js";
import { diagnosisPass } from "../passes/influence.js";
import { ask, runOn } from "../passes/pass.js";
import { predictionPass } from "../passes/prediction.js";
import type { Scatter } from "../passes/scatter.js";
import { selectsTerms, type Solution } from "../solvers/linear/solution.js";
import { errorsUnder, heteroskedastic, squaring } from "../solvers/linear/standard-errors.js";
import { estimateOf } from "./predict.js";
import { checkSameData } from "./same-data.js";
import { asStatistic, type Statistic } from "./statistic.js";

/**
 * Rows align with the input. One that was omitted is NaN, and one without weight has no influence. Under a loss
 * or a family, the figures that belong to least squares are NaN: the last three, and for a loss also the leverage and Cook's distance.
 */
export interface Diagnostics<S extends Statistic = Statistic> {
  /** n×q, row-major. */
  readonly fitted: Float64Array;
  /** y less the fitted values, without weights. */
  readonly residuals: Float64Array;
  /** Each row's final weight: ω, from 0 to 1, under `huber` and `bisquare`, and for a family the working weight, with the caller's in it. */
  readonly weights?: Float64Array;
  /** For a family, as R's `residuals` gives them. */
  readonly devianceResiduals?: Float64Array;
  readonly pearsonResiduals?: Float64Array;
  /** The trace of each observation's block of the hat matrix. They sum to the rank. */
  readonly leverage: Float64Array;
  /** n, or n×q for separate outputs. */
  readonly cooksDistance: Float64Array;
  /** The weighted sum of squares of the residuals that observations have when each is left out. */
  readonly press: S;
  /** Standard errors that allow the errors' variance to differ from row to row. Laid out like the coefficients. */
  readonly hc3StandardErrors: Float64Array;
  /** q×q: Σ w·r rᵀ over the degrees of freedom. Its inverse is the `metric` for a feasible generalised fit. */
  readonly residualCovariance: Float64Array;
}

/** @internal It refuses other rows than those that were fitted. */
export function diagnoseRows<S extends Statistic>(
  solution: Solution,
  batch: Batch,
): Diagnostics<S> {
  const { preconditioner, parameters } = solution;
  const { design } = preconditioner;
  const estimate = estimateOf(solution);
  // Cook's distance is eᵀHe over p·s².
  const { exponents } = new SumsOfSquares(preconditioner);
  const scales = Array.from(exponents, (exponent, sum) => {
    const s = timesPowerOfTwo(solution.residualStandardDeviation[sum], -exponent);
    return 1 / (parameters * design.coupling.members * s * s);
  });
  const args = squaring(solution, 2);
  const { state, counts } = runOn(
    design,
    batch,
    ask(diagnosisPass, { ...estimate, ...args, scales }),
  );
  const [scatter, influence] = state;
  checkSameData(solution, counts, influence);
  const meats = runOn(design, batch, heteroskedastic(solution, args, 1, influence.scores));

  const { fitted, residuals } = scatter;
  const { leverage, distances } = influence;
  if (counts.observations + counts.omitted < batch.x.rows) {
    // Rows without weight have fitted values too, where their x allows it.
    const everyRow = { ...batch, weights: null, blocks: null };
    const all = runOn(design, everyRow, ask(predictionPass, estimate, { lenient: true })).state;
    for (let at = 0; at < fitted.length; at++) {
      if (!Number.isNaN(fitted[at]) || Number.isNaN(leverage[Math.floor(at / design.outputs)]))
        continue;
      [fitted[at], residuals[at]] = [all.fitted[at], all.residuals[at]];
    }
  }

  // A row without leverage has no distance, even from an exact fit.
  scales.forEach((scale, sum) => {
    for (let row = 0; !Number.isFinite(scale) && row < leverage.length; row++)
      if (leverage[row] === 0) distances[row * scales.length + sum] = 0;
  });
  return {
    fitted,
    residuals,
    leverage,
    cooksDistance: distances,
    press: asStatistic(
      design,
      influence.press.map((sum, k) => timesPowerOfTwo(sum, 2 * exponents[k])),
    ),
    hc3StandardErrors: selectsTerms(solution)
      ? solution.standardErrors.slice()
      : errorsUnder(solution, meats),
    residualCovariance: residualCovariance(solution, scatter),
  };
}

/** Each pair is divided by the geometric mean of its outputs' degrees of freedom, as in systemfit. */
function residualCovariance(
  { preconditioner: { design }, parameters, aliased }: Solution,
  { scatter, pairs }: Scatter,
): Float64Array {
  const q = design.outputs;
  const isKept = new Float64Array(design.unknowns).fill(1);
  for (const k of aliased) isKept[k] = 0;
  const kept = tabulate(q, (o) => design.ownOf(o, isKept).filter(Boolean).length);
  const all = design.equations.reduce((sum, _, e) => sum + kept[e], 0);
  const left = kept.map((own, o) => 1 - ((parameters * own) / all || 0) / pairs[o * (q + 1)]);
  return scatter.map((_, at) => {
    const [a, b] = [Math.floor(at / q), at % q].sort((a, b) => a - b);
    return left[a] > 0 && left[b] > 0
      ? scatter[a * q + b] / (pairs[a * q + b] * Math.sqrt(left[a] * left[b]))
      : NaN;
  });
}
