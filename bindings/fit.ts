import { linear } from "./basis/linear.js";
import { checkNotEmpty, makeBatch } from "./data/batch.js";
import { readTable } from "./data/forms.js";
import type { Column, Data, Matrix } from "./data/types.js";
import { layoutOf, Model } from "./model/model.js";
import {
  checkFitOptions,
  type FitOptions,
  MODEL_OPTIONS,
  type Pooling,
  readSpecification,
  readStrategy,
  type Separate,
  WEIGHT_OPTIONS,
} from "./options.js";
import { Fit } from "./result/fit.js";
import { reduce } from "./solve/reduce.js";
import { solve } from "./solve/solve.js";
import { Reader } from "./tiles/reader.js";
import { scoped } from "./wasm/workspace.js";

/** A function that fits. Its result's statistics are numbers unless separate outputs each have their own. */
export interface Fitter {
  (x: Data, y: Column, options?: FitOptions): Fit<number>;
  (x: Data, y: Data, options: FitOptions & Pooling): Fit<number>;
  (x: Data, y: Matrix, options?: FitOptions & Separate): Fit<Float64Array>;
  (x: Data, y: Data, options?: FitOptions): Fit;
}

const KNOWN = [...MODEL_OPTIONS, ...WEIGHT_OPTIONS];

function fitData(xName: string, x: unknown, y: unknown, options: Record<string, unknown>): Fit {
  const specification = readSpecification(options);
  const strategy = readStrategy(options);
  const batch = checkNotEmpty(makeBatch(readTable(xName, x), readTable("y", y), options));
  const model = new Model(specification, layoutOf(batch));
  return scoped(() => {
    const reader = new Reader(model, batch);
    return new Fit(solve(reduce(reader, strategy), strategy, reader));
  });
}

/**
 * Fits y to a combination of basis functions of x by weighted least squares.
 *
 * @example
 * fit([1, 2, 3], [2, 3, 7]).coefficients; // [-1, 2.5]
 */
export const fit = ((x: Data, y: Data, options?: FitOptions): Fit =>
  fitData("x", x, y, checkFitOptions(options, KNOWN))) as Fitter;

/** Minimises ‖y − Fβ‖, with the shortest β if several do. This is `fit` with other defaults. */
export const lstsq = ((F: Data, y: Data, options?: FitOptions): Fit => {
  const given = checkFitOptions(options, KNOWN);
  const { basis = linear(), rankDeficient = "minimum-norm" } = given;
  return fitData("F", F, y, { ...given, basis, rankDeficient });
}) as Fitter;
