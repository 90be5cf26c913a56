import type { Pattern } from "../core/band.js";
import type { ColumnOperation, Combination } from "./column-operations.js";
import type { QrFactor } from "./qr-factor.js";
import type { Rank, RankRule } from "./rank.js";

export interface FactorShape {
  readonly unknowns: number;
  readonly responses: number;
  /** How many responses have their products kept: all of them, or each only with itself. */
  readonly members: number;
  /** Present if the rows are sparse. */
  readonly pattern?: Pattern;
  /** With a pattern, what makes its factors. */
  readonly makeFactor?: FactorMaker;
}

/** Makes the factor that a method updates. It is of no rows unless it is given its numbers. */
export type FactorMaker = (method: Method, shape: FactorShape, data?: Float64Array) => Factor;

/** A backward stable factorisation, or the normal equations in double precision. */
export type Method = "qr" | "cholesky";

/** All that least squares needs to know of any number of whitened rows [F Y]. A factor never changes. */
export abstract class Factor {
  abstract readonly method: Method;
  abstract readonly data: Float64Array;

  constructor(readonly shape: FactorShape) {}

  /** A factor of the same kind, which is of no rows unless it is given its numbers. */
  abstract like(data?: Float64Array): this;

  /** The factor of two sets of rows together. */
  abstract merge(other: this): this;

  /** The factor of the same rows after operations on their columns. */
  abstract transform(operations: readonly ColumnOperation[]): this;

  /** The factor of any combinations of its columns. The last are its responses, in any order. */
  abstract recombine(combinations: readonly Combination[], shape: FactorShape): Factor;

  /** The form that has a rank and can be solved, or the column at which that proved impossible. */
  abstract triangular(): Solvable | number;

  /** A dense factor of the same rows to within rounding, with a triangular form even if its columns are dependent. */
  abstract definite(): Factor;

  /** Its numbers as they are stored, and a factor like it from those. */
  abstract pack(): Float64Array;
  abstract unpack(numbers: Float64Array): this;

  isFinite(): boolean {
    const { data } = this;
    for (let at = 0; at < data.length; at++) if (!Number.isFinite(data[at])) return false;
    return true;
  }
}

export interface Solvable extends Factor {
  /** Decides which columns depend on earlier ones. */
  rank(rule: RankRule): Rank;

  /** The dense triangular factor of some combinations of its columns, of which the last are its responses. */
  triangularOf(combinations: readonly Combination[]): QrFactor;

  /** The norms of the unknowns' columns. */
  columnNorms(): Float64Array;

  /** EᵀE for any coefficients, given response after response, as a function of two responses. */
  misfit(x: Float64Array): (a: number, b: number) => number;
}
