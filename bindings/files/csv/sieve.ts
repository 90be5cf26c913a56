// Tells the rows of data from whatever else stands below a header.

import type { PlacedRequest, TextRows } from "../cells/columns.js";
import { looksLikeDate } from "../cells/dates.js";
import { isMissing, looksLikeNumber } from "../cells/numbers.js";
import { isBlank, tidy } from "../cells/tidy.js";
import type { Dialect } from "../dialect.js";
import { quote, TableError } from "../errors.js";
import { loosely } from "../names.js";
import type { ReadOptions } from "../table.js";
import type { Header } from "./header.js";
import { isNumeric, JUDGED_COLUMNS } from "./looks.js";
import { type Block, NO_QUOTES, type Row } from "./rows.js";
import { parse } from "./split.js";
import { isLabelledTotal, totalsDoubt } from "./totals.js";

/** What is to be read from a file, as plain data. */
export interface Plan extends ReadOptions {
  readonly header: Header;
  readonly dialect: Dialect;
  readonly requests: readonly PlacedRequest[];
}

export interface DataRows extends TextRows {
  /** For a lone row with words where numbers belong, or the label of a total, the row as written. `rows` has it without them. */
  readonly worded?: Row;
}

const WORDS = /^\p{L}\D*$/u;

/** What a spreadsheet writes for a value that it cannot work out or show. */
const FAILED_CELL = /^#(N\/A|[A-Z/0]+[!?])$/;

const readsAsValue = (text: string): boolean =>
  /\d/.test(text) && (Number.isFinite(+text) || looksLikeDate(text) || looksLikeNumber(text));

const spelling = (row: Row): string =>
  row
    .map((cell) => loosely(tidy(cell)))
    .join("\n")
    .trimEnd();

/** Each row is judged by itself, so blocks may be sifted in any order. */
export class Sieve {
  /** The columns to be read as numbers. */
  private readonly used: readonly number[];
  private numericColumns?: readonly number[];
  /** The header and the units, which joined files repeat. */
  private readonly heading: ReadonlySet<string>;
  /** Their first cells. */
  private readonly openers: readonly string[];
  /** Whether one of them could pass for data, as where columns are named by years. */
  private readonly disguised: boolean;
  /** The names that no number could be taken for. */
  private readonly titles: readonly string[];
  /** The cells of a whole row. */
  private readonly full: number;

  constructor(private readonly plan: Plan) {
    const { names, heading } = plan.header;
    this.used = plan.requests.flatMap(({ kind, position }) =>
      kind === "number" || kind === "weight" ? position : [],
    );
    this.heading = new Set(heading.map(spelling));
    this.titles = names.filter((name) => /\p{L}/u.test(name)).map(loosely);
    this.openers = heading.map((row) => tidy(row[0]));
    this.disguised = heading.some((row) => this.used.every((j) => startsAsNumber(row[j] ?? "")));
    this.full = names.reduce((full, name, k) => (name === "" ? full : k + 1), 0);
  }

  /** The rows of data, in runs. A row with words for numbers is a run of its own, as it may be one of totals. */
  sift(block: Block): DataRows[] {
    const runs: DataRows[] = [];
    let kept: number[] = [];
    const run = (positions: number[]): DataRows => ({
      rows:
        positions.length === block.rows.length ? block.rows : positions.map((k) => block.rows[k]),
      place: (i) => `line ${block.lineOf(positions[i])}`,
    });
    const { quotes, totals } = this.plan.dialect;
    const folded = quotes !== "trust" && (block.final || block.lines > block.rows.length);
    for (let k = 0; k < block.rows.length; k++) {
      const row = block.rows[k];
      if (folded) this.checkQuotes(block, k);
      if (this.isPlain(row)) kept.push(k);
      else if (!this.isData(block, k)) continue;
      else if (totals === "keep") kept.push(k);
      else if (!isLabelledTotal(row) && !this.used.some((j) => this.isWord(row[j]))) kept.push(k);
      else {
        const total = isLabelledTotal(row);
        const bare = row.map((cell, j) =>
          total || (this.used.includes(j) && this.isWord(cell)) ? "" : cell,
        );
        runs.push(run(kept), { ...run([k]), rows: [bare], worded: row });
        kept = [];
      }
    }
    return [...runs, run(kept)].filter(({ rows }) => rows.length > 0);
  }

  /** The columns used, and others that hold numbers. Few files have a row that needs them. */
  private get numeric(): readonly number[] {
    const { names, sample } = this.plan.header;
    return (this.numericColumns ??= [...names.keys()].filter(
      (k) => this.used.includes(k) || (k < JUDGED_COLUMNS && isNumeric(sample, k)),
    ));
  }

  /** A quick test that nearly all rows of data pass, and nothing else does. */
  private isPlain(row: Row): boolean {
    const { used } = this;
    if (row.length !== this.plan.header.names.length || used.length === 0) return false;
    for (let j = 0; j < used.length; j++) if (!startsAsNumber(row[used[j]])) return false;
    const first = row[0];
    if (this.disguised && this.openers.includes(first)) return false;
    return startsAsNumber(first) || (first.charCodeAt(0) > 35 && !isLabelledTotal(row));
  }

  /** Throws if the row is in doubt. A short row's last cells are empty, but a long one is a fault. */
  private isData(block: Block, k: number): boolean {
    const { header, dialect, emptyRows } = this.plan;
    const { names, width, syntax } = header;
    const row = block.rows[k];
    const line = (): number => block.lineOf(k);
    // A blank line is an empty row only where a row needs no delimiter.
    if (isBlank(row)) return emptyRows === "keep" && (row.length > 1 || names.length === 1);

    const long =
      row.length > names.length && (row.length > width || !isBlank(row.slice(names.length)));
    const headlike =
      long ||
      this.used.length === 0 ||
      this.openers.includes(tidy(row[0])) ||
      this.used.some((j) => /\p{L}/u.test(row[j] ?? "") && row[j] !== "NA");
    // A lone cell of text may be a level that is spelt like its column.
    const level = names.length === 1 && this.used.length === 0;
    if (headlike && !level && this.heading.has(spelling(row))) return false;
    if (this.isComment(row)) return false;
    if (headlike && this.isHeader(row))
      throw new TableError(
        `line ${line()} is a second header, whose columns differ from the first's. Give each table a file of its own.`,
        [{ options: { skip: String(line() - 1) }, when: "only the rows below it are wanted" }],
      );

    const count = (): string =>
      `line ${line()} has ${row.length} field${row.length > 1 ? "s" : ""}, but the header has ${names.length}`;
    if (long) {
      const cause =
        syntax.delimiter === ","
          ? "A value with a comma, such as 1,5 or 1,234, must be in quotes."
          : `A value with ${quote(syntax.delimiter)} in it must be in quotes.`;
      throw new TableError(
        `${count()}. ${cause}${syntax.delimiter === " " ? "" : " No space may come before the quote."}`,
      );
    }
    if (dialect.totals !== "keep" && isLabelledTotal(row)) {
      // The search for totals leaves it out, since it must know where totals stand.
      if (dialect.totals === "skip") return this.used.length > 0;
      throw totalsDoubt(`line ${line()}`);
    }
    if (row.length >= this.full) return true;
    if (block.final) {
      if (dialect.lastRow !== undefined) return dialect.lastRow === "keep";
      throw new TableError(`${count()}, and no line end follows. The file may have been cut off.`, [
        { options: { lastRow: "skip" }, when: "the row is incomplete" },
        { options: { lastRow: "keep" }, when: "its last cells are empty" },
      ]);
    }
    if (syntax.delimiter !== " ") return true;
    throw new TableError(
      `${count()}. Spaces do not show which cell is empty: write NA in its place.`,
    );
  }

  private isWord(cell = ""): boolean {
    const text = tidy(cell);
    return WORDS.test(text) && !isMissing(text, this.plan.dialect);
  }

  private isHeader(row: Row): boolean {
    const cells = new Set(spelling(row).split("\n"));
    const found = this.titles.filter((title) => cells.has(title)).length;
    return found > this.titles.length / 2 && (found > 1 || row.length > this.full);
  }

  /** A line that starts with #, unless it reads as a row whose first cell does: `#12`, `#ff0000`, `#N/A`. */
  private isComment(row: Row): boolean {
    const first = row[0].trim();
    if (!first.startsWith("#") || FAILED_CELL.test(first)) return false;
    const { width, sample } = this.plan.header;
    if (row.length > width) return true;
    const tight = /^#+[^\s#]/.test(first);
    const shaped = this.holdsValues(row, 1);
    if (this.used.includes(0)) return !(shaped && (tight || /^##+$/.test(first)));
    if (tight) return !shaped && row.length < this.full;
    // Prose has a space after a comma.
    const prose = row[1]?.startsWith(" ") && !sample[0]?.[1]?.startsWith(" ");
    const empty = /^#+ \S+$/.test(first) && this.numberCells(row, 1).length === 0;
    return prose || !(shaped || empty) || row.length < this.full;
  }

  /** Whether the columns of numbers, from some column on, hold at least one number and no text. */
  private holdsValues(row: Row, from = 0): boolean {
    const texts = this.numberCells(row, from);
    return texts.length > 0 && texts.every(readsAsValue);
  }

  private numberCells(row: Row, from: number): string[] {
    return this.numeric
      .map((j) => (j < from ? "" : tidy(row[j] ?? "")))
      .filter((text) => !isMissing(text, this.plan.dialect));
  }

  /** A note of several lines leaves at most one that looks like a row. A stray quote leaves more. */
  private checkQuotes(block: Block, k: number): void {
    const row = block.rows[k];
    if (!row.some((cell) => cell.includes("\n"))) return;
    const { syntax, width } = this.plan.header;
    const lines = parse(row.join(syntax.delimiter), { ...syntax, quotes: false }, true).data;
    const whole = lines.filter(({ length }) => length >= this.full && length <= width);
    const swallows =
      this.numeric.length > 0
        ? whole.length > 1 && whole.filter((cells) => this.holdsValues(cells)).length > 1
        : this.full > 1 && whole.length > 2;
    if (!swallows) return;
    const line = block.lineOf(k);
    throw new TableError(
      `line ${line}: a quoted field runs on to line ${line + lines.length - 1}, over lines that look like rows`,
      [NO_QUOTES, { options: { quotes: "trust" }, when: "those lines are the text of one cell" }],
    );
  }
}

/** With a digit, a sign, a point or a comma. */
function startsAsNumber(cell: string): boolean {
  const code = cell.charCodeAt(0);
  return code >= 43 && code <= 57;
}
