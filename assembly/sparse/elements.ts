// The Gram matrix of sparse rows, summed as a stiffness matrix is: rows that have their non-zeros in the same
// columns add their products to one small dense *element*, and elements are then assembled into a `Band`.
//
// An element takes a bounded number of rows and assembly has a word more than it, so the error does not grow with n.

import { Exact } from "../double-double/exact";
import { Lanes } from "../lanes";
import { TILE } from "../linalg/micro";
import { Band } from "./band";

/** After so many rows an element is retired, and another is begun. */
const ROWS_PER_ELEMENT: u32 = 64;

/** An element starts with three 32-bit integers: its two starts and its part. */
const HEADER: usize = 16;

/**
 * The elements for the products of `height` values of each row with `width` values. If both lists begin at the
 * same value, only the upper trapezoid counts. bindings/core/elements.ts writes the fields.
 */
@unmanaged
class Elements {
  /** Where the two lists begin among the columns of a tile. */
  left: usize;
  right: usize;
  height: usize;
  width: usize;
  /** Bytes from a row of an element to the next, from a high part to any low part, and in an element. */
  stride: usize;
  gap: usize;
  size: usize;
  /** For each row, as 32-bit integers: where the columns of each list start, and the part that it belongs to. */
  leftStarts: usize;
  rightStarts: usize;
  parts: usize;
  /** A hash table of the open elements, each with how many more rows it takes. */
  table: usize;
  mask: u32;
  /** Whether two keys can have the same slot. */
  collides: u32;
  /** The elements so far, with zeros after them. */
  pool: usize;
  end: usize;

  /** The header of the element for the row whose integers lie at this offset. */
  @inline
  header(at: usize): v128 {
    const starts = v128.load32_lane(
      this.rightStarts + at,
      v128.load32_zero(this.leftStarts + at),
      1,
    );
    return v128.load32_lane(this.parts + at, starts, 2);
  }
}

/** Writes the address of each row's element, and begins new ones as they are needed. `found` may be `keys`. */
export function findElements(elements: usize, rows: usize, keys: usize, found: usize): void {
  const own = changetype<Elements>(elements);
  const table = own.table;
  const mask = own.mask;
  const collides = own.collides;
  for (let at: usize = 0; at < rows * 4; at += 4) {
    const slot = table + (load<u32>(keys + at) & mask) * 8;
    let element = <usize>load<u32>(slot);
    let room = load<u32>(slot, 4);
    if (collides && v128.any_true(v128.xor(v128.load(element), own.header(at)))) room = 0;
    if (room == 0) {
      element = own.end;
      own.end = element + own.size;
      store<u32>(slot, element);
      v128.store(element, own.header(at));
      room = ROWS_PER_ELEMENT;
    }
    store<u32>(slot, room - 1, 4);
    store<u32>(found + at, element);
  }
}

/** Adds each row's products to its element. The values are the columns of a panel with a tile's stride. */
export function addToElements(elements: usize, rows: usize, found: usize, values: usize): void {
  const own = changetype<Elements>(elements);
  const square = own.left == own.right;
  for (let i: usize = 0; i < own.height; i += 4) {
    for (let j = square ? i : 0; j < own.width; j += 6) {
      // prettier-ignore
      sweep(
        rows, found, HEADER + i * own.stride + j * 8, own.stride,
        values + (own.left + i) * TILE, own.height - i,
        values + (own.right + j) * TILE, own.width - j,
        square && i == j,
      );
    }
  }
}

class Row {
  /** Two neighbouring values. */
  @inline
  static pair(at: usize): v128 {
    return v128.load64_lane(at, v128.load64_zero(at), 1, TILE);
  }

  /** Adds a value times up to three pairs to a row of an element. */
  @inline
  static add(sums: usize, value: v128, a: v128, b: v128, c: v128, skip: bool, width: usize): void {
    if (!skip) v128.store(sums, Lanes.madd(value, a, v128.load(sums)));
    if (width <= 2) return;
    v128.store(sums, Lanes.madd(value, b, v128.load(sums, 16)), 16);
    if (width > 4) v128.store(sums, Lanes.madd(value, c, v128.load(sums, 32)), 32);
  }

  /** Adds a value times one pair. The low parts are not kept small. */
  @inline
  static addDD(sums: usize, gap: usize, value: v128, pair: v128): void {
    const product = f64x2.mul(value, pair);
    const before = v128.load(sums);
    const sum = f64x2.add(before, product);
    const error = f64x2.add(
      Exact.productError(value, pair, product),
      Exact.sumError(before, product, sum),
    );
    v128.store(sums, sum);
    v128.store(sums + gap, f64x2.add(v128.load(sums + gap), error));
  }
}

/**
 * One block of the elements, of up to 4 × 6 entries. It has no inner loop, since to compute addresses would cost
 * more than the arithmetic. Its branches go the same way on every row.
 */
function sweep(
  rows: usize,
  found: usize,
  offset: usize,
  stride: usize,
  left: usize,
  height: usize,
  right: usize,
  width: usize,
  diagonal: bool,
): void {
  for (const end = found + rows * 4; found < end; found += 4, left += 8, right += 8) {
    const sums = <usize>load<u32>(found) + offset;
    const a = Row.pair(right);
    const b = Row.pair(right + 2 * TILE);
    const c = Row.pair(right + 4 * TILE);
    Row.add(sums, v128.load64_splat(left), a, b, c, false, width);
    if (height == 1) continue;
    Row.add(sums + stride, v128.load64_splat(left, TILE), a, b, c, false, width);
    if (height == 2) continue;
    Row.add(sums + 2 * stride, v128.load64_splat(left, 2 * TILE), a, b, c, diagonal, width);
    if (height == 3) continue;
    Row.add(sums + 3 * stride, v128.load64_splat(left, 3 * TILE), a, b, c, diagonal, width);
  }
}

/** The same with exact products, and sums in double-double. */
export function addToElementsDD(elements: usize, rows: usize, found: usize, values: usize): void {
  const own = changetype<Elements>(elements);
  for (let i: usize = 0; i < own.height; i += 2) {
    for (let j = own.left == own.right ? i : 0; j < own.width; j += 2) {
      // prettier-ignore
      sweepDD(
        rows, found, HEADER + i * own.stride + j * 8, own.stride, own.gap,
        values + (own.left + i) * TILE, own.height - i, values + (own.right + j) * TILE,
      );
    }
  }
}

/** A block of up to 2 × 2 entries. */
function sweepDD(
  rows: usize,
  found: usize,
  offset: usize,
  stride: usize,
  gap: usize,
  left: usize,
  height: usize,
  right: usize,
): void {
  for (const end = found + rows * 4; found < end; found += 4, left += 8, right += 8) {
    const sums = <usize>load<u32>(found) + offset;
    const pair = Row.pair(right);
    Row.addDD(sums, gap, v128.load64_splat(left), pair);
    if (height > 1) Row.addDD(sums + stride, gap, v128.load64_splat(left, TILE), pair);
  }
}

/**
 * Adds all the elements to the bands of their parts, and empties the pool.
 *
 * Layout    slots: for each value of a row, the address of a list of positions in the band, indexed by
 *           its start. A negative position is of a value that belongs to no column.
 *           totals: bands with a third word after the low parts, one after another.
 */
export function assembleElements(elements: usize, slots: usize, totals: usize): void {
  const own = changetype<Elements>(elements);
  for (let element = own.pool; element < own.end; element += own.size)
    assemble(own, element, slots, changetype<Band>(totals));
  memory.fill(own.pool, 0, own.end - own.pool);
  memory.fill(own.table, 0, (own.mask + 1) * 8);
  own.end = own.pool;
}

function assemble(own: Elements, element: usize, slots: usize, g: Band): void {
  const gap = g.gap;
  const part = <usize>load<u32>(element, 8) * 3 * gap;
  const square = own.left == own.right;
  const width = own.width;
  const height = own.height;
  const lowGap = own.gap;
  for (let i: usize = 0; i < height; i++) {
    const a = load<i32>(load<u32>(slots + (own.left + i) * 4) + load<u32>(element) * 4);
    if (a < 0) continue;
    const row = element + HEADER + i * own.stride;
    const others = slots + own.right * 4;
    for (let j = square ? i : 0; j < width; j++) {
      const start = load<u32>(element + (square && j < height ? 0 : 4));
      const b = load<i32>(load<u32>(others + j * 4) + start * 4);
      const entry: usize = b < 0 ? 0 : g.entry(a, b);
      if (entry == 0) continue;
      const to = entry + part;
      const high = v128.load64_zero(row + j * 8);
      if (lowGap == 0) Exact.accumulate(high, f64x2.splat(0), to, gap);
      else {
        Exact.accumulate(carryInto(to, high), f64x2.splat(0), to + gap, gap);
        Exact.accumulate(v128.load64_zero(row + lowGap + j * 8), f64x2.splat(0), to + gap, gap);
      }
    }
  }
}

/** Adds the first of a pair to the double at an address, and returns what that rounded away. */
function carryInto(at: usize, term: v128): v128 {
  const before = v128.load64_zero(at);
  const sum = f64x2.add(before, term);
  v128.store64_lane(at, sum, 0);
  return Exact.sumError(before, term, sum);
}

/** Rounds n numbers of three words, `gap` bytes apart, to double-double. */
export function roundTotals(n: usize, at: usize, gap: usize): void {
  for (const end = at + n * 8; at < end; at += 8) {
    const error = carryInto(at, v128.load64_zero(at + gap));
    store<f64>(at + gap, f64x2.extract_lane(error, 0) + load<f64>(at + 2 * gap));
  }
}
