import type { Extended } from "../wasm/extended.js";
import type { Panel } from "../wasm/panel.js";

/**
 * An elementary operation on coefficients or on columns: target += factor·source, or
 * target *= factor if the two are the same.
 */
export interface Step {
  readonly target: number;
  readonly source: number;
  readonly factor: number;
}

/** The steps on columns that leave a fit's values as they were, after these on its coefficients. */
export function compensate(steps: readonly Step[]): Step[] {
  return steps.map(({ target, source, factor }) => ({
    target: source,
    source: target,
    factor: target === source ? 1 / factor : -factor,
  }));
}

/** A term's value is `divisor`·2^`exponent` times that of its scaled column. */
export interface Unit {
  readonly exponent: number;
  readonly divisor: number;
}

/**
 * A well-conditioned stand-in for some terms: *working* columns that span the same space, with
 * entries of order one. The first k working columns always span the first k terms, so a decision
 * to drop a column means the same for both.
 */
export interface Coordinates {
  /** Which working column is all ones, or −1. */
  readonly constant: number;

  /** The value of the input column that was found to be constant, if the constant is one. */
  readonly level: number | null;

  /** Writes the working columns, each row multiplied by its entry of `roots` if there are any. */
  evaluate(rows: number, inputs: Panel, roots: number | null, out: Panel): void;

  /** Writes the working columns in double-double. */
  evaluateExactly(rows: number, inputs: Panel, out: Extended): void;

  /** Steps from working coefficients to those of the uncentred columns, on which rank is judged. */
  uncentring(): Step[];

  /** Steps onward from there to the coefficients of the scaled terms. */
  expansion(): Step[];

  unit(term: number): Unit;

  /** Steps that turn these working columns into the `next`, which were chosen for more rows. */
  changeTo(next: this): Step[];

  /** Plain data from which the part that chose these coordinates can restore them. */
  save(): object;
}
