// The options `bounds` and `constraints`. The solver reads them against the terms.

import { isList } from "../data/table.js";
import { isLiteral } from "../data/values.js";
import { Basis, someBasis } from "../design/bases/basis.js";
import type { Description } from "../design/schema.js";
import type { Bounds } from "../solvers/constrained/bounds.js";
import type { Constraint } from "../solvers/constrained/constraints.js";

export interface ConstraintOptions {
  /** Limits on the coefficients: for each side a list, some by term name, or one for every term but the intercept. */
  readonly bounds?: Bounds;
  /** Limits on combinations of the coefficients. */
  readonly constraints?: readonly Constraint[];
}

/** @internal The name of the first option that constrains the coefficients, if any does. */
export function constraining(options: Record<string, unknown>): string | undefined {
  // The bounds of a nonlinear model are part of its plan.
  if (options.start !== undefined) return undefined;
  const { basis } = options;
  const isMonotone = (own: Description): boolean => own.name === "bspline" && !!own.monotone;
  return basis instanceof Basis && someBasis(basis.description, isMonotone)
    ? "monotone"
    : ["bounds", "constraints"].find((key) => options[key] !== undefined);
}

/** @internal A copy of some lists and objects, with a function of each of their other values. */
export function mapLeaves(value: unknown, f: (leaf: unknown) => unknown): unknown {
  if (isList(value)) return Array.from(value, (own) => mapLeaves(own, f));
  if (typeof value !== "object" || value === null || !isLiteral(value)) return f(value);
  return Object.fromEntries(Object.entries(value).map(([key, own]) => [key, mapLeaves(own, f)]));
}

/** @internal They are copied, since a stream is solved long after it was given them. */
export function readConstraintOptions(options: Record<string, unknown>): ConstraintOptions {
  const name = constraining(options);
  if (!name) return {};
  const { bounds, constraints, penalty, ridge = 0, standardErrors = "classical" } = options;
  // A penalty sees to bounds itself, with any family.
  const others = ["loss", !penalty ? "family" : name === "monotone" && "penalty"];
  const conflict =
    others.find((key) => key && options[key] !== undefined) ||
    (ridge !== 0 && "ridge") ||
    (standardErrors !== "classical" && standardErrors !== "known" && "standardErrors") ||
    (options.refine === true && "refine") ||
    (options.rankDeficient === "minimum-norm" && 'rankDeficient "minimum-norm"');
  if (conflict) throw new TypeError(`${name} cannot be combined with ${conflict}`);
  return mapLeaves({ bounds, constraints }, (leaf) => leaf) as ConstraintOptions;
}
