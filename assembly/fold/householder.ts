import { Lanes } from "../lanes";
import { addDots, addMultiples, BLOCK_ROWS, pad } from "./micro";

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
  const length = pad(rows, columns, panel, stride);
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

/** (aᵀa, aᵀb) */
function productsOf(bytes: usize, a: usize, b: usize): v128 {
  const zero = f64x2.splat(0);
  // prettier-ignore
  let aa0 = zero, aa1 = zero, ab0 = zero, ab1 = zero;
  for (const end = a + bytes; a < end; a += 32, b += 32) {
    const a0 = v128.load(a);
    const a1 = v128.load(a, 16);
    aa0 = Lanes.madd(a0, a0, aa0);
    aa1 = Lanes.madd(a1, a1, aa1);
    ab0 = Lanes.madd(a0, v128.load(b), ab0);
    ab1 = Lanes.madd(a1, v128.load(b, 16), ab1);
  }
  return Lanes.sums(f64x2.add(aa0, aa1), f64x2.add(ab0, ab1));
}

/** a += multiple·b, and in the same sweep the new (aᵀa, aᵀb). */
function productsAfterAdding(bytes: usize, a: usize, b: usize, multiple: f64): v128 {
  const zero = f64x2.splat(0);
  const factor = f64x2.splat(multiple);
  // prettier-ignore
  let aa0 = zero, aa1 = zero, ab0 = zero, ab1 = zero;
  for (const end = a + bytes; a < end; a += 32, b += 32) {
    const b0 = v128.load(b);
    const b1 = v128.load(b, 16);
    const a0 = Lanes.madd(factor, b0, v128.load(a));
    const a1 = Lanes.madd(factor, b1, v128.load(a, 16));
    v128.store(a, a0);
    v128.store(a, a1, 16);
    aa0 = Lanes.madd(a0, a0, aa0);
    aa1 = Lanes.madd(a1, a1, aa1);
    ab0 = Lanes.madd(a0, b0, ab0);
    ab1 = Lanes.madd(a1, b1, ab1);
  }
  return Lanes.sums(f64x2.add(aa0, aa1), f64x2.add(ab0, ab1));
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
  const b1 = paired ? b0 + stride : b0;
  const r1 = r0 + rStride;

  const products0 = productsOf(bytes, b0, b1);
  const square0 = f64x2.extract_lane(products0, 0);
  const head0 = absorb(r0, square0);
  const tau0 = tau(head0, square0);

  let head1: f64 = 0;
  let tau1: f64 = 0;
  let overlap: f64 = 0;
  if (paired) {
    const multiple = reflectEntry(r0 + 8, head0, tau0, f64x2.extract_lane(products0, 1));
    const products1 = productsAfterAdding(bytes, b1, b0, multiple);
    const square1 = f64x2.extract_lane(products1, 0);
    head1 = absorb(r1 + 8, square1);
    tau1 = tau(head1, square1);
    overlap = f64x2.extract_lane(products1, 1);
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
