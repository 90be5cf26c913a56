// Finds the delimiter and the header in the first rows of a file.

import { tidy } from "../cells/tidy.js";
import { TableError } from "../errors.js";
import type { TableOptions } from "../table.js";
import { isComment, isValue, widthOf } from "./looks.js";
import { type HeaderRow, Search } from "./search.js";
import { linesIn, parse, type Syntax } from "./split.js";

/** In order of preference. A comma or a space is the likeliest to be inside a value. */
const DELIMITERS = ["\t", ";", ",", "|", " "];

export interface Header extends Omit<HeaderRow, "end"> {
  readonly syntax: Syntax;
  /** How many lines end with the heading. */
  readonly lines: number;
  /** The most cells that a row may have. It exceeds the names where rows end with a delimiter. */
  readonly width: number;
  /** Whether the rows have a first cell that the header does not name. Its name is then "". */
  readonly rowNames: boolean;
}

/** The name of a column that may well count the rows. */
const INDEX = /^(#|i|n|n[or]\.?|num(ber)?|idx|index|row|obs|(.*[\W_])?id)$/i;

/** A title such as `"Report" for 2025`. */
const QUOTED_TITLE = /^"[^"]+" *[^\s",;|]/;

/**
 * @param head The first lines, with their line ends.
 * @param above How many lines of the file come before them.
 */
export function findHeader(
  head: readonly string[],
  final: boolean,
  options: TableOptions,
  above: number,
): Header {
  const searches = (options.delimiter === undefined ? DELIMITERS : [options.delimiter]).map(
    (delimiter) => {
      const syntax = { delimiter, quotes: options.quotes !== "none" };
      // A quote in prose must not swallow the lines below it.
      const lines = head.map((line) =>
        (isComment(line) || QUOTED_TITLE.test(line)) && parse(line, syntax, true).errors.length > 0
          ? line.replaceAll('"', "'")
          : line,
      );
      const rows = parse(lines.join(""), syntax, final).data;
      return { syntax, rows, search: new Search(rows, options, delimiter === " ") };
    },
  );
  const { syntax, rows, search } = searches.reduce((best, next) =>
    next.search.score > best.search.score ? next : best,
  );
  const linesAbove = (row: number): number => linesIn(rows.slice(0, row));
  const { end, ...found } = search.result((row) => above + linesAbove(row));
  const lines = linesAbove(end);
  const first = head.slice(lines).find((line) => line.trim() !== "") ?? "";
  const rowNames = hasRowNames(found, syntax, first, above + lines);
  const names = rowNames ? ["", ...found.names] : found.names;
  const width = Math.max(widthOf(found.sample), names.length);
  return { ...found, syntax, names, lines, width, rowNames };
}

/**
 * Whether rows that have one cell more than the header start with their names, as R's do. The cell may instead
 * come of a last delimiter, a decimal comma or a forgotten name, so the first cells must look like names.
 * @param first The first line of data, which shows what was quoted.
 * @param above How many lines of the file come before the data.
 */
function hasRowNames(
  { names, sample }: Omit<HeaderRow, "end">,
  { delimiter }: Syntax,
  first: string,
  above: number,
): boolean {
  if (widthOf(sample) !== names.length + 1) return false;
  const rows = sample.filter(({ length }) => length === names.length + 1);
  const labels = rows.map(([label]) => tidy(label));
  const counting = labels.every((label, k) => label === String(k + 1));
  const [raw = []] = parse(first, { delimiter, quotes: false }, true).data;
  const quoted = raw[0].startsWith('"') && raw.some((cell) => cell === "NA" || isValue(cell));
  // Joined files count from 1 again.
  const distinct = new Set(labels).size === labels.length || labels[0] === "1";

  if (rows.some((row) => row[names.length].trim() !== "")) {
    if (quoted) return distinct;
    if (names.length < 2) return false;
    return counting ? delimiter !== "," : distinct && !labels.some(isValue);
  }
  if (quoted && counting) return true;
  const doubtful = quoted ? distinct : counting && names.length > 1 && !INDEX.test(names[0]);
  if (!doubtful) return false;
  throw new TableError(
    `line ${above + 1} has one field more than the header: it starts with a row name, or ends with a delimiter. Give the header an empty name at that end.`,
    [
      {
        options: { header: "none", skip: String(above) },
        when: "the columns are to be named 1, 2 and so on",
      },
    ],
  );
}
