// The table of any format whose values have types. Numbers are taken as they are, and text obeys the rules of CSV.

import { ColumnReaders, type TextRows } from "../cells/columns.js";
import { Kinds, type Preview } from "../cells/kinds.js";
import { type Convention, datesIn } from "../cells/numbers.js";
import type { Dialect } from "../dialect.js";
import { quote, TableError } from "../errors.js";
import type { Cells, ColumnRequest, ReadOptions, Table } from "../table.js";
import { dateText, MAX_TIME, singleText } from "./values.js";

/** `"single"` is a 32-bit float. `"any"` may hold text, booleans and nested values as well as numbers. */
export type ValueType = "number" | "single" | "date" | "any";

export interface Batch {
  /** One for each name asked for, all of one length. A date is its epoch milliseconds. */
  readonly columns: readonly ArrayLike<unknown>[];
  /** Where a row is, for a message. */
  place(row: number): string;
}

export interface TypedFile extends Pick<Table, "names" | "numeric" | "nested"> {
  /** Throws if there is no such column, or if it cannot be read. */
  typeOf(name: string): ValueType;
  batches(names: readonly string[], options: ReadOptions): AsyncIterable<Batch>;
}

export const NESTED = "holds nested or binary values, which are neither numbers nor levels";

/** Places rows by their number, counted from 1. */
export const rowsAfter =
  (before: number) =>
  (row: number): string =>
    `row ${(before + row + 1).toLocaleString("en")}`;

type Column = Cells[number];

const isNumber = (value: unknown): value is number | bigint =>
  typeof value === "number" || typeof value === "bigint";

/** One requested column, parted into the numbers that it holds and the text. */
class TypedColumn {
  hasNumbers = false;
  readonly numeric: boolean;
  readonly hasText: boolean;
  private readonly markers: readonly number[];

  constructor(
    readonly request: ColumnRequest,
    readonly type: ValueType,
    { na = [], decimal = "." }: Dialect,
  ) {
    this.numeric = request.kind === "number" || request.kind === "weight";
    this.hasText = !this.numeric || type === "any";
    this.markers = na.map((text) => Number(text.trim().replace(decimal, ".") || NaN));
  }

  text(value: unknown, batch: Batch, row: number): string {
    if (typeof value === "string") return value;
    if (value === null || value === undefined || Number.isNaN(value)) return "";
    if (typeof value === "object") throw this.fault(batch, row, `the cell ${NESTED}`);
    if (typeof value === "boolean") return String(value);
    if (this.numeric) return "";
    if (this.type === "date") return dateText(value as number);
    return this.type === "single" ? singleText(value as number) : String(value);
  }

  /** NaN wherever there is no number. */
  numbers(values: ArrayLike<unknown>, batch: Batch): Column {
    const { kind, dates } = this.request;
    const dated = this.type === "date";
    let doubles = values instanceof Float64Array ? values : toDoubles(values);
    if (this.markers.some(Number.isFinite))
      doubles = doubles.map((value) => (this.markers.includes(value) ? NaN : value));

    const largest = dated ? MAX_TIME : Number.MAX_VALUE;
    const bad = firstOutside(doubles, kind === "weight" ? 0 : -largest, largest);
    if (bad >= 0) {
      const reason =
        Math.abs(doubles[bad]) > largest
          ? "is not finite"
          : "is negative, which a weight cannot be";
      const text = dated ? dateText(doubles[bad]) : String(values[bad]);
      throw this.fault(batch, bad, `${quote(text)} ${reason}`);
    }
    const first = this.hasNumbers ? -1 : doubles.findIndex((value) => !Number.isNaN(value));
    if (first >= 0 && dates === !dated) {
      const [found, fitted] = dated ? ["date", "numbers"] : ["number", "dates"];
      throw this.fault(batch, first, `this is a ${found}, but the model was fitted to ${fitted}`);
    }
    this.hasNumbers ||= first >= 0;
    return doubles === values || !needsBigints(values, doubles)
      ? doubles
      : Array.from(doubles, (value, i) =>
          Number.isNaN(value) ? null : (values[i] as number | bigint),
        );
  }

  private fault(batch: Batch, row: number, reason: string): TableError {
    return new TableError(`${batch.place(row)}, column ${quote(this.request.name)}: ${reason}`);
  }
}

function toDoubles(values: ArrayLike<unknown>): Float64Array {
  if (ArrayBuffer.isView(values) && typeof values[0] === "number")
    return new Float64Array(values as ArrayLike<number>);
  const doubles = new Float64Array(values.length);
  for (let i = 0; i < doubles.length; i++) {
    const value = values[i];
    doubles[i] = typeof value === "number" ? value : isNumber(value) ? Number(value) : NaN;
  }
  return doubles;
}

/** −1 if there is none. NaN is not outside. */
function firstOutside(values: Float64Array, least: number, most: number): number {
  let i = 0;
  // One comparison clears four values, which halves the time that an ordinary column takes.
  for (const end = least === -most ? values.length - 3 : 0; i < end; i += 4) {
    const first = Math.abs(values[i]) + Math.abs(values[i + 1]);
    if (!(first + (Math.abs(values[i + 2]) + Math.abs(values[i + 3])) <= most)) break;
  }
  for (; i < values.length; i++) if (values[i] < least || values[i] > most) return i;
  return -1;
}

function needsBigints(values: ArrayLike<unknown>, doubles: Float64Array): boolean {
  const safe = Number.MAX_SAFE_INTEGER;
  return (
    firstOutside(doubles, -safe, safe) >= 0 &&
    doubles.some((value, i) => Math.abs(value) > safe && typeof values[i] === "bigint")
  );
}

/** A column's numbers, with those read from its text in the gaps. */
function fillGaps(numbers: Column, read: Column): Column {
  for (let i = 0; i < numbers.length; i++) {
    const gap = numbers[i] === null || Number.isNaN(numbers[i]);
    if (gap && !Number.isNaN(read[i])) numbers[i] = read[i];
  }
  return numbers;
}

/** The text of a batch, which takes its numbers along in case it is held back. */
interface Parted extends TextRows {
  readonly numbers: readonly (Column | undefined)[];
}

/** Nested values are left for the reading to refuse. */
function preview({ columns, place }: Batch, open: readonly number[]): Preview {
  const text = (value: unknown): string =>
    typeof value === "object" || value === undefined || Number.isNaN(value) ? "" : String(value);
  const rows = Array.from(columns[0], (_, i) => open.map((k) => text(columns[k][i])));
  return { rows, place, positions: [...open.keys()] };
}

export class TypedTable implements Table {
  readonly names: readonly string[];
  readonly numeric: readonly string[];
  readonly nested: readonly string[];
  private reading?: { columns: readonly TypedColumn[]; readers: ColumnReaders<Parted> };

  constructor(
    private readonly file: TypedFile,
    private readonly dialect: Dialect,
  ) {
    ({ names: this.names, numeric: this.numeric, nested: this.nested } = file);
  }

  get conventions(): Map<string, Convention> {
    const written = this.reading?.readers.conventions;
    return new Map(
      this.reading?.columns
        .filter(({ numeric }) => numeric)
        .map(({ request: { name }, type }) => [
          name,
          written?.get(name) ?? { dates: type === "date" },
        ]),
    );
  }

  get dates(): string[] {
    return datesIn(this.conventions);
  }

  read(requests: readonly ColumnRequest[], options: ReadOptions = {}): AsyncGenerator<Cells, void> {
    const { kinds = new Kinds(this.dialect) } = options;
    return kinds.watch(requests, this.batches(requests, kinds, options));
  }

  private async *batches(
    asked: readonly ColumnRequest[],
    kinds: Kinds,
    options: ReadOptions,
  ): AsyncGenerator<Cells, void> {
    const { file, dialect } = this;
    const names = asked.map(({ name }) => name);
    for (const { name, kind } of asked)
      if (file.typeOf(name) !== "any" && kind === "auto") kinds.holdsNumbers(name);
    const [requests, batches] = await kinds.settle(asked, file.batches(names, options), preview);
    const columns = requests.map(
      (request) => new TypedColumn(request, file.typeOf(request.name), dialect),
    );
    const textual = columns.flatMap(({ hasText }, k) => (hasText ? k : []));
    const readers = new ColumnReaders<Parted>(
      textual.map((k, position) => ({ ...requests[k], position })),
      dialect,
      { names: textual.map((k) => requests[k].name), sample: [] },
    );
    this.reading = { columns, readers };
    const join = ([{ numbers }, read]: [Parted, Cells]): Cells =>
      numbers.map((column, k) => {
        const text = read[textual.indexOf(k)];
        return column && text ? fillGaps(column, text) : (column ?? text);
      });

    for await (const batch of batches) {
      const values = batch.columns;
      const numbers = columns.map((column, k) =>
        column.numeric ? column.numbers(values[k], batch) : undefined,
      );
      if (textual.length === 0) {
        yield numbers as Cells;
        continue;
      }
      const rows = new Array<string[]>(values[0].length);
      for (let i = 0; i < rows.length; i++)
        rows[i] = textual.map((k) => columns[k].text(values[k][i], batch, i));
      yield* readers.take({ rows, numbers, place: batch.place }).map(join);
    }
    yield* readers.finish().map(join);
    const { dates } = this;
    for (const { request, type, hasNumbers } of columns) {
      if (type === "any" && hasNumbers && dates.includes(request.name))
        throw new TableError(`column ${quote(request.name)} mixes numbers and dates`);
    }
  }

  /** The source belongs to whoever opened it. */
  async close(): Promise<void> {}
}
