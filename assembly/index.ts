// The kernels, in the order that data meets them. All of them share these conventions:
//
// - Numbers are doubles. Addresses and strides are in bytes; every other usize is a count.
// - A *panel* is a set of equally long vectors, `stride` bytes apart: the columns of a tile of
//   data, or the rows of a triangle. Each vector has room up to the next multiple of eight
//   entries. Kernels that take panels may overwrite that slack, and never let it reach a result.
// - Kernels allocate nothing, keep nothing between calls and do not throw.

export { axpy, combine, dot, rescale } from "./vector";

export { allFinite, allPositive, compact, transpose, widen } from "./tile/pack";
export { assignFolds, deal } from "./tile/deal";
export { heaviest, profile } from "./tile/profile";
export { factorBlocks } from "./tile/blocks";
export { maskWeightless, multiply, rootWeights, sumProducts, sumWeights } from "./tile/whiten";

export { shift, shiftExactly, shiftWeighted } from "./basis/shift";
export { chebyshev, chebyshevExactly } from "./basis/chebyshev";
export { fourier, fourierExactly } from "./basis/fourier";
export { bspline, bsplineExactly } from "./basis/bspline";
export { indicators } from "./basis/categorical";

export { gramFold, squaresFold } from "./fold/gram";
export { householderFold } from "./fold/householder";

export { cholesky } from "./solve/cholesky";
export { solveUpper, solveUpperTransposed } from "./solve/triangular";
export { spectralNorm } from "./solve/norm";
export { orthogonaliseRows } from "./solve/jacobi";
export { leaveOut } from "./solve/deletion";

export { fitLines } from "./line/line";

export {
  axpyExactly,
  dotExactly,
  multiplyExactly,
  transformExactly,
  weighExactly,
} from "./extended/vector";

/** Whether this is the build with relaxed multiply-adds. */
export function fused(): bool {
  return ASC_FEATURE_RELAXED_SIMD;
}

/** The first address that the kernels leave to their caller. */
export function workspaceStart(): usize {
  return __heap_base;
}
