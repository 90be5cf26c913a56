// Clamped B-splines by the recurrence of Cox and de Boor. On a row's span only degree + 1 of them are
// not zero. Starting from the span's indicator, each degree shares every function between itself and its
// right-hand neighbour, in proportion to where x lies in its support.
//
// `knots` is ascending and of order one, with each end of the domain there degree + 1 times.

import { Exact } from "../double-double/exact";
import { Lanes } from "../lanes";

/**
 * Finds a number's span among ascending `limits`, the upper ends of all spans but the last. Equal buckets
 * cover the domain, and a table says how many limits lie before each.
 */
class Buckets {
  @inline
  static of(x: v128, low: f64, gain: f64, buckets: i32): v128 {
    const place = f64x2.mul(f64x2.sub(x, f64x2.splat(low)), f64x2.splat(gain));
    const within = f64x2.pmin(f64x2.splat(<f64>(buckets - 1)), f64x2.pmax(f64x2.splat(0), place));
    // Adding 2⁵² leaves the nearest integer in the low bits, for less than a conversion costs.
    return f64x2.add(within, f64x2.splat(4503599627370496));
  }

  @inline
  static search(x: f64, bucket: usize, limits: usize): u32 {
    let span = load<u32>(bucket);
    let end = load<u32>(bucket, 4);
    // Few buckets hold more than one limit, but one may hold them all.
    while (end - span > 1) {
      const middle = (span + end) >> 1;
      if (x >= load<f64>(limits + middle * 8)) span = middle;
      else end = middle;
    }
    return span + <u32>(x >= load<f64>(limits + span * 8));
  }
}

/** Fills a table of buckets + 1 integers, which holds zeros. */
export function indexSpans(
  count: usize,
  limits: usize,
  low: f64,
  gain: f64,
  buckets: i32,
  table: usize,
): void {
  for (let k: usize = 0; k < count; k++) {
    const bucket = Buckets.of(v128.load64_splat(limits + k * 8), low, gain, buckets);
    store<u32>(table + i32x4.extract_lane(bucket, 0) * 4, <u32>k + 1, 4);
  }
  for (let at = table; at < table + buckets * 4; at += 4)
    store<u32>(at, max(load<u32>(at), load<u32>(at, 4)), 4);
}

/** Writes each row's span as a 32-bit integer. A NaN must follow the limits. */
export function findSpans(
  rows: usize,
  x: usize,
  limits: usize,
  low: f64,
  gain: f64,
  buckets: i32,
  table: usize,
  spans: usize,
): void {
  for (const end = x + rows * 8; x < end; x += 16, spans += 8) {
    const pair = Buckets.of(v128.load(x), low, gain, buckets);
    store<u32>(
      spans,
      Buckets.search(load<f64>(x), table + i32x4.extract_lane(pair, 0) * 4, limits),
    );
    store<u32>(
      spans,
      Buckets.search(load<f64>(x, 8), table + i32x4.extract_lane(pair, 2) * 4, limits),
      4,
    );
  }
}

function knotPair(first: usize, second: usize, offset: isize): v128 {
  return v128.load64_lane(second + offset, v128.load64_zero(first + offset), 1);
}

/**
 * Fills degree + 1 columns of a panel with the splines from each row's span on, times what column 0 held.
 *
 * Cost      degree·(degree + 1)/2 divisions a row, and six flops with each.
 * Accuracy  Within the domain nothing cancels, so each value is right to a few roundoffs of itself.
 */
export function bspline(
  rows: usize,
  x: usize,
  spans: usize,
  degree: usize,
  knots: usize,
  panel: usize,
  stride: usize,
): void {
  knots += degree * 8;
  for (let k: usize = 1; k <= degree; k++) {
    for (let at: usize = 0; at < rows * 8; at += 16) {
      const value = v128.load(x + at);
      const first = knots + load<u32>(spans + at / 2) * 8;
      const second = knots + load<u32>(spans + at / 2, 4) * 8;
      let rising = f64x2.splat(0);
      let own = panel + at;
      for (let j: usize = 8; j <= k * 8; j += 8, own += stride) {
        const low = knotPair(first, second, j - k * 8);
        const high = knotPair(first, second, j);
        const share = f64x2.div(v128.load(own), f64x2.sub(high, low));
        v128.store(own, Lanes.madd(f64x2.sub(high, value), share, rising));
        rising = f64x2.mul(f64x2.sub(value, low), share);
      }
      v128.store(own, rising);
    }
  }
}

/** Writes 1/(tᵢ₊ₖ − tᵢ) for k = 1, 2 and 3 after each knot tᵢ. */
export function tabulateCubic(spans: usize, knots: usize, table: usize): void {
  for (const end = knots + (spans + 7) * 8; knots < end; knots += 8, table += 32) {
    const knot = load<f64>(knots);
    store<f64>(table, knot);
    for (let k: usize = 8; k < 32; k += 8) store<f64>(table + k, 1 / (load<f64>(knots + k) - knot));
  }
}

/** The same recurrence written out for degree 3, with that table in place of the divisions. */
export function cubicBspline(
  rows: usize,
  x: usize,
  spans: usize,
  table: usize,
  panel: usize,
  stride: usize,
): void {
  for (const end = x + rows * 8; x < end; x += 16, spans += 8, panel += 16) {
    const value = v128.load(x);
    // The span runs from knot 3 to knot 4.
    const a = table + load<u32>(spans) * 32;
    const b = table + load<u32>(spans, 4) * 32;
    const left2 = f64x2.sub(value, v128.load64_lane(b, v128.load64_zero(a, 64), 1, 64));
    const left3 = f64x2.sub(value, v128.load64_lane(b, v128.load64_zero(a, 96), 1, 96));
    const right4 = f64x2.sub(v128.load64_lane(b, v128.load64_zero(a, 128), 1, 128), value);
    const right5 = f64x2.sub(v128.load64_lane(b, v128.load64_zero(a, 160), 1, 160), value);

    const whole = f64x2.mul(
      v128.load(panel),
      v128.load64_lane(b, v128.load64_zero(a, 104), 1, 104),
    );
    const p = f64x2.mul(
      f64x2.mul(right4, whole),
      v128.load64_lane(b, v128.load64_zero(a, 80), 1, 80),
    );
    const q = f64x2.mul(
      f64x2.mul(left3, whole),
      v128.load64_lane(b, v128.load64_zero(a, 112), 1, 112),
    );

    const r = f64x2.mul(f64x2.mul(right4, p), v128.load64_lane(b, v128.load64_zero(a, 56), 1, 56));
    const middle = Lanes.madd(left2, p, f64x2.mul(right5, q));
    const s = f64x2.mul(middle, v128.load64_lane(b, v128.load64_zero(a, 88), 1, 88));
    const t = f64x2.mul(f64x2.mul(left3, q), v128.load64_lane(b, v128.load64_zero(a, 120), 1, 120));

    const left1 = f64x2.sub(value, v128.load64_lane(b, v128.load64_zero(a, 32), 1, 32));
    const right6 = f64x2.sub(v128.load64_lane(b, v128.load64_zero(a, 192), 1, 192), value);
    v128.store(panel, f64x2.mul(right4, r));
    v128.store(panel + stride, Lanes.madd(left1, r, f64x2.mul(right5, s)));
    v128.store(panel + 2 * stride, Lanes.madd(left2, s, f64x2.mul(right6, t)));
    v128.store(panel + 3 * stride, f64x2.mul(left3, t));
  }
}

/** `bspline` in double-double. Column k has its halves at panel + 2k·gap and `gap` further. */
export function bsplineDD(
  rows: usize,
  x: usize,
  spans: usize,
  degree: usize,
  knots: usize,
  panel: usize,
  gap: usize,
): void {
  memory.fill(panel + 2 * gap, 0, 2 * degree * gap);
  for (let k: usize = 1; k <= degree; k++) {
    for (let j = k; j > 0; j--)
      shareDD(rows, x, spans, knots + (degree + j - k) * 8, k * 8, panel + 2 * (j - 1) * gap, gap);
  }
}

/** Shares one column between itself and the next. A row's support runs from its knot in `knots` to that `reach` bytes on. */
function shareDD(
  rows: usize,
  x: usize,
  spans: usize,
  knots: usize,
  reach: usize,
  own: usize,
  gap: usize,
): void {
  for (const end = x + rows * 8; x < end; x += 16, spans += 8, own += 16) {
    const first = knots + load<u32>(spans) * 8;
    const second = knots + load<u32>(spans, 4) * 8;
    const low = f64x2.neg(knotPair(first, second, 0));
    const high = knotPair(first, second, reach);
    const width = f64x2.add(high, low);
    // The quotient's low part is what its high part leaves of the dividend.
    const reciprocal = f64x2.div(f64x2.splat(1), width);
    const share = f64x2.mul(v128.load(own), reciprocal);
    const back = f64x2.mul(share, width);
    const excess = Lanes.madd(
      share,
      Exact.sumError(high, low, width),
      Exact.productError(share, width, back),
    );
    const rest = f64x2.add(
      f64x2.sub(f64x2.sub(v128.load(own), back), excess),
      v128.load(own + gap),
    );
    const shareLow = f64x2.mul(rest, reciprocal);

    const value = v128.load(x);
    const rising = f64x2.add(value, low);
    const next = own + 2 * gap;
    // prettier-ignore
    Exact.storeMadd(
      share, shareLow, rising, Exact.sumError(value, low, rising),
      v128.load(next), v128.load(next + gap), next, gap,
    );
    const falling = f64x2.sub(high, value);
    const product = f64x2.mul(share, falling);
    const fallingLow = Exact.sumError(high, f64x2.neg(value), falling);
    Exact.storeSum(
      product,
      Exact.productLow(share, shareLow, falling, fallingLow, product),
      own,
      gap,
    );
  }
}
