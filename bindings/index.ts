export { fit, lstsq, type Fitter } from "./api/fit.js";
export { fitNonlinear } from "./api/fit-nonlinear.js";
export type { CurveOptions } from "./api/curves.js";
export type { Bounds, Limits } from "./solvers/constrained/bounds.js";
export type { Constraint } from "./solvers/constrained/constraints.js";
export type { RowJacobian, RowModel, TileModel } from "./design/curves/callback.js";
export type { Model } from "./design/curves/ready-made.js";
export type { BaselineOptions } from "./design/curves/models/arguments.js";
export { exponential } from "./design/curves/models/exponential.js";
export { gaussian } from "./design/curves/models/gaussian.js";
export { logistic, type LogisticOptions } from "./design/curves/models/logistic.js";
export { michaelisMenten } from "./design/curves/models/michaelis-menten.js";
export { power } from "./design/curves/models/power.js";
export { sinusoid } from "./design/curves/models/sinusoid.js";
export type { Iteration } from "./solvers/nonlinear/attempts.js";
export { fitRolling, type RollingOptions } from "./api/fit-rolling.js";
export { fitMany, type Fits, type ManyOptions } from "./api/fit-many.js";
export type { GroupedFits } from "./api/grouped-fits.js";
export type { Key } from "./data/groups.js";
export { pick } from "./api/pick.js";
export { asDates } from "./api/as-dates.js";
export { asNamed } from "./api/as-named.js";
export {
  type FormulaColumn,
  type FormulaColumnOptions,
  formulaColumns,
} from "./api/formula-columns.js";
export { Accumulator, type AccumulatorOptions, type AddOptions } from "./api/accumulator.js";
export { fitStream, type StreamBatch, type StreamOptions } from "./api/fit-stream.js";
export type { StreamProgress } from "./runtime/streams/batches.js";
export { RestorableFit as Fit } from "./api/from-json.js";
// `FitInstance` lets the compiler name the type of a result in a user's own declarations.
export type { Fit as FitInstance, FitJSON, FitPredictor, PredictOptions } from "./api/result.js";
export type { AbsorbOptions } from "./api/absorb.js";
export type { FactorEffects } from "./solvers/absorbed/absorbed.js";
export type { Statistic } from "./inference/statistic.js";

export type { Basis, ScalarBasis, VectorBasis } from "./design/bases/basis.js";
export { affine, linear } from "./design/bases/linear.js";
export { polynomial } from "./design/bases/polynomial.js";
export { chebyshev, type DomainOptions, legendre } from "./design/bases/classical.js";
export { orthogonal } from "./design/bases/orthogonal.js";
export { fourier } from "./design/bases/fourier.js";
export { bspline, type SplineOptions } from "./design/bases/bspline.js";
export { categorical } from "./design/bases/categorical.js";
export { type ColumnKey, concat, on, tensor } from "./design/bases/combinators.js";
export { custom, type Term, type TileTerms } from "./design/bases/custom.js";
export { blockDesign, perOutput, vector, type VectorTerms } from "./design/bases/vector.js";

export type { CriterionOptions } from "./api/criteria.js";
export type { Family, Loss } from "./solvers/reweighted/criterion.js";
export { bisquare } from "./solvers/reweighted/losses/bisquare.js";
export type { Penalty } from "./solvers/penalised/penalty.js";
export { roughness } from "./solvers/penalised/roughness/roughness.js";
export { huber } from "./solvers/reweighted/losses/huber.js";
export { absolute, minimax, quantile } from "./solvers/vertex/criteria.js";
export { binomial } from "./solvers/reweighted/families/binomial.js";
export { gamma } from "./solvers/reweighted/families/gamma.js";
export { poisson } from "./solvers/reweighted/families/poisson.js";
export {
  elasticNet,
  type ElasticNetOptions,
  lasso,
  type LassoOptions,
} from "./solvers/penalised/lasso/elastic-net.js";
export type { PenaltyPath } from "./solvers/penalised/penalty.js";

export { type Summary, summary } from "./api/summary.js";
export { type IntervalOptions, intervals } from "./api/intervals.js";
export type { Intervals } from "./inference/intervals.js";
export {
  type Contrast,
  contrast,
  type ContrastOptions,
  type ContrastTerms,
  type JointContrast,
} from "./api/contrast.js";
export { equation, type EquationOptions } from "./api/equation.js";
export { invert, type InvertOptions } from "./api/invert.js";
export type { Inversion } from "./inference/inversion/invert.js";
export { type Anova, anova } from "./api/anova.js";
export { diagnose } from "./api/diagnose.js";
export { type ModelFrame, modelFrame } from "./api/model-frame.js";
export type { Diagnostics } from "./inference/diagnostics.js";
export { type DegreeOptions, type DegreeSelection, selectDegree } from "./api/select-degree.js";
export { crossValidate, type CrossValidationOptions } from "./api/cross-validate.js";

export type { CrossValidation } from "./inference/cross-validation.js";

export type { Learned } from "./design/preconditioning/working-basis.js";
export type * from "./data/types.js";
export type { FitOptions, FormulaOptions, ModelOptions, WeightOptions } from "./api/options.js";
export type { StandardErrors } from "./api/standard-errors.js";
export { NumericalError } from "./core/errors.js";
export type { Build } from "./core/embedded.js";
export { kernelBuild, setWasmModule } from "./core/wasm.js";
