import { type Fold, householder, reordering } from "../fold/folds.js";
import type { Triangle } from "../fold/triangle.js";
import type { Frame } from "../model/frame.js";
import type { Census } from "../model/census.js";
import { NoObservations, NumericalError } from "../errors.js";
import type { Model } from "../model/model.js";
import { tabulate } from "../numbers.js";
import { FOLD_ERROR } from "./accuracy.js";
import { decideRank, type Factor } from "./factor.js";

/** The options that decide how a problem is solved. */
export interface Strategy {
  readonly method: "auto" | "qr" | "cholesky";
  readonly refine: "auto" | boolean;
  readonly rankDeficient: "drop" | "minimum-norm" | "error";
  readonly rankTolerance: number;
  readonly ridge: number | "gcv";
}

/** Some rows, folded. */
export interface Folded {
  readonly fold: Fold;
  readonly frame: Frame;
  readonly triangle: Triangle;
  readonly census: Census;
}

/** The data, reduced to a triangle and factored. */
export interface Reduction {
  readonly method: Fold["method"];
  readonly frame: Frame;
  readonly census: Census;
  /** The coefficients whose fit was taken from the responses before they were folded. */
  readonly origin: Float64Array | null;
  /** In Householder form, before any column was dropped. */
  readonly triangle: Triangle;
  readonly factor: Factor;
}

/** Factors folded rows. Returns the column at which Cholesky's method stopped, if it did. */
export function tryReduction(
  folded: Folded,
  tolerance: number,
  origin: Float64Array | null = null,
): Reduction | number {
  const { fold, frame, census } = folded;
  const triangle = fold.factor(folded.triangle);
  if (typeof triangle === "number") return triangle;
  const factor = decideRank(triangle, { frame, tolerance, maxRank: census.dimensions });
  return { method: fold.method, frame, census, origin, triangle, factor };
}

/** The same for the last resort, whose failure is an error. */
export function finalReduction(folded: Folded, { rankTolerance, ridge }: Strategy): Reduction {
  const { observations, omitted } = folded.census;
  if (observations === 0) {
    const reason = omitted > 0 ? "has a missing value or no weight" : "has weight zero";
    throw new NoObservations(`a fit needs at least one observation, but every row ${reason}`);
  }
  const lifted = ridge !== 0 && folded.fold.method === "cholesky";
  const reduction = tryReduction(lifted ? lift(folded) : folded, rankTolerance);
  if (typeof reduction === "number") throw choleskyRefusal(folded.frame.model, reduction);
  if (!reduction.triangle.data.every(Number.isFinite)) {
    throw new NumericalError("the weighted data overflow double precision; rescale the weights");
  }
  return reduction;
}

/**
 * Rank is decided on the terms in the caller's order. Columns that were centred on a later constant
 * stay so if they lead to the same decision, and are uncentred if not.
 */
export function inCallersOrder(reduction: Reduction, tolerance: number): Reduction {
  const frame = reduction.frame.nested();
  if (frame === reduction.frame) return reduction;
  const triangle = reduction.triangle.afterSteps(reduction.frame.changeTo(frame));
  const factor = decideRank(triangle, { frame, tolerance, maxRank: reduction.census.dimensions });
  const same =
    String(factor.aliased) === String(reduction.factor.aliased) &&
    !frame.constants.some((k) => factor.aliased.includes(k));
  return same ? reduction : { ...reduction, frame, triangle, factor };
}

/** Raises a Gram matrix's diagonal by its rounding error, so that dependent columns live to be penalised. */
function lift(folded: Folded): Folded {
  const triangle = folded.triangle.copy();
  for (let k = 0; k < triangle.shape.unknowns; k++)
    triangle.data[triangle.index(k, k)] *= 1 + 16 * Number.EPSILON;
  return { ...folded, triangle };
}

export function choleskyRefusal(model: Model, column: number): NumericalError {
  return new NumericalError(
    `Cholesky cannot give 6 digits: ${model.describe(column)} is nearly a combination of ` +
      'earlier columns. Use method "auto" or "qr".',
    column,
  );
}

/** The frame in which to report a reduction's solution. */
export function settle({ frame, triangle }: Reduction): Frame {
  return frame.settled((unknowns) => factorColumns(triangle, unknowns));
}

/** The triangular factor of some of the columns alone, with zeros on the diagonal for mere rounding error. */
function factorColumns(triangle: Triangle, columns: readonly number[]): number[][] {
  const others = tabulate(triangle.width, (k) => k).filter((k) => !columns.includes(k));
  const { data, width } = householder.recombine(triangle, reordering([...columns, ...others]));
  const norms = triangle.columnNorms();
  return columns.map((_, i) =>
    columns.map((column, j) =>
      i === j && data[i * width + j] < FOLD_ERROR * norms[column] ? 0 : data[i * width + j],
    ),
  );
}
