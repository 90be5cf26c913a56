// Standard errors other than the classical ones. All but "known" are sandwiches, which take one more pass.

import { dot } from "../../core/blas.js";
import { gramError, PROMISE } from "../../core/error-model.js";
import { checkDenseTerms, checkState } from "../../core/limits.js";
import { tabulate } from "../../core/numbers.js";
import { scoped } from "../../core/workspace.js";
import { afterOperations, compensate } from "../../linalg/column-operations.js";
import type { QrFactor } from "../../linalg/qr-factor.js";
import { squaresFactor } from "../../linalg/squares.js";
import { clusteredScoresPass } from "../../passes/clustered-scores.js";
import {
  blankStretch,
  extended,
  joinStretches,
  laggedScoresPass,
} from "../../passes/lagged-scores.js";
import { ask, concatenate, type Task } from "../../passes/pass.js";
import {
  type SquaredScores,
  squaredScoresPass,
  type Squaring,
} from "../../passes/squared-scores.js";
import { sandwichRoots } from "./banded-sandwich.js";
import { clusterRoots } from "./cluster-roots.js";
import { dispersionOf, errorsOf, type Meat } from "./meat.js";
import type { Solution } from "./solution.js";
import type { SparseCovariance } from "./sparse-covariance.js";

export type Estimator =
  | { readonly kind: "known" | "hc0" | "hc1" | "hc2" | "hc3" }
  | { readonly kind: "lags"; readonly lags: number }
  /** The name of each clustering, or "". Their codes are the batch's extras. */
  | { readonly kind: "cluster"; readonly names: readonly string[] };

/** How a solution's standard errors were estimated. */
export interface Errors {
  readonly estimator: Estimator;
  /** Those of Student's t. They are infinite for a known variance. */
  readonly degreesOfFreedom: number;
  /** How many clusters each clustering has. */
  readonly clusters: readonly number[];
  /** For each response of a sandwich, with its small-sample factor. Null if it is undefined. */
  readonly meats: readonly (Meat | null)[];
}

/** What the small-sample rules count. A model with effects that are not among its terms has its own. */
export interface Sample {
  /** The n and p of the factors n/(n − p) and (n − 1)/(n − p). */
  readonly observations: number;
  readonly parameters: number;
  /** Those of t, unless there are clusters. */
  readonly degreesOfFreedom: number;
  /** How many clusters of each clustering count, if not all that have a row. */
  readonly clusters?: readonly number[];
}

/** A solution without a penalty, with the standard errors of an estimator. It reads the rows that were fitted. */
export function* withErrors(
  solution: Solution,
  estimator?: Estimator,
  sample: Sample = {
    observations: solution.counts.dimensions,
    parameters: solution.parameters,
    degreesOfFreedom: solution.degreesOfFreedom,
  },
): Task<Solution> {
  if (!estimator) return solution;
  const { kind } = estimator;
  if (kind === "known") {
    const errors = { estimator, degreesOfFreedom: Infinity, clusters: [], meats: [] };
    return { ...solution, standardErrors: solution.unscaledErrors, errors };
  }

  const { observations: n, parameters: p } = sample;
  let { degreesOfFreedom } = sample;
  let clusters: readonly number[] = [];
  let meats: Errors["meats"];
  if (kind === "cluster") {
    const found = yield* clustered(
      solution,
      estimator.names.length,
      (n - 1) / (n - p),
      sample.clusters,
    );
    ({ clusters, meats } = found);
    degreesOfFreedom = Math.min(...clusters) - 1;
  } else if (kind === "lags") meats = yield* lagged(solution, estimator.lags, n / (n - p));
  else {
    const power = Math.max(Number(kind[2]) - 1, 0);
    meats = yield* heteroskedastic(
      solution,
      squaring(solution, power),
      kind === "hc1" ? n / (n - p) : 1,
    );
  }
  if (!(n > p && degreesOfFreedom > 0)) meats = meats.map(() => null);

  const standardErrors = errorsUnder(solution, meats);
  return { ...solution, standardErrors, errors: { estimator, degreesOfFreedom, clusters, meats } };
}

export function errorsUnder(solution: Solution, meats: Errors["meats"]): Float64Array {
  return errorsOf(solution, (v) => deviationsUnder(solution, meats[v]));
}

/** The standard errors of the scaled terms. One whose variance comes out negative is NaN. */
function deviationsUnder(solution: Solution, meat: Meat | null): Float64Array {
  const m = solution.preconditioner.design.unknowns;
  if (!meat) return new Float64Array(m).fill(NaN);
  if ("band" in meat)
    return sandwichRoots(solution.sparse as SparseCovariance, meat.band, meat.trace);
  return scoped(() => {
    const { deviations, directions } = dispersionOf(solution, meat.roots);
    const last = directions.below(directions.length - meat.subtracted);
    return deviations.map(
      (deviation, i) =>
        deviation * Math.sqrt(1 - 2 * dot(last.length, last.address(i), last.address(i))),
    );
  });
}

const scaled = (values: Float64Array, factor: number): Float64Array =>
  values.map((value) => value * factor);

/** Rounded products keep enough digits of the meat only if its factor's inverse is no larger than this. */
const MAX_INVERSE_NORM = /* @__PURE__ */ Math.sqrt(PROMISE / /* @__PURE__ */ gramError(true, 1));

/** What a pass needs to square a solution's scores. It takes Cholesky's method unless that is likely to fail. */
export function squaring(solution: Solution, power: number): Squaring {
  const { preconditioner, working, sparse, hatFactor, covarianceFactor, conditionNumber } =
    solution;
  const easy = solution.aliased.length === 0 && conditionNumber < MAX_INVERSE_NORM / 2;
  return {
    preconditioner,
    working,
    sparse: sparse !== null,
    method: easy ? "cholesky" : "qr",
    power,
    inverse: sparse?.selectedInverse ?? hatFactor ?? covarianceFactor,
    leastPivot: Math.min(gramError(solution.method === "cholesky", conditionNumber || 1), 1e-6),
  };
}

/**
 * The meats of HC0 to HC3, times a factor. The scores are summed again if Cholesky's method has lost too much.
 *
 * @param summed What a pass has made of these arguments, if one has.
 */
export function* heteroskedastic(
  solution: Solution,
  args: Squaring,
  factor: number,
  summed?: SquaredScores[],
): Task<(Meat | null)[]> {
  const { sparse, preconditioner } = solution;
  const { unknowns: m, equations } = preconditioner.design;
  if (args.power === 1 && equations.length > 1)
    throw new RangeError('standardErrors "hc2" needs outputs that are not coupled. Use "hc3".');
  const meats: (Meat | null)[] = [];
  for (const { factor: numbers, trace } of summed ?? (yield* ask(squaredScoresPass, args)).state) {
    if (Number.isNaN(trace)) meats.push(null);
    else if (sparse) meats.push({ band: sparse.scaled(numbers, factor), trace: trace * factor });
    else {
      const r = squaresFactor(args.method, m, numbers).triangular();
      if (typeof r === "number" || (args.method === "cholesky" && !isAccurate(r)))
        return yield* heteroskedastic(solution, { ...args, method: "qr" }, factor);
      meats.push({ roots: scaled(r.data, Math.sqrt(factor)), subtracted: 0 });
    }
  }
  return meats;
}

/** Rounded products hide a direction in which the scores are far smaller than in others, and may underflow. */
function isAccurate(r: QrFactor): boolean {
  const { aliased, inverseNorm, norms } = r.rank({
    preconditioner: null,
    tolerance: 0,
    maxRank: r.width,
  });
  return (
    aliased.length === 0 && inverseNorm < MAX_INVERSE_NORM && norms.every((own) => own > 1e-100)
  );
}

/** Newey and West's. */
function* lagged(
  { preconditioner, working }: Solution,
  lags: number,
  factor: number,
): Task<Meat[]> {
  const m = preconditioner.design.unknowns;
  checkDenseTerms(m, "", " for standardErrors with lags");
  checkState(lags * working.length, `${lags} lags`, "Use fewer.");
  const args = { preconditioner, working, lags };
  const { state } = yield* ask(laggedScoresPass, args);
  // The windows that reach beyond the data count too.
  const zeros = blankStretch(lags, m);
  return state.map((stretch) => {
    const whole = extended(joinStretches(zeros, stretch, args), zeros.head, args);
    return { roots: scaled(whole.factor, Math.sqrt(factor / (lags + 1))), subtracted: 0 };
  });
}

/** For two clusterings, M = M₁ + M₂ − M₁₂, where the last is that of their intersection. */
function* clustered(
  { preconditioner, working, sparse }: Solution,
  ways: number,
  factor: number,
  counted?: readonly number[],
): Task<{ clusters: readonly number[]; meats: Meat[] }> {
  const { design } = preconditioner;
  const m = design.unknowns;
  const args = { preconditioner, working, sparse: sparse !== null, ways };
  const { state } = yield* ask(clusteredScoresPass, args);
  const parts = state.map((cells) => clusterRoots(cells, design));
  const clusters = counted ?? parts.slice(0, ways).map((part) => part.clusters);
  const fewest = Math.min(...clusters);
  const toWorking = sparse ? compensate(preconditioner.operations("differencing")) : [];
  const meats = tabulate(design.responses, (v) => {
    const all = parts.map((part) => part.roots[v]).reduce(concatenate);
    const roots = scaled(all, Math.sqrt((factor * fewest) / (fewest - 1)));
    for (let at = 0; at < roots.length; at += m)
      roots.set(afterOperations(toWorking, roots.subarray(at, at + m)), at);
    return { roots, subtracted: ways > 1 ? parts[2].roots[v].length / m : 0 };
  });
  return { clusters, meats };
}
