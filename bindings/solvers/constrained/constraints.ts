// The option `constraints`.

/** Limits on a combination of the coefficients. */
export interface Constraint {
  /** The factors of some terms by name, or a number for each term. */
  readonly terms: ArrayLike<number> | Readonly<Record<string, number | undefined>>;
  readonly equals?: number;
  readonly lower?: number;
  readonly upper?: number;
}
