export { fit, lstsq, type Fitter } from "./fit.js";
export { fitMany, type Fits, type ManyOptions } from "./fit-many.js";
export { pick } from "./data/pick.js";
export { Accumulator, type AccumulatorOptions } from "./stream/accumulator.js";
export { fitStream, type StreamBatch, type StreamOptions } from "./stream/fit-stream.js";
export type { StreamProgress } from "./stream/batches.js";
export { Fit, type FitJSON, type FitPredictor, type Statistic } from "./result/fit.js";

export type { Basis, ScalarBasis, VectorBasis } from "./basis/basis.js";
export { affine, linear } from "./basis/linear.js";
export { polynomial } from "./basis/polynomial.js";
export { chebyshev, type DomainOptions, legendre } from "./basis/classical.js";
export { orthogonal } from "./basis/orthogonal.js";
export { fourier } from "./basis/fourier.js";
export { bspline, type SplineOptions } from "./basis/bspline.js";
export { categorical } from "./basis/categorical.js";
export { type ColumnKey, concat, on, tensor } from "./basis/combinators.js";
export { custom, type Term, type TileTerms } from "./basis/custom.js";
export { blockDesign, perOutput, vector, type VectorTerms } from "./basis/vector.js";

export { type Summary, summary } from "./statistics/summary.js";
export { type IntervalOptions, type Intervals, intervals } from "./statistics/intervals.js";
export { diagnose, type Diagnostics } from "./statistics/diagnose.js";
export { type DegreeOptions, type DegreeSelection, selectDegree } from "./selection/degree.js";
export {
  crossValidate,
  type CrossValidation,
  type CrossValidationOptions,
} from "./selection/cross-validate.js";

export type { Learned } from "./coordinates/coordinates.js";
export type * from "./data/types.js";
export type { FitOptions, ModelOptions, WeightOptions } from "./options.js";
export { NumericalError } from "./errors.js";
export { type Build, kernelBuild, setWasmModule } from "./wasm/load.js";
