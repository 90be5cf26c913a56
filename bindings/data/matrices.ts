// Tables whose columns have no names.

import { transpose } from "../core/blas.js";
import { count, show } from "../core/errors.js";
import { tabulate } from "../core/numbers.js";
import { Panel } from "../core/panel.js";
import { heap, scratch } from "../core/workspace.js";
import { isList, isNumeric, type List, Table } from "./table.js";
import type { MatrixObject } from "./types.js";

/** Rows are transposed about this many numbers at a time, while they are still in cache. */
const STAGED = 16384;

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
    transpose(
      new Panel(staged, rows, cols, 8 * cols),
      new Panel(panel.address(0, first), cols, rows, panel.stride),
    );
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

  override copy(start: number, n: number, panel: Panel): void {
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

  override runs(start: number, n: number): Float64Array[] | null {
    const { data, rows, cols } = this;
    if (!isNumeric(data)) return null;
    if (this.rowMajor) return [data.subarray(start * cols, (start + n) * cols)];
    return tabulate(cols, (col) => data.subarray(col * rows + start, col * rows + start + n));
  }

  cell(row: number, col: number): unknown {
    return this.data[this.rowMajor ? row * this.cols + col : col * this.rows + row];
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

  override copy(start: number, n: number, panel: Panel): void {
    const { data, cols } = this;
    transposeInBands(n, cols, panel, (first, rows, staged) => {
      const memory = heap;
      for (let row = start + first, to = staged >>> 3; rows-- > 0; row++, to += cols) {
        if (copyNumbers(data[row], cols, memory, to)) continue;
        for (let col = 0; col < cols; col++) memory[to + col] = this.number(row, col);
        // Reading a cell checks the length of its row.
        if (cols === 0) this.cell(row, 0);
      }
    });
  }

  cell(row: number, col: number): unknown {
    const values = this.data[row];
    if (values === null || values === undefined) return values;
    if (isList(values) && values.length === this.cols) return values[col];
    throw wrongRow(`${this.name}[${row}]`, count(this.cols, "number"), values);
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

  override copy(start: number, n: number, panel: Panel): void {
    const [q, memory, stride] = [this.q, heap, panel.stride >>> 3];
    for (let i = 0, row = start; i < n; i++, row++) {
      const block = this.data[row];
      if (block !== null && block !== undefined && !(isList(block) && block.length === q)) {
        throw wrongRow(`${this.name}[${row}]`, count(q, "row"), block);
      }
      for (let a = 0; a < q; a++) {
        const values = entry(block, a);
        const absent = values === null || values === undefined;
        if (!absent && !(isList(values) && values.length === q))
          throw wrongRow(`${this.name}[${row}][${a}]`, count(q, "number"), values);
        for (let b = 0, to = panel.address(a * q, i) >>> 3; b < q; b++, to += stride) {
          const value = absent ? NaN : (values as List)[b];
          memory[to] = typeof value === "number" ? value : this.toNumber(value, row, a * q + b);
        }
      }
    }
  }

  cell(row: number, col: number): unknown {
    return entry(entry(this.data[row], Math.floor(col / this.q)), col % this.q);
  }

  override label(row: number, col: number): string {
    return `${this.name}[${row}][${Math.floor(col / this.q)}][${col % this.q}]`;
  }
}

/** A matrix that is read through its own `get`, as those of ml-matrix are. */
export class Accessed extends Table {
  constructor(
    name: string,
    private readonly matrix: MatrixObject,
  ) {
    super(name, matrix.rows, matrix.columns);
  }

  cell(row: number, col: number): unknown {
    return this.matrix.get(row, col);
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
