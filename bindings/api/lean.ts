// gramfit/lean: `fit` and `lstsq` without formulas, absorbed effects or robust errors, for a smaller bundle.

import type { Data, Predictors, StridedArray } from "../data/types.js";
import type { Statistic } from "../inference/statistic.js";
import { fitClassical } from "../solvers/linear/solve.js";
import { constraining } from "./constraints.js";
import { fitInMemory } from "./in-memory.js";
import {
  checkFitOptions,
  type Defaults,
  FIT_OPTIONS,
  type FitOptions,
  LSTSQ_DEFAULTS,
  readBatch,
  readClassicalStrategy,
  readSpecification,
} from "./options.js";
import type { ColumnOverloads } from "./overloads.js";
import type { Fit } from "./result.js";

export type LeanOptions = Omit<FitOptions, "standardErrors" | "penalty" | "bounds" | "constraints">;

export interface LeanFitter extends ColumnOverloads<
  LeanOptions,
  Fit<number>,
  Fit<Float64Array>,
  Fit<Statistic>
> {
  (x: Predictors, y: StridedArray, options?: LeanOptions): Fit;
}

function fitData(
  xName: string,
  x: unknown,
  y: unknown,
  options: unknown,
  defaults?: Defaults,
): Fit {
  const {
    absorb,
    penalty,
    standardErrors = "classical",
  } = (options ?? {}) as Record<string, unknown>;
  const lacking =
    (typeof x === "string" && "a formula") ||
    (absorb !== undefined && "absorb") ||
    (penalty !== undefined && "penalty") ||
    constraining((options ?? {}) as Record<string, unknown>) ||
    (standardErrors !== "classical" && "standardErrors");
  if (lacking) throw new TypeError(`for ${lacking}, import from "gramfit", not "gramfit/lean"`);
  const given = checkFitOptions(options, FIT_OPTIONS);
  const specification = readSpecification(given, defaults);
  const strategy = readClassicalStrategy(given, defaults);
  const batch = readBatch(xName, x, y, given);
  return fitInMemory({ specification, strategy, batch }, fitClassical);
}

/** Fits y to a combination of basis functions of x, by weighted least squares. */
export const fit = ((x: Predictors, y: Data, options?: LeanOptions): Fit =>
  fitData("x", x, y, options)) as LeanFitter;

/** Minimises ‖y − Fβ‖, with the shortest β if several do. */
export const lstsq = ((F: Data, y: Data, options?: LeanOptions): Fit =>
  fitData("F", F, y, options, LSTSQ_DEFAULTS)) as LeanFitter;
