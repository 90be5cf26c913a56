import { addDotDD, addMultipleDD } from "../double-double/vector";
import { axpy, dot } from "../vector";

function addMultiple(
  n: usize,
  a: f64,
  aLow: f64,
  x: usize,
  xGap: usize,
  y: usize,
  gap: usize,
): void {
  if (gap > 0) addMultipleDD(n, a, aLow, x, xGap, y, gap);
  else axpy(n, a, x, y);
}

function addDot(
  n: usize,
  x: usize,
  xGap: usize,
  y: usize,
  gap: usize,
  sign: f64,
  total: usize,
): void {
  if (gap > 0) addDotDD(n, x, xGap, y, gap, sign, total, gap);
  else store<f64>(total, load<f64>(total) + sign * dot(n, x, y));
}

/**
 * The upper triangle of a symmetric matrix in double-double: a band, with a dense border after it.
 *
 * ```text
 *   x x x . . . | x x | x        Each row is stored as `band` entries from the diagonal on,
 *     x x x . . | x x | x        and then all the columns past the first `banded`.
 *       x x x . | x x | x
 *           ⋱   |     |          The responses come last. If there is only one row for
 *               | x x | x        them all, it holds the diagonal.
 *               |   x | x
 * ```
 *
 * Elimination fills nothing outside this shape. bindings/core/band.ts writes the fields.
 */
@unmanaged
export class Band {
  data: usize;
  /** Bytes from a high part to its low part, and from a row to the next. */
  gap: usize;
  stride: usize;
  band: usize;
  banded: usize;
  unknowns: usize;
  width: usize;
  lastRow: usize;
  /** The address of each column's position in this order, as 32-bit integers. */
  positions: usize;

  /** The address of entry (i, j) or of its mirror image, or 0 if it is not stored. */
  @inline
  entry(a: usize, b: usize): usize {
    const i = min(a, b);
    const j = max(a, b);
    if (j < this.banded) return j - i < this.band ? this.near(i) + j * 8 : 0;
    if (i >= this.lastRow && i != j) return 0;
    return this.far(min(i, this.lastRow)) + j * 8;
  }

  /** Where column 0 of row i would lie, counted back from its entries in the band. */
  @inline
  near(i: usize): usize {
    return this.data + i * (this.stride - 8);
  }

  /** The same, counted back from those in the border. */
  @inline
  far(i: usize): usize {
    return this.data + i * this.stride + (this.band - this.banded) * 8;
  }

  /** The first column past the band of row i. */
  @inline
  edge(i: usize): usize {
    return min(i + this.band, this.banded);
  }

  /** The stored column of row i that follows column j. */
  @inline
  next(i: usize, j: usize): usize {
    return j + 1 == this.edge(i) ? this.banded : j + 1;
  }

  @inline
  position(column: usize): usize {
    return <usize>load<u32>(this.positions + column * 4);
  }

  /**
   * y += (a + aLow)·x, where x is row `row` here, on the columns from `from` to `end` that row i has.
   * y is given as by `near` and `far`, which for a plain vector are both its address. With a `gap` of 0, only the high
   * parts are read and written.
   */
  addRow(
    i: usize,
    row: usize,
    from: usize,
    end: usize,
    a: f64,
    aLow: f64,
    near: usize,
    far: usize,
    gap: usize,
  ): void {
    const edge = min(this.edge(i), end);
    if (from < edge)
      addMultiple(edge - from, a, aLow, this.near(row) + from * 8, this.gap, near + from * 8, gap);
    from = max(from, this.banded);
    if (from < end)
      addMultiple(end - from, a, aLow, this.far(row) + from * 8, this.gap, far + from * 8, gap);
  }

  /** Adds sign times the product of row i and y, over those columns, to a number with y's gap, which may be 0 too. */
  addDot(
    i: usize,
    from: usize,
    end: usize,
    near: usize,
    far: usize,
    gap: usize,
    sign: f64,
    total: usize,
  ): void {
    const edge = min(this.edge(i), end);
    if (from < edge)
      addDot(edge - from, this.near(i) + from * 8, this.gap, near + from * 8, gap, sign, total);
    from = max(from, this.banded);
    if (from < end)
      addDot(end - from, this.far(i) + from * 8, this.gap, far + from * 8, gap, sign, total);
  }
}

/** y += Gx, over the unknowns. */
export function multiplyBand(matrix: usize, x: usize, y: usize, gap: usize): void {
  const g = changetype<Band>(matrix);
  for (let i: usize = 0, end = g.unknowns; i < end; i++) {
    g.addDot(i, i, end, x, x, gap, 1, y + i * 8);
    const high = load<f64>(x + i * 8);
    if (high != 0) g.addRow(i, i, i + 1, end, high, load<f64>(x + i * 8 + gap), y, y, gap);
  }
}
