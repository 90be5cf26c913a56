import { count } from "./errors.js";

const MAX_DENSE_TERMS = 4096;

/** With splines and factors, where the state must also keep within its own limit. */
export const MAX_TERMS = 500_000;

/** For each absorbed factor. */
const MAX_EFFECTS = 8_000_000;

/** 256 MiB of doubles. A solve holds several arrays of the state's size. */
const MAX_STATE = 2 ** 25;

/** By default, a term whose independent part is relatively this small counts as dependent. */
export const RANK_TOLERANCE = 1e-14;

export const MAX_WORKSPACE_BYTES = 2 ** 31 - 2 ** 16;

function checkCount(terms: number, limit: number, how: string, when = ""): void {
  if (terms > limit) {
    throw new RangeError(
      `the model has ${count(terms, "term")}${how}; the limit is ${count(limit, "term")}${when}`,
    );
  }
}

export function checkTerms(terms: number, how = ""): void {
  checkCount(terms, MAX_TERMS, how);
}

export function checkEffects(levels: number, which: string): void {
  if (levels > MAX_EFFECTS)
    throw new RangeError(
      `a factor has an effect for each ${which}; the limit is ${count(MAX_EFFECTS, "level")}`,
    );
}

/** For terms that are all computed on every row, or whose matrices are held whole. */
export function checkDenseTerms(terms: number, how = "", when = ""): void {
  checkCount(terms, MAX_DENSE_TERMS, how, when);
}

export const fitsDense = (terms: number): boolean => terms <= MAX_DENSE_TERMS;

export const fitsState = (numbers: number): boolean => numbers <= MAX_STATE;

export function checkState(
  numbers: number,
  what: string,
  advice = "Fit fewer outputs at a time.",
): void {
  if (!fitsState(numbers)) {
    throw new RangeError(
      `${what} need a state of ${count(numbers, "number")}; ` +
        `the limit is ${count(MAX_STATE, "number")} (256 MiB). ${advice}`,
    );
  }
}
