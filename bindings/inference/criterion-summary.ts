// What a summary says of a loss or a family, in place of R² and F.

import { isPenalised, type Solution } from "../solvers/linear/solution.js";
import { freedomOf, isSandwich } from "./combinations.js";
import { criterionName } from "./criterion-name.js";
import { fTail } from "./distributions.js";
import { freedom, number, probability } from "./text.js";

/** Each is present where the `Fit` has the field of that name, or has a deviance. */
export interface CriterionFields {
  readonly objective?: number;
  readonly scale?: number;
  readonly deviance?: number;
  readonly nullDeviance?: number;
  readonly nullDegreesOfFreedom?: number;
  readonly dispersion?: number;
  readonly logLikelihood?: number;
  /**
   * The test against the null model: the fall in deviance over the dispersion, as χ², or as F if the dispersion is
   * estimated. A sandwich does not trust the likelihood, so then the p-value is NaN, and `fStatistic` is Wald's.
   */
  readonly likelihoodRatio?: Readonly<Record<"statistic" | "degreesOfFreedom" | "pValue", number>>;
}

/** @internal */
export function criterionFields(
  solution: Solution,
): CriterionFields & Record<"aic" | "bic", number> {
  const { figures = {}, criterion, parameters, constants, counts } = solution;
  const { objective, scale, deviance, nullDeviance = NaN } = figures;
  if (deviance === undefined)
    return { objective, ...(scale !== undefined && { scale }), aic: NaN, bic: NaN };
  const { dispersion = NaN, logLikelihood = NaN } = figures;
  const tested = parameters - constants;
  const statistic = Math.max(nullDeviance - deviance, 0) / dispersion;
  const pValue =
    isSandwich(solution) || isPenalised(solution)
      ? NaN
      : fTail(statistic / tested, tested, freedomOf(solution));
  const estimated = parameters + Number(criterion?.dispersed);
  return {
    deviance,
    nullDeviance,
    nullDegreesOfFreedom: solution.degreesOfFreedom + tested,
    dispersion,
    logLikelihood,
    likelihoodRatio: { statistic, degreesOfFreedom: tested, pValue },
    aic: 2 * estimated - 2 * logLikelihood,
    bic: Math.log(counts.observations) * estimated - 2 * logLikelihood,
  };
}

/** @internal */
export function criterionLines(fields: CriterionFields, solution: Solution): string[] {
  const { objective = NaN, scale, likelihoodRatio: ratio } = fields;
  const name = criterionName(solution.criterion);
  const on = (degrees = NaN): string => `on ${freedom(degrees)} degrees of freedom`;
  const left = on(solution.degreesOfFreedom);
  if (!ratio) {
    const spread = scale === undefined ? "" : `, scale ${number(scale)}`;
    return [`Loss ${name}: objective ${number(objective)}${spread} ${left}`];
  }
  const { deviance = NaN, nullDeviance = NaN, dispersion = NaN } = fields;
  const { statistic, degreesOfFreedom: tested, pValue } = ratio;
  const test =
    freedomOf(solution) === Infinity
      ? `χ² ${number(statistic)} ${on(tested)}`
      : `F ${number(statistic / tested)} on ${tested} and ${solution.degreesOfFreedom} degrees of freedom`;
  return [
    `Family ${name}, dispersion ${number(dispersion)}`,
    `Null deviance ${number(nullDeviance)} ${on(fields.nullDegreesOfFreedom)}`,
    `Residual deviance ${number(deviance)} ${left}`,
    ...(Number.isNaN(pValue) ? [] : [`Likelihood ratio ${test}, p-value ${probability(pValue)}`]),
  ];
}
