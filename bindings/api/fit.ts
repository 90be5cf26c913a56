import { readTable } from "../data/forms.js";
import type { Data, Predictors, StridedArray } from "../data/types.js";
import type { Statistic } from "../inference/statistic.js";
import { fitRows } from "../solvers/linear/solve.js";
import { translate } from "./formula.js";
import { type AbsorbOptions, fitAbsorbing } from "./absorb.js";
import { CRITERION_OPTIONS, type CriterionOptions } from "./criteria.js";
import { fitInMemory } from "./in-memory.js";
import {
  checkFitOptions,
  type Defaults,
  FIT_OPTIONS,
  type FitOptions,
  LSTSQ_DEFAULTS,
  readArguments,
} from "./options.js";
import type { Overloads } from "./overloads.js";
import { Fit } from "./result.js";

/** A function that fits. Its result's statistics are numbers unless separate outputs each have their own. */
export interface Fitter extends Overloads<
  FitOptions & AbsorbOptions & CriterionOptions,
  Fit<number>,
  Fit<Float64Array>,
  Fit<Statistic>
> {
  /** The type of a strided array does not say whether it is a column. */
  (x: Predictors, y: StridedArray, options?: FitOptions & AbsorbOptions & CriterionOptions): Fit;
}

const OPTIONS = [...FIT_OPTIONS, ...CRITERION_OPTIONS, "absorb"];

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
  return fitInMemory(readArguments(xName, x, y, given, defaults), fitRows);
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

/** Minimises ‖y − Fβ‖, with the shortest β if several do. This is `fit` with other defaults. */
export const lstsq = ((F: Data, y: Data, options?: FitOptions): Fit =>
  fitData("F", F, y, options, LSTSQ_DEFAULTS)) as Fitter;
