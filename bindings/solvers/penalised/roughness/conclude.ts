// A smooth fit is the linear fit to the data's rows and the penalty's together, whose covariance is the Bayesian
// one. Only what counts the rows or their residuals has to be restated.

import { FINEST_TOLERANCE } from "../../../core/error-model.js";
import { tabulate, timesPowerOfTwo } from "../../../core/numbers.js";
import { SumsOfSquares } from "../../../design/sums-of-squares.js";
import { sparseMoments } from "../../../passes/moments.js";
import { factorError } from "../../linear/accuracy.js";
import type { Reduction, Strategy } from "../../linear/reduction.js";
import { residualStatistics } from "../../linear/report.js";
import type { Solution } from "../../linear/solution.js";
import type { RoughnessDescription } from "./roughness.js";
import { swamped } from "./selection.js";
import type { Smoother, Trial, Weights } from "./smoother.js";

/** The reduction of both kinds of row, and how to solve it. */
export function augment(
  smoother: Smoother,
  weights: Weights,
  asked: Strategy,
): [Reduction, Strategy] {
  const { omitted, balance } = smoother;
  const isPositive = weights.every((own) => own > 0);
  const strategy: Strategy = {
    ...asked,
    method: "auto",
    // A heavy penalty makes columns look dependent that are known not to be.
    rankTolerance: isPositive && omitted.length === 0 ? FINEST_TOLERANCE : smoother.rankTolerance,
    penalty: undefined,
    estimator: asked.criterion && asked.estimator,
  };
  const reduction = smoother.augmented(weights, strategy);
  const isHeavy = isPositive && weights.some((own, k) => own > balance[k]);
  if (isHeavy && reduction.rank.aliased.length > omitted.length) throw swamped();
  return [reduction, strategy];
}

/** The solution for that reduction, with the rows and the degrees of freedom of the data alone. */
export function withPenalty(
  augmented: Solution,
  { data, matrices }: Smoother,
  weights: Weights,
  { trace }: Trial,
  penalty: RoughnessDescription,
): Solution {
  const { lambda } = penalty;
  const lambdas = matrices.map(({ exponent }, k) => {
    if (lambda === "gcv") return timesPowerOfTwo(weights[k], -exponent);
    return typeof lambda === "number" ? lambda : lambda[k];
  });
  const { counts, method } = data;
  return {
    ...augmented,
    penalty,
    counts,
    method,
    errorEstimate: Math.max(augmented.errorEstimate, method === "qr" ? 0 : factorError(data)),
    parameters: trace,
    degreesOfFreedom: Math.max(counts.dimensions - trace, 0),
    figures: { ...augmented.figures, lambdas },
  };
}

/** The same with the data's own sums of squares, and the standard errors that follow from them. */
export function withResiduals(
  solution: Solution,
  { data, gram }: Smoother,
  { squares }: Trial,
): Solution {
  const { preconditioner } = data;
  const { unknowns: m, responses } = gram.shape;
  const ones = preconditioner.constantOf(0);
  const explained = tabulate(responses, (v) => {
    const level = ones < 0 ? 0 : gram.entry(ones, m + v) ** 2 / gram.entry(ones, ones);
    return Math.max(gram.entry(m + v, m + v) - level - squares[v], 0);
  });
  const { exponents } = new SumsOfSquares(preconditioner);
  const statistics = residualStatistics(squares, explained, exponents, solution.degreesOfFreedom);
  return {
    ...solution,
    ...statistics,
    standardErrors: solution.unscaledErrors.map(
      (own, at) => own * statistics.residualStandardDeviation[at % responses],
    ),
    moments: sparseMoments(
      preconditioner === solution.preconditioner
        ? gram
        : gram.transform(preconditioner.changeTo(solution.preconditioner)),
    ),
  };
}
