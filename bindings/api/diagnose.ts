import { checkOptions } from "../core/checks.js";
import { checkNotEmpty, makeBatch, WEIGHT_OPTIONS } from "../data/batch.js";
import { readTable } from "../data/forms.js";
import type { Data, Predictors } from "../data/types.js";
import { diagnoseRows, type Diagnostics } from "../inference/diagnostics.js";
import type { Statistic } from "../inference/statistic.js";
import type { WeightOptions } from "./options.js";
import { Fit } from "./result.js";

/** Goes over the data of a fit again, which must come with the same weights, to see how each row bears on it. */
export function diagnose<S extends Statistic>(
  fit: Fit<S>,
  x: Predictors,
  y: Data,
  options?: WeightOptions,
): Diagnostics<S> {
  const solution = Fit.solutionOf(fit);
  const { design } = solution.preconditioner;
  const weighting = checkOptions("diagnose()'s options", options, WEIGHT_OPTIONS);
  const batch = design.select(
    checkNotEmpty(
      makeBatch(
        readTable("x", x, design.predictors),
        readTable("y", y, design.layout.outputs),
        weighting,
      ),
    ),
  );
  if (batch.blocks && !solution.counts.blocked)
    throw new RangeError("diagnose() was given weightBlocks, but the fit had none");
  return diagnoseRows(solution, batch);
}
