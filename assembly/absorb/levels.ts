// Between the rows of a tile and a *table*, which has `width` numbers for each level, side by side. The width
// is even. `codes` has each row's level as a double, and `roots` its root weight.

import { Exact } from "../double-double/exact";

/** Column k of the panel −= roots · table[codes][k] */
export function subtractLevels(
  rows: usize,
  codes: usize,
  roots: usize,
  columns: usize,
  panel: usize,
  stride: usize,
  table: usize,
  width: usize,
): void {
  for (let at: usize = 0; at < rows * 8; at += 8) {
    const root = load<f64>(roots + at);
    let from = table + <usize>load<f64>(codes + at) * width * 8;
    for (let to = panel + at, end = from + columns * 8; from < end; from += 8, to += stride)
      store<f64>(to, load<f64>(to) - root * load<f64>(from));
  }
}

/**
 * table[codes][k] += roots · column k of the panel
 *
 * The sums are compensated, so the table is twice as wide: each pair is followed by its rounding errors.
 */
export function addToLevels(
  rows: usize,
  codes: usize,
  roots: usize,
  columns: usize,
  panel: usize,
  stride: usize,
  table: usize,
  width: usize,
): void {
  for (let at: usize = 0; at < rows * 8; at += 8) {
    const root = v128.load64_splat(roots + at);
    let to = table + <usize>load<f64>(codes + at) * width * 16;
    for (let k: usize = 0, from = panel + at; k < columns; k += 2, to += 32, from += 2 * stride) {
      let pair = v128.load64_zero(from);
      if (k + 1 < columns) pair = v128.load64_lane(from + stride, pair, 1);
      const term = f64x2.mul(root, pair);
      const before = v128.load(to);
      const sum = f64x2.add(before, term);
      v128.store(to, sum);
      v128.store(to, f64x2.add(v128.load(to, 16), Exact.sumError(before, term, sum)), 16);
    }
  }
}
