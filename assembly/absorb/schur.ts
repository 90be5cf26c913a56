import { Lanes } from "../lanes";

/**
 * Eliminates the levels from `first` up to `end` of one factor from the normal equations DᵀWD·x = b, for four
 * columns. Given the other factors' unknowns in x, it solves for its `own`, and adds their cells' part of DᵀWD·x
 * to `out`. Without b it stores none, and that is a product with the Schur complement.
 *
 * Layout    x and out are tables of the other factors' levels, and b and own of this one's: see levels.ts.
 *           Level g has the cells from starts[g] up to starts[g + 1], each with a weight and with one level of each
 *           of so many other `factors`, of which there is at least one.
 * Scratch   32 bytes at `work` for each cell of a level.
 * Accuracy  Values are taken relative to a level's first cell. If that is its heaviest, then heavy cells with equal
 *           effects exchange exactly nothing.
 */
export function eliminateLevels(
  first: usize,
  end: usize,
  starts: usize,
  factors: usize,
  levels: usize,
  weights: usize,
  step: usize,
  x: usize,
  b: usize,
  own: usize,
  out: usize,
  work: usize,
): void {
  const zero = f64x2.splat(0);
  for (let g = first; g < end; g++) {
    const from = <usize>load<u32>(starts + g * 4);
    const stop = work + (<usize>load<u32>(starts + g * 4, 4) - from) * 32;
    if (stop == work + 32 && !b) continue;

    let origin0 = zero;
    let origin1 = zero;
    let mean0 = b ? v128.load(b + g * step) : zero;
    let mean1 = b ? v128.load(b + g * step, 16) : zero;
    let total = zero;
    let list = levels + from * factors * 4;
    for (let at = work, w = weights + from * 8; at < stop; at += 32, w += 8) {
      let value0 = zero;
      let value1 = zero;
      const last = list + factors * 4;
      do {
        const row = x + step * load<u32>(list);
        value0 = f64x2.sub(value0, v128.load(row));
        value1 = f64x2.sub(value1, v128.load(row, 16));
      } while ((list += 4) < last);
      if (at == work) {
        origin0 = value0;
        origin1 = value1;
      }
      const weight = v128.load64_splat(w);
      v128.store(at, (value0 = f64x2.sub(value0, origin0)));
      v128.store(at, (value1 = f64x2.sub(value1, origin1)), 16);
      mean0 = Lanes.madd(weight, value0, mean0);
      mean1 = Lanes.madd(weight, value1, mean1);
      total = f64x2.add(total, weight);
    }
    mean0 = f64x2.div(mean0, total);
    mean1 = f64x2.div(mean1, total);
    if (b) {
      v128.store(own + g * step, f64x2.add(mean0, origin0));
      v128.store(own + g * step, f64x2.add(mean1, origin1), 16);
    }

    list = levels + from * factors * 4;
    for (let at = work, w = weights + from * 8; at < stop; at += 32, w += 8) {
      const weight = v128.load64_splat(w);
      const flow0 = f64x2.mul(weight, f64x2.sub(mean0, v128.load(at)));
      const flow1 = f64x2.mul(weight, f64x2.sub(mean1, v128.load(at, 16)));
      const last = list + factors * 4;
      do {
        const row = out + step * load<u32>(list);
        v128.store(row, f64x2.add(v128.load(row), flow0));
        v128.store(row, f64x2.add(v128.load(row, 16), flow1), 16);
      } while ((list += 4) < last);
    }
  }
}
