// The careful way to factor one block of weights, for those that may be singular or invalid.

import { endsWith, isExact, isRemainder, isSingle, projectorScale, roundingOf } from "./precision";

/** What `factorSemidefinite` found, besides the rank that it returns. */
export class Findings {
  /** The smallest pivot used, in the block scaled to a unit diagonal. */
  static smallest: f64 = 1;
  /** Whether the block is singular other than by a zero on its diagonal. */
  static singular: bool = false;
}

/** How the block in hand is judged. */
class Judgement {
  /** The spacing of the numbers that its entries were rounded to. */
  static epsilon: f64 = f64.EPSILON;
  /** Whether they look as if they never were. */
  static exact: bool = false;
  /** How far from symmetric or semidefinite it may be. */
  static slack: f64 = 0;
  /** The most relative error that is believed of an entry that shows no cancellation. */
  static errorBound: f64 = 0;
}

/**
 * Factors a block at the precision that its entries have. The arguments are one row of those of
 * `factorBlocks`. Returns the rank, or −1.
 */
export function factorSemidefinite(
  q: usize,
  block: usize,
  factor: usize,
  pivots: usize,
  stride: usize,
  slack: f64,
  singleSlack: f64,
  work: usize,
): i32 {
  const single = isSingle(q, block, stride);
  Judgement.exact = single && isExact(q, block, stride);
  Judgement.epsilon = f64.EPSILON;
  Judgement.slack = Judgement.errorBound = slack;
  if (!single || Judgement.exact) {
    const rank = factorPivoting(q, block, factor, pivots, stride, work);
    // Short entries that are not semidefinite may be rounded after all, as in I − vvᵀ along an axis.
    if (rank >= 0 || !single) return rank;
  }
  Judgement.epsilon = f32.EPSILON;
  Judgement.errorBound = roundingOf(q, f32.EPSILON);
  if (!Judgement.exact) Judgement.slack = singleSlack;
  const rank = factorPivoting(q, block, factor, pivots, stride, work);
  // Refinement weighs by the block itself, and would bring back what the factor has left out.
  if (rank >= 0 && Findings.singular) multiplyOut(q, factor, stride, block);
  return rank;
}

/** Writes L Lᵀ. */
function multiplyOut(q: usize, factor: usize, stride: usize, block: usize): void {
  const across = q * stride;
  for (let a: usize = 0; a < q; a++) {
    for (let b: usize = 0; b < q; b++, block += stride) {
      let sum: f64 = 0;
      for (let at: usize = 0; at < across; at += stride) {
        sum += load<f64>(factor + a * across + at) * load<f64>(factor + b * across + at);
      }
      store<f64>(block, sum);
    }
  }
}

/**
 * Cholesky's method with diagonal pivoting, on the block scaled to a unit diagonal. Without pivoting, a
 * singular block would amplify its own rounding errors without bound.
 */
function factorPivoting(
  q: usize,
  block: usize,
  factor: usize,
  pivots: usize,
  stride: usize,
  work: usize,
): i32 {
  const slack = Judgement.slack;
  const roots = work + q * q * 8;
  const noise = roots + q * 8;
  const column = noise + 2 * q * 8;
  const weighted = judgeDiagonal(q, block, stride, roots, noise);
  if (weighted < 0 || !equilibrate(q, block, stride, slack, roots, work)) return -1;

  let rank: usize = 0;
  Findings.smallest = 1;
  for (let k: usize = 0; k < q; k++) {
    const position = surestPivot(q, work, noise);
    const pivot = load<f64>(work + position * (q + 1) * 8);
    if (pivot > load<f64>(noise + position * 8)) {
      eliminate(q, position, work, column);
      Findings.smallest = min(Findings.smallest, pivot);
      rank++;
    }
    const unscaled = pivot * load<f64>(block + position * (q + 1) * stride);
    store<f64>(pivots + k * stride, k < rank ? unscaled : 0);
    for (let a: usize = 0; a < q; a++) {
      const entry = k < rank ? load<f64>(column + a * 8) * load<f64>(roots + a * 8) : 0;
      store<f64>(factor + (a * q + k) * stride, entry);
    }
  }

  for (let k: usize = 0; rank < q && k < q * q; k++) {
    const forgiven = sqrt(
      load<f64>(noise + (q + k / q) * 8) * load<f64>(noise + (q + (k % q)) * 8),
    );
    if (!(abs(load<f64>(work + k * 8)) <= slack + forgiven)) return -1;
  }
  Findings.singular = rank < <usize>weighted;
  return <i32>rank;
}

/**
 * Writes the square roots of a block's diagonal, and two sets of their relative errors: those
 * believed in deciding the rank, then those forgiven in a block that is not quite semidefinite. Returns
 * how many entries are positive, or −1 if one is truly negative.
 *
 * A small entry may be small in its own right, or be what is left of the largest, as in I − vvᵀ. Then
 * it has that one's rounding error, and shows it by having no bits below that one's last. In a multiple
 * of a projector that may show only once the multiple is divided out. Only in such a block
 * may an entry be nothing but error, with no correlation to say so.
 */
function judgeDiagonal(q: usize, block: usize, stride: usize, roots: usize, noise: usize): i32 {
  const epsilon = Judgement.epsilon;
  const slack = Judgement.slack;
  const step = (q + 1) * stride;
  let largest: f64 = 0;
  for (let a: usize = 0; a < q; a++) largest = max(largest, load<f64>(block + a * step));
  // Exact entries are first taken at their word.
  const trusted = Judgement.exact && epsilon == f64.EPSILON;
  const scale = trusted ? 0 : projectorScale(q, block, stride, largest, epsilon);

  let weighted = 0;
  for (let a: usize = 0; a < q; a++) {
    let entry = load<f64>(block + a * step);
    // Floats may have been worked out in either precision.
    const coarse =
      entry == 0 ||
      (scale > 0 && isRemainder(entry / scale, epsilon, epsilon)) ||
      (!Judgement.exact && endsWith(entry, largest, epsilon));
    const grain = coarse ? epsilon : f64.EPSILON;
    const short = endsWith(entry, largest, grain);
    // As w − w·v² is. But a whole number or a lone weight is short because someone chose it.
    const subtracted = short && nearest(entry) != entry && leastDiagonal(q, block, stride, a) > 0;
    const remainder = scale > 0 && (subtracted || isRemainder(entry / scale, grain, epsilon));
    const cancelled = coarse || short || remainder;
    const rounding = roundingOf(q, grain) * largest;
    if (entry <= 0) {
      // It has lost everything. Give it the least value that its neighbours allow.
      const least = leastDiagonal(q, block, stride, a);
      if (!cancelled || !(least - entry <= rounding)) return -1;
      store<f64>(block + a * step, (entry = least));
    }
    if (entry > 0) weighted++;
    store<f64>(roots + a * 8, sqrt(entry));
    const error = entry == 0 ? slack : max(rounding / entry, roundingOf(q, epsilon));
    const believed = remainder ? error : min(error, cancelled ? 0.5 : Judgement.errorBound);
    store<f64>(noise + a * 8, slack > 0 ? believed : 0);
    store<f64>(noise + (q + a) * 8, cancelled || error < 1e-3 ? error : Judgement.errorBound);
  }
  return weighted;
}

function leastDiagonal(q: usize, block: usize, stride: usize, a: usize): f64 {
  let least: f64 = 0;
  for (let b: usize = 0; b < q; b++) {
    const entry = load<f64>(block + (a * q + b) * stride);
    const diagonal = load<f64>(block + b * (q + 1) * stride);
    if (diagonal > 0) least = max(least, entry * (entry / diagonal));
  }
  return least;
}

/** Symmetrises a block, and copies it to `scaled` divided on both sides by `roots`. False if it is too skew. */
function equilibrate(
  q: usize,
  block: usize,
  stride: usize,
  slack: f64,
  roots: usize,
  scaled: usize,
): bool {
  for (let a: usize = 0; a < q; a++) {
    const root = load<f64>(roots + a * 8);
    store<f64>(scaled + a * (q + 1) * 8, root > 0 ? 1 : 0);
    for (let b: usize = 0; b < a; b++) {
      const lower = block + (a * q + b) * stride;
      const upper = block + (b * q + a) * stride;
      const size = root * load<f64>(roots + b * 8);
      const skew = load<f64>(upper) - load<f64>(lower);
      const entry = load<f64>(lower) + skew / 2;
      if (abs(skew) > slack * size) return false;
      store<f64>(lower, entry);
      store<f64>(upper, entry);
      const correlation = entry == 0 ? 0 : entry / size;
      store<f64>(scaled + (a * q + b) * 8, correlation);
      store<f64>(scaled + (b * q + a) * 8, correlation);
    }
  }
  return true;
}

/** The diagonal entry that stands highest above its noise. */
function surestPivot(q: usize, matrix: usize, noise: usize): usize {
  let best: usize = 0;
  let highest: f64 = 0;
  for (let a: usize = 0; a < q; a++) {
    const height = load<f64>(matrix + a * (q + 1) * 8) / load<f64>(noise + a * 8);
    if (height > highest) {
      highest = height;
      best = a;
    }
  }
  return best;
}

/** Takes the Cholesky column through diagonal entry p out of the matrix. */
function eliminate(q: usize, p: usize, matrix: usize, column: usize): void {
  const scale = 1 / sqrt(load<f64>(matrix + p * (q + 1) * 8));
  for (let a: usize = 0; a < q; a++) {
    store<f64>(column + a * 8, load<f64>(matrix + (p * q + a) * 8) * scale);
  }
  for (let a: usize = 0; a < q; a++) {
    for (let b: usize = 0; b < q; b++, matrix += 8) {
      const rest = load<f64>(matrix) - load<f64>(column + a * 8) * load<f64>(column + b * 8);
      store<f64>(matrix, a == p || b == p ? 0 : rest);
    }
  }
}
