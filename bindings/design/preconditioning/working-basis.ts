import type { DDPanel } from "../../core/dd-panel.js";
import type { Panel } from "../../core/panel.js";
import type { ColumnOperation, Combination } from "../../linalg/column-operations.js";

/**
 * Working coefficients become those of the scaled terms in three stages:
 *
 * - `uncentring` leads to the columns on which rank is judged.
 * - `expansion` leads on to the terms, but still with a column of ones among them.
 * - `spreading` shares out the coefficient of that column, if it is not a term itself.
 *
 * `rounding` is no such stage. Each of its operations says that rank must be judged as if the target
 * column were at least `factor` times as long as the source, since it was rounded at that scale.
 */
export type Stage = "uncentring" | "expansion" | "spreading" | "rounding";

/** A term's value is `divisor`·2^`exponent` times that of its scaled column. */
export interface Unit {
  readonly exponent: number;
  readonly divisor: number;
}

/** What a basis took from the data, for one predictor. */
export interface Learned {
  readonly predictor: string;
  readonly domain: readonly [number, number];
  readonly knots?: readonly number[];
}

/** The addresses of some input columns of a tile. */
export type Inputs = readonly number[];

/** Gives the triangular factor of some working columns under the caller's weights, row by row. */
export type Factoriser = (columns: readonly number[]) => number[][];

/**
 * A well-conditioned stand-in for some terms: *working* columns that span the same space, with
 * entries of order one. They are *nested* if the first k of them span the first k terms, so that
 * a decision to drop a column means the same for both. Only centring on a later constant undoes that.
 *
 * Terms that are well conditioned as they are need none of the optional members.
 */
export interface WorkingBasis {
  readonly size: number;

  /** Which working column is all ones, or −1. */
  readonly constant: number;

  /** Writes the working columns, each row multiplied by its entry of `roots` if there are any. */
  evaluate(rows: number, inputs: Inputs, roots: number | null, out: Panel): void;

  /** Writes the working columns in double-double. */
  evaluateDD(rows: number, inputs: Inputs, out: DDPanel): void;

  /** Writes the scaled terms themselves, if doubles hold them without error. */
  evaluateTerms?(rows: number, inputs: Inputs, out: Panel): void;

  /** Plain data from which the part that chose these coordinates can restore them. */
  save(): object;

  operations?(stage: Stage): ColumnOperation[];

  unit?(term: number): Unit;

  /** Steps that turn these working columns into the `next`, which were chosen for more rows. */
  changeTo?(next: this): ColumnOperation[];

  /** The nearest coordinates that are nested. They are `early` if they borrow a column of ones that comes later. */
  nested?(early: boolean): WorkingBasis;

  /** These working columns in terms of those for fewer levels, on the rows that had only those. */
  grownFrom?(earlier: this): Combination[];

  /** Whether any input that was found to be constant is so on these rows too. */
  holds?(rows: number, inputs: Inputs, weights: number): boolean;

  /** Corrects unweighted working columns for new rows, on which such an input may be anything. */
  depart?(rows: number, inputs: Inputs, out: Panel): void;

  /** The same coordinates once the data have been folded, for terms that depend on the outcome. */
  finalised?(factorise: Factoriser): WorkingBasis;

  learned?(): Learned[];
}

export function unitOf(workingBasis: WorkingBasis, term: number): Unit {
  return workingBasis.unit?.(term) ?? { exponent: 0, divisor: 1 };
}

export function growthOf(workingBasis: WorkingBasis, earlier: WorkingBasis): Combination[] {
  return (
    workingBasis.grownFrom?.(earlier) ??
    Array.from({ length: workingBasis.size }, (_, k) => [[k, 1]])
  );
}
