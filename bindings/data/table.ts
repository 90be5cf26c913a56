// The layouts in which callers hold their numbers, and how each is copied into a panel.

import { count, show } from "../errors.js";
import { tabulate } from "../numbers.js";
import type { Panel } from "../wasm/panel.js";
import { floats, heap, kernels, scratch } from "../wasm/workspace.js";

export type List = ArrayLike<unknown>;

/** True of arrays and typed arrays from any realm. */
export function isList(value: unknown): value is List {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);
}

/** A typed array that `Float64Array.set` can convert. */
function isNumeric(values: List): values is Float64Array {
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

  constructor(
    /** The argument's name, for messages. */
    readonly name: string,
    readonly rows: number,
    readonly cols: number,
  ) {}

  /** Copies n rows into the columns of a panel. Missing values become NaN. */
  abstract copy(start: number, n: number, panel: Panel): void;

  /** Views of n rows, if typed arrays hold them: one row-major run, or a run for each column. */
  abstract runs(start: number, n: number): Float64Array[] | null;

  /** A cell as the caller gave it. */
  abstract cell(row: number, col: number): unknown;

  /** How the caller would write a cell, as in `y[49999]`. */
  abstract label(row: number, col: number): string;

  /** What a cell of this column must be, for a message. */
  expectation(_col: number): string {
    return "a finite number";
  }

  /** Copies n rows of one column to `address`. */
  copyColumn(col: number, start: number, n: number, address: number): void {
    const memory = heap;
    for (let row = start, to = address >>> 3; row < start + n; row++) {
      const value = this.cell(row, col);
      memory[to++] = typeof value === "number" ? value : this.toNumber(value, row, col);
    }
  }

  protected toNumber(value: unknown, row: number, col: number): number {
    if (value === null || value === undefined) return NaN;
    if (typeof value === "number" || typeof value === "bigint") return Number(value);
    throw new TypeError(`${this.label(row, col)} must be a number, got ${show(value)}`);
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
      const staged = spare || scratch(Math.ceil(n / 2));
      floats.set(values.subarray(from, from + n), staged >>> 2);
      kernels.widen(n, staged, address);
    } else {
      heap.set(n === values.length ? values : values.subarray(from, from + n), address >>> 3);
    }
  }

  /** Copies a list of the expected length, or a missing one, along row i of a panel. */
  protected copyAcross(
    values: unknown,
    length: number,
    row: number,
    col: number,
    panel: Panel,
    i: number,
  ): boolean {
    const absent = values === null || values === undefined;
    if (!absent && !(isList(values) && values.length === length)) return false;
    const memory = heap;
    const step = panel.stride >>> 3;
    for (let k = 0, to = panel.address(col, i) >>> 3; k < length; k++, to += step) {
      const value = absent ? NaN : values[k];
      memory[to] = typeof value === "number" ? value : this.toNumber(value, row, col + k);
    }
    return true;
  }
}

/** Separate columns: named ones, or a single plain one. */
export class Columns extends Table {
  constructor(
    name: string,
    private readonly columns: readonly List[],
    override readonly names: readonly string[] | null,
  ) {
    super(name, columns[0].length, columns.length);
  }

  copy(start: number, n: number, panel: Panel): void {
    for (let col = 0; col < this.cols; col++) this.copyColumn(col, start, n, panel.address(col));
  }

  override copyColumn(col: number, start: number, n: number, address: number): void {
    this.copyRun(this.columns[col], start, n, address, start, col);
  }

  runs(start: number, n: number): Float64Array[] | null {
    const { columns } = this;
    return columns.every(isNumeric)
      ? columns.map((values) => values.subarray(start, start + n))
      : null;
  }

  cell(row: number, col: number): unknown {
    return this.columns[col][row];
  }

  label(row: number, col: number): string {
    return `${this.names ? columnLabel(this.name, this.names[col]) : this.name}[${row}]`;
  }
}

export function columnLabel(table: string, column: string): string {
  return /^[a-z_$][\w$]*$/i.test(column) ? `${table}.${column}` : `${table}[${show(column)}]`;
}

/** Rows are transposed about this many numbers at a time, while they are still in cache. */
const STAGED = 8192;

/** Has `fill` write some rows at a time, row-major, at an address with room for twice as many, and transposes them. */
function transposeInBands(
  n: number,
  cols: number,
  panel: Panel,
  fill: (first: number, rows: number, staged: number) => void,
): void {
  const band = Math.min(n, 8 * Math.ceil(STAGED / 8 / cols));
  const staged = scratch(2 * band * cols);
  for (let first = 0; first < n; first += band) {
    const rows = Math.min(band, n - first);
    fill(first, rows, staged);
    kernels.transpose(rows, cols, staged, cols * 8, panel.address(0, first), panel.stride);
  }
}

/** Copies a row if it is a list of so many numbers. Anything else needs a closer look. */
function copyNumbers(values: unknown, cols: number, memory: Float64Array, to: number): boolean {
  if (!isList(values) || values.length !== cols) return false;
  for (let k = 0; k < cols; k++) {
    const value = values[k];
    if (typeof value !== "number") return false;
    memory[to + k] = value;
  }
  return true;
}

/** A matrix in one array, in either order. */
export class Flat extends Table {
  constructor(
    name: string,
    private readonly data: List,
    rows: number,
    cols: number,
    private readonly rowMajor: boolean,
  ) {
    super(name, rows, cols);
  }

  copy(start: number, n: number, panel: Panel): void {
    const { cols, data } = this;
    if (!this.rowMajor || cols === 1) {
      for (let col = 0; col < cols; col++)
        this.copyRun(data, col * this.rows + start, n, panel.address(col), start, col);
      return;
    }
    transposeInBands(n, cols, panel, (first, rows, staged) => {
      const row = start + first;
      this.copyRun(data, row * cols, rows * cols, staged, row, 0, cols, staged + 8 * rows * cols);
    });
  }

  runs(start: number, n: number): Float64Array[] | null {
    const { data, rows, cols } = this;
    if (!isNumeric(data)) return null;
    if (this.rowMajor) return [data.subarray(start * cols, (start + n) * cols)];
    return tabulate(cols, (col) => data.subarray(col * rows + start, col * rows + start + n));
  }

  cell(row: number, col: number): unknown {
    return this.data[this.rowMajor ? row * this.cols + col : col * this.rows + row];
  }

  label(row: number, col: number): string {
    return `${this.name}[${row}][${col}]`;
  }
}

/** An array of rows. */
export class Nested extends Table {
  constructor(
    name: string,
    private readonly data: List,
    cols: number,
  ) {
    super(name, data.length, cols);
  }

  copy(start: number, n: number, panel: Panel): void {
    const { data, cols } = this;
    transposeInBands(n, cols, panel, (first, rows, staged) => {
      const memory = heap;
      for (let row = start + first, to = staged >>> 3; rows-- > 0; row++, to += cols) {
        if (copyNumbers(data[row], cols, memory, to)) continue;
        for (let col = 0; col < cols; col++)
          memory[to + col] = this.toNumber(this.cell(row, col), row, col);
        if (cols === 0) this.cell(row, 0);
      }
    });
  }

  runs(): null {
    return null;
  }

  cell(row: number, col: number): unknown {
    const values = this.data[row];
    if (values === null || values === undefined) return values;
    if (isList(values) && values.length === this.cols) return values[col];
    throw this.ragged(row);
  }

  private ragged(row: number): Error {
    return wrongRow(`${this.name}[${row}]`, count(this.cols, "number"), this.data[row]);
  }

  label(row: number, col: number): string {
    return `${this.name}[${row}][${col}]`;
  }
}

/** An array of q×q matrices, each an array of rows, read as a table of q² columns. */
export class NestedBlocks extends Table {
  constructor(
    name: string,
    private readonly data: List,
    private readonly q: number,
  ) {
    super(name, data.length, q * q);
  }

  copy(start: number, n: number, panel: Panel): void {
    const { q } = this;
    for (let i = 0, row = start; i < n; i++, row++) {
      const block = this.data[row];
      if (block !== null && block !== undefined && !(isList(block) && block.length === q)) {
        throw wrongRow(`${this.name}[${row}]`, count(q, "row"), block);
      }
      for (let a = 0; a < q; a++) {
        if (!this.copyAcross(entry(block, a), q, row, a * q, panel, i)) {
          throw wrongRow(`${this.name}[${row}][${a}]`, count(q, "number"), entry(block, a));
        }
      }
    }
  }

  runs(): null {
    return null;
  }

  cell(row: number, col: number): unknown {
    return entry(entry(this.data[row], Math.floor(col / this.q)), col % this.q);
  }

  label(row: number, col: number): string {
    return `${this.name}[${row}][${Math.floor(col / this.q)}][${col % this.q}]`;
  }
}

/** values[k], where the list may itself be a missing value. */
function entry(values: unknown, k: number): unknown {
  return isList(values) ? values[k] : values;
}

function wrongRow(label: string, expected: string, value: unknown): Error {
  const message = `${label} must be an array of ${expected}, got ${show(value)}`;
  return isList(value) ? new RangeError(message) : new TypeError(message);
}
