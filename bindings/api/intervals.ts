import { checkLevel, checkOptions } from "../core/checks.js";
import { makeBatch } from "../data/batch.js";
import { NamedData } from "../data/named.js";
import type { Column, NewRows } from "../data/types.js";
import { refuseAbsorbed } from "../inference/effects.js";
import { type Intervals, intervalsAt, throughLink } from "../inference/intervals.js";
import { readNewRows, readScale } from "../inference/predict.js";
import { checkSharedFactor } from "../solvers/linear/solution.js";
import { Fit } from "./result.js";

export interface IntervalOptions {
  /** 0.95 by default. */
  readonly level?: number;
  /** The precision weights of the new observations. For a formula, it may name a column. */
  readonly weights?: Column | string;
  /** With a `family`, `"link"` gives everything on the scale of the linear predictor. */
  readonly type?: "response" | "link";
}

/** Predictions at new rows with their uncertainty, by the distribution of the fit's own tests. */
export function intervals(fit: Fit, newX: NewRows, options?: IntervalOptions): Intervals {
  const solution = checkSharedFactor("intervals()", Fit.solutionOf(fit));
  refuseAbsorbed("intervals()", solution);
  const given = checkOptions("intervals()'s options", options, ["level", "weights", "type"]);
  const level = checkLevel(given.level);
  const { criterion } = solution;
  const link = readScale(given.type) === "response" && criterion?.link;
  if (criterion && given.weights !== undefined) {
    throw new TypeError(
      `weights are for prediction bounds, which a fit with a ${criterion.option} does not have`,
    );
  }
  const { design } = solution.preconditioner;
  const { x } = readNewRows(design, newX);
  const named = design.specification.frame && typeof given.weights === "string";
  const weights = named ? new NamedData(newX).column(given.weights as string) : given.weights;
  const result = intervalsAt(solution, makeBatch(x, null, { weights }), level);
  design.specification.frame?.addOffset(
    newX,
    Object.values(result).filter((own) => own !== result.standardErrors),
    design.specification.missing,
  );
  return link ? throughLink(link, result) : result;
}
