// Natural cubic splines, as combinations of the four B-splines of a row's span. Beyond the domain they are
// combinations of 1 and the distance from its end.
//
// `mixes` has seven 4×4 matrices in double-double, with a row of two registers for each function that is
// combined. They are for the rows below the domain, in its first two spans, in the middle, in its last two
// spans, and above it.

import { Exact } from "../double-double/exact";
import { Register } from "../double-double/register";
import { Lanes } from "../lanes";

class Mix {
  /** Gives the matrix for a row, and turns its span into the first of its natural splines. */
  @inline
  static take(mixes: usize, span: usize, knots: i32, below: bool, above: bool): usize {
    const own = load<i32>(span);
    store<i32>(span, max(0, min(own - 1, knots - 2)));
    const within = select(own + 1, max(3, own - knots + 5), own < 2);
    return mixes + select(0, select(6, within, above), below) * 256;
  }
}

/**
 * Fills min(4, knots + 2) columns of a panel with the natural splines, times what column 0 held.
 *
 * Layout  `splines` has the B-splines or their derivatives of this `order`, times the same, at the same stride.
 *         `low` and `high` are the ends of the domain of scale·x.
 */
export function naturalSplines(
  rows: usize,
  x: usize,
  spans: usize,
  knots: i32,
  scale: f64,
  low: f64,
  high: f64,
  mixes: usize,
  splines: usize,
  panel: usize,
  stride: usize,
  order: i32,
): void {
  for (let i: usize = 0; i < rows + (rows & 1); i++, splines += 8, panel += 8) {
    const u = scale * load<f64>(x + i * 8);
    const mix = Mix.take(mixes, spans + i * 4, knots, u < low, u > high);
    let a = v128.load64_splat(splines);
    let b = v128.load64_splat(splines + stride);
    let left = f64x2.splat(0);
    let right = left;
    if (u < low || u > high) {
      const root = load<f64>(panel);
      a = f64x2.splat(order ? 0 : root);
      b = f64x2.splat(root * (order > 1 ? 0 : order ? scale : u - (u < low ? low : high)));
    } else {
      const c = v128.load64_splat(splines + 2 * stride);
      const d = v128.load64_splat(splines + 3 * stride);
      left = Lanes.madd(c, v128.load(mix, 128), f64x2.mul(d, v128.load(mix, 192)));
      right = Lanes.madd(c, v128.load(mix, 160), f64x2.mul(d, v128.load(mix, 224)));
    }
    left = Lanes.madd(a, v128.load(mix), Lanes.madd(b, v128.load(mix, 64), left));
    right = Lanes.madd(a, v128.load(mix, 32), Lanes.madd(b, v128.load(mix, 96), right));
    v128.store64_lane(panel, left, 0);
    v128.store64_lane(panel + stride, left, 1);
    if (knots > 0) v128.store64_lane(panel + 2 * stride, right, 0);
    if (knots > 1) v128.store64_lane(panel + 3 * stride, right, 1);
  }
}

const TERM = memory.data(3 * 32, 16);
const SUMS = TERM + 32;

/** The values in double-double and without weights. Column k has its halves at 2k·gap and `gap` further. */
export function naturalSplinesDD(
  rows: usize,
  x: usize,
  spans: usize,
  knots: i32,
  scale: f64,
  low: f64,
  high: f64,
  mixes: usize,
  splines: usize,
  panel: usize,
  gap: usize,
): void {
  const width = <usize>min(4, knots + 2);
  for (let i: usize = 0; i < rows + (rows & 1); i++, splines += 8, panel += 8) {
    const u = scale * load<f64>(x + i * 8);
    const mix = Mix.take(mixes, spans + i * 4, knots, u < low, u > high);
    if (mix == mixes + 3 * 256) {
      for (let at: usize = 0; at < 8 * gap; at += gap)
        store<f64>(panel + at, load<f64>(splines + at));
      continue;
    }
    const outside = u < low || u > high;
    for (let at: usize = 0; at < 64; at += 16) v128.store(SUMS + at, f64x2.splat(0));
    for (let j: usize = 0, from = splines; j < <usize>(outside ? 2 : 4); j++, from += 2 * gap) {
      if (!outside) Register.set(TERM, v128.load64_splat(from), v128.load64_splat(from + gap));
      else if (j == 0) Register.assign(TERM, f64x2.splat(1));
      else Exact.storeSum(f64x2.splat(u), f64x2.splat(u < low ? -low : -high), TERM, 16);
      Register.madd(TERM, mix + j * 64, SUMS, SUMS);
      Register.madd(TERM, mix + j * 64 + 32, SUMS + 32, SUMS + 32);
    }
    for (let k: usize = 0, to = panel; k < width; k++, to += 2 * gap) {
      const sum = SUMS + (k >> 1) * 32 + (k & 1) * 8;
      store<f64>(to, load<f64>(sum));
      store<f64>(to + gap, load<f64>(sum, 16));
    }
  }
}
