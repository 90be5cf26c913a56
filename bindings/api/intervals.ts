import { checkLevel, checkOptions } from "../core/checks.js";
import { makeBatch } from "../data/batch.js";
import type { Column, NewRows } from "../data/types.js";
import { type Intervals, intervalsAt } from "../inference/intervals.js";
import { readNewRows } from "../inference/predict.js";
import { Fit } from "./result.js";

export interface IntervalOptions {
  /** 0.95 by default. */
  readonly level?: number;
  /** The precision weights of the new observations. */
  readonly weights?: Column;
}

/** Predictions at new rows with their uncertainty, by Student's t. */
export function intervals(fit: Fit, newX: NewRows, options?: IntervalOptions): Intervals {
  const solution = Fit.solutionOf(fit);
  const given = checkOptions("intervals()'s options", options, ["level", "weights"]);
  const level = checkLevel(given.level);
  const { x } = readNewRows(solution.preconditioner.design, newX);
  return intervalsAt(solution, makeBatch(x, null, given), level);
}
