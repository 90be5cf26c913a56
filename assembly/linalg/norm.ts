import { axpy, dot, rescale } from "../vector";

const MIN_SWEEPS = 6;
const MAX_SWEEPS = 30;
const GOLDEN_RATIO: f64 = 1.618033988749895;

/**
 * Estimates the 2-norm of A·diag(scales) from below, by the power method.
 *
 * Layout    a: n×n, row-major, and `lower` or else upper triangular.
 * Scratch   2n doubles at work.
 * Cost      2n² flops a sweep, until a sweep gains less than a thousandth.
 */
export function spectralNorm(
  n: usize,
  a: usize,
  stride: usize,
  lower: bool,
  scales: usize,
  work: usize,
): f64 {
  const x = work;
  const next = work + n * 8;
  // Irrational steps give a start that no regular pattern of columns is orthogonal to.
  for (let k: usize = 0; k < n; k++) {
    const turn = <f64>(k + 1) * GOLDEN_RATIO;
    store<f64>(next + k * 8, turn - floor(turn) - 0.45);
  }

  let estimate: f64 = 0;
  for (let sweep = 0; sweep < MAX_SWEEPS; sweep++) {
    rescale(n, 1 / sqrt(dot(n, next, next)), next);
    multiplyWithin(n, scales, next, x);
    memory.fill(next, 0, n * 8);
    let square: f64 = 0;
    for (let i: usize = 0, row = a; i < n; i++, row += stride) {
      const skip: usize = lower ? 0 : i * 8;
      const length = lower ? i + 1 : n - i;
      const entry = dot(length, row + skip, x + skip);
      square += entry * entry;
      axpy(length, entry, row + skip, next + skip);
    }
    multiplyWithin(n, scales, next, next);

    const previous = estimate;
    estimate = sqrt(square);
    if (!(estimate > 0) || (sweep >= MIN_SWEEPS && estimate < 1.001 * previous)) break;
  }
  return estimate;
}

/** Unlike the kernel for tiles, it touches nothing past entry n. */
function multiplyWithin(n: usize, a: usize, b: usize, out: usize): void {
  for (let at: usize = 0; at < n * 8; at += 8) {
    store<f64>(out + at, load<f64>(a + at) * load<f64>(b + at));
  }
}

/** sums[j] += ‖column j‖², for a row-major upper trapezoid, which is read in the order that it is stored. */
export function columnSquares(
  rows: usize,
  columns: usize,
  r: usize,
  stride: usize,
  sums: usize,
): void {
  for (let i: usize = 0; i < rows; i++, r += stride) {
    for (let at = i * 8; at < columns * 8; at += 8) {
      store<f64>(sums + at, load<f64>(sums + at) + load<f64>(r + at) * load<f64>(r + at));
    }
  }
}
