import { Lanes } from "../lanes";

/** Widens the range at `range`, a least and a greatest number, to hold every |x|·root that is above zero. */
export function widenExtremes(rows: usize, x: usize, roots: usize, range: usize): void {
  let least = v128.load64_splat(range);
  let most = v128.load64_splat(range, 8);
  for (let at: usize = 0; at < rows * 8; at += 16) {
    const size = f64x2.abs(f64x2.mul(v128.load(x + at), Lanes.loadWithin(roots, at, rows * 8)));
    // A zero becomes NaN, and these two keep their first operand against a NaN.
    least = f64x2.pmin(least, v128.or(size, f64x2.eq(size, f64x2.splat(0))));
    most = f64x2.pmax(most, size);
  }
  Lanes.storeRange(range, least, most);
}

/** Writes the least and the greatest of n ≥ 1 numbers at `out`. It passes over any NaN. */
export function findRange(n: usize, x: usize, out: usize): void {
  const end = x + n * 8;
  let least = f64x2.splat(Infinity);
  let most = f64x2.splat(-Infinity);
  // Two chains each way, so that a comparison need not wait for the last.
  let otherLeast = least;
  let otherMost = most;
  for (; x + 32 <= end; x += 32) {
    const a = v128.load(x);
    const b = v128.load(x, 16);
    least = f64x2.pmin(least, a);
    most = f64x2.pmax(most, a);
    otherLeast = f64x2.pmin(otherLeast, b);
    otherMost = f64x2.pmax(otherMost, b);
  }
  for (; x < end; x += 8) {
    least = f64x2.pmin(least, v128.load64_splat(x));
    most = f64x2.pmax(most, v128.load64_splat(x));
  }
  Lanes.storeRange(out, f64x2.pmin(least, otherLeast), f64x2.pmax(most, otherMost));
}
