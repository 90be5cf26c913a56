import { addProduct } from "../../core/blas.js";
import { Panel } from "../../core/panel.js";
import { heap } from "../../core/workspace.js";
import { minus, plus, times } from "../../core/double-double.js";
import { lengthOf, recordLength, type RowList, VALUES } from "../../linalg/row-list.js";

/** The non-zeros of each column lie from its start up to the next. */
interface Columns {
  readonly starts: Int32Array;
  readonly rows: Int32Array;
  readonly values: Float64Array;
}

/** The matrix A of some listed rows, with the products that the simplex method needs. It lasts for one scope, in which nothing else may allocate. */
export class Matrix {
  readonly rows: number;
  readonly width: number;
  /** `width` of each for every row. */
  readonly values: Float64Array;
  readonly indices: Int32Array;

  /** The last product Ad, which is valid for the rows in its support. */
  readonly product: Float64Array;
  private readonly everyRow: Int32Array;
  /** If rows are mostly zeros, a direction may well move only a few, as one level of a factor does. */
  private readonly byColumn: (Columns & { support: Int32Array; met: Uint8Array }) | null = null;
  /** If not, A lies in the workspace too, with room for d and Ad. */
  private readonly panels: Record<"a" | "d" | "out", Panel> | null = null;

  constructor(
    list: RowList,
    readonly columns: number,
  ) {
    const { records } = list;
    const [n, width] = [(this.rows = lengthOf(list)), (this.width = list.width)];
    const values = (this.values = new Float64Array(n * width));
    const indices = (this.indices = new Int32Array(n * width));
    this.everyRow = new Int32Array(n);
    for (let i = 0, to = 0; i < n; i++) {
      this.everyRow[i] = i;
      for (let k = i * recordLength(width) + VALUES, end = k + width; k < end; k++, to++) {
        values[to] = records[k];
        indices[to] = records[k + width];
      }
    }
    if (2 * width < columns) {
      this.byColumn = { ...this.transposed(), support: new Int32Array(n), met: new Uint8Array(n) };
      this.product = new Float64Array(n);
    } else {
      this.panels = { a: this.upload(), d: Panel.allocate(1, columns), out: Panel.allocate(1, n) };
      this.product = this.panels.out.view(0);
    }
  }

  /** aᵢᵀx, for the x that starts at some place in an array. */
  dot(i: number, x: Float64Array, at = 0): number {
    const { values, indices, width } = this;
    let sum = 0;
    for (let k = i * width, end = k + width; k < end; k++) sum += values[k] * x[at + indices[k]];
    return sum;
  }

  /** |aᵢ|ᵀ|x|, likewise. */
  size(i: number, x: Float64Array, at = 0): number {
    const { values, indices, width } = this;
    let sum = 0;
    for (let k = i * width, end = k + width; k < end; k++)
      sum += Math.abs(values[k] * x[at + indices[k]]);
    return sum;
  }

  /** y − aᵢᵀ(high + low), in double-double until the end. */
  residual(i: number, y: number, high: Float64Array, low: Float64Array): number {
    const { values, indices, width } = this;
    let sum = plus([y, 0], [0, 0]);
    for (let k = i * width, end = k + width; k < end; k++)
      sum = minus(sum, times([values[k], 0], [high[indices[k]], low[indices[k]]]));
    return sum[0];
  }

  /** sums += factor·aᵢ */
  add(i: number, factor: number, sums: Float64Array): void {
    const { values, indices, width } = this;
    for (let k = i * width, end = k + width; k < end; k++) sums[indices[k]] += factor * values[k];
  }

  /** sums += factor·|aᵢ| */
  addMagnitudes(i: number, factor: number, sums: Float64Array): void {
    const { values, indices, width } = this;
    for (let k = i * width, end = k + width; k < end; k++)
      sums[indices[k]] += factor * Math.abs(values[k]);
  }

  /** Writes Ad into `product`, and returns its support: rows outside which it is zero. */
  multiply(d: Float64Array): Int32Array {
    const { product, byColumn, panels } = this;
    if (panels) {
      for (let j = 0; j < d.length; j++) panels.d.set(0, j, d[j]);
      addProduct(this.rows, panels.a, panels.d, panels.out.fill(0));
      return this.everyRow;
    }
    if (byColumn) {
      const { starts, rows, values, support, met } = byColumn;
      let entries = 0;
      for (let j = 0; j < d.length; j++) if (d[j] !== 0) entries += starts[j + 1] - starts[j];
      if (2 * entries < values.length) {
        let count = 0;
        for (let j = 0; j < d.length; j++) {
          if (d[j] === 0) continue;
          for (let k = starts[j]; k < starts[j + 1]; k++) {
            const i = rows[k];
            product[i] = (met[i] ? product[i] : 0) + values[k] * d[j];
            if (!met[i]) support[count++] = i;
            met[i] = 1;
          }
        }
        for (let k = 0; k < count; k++) met[support[k]] = 0;
        return support.subarray(0, count);
      }
    }
    for (let i = 0; i < product.length; i++) product[i] = this.dot(i, d);
    return this.everyRow;
  }

  columnNorms(): Float64Array {
    const { values, indices } = this;
    const squares = new Float64Array(this.columns);
    for (let k = 0; k < values.length; k++) squares[indices[k]] += values[k] * values[k];
    return squares.map(Math.sqrt);
  }

  private upload(): Panel {
    const { values, indices, width, rows } = this;
    const panel = Panel.allocate(this.columns, rows);
    const [memory, first, step] = [heap, panel.at >>> 3, panel.stride >>> 3];
    for (let i = 0, k = 0; i < rows; i++)
      for (const end = k + width; k < end; k++) memory[first + i + step * indices[k]] += values[k];
    return panel;
  }

  private transposed(): Columns {
    const { values: own, indices, width, columns } = this;
    const starts = new Int32Array(columns + 1);
    for (let k = 0; k < own.length; k++) if (own[k] !== 0) starts[indices[k]]++;
    for (let j = 0; j < columns; j++) starts[j + 1] += starts[j];
    const [rows, values] = [new Int32Array(starts[columns]), new Float64Array(starts[columns])];
    for (let k = own.length - 1; k >= 0; k--) {
      if (own[k] === 0) continue;
      const at = --starts[indices[k]];
      rows[at] = k / width;
      values[at] = own[k];
    }
    return { starts, rows, values };
  }
}
