// Symmetric matrices that are a band with a dense border. See assembly/sparse/band.ts for the layout.

import { DDPanel } from "./dd-panel.js";
import { tabulate } from "./numbers.js";
import { type ColumnOperation, OperationTable } from "./operation-table.js";
import { allocate, heap, integers, kernels, reserve, scoped, uploadIntegers } from "./workspace.js";

/**
 * A direction along which terms are local: the spans of a spline, or the levels of a factor. Each term has a
 * place on it, and a row's non-zeros lie within `reach` places. A term that is not local has the place −1.
 */
export interface Axis {
  readonly reach: number;
  readonly places: Int32Array;
}

/** Which entries of a Gram matrix can be other than zero, once its unknowns are put in a certain order. */
export interface Pattern {
  /** Each unknown's place in that order. */
  readonly positions: Int32Array;
  /** The first so many meet one another only within `band` places, the diagonal included. */
  readonly banded: number;
  readonly band: number;
  /** The axis that the band follows, if any. */
  readonly axis?: Axis;
}

export interface BandShape {
  readonly unknowns: number;
  readonly responses: number;
  /** How many responses have their products kept: all of them, or each only with itself. */
  readonly members: number;
  readonly pattern: Pattern;
}

function rowLength({ unknowns, responses, pattern }: BandShape): number {
  return pattern.band + unknowns - pattern.banded + responses;
}

/** How many entries are stored. */
export function bandSize(shape: BandShape): number {
  return (shape.unknowns + shape.members) * rowLength(shape);
}

/** Where the entry for two columns is stored, or −1. The responses count on from the unknowns. */
export function bandIndex(shape: BandShape, a: number, b: number): number {
  const { positions, banded, band } = shape.pattern;
  const first = a < shape.unknowns ? positions[a] : a;
  const second = b < shape.unknowns ? positions[b] : b;
  const i = Math.min(first, second);
  const j = Math.max(first, second);
  if (j < banded) return j - i < band ? i * rowLength(shape) + j - i : -1;
  const lastRow = shape.unknowns + shape.members - 1;
  if (i >= lastRow && i !== j) return -1;
  return Math.min(i, lastRow) * rowLength(shape) + band + j - banded;
}

/** Such a matrix in the workspace, in double-double. It lasts for one scope. Vectors are in the caller's order. */
export class Band {
  /** The address of the description that the kernels take. */
  readonly at: number;
  private readonly size: number;

  /** @param data The address of its numbers. By default they are new zeros. */
  constructor(
    readonly shape: BandShape,
    readonly data = allocate(2 * bandSize(shape)),
  ) {
    const { unknowns, responses, members, pattern } = shape;
    const width = unknowns + responses;
    this.size = bandSize(shape);
    const positions = reserve(Math.ceil(width / 2));
    integers.set(pattern.positions, positions / 4);
    for (let k = unknowns; k < width; k++) integers[positions / 4 + k] = k;
    this.at = uploadIntegers([
      ...[this.data, 8 * this.size, 8 * rowLength(shape), pattern.band, pattern.banded],
      ...[unknowns, width, unknowns + members - 1, positions],
    ]);
  }

  /** A copy of what `save` returned. */
  static from(shape: BandShape, halves: Float64Array): Band {
    const band = new Band(shape, reserve(halves.length));
    heap.set(halves, band.data / 8);
    return band;
  }

  copy(): Band {
    const copy = new Band(this.shape, reserve(2 * this.size));
    heap.copyWithin(copy.data / 8, this.data / 8, this.data / 8 + 2 * this.size);
    return copy;
  }

  /** The high parts, then the low. */
  save(): Float64Array {
    return heap.slice(this.data / 8, this.data / 8 + 2 * this.size);
  }

  /** Room for `Elements` to assemble so many parts in. */
  static forTotals(shape: BandShape, parts: number): Band {
    return new Band(shape, allocate(3 * parts * bandSize(shape)));
  }

  /** One of those parts, rounded where it lies. */
  total(part: number): Band {
    const at = this.data + 24 * this.size * part;
    kernels.roundTotals(this.size, at, 8 * this.size);
    return new Band(this.shape, at);
  }

  /** Rounded to a double. */
  get(a: number, b: number): number {
    const index = bandIndex(this.shape, a, b);
    return index < 0 ? 0 : heap[this.data / 8 + index];
  }

  /** The roots of the diagonal, the responses' too. */
  roots(): Float64Array {
    const roots = new Float64Array(this.shape.unknowns + this.shape.responses);
    for (let k = 0; k < roots.length; k++) roots[k] = Math.sqrt(Math.max(this.get(k, k), 0));
    return roots;
  }

  /** Adds a multiple of another matrix of this shape. */
  add(factor: number, other: Band): this {
    kernels.axpyDD(this.size, factor, 0, other.data, this.data, 8 * this.size);
    return this;
  }

  /** Multiplies the unknowns' diagonal. */
  scaleDiagonal(factor: number): this {
    for (let k = 0; k < this.shape.unknowns; k++)
      heap[this.data / 8 + bandIndex(this.shape, k, k)] *= factor;
    return this;
  }

  /** Applies operations to the rows and the columns. */
  transform(operations: readonly ColumnOperation[]): this {
    scoped(() =>
      kernels.transformBand(operations.length, new OperationTable(operations).at, this.at),
    );
    return this;
  }

  /** Adds the matrix for new columns to `out`. Each operation gives a new column some multiple of one of these. */
  recombine(operations: readonly ColumnOperation[], out: Band): void {
    const { unknowns, responses, pattern } = this.shape;
    const positionOf = (k: number): number => (k < unknowns ? pattern.positions[k] : k);
    const starts = new Int32Array(unknowns + responses + 1);
    for (const { source } of operations) starts[positionOf(source)]++;
    for (let k = 1; k < starts.length; k++) starts[k] += starts[k - 1];
    const sorted = operations.slice();
    for (const operation of operations) sorted[--starts[positionOf(operation.source)]] = operation;
    scoped(() =>
      kernels.recombineBand(this.at, uploadIntegers(starts), new OperationTable(sorted).at, out.at),
    );
  }

  /** The same matrix in another shape that has all its columns, as far as that has room. It allocates. */
  reshaped(shape: BandShape): Band {
    const { unknowns, responses } = this.shape;
    const out = new Band(shape);
    this.recombine(
      tabulate(unknowns + responses, (k) => ({ target: k, source: k, factor: 1 })),
      out,
    );
    return out;
  }

  /** x ← Gx for a single vector. */
  multiply(x: DDPanel): void {
    scoped(() => {
      const [own, product] = [this.ordered(x), DDPanel.allocate(1, x.high.length)];
      kernels.multiplyBand(this.at, own.address(0), product.address(0), own.gap);
      this.restore(product, x);
    });
  }

  /** A new copy of a single vector, in the matrix's own order. */
  ordered(x: DDPanel): DDPanel {
    const own = DDPanel.allocate(1, x.high.length);
    const { positions } = this.shape.pattern;
    const [from, to, gap, memory] = [x.address(0) / 8, own.address(0) / 8, x.gap / 8, heap];
    for (let k = 0; k < positions.length; k++) {
      memory[to + positions[k]] = memory[from + k];
      memory[to + gap + positions[k]] = memory[from + gap + k];
    }
    return own;
  }

  /** The reverse of that. */
  restore(own: DDPanel, x: DDPanel): void {
    const { positions } = this.shape.pattern;
    const [from, to, gap, memory] = [own.address(0) / 8, x.address(0) / 8, x.gap / 8, heap];
    for (let k = 0; k < positions.length; k++) {
      memory[to + k] = memory[from + positions[k]];
      memory[to + gap + k] = memory[from + gap + positions[k]];
    }
  }
}

/** The sum of the products of the stored entries of two matrices of one shape. */
export function dotBands(a: Band, b: Band): number {
  return scoped(() => {
    const [size, sum] = [bandSize(a.shape), allocate(2)];
    kernels.addDotDD(size, a.data, 8 * size, b.data, 8 * size, 1, sum, 8);
    return heap[sum / 8] + heap[sum / 8 + 1];
  });
}
