import type { DDPanel } from "../../core/dd-panel.js";
import type { JsonReader } from "../../core/json.js";
import { tabulate } from "../../core/numbers.js";
import type { Panel } from "../../core/panel.js";
import { allocateStarts } from "../../core/sparse-ops.js";
import type { Stencil } from "../../linalg/sparse/stencil.js";
import type { ColumnOperation } from "../../linalg/column-operations.js";
import type { StoredWorkingBasis } from "../schema.js";
import type { ColumnStatistics } from "./column-statistics.js";

/** Names one of the lists of column operations that a working basis has. */
export type Stage =
  | "differencing"
  | "uncentring"
  | "unmixing"
  | "expansion"
  | "spreading"
  | "normalising"
  | "rounding";

/** These, in turn, take working coefficients to those of the scaled terms. */
export const CONVERSION = ["uncentring", "expansion", "spreading", "normalising"] as const;

/**
 * Sparse columns come in two forms. The *local* one has no column of ones: the function that gave way to it is back in
 * its place. So it has fewer non-zeros, and a condition number that does not grow with the number of columns.
 */
export type Form = "working" | "local";

/** A term's value is `divisor`·2^`exponent` times that of its scaled column. */
export interface Unit {
  readonly exponent: number;
  readonly divisor: number;
}

const NO_UNIT: Unit = { exponent: 0, divisor: 1 };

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
 * The defaults suit terms that are well conditioned as they are.
 */
export abstract class WorkingBasis {
  abstract readonly size: number;

  /** Which working column is all ones, or −1. */
  abstract readonly constant: number;

  /** Whether most of its columns are zero on any row. */
  readonly sparse: boolean = false;

  /**
   * Present if the columns only tell how a nonlinear model changes. It writes that model's own values, or their
   * derivative by the inputs at some positions.
   */
  declare readonly writeValues?: (rows: number, inputs: Inputs, by: Inputs, out: number) => void;

  /**
   * Writes the working columns, each row multiplied by its entry of `roots` if there are any.
   *
   * @param y A whitened output, from which a nonlinear model takes its own values.
   */
  abstract evaluate(
    rows: number,
    inputs: Inputs,
    roots: number | null,
    out: Panel,
    y?: number,
  ): void;

  /** Writes the working columns in double-double. */
  abstract evaluateDD(rows: number, inputs: Inputs, out: DDPanel): void;

  /** The same columns by their non-zeros, for a tile of this height. It allocates. */
  stencils(inputs: Inputs, height: number, _form: Form): Stencil[] {
    return [this.denseStencil(inputs, height)];
  }

  /** The same as one stencil with all the columns. */
  denseStencil(inputs: Inputs, height: number): Stencil {
    const offsets = tabulate(this.size, (k) => k);
    return {
      offsets,
      columns: Int32Array.from(offsets),
      starts: allocateStarts(height),
      evaluate: (rows, roots, out) => {
        this.evaluate(rows, inputs, roots, out);
        this.correctConstant(rows, inputs, out);
      },
      evaluateDD: (rows, out) => this.evaluateDD(rows, inputs, out),
    };
  }

  /**
   * Stencils whose sum is a derivative of the working columns. It allocates.
   *
   * @param by The columns of the tile to differentiate by, each as many times as its order.
   */
  derivative(inputs: Inputs, height: number, by: Inputs): Stencil[] {
    if (by.length === 0) return this.stencils(inputs, height, "working");
    return by.every((x) => inputs.includes(x)) ? this.differentiate(inputs, height, by) : [];
  }

  /** The same for an order of at least one, and only by its own inputs. */
  protected abstract differentiate(inputs: Inputs, height: number, by: Inputs): Stencil[];

  abstract save(): StoredWorkingBasis;

  operations(stage: Stage): ColumnOperation[] {
    return this[stage]();
  }

  /** Leads from the coefficients of the local form to the working ones. */
  protected differencing(): ColumnOperation[] {
    return [];
  }

  /** Leads to the columns on which rank is judged. */
  protected uncentring(): ColumnOperation[] {
    return [];
  }

  /** The start of the expansion, where the columns are combinations of Chebyshev's polynomials. It leads to those. */
  protected unmixing(): ColumnOperation[] {
    return [];
  }

  /** Leads on to the terms, but still with a column of ones among them. */
  protected expansion(): ColumnOperation[] {
    return [];
  }

  /** Shares out the coefficient of that column, if it is not a term itself. */
  protected spreading(): ColumnOperation[] {
    return [];
  }

  /** Rescales it, if it is a term but for its size. */
  protected normalising(): ColumnOperation[] {
    return [];
  }

  /** Each target column was rounded at `factor` times the norm of its source. Rank is judged on that scale. */
  protected rounding(): ColumnOperation[] {
    return [];
  }

  unit(_term: number): Unit {
    return NO_UNIT;
  }

  learned(): Learned[] {
    return [];
  }

  /** The operations that turn these working columns into the `next`, which were chosen for more rows. */
  changeTo(_next: this): ColumnOperation[] {
    return [];
  }

  /** The nearest working basis that is nested. If all its columns come before the ones, it is left `uncentred`. */
  nested(_uncentred: boolean): WorkingBasis {
    return this;
  }

  /** The same working columns once the data have been factored, for terms that depend on the factor. */
  finalised(_factorise: Factoriser): WorkingBasis {
    return this;
  }

  /** Whether an input that was found to be constant is so on these rows too. */
  constantHolds(_rows: number, _inputs: Inputs, _weights: number): boolean {
    return true;
  }

  /** Corrects unweighted working columns for new rows, on which such an input may be anything. */
  correctConstant(_rows: number, _inputs: Inputs, _out: Panel): void {}
}

/** Whether any of its terms are defined by the factor of the data, as those of `orthogonal` are. */
export function needsFactor(basis: WorkingBasis): boolean {
  let asked = false;
  basis.finalised((columns) => {
    asked = true;
    return columns.map((_, i) => columns.map((_, j) => Number(i === j)));
  });
  return asked;
}

/** The ways to come by a working basis for some terms. */
export interface WorkingBasisFactory {
  readonly inputs: readonly unknown[];
  /** The one that suits inputs with these statistics. */
  workingBasis(statistics: readonly ColumnStatistics[]): WorkingBasis;
  /** The one whose `save` gave this. */
  restore(saved: JsonReader): WorkingBasis;
  /** The one that was chosen for the same inputs, but for another degree or other levels. */
  adapt(other: WorkingBasis): WorkingBasis;
}
