import { Lanes } from "../lanes";

/**
 * Writes four doubles at `out`: the sum of up to 2,000 positive weights, and e, a and b such that
 * their product is 2ᵉ·a·b. That gives Σ ln w for the price of two logarithms.
 */
export function sumWeights(rows: usize, weights: usize, out: usize): void {
  const one = f64x2.splat(1);
  let total = f64x2.splat(0);
  let product = one;
  let exponents = i64x2.splat(0);
  for (let at: usize = 0; at < rows * 8; at += 16) {
    let weight = Lanes.loadWithin(weights, at, rows * 8);
    total = f64x2.add(total, weight);
    const unusual = f64x2.lt(weight, f64x2.splat(f64.MIN_NORMAL_VALUE));
    if (v128.any_true(unusual)) {
      // A zero counts as 1, and a subnormal number is first scaled up by 2⁶⁴.
      const subnormal = v128.and(unusual, f64x2.gt(weight, f64x2.splat(0)));
      const lifted = v128.bitselect(
        f64x2.mul(weight, f64x2.splat(18446744073709551616.0)),
        one,
        subnormal,
      );
      weight = v128.bitselect(lifted, weight, unusual);
      exponents = i64x2.sub(exponents, v128.and(subnormal, i64x2.splat(64)));
    }
    exponents = i64x2.add(exponents, i64x2.shr_u(weight, 52));
    product = f64x2.mul(product, v128.or(v128.and(weight, i64x2.splat(0xfffffffffffff)), one));
  }
  const exponent = <f64>(i64x2.extract_lane(exponents, 0) + i64x2.extract_lane(exponents, 1));
  store<f64>(out, Lanes.sum(total));
  store<f64>(out, exponent - 1023 * <f64>(rows + (rows & 1)), 8);
  v128.store(out, product, 16);
}

/** out = x·y, row by row. out may be either. */
export function multiply(rows: usize, x: usize, y: usize, out: usize): void {
  for (const end = x + rows * 8; x < end; x += 64, y += 64, out += 64) {
    v128.store(out, f64x2.mul(v128.load(x), v128.load(y)));
    v128.store(out, f64x2.mul(v128.load(x, 16), v128.load(y, 16)), 16);
    v128.store(out, f64x2.mul(v128.load(x, 32), v128.load(y, 32)), 32);
    v128.store(out, f64x2.mul(v128.load(x, 48), v128.load(y, 48)), 48);
  }
}

/** roots = scale·√weights. */
export function rootWeights(rows: usize, weights: usize, scale: f64, roots: usize): void {
  const scales = f64x2.splat(scale);
  for (let at: usize = 0; at < rows * 8; at += 16) {
    v128.store(roots + at, f64x2.mul(scales, f64x2.sqrt(v128.load(weights + at))));
  }
}

/**
 * Sets each target column to a sum of `terms` ≥ 1 products, row by row, of a factor and the matching
 * source column. With a column of each row's L as the factors, this is one row of LᵀF.
 *
 * Layout  Term t has its factor at factors + t·factorStep, and its source panel at source + t·sourceStep.
 */
export function sumProducts(
  rows: usize,
  columns: usize,
  terms: usize,
  factors: usize,
  factorStep: usize,
  source: usize,
  sourceStep: usize,
  stride: usize,
  target: usize,
  targetStride: usize,
): void {
  for (; columns > 0; columns--, source += stride, target += targetStride) {
    for (let at: usize = 0; at < rows * 8; at += 64) {
      let l = factors + at;
      let x = source + at;
      let s0 = f64x2.mul(v128.load(l), v128.load(x));
      let s1 = f64x2.mul(v128.load(l, 16), v128.load(x, 16));
      let s2 = f64x2.mul(v128.load(l, 32), v128.load(x, 32));
      let s3 = f64x2.mul(v128.load(l, 48), v128.load(x, 48));
      for (let t: usize = 1; t < terms; t++) {
        l += factorStep;
        x += sourceStep;
        s0 = Lanes.madd(v128.load(l), v128.load(x), s0);
        s1 = Lanes.madd(v128.load(l, 16), v128.load(x, 16), s1);
        s2 = Lanes.madd(v128.load(l, 32), v128.load(x, 32), s2);
        s3 = Lanes.madd(v128.load(l, 48), v128.load(x, 48), s3);
      }
      v128.store(target + at, s0);
      v128.store(target + at, s1, 16);
      v128.store(target + at, s2, 32);
      v128.store(target + at, s3, 48);
    }
  }
}

/** Clears the rows of weight zero, which multiplying by the weight would not do to a NaN. */
export function maskWeightless(
  rows: usize,
  weights: usize,
  columns: usize,
  panel: usize,
  stride: usize,
): void {
  for (; columns > 0; columns--, panel += stride) {
    for (let at: usize = 0; at < rows * 8; at += 16) {
      const counted = f64x2.gt(v128.load(weights + at), f64x2.splat(0));
      v128.store(panel + at, v128.and(v128.load(panel + at), counted));
    }
  }
}
