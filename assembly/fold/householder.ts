import { Lanes } from "../lanes";
import { addDots, addMultiples, advance, BLOCK_ROWS, pad } from "./micro";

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
    for (let k: usize = 0; k < pivots; k += 4) {
      const width = min<usize>(4, pivots - k);
      const group = panel + start + k * stride;
      const diagonal = r + k * (rStride + 8);
      makeReflectors(width, bytes, group, stride, diagonal, rStride);
      for (let j = width; j < columns - k; j += BATCH) {
        applyReflectors(
          width,
          min(BATCH, columns - k - j),
          bytes,
          group,
          group + j * stride,
          stride,
          diagonal + j * 8,
          rStride,
        );
      }
    }
  }
}

// The reflector that clears column b into the diagonal entry α is I − τ·uuᵀ, where u is b itself
// below one leading entry, its `head`, in α's row. So b needs neither scaling nor copying. It adds
// −τ·(head·ρ + bᵀc) times u to any other column, whose entry in that row is ρ and whose rest is c.

/** Below this, ‖b‖² has lost bits to underflow, and b is far too small to matter. */
const NEGLIGIBLE: f64 = 1e-280;

/** For each reflector of a group: its head, −τ, and its products with the earlier ones' columns. */
const REFLECTORS = memory.data(4 * 64, 16);
const HEAD: usize = 32;
const FACTOR: usize = 40;

/** How many columns are reflected together. They stay in the first-level cache between two sweeps. */
const BATCH: usize = 16;
const MULTIPLES = memory.data(4 * <i32>BATCH * 8, 16);

/** Clears a group of columns one by one, leaving in each the b of its reflector. */
function makeReflectors(
  width: usize,
  bytes: usize,
  group: usize,
  stride: usize,
  r: usize,
  rStride: usize,
): void {
  for (let k: usize = 0, own = REFLECTORS; k < width; k++, own += 64, r += rStride) {
    advance(width, k, bytes, group, stride, MULTIPLES, own);
    // The usual reflector sends α to −β, where β = √(α² + ‖b‖²), which rewrites the whole row of R with
    // fresh rounding errors at every fold. This one sends it to β, and only adds small terms to the row.
    // Its head, α − β, is taken in the form that does not cancel.
    const alpha = load<f64>(r + k * 8);
    const square = load<f64>(own + k * 8);
    const head = square < NEGLIGIBLE ? 0 : -square / (alpha + sqrt(alpha * alpha + square));
    const factor = square < NEGLIGIBLE ? 0 : -2 / (head * head + square);
    store<f64>(r + k * 8, alpha - head);
    store<f64>(own, head, HEAD);
    store<f64>(own, factor, FACTOR);
    for (let at = (k + 1) * 8; at < width * 8; at += 8) {
      const multiple = factor * (head * load<f64>(r + at) + load<f64>(own + at));
      store<f64>(r + at, load<f64>(r + at) + multiple * head);
      store<f64>(MULTIPLES + at, multiple);
    }
  }
}

/** Applies a group's reflectors to `count` columns, in one sweep for the products and one for the update. */
function applyReflectors(
  width: usize,
  count: usize,
  bytes: usize,
  group: usize,
  columns: usize,
  stride: usize,
  r: usize,
  rStride: usize,
): void {
  const row = BATCH * 8;
  for (let at: usize = 0; at < count * 8; at += 16) {
    const zero = f64x2.splat(0);
    v128.store(MULTIPLES + at, zero);
    v128.store(MULTIPLES + at, zero, BATCH * 8);
    v128.store(MULTIPLES + at, zero, BATCH * 16);
    v128.store(MULTIPLES + at, zero, BATCH * 24);
  }
  addDots(width, count, bytes, group, columns, stride, 1, MULTIPLES, row);

  // Turn the products into multiples. They were taken before any reflection, so each is corrected for
  // what the earlier reflectors would have added.
  for (let at: usize = 0, end = count * 8; at < end; at += 16) {
    const first = Pair.reflect(0, Pair.product(0, at), r, at, end);
    if (width < 2) continue;
    let product = Pair.correct(1, 0, first, Pair.product(1, at));
    const second = Pair.reflect(1, product, r + rStride, at, end);
    if (width < 3) continue;
    product = Pair.correct(2, 1, second, Pair.correct(2, 0, first, Pair.product(2, at)));
    const third = Pair.reflect(2, product, r + 2 * rStride, at, end);
    if (width < 4) continue;
    product = Pair.correct(3, 1, second, Pair.correct(3, 0, first, Pair.product(3, at)));
    Pair.reflect(3, Pair.correct(3, 2, third, product), r + 3 * rStride, at, end);
  }
  addMultiples(width, count, bytes, group, columns, stride, MULTIPLES, row);
}

/** Reflector k of a group at work on the two columns at offset `at` of a batch. */
class Pair {
  @inline
  static product(k: usize, at: usize): v128 {
    return v128.load(MULTIPLES + k * BATCH * 8 + at);
  }

  @inline
  static correct(k: usize, earlier: usize, multiple: v128, product: v128): v128 {
    return Lanes.madd(v128.load64_splat(REFLECTORS + k * 64 + earlier * 8), multiple, product);
  }

  /** Reflects their entries in its row of R. Puts the multiples of b in place of the products, and returns them. */
  @inline
  static reflect(k: usize, product: v128, r: usize, at: usize, end: usize): v128 {
    const head = v128.load64_splat(REFLECTORS + k * 64, HEAD);
    const entries = Lanes.loadWithin(r, at, end);
    const multiple = f64x2.mul(
      v128.load64_splat(REFLECTORS + k * 64, FACTOR),
      Lanes.madd(head, entries, product),
    );
    v128.store(MULTIPLES + k * BATCH * 8 + at, multiple);
    Lanes.storeWithin(r, at, end, Lanes.madd(multiple, head, entries));
    return multiple;
  }
}
