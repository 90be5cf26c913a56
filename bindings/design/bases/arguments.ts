// Checks on the arguments that several bases take.

import { checkFinite, checkInteger } from "../../core/checks.js";
import { show } from "../../core/errors.js";
import { checkDenseTerms } from "../../core/limits.js";
import { isList } from "../../data/table.js";

/** Not far past this, the coefficients of the powers overflow whatever the data. */
const MAX_DEGREE = 500;

/** The ends of an interval. */
export type Domain = readonly [low: number, high: number];

export function checkDegree(degree: unknown): number {
  const checked = checkInteger("degree", degree, 0);
  checkDenseTerms(checked + 1);
  if (checked <= MAX_DEGREE) return checked;
  throw new RangeError(`the degree of a polynomial is limited to ${MAX_DEGREE}, got ${checked}`);
}

export function checkNumbers(name: string, values: unknown): number[] {
  if (!isList(values))
    throw new TypeError(`${name} must be an array of numbers, got ${show(values)}`);
  return Array.from(values, (value, k) => checkFinite(`${name}[${k}]`, value) + 0);
}

export function checkDomain(domain: unknown): Domain | undefined {
  if (domain === undefined) return undefined;
  const ends = checkNumbers("domain", domain);
  if (ends.length === 2 && ends[0] < ends[1]) return [ends[0], ends[1]];
  throw new RangeError(
    `domain must be [low, high] with low < high, got [${ends.slice(0, 4).join(", ")}]`,
  );
}
