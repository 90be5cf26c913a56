// What lines, cells and columns look like, before it is known how to read them.

import { looksLikeDate } from "../cells/dates.js";
import { isMissing, looksLikeNumber } from "../cells/numbers.js";
import { tidy } from "../cells/tidy.js";
import type { Dialect } from "../dialect.js";
import type { Row } from "./rows.js";

/** So many columns are enough to tell data from other rows. */
export const JUDGED_COLUMNS = 200;

/** No value is longer than so many characters. */
const MAX_VALUE = 100;

const PLAIN_NUMBER = /^-?\d{1,20}(\.\d{1,20})?$/;

export type Rows = readonly Row[];

/** A cell that starts with # opens no comment if it is a row's number, or a word in a row with a number: `#N/A,3`. */
export const isComment = (line: string): boolean =>
  /^\s*#(?!\d+[,;\t|]| \d+[,;\t|]\S|[^\s,;|]+[,;\t|](.*[,;\t|])?[-+.]?\d)/.test(line);

export const isValue = (text: string): boolean =>
  text.length <= MAX_VALUE &&
  /\p{Nd}/u.test(text) &&
  (looksLikeNumber(text) || looksLikeDate(text));

/** Whether most values in a column are numbers or dates. Undefined if it has none. */
export function isNumeric(rows: Rows, column: number, dialect: Dialect = {}): boolean | undefined {
  let [filled, values] = [0, 0];
  for (const row of rows) {
    const cell = row[column] ?? "";
    // A wide file has a million cells to judge, and nearly all are plain.
    const plain = PLAIN_NUMBER.test(cell);
    if (!plain && isMissing(tidy(cell), dialect)) continue;
    filled++;
    if (plain || isValue(tidy(cell))) values++;
    if (values > rows.length / 2) return true;
  }
  return filled > 0 ? values > filled / 2 : undefined;
}

/** The cells that are not missing, as far as they are judged. */
export const textsOf = (row: Row): string[] =>
  row
    .slice(0, JUDGED_COLUMNS)
    .map(tidy)
    .filter((text) => !isMissing(text, {}));

export const hasLetters = (row: Row): boolean => row.some((cell) => /\p{L}/u.test(cell));

export const filledIn = (row: Row): number => row.filter((cell) => cell.trim() !== "").length;

export const widthOf = (rows: Rows): number => commonest(rows.map(({ length }) => length));

/** The greatest, among equally common values. */
export function commonest(values: readonly number[]): number {
  const counts = new Map<number, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0]?.[0] ?? 0;
}
