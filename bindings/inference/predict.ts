import { type Batch, makeBatch } from "../data/batch.js";
import { readRowOrTable } from "../data/forms.js";
import type { Design } from "../design/design.js";
import { ask, runOn } from "../passes/pass.js";
import { predictionPass } from "../passes/prediction.js";
import type { Estimate } from "../passes/tiles/fitted-values.js";
import { type Solution, varianceFactor } from "../solvers/linear/report.js";

export function estimateOf(solution: Solution): Estimate {
  const { preconditioner, working, coefficients, nullVectors } = solution;
  return {
    preconditioner,
    working,
    coefficients,
    nullVectors,
    varianceFactor: varianceFactor(solution),
    selectedInverse: solution.sparse?.selectedInverse ?? null,
  };
}

/** New rows of x, with the columns that a design reads. */
export function readNewRows(design: Design, x: unknown): Batch {
  const batch = makeBatch(readRowOrTable("x", x, design.predictors), null);
  return batch.x.rows > 0 ? design.select(batch) : batch;
}

/** The model's values at x, n×q. */
export function predict(solution: Solution, x: unknown): Float64Array {
  const { design } = solution.preconditioner;
  const batch = readNewRows(design, x);
  if (batch.x.rows === 0) return new Float64Array();
  return runOn(design, batch, ask(predictionPass, estimateOf(solution))).state.fitted;
}
