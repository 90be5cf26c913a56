// Products of a panel with a double-double vector: the two halves of a residual pass.
//
// The panel's low parts lie `lows` bytes after its high parts, and `lows` is 0 if it has none. The
// vector is split once for all the columns. Additions are what limit these loops, so their sums are
// not normalised at every step.

import { Lanes } from "../lanes";
import { pad } from "../linalg/micro";
import { dot } from "../vector";
import { Exact } from "./exact";

/** The low part of a running sum over columns is made small again after so many. */
const RUN: usize = 8;

/**
 * y += Σ c[k]·(column k). A column with coefficient zero is not read.
 *
 * Accuracy  A few times 2⁻¹⁰⁶ of the magnitudes of each row's terms.
 */
export function combineDD(
  rows: usize,
  columns: usize,
  panel: usize,
  stride: usize,
  lows: usize,
  c: usize,
  cGap: usize,
  y: usize,
  gap: usize,
): void {
  const end = y + rows * 8;
  for (; columns-- > 0; panel += stride, c += 8) {
    const factor = v128.load64_splat(c);
    const factorLow = v128.load64_splat(c + cGap);
    const head = Exact.head(factor);
    const tail = f64x2.sub(factor, head);
    for (let at = load<f64>(c) == 0 ? end : y, x = panel; at < end; at += 16, x += 16) {
      const a = v128.load(x);
      const product = f64x2.mul(factor, a);
      let low = Lanes.madd(factorLow, a, Exact.splitProductError(head, tail, a, product));
      if (lows) low = Lanes.madd(factor, v128.load(x + lows), low);
      const before = v128.load(at);
      const sum = f64x2.add(before, product);
      low = f64x2.add(low, Exact.sumError(before, product, sum));
      v128.store(at, sum);
      v128.store(at + gap, f64x2.add(v128.load(at + gap), low));
    }
    for (let at = columns % RUN ? end : y; at < end; at += 16)
      Exact.storeSum(v128.load(at), v128.load(at + gap), at, gap);
  }
}

/** So many bytes of z stay in the first-level cache in all their forms. */
const BLOCK: usize = 256 * 8;

const PARTS = memory.data(32, 16);

/**
 * sums[k] += (column k)ᵀz.
 *
 * Scratch   1,024 doubles at `work`.
 * Accuracy  A few times 2^−bits of the magnitudes of the products, where `bits` is 53, 78 or 106.
 */
export function addDotsDD(
  rows: usize,
  columns: usize,
  panel: usize,
  stride: usize,
  lows: usize,
  z: usize,
  gap: usize,
  sums: usize,
  sumsGap: usize,
  bits: i32,
  work: usize,
): void {
  pad(rows, columns, panel, stride);
  pad(rows, columns, panel + lows, stride);
  const bytes = pad(rows, 2, z, gap);
  for (let start: usize = 0; start < bytes; start += BLOCK) {
    let end = work;
    for (let at = start; at < min(start + BLOCK, bytes); at += 16, end += 64) {
      const high = v128.load(z + at);
      const head = Exact.head(high);
      const tail = f64x2.sub(high, head);
      const low = v128.load(z + gap + at);
      v128.store(end, high);
      v128.store(end, head, 16);
      v128.store(end, bits == 78 ? f64x2.add(tail, low) : tail, 32);
      v128.store(end, low, 48);
    }
    for (let k: usize = 0; k < columns; k++) {
      let sum = f64x2.splat(0);
      let sumLow = sum;
      let x = panel + k * stride + start;
      if (bits == 53) sum = f64x2(dot((end - work) / 32, x, z + start), 0);
      for (let at = bits == 53 ? end : work; at < end; at += 64, x += 16) {
        const a = v128.load(x);
        const head = v128.load(at, 16);
        const tail = v128.load(at, 32);
        let product: v128, low: v128;
        if (bits == 78) {
          // Only the product of the heads is exact. The rest is small enough to be rounded.
          product = f64x2.mul(head, Exact.cut(a));
          low = Lanes.madd(head, f64x2.sub(a, Exact.cut(a)), f64x2.mul(tail, a));
        } else {
          product = f64x2.mul(v128.load(at), a);
          low = Lanes.madd(v128.load(at, 48), a, Exact.splitProductError(head, tail, a, product));
        }
        if (lows) low = Lanes.madd(v128.load(at), v128.load(x + lows), low);
        const next = f64x2.add(sum, product);
        sumLow = f64x2.add(sumLow, f64x2.add(low, Exact.sumError(sum, product, next)));
        sum = next;
      }
      const total = sums + k * 8;
      Exact.accumulate(sum, sumLow, total, sumsGap);
      Exact.accumulate(Lanes.seconds(sum, sum), Lanes.seconds(sumLow, sumLow), total, sumsGap);
      Exact.storeSum(v128.load64_zero(total), v128.load64_zero(total + sumsGap), PARTS, 16);
      store<f64>(total, load<f64>(PARTS));
      store<f64>(total + sumsGap, load<f64>(PARTS, 16));
    }
  }
}
