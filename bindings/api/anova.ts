import { type Anova, comparisonTable, sequentialTable } from "../inference/anova.js";
import { comparisonTest, sequentialTests } from "../inference/criterion-anova.js";
import type { Statistic } from "../inference/statistic.js";
import { Fit } from "./result.js";

export type { Anova };

/**
 * R's sequential analysis of variance: what each term of the formula explains beyond those before it. Given a
 * larger model that contains the first, it has one row, for what that adds. As a string it is a table.
 * Two fits of a family are compared by their deviances. Its sequential tests, and all those of a loss, are Wald's.
 */
export function anova<S extends Statistic>(fit: Fit<S>, larger?: Fit<S>): Anova<S>;
export function anova<S extends Statistic>(
  fit: Fit<S>,
  larger?: Fit<S>,
  ...others: unknown[]
): Anova<S> {
  if (others.length > 0)
    throw new TypeError(
      `anova() takes 1 or 2 fits, got ${others.length + 2}. Compare them in pairs.`,
    );
  const solution = Fit.solutionOf(fit);
  if (larger === undefined)
    return solution.criterion ? sequentialTests(solution) : sequentialTable(solution);
  const large = Fit.solutionOf(larger);
  return solution.criterion || large.criterion
    ? comparisonTest(solution, large)
    : comparisonTable(solution, large);
}
