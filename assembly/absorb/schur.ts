import { Lanes } from "../lanes";

class Cell {
  /** The sum of a pair of columns of a table over the levels that a cell lists. */
  @inline
  static sum(levels: usize, factors: usize, table: usize, stride: usize): v128 {
    let sum = f64x2.splat(0);
    for (const end = levels + factors * 4; levels < end; levels += 4)
      sum = f64x2.add(sum, v128.load(table + stride * load<u32>(levels)));
    return sum;
  }
}

/**
 * Eliminates the levels from `first` up to `end` of one factor from the normal equations DᵀWD·x = b.
 * Given the others' unknowns in x, it solves for its `own`, and adds their cells' part of DᵀWD·x to `out`.
 * Without b it stores none, and that is a product with the Schur complement.
 *
 * Layout    x and out are tables of the other factors' levels, and b and own of this one's: see levels.ts.
 *           Level g has the cells from starts[g] up to starts[g + 1],
 *           each with a weight and with one level of each of so many other `factors`.
 * Accuracy  Values are taken relative to its `heaviest` cell, so levels of equal effect exchange exactly nothing,
 *           however heavy they are.
 */
export function eliminateLevels(
  first: usize,
  end: usize,
  starts: usize,
  heaviest: usize,
  factors: usize,
  levels: usize,
  weights: usize,
  width: usize,
  x: usize,
  b: usize,
  own: usize,
  out: usize,
): void {
  const stride = width * 8;
  const step = factors * 4;
  for (let g = first; g < end; g++) {
    const from = <usize>load<u32>(starts + g * 4);
    const to = <usize>load<u32>(starts + g * 4, 4);
    for (let k: usize = 0; k < stride && (b || to > from + 1); k += 16) {
      const origin = Cell.sum(levels + step * load<u32>(heaviest + g * 4), factors, x + k, stride);
      let sum = f64x2.splat(0);
      let total = sum;
      for (let c = from; c < to; c++) {
        const weight = v128.load64_splat(weights + c * 8);
        const value = Cell.sum(levels + c * step, factors, x + k, stride);
        sum = Lanes.madd(weight, f64x2.sub(origin, value), sum);
        total = f64x2.add(total, weight);
      }
      if (b) sum = f64x2.add(sum, v128.load(b + g * stride + k));
      const mean = f64x2.div(sum, total);
      if (b) v128.store(own + g * stride + k, f64x2.sub(mean, origin));
      for (let c = from; c < to; c++) {
        const value = f64x2.sub(Cell.sum(levels + c * step, factors, x + k, stride), origin);
        const flow = f64x2.mul(v128.load64_splat(weights + c * 8), f64x2.add(value, mean));
        for (let at = levels + c * step, last = at + step; at < last; at += 4) {
          const target = out + k + stride * load<u32>(at);
          v128.store(target, f64x2.add(v128.load(target), flow));
        }
      }
    }
  }
}
