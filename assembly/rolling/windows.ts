// Arithmetic on many windows at once. A vector here has an entry for each window.

/**
 * Σ aᵢbᵢ and Σ cᵢdᵢ over each window. The windows that reach across one *pivot* row are each a suffix of the
 * rows before it and a prefix of the rest, so no sum ever holds a row from outside its window.
 *
 * Layout    bounds: the windows' starts and then their ends, as 32-bit byte offsets that never decrease.
 *           out: two vectors, `stride` apart.
 * Cost      Each row is read at most twice.
 * Accuracy  A few roundoffs of Σ|aᵢbᵢ| at any length, since the running sums are compensated.
 */
export function windowSums(
  windows: usize,
  bounds: usize,
  a: usize,
  b: usize,
  c: usize,
  d: usize,
  out: usize,
  stride: usize,
): void {
  const ends = bounds + windows * 4;
  for (let first: usize = 0, next: usize = 0; first < windows; first = next) {
    const pivot = load<usize>(ends + first * 4);
    let high = f64x2.splat(0);
    let low = high;
    for (let at = pivot; next < windows && load<usize>(bounds + next * 4) <= pivot; next++) {
      for (const end = load<usize>(ends + next * 4); at < end; at += 8) {
        const term = f64x2.mul(Pair.load(a + at, c + at), Pair.load(b + at, d + at));
        low = f64x2.add(low, Pair.lost(high, term));
        high = f64x2.add(high, term);
      }
      Pair.store(out + next * 8, stride, f64x2.add(high, low));
    }
    high = low = f64x2.splat(0);
    for (let k = next, at = pivot; k-- > first;) {
      for (const start = load<usize>(bounds + k * 4); at > start;) {
        at -= 8;
        const term = f64x2.mul(Pair.load(a + at, c + at), Pair.load(b + at, d + at));
        low = f64x2.add(low, Pair.lost(high, term));
        high = f64x2.add(high, term);
      }
      const to = out + k * 8;
      Pair.store(to, stride, f64x2.add(Pair.load(to, to + stride), f64x2.add(high, low)));
    }
  }
}

/** Two numbers from different vectors. */
class Pair {
  @inline
  static load(first: usize, second: usize): v128 {
    return v128.load64_lane(second, v128.load64_zero(first), 1);
  }

  @inline
  static store(to: usize, stride: usize, pair: v128): void {
    v128.store64_lane(to, pair, 0);
    v128.store64_lane(to + stride, pair, 1);
  }

  /** What rounding takes from sum + term. It is exact unless the term is the larger, and then errs by a roundoff of that. */
  @inline
  static lost(sum: v128, term: v128): v128 {
    return f64x2.sub(term, f64x2.sub(f64x2.add(sum, term), sum));
  }
}

/** c −= a·b, entry by entry. */
export function subtractProducts(n: usize, a: usize, b: usize, c: usize): void {
  for (let at: usize = 0; at < n * 8; at += 16)
    v128.store(
      c + at,
      f64x2.sub(v128.load(c + at), f64x2.mul(v128.load(a + at), v128.load(b + at))),
    );
}

/** out = 1/√x, entry by entry. */
export function invertRoots(n: usize, x: usize, out: usize): void {
  for (let at: usize = 0; at < n * 8; at += 16)
    v128.store(out + at, f64x2.div(f64x2.splat(1), f64x2.sqrt(v128.load(x + at))));
}
