/**
 * Arithmetic on pairs of doubles. This is the only place where the two builds differ.
 *
 * Helpers that must be inlined are static methods here and elsewhere, because TypeScript
 * tools accept `@inline` on methods but not on functions.
 */
export class Lanes {
  /** a·b + c, rounded once or twice as the build and the processor allow. */
  @inline
  static madd(a: v128, b: v128, c: v128): v128 {
    // With the operands in one order, the binaries differ so little that they are embedded as one.
    return ASC_FEATURE_RELAXED_SIMD ? f64x2.relaxed_madd(a, b, c) : f64x2.add(f64x2.mul(a, b), c);
  }

  @inline
  static sum(a: v128): f64 {
    return f64x2.extract_lane(a, 0) + f64x2.extract_lane(a, 1);
  }

  /** (a₀ + a₁, b₀ + b₁) */
  @inline
  static sums(a: v128, b: v128): v128 {
    return f64x2.add(Lanes.firsts(a, b), Lanes.seconds(a, b));
  }

  /** (a₀, b₀) */
  @inline
  static firsts(a: v128, b: v128): v128 {
    return v128.shuffle<f64>(a, b, 0, 2);
  }

  /** (a₁, b₁) */
  @inline
  static seconds(a: v128, b: v128): v128 {
    return v128.shuffle<f64>(a, b, 1, 3);
  }

  /** Stores the lesser of one pair, and then the greater of another. */
  @inline
  static storeRange(at: usize, least: v128, most: v128): void {
    v128.store64_lane(at, f64x2.pmin(least, Lanes.seconds(least, least)), 0);
    v128.store64_lane(at, f64x2.pmax(most, Lanes.seconds(most, most)), 0, 8);
  }

  /** The pair at offset `at` of a vector `bytes` long, with zero for an entry past its end. */
  @inline
  static loadWithin(vector: usize, at: usize, bytes: usize): v128 {
    return at + 8 < bytes ? v128.load(vector + at) : v128.load64_zero(vector + at);
  }

  @inline
  static storeWithin(vector: usize, at: usize, bytes: usize, pair: v128): void {
    if (at + 8 < bytes) v128.store(vector + at, pair);
    else v128.store64_lane(vector + at, pair, 0);
  }
}
