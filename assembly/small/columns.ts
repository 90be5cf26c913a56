// The working columns of a small problem. `weights` is 0 if there are none.

import { shift, shiftDD } from "../basis/shift";
import { Lanes } from "../lanes";
import { Entry, State } from "./state";

/** The weighted mean, cut to a few bits as by `chooseAffineMap`. Sums are taken about the heaviest row. */
export function centreOf(n: usize, x: usize, weights: usize, heaviest: usize): f64 {
  const origin = v128.load64_splat(x + heaviest * 8);
  const lone = f64x2(n & 1 ? (weights ? load<f64>(weights) : 1) : 0, 0);
  let u = f64x2.sub(v128.load64_splat(x), origin);
  let total = lone;
  let sums = f64x2.mul(lone, u);
  let squares = f64x2.mul(sums, u);
  for (let at = (n & 1) * 8; at < n * 8; at += 16) {
    u = f64x2.sub(v128.load(x + at), origin);
    const wu = weights ? f64x2.mul(v128.load(weights + at), u) : u;
    if (weights) total = f64x2.add(total, v128.load(weights + at));
    sums = f64x2.add(sums, wu);
    squares = f64x2.add(squares, f64x2.mul(wu, u));
  }
  const share = 1 / (weights ? Lanes.sum(total) : <f64>n);
  const drift = Lanes.sum(sums) * share;
  const mean = f64x2.extract_lane(origin, 0) + drift;
  const variance = Lanes.sum(squares) * share - drift * drift;
  // A sixteenth of the power of two that is nearest the deviation.
  const grid = reinterpret<f64>(reinterpret<u64>(sqrt(2 * variance)) & ((<u64>0x7ff) << 52)) / 16;
  return variance > 0 ? floor(mean / grid + 0.5) * grid : mean;
}

/** Writes working column k, which is x less its centre, or ones if x is 0. */
export function writeColumn(n: usize, k: usize, x: usize, centre: f64): void {
  const column = State.column(k);
  const gap = State.gap;
  if (x) return State.lows ? shiftDD(n, x, 1, centre, column, gap) : shift(n, x, 1, centre, column);
  for (let at: usize = 0; at < n * 8; at += 16) {
    v128.store(column + at, f64x2.splat(1));
    if (State.lows) v128.store(column + gap + at, f64x2.splat(0));
  }
}

/** The least ratio of two non-zero values in a column, with or without the roots of the weights. */
export function grainOf(n: usize, x: usize, weights: usize): f64 {
  let least = Infinity;
  let most: f64 = 0;
  for (let i: usize = 0; i < n; i++) {
    const size = abs(Entry.get(x, i)) * (weights ? sqrt(Entry.get(weights, i)) : 1);
    if (size > most) most = size;
    if (size > 0 && size < least) least = size;
  }
  return min(least / most, weights ? grainOf(n, x, 0) : 1);
}
