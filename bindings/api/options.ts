import { checkChoice, checkOptions } from "../core/checks.js";
import { show } from "../core/errors.js";
import { RANK_TOLERANCE } from "../core/limits.js";
import { type Batch, checkNotEmpty, makeBatch, WEIGHT_OPTIONS } from "../data/batch.js";
import { readTable } from "../data/forms.js";
import type { Column, Data, WeightBlocks } from "../data/types.js";
import { Basis, checkBasis, type ScalarBasis, type VectorBasis } from "../design/bases/basis.js";
import { affine, linear } from "../design/bases/linear.js";
import { compile } from "../design/compile.js";
import type { Design, Specification } from "../design/design.js";
import { readMetric } from "../design/metric.js";
import { discoverLevels } from "../passes/levels.js";
import type { Strategy } from "../solvers/linear/reduction.js";
import { type ConstraintOptions, constraining, readConstraintOptions } from "./constraints.js";
import { withCriterion } from "./criteria.js";
import { type PenaltyOptions, readPenalty } from "./penalty.js";
import { readEstimator, type StandardErrors, withClusters } from "./standard-errors.js";

/** The options that belong to the model and its solution, rather than to particular rows. */
export interface ModelOptions extends PenaltyOptions, ConstraintOptions {
  /** The terms to fit. `affine()` by default. */
  readonly basis?: Basis;
  /** G, q×q and positive definite: the inverse of the covariance of the outputs' errors. */
  readonly metric?: Data;
  /** `"auto"` takes Cholesky's method where that is accurate enough, and Householder QR elsewhere. */
  readonly method?: "auto" | "qr" | "cholesky";
  /** Whether to refine the solution in double-double. `"auto"` with method `"auto"`, otherwise `false`. */
  readonly refine?: "auto" | boolean;
  /** What to do about a term that is a combination of earlier ones. `"drop"` by default. */
  readonly rankDeficient?: "drop" | "minimum-norm" | "error";
  /** How small a term's independent part must be, relatively, to count as none. 1e-14 by default. */
  readonly rankTolerance?: number;
  /** What to do about a row with NaN, null or undefined. `"error"` by default. */
  readonly missing?: "error" | "omit";
  /** λ ≥ 0 adds λ‖β‖², without the intercept, to the sum of squares. `"gcv"` chooses λ by generalised cross-validation. */
  // In an object that is held in a variable, "gcv" has the type string.
  readonly ridge?: number | "gcv" | (string & {});
  /** How the standard errors, and all that follows from them, are estimated. `"classical"` by default. */
  readonly standardErrors?: StandardErrors;
}

/** The options that come with the rows. */
export interface WeightOptions {
  /** A precision weight ≥ 0 for each row. Zero is the same as leaving the row out. */
  readonly weights?: Column;
  /** A symmetric positive semidefinite q×q weight for each row, in place of `metric`. */
  readonly weightBlocks?: WeightBlocks;
  /** The inverses of those: each row's positive definite covariance. An output of infinite variance is left out. */
  readonly covariances?: WeightBlocks;
}

/** Options that give each row a block. */
export type Blocked =
  { readonly weightBlocks: WeightBlocks } | { readonly covariances: WeightBlocks };

/** Options that give none. */
export interface Unblocked {
  readonly weightBlocks?: undefined;
  readonly covariances?: undefined;
}

export type FitOptions = ModelOptions & WeightOptions;

/** The same options beside a formula, which takes the place of the basis. Any that holds a column may name one. */
export type FormulaOptions<Options = FitOptions> = {
  readonly [K in keyof Options as K extends "basis" | "absorb" ? never : K]: K extends
    "weights" | "time" | "folds"
    ? Options[K] | string
    : Options[K];
};

/** Options under which the outputs share one residual sum of squares. */
export type Pooling = { readonly basis: VectorBasis } | { readonly metric: Data } | Blocked;

/** Options under which each output has its own. */
export interface Separate extends Unblocked {
  readonly basis?: ScalarBasis;
  readonly metric?: undefined;
}

/** @internal */
export const MODEL_OPTIONS = [
  "basis",
  "metric",
  "method",
  "refine",
  "rankDeficient",
  "rankTolerance",
  "missing",
  "ridge",
  "penalty",
  "bounds",
  "constraints",
  "standardErrors",
];

/** @internal */
export const FIT_OPTIONS = [...MODEL_OPTIONS, ...WEIGHT_OPTIONS];

/** @internal What differs between `fit` and `lstsq`. */
export interface Defaults {
  readonly basis: Basis;
  readonly rankDeficient: Strategy["rankDeficient"];
}

const FIT_DEFAULTS: Defaults = { basis: /* @__PURE__ */ affine(), rankDeficient: "drop" };

/** @internal */
export const LSTSQ_DEFAULTS: Defaults = {
  basis: /* @__PURE__ */ linear(),
  rankDeficient: "minimum-norm",
};

/** @internal */
export function checkNoAbsorb(absorb: unknown): void {
  if (absorb !== undefined)
    throw new TypeError("only fit() and lstsq() take absorb, or factors after | in a formula");
}

/** @internal */
export function checkFitOptions(
  options: unknown,
  known: readonly string[],
): Record<string, unknown> {
  if (options instanceof Basis)
    throw new TypeError("options must be an object, got a basis; write { basis: … }");
  for (const key of ["loss", "family"]) {
    if ((options as Record<string, unknown> | null)?.[key] !== undefined && !known.includes(key))
      throw new TypeError(
        `this call does not take ${key}. Use fit() from "gramfit", or fitStream() with a function.`,
      );
  }
  if (!known.includes("absorb")) checkNoAbsorb((options as { absorb?: unknown } | null)?.absorb);
  return checkOptions("options", options, known);
}

/** @internal */
export function readSpecification(
  options: Record<string, unknown>,
  defaults = FIT_DEFAULTS,
): Specification {
  const frame = options.frame as Specification["frame"];
  const {
    basis = frame?.formula.basis ?? defaults.basis,
    metric,
    missing = "error",
    ridge = 0,
  } = options;
  return {
    basis: checkBasis("basis", basis),
    metric: metric === undefined ? null : readMetric(metric),
    missing: checkChoice("missing", missing, ["error", "omit"] as const),
    penalised: ridge !== 0,
    smoothed: (options as PenaltyOptions).penalty?.name === "roughness",
    stacked: constraining(options) !== undefined,
    frame,
  };
}

/** @internal */
export function readStrategy(options: Record<string, unknown>, defaults?: Defaults): Strategy {
  return Object.assign(readClassicalStrategy(options, defaults), readConstraintOptions(options), {
    estimator: readEstimator(options),
    penalty: readPenalty(options),
  });
}

/** @internal The same without `standardErrors`. */
export function readClassicalStrategy(
  options: Record<string, unknown>,
  defaults = FIT_DEFAULTS,
): Strategy {
  const { method = "auto", rankTolerance = RANK_TOLERANCE } = options;
  const { rankDeficient = defaults.rankDeficient } = options;
  const { refine = method === "auto" ? "auto" : false, ridge = 0 } = options;
  if (ridge !== "gcv" && (typeof ridge !== "number" || !(ridge >= 0 && ridge < Infinity))) {
    throw new RangeError(
      `ridge must be a finite number of at least 0, or "gcv", got ${show(ridge)}`,
    );
  }
  if (typeof rankTolerance !== "number" || !(rankTolerance >= 0 && rankTolerance < 1)) {
    throw new RangeError(
      `rankTolerance must be at least 0 and below 1, got ${show(rankTolerance)}`,
    );
  }
  return {
    method: checkChoice("method", method, ["auto", "qr", "cholesky"] as const),
    refine: checkChoice("refine", refine, ["auto", true, false] as const),
    rankDeficient: checkChoice("rankDeficient", rankDeficient, [
      "drop",
      "minimum-norm",
      "error",
    ] as const),
    rankTolerance,
    ridge,
  };
}

/** @internal All the arguments of a fit to data in memory. */
export interface Arguments {
  readonly specification: Specification;
  readonly strategy: Strategy;
  readonly batch: Batch;
}

/** @internal */
export function readArguments(
  xName: string,
  x: unknown,
  y: unknown,
  options: Record<string, unknown>,
  defaults?: Defaults,
): Arguments {
  checkNoAbsorb(options.absorb);
  return withCriterion(
    options,
    withClusters(options, {
      specification: readSpecification(options, defaults),
      strategy: readStrategy(options, defaults),
      batch: readBatch(xName, x, y, options),
    }),
  );
}

/** @internal */
export function readBatch(
  xName: string,
  x: unknown,
  y: unknown,
  options: Record<string, unknown>,
): Batch {
  return checkNotEmpty(makeBatch(readTable(xName, x), readTable("y", y), options));
}

/** @internal The model that they pose, and the columns that it reads. */
export function pose({ specification, strategy, batch }: Arguments): {
  design: Design;
  batch: Batch;
  strategy: Strategy;
} {
  const design = discoverLevels(compile(specification, batch), batch);
  specification.frame?.checkFactors(design, batch.x.rows);
  return { design, batch: design.select(batch), strategy };
}
