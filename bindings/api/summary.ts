import { checkLevel, checkOptions } from "../core/checks.js";
import { estimatorOf, freedomOf } from "../inference/combinations.js";
import { criteria } from "../inference/criteria.js";
import { criterionFields } from "../inference/criterion-summary.js";
import { criticalT, fTail, tTails } from "../inference/distributions.js";
import { overallF, testedCount } from "../inference/overall-test.js";
import { asStatistic, type Statistic } from "../inference/statistic.js";
import { formatSummary, type SummaryFields } from "../inference/summary-text.js";
import { printing } from "../inference/text.js";
import { checkSharedFactor, isCurve, isPenalised } from "../solvers/linear/solution.js";
import { Fit } from "./result.js";

/** Tests and intervals for a fit. As a string, or in Node's console, it is a table. */
export interface Summary<S extends Statistic = Statistic> extends SummaryFields<S> {
  toString(): string;
}

/** What R's `summary` and `confint` give. A penalty biases the coefficients, so then tests and bounds are NaN. */
export function summary<S extends Statistic>(
  fit: Fit<S>,
  options?: { readonly level?: number },
): Summary<S> {
  const solution = checkSharedFactor("summary()", Fit.solutionOf(fit));
  const level = checkLevel(checkOptions("summary()'s options", options, ["level"]).level);
  const {
    preconditioner: { design },
    counts,
    coefficients,
    standardErrors,
    degreesOfFreedom: freedom,
    parameters,
    constants,
  } = solution;
  const testing = freedomOf(solution);
  const valid = !isPenalised(solution) && testing > 0;

  // A coefficient that the constraints fix was not estimated, so there is nothing to test.
  const isFixed = (k: number): boolean =>
    standardErrors[k] === 0 && Boolean(solution.figures?.activeConstraints?.length);
  const tValues = coefficients.map((value, k) =>
    valid && !isFixed(k) ? value / standardErrors[k] : NaN,
  );
  const t = valid ? criticalT(level, testing) : NaN;
  const [f, tested] = [overallF(solution), testedCount(solution)];
  const totalFreedom = freedom + (parameters - constants) * design.coupling.members;
  // From s, which does not overflow when the sum of squares does.
  const scores = Array.from(solution.residualStandardDeviation, (s) =>
    criteria(
      design,
      counts,
      parameters,
      freedom > 0 ? 2 * Math.log(s) + Math.log(freedom) : -Infinity,
    ),
  );
  const statistic = (values: ArrayLike<number>): S => asStatistic(design, values);

  const fields: SummaryFields<S> = {
    terms: [...design.terms],
    coefficients: coefficients.slice(),
    standardErrors: standardErrors.slice(),
    estimator:
      solution.errors && solution.criterion?.option === "loss" ? "powell" : estimatorOf(solution),
    clusters: [...(solution.errors?.clusters ?? [])],
    tValues,
    pValues: tValues.map((value) => tTails(value, testing)),
    level,
    confidenceLower: coefficients.map((value, k) => value - t * standardErrors[k]),
    confidenceUpper: coefficients.map((value, k) => value + t * standardErrors[k]),
    rSquared: statistic(solution.rSquared),
    centred:
      !!solution.absorbed ||
      isCurve(solution) ||
      solution.preconditioner.constants.length === design.equations.length,
    adjustedRSquared: statistic(
      solution.unexplained.map((share) =>
        freedom > 0 ? 1 - (share * totalFreedom) / freedom : NaN,
      ),
    ),
    fStatistic: statistic(f),
    fDegreesOfFreedom: [tested, testing],
    fPValue: statistic(f.map((value) => fTail(value, tested, testing))),
    aic: statistic(scores.map(({ aic }) => aic)),
    bic: statistic(scores.map(({ bic }) => bic)),
    ...(solution.criterion && (criterionFields(solution) as object)),
  };
  return printing(fields, () => formatSummary(fields, solution));
}
