// Straight lines through a few points, start to finish. For these the general solver's bookkeeping
// costs fifty times its arithmetic. The method is the same in small: take sums about a trial solution,
// correct it, and repeat with more care until an error estimate is met. Whatever is doubtful, such as a
// missing value, an extreme scale or a nearly constant x, is declined and left to the general solver.

import { Exact } from "../double-double/exact";
import { Lanes } from "../lanes";
import { allPositive } from "../tile/pack";
import { Moments } from "./moments";

const ROUNDOFF: f64 = f64.EPSILON / 2;
const PROMISE: f64 = 1e-10;

/** How many doubles describe a line. */
const RECORD: usize = 16;

/**
 * Fits a line to each group of points, within the accuracy promise or, if `refine`, to the last digits.
 *
 * Layout  offsets: groups + 1 doubles. Group g is the points from offsets[g] to offsets[g + 1].
 *         weights: 0 if there are none.
 *         out: 16 doubles for each group: the error estimate, or NaN if the group is declined; the
 *         intercept, the slope and their unscaled standard errors; the residual and explained sums
 *         of squares; a point on the line near the mean of x, and how far that mean is from it; Σw;
 *         the sum of squares of x about its mean; and how many points have weight. Those come first
 *         in the group afterwards.
 */
export function fitLines(
  groups: usize,
  offsets: usize,
  x: usize,
  y: usize,
  weights: usize,
  refine: bool,
  out: usize,
): void {
  for (; groups > 0; groups--, offsets += 8, out += RECORD * 8) {
    const first = <usize>(<i32>load<f64>(offsets));
    let n = <usize>(<i32>load<f64>(offsets, 8)) - first;
    const w = weights ? weights + first * 8 : 0;
    if (w && !allPositive(n, w)) n = dropWeightless(n, x + first * 8, y + first * 8, w);
    if (n < 3 || !fitLine(n, x + first * 8, y + first * 8, w, refine, out)) store<f64>(out, NaN);
    store<f64>(out, <f64>n, 96);
  }
}

/** Closes up the points of weight zero. Returns how many are left, or 0 if a weight is not valid. */
function dropWeightless(n: usize, x: usize, y: usize, weights: usize): usize {
  let to: usize = 0;
  for (let at: usize = 0; at < n * 8; at += 8) {
    const weight = load<f64>(weights + at);
    if (!(weight >= 0)) return 0;
    store<f64>(x + to, load<f64>(x + at));
    store<f64>(y + to, load<f64>(y + at));
    store<f64>(weights + to, weight);
    if (weight > 0) to += 8;
  }
  return to / 8;
}

/** Squares of the relative error of one residual, in doubles and in double-double. */
const ROWWISE: f64 = 32 * ROUNDOFF * ROUNDOFF;
const EXACT_ROWWISE: f64 = 1e-60;

/** Sums of squares within this factor of 1 leave room for their products. */
const RANGE: f64 = 1e100;

/** The square of ten times the default rank tolerance. */
const INDEPENDENT: f64 = 1e-26;

/** How much centring may cancel before the standard errors lose their tenth digit. */
const MAX_CANCELLATION: f64 = 1000;

/** Below this share of ‖y‖², a sum of squares is promised no digits, and may be taken for zero. */
const VANISHING: f64 = 1e-42;

/** The least ratio of two values in a column, for a fit that looks exact to be taken as such. */
const FINEST_GRAIN: f64 = 1e-11;

enum Trial {
  Chord,
  Solution,
  SolutionExactly,
}

function fitLine(n: usize, x: usize, y: usize, weights: usize, refine: bool, out: usize): bool {
  // The first trial goes through the middle point, parallel to the chord. For sorted data that is close.
  const last = (n - 1) * 8;
  const chord = (load<f64>(y + last) - load<f64>(y)) / (load<f64>(x + last) - load<f64>(x));
  let centre = load<f64>(x + (n >> 1) * 8);
  let height = load<f64>(y + (n >> 1) * 8);
  let tilt = chord * chord < RANGE ? chord : 0;
  // The relative error of a sum in doubles.
  const drift = (32 + <f64>n / 4) * ROUNDOFF;

  for (let trial = Trial.Chord; trial <= Trial.SolutionExactly; trial++) {
    const exactly = trial == Trial.SolutionExactly;
    if (weights) Moments.take(n, x, y, weights, centre, height, tilt);
    else Moments.take(n, x, y, 0, centre, height, tilt);
    if (exactly) Moments.retake(n, x, y, weights, centre, height, tilt);

    // The fit of v to u is lift + turn·u, and its fitted values have the squared norm `moved`.
    const share = 1 / Moments.w;
    const offset = Moments.u * share;
    const spread = Moments.uu - offset * Moments.u;
    const slopeVariance = 1 / spread;
    const turn = (Moments.uv - offset * Moments.v) * slopeVariance;
    const lift = Moments.v * share - turn * offset;
    const moved = Moments.v * Moments.v * share + turn * turn * spread;
    const mean = centre + offset;
    const interceptVariance = share + mean * mean * slopeVariance;
    let slope = tilt + turn;
    let intercept = interceptOf(centre, height, tilt, lift, turn);
    let squares = Moments.vv - moved;

    // As in bindings/solve/accuracy.ts, but squared: `error` is E², and `terms` is what cancels in v.
    const cancellation = Moments.uu * slopeVariance;
    const terms = Moments.vv + tilt * tilt * Moments.uu;
    const size = terms + Moments.w * height * height;
    const rowwise = terms * (exactly ? EXACT_ROWWISE : ROWWISE);
    const magnified = drift * cancellation;
    const error = 8 * magnified * magnified * (exactly ? moved : Moments.vv) + 2 * rowwise;
    const squaresError = 4 * magnified * Moments.vv + 2 * sqrt(rowwise * Moments.vv) + rowwise;

    // In an exact fit, a coefficient within its error of zero is zero, if the promise allows for that error.
    const exact = exactly && squares <= squaresError && squaresError < VANISHING * size;
    if (exact && !(isEven(n, x, weights) && isEven(n, y, weights))) return false;
    const vanishes = exact && error * interceptVariance < VANISHING * size * share;
    let tolerance = Infinity;
    if (exact) squares = 0;
    if (exact && slope * slope <= error * slopeVariance) slope = 0;
    else tolerance = slope * slope * spread;
    if (vanishes && intercept * intercept <= error * interceptVariance) intercept = 0;
    else tolerance = min(tolerance, (intercept * intercept) / interceptVariance);
    const estimate = sqrt(error / max(tolerance, squares / <f64>(n - 2)));

    const explained = slope * slope * spread;
    const level = height + lift + slope * offset;
    const inRange =
      min(min(size, spread), Moments.w) > 1 / RANGE &&
      max(max(size, Moments.uu), Moments.w) < RANGE;
    const independent =
      spread * share > INDEPENDENT * mean * mean && cancellation < MAX_CANCELLATION;
    const accurate = refine
      ? exactly &&
        estimate <= ROUNDOFF &&
        error <= ROUNDOFF * ROUNDOFF * (explained + Moments.w * level * level)
      : estimate <= PROMISE;
    if (inRange && independent && accurate && (exact || squaresError <= PROMISE * squares)) {
      v128.store(out, f64x2(max(estimate, ROUNDOFF), intercept + 0));
      v128.store(out, f64x2(slope + 0, sqrt(interceptVariance)), 16);
      v128.store(out, f64x2(sqrt(slopeVariance), squares), 32);
      v128.store(out, f64x2(explained, centre), 48);
      v128.store(out, f64x2(height + lift, offset), 64);
      v128.store(out, f64x2(Moments.w, spread), 80);
      return true;
    }
    height += lift + slope * (mean - centre);
    centre = mean;
    tilt = slope;
  }
  return false;
}

/** Whether no weighted value is so small beside the others that its misfit could hide in their noise. */
function isEven(n: usize, values: usize, weights: usize): bool {
  let least = Infinity;
  let most: f64 = 0;
  for (let at: usize = 0; at < n * 8; at += 8) {
    const size = abs(load<f64>(values + at)) * (weights ? sqrt(load<f64>(weights + at)) : 1);
    most = max(most, size);
    if (size > 0) least = min(least, size);
  }
  return least >= FINEST_GRAIN * most;
}

/** height + lift − (tilt + turn)·centre, of which the large parts may cancel. */
function interceptOf(centre: f64, height: f64, tilt: f64, lift: f64, turn: f64): f64 {
  const centres = f64x2.splat(centre);
  const slopes = f64x2(tilt, turn);
  const products = f64x2.mul(slopes, centres);
  const errors = Exact.productError(slopes, centres, products);
  const parts = f64x2(height, lift);
  const differences = f64x2.sub(parts, products);
  const lows = f64x2.sub(Exact.sumError(parts, f64x2.neg(products), differences), errors);
  return Lanes.sum(differences) + Lanes.sum(lows);
}
