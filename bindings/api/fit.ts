import { scoped } from "../core/workspace.js";
import type { Column, Data, Matrix, Predictors, StridedArray } from "../data/types.js";
import { linear } from "../design/bases/linear.js";
import type { Statistic } from "../inference/statistic.js";
import { run } from "../passes/pass.js";
import { Reader } from "../passes/tiles/reader.js";
import { fitRows } from "../solvers/linear/solve.js";
import { fitLine } from "./line.js";
import {
  type Arguments,
  checkFitOptions,
  FIT_OPTIONS,
  type FitOptions,
  type Pooling,
  pose,
  readArguments,
  type Separate,
} from "./options.js";
import { Fit } from "./result.js";

/** A function that fits. Its result's statistics are numbers unless separate outputs each have their own. */
export interface Fitter {
  /** The type of a strided array does not say whether it is a column. */
  (x: Predictors, y: StridedArray, options?: FitOptions): Fit;
  (x: Predictors, y: Column, options?: FitOptions): Fit<number>;
  (x: Predictors, y: Data, options: FitOptions & Pooling): Fit<number>;
  (x: Predictors, y: Matrix, options?: FitOptions & Separate): Fit<Float64Array>;
  (x: Predictors, y: Data, options?: FitOptions): Fit<Statistic>;
}

function fitData(xName: string, x: unknown, y: unknown, options: Record<string, unknown>): Fit {
  const given = readArguments(xName, x, y, options);
  return fitLine(given.specification, given.strategy, given.batch) ?? fitAny(given);
}

function fitAny(given: Arguments): Fit {
  const { design, batch, strategy } = pose(given);
  return Fit.of(
    scoped(() => run(fitRows(design, batch.x.rows, strategy), new Reader(design, batch))),
  );
}

/**
 * Fits y to a combination of basis functions of x by weighted least squares.
 *
 * @example
 * fit([1, 2, 3], [2, 3, 7]).coefficients; // [-1, 2.5]
 */
export const fit = ((x: Predictors, y: Data, options?: FitOptions): Fit =>
  fitData("x", x, y, checkFitOptions(options, FIT_OPTIONS))) as Fitter;

/** Minimises ‖y − Fβ‖, with the shortest β if several do. This is `fit` with other defaults. */
export const lstsq = ((F: Data, y: Data, options?: FitOptions): Fit => {
  const given = checkFitOptions(options, FIT_OPTIONS);
  const { basis = linear(), rankDeficient = "minimum-norm" } = given;
  return fitData("F", F, y, { ...given, basis, rankDeficient });
}) as Fitter;
