// Cross-validation under a loss or a family, whose folds have no factors to merge.

import { innerProduct, total } from "../core/arrays.js";
import { tabulate } from "../core/numbers.js";
import { TILE_ROWS } from "../core/panel.js";
import { spreadOverFolds } from "../core/tile-ops.js";
import { allocate, integers, scoped } from "../core/workspace.js";
import type { Batch } from "../data/batch.js";
import { readTable } from "../data/forms.js";
import type { Design } from "../design/design.js";
import { findObserved } from "../passes/observed.js";
import { checkFoldSizes } from "../passes/partition.js";
import { ask, type Pass, run, runOn, runPass } from "../passes/pass.js";
import { predictionPass } from "../passes/prediction.js";
import { samplePass } from "../passes/sample.js";
import { statisticsPass } from "../passes/statistics.js";
import { Reader } from "../passes/tiles/reader.js";
import type { Strategy } from "../solvers/linear/reduction.js";
import type { Solution } from "../solvers/linear/solution.js";
import { fitRows } from "../solvers/linear/solve.js";
import { type CrossValidation, withoutFold } from "./cross-validation.js";
import { MeasuredRows } from "./measured-rows.js";
import { estimateOf } from "./predict.js";

/** @internal */
export function refitFolds(
  design: Design,
  batch: Batch,
  strategy: Strategy,
  folds: number,
  labels: Int32Array | null,
): CrossValidation<number> {
  const foldOf = assignFolds(design, batch, folds, labels);
  const foldSizes = new Float64Array(folds);
  for (const fold of foldOf) if (fold >= 0) foldSizes[fold]++;
  checkFoldSizes(foldSizes);

  const weights = new Float64Array(foldOf.length).map((_, row) =>
    foldOf[row] < 0 ? 0 : (batch.weights?.number(row, 0) ?? 1),
  );
  const only = (keeps: (fold: number) => boolean): Batch => {
    const own = weights.map((weight, row) => (keeps(foldOf[row]) ? weight : 0));
    return { ...batch, weights: readTable("weights", own) };
  };
  const scores = tabulate(folds, (fold) => {
    const [training, heldOut] = [only((own) => own !== fold), only((own) => own === fold)];
    const solution = withoutFold(fold, () => refit(design, batch, training, strategy));
    return score(solution, heldOut);
  });

  const scored = total(scores.map(({ count }) => count));
  const name = strategy.criterion?.option === "family" ? "Deviance" : "Loss";
  return {
    meanSquaredError: total(scores.map(({ squares }) => squares)) / scored,
    foldErrors: Float64Array.from(scores, ({ squares, count }) => squares / count),
    [`mean${name}`]: total(scores.map(({ loss, count }) => count && loss * count)) / scored,
    [name === "Loss" ? "foldLosses" : "foldDeviances"]: Float64Array.from(
      scores,
      ({ loss }) => loss,
    ),
    foldSizes,
    inestimable: total(foldSizes) - scored,
  };
}

/** Each row's fold, as `partitionPass` has it, or −1 if it is no observation. */
function assignFolds(
  design: Design,
  batch: Batch,
  folds: number,
  labels: Int32Array | null,
): Int32Array {
  const observed = findObserved(design, batch);
  return scoped(() => {
    const list = allocate(TILE_ROWS);
    let before = 0;
    return new Int32Array(batch.x.rows).map((_, row) => {
      if (observed?.[row] === 0) return -1;
      if (labels) return labels[row];
      if (before % TILE_ROWS === 0) spreadOverFolds(TILE_ROWS, before, folds, list);
      return integers[list / 4 + (before++ % TILE_ROWS)];
    });
  });
}

/** The passes that a basis learns its knots and domain from read all the rows, so that every fold has the same terms. */
function refit(design: Design, all: Batch, training: Batch, strategy: Strategy): Solution {
  const learning: Pass<never, unknown>[] = [statisticsPass, samplePass];
  return scoped(() => {
    const whole = new Reader(design, all);
    return run(
      fitRows(design, all.x.rows, strategy),
      new Reader(design, training),
      (request, own) => runPass(request, learning.includes(request.pass) ? whole : own),
    );
  });
}

/** Of the rows that the fit can predict: their number, their sum of squares, and their mean loss or else the largest. */
function score(solution: Solution, batch: Batch): Record<"count" | "squares" | "loss", number> {
  const { design } = solution.preconditioner;
  const { fitted } = runOn(design, batch, ask(predictionPass, estimateOf(solution))).state;
  const rows = new MeasuredRows(solution, batch);
  const { distance, share, unit = 1, largest } = rows.measures;
  const [distances, shares] = [distance, share].map((own) =>
    rows.list(own).filter((_, row) => !Number.isNaN(fitted[row * design.outputs])),
  );
  const count = shares.length;
  return {
    count,
    squares: innerProduct(distances, distances),
    loss: count > 0 ? (unit && unit * rows.total(shares)) / (largest ? 1 : count) : NaN,
  };
}
