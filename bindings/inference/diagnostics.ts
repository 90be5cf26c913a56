import { dot } from "../core/blas.js";
import { PROMISE, UPDATE_ERROR } from "../core/error-model.js";
import { norm, tabulate, timesPowerOfTwo } from "../core/numbers.js";
import { scoped } from "../core/workspace.js";
import type { Batch } from "../data/batch.js";
import { SumsOfSquares } from "../design/sums-of-squares.js";
import type { Method } from "../linalg/factor.js";
import { diagnosisPass, type Influence, influencePass } from "../passes/influence.js";
import { ask, runOn } from "../passes/pass.js";
import { predictionPass } from "../passes/prediction.js";
import type { Scatter } from "../passes/scatter.js";
import { denseMoves, type Moves } from "../passes/tiles/projection.js";
import { Conversion } from "../solvers/linear/conversion.js";
import type { Solution } from "../solvers/linear/report.js";
import { estimateOf } from "./predict.js";
import { checkSameData } from "./same-data.js";
import { asStatistic, type Statistic } from "./statistic.js";

/** Rows align with the input. One that was omitted is NaN, and one without weight has no influence. */
export interface Diagnostics<S extends Statistic = Statistic> {
  /** n×q, row-major. */
  readonly fitted: Float64Array;
  /** y less the fitted values, without weights. */
  readonly residuals: Float64Array;
  /** The trace of each observation's block of the hat matrix. They sum to the rank. */
  readonly leverage: Float64Array;
  /** n, or n×q for separate outputs. */
  readonly cooksDistance: Float64Array;
  /** The weighted sum of squares of the residuals that observations have when each is left out. */
  readonly press: S;
  /** Standard errors that allow the errors' variance to differ from row to row. Laid out like the coefficients. */
  readonly hc3StandardErrors: Float64Array;
  /** q×q: Σ w·r rᵀ over the degrees of freedom. Its inverse is the `metric` for a feasible generalised fit. */
  readonly residualCovariance: Float64Array;
}

/** @internal It refuses other rows than those that were fitted. */
export function diagnoseRows<S extends Statistic>(
  solution: Solution,
  batch: Batch,
): Diagnostics<S> {
  const { preconditioner, conditionNumber, method, parameters } = solution;
  const { design } = preconditioner;
  const estimate = estimateOf(solution);
  const hatFactor = solution.hatFactor ?? solution.covarianceFactor;
  const leastPivot = Math.min(
    UPDATE_ERROR * (conditionNumber || 1) ** (method === "cholesky" ? 2 : 1),
    1e-6,
  );
  // Cook's distance is eᵀHe over p·s².
  const { exponents } = new SumsOfSquares(preconditioner);
  const scales = Array.from(exponents, (exponent, sum) => {
    const s = timesPowerOfTwo(solution.residualStandardDeviation[sum], -exponent);
    return 1 / (parameters * design.coupling.members * s * s);
  });
  const args = { ...estimate, hatFactor, leastPivot, scales };
  const { state, counts } = runOn(
    design,
    batch,
    ask(diagnosisPass, { ...args, method: "cholesky" }),
  );
  const [scatter, influence] = state;
  checkSameData(solution, counts, influence);
  const hc3StandardErrors =
    robustErrors(solution, influence, "cholesky") ??
    robustErrors(
      solution,
      runOn(design, batch, ask(influencePass, { ...args, method: "qr" })).state,
      "qr",
    );

  const { fitted, residuals } = scatter;
  const { leverage, distances } = influence;
  if (counts.observations + counts.omitted < batch.x.rows) {
    // Rows without weight have fitted values too, where their x allows it.
    const everyRow = { ...batch, weights: null, blocks: null };
    const all = runOn(design, everyRow, ask(predictionPass, estimate, { lenient: true })).state;
    for (let at = 0; at < fitted.length; at++) {
      if (!Number.isNaN(fitted[at]) || Number.isNaN(leverage[Math.floor(at / design.outputs)]))
        continue;
      [fitted[at], residuals[at]] = [all.fitted[at], all.residuals[at]];
    }
  }

  // A row without leverage has no distance, even from an exact fit.
  scales.forEach((scale, sum) => {
    for (let row = 0; !Number.isFinite(scale) && row < leverage.length; row++)
      if (leverage[row] === 0) distances[row * scales.length + sum] = 0;
  });
  return {
    fitted,
    residuals,
    leverage,
    cooksDistance: distances,
    press: asStatistic(
      design,
      influence.press.map((sum, k) => timesPowerOfTwo(sum, 2 * exponents[k])),
    ),
    hc3StandardErrors: hc3StandardErrors as Float64Array,
    residualCovariance: residualCovariance(solution, scatter),
  };
}

/** The root of the sum of each coefficient's squared moves. Null if the method has left too few digits of some. */
function robustErrors(
  solution: Solution,
  { moves, press }: Influence,
  method: Method,
): Float64Array | null {
  const { preconditioner, standardErrors } = solution;
  const { responses, coupling } = preconditioner.design;
  const lengths = scoped(() => {
    const lengthsOf = moveLengths(solution, method);
    return moves.map((own, v) => (Number.isNaN(press[coupling.sumOf(v)]) ? [] : lengthsOf(own)));
  });
  if (lengths.includes(null)) return null;
  const units = preconditioner.units();
  return standardErrors.map((ordinary, at) => {
    const [i, v] = [Math.floor(at / responses), at % responses];
    if (Number.isNaN(ordinary)) return NaN;
    return timesPowerOfTwo(
      (lengths[v]?.[i] ?? NaN) / Math.abs(units[i].divisor),
      preconditioner.outputs[v].exponent - units[i].exponent,
    );
  });
}

/** Returns a function that gives those roots for the scaled terms. It allocates. */
function moveLengths(
  solution: Solution,
  method: Method,
): (moves: Moves) => ArrayLike<number> | null {
  const { preconditioner, ridge, hatFactor, covarianceFactor, termFactor, sparse } = solution;
  if (sparse) return ({ factor, squares }) => sparse.sandwich(factor, squares);
  const m = preconditioner.design.unknowns;
  const conversion = new Conversion(preconditioner);
  const { deviations, directions } =
    ridge > 0 && hatFactor
      ? conversion.dispersion(hatFactor)
      : conversion.dispersion(covarianceFactor, termFactor);
  return ({ factor }) => {
    const triangular = denseMoves(method, m, factor).triangular();
    if (typeof triangular === "number") return null;
    const r = triangular.upload();
    const lengths = tabulate(m, (i) =>
      norm(tabulate(m, (j) => dot(m, r.address(j), directions.address(i)))),
    );
    // Rounded products hide a direction in which the moves are far smaller than in others, and may underflow.
    const largest = Math.max(...triangular.columnNorms(), 1e-100);
    const least = method === "cholesky" ? largest * Math.sqrt((10 * UPDATE_ERROR) / PROMISE) : 0;
    if (lengths.some((length, i) => deviations[i] > 0 && length < least)) return null;
    return deviations.map((deviation, i) => deviation * lengths[i]);
  };
}

/** Each pair is divided by the geometric mean of its outputs' degrees of freedom, as in systemfit. */
function residualCovariance(
  { preconditioner: { design }, parameters, aliased }: Solution,
  { scatter, pairs }: Scatter,
): Float64Array {
  const q = design.outputs;
  const isKept = new Float64Array(design.unknowns).fill(1);
  for (const k of aliased) isKept[k] = 0;
  const kept = tabulate(q, (o) => design.ownOf(o, isKept).filter(Boolean).length);
  const all = design.equations.reduce((sum, _, e) => sum + kept[e], 0);
  const left = kept.map((own, o) => 1 - ((parameters * own) / all || 0) / pairs[o * (q + 1)]);
  return scatter.map((_, at) => {
    const [a, b] = [Math.floor(at / q), at % q].sort((a, b) => a - b);
    return left[a] > 0 && left[b] > 0
      ? scatter[a * q + b] / (pairs[a * q + b] * Math.sqrt(left[a] * left[b]))
      : NaN;
  });
}
