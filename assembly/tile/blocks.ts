/**
 * Factors one positive semidefinite q×q block per row as L Lᵀ, by Cholesky's method with diagonal
 * pivoting on the block scaled to a unit diagonal. Without pivoting, a singular block would
 * amplify its own rounding errors without bound.
 *
 * Layout    blocks: a panel with entry (a, b) in column a·q + b. Made exactly symmetric in place.
 *           factors: the same for L, whose columns past the block's rank are zero.
 *           pivots: q columns for the unscaled pivots, with zeros past the rank.
 * Scratch   q·(q + 4) doubles at work.
 * Report    Three doubles at `report`: the sum of the ranks; the smallest pivot used; and how many
 *           blocks are singular other than by a zero on the diagonal.
 * Returns   −1, or the first row whose block is not symmetric and semidefinite to within `slack`.
 */
export function factorBlocks(
  rows: usize,
  q: usize,
  blocks: usize,
  factors: usize,
  pivots: usize,
  stride: usize,
  slack: f64,
  work: usize,
  report: usize,
): i32 {
  const roots = work + q * q * 8;
  const noise = roots + q * 8;
  const column = noise + 2 * q * 8;
  let ranks: usize = 0;
  let singular: usize = 0;
  let smallest: f64 = 1;

  for (let row: usize = 0; row < rows; row++) {
    const block = blocks + row * 8;
    const weighted = judgeDiagonal(q, block, stride, slack, roots, noise);
    if (weighted < 0 || !equilibrate(q, block, stride, slack, roots, work)) return <i32>row;

    let rank: usize = 0;
    for (let k: usize = 0; k < q; k++) {
      const position = surestPivot(q, work, noise);
      const pivot = load<f64>(work + position * (q + 1) * 8);
      if (pivot > min(load<f64>(noise + position * 8), 0.5)) {
        eliminate(q, position, work, column);
        smallest = min(smallest, pivot);
        rank++;
      }
      const unscaled = pivot * load<f64>(block + position * (q + 1) * stride);
      store<f64>(pivots + k * stride + row * 8, k < rank ? unscaled : 0);
      for (let a: usize = 0; a < q; a++) {
        const entry = k < rank ? load<f64>(column + a * 8) * load<f64>(roots + a * 8) : 0;
        store<f64>(factors + (a * q + k) * stride + row * 8, entry);
      }
    }

    if (rank < q) {
      for (let k: usize = 0; k < q * q; k++) {
        const forgiven = sqrt(
          load<f64>(noise + (q + k / q) * 8) * load<f64>(noise + (q + (k % q)) * 8),
        );
        if (!(abs(load<f64>(work + k * 8)) <= slack + forgiven)) return <i32>row;
      }
    }
    if (rank < <usize>weighted) singular++;
    ranks += rank;
  }
  store<f64>(report, <f64>ranks);
  store<f64>(report, smallest, 8);
  store<f64>(report, <f64>singular, 16);
  return -1;
}

/**
 * Writes the square roots of a block's diagonal, and two sets of their relative errors: those
 * believed in deciding the rank, then those forgiven in a block that is not quite semidefinite. Returns
 * how many entries are positive, or −1 if one is truly negative.
 *
 * A small entry may be small in its own right, or be what is left of the largest, as in I − vvᵀ. Then
 * it has that one's rounding error, and shows it by having no bits below that one's last. A multiple
 * of such a block shows nothing, and is only forgiven.
 */
function judgeDiagonal(
  q: usize,
  block: usize,
  stride: usize,
  slack: f64,
  roots: usize,
  noise: usize,
): i32 {
  const step = (q + 1) * stride;
  let largest: f64 = 0;
  for (let a: usize = 0; a < q; a++) largest = max(largest, load<f64>(block + a * step));
  const rounding = 8 * <f64>q * f64.EPSILON * largest;
  const lastBit =
    reinterpret<f64>(reinterpret<u64>(largest) & 0x7ff0000000000000) * (f64.EPSILON / 4);

  let weighted = 0;
  for (let a: usize = 0; a < q; a++) {
    let entry = load<f64>(block + a * step);
    const cancelled =
      entry == 0 || (abs(entry) >= lastBit && nearest(entry / lastBit) == entry / lastBit);
    if (entry <= 0) {
      // It has lost everything. Give it the least value that its neighbours allow.
      const least = leastDiagonal(q, block, stride, a);
      if (!cancelled || !(least - entry <= rounding)) return -1;
      store<f64>(block + a * step, (entry = least));
    }
    if (entry > 0) weighted++;
    store<f64>(roots + a * 8, sqrt(entry));
    const error = entry == 0 ? slack : rounding / entry;
    store<f64>(noise + a * 8, cancelled ? error : min(error, slack));
    store<f64>(noise + (q + a) * 8, cancelled || error < 1e-3 ? error : slack);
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
    const height = load<f64>(matrix + a * (q + 1) * 8) / min(load<f64>(noise + a * 8), 0.5);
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
