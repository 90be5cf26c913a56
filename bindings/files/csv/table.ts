import { ColumnReaders, type TextRows } from "../cells/columns.js";
import type { Convention } from "../cells/numbers.js";
import { isBlank, tidy } from "../cells/tidy.js";
import { quote, TableError } from "../errors.js";
import { findColumn } from "../names.js";
import type { Cells, ColumnRequest, Table, TableOptions } from "../table.js";
import { type Header, isNumeric } from "./header.js";
import { type Block, blocks } from "./rows.js";

const TOTAL = /^((grand |sub-?)?totals?|sum):?$/i;

/** A CSV file whose header is known. */
export class TextTable implements Table {
  readonly names: readonly string[];
  dates: string[] = [];
  conventions = new Map<string, Convention>();

  constructor(
    private readonly header: Header,
    /** The text below the header, and the line on which it starts. */
    private readonly body: AsyncIterable<string>,
    private readonly line: number,
    private readonly dialect: TableOptions,
    readonly close: () => Promise<void>,
  ) {
    this.names = header.names;
  }

  /** The columns in whose first rows most values look like numbers or dates, then those with no value yet. */
  get numeric(): string[] {
    const kinds = this.names.map((name, k) => name !== "" && isNumeric(this.header.sample, k));
    return [true, undefined].flatMap((kind) => this.names.filter((_, k) => kinds[k] === kind));
  }

  async *read(requests: readonly ColumnRequest[]): AsyncGenerator<Cells, void> {
    const { names, syntax, sample } = this.header;
    try {
      const placed = requests.map((request) => ({
        ...request,
        position: findColumn(names, request.name),
      }));
      const readers = new ColumnReaders(placed, this.dialect, {
        names,
        delimiter: syntax.delimiter,
        sample,
      });
      for await (const block of blocks(this.body, syntax, this.line)) {
        const kept = this.dataRows(block);
        if (kept.length === 0) continue;
        const rows: TextRows = {
          rows: kept.map((k) => block.rows[k]),
          place: (i) => `line ${block.lineOf(kept[i])}`,
        };
        for (const [, cells] of readers.take(rows)) yield cells;
      }
      for (const [, cells] of readers.finish()) yield cells;
      ({ dates: this.dates, conventions: this.conventions } = readers);
    } finally {
      await this.close();
    }
  }

  /** The positions of the rows that hold data. A short row's last cells are empty, but a long one is a fault. */
  private dataRows(block: Block): number[] {
    const {
      names,
      width,
      syntax: { delimiter },
    } = this.header;
    const kept: number[] = [];
    block.rows.forEach((row, k) => {
      if (!(row[0].charCodeAt(0) > 32 && row[0].charCodeAt(0) < 127) && isBlank(row)) return;
      if (row.length > names.length && (row.length > width || !isBlank(row.slice(names.length)))) {
        const cause =
          delimiter === ","
            ? "A value with a comma, such as 1,5 or 1,234, must be in quotes."
            : `A value with ${quote(delimiter)} in it must be in quotes.`;
        throw new TableError(
          `line ${block.lineOf(k)} has ${row.length} fields, but the header has ${names.length}. ${cause} No space may come before the quote, and a column of row labels needs a place in the header.`,
        );
      }
      // Files that were joined repeat their header.
      if (row[0].endsWith(names[0]) && names.every((name, j) => name === tidy(row[j] ?? "")))
        return;
      const { totals } = this.dialect;
      if (totals === "keep" || !isTotal(row)) kept.push(k);
      else if (totals === undefined) throw totalsDoubt(block.lineOf(k));
    });
    return kept;
  }
}

function isTotal(row: readonly string[]): boolean {
  const label = row.find(Boolean) ?? "";
  const first = label.charCodeAt(0);
  return (
    (first < 45 || first > 57) && label.length < 20 && TOTAL.test(row.map(tidy).find(Boolean) ?? "")
  );
}

function totalsDoubt(line: number): TableError {
  return new TableError(`line ${line} looks like a row of totals`, [
    { options: { totals: "skip" }, when: "it is one" },
    { options: { totals: "keep" }, when: "it is data" },
  ]);
}
