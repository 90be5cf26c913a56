// The option `constraints`, and all that a model and its options ask of the coefficients.

import { checkFinite, checkOptions } from "../../core/checks.js";
import { show } from "../../core/errors.js";
import { tabulate } from "../../core/numbers.js";
import { isList } from "../../data/table.js";
import type { Design } from "../../design/design.js";
import { readFactors } from "../linear/combination.js";
import type { Strategy } from "../linear/reduction.js";
import { readBounds } from "./bounds.js";

/** Limits on a combination of the coefficients. Give `equals`, or else one or both of the others. */
export interface Constraint {
  /** The factors of some terms by name, or a number for each term. */
  readonly terms: ArrayLike<number> | Readonly<Record<string, number | undefined>>;
  readonly equals?: number;
  readonly lower?: number;
  readonly upper?: number;
}

/** @internal A combination of a response's unknowns, in the caller's units. */
export interface Limited {
  readonly name: string;
  readonly factors: Float64Array;
  readonly lower: number;
  readonly upper: number;
}

/** @internal */
export interface Requirements {
  /** One for each unknown, even if it has no limit. */
  readonly bounds: readonly Limited[];
  readonly constraints: readonly Limited[];
  /** Those of monotone splines. */
  readonly order: readonly Limited[];
}

function readConstraint(name: string, value: unknown, terms: readonly string[]): Limited {
  const given = checkOptions(name, value, ["terms", "equals", "lower", "upper"]);
  const factors = readFactors(`${name}.terms`, given.terms, terms);
  if ((given.equals === undefined) === (given.lower === undefined && given.upper === undefined))
    throw new TypeError(`${name} must have either equals, or one or both of lower and upper`);
  const limit = (side: string, none: number): number => {
    if (given.equals !== undefined) return checkFinite(`${name}.equals`, given.equals);
    const own = given[side];
    return own === undefined || own === none ? none : checkFinite(`${name}.${side}`, own);
  };
  const [lower, upper] = [limit("lower", -Infinity), limit("upper", Infinity)];
  if (lower <= upper) return { name, factors, lower, upper };
  throw new RangeError(`${name} cannot hold: its lower limit is ${lower} and its upper ${upper}`);
}

/** @internal Outputs that are stacked have unknowns of their own, and each has all the limits. */
export function readRequirements(
  { terms, unknowns, equations }: Design,
  { bounds, constraints = [] }: Strategy,
): Requirements {
  if (!isList(constraints))
    throw new TypeError(`constraints must be a list, got ${show(constraints)}`);
  const copies = unknowns / terms.length;
  const termOf = (unknown: number): number => Math.floor(unknown / copies);
  const zeros = (): Float64Array => new Float64Array(unknowns);
  const { lower, upper } = readBounds(bounds, terms);
  return {
    bounds: tabulate(unknowns, (k) => ({
      name: `the bounds of ${show(terms[termOf(k)])}`,
      factors: zeros().fill(1, k, k + 1),
      lower: lower[termOf(k)],
      upper: upper[termOf(k)],
    })),
    constraints: Array.from(constraints).flatMap((given, c) => {
      const own = readConstraint(`constraints[${c}]`, given, terms);
      return tabulate(copies, (copy) => ({
        ...own,
        factors: zeros().map((_, k) => (k % copies === copy ? own.factors[termOf(k)] : 0)),
      }));
    }),
    order: equations.flatMap(({ order = [], first, step }) =>
      order.map(([lesser, greater]) => {
        const factors = zeros();
        if (lesser >= 0) factors[first + lesser * step] = -1;
        if (greater >= 0) factors[first + greater * step] = 1;
        return { name: "monotone", factors, lower: 0, upper: Infinity };
      }),
    ),
  };
}
