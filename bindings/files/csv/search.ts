// Tells the header from the titles above it, and from the units and the data below it.

import { isBlank, tidy } from "../cells/tidy.js";
import { TableError } from "../errors.js";
import { BY_POSITION, isPosition, loosely } from "../names.js";
import type { TableOptions } from "../table.js";
import {
  commonest,
  filledIn,
  hasLetters,
  isComment,
  isNumeric,
  isValue,
  JUDGED_COLUMNS,
  type Rows,
  textsOf,
  widthOf,
} from "./looks.js";
import type { Row } from "./rows.js";
import { isUnits } from "./units.js";

/** How many rows of titles may stand above the header, and how many of units below it. */
const MAX_PREAMBLE = 50;
const MAX_UNITS = 2;

/** The header among rows of any format. */
export interface HeaderRow {
  readonly names: readonly string[];
  /** The header and its rows of units, as they stand in the file. Empty if there is no header. */
  readonly heading: string[][];
  /** How many rows end with the heading. */
  readonly end: number;
  /** The first rows below it. */
  readonly sample: Rows;
}

const positions = (length: number): number[] => Array.from({ length }, (_, k) => k);

/** The search for the header in one way of splitting the rows. */
export class Search {
  /** How well the best row would do as the header. */
  readonly score: number = -Infinity;
  private readonly best?: number;
  /** The rows that are neither blank nor comments, and how many cells they usually have and fill. */
  private readonly body: Rows;
  private readonly width: number;
  private readonly filled: number;
  /** Whether the names expected could all be positions. */
  private readonly positional: boolean;
  private readonly wanted: readonly string[];
  private numericColumns?: number[];

  /** @param aligned Whether the rows were split at spaces, as any prose can be. */
  constructor(
    private readonly rows: Rows,
    private readonly options: TableOptions,
    private readonly aligned: boolean,
  ) {
    this.body = rows.filter(this.isContent);
    this.width = widthOf(this.body);
    this.filled = commonest(this.body.map(filledIn));
    this.wanted = (options.expect ?? []).map(loosely);
    this.positional =
      this.wanted.length > 0 && this.wanted.every((name) => isPosition(name, this.width));

    const opening = Math.max(rows.findIndex(this.isContent), 0);
    const searching = options.skip === undefined || options.header === "none";
    for (let row = 0; row < Math.min(rows.length, searching ? opening + MAX_PREAMBLE : 1); row++) {
      const score = this.rate(row);
      if (score > this.score) [this.best, this.score] = [row, score];
    }
  }

  /** @param linesAbove How many lines of the file come before a row. */
  result(linesAbove: (row: number) => number): HeaderRow {
    const { rows, best, options } = this;
    if (best === undefined) {
      throw new TableError(
        rows.every(isBlank)
          ? `the file is empty${options.skip ? " after the lines skipped" : ""}`
          : "the file has no header among its first lines",
      );
    }
    const first = this.belowTitles();
    if (options.header === "none") return this.byPosition(first);
    if (options.skip !== undefined) return this.headedBy(best);

    const skipTo = (row: number): { skip: string } => ({ skip: String(linesAbove(row)) });
    const namesOrData = (message: string): TableError =>
      new TableError(message, [
        BY_POSITION,
        { options: skipTo(first), when: `line ${linesAbove(first) + 1} has the names` },
      ]);
    if (this.positional) {
      // A frame with no names is written by pandas under 0, 1, 2 and so on.
      const counts = rows[first].every((cell, k) => cell === String(k));
      if (counts || this.matches(first) === this.wanted.length)
        throw namesOrData(`line ${linesAbove(first) + 1} could be the header or a row of data`);
      return textsOf(rows[first]).every(isValue) ? this.byPosition(first) : this.headedBy(first);
    }

    const row = this.matches(best) > 0 ? best : (this.aboveNumbers() ?? best);
    if (row < 0) throw namesOrData("the file needs a header, but it starts with numbers");
    for (const header of [row, this.widerHeader(row)]) {
      const lost = header < 0 ? -1 : this.dataAbove(header);
      if (lost < 0) continue;
      throw new TableError(
        `line ${linesAbove(lost) + 1} looks like data, but stands above the header on line ${linesAbove(header) + 1}. Tables with different headers belong in separate files.`,
        [{ options: skipTo(header), when: "the lines above that header are to be left out" }],
      );
    }
    return this.headedBy(row);
  }

  /** Neither blank nor a comment. Between spaces, a number far along the line may be part of prose. */
  private readonly isContent = (row: Row): boolean =>
    !isBlank(row) &&
    !(row[0].includes("#") && isComment(`${(this.aligned ? row.slice(0, 2) : row).join()},`));

  /** A later row with the names expected, and more cells. −1 if there is none. */
  private widerHeader(row: number): number {
    const [filled, matches] = [filledIn(this.rows[row]), Math.max(this.matches(row), 1)];
    return this.rows.findIndex(
      (cells, k) =>
        k > row && this.isContent(cells) && filledIn(cells) > filled && this.matches(k) >= matches,
    );
  }

  /** Names that are expected count most, then being as full as the data, then how many rows agree in width. */
  private rate(row: number): number {
    const cells = this.cells(row);
    if (isBlank(cells) || !this.mayHead(row)) return -Infinity;
    const { rows, width, aligned } = this;
    const filled = filledIn(cells);
    const agreeing = rows
      .slice(row + 1)
      .filter(this.isContent)
      .filter(({ length }) => length === cells.length || length === width).length;
    const shape = 2 * Number(filled >= this.filled - 1 && filled > 1) + agreeing / rows.length;
    const prose = aligned && (width < 2 || (cells.length !== width && cells.length !== width - 1));
    const matches = prose || this.positional ? 0 : this.matches(row);
    const doubts = Number(aligned) + Number(!this.isContent(rows[row]));
    return 4 * matches + (cells.length > 1 && width > 1 && !prose ? shape : 0) - 0.9 * doubts;
  }

  /** A comment can be the header only if it is as wide as the data, and no comment but units or a rule follows. */
  private mayHead(row: number): boolean {
    const { rows, options } = this;
    if (this.isContent(rows[row]) || (options.skip !== undefined && options.header !== "none"))
      return true;
    const cells = this.cells(row);
    if (this.width > 0 && cells.length !== this.width && filledIn(cells) !== this.filled)
      return false;
    for (let next = row + 1; next < rows.length && !this.isContent(rows[next]); next++)
      if (hasLetters(rows[next]) && !isUnits(this.cells(next), this.numeric)) return false;
    return hasLetters(cells);
  }

  /** A row without the mark of `# year mean`. In a row that `skip` points at, the mark may name a column. */
  private cells(row: number): Row {
    const cells = this.rows[row];
    const named = this.options.skip !== undefined && cells.length === this.width;
    return this.aligned && /^#+$/.test(cells[0]) && !named ? cells.slice(1) : cells;
  }

  private matches(row: number, names = this.wanted): number {
    if (names.length === 0) return 0;
    const known = new Set([...new Set(this.cells(row))].map((cell) => loosely(tidy(cell))));
    return names.filter((name) => known.has(name)).length;
  }

  private get numeric(): number[] {
    if (this.numericColumns) return this.numericColumns;
    const later = this.body.slice(this.body.length >> 1);
    const rows = later.filter((row) => textsOf(row).some(isValue));
    return (this.numericColumns = positions(Math.min(this.width, JUDGED_COLUMNS)).filter((k) =>
      isNumeric(rows, k),
    ));
  }

  /** What a row has where numbers belong. */
  private present(row: Row): string[] {
    return textsOf(this.numeric.map((k) => row[k] ?? ""));
  }

  private isData(row: Row): boolean {
    const texts = this.present(row);
    return this.isContent(row) && texts.length > this.numeric.length / 2 && texts.every(isValue);
  }

  /** The first row that has the width of the data, or a value in its place. */
  private belowTitles(): number {
    const { rows, width, options } = this;
    // Where no names follow, a row with empty cells is a row like any other.
    const isWhole = (row: Row): boolean =>
      options.header === "none" && row.length === width && (isBlank(row) || this.isContent(row));
    const isTitle = (row: Row): boolean =>
      options.skip === undefined &&
      (row.length !== width || filledIn(row) < Math.min(2, this.filled)) &&
      !this.present(row).some(isValue);
    return Math.max(
      rows.findIndex((row) => isWhole(row) || (this.isContent(row) && !isTitle(row))),
      0,
    );
  }

  /** The last row of names before the data begin: −1 if there is none, and undefined if they never do. */
  private aboveNumbers(): number | undefined {
    const { rows } = this;
    let row = rows.findIndex((cells) => this.isData(cells));
    if (row < 0) return undefined;
    while (row >= 0 && (this.present(this.cells(row)).every(isValue) || !this.mayHead(row))) row--;
    const hasNamesAbove = (row: number): boolean =>
      row > 0 && this.mayHead(row - 1) && this.cells(row - 1).length === this.cells(row).length;
    for (let k = 0; k < MAX_UNITS && hasNamesAbove(row); k++)
      if (isUnits(this.cells(row), this.numeric)) row--;
    return row;
  }

  /** A row of data that a header would leave behind, below a like header or among other such rows. −1 if there is none. */
  private dataAbove(header: number): number {
    const above = this.rows.slice(0, header);
    if (above.length === 0) return -1;
    const names = [...new Set(this.cells(header))].map((cell) => loosely(tidy(cell)));
    const enough = Math.max(this.matches(header), 1);
    const earlier = above.findIndex(
      (row, k) =>
        this.isContent(row) &&
        (this.matches(k) >= enough ||
          this.matches(k, names.filter(Boolean)) >= Math.min(2, filledIn(row))),
    );
    const underEarlier = (row: Row): boolean =>
      above[earlier].some(
        (name, j) => names.includes(loosely(name)) && isValue(tidy(row[j] ?? "")),
      );
    const headed = above.findIndex(
      (row, k) => earlier >= 0 && k > earlier && this.isContent(row) && underEarlier(row),
    );
    const bare = above.filter((row) => row.length === this.width && this.isData(row));
    return headed < 0 && bare.length > 1 && this.numeric.length > 1
      ? above.indexOf(bare[0])
      : headed;
  }

  /** Not if the next row would be good data as far as it is read: other columns must not cost a row. */
  private mayHaveUnits(header: number): boolean {
    const read = this.cells(header).flatMap((name, k) =>
      this.wanted.includes(loosely(tidy(name))) ? k : [],
    );
    if (read.length === 0 || header + 1 === this.rows.length) return true;
    const [next, later] = [this.cells(header + 1), this.body.slice(this.body.length >> 1)];
    const data = later.filter((row) => textsOf(row).some(isValue));
    return read.some((k) => textsOf([next[k] ?? ""]).length > 0 && isNumeric(data, k) !== false);
  }

  private headedBy(row: number): HeaderRow {
    const { rows } = this;
    let end = row + 1;
    const last = this.mayHaveUnits(row) ? row + MAX_UNITS : row;
    while (end < rows.length && end <= last && isUnits(this.cells(end), this.numeric)) end++;
    return {
      names: this.cells(row).map(tidy),
      heading: rows.slice(row, end).map((cells) => [...cells]),
      end,
      sample: rows.slice(end).filter(this.isContent),
    };
  }

  private byPosition(end: number): HeaderRow {
    const sample = this.rows.slice(end).filter(this.isContent);
    return {
      names: positions(widthOf(sample)).map((k) => String(k + 1)),
      heading: [],
      end,
      sample,
    };
  }
}
