import { Lanes } from "../lanes";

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
