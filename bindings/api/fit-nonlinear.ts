import type { Data, DataFrame, Predictors } from "../data/types.js";
import { fitOneCurve } from "../solvers/nonlinear/in-memory.js";
import { CURVE_OPTIONS, type CurveOptions, readPlan, translateCurve } from "./curves.js";
import { checkFitOptions, type FormulaOptions, pose, readArguments } from "./options.js";
import { Fit } from "./result.js";

/**
 * Fits a model that is not linear in its parameters, by least squares or a `loss`. It returns a local minimum, or throws a
 * `NumericalError` that has the last `parameters`.
 *
 * @example
 * fitNonlinear("y ~ a * exp(-k * t) + c", run, { start: { k: 1 } });
 * fitNonlinear(x, y, { model: logistic() });
 */
export function fitNonlinear<Name extends string>(
  formula: string,
  data: DataFrame,
  options?: FormulaOptions<CurveOptions<Name>>,
): Fit<number>;
export function fitNonlinear<Name extends string>(
  x: Predictors,
  y: Data,
  options: CurveOptions<Name>,
): Fit<number>;
export function fitNonlinear(first: unknown, second: unknown, options?: unknown): Fit<number> {
  const [x, y, given] = translateCurve(first, second, checkFitOptions(options, CURVE_OPTIONS));
  const posed = pose(readArguments("x", x, y, given));
  const plan = readPlan(given, posed, second);
  return Fit.of(fitOneCurve(posed.design, plan, posed.batch));
}
