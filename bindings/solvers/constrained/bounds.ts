// The option `bounds`.

import { checkOptions } from "../../core/checks.js";
import { count, list, show } from "../../core/errors.js";
import { isList } from "../../data/table.js";
import { isLiteral } from "../../data/values.js";
import { INTERCEPT } from "../../design/bases/terms.js";
import type { Box } from "../../design/curves/curve.js";

/** A number for each term, some by name, or one for every term but the intercept. */
export type Limits = number | ArrayLike<number> | Readonly<Record<string, number | undefined>>;

/** Equal limits fix a coefficient. */
export interface Bounds {
  readonly lower?: Limits;
  readonly upper?: Limits;
}

/** @internal Values for some of the terms, by name. The others get `absent`. */
export function readByName(
  name: string,
  given: object,
  terms: readonly string[],
  absent: number,
): unknown[] {
  const unknown = Object.keys(given).find((term) => !terms.includes(term));
  if (unknown !== undefined)
    throw new RangeError(`${name} has ${show(unknown)}, but the model has only ${list(terms)}`);
  const values = new Map(Object.entries(given));
  return terms.map((term) => (values.get(term) === undefined ? absent : values.get(term)));
}

function readLimits(
  name: string,
  given: unknown,
  terms: readonly string[],
  none: number,
): number[] {
  if (isList(given) && given.length !== terms.length) {
    throw new RangeError(
      `${name} must have ${count(terms.length, "number")}, for ${list(terms)}, got ${given.length}`,
    );
  }
  const limits = isList(given)
    ? Array.from(given)
    : typeof given === "object" && given !== null && isLiteral(given)
      ? readByName(name, given, terms, none)
      : terms.map((term) => (given === undefined || term === INTERCEPT ? none : given));
  return limits.map((limit, k) => {
    if (typeof limit === "number" && (Number.isFinite(limit) || limit === none)) return limit;
    throw new RangeError(
      `${name} must be a number or ${none} for ${show(terms[k])}, got ${show(limit)}`,
    );
  });
}

/** @internal */
export function readBounds(bounds: unknown, terms: readonly string[]): Box {
  const given = checkOptions("bounds", bounds, ["lower", "upper"]);
  const lower = readLimits("bounds.lower", given.lower, terms, -Infinity);
  const upper = readLimits("bounds.upper", given.upper, terms, Infinity);
  const k = terms.findIndex((_, k) => lower[k] > upper[k]);
  if (k < 0) return { lower, upper };
  throw new RangeError(
    `the bounds of ${show(terms[k])} cannot both hold: the lower is ${lower[k]} and the upper ${upper[k]}`,
  );
}
