import { NumericalError } from "../core/errors.js";
import { timesPowerOfTwo } from "../core/numbers.js";
import { scoped } from "../core/workspace.js";
import type { Batch } from "../data/batch.js";
import type { Design } from "../design/design.js";
import type { Preconditioner } from "../design/preconditioning/preconditioner.js";
import { SumsOfSquares } from "../design/sums-of-squares.js";
import type { Solvable } from "../linalg/factor.js";
import { makeFactor } from "../linalg/make-factor.js";
import { allButEach } from "../linalg/pairwise.js";
import { factorPass, type Feeding } from "../passes/factor.js";
import { checkFoldSizes, type Folds, partitionPass, scoringPass } from "../passes/partition.js";
import { ask, type Request, type Result, run, runOn, runPass } from "../passes/pass.js";
import type { Estimate } from "../passes/tiles/fitted-values.js";
import { Reader } from "../passes/tiles/reader.js";
import { reduce } from "../solvers/linear/reduce.js";
import { finalReduction, type Strategy } from "../solvers/linear/reduction.js";
import { solve } from "../solvers/linear/solve.js";
import { estimateOf } from "./predict.js";
import { asStatistic, type Statistic } from "./statistic.js";

export interface CrossValidation<S extends Statistic = Statistic> {
  /** The mean of rᵀWr over the observations, each predicted from the other folds. */
  readonly meanSquaredError: S;
  /** The same within each fold. For separate outputs it is folds×q, row-major. */
  readonly foldErrors: Float64Array;
  /** With a family, the mean deviance of the held-out observations, and the same within each fold. */
  readonly meanDeviance?: number;
  readonly foldDeviances?: Float64Array;
  /** With a loss, its mean likewise. For `huber` and `bisquare` that is of s²ρ, and for `minimax` of each fold's largest. */
  readonly meanLoss?: number;
  readonly foldLosses?: Float64Array;
  /** How many observations each fold has. */
  readonly foldSizes: Float64Array;
  /** How many observations the other folds say nothing about, such as the only one of a level. They are in no mean. */
  readonly inestimable: number;
}

/** @internal Reads the rows once into a factor for each fold, and fits and scores every fold from those. */
export function scoreFolds(
  design: Design,
  batch: Batch,
  strategy: Strategy,
  folds: number,
): CrossValidation {
  // The solver chooses a preconditioner as for any fit, but its pass over all the rows is partitioned on the way.
  const attempts: Folds[] = [];
  const folding = { folds, labelled: !!batch.extras };
  const factorsOf = ({ factors }: Folds): Solvable[] =>
    (factors ?? []).map((data) => makeFactor("qr", design.shape, data) as Solvable);
  const answer = (request: Request, reader: Reader): Result => {
    if (request.pass !== factorPass || request.reading.spans) return runPass(request, reader);
    const args = { ...(request.args as Feeding), ...folding };
    const { state, counts } = runPass({ ...request, pass: partitionPass, args }, reader);
    attempts.push(state);
    return { state: state.factors && factorsOf(state).reduce(together).data, counts };
  };
  const { preconditioner, counts, rank } = scoped(() =>
    run(reduce(design, batch.x.rows, strategy), new Reader(design, batch), answer),
  );
  const parts = attempts[attempts.length - 1];
  checkFoldSizes(parts.observations);

  const fits = allButEach(factorsOf(parts), together).map((factor, fold) => {
    const rest = {
      ...counts,
      observations: counts.observations - parts.observations[fold],
      dimensions: counts.dimensions - parts.dimensions[fold],
      weightSum: parts.weights.reduce((sum, own, k) => (k === fold ? sum : sum + own), 0),
    };
    return withoutFold(fold, () => {
      const training = finalReduction({ preconditioner, factor, counts: rest }, strategy);
      const solution = run(solve(training, strategy, false));
      // Where a fold holds all the rows that determine some term, the others cannot predict those.
      const partial =
        solution.nullVectors.length > 0 &&
        (!!strategy.penalty || solution.aliased.length > rank.aliased.length);
      return { ...inWorkingBasis(preconditioner, estimateOf(solution)), partial };
    });
  });

  const partial = fits.map((fit) => (fit.partial ? fit : null));
  const [excluded, scored] = partial.some(Boolean)
    ? runOn(design, batch, ask(scoringPass, { preconditioner, ...folding, fits: partial })).state
    : [new Float64Array(folds), parts];
  const inestimable = excluded.reduce((sum, own) => sum + own);

  const sumsOfSquares = new SumsOfSquares(preconditioner);
  const sums = factorsOf(scored).map((factor, fold) =>
    sumsOfSquares
      .squares(factor.misfit(fits[fold].working))
      .map((sum, k) => timesPowerOfTwo(sum, 2 * sumsOfSquares.exponents[k])),
  );
  const totals = sums[0].map((_, k) =>
    sums.reduce((total, own) => total + own[k] / (counts.observations - inestimable), 0),
  );
  return {
    meanSquaredError: asStatistic(design, totals),
    foldErrors: Float64Array.from(
      sums.flatMap((own, fold) =>
        own.map((sum) => sum / (parts.observations[fold] - excluded[fold])),
      ),
    ),
    foldSizes: parts.observations,
    inestimable,
  };
}

/** @internal Names the fold in the failure of a fit to the others. */
export function withoutFold<T>(fold: number, fit: () => T): T {
  try {
    return fit();
  } catch (error) {
    throw error instanceof NumericalError
      ? new NumericalError(`without fold ${fold}, ${error.message}`, error.column)
      : error;
  }
}

/** An estimate's vectors for the working columns that it started from, which deciding the rank may have left. */
function inWorkingBasis(
  preconditioner: Preconditioner,
  estimate: Estimate,
): Omit<Estimate, "preconditioner" | "coefficients"> {
  const operations = preconditioner.changeTo(estimate.preconditioner).reverse();
  const { working, nullVectors, varianceFactor, selectedInverse } = estimate;
  const m = preconditioner.design.unknowns;
  for (const { target, source, factor } of operations) {
    // A response has had its centre put back.
    if (target >= m) working[(target - m) * m + source] -= factor;
    for (const vectors of target < m ? [working, nullVectors, varianceFactor] : []) {
      for (let at = 0; at < vectors.length; at += m)
        vectors[at + source] += factor * vectors[at + target];
    }
  }
  return { working, nullVectors, varianceFactor, selectedInverse };
}

const together = (a: Solvable, b: Solvable): Solvable => a.merge(b);
