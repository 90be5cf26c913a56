import { Lanes } from "../lanes";

/** A power of two that brings x near 1, and whose own reciprocal is a normal number. */
function normaliser(x: f64): f64 {
  const exponent = <i32>((reinterpret<u64>(x) >> 52) & 0x7ff) - 1023;
  return reinterpret<f64>((<u64>(1023 - max(-1000, min(1000, exponent)))) << 52);
}

/** The position of the largest of n ≥ 1 weights. */
export function heaviest(n: usize, weights: usize): usize {
  let position: usize = 0;
  let largest: f64 = 0;
  for (let i: usize = 0; i < n; i++) {
    const weight = load<f64>(weights + i * 8);
    if (weight > largest) {
      largest = weight;
      position = i;
    }
  }
  return position;
}

/**
 * Writes five numbers at `out`: the minimum, maximum, weighted mean and weighted standard
 * deviation of a column, and √Σw. Rows of weight zero are ignored and may hold NaN.
 *
 * Requires  `pivot` is heaviest(rows, weights), and its weight is positive.
 * Accuracy  Safe from overflow at any scale. Moments are taken about the heaviest row, which
 *           holds at least 1/rows of the weight, so the variance cancels by no more than that.
 *           A constant column has exactly its value as mean, and deviation zero.
 */
export function columnStatistics(
  rows: usize,
  x: usize,
  weights: usize,
  pivot: usize,
  out: usize,
): void {
  const bytes = rows * 8;
  const zero = f64x2.splat(0);
  const origin = v128.load64_splat(x + pivot * 8);

  let lows = origin;
  let highs = origin;
  for (let at: usize = 0; at < bytes; at += 16) {
    const counted = f64x2.gt(Lanes.loadWithin(weights, at, bytes), zero);
    const value = v128.bitselect(v128.load(x + at), origin, counted);
    lows = f64x2.pmin(value, lows);
    highs = f64x2.pmax(value, highs);
  }
  const low = min(f64x2.extract_lane(lows, 0), f64x2.extract_lane(lows, 1));
  const high = max(f64x2.extract_lane(highs, 0), f64x2.extract_lane(highs, 1));

  const scale = normaliser(max(-low, high));
  const weightScale = normaliser(load<f64>(weights + pivot * 8));
  const scales = f64x2.splat(scale);
  const weightScales = f64x2.splat(weightScale);
  const scaledOrigin = f64x2.mul(origin, scales);
  let totals = zero;
  let sums = zero;
  let squares = zero;
  for (let at: usize = 0; at < bytes; at += 16) {
    const weight = f64x2.mul(Lanes.loadWithin(weights, at, bytes), weightScales);
    const difference = f64x2.sub(f64x2.mul(v128.load(x + at), scales), scaledOrigin);
    const offset = v128.and(difference, f64x2.gt(weight, zero));
    const moment = f64x2.mul(weight, offset);
    totals = f64x2.add(totals, weight);
    sums = f64x2.add(sums, moment);
    squares = Lanes.madd(moment, offset, squares);
  }
  const total = Lanes.sum(totals);
  const drift = Lanes.sum(sums) / total;

  store<f64>(out, low);
  store<f64>(out, high, 8);
  store<f64>(out, (f64x2.extract_lane(scaledOrigin, 0) + drift) / scale, 16);
  store<f64>(out, sqrt(max(0, Lanes.sum(squares) / total - drift * drift)) / scale, 24);
  store<f64>(out, sqrt(total) / sqrt(weightScale), 32);
}
