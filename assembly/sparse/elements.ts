// The Gram matrix of sparse rows, summed as a stiffness matrix is: rows that have their non-zeros in the same
// columns add their products to one small dense *element*, and elements are then assembled into a `Band`.
//
// An element takes a bounded number of rows and assembly rounds nothing, so the error does not grow with n.

import { Exact } from "../double-double/exact";
import { Lanes } from "../lanes";
import { Band } from "./band";

/** After so many rows an element is retired, and another is begun. */
const ROWS_PER_ELEMENT: u32 = 64;

/** An element starts with four 32-bit integers: its two starts, its part, and how many rows it has. */
const HEADER: usize = 16;

/**
 * The elements for the products of `height` values of each row with `width` values. If both lists begin at the
 * same value, only the upper trapezoid counts. bindings/core/elements.ts writes the fields.
 */
@unmanaged
class Elements {
  /** Where the two lists begin in a row. */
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
  /** A hash table of the elements that are open. A key is a sum of multiples of those three numbers. */
  table: usize;
  mask: u32;
  rightMultiple: u32;
  partMultiple: u32;
  /** The elements so far, with zeros after them. */
  pool: usize;
  end: usize;
}

/** Writes the address of each row's element, and begins new ones as they are needed. */
export function findElements(elements: usize, rows: usize, found: usize): void {
  const own = changetype<Elements>(elements);
  const lefts = own.leftStarts;
  const rights = own.rightStarts;
  const parts = own.parts;
  const table = own.table;
  const mask = own.mask;
  const rightMultiple = own.rightMultiple;
  const partMultiple = own.partMultiple;
  for (let at: usize = 0; at < rows * 4; at += 4) {
    const left = load<u32>(lefts + at);
    const right = load<u32>(rights + at);
    const part = load<u32>(parts + at);
    const slot = table + ((left + right * rightMultiple + part * partMultiple) & mask) * 4;
    let element = <usize>load<u32>(slot);
    const differs =
      (load<u32>(element) ^ left) |
      (load<u32>(element, 4) ^ right) |
      (load<u32>(element, 8) ^ part);
    // An empty slot points to address 0, which looks like an element of no rows.
    let count = load<u32>(element, 12);
    if (differs != 0 || count - 1 >= ROWS_PER_ELEMENT - 1) {
      element = own.end;
      own.end = element + own.size;
      store<u32>(slot, element);
      v128.store(element, i32x4(left, right, part, 0));
      count = 0;
    }
    store<u32>(element, count + 1, 12);
    store<u32>(found + at, element);
  }
}

/** Adds each row's products to its element. The rows' values are row-major. */
export function addToElements(
  elements: usize,
  rows: usize,
  found: usize,
  values: usize,
  rowBytes: usize,
): void {
  const own = changetype<Elements>(elements);
  const stride = own.stride;
  const height = own.height * 8;
  const shift = (own.right - own.left) * 8;
  values += own.left * 8;
  for (const end = found + rows * 4; found < end; found += 4, values += rowBytes) {
    let sums = <usize>load<u32>(found) + HEADER;
    let i: usize = 0;
    for (; i + 8 < height; i += 16, sums += 2 * stride) {
      const first = v128.load64_splat(values + i);
      const second = v128.load64_splat(values + i, 8);
      let j = shift == 0 ? i : 0;
      do {
        const pair = v128.load(values + shift + j);
        v128.store(sums + j, Lanes.madd(first, pair, v128.load(sums + j)));
        v128.store(sums + stride + j, Lanes.madd(second, pair, v128.load(sums + stride + j)));
      } while ((j += 16) < stride);
    }
    if (i == height) continue;
    const last = v128.load64_splat(values + i);
    let j = shift == 0 ? i : 0;
    do v128.store(sums + j, Lanes.madd(last, v128.load(values + shift + j), v128.load(sums + j)));
    while ((j += 16) < stride);
  }
}

/** The same with exact products, and sums in double-double. */
export function addToElementsDD(
  elements: usize,
  rows: usize,
  found: usize,
  values: usize,
  rowBytes: usize,
): void {
  const own = changetype<Elements>(elements);
  const stride = own.stride;
  const gap = own.gap;
  const height = own.height * 8;
  const shift = (own.right - own.left) * 8;
  values += own.left * 8;
  for (const end = found + rows * 4; found < end; found += 4, values += rowBytes) {
    let sums = <usize>load<u32>(found) + HEADER;
    for (let i: usize = 0; i < height; i += 8, sums += stride) {
      const value = v128.load64_splat(values + i);
      const head = Exact.head(value);
      for (let j = shift == 0 ? i & ~15 : 0; j < stride; j += 16) {
        const pair = v128.load(values + shift + j);
        const product = f64x2.mul(value, pair);
        const before = v128.load(sums + j);
        const sum = f64x2.add(before, product);
        const error = f64x2.add(
          Exact.splitProductError(value, head, pair, product),
          Exact.sumError(before, product, sum),
        );
        v128.store(sums + j, sum);
        v128.store(sums + gap + j, f64x2.add(v128.load(sums + gap + j), error));
      }
    }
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
  memory.fill(own.table, 0, (own.mask + 1) * 4);
  own.end = own.pool;
}

function assemble(own: Elements, element: usize, slots: usize, g: Band): void {
  const gap = g.gap;
  const part = <usize>load<u32>(element, 8) * 3 * gap;
  const square = own.left == own.right;
  for (let i: usize = 0; i < own.height; i++) {
    const a = load<i32>(load<u32>(slots + (own.left + i) * 4) + load<u32>(element) * 4);
    if (a < 0) continue;
    for (let j = square ? i : 0; j < own.width; j++) {
      const start = load<u32>(element + (square && j < own.height ? 0 : 4));
      const b = load<i32>(load<u32>(slots + (own.right + j) * 4) + start * 4);
      const entry: usize = b < 0 ? 0 : g.entry(a, b);
      if (entry == 0) continue;
      const from = element + HEADER + i * own.stride + j * 8;
      const to = entry + part;
      const carry = carryInto(to, v128.load64_zero(from));
      let rest = carryInto(to + gap, carry);
      if (own.gap > 0)
        rest = f64x2.add(rest, carryInto(to + gap, v128.load64_zero(from + own.gap)));
      store<f64>(to + 2 * gap, load<f64>(to + 2 * gap) + f64x2.extract_lane(rest, 0));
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
