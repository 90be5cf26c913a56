import { count } from "./errors.js";

const MAX_TERMS = 4096;

/** 256 MiB of doubles. A solve holds several arrays of the state's size. */
const MAX_STATE = 2 ** 25;

/** By default, a term whose independent part is relatively this small counts as dependent. */
export const RANK_TOLERANCE = 1e-14;

export const MAX_WORKSPACE_BYTES = 2 ** 31 - 2 ** 16;

export function checkTerms(terms: number, how = ""): void {
  if (terms > MAX_TERMS) {
    throw new RangeError(
      `the model has ${count(terms, "term")}${how}; the limit is ${count(MAX_TERMS, "term")}`,
    );
  }
}

export function checkState(
  numbers: number,
  what: string,
  advice = "Fit fewer outputs at a time.",
): void {
  if (numbers > MAX_STATE) {
    throw new RangeError(
      `${what} need a state of ${count(numbers, "number")}; ` +
        `the limit is ${count(MAX_STATE, "number")} (256 MiB). ${advice}`,
    );
  }
}
