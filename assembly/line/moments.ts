// Weighted sums over a few points, about a trial line through (centre, height) with some tilt:
// u = x − centre, and v = y − height − tilt·u. `weights` is 0 if there are none.

import { Exact } from "../double-double/exact";
import { Lanes } from "../lanes";

/** Σw, Σwu, Σwv, Σwu², Σwuv and Σwv², as the last call left them. */
export class Moments {
  static w: f64 = 0;
  static u: f64 = 0;
  static v: f64 = 0;
  static uu: f64 = 0;
  static uv: f64 = 0;
  static vv: f64 = 0;

  /** All six, in doubles. */
  @inline
  static take(
    n: usize,
    x: usize,
    y: usize,
    weights: usize,
    centre: f64,
    height: f64,
    tilt: f64,
  ): void {
    const zero = f64x2.splat(0);
    const centres = f64x2.splat(centre);
    const heights = f64x2.splat(height);
    const tilts = f64x2.splat(-tilt);
    // An odd point comes first, alone in its pair.
    const lone = n & 1 ? f64x2(weights ? load<f64>(weights) : 1, 0) : zero;
    let u = f64x2.sub(v128.load64_splat(x), centres);
    let v = Lanes.madd(tilts, u, f64x2.sub(v128.load64_splat(y), heights));
    // prettier-ignore
    let sw = lone, su = f64x2.mul(lone, u), sv = f64x2.mul(lone, v),
        suu = f64x2.mul(su, u), suv = f64x2.mul(su, v), svv = f64x2.mul(sv, v);
    for (let at = (n & 1) * 8; at < n * 8; at += 16) {
      u = f64x2.sub(v128.load(x + at), centres);
      v = Lanes.madd(tilts, u, f64x2.sub(v128.load(y + at), heights));
      const wu = weights ? f64x2.mul(v128.load(weights + at), u) : u;
      const wv = weights ? f64x2.mul(v128.load(weights + at), v) : v;
      if (weights) sw = f64x2.add(sw, v128.load(weights + at));
      su = f64x2.add(su, wu);
      sv = f64x2.add(sv, wv);
      suu = Lanes.madd(wu, u, suu);
      suv = Lanes.madd(wu, v, suv);
      svv = Lanes.madd(wv, v, svv);
    }
    Moments.w = weights ? Lanes.sum(sw) : <f64>n;
    Moments.u = Lanes.sum(su);
    Moments.v = Lanes.sum(sv);
    Moments.uu = Lanes.sum(suu);
    Moments.uv = Lanes.sum(suv);
    Moments.vv = Lanes.sum(svv);
  }

  /** The three with v again, from residuals in double-double, and rounded only at the end. */
  static retake(
    n: usize,
    x: usize,
    y: usize,
    weights: usize,
    centre: f64,
    height: f64,
    tilt: f64,
  ): void {
    const zero = f64x2.splat(0);
    const centres = f64x2.splat(-centre);
    const heights = f64x2.splat(-height);
    const tilts = f64x2.splat(-tilt);
    // prettier-ignore
    let sv = zero, svLow = zero, suv = zero, suvLow = zero, svv = zero;
    for (let at: usize = 0; at < n * 8; at += 16) {
      // A missing second point is put on the line.
      const paired = at + 8 < n * 8;
      const xs = paired ? v128.load(x + at) : f64x2(load<f64>(x + at), centre);
      const ys = paired ? v128.load(y + at) : f64x2(load<f64>(y + at), height);
      const u = f64x2.add(xs, centres);
      const uLow = Exact.sumError(xs, centres, u);
      const rise = f64x2.add(ys, heights);
      const run = f64x2.mul(tilts, u);
      const rough = f64x2.add(rise, run);
      const rest = f64x2.add(
        f64x2.add(Exact.sumError(ys, heights, rise), Exact.sumError(rise, run, rough)),
        Lanes.madd(tilts, uLow, Exact.productError(tilts, u, run)),
      );
      const v = f64x2.add(rough, rest);
      let wv = v;
      let wvLow = Exact.sumError(rough, rest, v);
      if (weights) {
        const w = Lanes.loadWithin(weights, at, n * 8);
        wv = f64x2.mul(w, v);
        wvLow = Lanes.madd(w, wvLow, Exact.productError(w, v, wv));
      }
      svv = Lanes.madd(wv, v, svv);

      let next = f64x2.add(sv, wv);
      svLow = f64x2.add(svLow, f64x2.add(Exact.sumError(sv, wv, next), wvLow));
      sv = next;
      const wuv = f64x2.mul(u, wv);
      next = f64x2.add(suv, wuv);
      suvLow = f64x2.add(
        suvLow,
        f64x2.add(Exact.sumError(suv, wuv, next), Exact.productLow(u, uLow, wv, wvLow, wuv)),
      );
      suv = next;
    }
    // Where the lanes cancel, their sum is exact.
    Moments.v = Lanes.sum(sv) + Lanes.sum(svLow);
    Moments.uv = Lanes.sum(suv) + Lanes.sum(suvLow);
    Moments.vv = Lanes.sum(svv);
  }
}
