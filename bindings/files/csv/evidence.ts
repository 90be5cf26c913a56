// How strongly a row speaks for being the total of some others, in bits: −log₂ of the odds of a coincidence.

import { tidy } from "../cells/tidy.js";
import type { Row } from "./rows.js";

/** A value, and the values in its column of which it may be the total. */
export interface Sum {
  readonly position: number;
  readonly value: number;
  readonly sum: number;
  readonly terms: number;
  readonly least: number;
  readonly most: number;
  /** The value in the row above. */
  readonly above: number;
  /** The column's first values, which show how finely it is written. */
  readonly sample: readonly number[];
}

/** A label that breaks the pattern of its column, one that is merely new, and none. */
export const LABEL = { odd: 4, fresh: 1, none: -2 };

export const isNear = ({ value, sum }: Sum): boolean =>
  8 * Math.abs(value - sum) <= Math.abs(value);

/** The last decimal place that some values use, and their greatest common divisor. */
function resolution(values: readonly number[]): { unit: number; step: number } {
  const isWhole = (x: number): boolean => Math.abs(x - Math.round(x)) <= 1e-13 * Math.abs(x);
  let scale = 1;
  while (scale < 1e300 && !values.every((value) => isWhole(value * scale))) scale *= 10;
  const gcd = (a: number, b: number): number => (b > 0 ? gcd(b, a % b) : a);
  const step = values.reduce((a, value) => gcd(a, Math.round(Math.abs(value) * scale)), 0);
  return { unit: 1 / scale, step: step / scale };
}

/** Whether a value is the mean, up to its own rounding. */
export const isMean = ({ value, sum, terms }: Sum): boolean =>
  Math.abs(value - sum / terms) <= resolution([value]).unit / 2 + 1e-12 * Math.abs(value);

/** The bits for a value that is the sum, up to rounding. Otherwise, what it is. */
function judge(column: Sum): number | "neutral" | "inside" | "outside" {
  const { value, sum, terms, least, most, above, sample } = column;
  if (Number.isNaN(value) || terms === 0 || (value === 0 && sum === 0)) return "neutral";
  const { unit, step } = resolution([value, ...sample]);
  const [size, gap] = [Math.abs(value), Math.abs(value - sum)];
  // Rounding errors of up to half a unit add like a random walk.
  const slack = unit * Math.min(terms / 2, 0.5 + Math.sqrt(terms)) + 1e-12 * size;
  if (gap <= slack && isNear(column)) {
    // One value in so many would hit the sum, and fewer still lie that far beyond the others.
    const beyond = Math.max(1, size / (Math.max(-least, most) || size));
    const bits = Math.log2((beyond * size) / (step + 2 * gap));
    // Each term of a doubling sequence is about the sum of those before it.
    return Math.abs(value - 2 * above) <= slack ? Math.min(bits, 4) : bits;
  }
  if (Math.abs(value - sum / terms) <= unit / 2 + 1e-12 * size) return "neutral";
  return value >= least && value <= most ? "inside" : "outside";
}

/** The bits from the numbers, and the first column that is summed. `others` count only in favour. */
export function arithmetic(
  used: readonly Sum[],
  others: readonly Sum[] = [],
): { bits: number; first: number } {
  let [misses, outside, first] = [0, 0, Infinity];
  let hits: number[] = [];
  [...used, ...others].forEach((column, k) => {
    const verdict = judge(column);
    if (typeof verdict === "number") {
      hits.push(verdict);
      first = Math.min(first, column.position);
    } else if (k < used.length && verdict !== "neutral") {
      misses++;
      if (verdict === "outside") outside = 2;
    }
  });
  // Columns in proportion add up together. Beyond the second, they tell nothing new.
  hits = hits.filter(
    (bits, k) => hits.slice(0, k).filter((b) => Math.abs(b - bits) < 1e-9).length < 2,
  );
  const against = Math.min(3 * misses, 5 + misses) + outside;
  return { bits: hits.reduce((a, b) => a + b, hits.length > 0 ? -against : -Infinity), first };
}

/** The length of a label, in which a number counts as one character. */
const shape = (text: string): number =>
  /\p{L}/u.test(text) ? text.replace(/\d+/g, "0").length : text === "" ? 0 : -1;

/** The bits from a row's text, beside some rows of data. A label stands left of the first sum. */
export function labelling(row: Row, data: readonly Row[], first: number): number {
  return row.reduce((best, cell, j) => {
    const text = tidy(cell);
    const texts = data.map((other) => tidy(other[j] ?? ""));
    const shapes = new Set(texts.map(shape));
    if (shape(text) < 0 || texts.includes(text)) return best;
    if (shapes.size === 1 && shapes.has(shape(text))) return best;
    const odd = j < first && (text === "" || shapes.size === 1);
    return Math.max(best, odd ? LABEL.odd : LABEL.fresh);
  }, LABEL.none);
}

/** The words and the empty cells of a row's label, each with its column. */
export function wordsOf(row: Row, first: number): string[] {
  return row.slice(0, first).flatMap((cell, j) => {
    const words = tidy(cell) === "" ? [""] : (cell.match(/\p{L}+/gu) ?? []);
    return words.map((word) => `${j} ${word}`);
  });
}
