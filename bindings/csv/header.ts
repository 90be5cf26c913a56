// Finds the delimiter and the header in the first rows of a file, and the columns in the header.

import { quote, TableError } from "./errors.js";
import { linesIn, parse } from "./rows.js";

/** In order of preference. A comma is the likeliest to be inside a value. */
const DELIMITERS = ["\t", ";", ",", "|"];

/** How many rows may stand above the header. */
const MAX_PREAMBLE = 50;

export interface Header {
  readonly delimiter: string;
  readonly names: readonly string[];
  /** How many lines end with the header. */
  readonly lines: number;
  /** The most cells that a row may have. It exceeds the names where rows end with a delimiter. */
  readonly width: number;
  /** The first rows below it. */
  readonly sample: readonly (readonly string[])[];
}

/** A cell without the spaces around it. Papa leaves the quotes on a field that has a space before them. */
export function tidy(cell: string): string {
  const text = cell.trim();
  return /^\s+".*"\s*$/s.test(cell) ? text.slice(1, -1).replaceAll('""', '"').trim() : text;
}

export const isBlank = (row: readonly string[]): boolean => row.every((cell) => cell.trim() === "");

const loosely = (name: string): string =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s_]+/g, " ")
    .trim();

/** The header that has most of the names expected, and after that the one that most rows agree with. */
export function findHeader(
  head: string,
  final: boolean,
  expected: readonly string[],
  delimiter?: string,
  skip?: number,
): Header {
  const wanted = expected.map(loosely);
  let best: { header: Header; score: number } | undefined;
  for (const candidate of delimiter === undefined ? DELIMITERS : [delimiter]) {
    const rows = parse(head, candidate, final).data;
    const width = commonest(rows.filter((row) => !isBlank(row)).map(({ length }) => length));
    const filled = rows.map((row) => row.filter((cell) => cell.trim() !== "").length);
    const most = Math.max(...filled.filter((_, k) => rows[k].length === width));
    for (let k = 0; k < Math.min(rows.length, skip === undefined ? MAX_PREAMBLE : 1); k++) {
      if (filled[k] === 0) continue;
      const names = rows[k].map(tidy);
      const known = new Set(names.map(loosely));
      const sample = rows.slice(k + 1).filter((row) => !isBlank(row));
      // A title fills few cells. A header may leave out only the name of a column of row labels.
      const full = filled[k] >= most - Number(names[0] === "") && names.length > 1;
      const agreeing = sample.filter(
        ({ length }) => length === names.length || length === width,
      ).length;
      const score =
        4 * wanted.filter((name) => known.has(name)).length +
        2 * Number(full) +
        (names.length > 1 ? agreeing / rows.length : 0);
      if (best && score <= best.score) continue;
      const lines = linesIn(rows.slice(0, k + 1));
      best = {
        header: {
          delimiter: candidate,
          names,
          lines,
          width: Math.max(width, names.length),
          sample,
        },
        score,
      };
    }
  }
  if (best) return best.header;
  throw new TableError(
    head.trim() === ""
      ? "the file is empty"
      : "the file has no header: no row of names is among its first lines",
  );
}

function commonest(values: readonly number[]): number {
  const counts = new Map<number, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].reduce((best, entry) => (entry[1] >= best[1] ? entry : best), [0, 0])[0];
}

/** The position of a column. If no name is just the same, letter case, spaces and underscores do not count. */
export function findColumn(names: readonly string[], name: string): number {
  const where = (same: (other: string) => boolean): number[] =>
    names.flatMap((other, k) => (same(other) ? k : []));
  const exact = where((other) => other === name);
  const found = exact.length > 0 ? exact : where((other) => loosely(other) === loosely(name));
  if (found.length === 1) return found[0];
  if (found.length > 1)
    throw new TableError(
      `${quote(name)} could be column ${found.map((k) => k + 1).join(" or ")}. Give them different names.`,
    );
  const shown = names.filter(Boolean);
  throw new TableError(
    `there is no column ${quote(name)}. The columns are ${shown.slice(0, 200).map(quote).join(", ")}${shown.length > 200 ? " …" : ""}`,
  );
}
