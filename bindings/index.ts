export { fit, lstsq, type Fitter } from "./fit.js";
export { Accumulator, type AccumulatorOptions } from "./stream/accumulator.js";
export {
  fitStream,
  type StreamBatch,
  type StreamOptions,
  type StreamProgress,
} from "./stream/fit-stream.js";
export { Fit, type FitJSON, type Statistic } from "./result/fit.js";

export type { Basis, ScalarBasis, VectorBasis } from "./basis/basis.js";
export { affine, linear } from "./basis/linear.js";
export { polynomial } from "./basis/polynomial.js";
export { custom, type Term, type TileTerms } from "./basis/custom.js";
export { blockDesign, perOutput, vector, type VectorTerms } from "./basis/vector.js";

export type * from "./data/types.js";
export type { FitOptions, ModelOptions, WeightOptions } from "./options.js";
export { NumericalError } from "./errors.js";
export { type Build, kernelBuild, setWasmModule } from "./wasm/load.js";
