// The options `bounds` and `constraints`. The solver checks them against the terms.

import type { Bounds } from "../solvers/constrained/bounds.js";
import type { Constraint } from "../solvers/constrained/constraints.js";

export interface ConstraintOptions {
  /** Limits on the coefficients: for each side a list, some by term name, or one for every term but the intercept. */
  readonly bounds?: Bounds;
  /** Limits on combinations of the coefficients. */
  readonly constraints?: readonly Constraint[];
}

/** @internal */
export function readConstraintOptions(options: Record<string, unknown>): ConstraintOptions {
  const { bounds, constraints } = options as ConstraintOptions;
  return { bounds, constraints };
}
