import type { Vector } from "./blas.js";
import type { DoubleDouble } from "./double-double.js";
import { Panel } from "./panel.js";
import { heap, kernels, scratch } from "./workspace.js";

/** The precision of a sum of products: that of doubles, of double-double, or halfway. */
export type Bits = 53 | 78 | 106;

/** The columns of a matrix, with low parts `gap` bytes after the high. Plain doubles have a gap of 0. */
export type Columns = Pick<DDPanel, "high" | "gap">;

/**
 * A panel of double-double vectors, each a vector of high parts followed by one of low parts.
 * Panels that meet in an operation must be equally long.
 */
export class DDPanel {
  /** The numbers rounded to doubles. */
  readonly high: Panel;
  readonly low: Panel;

  /** Bytes from a high part to its low part. */
  readonly gap: number;

  constructor(readonly halves: Panel) {
    const { at, count, length, stride } = halves;
    this.high = new Panel(at, count / 2, length, 2 * stride);
    this.low = new Panel(at + stride, count / 2, length, 2 * stride);
    this.gap = stride;
  }

  static allocate(count: number, length: number): DDPanel {
    return new DDPanel(Panel.allocate(2 * count, length));
  }

  /** A copy of what `halves.save()` returned. */
  static from(halves: Float64Array, length: number): DDPanel {
    return new DDPanel(Panel.from(halves, halves.length / length, length));
  }

  address(k: number): number {
    return this.high.address(k);
  }

  slice(first: number, count = this.high.count - first): DDPanel {
    return new DDPanel(this.halves.slice(2 * first, 2 * count));
  }

  /** Makes vector k a copy of vector j of the source. */
  copy(k: number, source: DDPanel, j: number): void {
    heap.copyWithin(this.address(k) / 8, source.address(j) / 8, source.address(j + 1) / 8);
  }

  /** Makes vector k a copy of plain doubles. */
  assign(k: number, values: Float64Array): void {
    this.high.view(k).set(values);
    this.low.view(k).fill(0);
  }

  /** Makes vector k equal to scale·x − offset, without error. The scale is a power of two. */
  assignShifted(rows: number, k: number, x: Vector, scale: number, offset: number): void {
    kernels.shiftDD(rows, x, scale, offset, this.address(k), this.gap);
  }

  fill(k: number, value: number): void {
    this.high.view(k).fill(value);
    this.low.view(k).fill(0);
  }

  /** Adds `factor` times vector j of the source to vector k. */
  add(k: number, factor: number, source: DDPanel, j: number): void {
    kernels.axpyDD(this.high.length, factor, 0, source.address(j), this.address(k), this.gap);
  }

  /** The same for the first rows, with the first vector of `factors` holding one for each row. */
  addProducts(rows: number, k: number, factors: DDPanel, source: DDPanel, j: number): void {
    kernels.addProductsDD(rows, factors.address(0), source.address(j), this.address(k), this.gap);
  }

  /** The same with scale²·weights as each row's factor. The scale is a power of two. */
  addWeighted(
    rows: number,
    k: number,
    weights: Vector,
    scale: number,
    source: DDPanel,
    j: number,
  ): void {
    kernels.weighDD(rows, weights, scale, source.address(j), this.address(k), this.gap);
  }

  /** Adds the dot product of vector k and the other's vector j to the high and low parts at `total`. */
  addProductTo(
    rows: number,
    k: number,
    other: DDPanel,
    j: number,
    total: Vector,
    totalGap = 8,
  ): void {
    kernels.addDotDD(
      rows,
      this.address(k),
      this.gap,
      other.address(j),
      this.gap,
      1,
      total,
      totalGap,
    );
  }

  /** Adds A·c to the first vector, where c is the first vector of `factors`. */
  addCombination(rows: number, a: Columns, factors: DDPanel): void {
    const { count, at, stride } = a.high;
    const c = factors.address(0);
    kernels.combineDD(rows, count, at, stride, a.gap, c, factors.gap, this.address(0), this.gap);
  }

  /** Adds Aᵀz to the first vector. */
  addDots(rows: number, a: Columns, z: DDPanel, bits: Bits): void {
    const { count, at, stride } = a.high;
    const [sums, work] = [this.address(0), scratch(1024)];
    kernels.addDotsDD(
      rows,
      count,
      at,
      stride,
      a.gap,
      z.address(0),
      z.gap,
      sums,
      this.gap,
      bits,
      work,
    );
  }

  /** Multiplies the first rows of vector k by those of the other's vector j. */
  multiply(rows: number, k: number, other: DDPanel, j: number): void {
    kernels.multiplyDD(rows, other.address(j), this.address(k), this.gap);
  }

  /** Multiplies vector k by a power of two. */
  rescale(k: number, factor: number): void {
    for (const half of [this.high, this.low]) kernels.rescale(half.length, factor, half.address(k));
  }

  get(k: number, i: number): DoubleDouble {
    return [this.high.get(k, i), this.low.get(k, i)];
  }

  set(k: number, i: number, [high, low]: DoubleDouble): void {
    this.high.set(k, i, high);
    this.low.set(k, i, low);
  }

  zero(k: number, i: number): void {
    this.set(k, i, [0, 0]);
  }
}
