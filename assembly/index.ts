// The kernels, in the order that data meets them. All of them share these conventions:
//
// - Numbers are doubles. Addresses and strides are in bytes; every other usize is a count.
// - A *panel* is a set of equally long vectors, `stride` bytes apart: the columns of a tile of
//   data, or the rows of a triangle. Each vector has room up to the next multiple of eight
//   entries. Kernels that take panels may overwrite that slack, and never let it reach a result.
// - Kernels allocate nothing, keep nothing between calls and do not throw.

export { axpy, dot, rescale } from "./vector";

export { allFinite, allPositive, transpose, widen } from "./tile/pack";
export * from "./tile/gaps";
export { heaviest, columnStatistics } from "./tile/statistics";
export { findRange, widenExtremes } from "./tile/extremes";
export { factorBlocks } from "./tile/blocks";
export { maskWeightless, multiply, rootWeights, sumProducts, sumWeights } from "./tile/whiten";

export { shift, shiftDD, shiftWeighted } from "./basis/shift";

export * from "./linalg/index";

export { addGathered, addScatteredDD, gather } from "./sparse/rows";
export * from "./sparse/quadratic";
export { roundTotals } from "./sparse/elements";
export { multiplyBand } from "./sparse/band";
export * from "./sparse/congruence";
export * from "./sparse/ldl";

export { fitSmall, smallCondition } from "./small/fit";

export {
  addDotDD,
  addProductsDD,
  axpyDD,
  multiplyDD,
  transformDD,
  weighDD,
} from "./double-double/vector";
export { addDotsDD, combineDD } from "./double-double/panel";

// A bundle has each of these sets only if it can call it. Everything else here is the core.
export * from "./extensions/series";
export * from "./extensions/spline";
export * from "./extensions/expression";
export * from "./extensions/sparse";
export * from "./extensions/absorb";
export * from "./extensions/rolling";
export * from "./extensions/fold";
export * from "./extensions/deletion";

/** Whether this is the build with relaxed multiply-adds. */
export function fused(): bool {
  return ASC_FEATURE_RELAXED_SIMD;
}

/** The first address that the kernels leave to their caller. */
export function workspaceStart(): usize {
  return __heap_base;
}
