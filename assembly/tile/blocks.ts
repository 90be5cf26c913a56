import { Lanes } from "../lanes";
import { mayHaveCancelled, roundingOf } from "./precision";
import { factorSemidefinite, Findings } from "./semidefinite";

/**
 * Factors one positive semidefinite q×q block per row as L Lᵀ.
 *
 * Layout    blocks: a panel with entry (a, b) in column a·q + b. Made exactly symmetric in place,
 *           and a singular block of floats is replaced by L Lᵀ.
 *           factors: the same for L, whose columns past the block's rank are zero.
 *           pivots: q columns for the unscaled pivots, with zeros past the rank.
 * Scratch   q·(q + 4) doubles at work.
 * Report    Four doubles at `report`: the sum of the ranks; the smallest pivot of any block scaled to
 *           a unit diagonal; how many blocks are singular other than by a zero on the diagonal; and
 *           1 if every L is lower triangular.
 * Returns   −1, or the first row whose block is not symmetric and semidefinite to within `slack`, or
 *           `singleSlack` if it was rounded to single precision. With no slack, every positive pivot counts.
 */
export function factorBlocks(
  rows: usize,
  q: usize,
  blocks: usize,
  factors: usize,
  pivots: usize,
  stride: usize,
  slack: f64,
  singleSlack: f64,
  work: usize,
  report: usize,
): i32 {
  let ranks: usize = 0;
  let singular: usize = 0;
  let smallest: f64 = 1;
  let triangular = true;
  for (let row: usize = 0; row < rows; row++) {
    const at = row * 8;
    const pivot =
      row + 1 < rows
        ? factorPair(q, blocks + at, factors + at, pivots + at, stride, slack, work)
        : 0;
    if (pivot > 0) {
      smallest = min(smallest, pivot);
      ranks += 2 * q;
      row++;
      continue;
    }
    const rank = factorSemidefinite(
      q,
      blocks + at,
      factors + at,
      pivots + at,
      stride,
      slack,
      singleSlack,
      work,
    );
    if (rank < 0) return <i32>row;
    smallest = min(smallest, Findings.smallest);
    ranks += rank;
    singular += <usize>Findings.singular;
    triangular = false;
  }
  store<f64>(report, <f64>ranks);
  store<f64>(report, smallest, 8);
  store<f64>(report, <f64>singular, 16);
  store<f64>(report, <f64>triangular, 24);
  return -1;
}

/** The most that the pair's inverse factors may magnify, scaled to a unit diagonal. */
const MAX_GROWTH: f64 = 32;

/** A pivot below this share of the largest diagonal entry could be that entry's rounding error, magnified. */
const FAINT: f64 = 1e-9;

/**
 * Plain Cholesky on the blocks of two rows at once. Returns a stand-in for their smallest scaled
 * pivot, or 0 unless both are symmetric and far from singular.
 *
 * Without pivoting the pivots do not show how far that is, since moderate ones compound. So each row
 * also gets its *growth*, a bound on the 1-norm of that row of the scaled L⁻¹, by forward substitution
 * with absolute values.
 */
function factorPair(
  q: usize,
  block: usize,
  factor: usize,
  pivots: usize,
  stride: usize,
  slack: f64,
  work: usize,
): f64 {
  const across = q * stride;
  const reciprocals = work;
  const growths = work + q * 16;
  let heaviest = f64x2.splat(0);
  let lightest = f64x2.splat(Infinity);
  for (let a: usize = 0; a < q; a++) {
    const entry = v128.load(block + a * (across + stride));
    heaviest = f64x2.pmax(heaviest, entry);
    lightest = f64x2.pmin(lightest, entry);
  }
  const least = f64x2.pmax(
    f64x2.splat(f64.MIN_NORMAL_VALUE / f64.EPSILON),
    f64x2.mul(heaviest, f64x2.splat(FAINT)),
  );

  let largest = f64x2.splat(1);
  for (let a: usize = 0; a < q; a++) {
    const row = factor + a * across;
    let pivot = v128.load(block + a * (across + stride));
    let growth = f64x2.sqrt(pivot);
    for (let b: usize = 0; b < a; b++) {
      const lower = block + a * across + b * stride;
      const upper = block + b * across + a * stride;
      const skew = f64x2.sub(v128.load(upper), v128.load(lower));
      let entry = Lanes.madd(skew, f64x2.splat(0.5), v128.load(lower));
      if (v128.any_true(f64x2.gt(f64x2.abs(skew), f64x2.mul(f64x2.splat(slack), f64x2.abs(entry)))))
        return 0;
      v128.store(lower, entry);
      v128.store(upper, entry);
      for (let at: usize = 0; at < b * stride; at += stride) {
        entry = f64x2.sub(
          entry,
          f64x2.mul(v128.load(row + at), v128.load(factor + b * across + at)),
        );
      }
      entry = f64x2.mul(entry, v128.load(reciprocals + b * 16));
      v128.store(row + b * stride, entry);
      v128.store(factor + b * across + a * stride, f64x2.splat(0));
      pivot = f64x2.sub(pivot, f64x2.mul(entry, entry));
      growth = Lanes.madd(f64x2.abs(entry), v128.load(growths + b * 16), growth);
    }
    const root = f64x2.sqrt(pivot);
    const reciprocal = f64x2.div(f64x2.splat(1), root);
    growth = f64x2.mul(growth, reciprocal);
    if (
      !i64x2.all_true(v128.and(f64x2.gt(pivot, least), f64x2.lt(growth, f64x2.splat(MAX_GROWTH))))
    )
      return 0;
    largest = f64x2.pmax(largest, growth);
    v128.store(pivots + a * stride, pivot);
    v128.store(row + a * stride, root);
    v128.store(reciprocals + a * 16, reciprocal);
    v128.store(growths + a * 16, growth);
  }
  // A Schur complement is at least its diagonal entry over q·growth². Among floats, one that is left
  // by cancellation must be clear of the rounding of the heaviest.
  const rounding = f64x2.mul(heaviest, f64x2.splat(<f64>q * roundingOf(q, f32.EPSILON)));
  const limit = f64x2.mul(rounding, f64x2.mul(largest, largest));
  if (
    v128.any_true(f64x2.le(lightest, limit)) &&
    (mayHaveCancelled(
      q,
      block,
      stride,
      f64x2.extract_lane(heaviest, 0),
      f64x2.extract_lane(limit, 0),
    ) ||
      mayHaveCancelled(
        q,
        block + 8,
        stride,
        f64x2.extract_lane(heaviest, 1),
        f64x2.extract_lane(limit, 1),
      ))
  )
    return 0;
  // For q = 2 and a strong correlation, this is the pivot itself.
  const most = max(f64x2.extract_lane(largest, 0), f64x2.extract_lane(largest, 1));
  return min(1, 4 / (most * most));
}
