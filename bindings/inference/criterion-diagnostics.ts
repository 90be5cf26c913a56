// Diagnostics under a loss or a family.

import type { Batch } from "../data/batch.js";
import { listingPass } from "../passes/listing.js";
import { ask, runOn } from "../passes/pass.js";
import { predictionPass } from "../passes/prediction.js";
import { ROW } from "../passes/reweighting.js";
import type { Solution } from "../solvers/linear/solution.js";
import type { Diagnostics } from "./diagnostics.js";
import { MeasuredRows } from "./measured-rows.js";
import { estimateOf } from "./predict.js";
import { compareCounts, otherData } from "./same-data.js";
import { asStatistic, type Statistic } from "./statistic.js";

/** A fit has converged far better than this, relatively, in its deviance or objective. */
const AGREEMENT = 1e-8;

/** As in R, a leverage this near to 1 is 1. */
const NEARLY_ONE = 1 - 1e-12;

/** Distances within this factor of the median one, or of the rounding of y, are those of rows that fit exactly. */
const EXACT = 1024;

/**
 * It refuses other rows than those that were fitted.
 *
 * @param data As the caller gave them, for any offset.
 */
export function diagnoseUnderCriterion<S extends Statistic>(
  solution: Solution,
  batch: Batch,
  data: unknown,
): Diagnostics<S> {
  const { preconditioner, criterion, figures, standardErrors } = solution;
  const { design } = preconditioner;
  const difference = compareCounts(solution, runOn(design, batch, ask(listingPass, {})).counts);
  if (difference) throw otherData(difference);
  const rows = new MeasuredRows(solution, batch);
  const prior = rows.list(ROW.w);
  const exact = figures?.scale === 0;
  if (!exact) checkSameMinimum(solution, rows, prior);
  const { weight, pearson, share } = rows.measures;
  const weights = exact ? exactRows(rows, prior) : weight && rows.list(weight);

  // Rows without weight have fitted values too, where their x allows it.
  const everyRow = { ...batch, weights: null, blocks: null, extras: null };
  const lenient = { lenient: true };
  const estimate = { ...estimateOf(solution), withVariances: !!pearson };
  const linear = runOn(design, everyRow, ask(predictionPass, estimate, lenient)).state;
  const unlessOmitted = (values: Float64Array): Float64Array =>
    values.map((value, at) => (Number.isNaN(prior[Math.floor(at / design.outputs)]) ? NaN : value));
  design.specification.frame?.addOffset(data, [linear.fitted], "any");

  const none = (length: number): Float64Array => new Float64Array(length).fill(NaN);
  const diagnostics = {
    fitted: unlessOmitted(criterion?.link?.mean(linear.fitted) ?? linear.fitted),
    residuals: unlessOmitted(linear.residuals),
    ...(weights && { weights }),
    leverage: none(prior.length),
    cooksDistance: none(prior.length),
    press: asStatistic<S>(design, [NaN]),
    hc3StandardErrors: none(standardErrors.length),
    residualCovariance: none(design.outputs ** 2),
  };
  if (!pearson || !weights) return diagnostics;

  const y = runOn(design, everyRow, ask(listingPass, {}, lenient)).state;
  const residuals = y.map((value, i) => value - diagnostics.fitted[i]);
  const pearsonResiduals = rows.list(pearson);
  const unit = 2 ** -preconditioner.weightExponent;
  const leverage = weights.map((w, i) => {
    const h = w && w * unit * linear.variances[i] * unit;
    return h > NEARLY_ONE ? 1 : h;
  });
  const divisor = (figures?.dispersion as number) * solution.parameters;
  return {
    ...diagnostics,
    residuals,
    devianceResiduals: rows
      .list(share)
      .map((own, i) => (own <= 0 ? 0 : Math.sqrt(own) * (pearsonResiduals[i] < 0 ? -1 : 1))),
    pearsonResiduals,
    leverage,
    cooksDistance: leverage.map((h, i) =>
      h < 1 ? h && ((pearsonResiduals[i] / (1 - h)) ** 2 * h) / divisor : NaN,
    ),
  };
}

const observed = (values: Float64Array, prior: Float64Array): Float64Array =>
  values.filter((_, i) => prior[i] > 0);

function checkSameMinimum({ figures }: Solution, rows: MeasuredRows, prior: Float64Array): void {
  const name = figures?.deviance === undefined ? "objective" : "deviance";
  const { share, rounding } = rows.measures;
  const [found, slack] = [share, rounding].map((own) =>
    rows.total(observed(rows.list(own), prior)),
  );
  const expected = figures?.[name] as number;
  if (!(Math.abs(found - expected) <= AGREEMENT * expected + slack))
    throw otherData(`The fit had the ${name} ${expected}; these data have ${found}`);
}

/** As the scale falls to 0, the weights tend to 1 on the rows that fit exactly, and to 0 on the others. */
function exactRows(rows: MeasuredRows, prior: Float64Array): Float64Array {
  const distances = rows.list(rows.measures.distance);
  const sizes = rows.list(ROW.y).map((y, i) => Math.abs(y) * Math.sqrt(prior[i]));
  const [typical, size] = [distances, sizes].map((own) => observed(own, prior).sort());
  const middle = (typical.length - 1) >> 1;
  if (!(typical[middle] <= AGREEMENT * size[size.length - 1]))
    throw otherData("The fit went through most of its rows exactly, but not through these");
  const reach = EXACT * Math.max(typical[middle], 8 * Number.EPSILON * size[middle]);
  return distances.map((own, i) => (prior[i] > 0 ? Number(own <= reach) : prior[i]));
}
