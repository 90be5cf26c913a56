import { checkChoice, checkInteger } from "../checks.js";
import { isList } from "../data/table.js";
import type { Column, Data, Matrix, Predictors } from "../data/types.js";
import { count, NumericalError, show } from "../errors.js";
import { householder, merge } from "../fold/folds.js";
import { feedBatch } from "../fold/pass.js";
import type { Triangle } from "../fold/triangle.js";
import { checkState } from "../limits.js";
import { tabulate, timesPowerOfTwo } from "../numbers.js";
import {
  checkFitOptions,
  FIT_OPTIONS,
  type FitOptions,
  type Pooling,
  pose,
  readArguments,
  type Separate,
} from "../options.js";
import { asStatistic, type Statistic } from "../result/fit.js";
import { Pool } from "../solve/pool.js";
import { reduce } from "../solve/reduce.js";
import { finalReduction, type Folded, type Strategy } from "../solve/reduction.js";
import { solve } from "../solve/solve.js";
import { answer, run } from "../solve/task.js";
import { Reader } from "../tiles/reader.js";
import { scoped } from "../wasm/workspace.js";
import { Dealer, type Partition } from "./dealer.js";

export interface CrossValidationOptions extends FitOptions {
  /** How many folds, 10 by default. Or each row's fold, numbered from 0. */
  readonly folds?: number | ArrayLike<number>;
  readonly method?: "auto" | "qr";
  readonly refine?: "auto" | false;
}

export interface CrossValidation<S extends Statistic = Statistic> {
  /** The mean of rᵀWr over the observations, each predicted from the other folds. */
  readonly meanSquaredError: S;
  /** The same within each fold. For separate outputs it is folds×q, row-major. */
  readonly foldErrors: Float64Array;
  /** How many observations each fold has. */
  readonly foldSizes: Float64Array;
}

/** Estimates the error on unseen rows. It reads the data once, and fits and scores every fold from triangles. */
export function crossValidate(
  x: Predictors,
  y: Column,
  options?: CrossValidationOptions,
): CrossValidation<number>;
export function crossValidate(
  x: Predictors,
  y: Data,
  options: CrossValidationOptions & Pooling,
): CrossValidation<number>;
export function crossValidate(
  x: Predictors,
  y: Matrix,
  options?: CrossValidationOptions & Separate,
): CrossValidation<Float64Array>;
export function crossValidate(
  x: Predictors,
  y: Data,
  options?: CrossValidationOptions,
): CrossValidation;
export function crossValidate(
  x: Predictors,
  y: Data,
  options?: CrossValidationOptions,
): CrossValidation {
  const given = checkFitOptions(options, [...FIT_OPTIONS, "folds"]);
  checkChoice("method in crossValidate()", given.method ?? "auto", ["auto", "qr"]);
  checkChoice("refine in crossValidate()", given.refine ?? "auto", ["auto", false]);
  const { model, batch, strategy: asked } = pose(readArguments("x", x, y, given));
  const strategy: Strategy = { ...asked, method: "qr", refine: false };
  const partition = readPartition(given.folds ?? 10, batch.x.rows);
  const width = model.unknowns + model.responses;
  checkState(
    partition.folds * width * Math.max(width, 64),
    count(partition.folds, "fold"),
    "Use fewer folds, or the press of diagnose().",
  );

  // The solver chooses a frame as for any fit, but its pass over all the rows is dealt out on the way.
  let triangles: Triangle[] = [];
  let [foldSizes, dimensions]: Float64Array[] = [];
  const respond: typeof answer = (request, reader) => {
    if (request.kind !== "fold" || request.spans) return answer(request, reader);
    return scoped(() => {
      const dealer = new Dealer(request.frame, reader, partition);
      const pass = feedBatch(
        request.frame,
        reader,
        (rows, panel) => dealer.take(rows, panel),
        request,
      );
      [triangles, foldSizes, dimensions] = [dealer.triangles(), dealer.sizes, dealer.dimensions];
      return { ...pass, triangle: triangles.reduce(together) };
    });
  };
  const whole = scoped(() =>
    run(reduce(model, batch.x.rows, strategy), new Reader(model, batch), respond),
  );
  const { frame, census } = whole;
  const { observations } = census;
  if (foldSizes.includes(0)) {
    throw new RangeError(
      `fold ${foldSizes.indexOf(0)} of ${partition.folds} gets none of the ${count(observations, "observation")}`,
    );
  }

  const sums = allButEach(triangles).map((triangle, fold) => {
    const rest = {
      ...census,
      observations: observations - foldSizes[fold],
      dimensions: census.dimensions - dimensions[fold],
    };
    try {
      return heldOutSquares(
        { fold: householder, frame, triangle, census: rest },
        triangles[fold],
        strategy,
      );
    } catch (error) {
      throw error instanceof NumericalError
        ? new NumericalError(`without fold ${fold}, ${error.message}`, error.column)
        : error;
    }
  });
  const totals = sums[0].map((_, k) =>
    sums.reduce((total, own) => total + own[k] / observations, 0),
  );
  return {
    meanSquaredError: asStatistic(model, totals),
    foldErrors: Float64Array.from(
      sums.flatMap((own, fold) => own.map((sum) => sum / foldSizes[fold])),
    ),
    foldSizes,
  };
}

function readPartition(folds: unknown, rows: number): Partition {
  const labels = isList(folds)
    ? Int32Array.from(folds, (label, row) => {
        if (Number.isInteger(label) && (label as number) >= 0 && (label as number) < rows)
          return label as number;
        throw new RangeError(
          `folds[${row}] must be an integer that numbers the folds from 0, got ${show(label)}`,
        );
      })
    : null;
  if (labels && labels.length !== rows)
    throw new RangeError(`folds must have ${count(rows, "row")} like x, got ${labels.length}`);
  const number = checkInteger(
    "the number of folds",
    labels ? labels.reduce((most, label) => Math.max(most, label + 1), 0) : folds,
    2,
  );
  if (number > rows)
    throw new RangeError(
      `there cannot be more folds than the ${count(rows, "row")}, got ${number}`,
    );
  return { folds: number, labels };
}

const together = (a: Triangle, b: Triangle): Triangle => merge(householder, a, b);

/** For each triangle, all the others merged: those before it with those after it. */
function allButEach(triangles: readonly Triangle[]): Triangle[] {
  const running = (list: readonly Triangle[]): Triangle[] => {
    let sum: Triangle | undefined;
    return list.map((triangle) => (sum = sum ? together(sum, triangle) : triangle));
  };
  const upTo = running(triangles);
  const from = running([...triangles].reverse()).reverse();
  return tabulate(triangles.length, (k) =>
    [upTo[k - 1], from[k + 1]].filter(Boolean).reduce(together),
  );
}

/** Fits the rows of one triangle, and returns the sums of squares that this leaves on those of another. */
function heldOutSquares(training: Folded, test: Triangle, strategy: Strategy): number[] {
  const { working } = run(solve(finalReduction(training, strategy), strategy, false));
  const pool = new Pool(training.frame);
  return pool
    .squares(test.misfit(working))
    .map((sum, k) => timesPowerOfTwo(sum, 2 * pool.exponents[k]));
}
