import type { Level } from "../index.js";
import { isBlank, tidy } from "./cells.js";
import type { Dialect } from "./dialect.js";
import { quote, TableError } from "./errors.js";
import { findColumn, findHeader, type Header, isNumeric } from "./header.js";
import { LevelReader } from "./levels.js";
import { looksGrouped, NumberReader } from "./numbers.js";
import { type Block, blocks, type Bytes, decode, UNICODE_TEXT } from "./rows.js";

/** The header is looked for in so many characters, or in more if its rows are long. */
const HEAD = 2 ** 15;
const HEAD_LINES = 150;
const MAX_HEAD = 2 ** 20;

const TOTAL = /^((grand |sub-?)?totals?|sum):?$/i;

/** A column to be read. */
export interface ColumnRequest {
  readonly name: string;
  /** `"number"` includes dates, as epoch milliseconds. A weight may not be negative. */
  readonly kind: "number" | "weight" | "level";
  /** The only levels that may occur. */
  readonly levels?: readonly Level[];
  /** Whether it must hold dates, or must not. */
  readonly dates?: boolean;
}

/** Some rows, with an array for each column requested. A missing number is NaN, and a missing level null. */
export type Cells = (Float64Array | (Level | null)[])[];

export interface TableOptions extends Dialect {
  /** Names that the header should have, which help to find it. */
  readonly expect?: readonly string[];
}

/** Opens a CSV or TSV file, and reads as far as its header. */
export async function openTable(bytes: Bytes, options: TableOptions = {}): Promise<TextTable> {
  if (options.na !== undefined && !Array.isArray(options.na))
    throw new TypeError("na must be an array of strings");
  const texts = decode(bytes, options.encoding);
  let [head, skipped, done] = ["", 0, false];
  while (!done && head.length < MAX_HEAD && (head.length < HEAD || !head.includes("\n"))) {
    const next = await texts.next();
    done = next.done === true;
    head += next.value ?? "";
    for (; skipped < (options.skip ?? 0) && head.includes("\n"); skipped++)
      head = head.slice(head.indexOf("\n") + 1);
  }
  if (head.length >= MAX_HEAD && !head.slice(0, MAX_HEAD).includes("\n")) {
    throw new TableError(
      `line ${skipped + 1}: this row runs past the limit of ${MAX_HEAD.toLocaleString("en")} characters`,
    );
  }
  if (head.slice(0, 200).replace(/[^\p{Cc}]|[\t\n]/gu, "").length > 12) {
    throw new TableError("the file is not CSV or TSV text", [UNICODE_TEXT]);
  }

  const lines = head.split("\n");
  const whole = done && lines.length <= HEAD_LINES;
  const header = findHeader(
    lines.slice(0, HEAD_LINES).join("\n"),
    whole,
    options.expect ?? [],
    options.delimiter,
    options.skip,
  );
  async function* body(): AsyncGenerator<string> {
    yield lines.slice(header.lines).join("\n");
    yield* texts;
  }
  return new TextTable(
    header,
    blocks(body(), header.delimiter, skipped + header.lines + 1),
    options,
  );
}

/** A file whose header is known. Its rows can be read once. */
export class TextTable {
  readonly names: readonly string[];
  /** The columns that have turned out to hold dates, once they have been read. */
  readonly dates: string[] = [];

  constructor(
    private readonly header: Header,
    private readonly blocks: AsyncIterable<Block>,
    private readonly dialect: Dialect,
  ) {
    this.names = header.names;
  }

  /** The columns in whose first rows most values look like numbers or dates, then those with no value yet. */
  get numeric(): string[] {
    const kinds = this.names.map((name, k) => name !== "" && isNumeric(this.header.sample, k));
    return [true, undefined].flatMap((kind) => this.names.filter((_, k) => kinds[k] === kind));
  }

  /** Blank rows are passed over. */
  async *read(requests: readonly ColumnRequest[]): AsyncGenerator<Cells, void> {
    const { header, dialect } = this;
    const commas =
      header.delimiter !== "," &&
      header.sample.some((row) => row.some((cell) => /^\s*-?[\d.]+,\d+\s*$/.test(cell)));
    const doubtful = (position: number): boolean =>
      dialect.decimal === undefined &&
      dialect.thousands === undefined &&
      (commas ||
        (header.delimiter === ";" &&
          looksGrouped(header.sample.map((row) => tidy(row[position] ?? "")))));
    const columns = requests.map((request) => {
      const position = findColumn(header.names, request.name);
      const reader =
        request.kind === "level"
          ? new LevelReader(dialect, request.levels)
          : new NumberReader(dialect, doubtful(position), request.dates);
      return { ...request, position, reader };
    });

    for await (const block of this.blocks) {
      const kept = this.dataRows(block);
      if (kept.length === 0) continue;

      yield columns.map(({ position, reader, kind }) => {
        let i = 0;
        try {
          if (reader instanceof LevelReader)
            return kept.map((row, k) => ((i = k), reader.read(block.rows[row][position] ?? "")));
          const values = new Float64Array(kept.length);
          for (const { rows } = block; i < kept.length; i++) {
            values[i] = reader.read(rows[kept[i]][position] ?? "");
            if (values[i] < 0 && kind === "weight")
              throw new TableError("is negative, which a weight cannot be");
          }
          return values;
        } catch (error) {
          if (!(error instanceof TableError)) throw error;
          const row = block.rows[kept[i]];

          const cell = quote(tidy(row[position]));
          throw new TableError(
            `line ${block.lineOf(kept[i])}, column ${quote(header.names[position])}: ${cell} ${error.message}`,
            error.remedies,
          );
        }
      });
    }

    for (const { name, reader } of columns)
      if (reader instanceof NumberReader && reader.dates) this.dates.push(name);
  }

  /** The positions of the rows that hold data. A short row's last cells are empty, but a long one is a fault. */
  private dataRows(block: Block): number[] {
    const { names, width, delimiter } = this.header;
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
