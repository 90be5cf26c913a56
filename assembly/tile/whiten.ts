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
    weight = v128.bitselect(weight, one, f64x2.gt(weight, f64x2.splat(0)));
    const subnormal = f64x2.lt(weight, f64x2.splat(f64.MIN_NORMAL_VALUE));
    weight = f64x2.mul(weight, v128.bitselect(f64x2.splat(18014398509481984), one, subnormal));
    const bias = i64x2.add(i64x2.splat(1023), v128.and(subnormal, i64x2.splat(54)));
    exponents = i64x2.add(exponents, i64x2.sub(i64x2.shr_u(weight, 52), bias));
    product = f64x2.mul(product, v128.or(v128.and(weight, i64x2.splat(0xfffffffffffff)), one));
  }
  const exponent = <f64>(i64x2.extract_lane(exponents, 0) + i64x2.extract_lane(exponents, 1));
  store<f64>(out, Lanes.sum(total));
  store<f64>(out, exponent, 8);
  v128.store(out, product, 16);
}

/** roots = scale·√weights. */
export function rootWeights(rows: usize, weights: usize, scale: f64, roots: usize): void {
  const scales = f64x2.splat(scale);
  for (let at: usize = 0; at < rows * 8; at += 16) {
    v128.store(roots + at, f64x2.mul(scales, f64x2.sqrt(v128.load(weights + at))));
  }
}

/**
 * Adds `factors` times each source column, row by row, to the matching target column. With one
 * entry of each row's L as the factors, this is one term of the product LᵀF.
 */
export function addProducts(
  rows: usize,
  columns: usize,
  factors: usize,
  source: usize,
  sourceStride: usize,
  target: usize,
  targetStride: usize,
): void {
  for (; columns > 0; columns--, source += sourceStride, target += targetStride) {
    for (let at: usize = 0; at < rows * 8; at += 16) {
      const sum = v128.load(target + at);
      v128.store(target + at, Lanes.madd(v128.load(factors + at), v128.load(source + at), sum));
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
