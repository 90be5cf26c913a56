import { Lanes } from "../lanes";
import { addDots, addMultiples, advance, pad } from "./micro";
import { triangularise } from "./transform";

/**
 * Updates a triangular factor with rows B, by Householder reflections that clear the first `pivots`
 * columns of B. With C for what is left in the other columns, RᵀR + CᵀC afterwards equals
 * RᵀR + BᵀB before.
 *
 * Layout    panel: B, rows × columns, column-major. The pivot columns are destroyed.
 *           r: pivots × columns, row-major, upper trapezoidal, with a diagonal ≥ 0 that stays so.
 * Requires  Columns scaled so that their norms lie within about 1e±120, or are zero.
 * Cost      About 2·rows·pivots·(2·columns − pivots) flops, and fewer where R is empty.
 * Accuracy  Columnwise backward stable. Makes no rank decision.
 */
export function householderUpdate(
  rows: usize,
  pivots: usize,
  columns: usize,
  panel: usize,
  stride: usize,
  r: usize,
  rStride: usize,
): void {
  let bytes = pad(rows, columns, panel, stride);
  for (let k: usize = 0; k < pivots && rows > 0; k += 4) {
    const width = min<usize>(4, pivots - k);
    const group = panel + k * stride;
    const diagonal = r + k * (rStride + 8);
    if (pivots - k >= MANY_PIVOTS && rows > 4 && isEmpty(columns - k, diagonal, rStride)) {
      promote(rows, columns - k, group, stride, diagonal, rStride);
      rows -= 4;
      bytes -= 32;
    }
    makeReflectors(width, bytes, group, stride, diagonal, rStride);
    for (let j = width; j < columns - k; j += 2) {
      applyReflectors(
        width,
        min<usize>(2, columns - k - j),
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

/** With fewer pivots to go, moving rows costs more than it saves. */
const MANY_PIVOTS: usize = 96;

/** Whether four rows of R hold nothing. */
function isEmpty(columns: usize, r: usize, rStride: usize): bool {
  for (let i: usize = 0; i < 4; i++, r += rStride)
    for (let j = i; j < columns; j++) if (load<f64>(r + j * 8) != 0) return false;
  return true;
}

/**
 * Moves four rows of B into empty rows of R, which spares a square B a third of the work. Each has the
 * largest entry of its column, so that heavy rows do not swamp light ones (Powell and Reid).
 */
function promote(
  rows: usize,
  columns: usize,
  group: usize,
  stride: usize,
  r: usize,
  rStride: usize,
): void {
  for (let i: usize = 0; i < 4; i++) {
    const column = group + i * stride;
    const last = (rows - 1 - i) * 8;
    let best = last;
    for (let at: usize = 0; at < last; at += 8)
      if (abs(load<f64>(column + at)) > abs(load<f64>(column + best))) best = at;
    for (let j: usize = 0, b = group; j < columns; j++, b += stride) {
      store<f64>(r + i * rStride + j * 8, load<f64>(b + best));
      store<f64>(b + best, load<f64>(b + last));
      store<f64>(b + last, 0);
    }
  }
  triangularise(4, columns, r, rStride);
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

const MULTIPLES = memory.data(64, 16);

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
    // fresh rounding errors at every update. This one sends it to β, and only adds small terms to the row.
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

/** Applies a group's reflectors to one or two columns, in one sweep for the products and one for the update. */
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
  for (let at: usize = 0; at < 64; at += 16) v128.store(MULTIPLES + at, f64x2.splat(0));
  addDots(width, count, bytes, group, columns, stride, 1, MULTIPLES, 16);

  // Turn the products into multiples. They were taken before any reflection, so each is corrected for
  // what the earlier reflectors would have added.
  for (let k: usize = 0, own = REFLECTORS; k < width; k++, own += 64, r += rStride) {
    let product = v128.load(MULTIPLES + k * 16);
    for (let i: usize = 0; i < k; i++) {
      product = Lanes.madd(v128.load64_splat(own + i * 8), v128.load(MULTIPLES + i * 16), product);
    }
    const head = v128.load64_splat(own, HEAD);
    const entries = Lanes.loadWithin(r, 0, count * 8);
    const multiple = f64x2.mul(v128.load64_splat(own, FACTOR), Lanes.madd(head, entries, product));
    v128.store(MULTIPLES + k * 16, multiple);
    Lanes.storeWithin(r, 0, count * 8, Lanes.madd(multiple, head, entries));
  }
  addMultiples(width, count, bytes, group, columns, stride, MULTIPLES);
}
