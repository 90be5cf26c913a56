import { addProduct, axpy, gramUpdate, squaresUpdate } from "../core/blas.js";
import { OperationTable } from "../core/operation-table.js";
import { Panel } from "../core/panel.js";
import { heap, reserve, scoped } from "../core/workspace.js";
import type { ColumnOperation, Combination } from "./column-operations.js";
import { Factor, type FactorShape } from "./factor.js";
import type { QrFactor } from "./qr-factor.js";

/**
 * A factor with all its entries, in row-major order:
 *
 * ```text
 *   QrFactor      GramFactor
 *   R   QᵀY       FᵀF  FᵀY      m rows, upper triangle only
 *       EᵀE            YᵀY      the residual Gram matrix, where E is the residual
 * ```
 *
 * If only its diagonal is kept, that is one row, so that q responses cost O(q) and not O(q²).
 * `update` takes rows into a copy of it in the workspace.
 */
export abstract class DenseFactor extends Factor {
  readonly width: number;
  readonly height: number;
  readonly data: Float64Array;

  constructor(shape: FactorShape, data?: Float64Array) {
    super(shape);
    this.width = shape.unknowns + shape.responses;
    this.height = shape.unknowns + shape.members;
    this.data = data ?? new Float64Array(this.width * this.height);
  }

  /** Takes the rows of a panel, which it may destroy, into an uploaded factor of this kind and shape. */
  abstract update(rows: number, panel: Panel, uploaded: Panel): void;

  /** The same for the rows behind another uploaded factor. */
  abstract add(other: Panel, uploaded: Panel): void;

  /** Applies operations to the columns of an uploaded factor. */
  protected abstract apply(operations: OperationTable, uploaded: Panel): void;

  abstract override recombine(combinations: readonly Combination[]): this;

  abstract override triangular(): QrFactor | number;

  like(data?: Float64Array, shape = this.shape): this {
    const Kind = this.constructor as new (shape: FactorShape, data?: Float64Array) => this;
    return new Kind(shape, data);
  }

  /** The factor of these rows and those of a panel, which it may destroy. It allocates. */
  updated(rows: number, panel: Panel): this {
    const sum = this.upload();
    this.update(rows, panel, sum);
    return this.like(sum.save());
  }

  merge(other: this): this {
    return scoped(() => {
      const sum = this.upload();
      this.add(other.upload(), sum);
      return this.like(sum.save());
    });
  }

  transform(operations: readonly ColumnOperation[]): this {
    return scoped(() => {
      const packed = this.uploadPacked();
      this.apply(new OperationTable(operations), packed);
      return this.like(heap.slice(packed.at >>> 3, packed.address(this.height) >>> 3));
    });
  }

  /** A copy in the workspace, row by row. */
  upload(): Panel {
    return Panel.from(this.data, this.height, this.width);
  }

  /** The same with no slack after each row, which is quicker, for the kernels that need none. */
  protected uploadPacked(): Panel {
    const at = reserve(this.data.length);
    heap.set(this.data, at >>> 3);
    return new Panel(at, this.height, this.width, 8 * this.width);
  }

  /** Entry (i, j) of the upper triangle, or else its mirror image. */
  entry(i: number, j: number): number {
    return this.data[this.index(i, j)];
  }

  /** Where entry (i, j) or its mirror image is stored, or −1 if it is not. */
  index(i: number, j: number): number {
    if (i > j) return this.index(j, i);
    const { unknowns, members } = this.shape;
    if (i < unknowns || members > 1) return i * this.width + j;
    return i === j ? unknowns * this.width + j : -1;
  }

  /** Visits the entries that are stored, row by row. */
  eachEntry(visit: (at: number, i: number, j: number) => void): void {
    for (let i = 0; i < this.width; i++) {
      const end = i < this.shape.unknowns || this.shape.members > 1 ? this.width : i + 1;
      for (let j = i; j < end; j++) visit(this.index(i, j), i, j);
    }
  }

  /** The numbers that `eachEntry` visits. */
  pack(): Float64Array {
    const numbers: number[] = [];
    this.eachEntry((at) => numbers.push(this.data[at]));
    return Float64Array.from(numbers);
  }

  unpack(numbers: Float64Array): this {
    const factor = this.like();
    let next = 0;
    factor.eachEntry((at) => (factor.data[at] = numbers[next++]));
    return factor;
  }

  /** The residual Gram matrix's entry for two responses. */
  residualGram(a: number, b: number): number {
    return this.entry(this.shape.unknowns + a, this.shape.unknowns + b);
  }

  /** Adds sign times the squares, or all products, of a panel's response columns to an uploaded factor. */
  updateResidualGram(rows: number, panel: Panel, uploaded: Panel, sign = 1): void {
    const { unknowns, responses, members } = this.shape;
    const y = panel.slice(unknowns, responses);
    const sums = uploaded.trailing(unknowns);
    if (members > 1) gramUpdate(rows, y, sums, sign);
    else squaresUpdate(rows, y, sums.at, sign);
  }

  /** The symmetric part that starts at row `first`, for combinations of the columns. The rest is zero. */
  protected recombineSymmetric(combinations: readonly Combination[], first: number): this {
    const unknowns = combinations.length - this.shape.responses;
    const result = this.like(undefined, { ...this.shape, unknowns });
    result.eachEntry((at, i, j) => {
      for (const [a, left] of i < first ? [] : combinations[i]) {
        for (const [b, right] of combinations[j])
          result.data[at] += left * right * this.entry(a, b);
      }
    });
    return result;
  }
}

/** In a panel [F Y] with as many rows as unknowns, Y += sign·F·x. The coefficients run response after response. */
export function addFit(columns: Panel, x: Float64Array, sign = 1): void {
  const y = columns.slice(columns.length);
  addProduct(columns.length, columns, Panel.from(x, y.count, columns.length), y, sign);
}

export function addRows(other: Panel, sum: Panel): void {
  axpy((sum.count * sum.stride) / 8, 1, other.at, sum.at);
}
