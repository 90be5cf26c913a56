// The levels of a factor: which values are one, their order, and their positions.

import { Codebook } from "./codebook.js";
import type { Level } from "./types.js";
import { isDate, unwrap } from "./values.js";

/**
 * The level that a value stands for, or undefined if it can be none. A bigint beyond the safe integers
 * becomes its digits, which no neighbour shares and JSON can carry.
 */
export function asLevel(value: unknown): Level | undefined {
  if (typeof value === "string" || typeof value === "boolean") return value;
  const number = typeof value === "object" && !isDate(value) ? unwrap(value) : value;
  if (typeof number === "bigint")
    return Number.isSafeInteger(Number(number)) ? Number(number) : String(number);
  return Number.isFinite(number) ? (number as number) + 0 : undefined;
}

function compare<T>(a: T, b: T): number {
  return Number(a > b) - Number(a < b);
}

/** The number that a level is or spells. NaN for other text. */
function numberIn(level: Level): number {
  return typeof level === "string" && level.trim() === "" ? NaN : Number(level);
}

/** Numbers come first and by value, also if they are written as text. Other text goes by its code units. */
function compareLevels(a: Level, b: Level, first = numberIn(a), second = numberIn(b)): number {
  if (Number.isNaN(first) !== Number.isNaN(second)) return Number.isNaN(first) ? 1 : -1;
  if (first !== second) return compare(first, second) || compare(a, b);
  // Long integers may round to the same double.
  const exact = (level: Level): number | bigint =>
    typeof level === "string" && /^-?\d+$/.test(level) ? BigInt(level) : first;
  return compare(exact(a), exact(b)) || compare(String(a), String(b));
}

/** The distinct ones among some levels, in order. */
function sortLevels(levels: readonly Level[]): Level[] {
  const book = new Codebook(levels.length);
  if (levels.every((level) => book.tabulates(level) && book.set(level, 1))) return book.integers();
  const numbers = levels.map(numberIn);
  const numeric = [...levels.keys()]
    .filter((k) => !Number.isNaN(numbers[k]))
    .sort((j, k) => compareLevels(levels[j], levels[k], numbers[j], numbers[k]));
  const texts = levels.filter((_, k) => Number.isNaN(numbers[k])).sort();
  const distinct: Level[] = [];
  // A number ties with its own text, which may so come between two repeats of it.
  for (const level of numeric.map((k) => levels[k]).concat(texts))
    if (level !== distinct.at(-1) && level !== distinct.at(-2)) distinct.push(level);
  return distinct;
}

/** Some sorted levels with others that are not among them, all in order. Only the others are sorted. */
export function mergeLevels(sorted: readonly Level[], others: readonly Level[]): Level[] {
  const added = sortLevels(others);
  if (sorted.length === 0) return added;
  const merged: Level[] = [];
  let next = 0;
  for (const level of added) {
    const number = numberIn(level);
    let [low, high] = [next, sorted.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (compareLevels(level, sorted[middle], number) < 0) high = middle;
      else low = middle + 1;
    }
    while (next < low) merged.push(sorted[next++]);
    merged.push(level);
  }
  return merged.concat(sorted.slice(next));
}

/** A design is used for many batches, so each list of levels is indexed once. */
const INDEXES = /* @__PURE__ */ new WeakMap<readonly Level[], Codebook>();

/**
 * Gives the position of a level in a list, or −1. One that is a large number is also found by the
 * digits of the bigint that equals it exactly.
 */
export function positionsIn(levels: readonly Level[]): (level: Level | undefined) => number {
  const book = INDEXES.get(levels) ?? new Codebook(levels.length);
  if (!INDEXES.has(levels)) {
    levels.forEach((level, k) => {
      book.set(level, k + 1);
      if (!Number.isInteger(level) || Number.isSafeInteger(level)) return;
      const digits = String(BigInt(level));
      if (book.get(digits) === 0) book.set(digits, k + 1);
    });
    INDEXES.set(levels, book);
  }
  return (level) => book.get(level) - 1;
}
