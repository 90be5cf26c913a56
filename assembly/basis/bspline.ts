// Clamped B-splines by the recurrence of Cox and de Boor. On a row's span only degree + 1 of them are
// not zero. Starting from the span's indicator, each degree shares every function between itself and its
// right-hand neighbour, in proportion to where x lies in its support.
//
// `knots` is ascending and of order one, with each end of the domain there degree + 1 times.

import { Exact } from "../double-double/exact";
import { Register, ZERO } from "../double-double/register";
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
  for (let i: usize = 0; i < rows + (rows & 1); i++) {
    const value = load<f64>(x + i * 8);
    const bucket =
      table + i32x4.extract_lane(Buckets.of(f64x2.splat(value), low, gain, buckets), 0) * 4;
    let span = load<u32>(bucket);
    span += <u32>(value >= load<f64>(limits + span * 8));
    // Few buckets hold more than one limit, but one may hold them all.
    if (value >= load<f64>(limits + span * 8)) {
      for (let end = load<u32>(bucket, 4); span < end;) {
        const middle = (span + end) >> 1;
        if (value >= load<f64>(limits + middle * 8)) span = middle + 1;
        else end = middle;
      }
    }
    store<u32>(spans + i * 4, span);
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

const SHARE = memory.data(4 * 32, 16);
const DISTANCE = SHARE + 32;
const RISING = SHARE + 64;
const VALUE = SHARE + 96;

/** The same in double-double. Column k has its halves at panel + 2k·gap and `gap` further. */
export function bsplineDD(
  rows: usize,
  x: usize,
  spans: usize,
  degree: usize,
  knots: usize,
  panel: usize,
  gap: usize,
): void {
  knots += degree * 8;
  for (let k: usize = 1; k <= degree; k++) {
    for (let at: usize = 0; at < rows * 8; at += 16) {
      const value = v128.load(x + at);
      const first = knots + load<u32>(spans + at / 2) * 8;
      const second = knots + load<u32>(spans + at / 2, 4) * 8;
      Register.assign(RISING, f64x2.splat(0));
      let own = panel + at;
      for (let j: usize = 8; j <= k * 8; j += 8, own += 2 * gap) {
        const low = f64x2.neg(knotPair(first, second, j - k * 8));
        const high = knotPair(first, second, j);
        Exact.storeSum(high, low, DISTANCE, 16);
        Exact.storeReciprocal(v128.load(DISTANCE), v128.load(DISTANCE, 16), SHARE, 16);
        Register.set(VALUE, v128.load(own), v128.load(own + gap));
        Register.madd(VALUE, SHARE, ZERO, SHARE);

        Exact.storeSum(high, f64x2.neg(value), DISTANCE, 16);
        Register.madd(DISTANCE, SHARE, RISING, VALUE);
        Register.save(VALUE, own, gap);
        Exact.storeSum(value, low, DISTANCE, 16);
        Register.madd(DISTANCE, SHARE, ZERO, RISING);
      }
      Register.save(RISING, own, gap);
    }
  }
}
