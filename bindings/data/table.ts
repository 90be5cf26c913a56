import { widen } from "../core/tile-ops.js";
import { count, show } from "../core/errors.js";
import type { Panel } from "../core/panel.js";
import { heap, scratch } from "../core/workspace.js";
import { CodedColumn } from "./coded.js";
import { describe, isDate, unwrap } from "./values.js";
import { type ColumnView, Indirect } from "./view.js";

export type List = ArrayLike<unknown>;

/** True of arrays and typed arrays from any realm. */
export function isList(value: unknown): value is List {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);
}

/** A typed array that `Float64Array.set` can convert. */
export function isNumeric(values: List): values is Float64Array {
  return ArrayBuffer.isView(values) && typeof values[0] === "number";
}

/** What later calls must match: how many columns there are, and their names if they have any. */
export interface Shape {
  readonly cols: number;
  readonly names: readonly string[] | null;
  /** The positions of the columns that are read, if not all are. Named data may lack the others. */
  readonly needed?: ReadonlySet<number>;
}

/** A view of the caller's data. Values are checked as they are copied, not before. */
export abstract class Table implements Shape {
  readonly names: readonly string[] | null = null;

  /** Whether it is a single plain column, as opposed to a matrix that has one column. */
  get plain(): boolean {
    return false;
  }

  /** For each column with bigints beyond 2⁵³, the most that any read so far lost on becoming a double. */
  private losses: Map<number, number> | null = null;
  private codedColumns: CodedColumn[] | null = null;
  private keyColumns: CodedColumn[] | null = null;

  constructor(
    /** The argument's name, for messages. */
    readonly name: string,
    readonly rows: number,
    readonly cols: number,
  ) {}

  /** Copies n rows into the columns of a panel. Missing values become NaN. */
  copy(start: number, n: number, panel: Panel): void {
    for (let col = 0; col < this.cols; col++) this.copyColumn(col, start, n, panel.address(col));
  }

  /** Views of n rows, if typed arrays hold them: one row-major run, or a run for each column. */
  runs(_start: number, _n: number): Float64Array[] | null {
    return null;
  }

  /** A cell as the caller gave it. */
  abstract cell(row: number, col: number): unknown;

  /** Where a row lies in the caller's own order. */
  origin(row: number): number {
    return row;
  }

  /** How the caller would write a cell, as in `y[49999]`. */
  label(row: number, col: number): string {
    return `${this.name}[${row}][${col}]`;
  }

  /** What a cell of this column must be, for a message. */
  expectation(_col: number): string {
    return "a finite number";
  }

  /** Whether a column's numbers are dates. Its type tells, or else its first value that is not missing. */
  holdsDates(col: number): boolean {
    for (let row = 0; row < this.rows; row++) {
      const value = this.cell(row, col) ?? NaN;
      if (!Number.isNaN(value)) return isDate(value);
    }
    return false;
  }

  /** Copies n rows of one column to `address`. */
  copyColumn(col: number, start: number, n: number, address: number): void {
    const memory = heap;
    for (let row = start, to = address >>> 3; row < start + n; row++) {
      const value = this.cell(row, col);
      memory[to++] = typeof value === "number" ? value : this.toNumber(value, row, col);
    }
  }

  /** A column as the codes of its distinct values. Every reader of this table shares them. */
  coded(col: number): CodedColumn {
    return ((this.codedColumns ??= [])[col] ??= new CodedColumn(this.view(col)));
  }

  /** The same, but a date counts as its epoch milliseconds. */
  keys(col: number): CodedColumn {
    return ((this.keyColumns ??= [])[col] ??= this.holdsDates(col)
      ? new CodedColumn(new Indirect(this.rows, (row) => unwrap(this.cell(row, col))))
      : this.coded(col));
  }

  protected view(col: number): ColumnView {
    return new Indirect(this.rows, (row) => this.cell(row, col));
  }

  /** One cell, with NaN for a missing value. */
  number(row: number, col: number): number {
    return this.toNumber(this.cell(row, col), row, col);
  }

  /** Undefined unless the column has had a bigint beyond 2⁵³. */
  roundingOf(col: number): number | undefined {
    return this.losses?.get(col);
  }

  /** Whether any has. */
  get rounded(): boolean {
    return this.losses !== null;
  }

  private round(value: bigint, row: number, col: number): number {
    const near = Number(value);
    if (Number.isSafeInteger(near)) return near;
    if (!Number.isFinite(near))
      throw new RangeError(`${this.label(row, col)} is too large for a double`);
    const loss = Math.abs(Number(value - BigInt(near)));
    (this.losses ??= new Map()).set(col, Math.max(loss, this.roundingOf(col) ?? 0));
    return near;
  }

  protected toNumber(value: unknown, row: number, col: number): number {
    if (value === null || value === undefined) return NaN;
    const number = unwrap(value);
    if (typeof number === "number") return number;
    if (typeof number === "bigint") return this.round(number, row, col);
    throw new TypeError(`${this.label(row, col)} must be a number, got ${describe(value)}`);
  }

  /**
   * Copies n consecutive values to `address`, at the speed of memory if they are typed. They are the cells
   * from (row, col) on, `across` to a row. Floats pass through n/2 doubles at `spare`, or else through scratch.
   */
  protected copyRun(
    values: List,
    from: number,
    n: number,
    address: number,
    row: number,
    col: number,
    across = 1,
    spare = 0,
  ): void {
    if (!isNumeric(values)) {
      for (let k = 0, memory = heap, to = address >>> 3; k < n; k++) {
        const value = values[from + k];
        memory[to + k] =
          typeof value === "number"
            ? value
            : this.toNumber(value, row + Math.floor(k / across), col + (k % across));
      }
    } else if ((values[Symbol.toStringTag] as string) === "Float32Array") {
      widen(values.subarray(from, from + n), spare || scratch(Math.ceil(n / 2)), address);
    } else {
      heap.set(n === values.length ? values : values.subarray(from, from + n), address >>> 3);
    }
  }
}

/** How the caller would write a field of an object. */
export function fieldLabel(owner: string, field: string): string {
  return /^[a-z_$][\w$]*$/i.test(field) ? `${owner}.${field}` : `${owner}[${show(field)}]`;
}

/** Refuses a table that has not as many rows as another. */
export function checkRows(table: Table, like: Pick<Table, "name" | "rows">): Table {
  if (table.rows === like.rows) return table;
  throw new RangeError(
    `${table.name} must have ${count(like.rows, "row")} like ${like.name}, got ${table.rows}`,
  );
}
