// Finds the delimiter and the header in the first rows of a file.

import { isBlank, tidy } from "../cells/tidy.js";
import { looksLikeDate } from "../cells/dates.js";
import { TableError } from "../errors.js";
import { loosely } from "../names.js";
import { isMissing, looksLikeNumber } from "../cells/numbers.js";
import { linesIn, parse, type Syntax } from "./split.js";

/** In order of preference. A comma is the likeliest to be inside a value. */
const DELIMITERS = ["\t", ";", ",", "|"];

/** How many rows may stand above the header. */
const MAX_PREAMBLE = 50;

export interface Header {
  readonly syntax: Syntax;
  readonly names: readonly string[];
  /** How many lines end with the header. */
  readonly lines: number;
  /** The most cells that a row may have. It exceeds the names where rows end with a delimiter. */
  readonly width: number;
  /** The first rows below it. */
  readonly sample: readonly (readonly string[])[];
}

type Rows = readonly (readonly string[])[];

/** A title such as `"Report" for 2025` would open a quote that swallows the header. */
const QUOTED_TITLE = /^"[^"\n]+" *[^\s",;|].*$/gm;

/** The row that has most of the names expected. If none has any, the last before the numbers begin. */
export function findHeader(
  head: string,
  final: boolean,
  expected: readonly string[],
  delimiter?: string,
  skip?: number,
): Header {
  const wanted = expected.map(loosely);
  let best:
    { delimiter: string; rows: Rows; row: number; matches: number; score: number } | undefined;
  for (const candidate of delimiter === undefined ? DELIMITERS : [delimiter]) {
    const rows = parse(
      head.replace(QUOTED_TITLE, ""),
      { delimiter: candidate, quotes: true },
      final,
    ).data;
    const width = widthOf(rows);
    const filled = rows.map((row) => row.filter((cell) => cell.trim() !== "").length);
    const usual = commonest(filled.filter(Boolean));
    for (let row = 0; row < Math.min(rows.length, skip === undefined ? MAX_PREAMBLE : 1); row++) {
      if (filled[row] === 0) continue;
      const known = new Set(rows[row].map((cell) => loosely(tidy(cell))));
      const matches = wanted.filter((name) => known.has(name)).length;
      // Among equals, one that is as full as the data beats a title, and then one that more rows agree with.
      const agreeing = rows
        .slice(row + 1)
        .filter(({ length }) => length === rows[row].length || length === width).length;
      const score =
        4 * matches +
        (rows[row].length > 1
          ? 2 * Number(filled[row] >= usual - 1 && filled[row] > 1) + agreeing / rows.length
          : 0);
      if (!best || score > best.score) best = { delimiter: candidate, rows, row, matches, score };
    }
  }
  if (!best)
    throw new TableError(
      head.trim() === ""
        ? `the file is empty${skip ? " after the lines skipped" : ""}`
        : "the file has no header among its first lines",
    );

  const { rows } = best;
  const row =
    best.matches > 0 || skip !== undefined ? best.row : (lastBeforeNumbers(rows) ?? best.row);
  if (row < 0) {
    throw new TableError("the file needs a header, but it starts with numbers", [
      { options: { skip: "0" }, when: "those are the names" },
    ]);
  }
  const names = rows[row].map(tidy);
  const sample = rows.slice(row + 1).filter((cells) => !isBlank(cells));
  return {
    syntax: { delimiter: best.delimiter, quotes: true },
    names,
    lines: linesIn(rows.slice(0, row + 1)),
    width: Math.max(widthOf(rows), names.length),
    sample,
  };
}

/** Whether most values in a column are numbers or dates. Undefined if it has none. */
export function isNumeric(rows: Rows, column: number): boolean | undefined {
  const values = rows.map((row) => tidy(row[column] ?? "")).filter((text) => !isMissing(text, {}));
  return values.length > 0 ? values.filter(isValue).length > values.length / 2 : undefined;
}

const isValue = (text: string): boolean => looksLikeNumber(text) || looksLikeDate(text);

/** −1 if no row of text comes before the first with numbers wherever numbers belong. Undefined if there is no such row. */
function lastBeforeNumbers(rows: Rows): number | undefined {
  const later = rows.slice(rows.length >> 1);
  const columns = Array.from({ length: widthOf(rows) }, (_, k) => k).filter((k) =>
    isNumeric(later, k),
  );
  const present = (row: readonly string[]): string[] =>
    columns.map((k) => tidy(row[k] ?? "")).filter((text) => !isMissing(text, {}));
  const first = rows.findIndex(
    (row) => present(row).length > columns.length / 2 && present(row).every(isValue),
  );
  if (first < 0) return undefined;
  let row = first - 1;
  while (row >= 0 && present(rows[row]).every(isValue)) row--;
  return row;
}

function widthOf(rows: Rows): number {
  return commonest(rows.filter((row) => !isBlank(row)).map(({ length }) => length));
}

function commonest(values: readonly number[]): number {
  const counts = new Map<number, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].reduce((best, entry) => (entry[1] >= best[1] ? entry : best), [0, 0])[0];
}
