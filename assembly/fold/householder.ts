import { axpy, dot } from "../vector";
import { addDots, addMultiples, BLOCK_ROWS, padToPairs } from "./micro";

/**
 * Folds rows into a triangular factor by Householder reflections that clear the first `pivots`
 * columns of B. With C for what is left in the other columns, RᵀR + CᵀC afterwards equals
 * RᵀR + BᵀB before.
 *
 * Layout    panel: B, rows × columns, column-major. The pivot columns are destroyed.
 *           r: pivots × columns, row-major, upper trapezoidal, with a diagonal ≥ 0 that stays so.
 * Requires  Columns scaled so that their norms lie within about 1e±120, or are zero.
 * Cost      About 2·rows·pivots·(2·columns − pivots) flops.
 * Accuracy  Columnwise backward stable. Makes no rank decision.
 */
export function householderFold(
  rows: usize,
  pivots: usize,
  columns: usize,
  panel: usize,
  stride: usize,
  r: usize,
  rStride: usize,
): void {
  const length = padToPairs(rows, columns, panel, stride);
  for (let start: usize = 0; start < length; start += BLOCK_ROWS * 8) {
    const bytes = min(BLOCK_ROWS * 8, length - start);
    for (let k: usize = 0; k < pivots; k += 2) {
      const diagonal = r + k * (rStride + 8);
      const b = panel + start + k * stride;
      reflect(k + 1 < pivots, bytes, columns - k, b, stride, diagonal, rStride);
    }
  }
}

// The reflector that clears column b into the diagonal entry α is I − τ·uuᵀ, where u is b itself
// below one leading entry, its `head`, in α's row. So b needs neither scaling nor copying.

/** Below this, ‖b‖² has lost bits to underflow, and b is far too small to matter. */
const NEGLIGIBLE: f64 = 1e-280;

/** Replaces α by β = √(α² + ‖b‖²) and returns the head, α − β. */
function absorb(diagonal: usize, square: f64): f64 {
  if (square < NEGLIGIBLE) return 0;
  // The usual reflector sends α to −β, which rewrites the whole row of R with fresh rounding errors
  // at every fold. This one only adds small terms to it. Its head is taken in the form that does
  // not cancel.
  const alpha = load<f64>(diagonal);
  const head = -square / (alpha + sqrt(alpha * alpha + square));
  store<f64>(diagonal, alpha - head);
  return head;
}

function tau(head: f64, square: f64): f64 {
  return square < NEGLIGIBLE ? 0 : 2 / (head * head + square);
}

/** Reflects an entry of R, given its column's product with b, and returns the multiple of b to add. */
function reflectEntry(entry: usize, head: f64, tau: f64, product: f64): f64 {
  const multiple = -tau * (head * load<f64>(entry) + product);
  store<f64>(entry, load<f64>(entry) + multiple * head);
  return multiple;
}

const FIRST = memory.data(64, 16);
const SECOND = FIRST + 32;

/** Clears the column at b0 and, if `paired`, the next, in one sweep over the remaining columns. */
function reflect(
  paired: bool,
  bytes: usize,
  columns: usize,
  b0: usize,
  stride: usize,
  r0: usize,
  rStride: usize,
): void {
  const rows = bytes / 8;
  const square0 = dot(rows, b0, b0);
  const head0 = absorb(r0, square0);
  const tau0 = tau(head0, square0);

  const b1 = paired ? b0 + stride : b0;
  const r1 = r0 + rStride;
  let head1: f64 = 0;
  let tau1: f64 = 0;
  let overlap: f64 = 0;
  if (paired) {
    axpy(rows, reflectEntry(r0 + 8, head0, tau0, dot(rows, b0, b1)), b0, b1);
    const square1 = dot(rows, b1, b1);
    head1 = absorb(r1 + 8, square1);
    tau1 = tau(head1, square1);
    overlap = dot(rows, b0, b1);
  }

  for (let j: usize = paired ? 2 : 1; j < columns; j += 4) {
    const width = min<usize>(4, columns - j);
    const rest = b0 + j * stride;
    for (let at: usize = 0; at < 64; at += 16) v128.store(FIRST + at, f64x2.splat(0));
    addDots(width, bytes, b0, b1, rest, stride, 1, FIRST, SECOND);

    // Turn the products into multiples. The second product was taken before the first reflection,
    // which would have added `first · overlap` to it.
    for (let at: usize = 0; at < width * 8; at += 8) {
      const first = reflectEntry(r0 + j * 8 + at, head0, tau0, load<f64>(FIRST + at));
      const product = load<f64>(SECOND + at) + first * overlap;
      store<f64>(FIRST + at, first);
      store<f64>(SECOND + at, paired ? reflectEntry(r1 + j * 8 + at, head1, tau1, product) : 0);
    }
    addMultiples(width, bytes, b0, b1, rest, stride, FIRST, SECOND);
  }
}
