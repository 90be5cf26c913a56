// What a caller tells a ready-made model.

import { checkOptions } from "../../../core/checks.js";
import { show } from "../../../core/errors.js";

export interface BaselineOptions {
  /** Whether a constant is added to the curve. True by default. */
  readonly baseline?: boolean;
}

/** @internal A model's only option. */
export function readFlag(options: unknown, name: string, fallback: boolean): boolean {
  const { [name]: value = fallback } = checkOptions("options", options, [name]);
  if (typeof value === "boolean") return value;
  throw new TypeError(`${name} must be true or false, got ${show(value)}`);
}

/** @internal */
export const givenOr = (given: number, guess: number): number =>
  Number.isNaN(given) ? guess : given;

/** @internal A start with the caller's values in their places. Guesses beyond the last parameter are dropped. */
export const agreeing = (given: readonly number[], guesses: readonly number[]): number[] =>
  given.map((value, k) => givenOr(value, guesses[k]));
