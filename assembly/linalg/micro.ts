// The micro-kernels in which both updates spend their time. Each works on a *group* of up to four
// adjacent columns a, which stays in the first-level cache while other columns b pass by in pairs.
//
// Two limits shape them. V8 issues all of a step's loads before its arithmetic, so the running values
// and the loads together must fit in fifteen registers. And a load takes one of the processor's slots
// for vector work, so what counts is arithmetic for each load.
//
// Each is written once, for any width and stride. It is also inlined for a full group of a full tile,
// where the tests on the width disappear and every address is one register plus a constant.

import { Lanes } from "../lanes";

/** The bytes of a column that go into one sum. Sums of only 64 terms a lane keep rounding errors from piling up. */
const BLOCK: usize = 128 * 8;

/** The stride of a tile of 896 rows. Blocks of adjacent columns do not then share their low address bits. */
export const TILE: usize = 904 * 8;

/** Adds rows of zeros up to an even number, and returns a column's length in bytes. */
export function pad(rows: usize, columns: usize, panel: usize, stride: usize): usize {
  for (let k: usize = 0; rows & 1 && k < columns; k++) store<f64>(panel + k * stride + rows * 8, 0);
  return (rows + (rows & 1)) * 8;
}

/** out[i][j] += sign·aᵢᵀaⱼ for i ≤ j < width. */
export function addTriangle(
  width: usize,
  bytes: usize,
  a: usize,
  stride: usize,
  sign: f64,
  out: usize,
  outStride: usize,
): void {
  for (const end = a + bytes; a < end; a += BLOCK) {
    const block = min(BLOCK, end - a);
    if (width == 4 && stride == TILE) Micro.triangle(true, 4, block, a, TILE, sign, out, outStride);
    else Micro.triangle(false, width, block, a, stride, sign, out, outStride);
  }
}

/** out[i][j] += sign·aᵢᵀbⱼ for i < width and j < count. */
export function addDots(
  width: usize,
  count: usize,
  bytes: usize,
  a: usize,
  b: usize,
  stride: usize,
  sign: f64,
  out: usize,
  outStride: usize,
): void {
  const tiled = width == 4 && stride == TILE;
  for (let j: usize = 0; j < count; j += 2, b += 2 * stride, out += 16) {
    for (let at: usize = 0; at < bytes; at += BLOCK) {
      const block = min(BLOCK, bytes - at);
      if (!tiled)
        Micro.dots(
          false,
          width,
          j + 1 < count,
          block,
          a + at,
          b + at,
          stride,
          sign,
          out,
          outStride,
        );
      else if (j + 1 < count)
        Micro.dots(true, 4, true, block, a + at, b + at, TILE, sign, out, outStride);
      else Micro.dots(true, 4, false, block, a + at, b + at, TILE, sign, out, outStride);
    }
  }
}

/** bⱼ += Σ by[i][j]·aᵢ for i < width and j < count, which is 1 or 2. `by` is 4×2. */
export function addMultiples(
  width: usize,
  count: usize,
  bytes: usize,
  a: usize,
  b: usize,
  stride: usize,
  by: usize,
): void {
  if (width == 4 && count == 1) Micro.multiples(false, 4, false, bytes, a, b, stride, by);
  else if (width == 4 && stride == TILE) Micro.multiples(true, 4, true, bytes, a, b, TILE, by);
  else Micro.multiples(false, width, count > 1, bytes, a, b, stride, by);
}

/**
 * Within a group: adds by[j]·aₖ₋₁ to each column j ≥ k, unless k is 0, and in the same sweep writes
 * aₖᵀaⱼ to out[j] for every j.
 */
export function advance(
  width: usize,
  k: usize,
  bytes: usize,
  a: usize,
  stride: usize,
  by: usize,
  out: usize,
): void {
  v128.store(out, f64x2.splat(0));
  v128.store(out, f64x2.splat(0), 16);
  for (const end = a + bytes; a < end; a += BLOCK) {
    const block = min(BLOCK, end - a);
    if (width == 4 && stride == TILE) unchecked(STEPS[<i32>k])(block, a, by, out);
    else Micro.advance(false, width, k, block, a, stride, by, out);
  }
}

// As branches of one function, the optimiser would merge these again.
const STEPS: StaticArray<(bytes: usize, a: usize, by: usize, out: usize) => void> = [
  (bytes, a, by, out) => Micro.advance(true, 4, 0, bytes, a, TILE, by, out),
  (bytes, a, by, out) => Micro.advance(true, 4, 1, bytes, a, TILE, by, out),
  (bytes, a, by, out) => Micro.advance(true, 4, 2, bytes, a, TILE, by, out),
  (bytes, a, by, out) => Micro.advance(true, 4, 3, bytes, a, TILE, by, out),
];

class Micro {
  @inline
  static triangle(
    tiled: bool,
    width: usize,
    bytes: usize,
    a: usize,
    stride: usize,
    sign: f64,
    out: usize,
    outStride: usize,
  ): void {
    const zero = f64x2.splat(0);
    // prettier-ignore
    let s00 = zero, s01 = zero, s02 = zero, s03 = zero,
                    s11 = zero, s12 = zero, s13 = zero,
                                s22 = zero, s23 = zero,
                                            s33 = zero;
    const end = a + bytes;
    do {
      const a0 = v128.load(a);
      s00 = Lanes.madd(a0, a0, s00);
      if (width < 2) continue;
      const a1 = Micro.load(tiled, a, 1, stride);
      s01 = Lanes.madd(a0, a1, s01);
      s11 = Lanes.madd(a1, a1, s11);
      if (width < 3) continue;
      const a2 = Micro.load(tiled, a, 2, stride);
      s02 = Lanes.madd(a0, a2, s02);
      s12 = Lanes.madd(a1, a2, s12);
      s22 = Lanes.madd(a2, a2, s22);
      if (width < 4) continue;
      const a3 = Micro.load(tiled, a, 3, stride);
      s03 = Lanes.madd(a0, a3, s03);
      s13 = Lanes.madd(a1, a3, s13);
      s23 = Lanes.madd(a2, a3, s23);
      s33 = Lanes.madd(a3, a3, s33);
    } while ((a += 16) < end);

    const next = outStride + 8;
    Micro.deposit(width > 1, sign, s00, s01, out);
    if (width > 1) Micro.deposit(width > 2, sign, s11, s12, out + next);
    if (width > 2) Micro.deposit(width > 3, sign, s02, s03, out + 16);
    if (width > 2) Micro.deposit(width > 3, sign, s22, s23, out + 2 * next);
    if (width > 3) Micro.deposit(false, sign, s13, zero, out + next + 16);
    if (width > 3) Micro.deposit(false, sign, s33, zero, out + 3 * next);
  }

  @inline
  static dots(
    tiled: bool,
    width: usize,
    paired: bool,
    bytes: usize,
    a: usize,
    b: usize,
    stride: usize,
    sign: f64,
    out: usize,
    outStride: usize,
  ): void {
    const zero = f64x2.splat(0);
    // prettier-ignore
    let s0 = zero, s1 = zero, s2 = zero, s3 = zero,
        t0 = zero, t1 = zero, t2 = zero, t3 = zero;
    const end = b + bytes;
    do {
      const u = v128.load(b);
      const v = paired ? Micro.load(tiled, b, 1, stride) : zero;
      let x = v128.load(a);
      s0 = Lanes.madd(u, x, s0);
      if (paired) t0 = Lanes.madd(v, x, t0);
      if (width > 1) {
        x = Micro.load(tiled, a, 1, stride);
        s1 = Lanes.madd(u, x, s1);
        if (paired) t1 = Lanes.madd(v, x, t1);
      }
      if (width > 2) {
        x = Micro.load(tiled, a, 2, stride);
        s2 = Lanes.madd(u, x, s2);
        if (paired) t2 = Lanes.madd(v, x, t2);
      }
      if (width > 3) {
        x = Micro.load(tiled, a, 3, stride);
        s3 = Lanes.madd(u, x, s3);
        if (paired) t3 = Lanes.madd(v, x, t3);
      }
      a += 16;
    } while ((b += 16) < end);

    Micro.deposit(paired, sign, s0, t0, out);
    if (width > 1) Micro.deposit(paired, sign, s1, t1, out + outStride);
    if (width > 2) Micro.deposit(paired, sign, s2, t2, out + 2 * outStride);
    if (width > 3) Micro.deposit(paired, sign, s3, t3, out + 3 * outStride);
  }

  @inline
  static multiples(
    tiled: bool,
    width: usize,
    paired: bool,
    bytes: usize,
    a: usize,
    b: usize,
    stride: usize,
    by: usize,
  ): void {
    const s0 = v128.load64_splat(by);
    const s1 = v128.load64_splat(by, 16);
    const s2 = v128.load64_splat(by, 32);
    const s3 = v128.load64_splat(by, 48);
    const t0 = v128.load64_splat(by, 8);
    const t1 = v128.load64_splat(by, 24);
    const t2 = v128.load64_splat(by, 40);
    const t3 = v128.load64_splat(by, 56);
    const end = b + bytes;
    do {
      let x = v128.load(a);
      let u = Lanes.madd(s0, x, v128.load(b));
      let v = paired ? Lanes.madd(t0, x, Micro.load(tiled, b, 1, stride)) : u;
      if (width > 1) {
        x = Micro.load(tiled, a, 1, stride);
        u = Lanes.madd(s1, x, u);
        if (paired) v = Lanes.madd(t1, x, v);
      }
      if (width > 2) {
        x = Micro.load(tiled, a, 2, stride);
        u = Lanes.madd(s2, x, u);
        if (paired) v = Lanes.madd(t2, x, v);
      }
      if (width > 3) {
        x = Micro.load(tiled, a, 3, stride);
        u = Lanes.madd(s3, x, u);
        if (paired) v = Lanes.madd(t3, x, v);
      }
      v128.store(b, u);
      if (paired) Micro.store(tiled, b, 1, stride, v);
      a += 16;
    } while ((b += 16) < end);
  }

  @inline
  static advance(
    tiled: bool,
    width: usize,
    k: usize,
    bytes: usize,
    a: usize,
    stride: usize,
    by: usize,
    out: usize,
  ): void {
    const zero = f64x2.splat(0);
    const by1 = v128.load64_splat(by, 8);
    const by2 = v128.load64_splat(by, 16);
    const by3 = v128.load64_splat(by, 24);
    // prettier-ignore
    let s0 = zero, s1 = zero, s2 = zero, s3 = zero;
    const end = a + bytes;
    do {
      const a0 = v128.load(a);
      let a1 = width > 1 ? Micro.load(tiled, a, 1, stride) : zero;
      let a2 = width > 2 ? Micro.load(tiled, a, 2, stride) : zero;
      let a3 = width > 3 ? Micro.load(tiled, a, 3, stride) : zero;
      const earlier = k == 1 ? a0 : k == 2 ? a1 : a2;
      if (k == 1) Micro.store(tiled, a, 1, stride, (a1 = Lanes.madd(by1, earlier, a1)));
      if (k > 0 && k < 3 && width > 2)
        Micro.store(tiled, a, 2, stride, (a2 = Lanes.madd(by2, earlier, a2)));
      if (k > 0 && width > 3) Micro.store(tiled, a, 3, stride, (a3 = Lanes.madd(by3, earlier, a3)));
      const own = k == 0 ? a0 : k == 1 ? a1 : k == 2 ? a2 : a3;
      s0 = Lanes.madd(own, a0, s0);
      s1 = Lanes.madd(own, a1, s1);
      if (width > 2) s2 = Lanes.madd(own, a2, s2);
      if (width > 3) s3 = Lanes.madd(own, a3, s3);
    } while ((a += 16) < end);
    v128.store(out, f64x2.add(v128.load(out), Lanes.sums(s0, s1)));
    v128.store(out, f64x2.add(v128.load(out, 16), Lanes.sums(s2, s3)), 16);
  }

  /** Adds sign times the lane sum of `first` to out[0] and, if `both`, that of `second` to out[1]. */
  @inline
  static deposit(both: bool, sign: f64, first: v128, second: v128, out: usize): void {
    if (both)
      v128.store(out, Lanes.madd(f64x2.splat(sign), Lanes.sums(first, second), v128.load(out)));
    else store<f64>(out, load<f64>(out) + sign * Lanes.sum(first));
  }

  // An offset becomes part of the instruction only if it is written as a constant.

  @inline
  static load(tiled: bool, at: usize, column: usize, stride: usize): v128 {
    if (!tiled) return v128.load(at + column * stride);
    return column == 1
      ? v128.load(at, TILE)
      : column == 2
        ? v128.load(at, 2 * TILE)
        : v128.load(at, 3 * TILE);
  }

  @inline
  static store(tiled: bool, at: usize, column: usize, stride: usize, value: v128): void {
    if (!tiled) v128.store(at + column * stride, value);
    else if (column == 1) v128.store(at, value, TILE);
    else if (column == 2) v128.store(at, value, 2 * TILE);
    else v128.store(at, value, 3 * TILE);
  }
}
