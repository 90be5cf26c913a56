import { scoped } from "../core/workspace.js";
import { readTable } from "../data/forms.js";
import type { Data, Predictors, StridedArray } from "../data/types.js";
import { linear } from "../design/bases/linear.js";
import type { Statistic } from "../inference/statistic.js";
import { run } from "../passes/pass.js";
import { Reader } from "../passes/tiles/reader.js";
import { fitRows } from "../solvers/linear/solve.js";
import { fitSmall, isShort } from "../solvers/small/solve.js";
import { translate } from "./formula.js";
import { type AbsorbOptions, fitAbsorbing } from "./absorb.js";
import {
  checkFitOptions,
  type Defaults,
  FIT_OPTIONS,
  type FitOptions,
  pose,
  readArguments,
} from "./options.js";
import type { Overloads } from "./overloads.js";
import { Fit } from "./result.js";

/** A function that fits. Its result's statistics are numbers unless separate outputs each have their own. */
export interface Fitter extends Overloads<
  FitOptions & AbsorbOptions,
  Fit<number>,
  Fit<Float64Array>,
  Fit<Statistic>
> {
  /** The type of a strided array does not say whether it is a column. */
  (x: Predictors, y: StridedArray, options?: FitOptions & AbsorbOptions): Fit;
}

const OPTIONS = [...FIT_OPTIONS, "absorb"];

function fitData(
  xName: string,
  first: unknown,
  second: unknown,
  options: unknown,
  defaults?: Defaults,
): Fit {
  const [x, y, given] = translate(first, second, checkFitOptions(options, OPTIONS));
  if (given.absorb !== undefined)
    return Fit.of(fitAbsorbing(readTable(xName, x), y, given, defaults));
  const { design, batch, strategy } = pose(readArguments(xName, x, y, given, defaults));
  const { rows } = batch.x;
  return scoped(() => {
    const small = isShort(design, strategy, batch) && fitSmall(design, strategy, batch, 0, rows);
    if (small) return new Fit(design, small.estimates(), small.learned(), small);
    return Fit.of(run(fitRows(design, rows, strategy), new Reader(design, batch)));
  });
}

/**
 * Fits a formula to data, or y to a combination of basis functions of x, by weighted least squares.
 *
 * @example
 * fit("log(price) ~ log(carat) * cut", diamonds);
 * fit([1, 2, 3], [2, 3, 7]).coefficients; // [-1, 2.5]
 */
export const fit = ((x: Predictors, y: Data, options?: FitOptions): Fit =>
  fitData("x", x, y, options)) as Fitter;

const LSTSQ_DEFAULTS: Defaults = { basis: /* @__PURE__ */ linear(), rankDeficient: "minimum-norm" };

/** Minimises ‖y − Fβ‖, with the shortest β if several do. This is `fit` with other defaults. */
export const lstsq = ((F: Data, y: Data, options?: FitOptions): Fit =>
  fitData("F", F, y, options, LSTSQ_DEFAULTS)) as Fitter;
