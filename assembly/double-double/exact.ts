import { Lanes } from "../lanes";

/**
 * Error-free transformations, the ground of double-double arithmetic: a number is the unevaluated
 * sum of a high and a low double, good to about 32 digits.
 *
 * A relaxed multiply-add may or may not round its product, so they use one only where that is exact.
 */
export class Exact {
  /** a + b − sum, where sum is the rounded a + b (Knuth). */
  @inline
  static sumError(a: v128, b: v128, sum: v128): v128 {
    const fromB = f64x2.sub(sum, a);
    return f64x2.add(f64x2.sub(a, f64x2.sub(sum, fromB)), f64x2.sub(b, fromB));
  }

  /** The leading 26 bits of a, for |a| < 2⁹⁹⁶ (Veltkamp). */
  @inline
  static head(a: v128): v128 {
    const spread = f64x2.mul(a, f64x2.splat(134217729));
    return f64x2.sub(spread, f64x2.sub(spread, a));
  }

  /** The same bits without rounding, which costs no addition. What is left has 27. */
  @inline
  static cut(a: v128): v128 {
    return v128.and(a, i64x2.splat(-1 << 27));
  }

  /** a·b − product, where product is the rounded a·b (Dekker). */
  @inline
  static productError(a: v128, b: v128, product: v128): v128 {
    const aHead = Exact.head(a);
    return Exact.splitProductError(aHead, f64x2.sub(a, aHead), b, product);
  }

  /**
   * The same for an a that is already split. Then b need only be cut: the products and the sums are
   * still exact if they are taken in this order.
   */
  @inline
  static splitProductError(aHead: v128, aTail: v128, b: v128, product: v128): v128 {
    const bHead = Exact.cut(b);
    const bTail = f64x2.sub(b, bHead);
    let error = f64x2.sub(f64x2.mul(aHead, bHead), product);
    error = Lanes.madd(aHead, bTail, error);
    error = Lanes.madd(aTail, bHead, error);
    return Lanes.madd(aTail, bTail, error);
  }

  /** The low part of (a + aLow)(b + bLow), whose high part is the rounded a·b. */
  @inline
  static productLow(a: v128, aLow: v128, b: v128, bLow: v128, product: v128): v128 {
    const cross = f64x2.add(f64x2.mul(a, bLow), f64x2.mul(aLow, b));
    return f64x2.add(Exact.productError(a, b, product), cross);
  }

  /** Stores (a + aLow)(b + bLow) + (c + cLow): its high part at `to`, its low part `gap` further. */
  @inline
  static storeMadd(
    a: v128,
    aLow: v128,
    b: v128,
    bLow: v128,
    c: v128,
    cLow: v128,
    to: usize,
    gap: usize,
  ): void {
    const product = f64x2.mul(a, b);
    const sum = f64x2.add(c, product);
    const lows = f64x2.add(cLow, Exact.productLow(a, aLow, b, bLow, product));
    Exact.storeSum(sum, f64x2.add(Exact.sumError(c, product, sum), lows), to, gap);
  }

  /** Adds the first of a pair to a number in memory, whose low part is not kept small. */
  @inline
  static accumulate(high: v128, low: v128, to: usize, gap: usize): void {
    const before = v128.load64_zero(to);
    const sum = f64x2.add(before, high);
    const error = f64x2.add(Exact.sumError(before, high, sum), low);
    v128.store64_lane(to, sum, 0);
    v128.store64_lane(to + gap, f64x2.add(v128.load64_zero(to + gap), error), 0);
  }

  /** Stores 1/(a + aLow), by one step of Newton's method. */
  @inline
  static storeReciprocal(a: v128, aLow: v128, to: usize, gap: usize): void {
    const one = f64x2.splat(1);
    const guess = f64x2.div(one, a);
    const product = f64x2.mul(guess, a);
    const low = Exact.productLow(guess, f64x2.splat(0), a, aLow, product);
    Exact.storeSum(guess, f64x2.mul(f64x2.sub(f64x2.sub(one, product), low), guess), to, gap);
  }

  /** Stores a + b: its high part at `to`, its low part `gap` further. */
  @inline
  static storeSum(a: v128, b: v128, to: usize, gap: usize): void {
    const sum = f64x2.add(a, b);
    v128.store(to, sum);
    v128.store(to + gap, Exact.sumError(a, b, sum));
  }
}
