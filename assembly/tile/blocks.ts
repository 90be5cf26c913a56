/**
 * Factors one positive semidefinite q×q block per row as L Lᵀ, by Cholesky's method with diagonal
 * pivoting on the block scaled to a unit diagonal. Without pivoting, a singular block would
 * amplify its own rounding errors without bound.
 *
 * Layout    blocks: a panel with entry (a, b) in column a·q + b. Made exactly symmetric in place.
 *           factors: the same for L, whose columns past the block's rank are zero.
 * Scratch   q·(q + 2) doubles at work.
 * Report    Three doubles at `report`: the sum of the ranks; the smallest pivot used; and how many
 *           blocks are singular other than by a zero on the diagonal.
 * Returns   −1, or the first row whose block is not symmetric and semidefinite to within `slack`.
 */
export function factorBlocks(
  rows: usize,
  q: usize,
  blocks: usize,
  factors: usize,
  stride: usize,
  slack: f64,
  work: usize,
  report: usize,
): i32 {
  const roots = work + q * q * 8;
  const column = roots + q * 8;
  const negligible = 8 * <f64>q * f64.EPSILON;
  let ranks: usize = 0;
  let singular: usize = 0;
  let smallest: f64 = 1;

  for (let row: usize = 0; row < rows; row++) {
    const weighted = equilibrate(q, blocks + row * 8, stride, slack, work, roots);
    if (weighted < 0) return <i32>row;

    let rank: usize = 0;
    for (let k: usize = 0; k < q; k++) {
      const position = largestDiagonal(q, work);
      const pivot = load<f64>(work + position * (q + 1) * 8);
      if (pivot > negligible) {
        eliminate(q, position, work, column);
        smallest = min(smallest, pivot);
        rank++;
      }
      for (let a: usize = 0; a < q; a++) {
        const entry = k < rank ? load<f64>(column + a * 8) * load<f64>(roots + a * 8) : 0;
        store<f64>(factors + (a * q + k) * stride + row * 8, entry);
      }
    }

    if (rank < <usize>weighted) {
      for (let k: usize = 0; k < q * q; k++) {
        if (!(abs(load<f64>(work + k * 8)) <= slack)) return <i32>row;
      }
      singular++;
    }
    ranks += rank;
  }
  store<f64>(report, <f64>ranks);
  store<f64>(report, smallest, 8);
  store<f64>(report, <f64>singular, 16);
  return -1;
}

/**
 * Symmetrises a block, and copies it to `scaled` divided on both sides by `roots`, the square roots
 * of its diagonal. Returns how many of those are positive, or −1 if the block is invalid.
 */
function equilibrate(
  q: usize,
  block: usize,
  stride: usize,
  slack: f64,
  scaled: usize,
  roots: usize,
): i32 {
  let weighted = 0;
  for (let a: usize = 0; a < q; a++) {
    const diagonal = load<f64>(block + a * (q + 1) * stride);
    if (diagonal < 0) return -1;
    if (diagonal > 0) weighted++;
    const root = sqrt(diagonal);
    store<f64>(roots + a * 8, root);
    store<f64>(scaled + a * (q + 1) * 8, diagonal > 0 ? 1 : 0);

    for (let b: usize = 0; b < a; b++) {
      const lower = block + (a * q + b) * stride;
      const upper = block + (b * q + a) * stride;
      const size = root * load<f64>(roots + b * 8);
      const skew = load<f64>(upper) - load<f64>(lower);
      const entry = load<f64>(lower) + skew / 2;
      if (abs(skew) > slack * size || abs(entry) > (1 + slack) * size) return -1;
      store<f64>(lower, entry);
      store<f64>(upper, entry);
      const correlation = size > 0 ? entry / size : 0;
      store<f64>(scaled + (a * q + b) * 8, correlation);
      store<f64>(scaled + (b * q + a) * 8, correlation);
    }
  }
  return weighted;
}

function largestDiagonal(q: usize, matrix: usize): usize {
  const step = (q + 1) * 8;
  let best: usize = 0;
  for (let a: usize = 1; a < q; a++) {
    if (load<f64>(matrix + a * step) > load<f64>(matrix + best * step)) best = a;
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
