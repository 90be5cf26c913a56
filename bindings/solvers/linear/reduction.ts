import { UPDATE_ERROR } from "../../core/error-model.js";
import { NoObservations, NumericalError } from "../../core/errors.js";
import { tabulate } from "../../core/numbers.js";
import type { RowCounts } from "../../design/counts.js";
import type { Design } from "../../design/design.js";
import type { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import { reordering } from "../../linalg/column-operations.js";
import type { Factor, Method, Solvable } from "../../linalg/factor.js";
import { QrFactor } from "../../linalg/qr-factor.js";
import type { DenseRank, Rank } from "../../linalg/rank.js";
import type { SparseGram } from "../../linalg/sparse/gram.js";
import type { SparseRank } from "../../linalg/sparse/rank.js";
import type { Bounds } from "../constrained/bounds.js";
import type { Constraint } from "../constrained/constraints.js";
import type { Penalty } from "../penalised/penalty.js";
import type { Criterion } from "../reweighted/criterion.js";
import { readied } from "./formulation.js";
import type { Estimator } from "./standard-errors.js";

/** The options that decide how a problem is solved. */
export interface Strategy {
  readonly method: "auto" | Method;
  readonly refine: "auto" | boolean;
  readonly rankDeficient: "drop" | "minimum-norm" | "error";
  readonly rankTolerance: number;
  readonly ridge: number | "gcv";
  /** Of the standard errors, unless they are the classical ones. */
  readonly estimator?: Estimator;
  /** What is minimised, unless it is the sum of squares. */
  readonly criterion?: Criterion;
  readonly penalty?: Penalty;
  /** These two are as the caller gave them, and are read against the terms when solving. */
  readonly bounds?: Bounds;
  readonly constraints?: readonly Constraint[];
  /** Whether the last of the batch's extras is that criterion's offset. */
  readonly offset?: boolean;
}

export function isConstrained({ equations }: Design, { bounds, constraints }: Strategy): boolean {
  return bounds !== undefined || constraints !== undefined || equations.some(({ order }) => order);
}

/** Some rows, reduced to a factor of either kind. */
export interface Reduced {
  readonly preconditioner: Preconditioner;
  readonly factor: Factor;
  readonly counts: RowCounts;
}

/** The data, reduced to a factor whose rank is known. */
export interface Reduction<F extends Solvable = Solvable, R extends Rank = Rank> {
  readonly method: Method;
  readonly preconditioner: Preconditioner;
  readonly counts: RowCounts;
  /** The coefficients whose fit was taken from the responses before they were reduced. */
  readonly guess: Float64Array | null;
  /** Before any column was dropped. */
  readonly factor: F;
  readonly rank: R;
}

export type DenseReduction = Reduction<QrFactor, DenseRank>;
export type SparseReduction = Reduction<SparseGram, SparseRank>;

export function isDense(reduction: Reduction): reduction is DenseReduction {
  return reduction.factor instanceof QrFactor;
}

/** Decides the rank. Returns the column at which Cholesky's method stopped, if it did. */
export function tryReduction(
  reduced: Reduced,
  tolerance: number,
  guess: Float64Array | null = null,
): Reduction | number {
  const { preconditioner, counts } = reduced;
  const factor = reduced.factor.triangular();
  if (typeof factor === "number") return factor;
  const rank = factor.rank({ preconditioner, tolerance, maxRank: counts.dimensions });
  return { method: reduced.factor.method, preconditioner, counts, guess, factor, rank };
}

export function checkObserved({ observations, omitted }: RowCounts): void {
  if (observations > 0) return;
  const reason = omitted > 0 ? "has a missing value or no weight" : "has weight zero";
  throw new NoObservations(`a fit needs at least one observation, but every row ${reason}`);
}

export function checkNoOverflow(factor: Factor): void {
  if (!factor.isFinite())
    throw new NumericalError("the weighted data overflow double precision; rescale the weights");
}

/** The same for the last resort, whose failure is an error. */
export function finalReduction(
  reduced: Reduced,
  strategy: Strategy,
  guess: Float64Array | null = null,
): Reduction {
  checkObserved(reduced.counts);
  checkNoOverflow(reduced.factor);
  const factor = readied(reduced.factor, strategy);
  const reduction = tryReduction({ ...reduced, factor }, strategy.rankTolerance, guess);
  if (typeof reduction !== "number") return reduction;
  throw choleskyRefusal(reduced.preconditioner.design, reduction);
}

/** The same rows with a dense factor. */
export function densified(reduction: Reduction, strategy: Strategy): Reduction {
  if (isDense(reduction)) return reduction;
  const factor = (reduction as SparseReduction).factor.dense();
  return finalReduction({ ...reduction, factor }, strategy, reduction.guess);
}

/**
 * Rank is decided on the terms in the caller's order. Columns that were centred on a later constant
 * stay so if they lead to the same decision, and are uncentred if not.
 */
export function inCallersOrder(reduction: Reduction, tolerance: number): Reduction {
  // A sparse factor's rank is always decided on uncentred columns.
  if (!isDense(reduction)) return reduction;
  const nested = reduction.preconditioner.nested();
  if (nested === reduction.preconditioner) return reduction;
  const under = (preconditioner: Preconditioner): Reduction => {
    const factor = reduction.factor.transform(reduction.preconditioner.changeTo(preconditioner));
    const rank = factor.rank({ preconditioner, tolerance, maxRank: reduction.counts.dimensions });
    return { ...reduction, preconditioner, factor, rank };
  };
  const ordered = under(nested);
  const { aliased } = ordered.rank;
  if (!nested.constants.some((k) => aliased.includes(k)))
    return String(aliased) === String(reduction.rank.aliased) ? reduction : ordered;
  // Splines make up for a dropped constant exactly. Other columns do so only to rounding, which the centre of y would magnify.
  return nested.operations("spreading").length > 0 ? ordered : under(nested.withUncentredOutputs());
}

/** The solution that a reduction's factor gives for one response. */
export interface FactorSolution {
  readonly x: Float64Array;
  /** x less the guess. */
  readonly correction: Float64Array;
  /** The norm of the residual. */
  readonly residual: number;
}

export function estimates({ rank: { factor }, guess }: Reduction): FactorSolution[] {
  const { unknowns, responses } = factor.shape;
  const corrections = factor.solve();
  return tabulate(responses, (v) => {
    const correction = corrections.subarray(v * unknowns, (v + 1) * unknowns);
    return {
      x: guess ? correction.map((value, i) => value + guess[v * unknowns + i]) : correction,
      correction,
      residual: Math.sqrt(Math.max(factor.residualGram(v, v), 0)),
    };
  });
}

export function choleskyRefusal(design: Design, column: number): NumericalError {
  return new NumericalError(
    `Cholesky cannot give 6 digits: ${design.describe(column)} is nearly a combination of ` +
      'earlier columns. Use method "auto" or "qr".',
    column,
  );
}

/** The preconditioner in which to report a reduction's solution. */
export function finalPreconditioner({ preconditioner, factor }: Reduction): Preconditioner {
  return preconditioner.finalised((unknowns) => factorColumns(factor, unknowns));
}

/** The triangular factor of some of the columns alone, with zeros on the diagonal for mere rounding error. */
export function factorColumns(factor: Solvable, columns: readonly number[]): number[][] {
  const { unknowns, responses } = factor.shape;
  const r = factor.triangularOf(
    reordering([...columns, ...tabulate(responses, (v) => unknowns + v)]),
  );
  const norms = factor.columnNorms();
  return columns.map((_, i) =>
    columns.map((column, j) =>
      j < i || (j === i && r.entry(i, i) < UPDATE_ERROR * norms[column]) ? 0 : r.entry(i, j),
    ),
  );
}
