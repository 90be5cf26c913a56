// Double-double vectors. Each is two vectors of a panel: the high parts at its address, and the
// low parts `gap` bytes further. Errors are a few times 2⁻¹⁰⁶ of the operands' magnitudes.

import { Lanes } from "../lanes";
import { Operation } from "../operation";
import { Exact } from "./exact";

/** y += (a + aLow)·x. */
export function axpyDD(n: usize, a: f64, aLow: f64, x: usize, y: usize, gap: usize): void {
  addMultipleDD(n, a, aLow, x, gap, y, gap);
}

/** y += scale²·weights·x, row by row, for plain double weights and a power of two as scale. */
export function weighDD(
  n: usize,
  weights: usize,
  scale: f64,
  x: usize,
  y: usize,
  gap: usize,
): void {
  const scales = f64x2.splat(scale);
  const zero = f64x2.splat(0);
  for (const end = x + n * 8; x < end; x += 16, y += 16, weights += 16) {
    const weight = f64x2.mul(f64x2.mul(v128.load(weights), scales), scales);
    const sum = v128.load(y);
    const sumLow = v128.load(y + gap);
    Exact.storeMadd(weight, zero, v128.load(x), v128.load(x + gap), sum, sumLow, y, gap);
  }
}

/** y += a·x, row by row. */
export function addProductsDD(n: usize, a: usize, x: usize, y: usize, gap: usize): void {
  for (const end = x + n * 8; x < end; a += 16, x += 16, y += 16) {
    // prettier-ignore
    Exact.storeMadd(
      v128.load(a), v128.load(a + gap),
      v128.load(x), v128.load(x + gap),
      v128.load(y), v128.load(y + gap),
      y, gap,
    );
  }
}

/** y *= x, row by row. */
export function multiplyDD(n: usize, x: usize, y: usize, gap: usize): void {
  const zero = f64x2.splat(0);
  for (const end = x + n * 8; x < end; x += 16, y += 16) {
    Exact.storeMadd(
      v128.load(x),
      v128.load(x + gap),
      v128.load(y),
      v128.load(y + gap),
      zero,
      zero,
      y,
      gap,
    );
  }
}

const RESULT = memory.data(32, 16);

/** y += (a + aLow)·x, for vectors with gaps of their own and no slack. */
export function addMultipleDD(
  n: usize,
  a: f64,
  aLow: f64,
  x: usize,
  xGap: usize,
  y: usize,
  yGap: usize,
): void {
  const factor = f64x2.splat(a);
  const factorLow = f64x2.splat(aLow);
  for (; n > 1; n -= 2, x += 16, y += 16) {
    const sum = v128.load(y);
    const sumLow = v128.load(y + yGap);
    Exact.storeMadd(factor, factorLow, v128.load(x), v128.load(x + xGap), sum, sumLow, y, yGap);
  }
  if (n == 0) return;
  // prettier-ignore
  Exact.storeMadd(
    factor, factorLow,
    v128.load64_zero(x), v128.load64_zero(x + xGap),
    v128.load64_zero(y), v128.load64_zero(y + yGap),
    RESULT, 16,
  );
  store<f64>(y, load<f64>(RESULT));
  store<f64>(y + yGap, load<f64>(RESULT, 16));
}

/** Adds sign·xᵀy to a number, where each of the three has a gap of its own. */
export function addDotDD(
  n: usize,
  x: usize,
  xGap: usize,
  y: usize,
  yGap: usize,
  sign: f64,
  total: usize,
  totalGap: usize,
): void {
  const bytes = n * 8;
  let sums = f64x2(sign * load<f64>(total), 0);
  let lows = f64x2(sign * load<f64>(total + totalGap), 0);
  for (let at: usize = 0; at < bytes; at += 16) {
    const a = Lanes.loadWithin(x, at, bytes);
    const b = Lanes.loadWithin(y, at, bytes);
    const aLow = Lanes.loadWithin(x + xGap, at, bytes);
    const bLow = Lanes.loadWithin(y + yGap, at, bytes);
    const product = f64x2.mul(a, b);
    const next = f64x2.add(sums, product);
    const error = Exact.sumError(sums, product, next);
    lows = f64x2.add(lows, f64x2.add(error, Exact.productLow(a, aLow, b, bLow, product)));
    sums = next;
  }
  const other = Lanes.seconds(sums, sums);
  const sum = f64x2.add(sums, other);
  const low = f64x2.add(Exact.sumError(sums, other, sum), Lanes.sums(lows, lows));
  Exact.storeSum(sum, low, RESULT, 16);
  store<f64>(total, sign * load<f64>(RESULT));
  store<f64>(total + totalGap, sign * load<f64>(RESULT, 16));
}

const ASIDE = memory.data(32, 16);

/** A sum this much smaller than its terms, 2⁻⁹⁸, is only their rounding error. */
const CANCELLED: f64 = 3.1554436208840472e-30;

/**
 * Applies elementary operations to the entries of x in order. A sum that cancels down to rounding
 * error becomes exactly zero.
 */
export function transformDD(count: usize, operations: usize, x: usize, gap: usize): void {
  for (; count > 0; count--, operations += Operation.BYTES) {
    const target = x + Operation.target(operations) * 8;
    let source = x + Operation.source(operations) * 8;
    let sourceGap = gap;
    if (load<f64>(source) == 0) continue;
    if (source == target) {
      source = ASIDE;
      sourceGap = 16;
      moveScalar(target, gap, source, sourceGap);
    }
    const before = abs(load<f64>(target));
    addMultipleDD(
      1,
      Operation.factor(operations),
      Operation.low(operations),
      source,
      sourceGap,
      target,
      gap,
    );
    if (abs(load<f64>(target)) < CANCELLED * before) moveScalar(target, gap, ASIDE, 16);
  }
}

/** Moves a single number, leaving zero behind. */
function moveScalar(from: usize, fromGap: usize, to: usize, toGap: usize): void {
  store<f64>(to, load<f64>(from));
  store<f64>(to + toGap, load<f64>(from + fromGap));
  store<f64>(from, 0);
  store<f64>(from + fromGap, 0);
}
