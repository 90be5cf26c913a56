// The two micro-kernels in which both folds spend their time. Each pairs two columns, a0 and a1,
// with up to four adjacent columns b: eight running values, six loads and sixteen vector
// operations per step, which is about all that fits in sixteen registers.
//
// Each is written once for any width. Inlined with a constant width, the tests on it disappear.

import { Lanes } from "../lanes";

/**
 * How many rows a fold takes at a time. Six columns of this height stay in the first-level cache,
 * and sums of only 64 terms per lane keep rounding errors from piling up.
 */
export const BLOCK_ROWS: usize = 128;

/** Somewhere for the second row of results to go when a0 has no partner. */
export const DISCARD = memory.data(32, 16);

/** Adds rows of zeros up to a multiple of four, and returns a column's length in bytes. */
export function pad(rows: usize, columns: usize, panel: usize, stride: usize): usize {
  for (; rows & 3; rows++) {
    for (let k: usize = 0; k < columns; k++) store<f64>(panel + k * stride + rows * 8, 0);
  }
  return rows * 8;
}

/** out0[j] += sign·a0ᵀbⱼ and out1[j] += sign·a1ᵀbⱼ, for j < min(width, 4). */
export function addDots(
  width: usize,
  bytes: usize,
  a0: usize,
  a1: usize,
  b: usize,
  stride: usize,
  sign: f64,
  out0: usize,
  out1: usize,
): void {
  if (width >= 4) Micro.dots(4, bytes, a0, a1, b, stride, sign, out0, out1);
  else if (width == 3) Micro.dots(3, bytes, a0, a1, b, stride, sign, out0, out1);
  else if (width == 2) Micro.dots(2, bytes, a0, a1, b, stride, sign, out0, out1);
  else Micro.dots(1, bytes, a0, a1, b, stride, sign, out0, out1);
}

/** bⱼ += by0[j]·a0 + by1[j]·a1, for j < min(width, 4). */
export function addMultiples(
  width: usize,
  bytes: usize,
  a0: usize,
  a1: usize,
  b: usize,
  stride: usize,
  by0: usize,
  by1: usize,
): void {
  if (width >= 4) Micro.multiples(4, bytes, a0, a1, b, stride, by0, by1);
  else if (width == 3) Micro.multiples(3, bytes, a0, a1, b, stride, by0, by1);
  else if (width == 2) Micro.multiples(2, bytes, a0, a1, b, stride, by0, by1);
  else Micro.multiples(1, bytes, a0, a1, b, stride, by0, by1);
}

class Micro {
  @inline
  static dots(
    width: usize,
    bytes: usize,
    a0: usize,
    a1: usize,
    b: usize,
    stride: usize,
    sign: f64,
    out0: usize,
    out1: usize,
  ): void {
    const zero = f64x2.splat(0);
    // prettier-ignore
    let s0 = zero, s1 = zero, s2 = zero, s3 = zero,
        t0 = zero, t1 = zero, t2 = zero, t3 = zero;
    const twice = stride * 2;
    const thrice = stride * 3;
    const end = b + bytes;
    do {
      const u = v128.load(a0);
      const v = v128.load(a1);
      let x = v128.load(b);
      s0 = Lanes.madd(u, x, s0);
      t0 = Lanes.madd(v, x, t0);
      if (width > 1) {
        x = v128.load(b + stride);
        s1 = Lanes.madd(u, x, s1);
        t1 = Lanes.madd(v, x, t1);
      }
      if (width > 2) {
        x = v128.load(b + twice);
        s2 = Lanes.madd(u, x, s2);
        t2 = Lanes.madd(v, x, t2);
      }
      if (width > 3) {
        x = v128.load(b + thrice);
        s3 = Lanes.madd(u, x, s3);
        t3 = Lanes.madd(v, x, t3);
      }
      a0 += 16;
      a1 += 16;
      b += 16;
    } while (b < end);

    Micro.deposit(width > 1, sign, s0, s1, out0);
    Micro.deposit(width > 1, sign, t0, t1, out1);
    if (width > 2) {
      Micro.deposit(width > 3, sign, s2, s3, out0 + 16);
      Micro.deposit(width > 3, sign, t2, t3, out1 + 16);
    }
  }

  /** Adds sign times the lane sum of `first` to out[0] and, if `both`, that of `second` to out[1]. */
  @inline
  static deposit(both: bool, sign: f64, first: v128, second: v128, out: usize): void {
    if (both) {
      const sums = Lanes.sums(first, second);
      v128.store(out, Lanes.madd(f64x2.splat(sign), sums, v128.load(out)));
    } else {
      store<f64>(out, load<f64>(out) + sign * Lanes.sum(first));
    }
  }

  @inline
  static multiples(
    width: usize,
    bytes: usize,
    a0: usize,
    a1: usize,
    b: usize,
    stride: usize,
    by0: usize,
    by1: usize,
  ): void {
    const s0 = v128.load64_splat(by0);
    const s1 = v128.load64_splat(by0, 8);
    const s2 = v128.load64_splat(by0, 16);
    const s3 = v128.load64_splat(by0, 24);
    const t0 = v128.load64_splat(by1);
    const t1 = v128.load64_splat(by1, 8);
    const t2 = v128.load64_splat(by1, 16);
    const t3 = v128.load64_splat(by1, 24);
    const twice = stride * 2;
    const thrice = stride * 3;
    const end = b + bytes;
    do {
      const u = v128.load(a0);
      const v = v128.load(a1);
      Micro.update(b, s0, u, t0, v);
      if (width > 1) Micro.update(b + stride, s1, u, t1, v);
      if (width > 2) Micro.update(b + twice, s2, u, t2, v);
      if (width > 3) Micro.update(b + thrice, s3, u, t3, v);
      a0 += 16;
      a1 += 16;
      b += 16;
    } while (b < end);
  }

  @inline
  static update(b: usize, s: v128, u: v128, t: v128, v: v128): void {
    v128.store(b, Lanes.madd(t, v, Lanes.madd(s, u, v128.load(b))));
  }
}
