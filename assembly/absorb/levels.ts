// Between the rows of a tile and a *table*, which has a row of numbers for each level, `step` bytes apart. They take
// two columns, a and b, and two neighbours in the table. `levels` has each row's as a 32-bit integer, and `roots` its
// root weight.

import { Exact } from "../double-double/exact";
import { Lanes } from "../lanes";

/** [a b] −= roots · table[levels]. The slack of an odd number of rows must have a valid level. */
export function subtractLevels(
  rows: usize,
  levels: usize,
  roots: usize,
  a: usize,
  b: usize,
  table: usize,
  step: usize,
): void {
  for (let at: usize = 0; at < rows * 8; at += 16, levels += 8) {
    const root = f64x2.neg(v128.load(roots + at));
    const first = v128.load(table + step * load<u32>(levels));
    const second = v128.load(table + step * load<u32>(levels, 4));
    v128.store(a + at, Lanes.madd(root, Lanes.firsts(first, second), v128.load(a + at)));
    v128.store(b + at, Lanes.madd(root, Lanes.seconds(first, second), v128.load(b + at)));
  }
}

/** table[levels] += roots · [a b]. The sums are compensated: each pair is followed by its rounding errors. */
export function addToLevels(
  rows: usize,
  levels: usize,
  roots: usize,
  a: usize,
  b: usize,
  table: usize,
  step: usize,
): void {
  for (let at: usize = 0; at < rows * 8; at += 8, levels += 4) {
    const pair = Lanes.firsts(v128.load64_splat(a + at), v128.load64_splat(b + at));
    const term = f64x2.mul(v128.load64_splat(roots + at), pair);
    const to = table + step * load<u32>(levels);
    const before = v128.load(to);
    const sum = f64x2.add(before, term);
    v128.store(to, sum);
    v128.store(to, f64x2.add(v128.load(to, 16), Exact.sumError(before, term, sum)), 16);
  }
}
