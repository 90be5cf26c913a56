// Cholesky's method for two columns, in registers and without refinement. It serves `fitMany`, where a
// line costs little more than reading its points.

import {
  choleskyError,
  choleskySquaresError,
  gramError,
  GUESS_ERROR,
  PROMISE,
} from "../../bindings/core/error-model";
import { Lanes } from "../lanes";
import { RANK_MARGIN, Solution } from "./solution";
import { Entry, Field } from "./state";

export class Line {
  /** Records the line, and the range of x, if it is sure to keep the promise. `weights` is 0 if there are none. */
  @inline
  static fit(n: usize, x: usize, y: usize, weights: usize, tolerance: f64, record: usize): bool {
    // The guess goes through the middle point, parallel to the chord. For sorted data that is close.
    const chord = (Entry.get(y, n - 1) - load<f64>(y)) / (Entry.get(x, n - 1) - load<f64>(x));
    const tilt = isFinite(chord) ? chord : 0;
    const centre = Entry.get(x, n >> 1);
    const height = Entry.get(y, n >> 1);

    // The Gram matrix of 1, u = x − centre and v = y − height − tilt·u.
    const centres = f64x2.splat(centre);
    const heights = f64x2.splat(height);
    const tilts = f64x2.splat(-tilt);
    // An odd point comes first, alone in its pair.
    const lone = f64x2(n & 1 ? (weights ? load<f64>(weights) : 1) : 0, 0);
    let u = f64x2.sub(v128.load64_splat(x), centres);
    let v = Lanes.madd(tilts, u, f64x2.sub(v128.load64_splat(y), heights));
    // prettier-ignore
    let sw = lone, su = f64x2.mul(lone, u), sv = f64x2.mul(lone, v),
        suu = f64x2.mul(su, u), suv = f64x2.mul(su, v), svv = f64x2.mul(sv, v);
    let least = v128.load64_splat(x);
    let most = least;
    for (let at = (n & 1) * 8; at < n * 8; at += 16) {
      const pair = v128.load(x + at);
      least = f64x2.pmin(least, pair);
      most = f64x2.pmax(most, pair);
      u = f64x2.sub(pair, centres);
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
    // prettier-ignore
    const w = weights ? Lanes.sum(sw) : <f64>n, uSum = Lanes.sum(su), vSum = Lanes.sum(sv),
          uu = Lanes.sum(suu), vv = Lanes.sum(svv);

    // The fit of v is lift + turn·u.
    const share = 1 / w;
    const offset = uSum * share;
    const spread = uu - offset * uSum;
    const slopeVariance = 1 / spread;
    const turn = (Lanes.sum(suv) - offset * vSum) * slopeVariance;
    const lift = vSum * share - turn * offset;
    const squares = vv - vSum * vSum * share - turn * turn * spread;
    const slope = tilt + turn;
    const intercept = height + lift - slope * centre;
    const mean = centre + offset;
    const deviations = f64x2.sqrt(f64x2(share + mean * mean * slopeVariance, slopeVariance));

    // Since (a + b)² ≤ 2(a² + b²), each size needs only one root.
    const sizes = f64x2.sqrt(
      f64x2(2 * (vv + lift * lift * w + turn * turn * uu), tilt * tilt * uu),
    );
    const others = f64x2.sqrt(f64x2(2 * uu * slopeVariance, squares));
    // prettier-ignore
    const size = f64x2.extract_lane(sizes, 0), inverseNorm = f64x2.extract_lane(others, 0),
          residual = f64x2.extract_lane(others, 1);
    const rowwise = 2 * GUESS_ERROR * Lanes.sum(sizes);
    // These sums are not taken in blocks, so their error grows with n.
    const growth = 1 + <f64>n / 128;
    const errors = f64x2.add(
      f64x2.mul(f64x2.splat(growth * choleskyError(size, inverseNorm, rowwise)), deviations),
      f64x2(GUESS_ERROR * (abs(height) + abs(slope * centre)), 0),
    );
    const scales = f64x2.pmax(
      f64x2.abs(f64x2(intercept, slope)),
      f64x2.mul(deviations, f64x2.splat(residual * sqrt(1 / <f64>n))),
    );
    const estimate = Lanes.sum(f64x2.div(errors, scales));
    const margin = 2 * RANK_MARGIN * tolerance;
    const sound =
      estimate <= PROMISE &&
      growth * gramError(true, inverseNorm) <= PROMISE &&
      growth * choleskySquaresError(size, residual, rowwise) <= PROMISE * squares &&
      spread * share > margin * margin * (mean * mean + uu * share) &&
      Solution.inRange(size) &&
      Solution.inRange(w) &&
      Solution.inRange(spread);
    if (sound) {
      Entry.set(record, Field.ErrorEstimate, estimate);
      Lanes.storeRange(record + Field.Range * 8, least, most);
      Entry.set(record, Field.Squares, squares);
      Entry.set(record, Field.Explained, slope * slope * spread);
      v128.store(record + Field.End * 8, f64x2(intercept + 0, slope + 0));
      v128.store(record + Field.End * 8, deviations, 16);
      const roots = f64x2.sqrt(f64x2(w, spread));
      const root = f64x2.extract_lane(roots, 0);
      Entry.set(record, Field.Level, 1);
      v128.store(record + Field.End * 8, f64x2(lift, slope), 32);
      v128.store(record + Field.End * 8, f64x2(centre, height), 56);
      v128.store(record + Field.End * 8, f64x2(root, root * offset), 72);
      v128.store64_lane(record + Field.End * 8, roots, 1, 88);
    }
    return sound;
  }
}
