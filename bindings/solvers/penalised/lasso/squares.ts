// The elastic net on a sum of squares, which needs no pass beyond the one that gave its rows.

import { timesPowerOfTwo } from "../../../core/numbers.js";
import { scoped } from "../../../core/workspace.js";
import type { Solution } from "../../linear/solution.js";
import type { PenaltyPath } from "../penalty.js";
import { type FoldScores, lambdasFrom, pathOf, select, type SelectionRule } from "./path.js";
import { LassoProblem, type Model } from "./problem.js";
import { misfit, report } from "./report.js";
import type { Partition, Source } from "./rows.js";

/** From a cold start, such large steps in λ free fewer columns in vain than one leap does. */
const DESCENT = 0.5;
const MAX_DESCENTS = 12;

export function solveAt(model: Model, source: Source, lambda: number): Solution {
  return scoped(() => {
    const problem = new LassoProblem(model, source.rows);
    let on = problem.largestLambda();
    for (let left = MAX_DESCENTS; left > 0 && (on *= DESCENT) > lambda; left--)
      problem.minimise(on);
    problem.minimise(lambda);
    // The second call is a step of refinement.
    problem.minimise(lambda);
    return report(problem, source);
  });
}

/** Each fold is standardised by its own training rows. */
export function crossValidated(
  model: Model,
  { rows, folds, counts }: Partition,
  rule: SelectionRule,
): { lambda: number; path: PenaltyPath } {
  const { design, outputs, weightExponent } = model.preconditioner;
  const [lambdas, coefficients] = scoped(() => {
    const problem = new LassoProblem(model, rows);
    const lambdas = lambdasFrom(problem.largestLambda(), counts.observations, design.unknowns - 1);
    const along = Array.from(lambdas, (own) => (problem.minimise(own), problem.coefficients()));
    return [lambdas, along] as const;
  });
  const scored = folds.map(({ training, heldOut }): FoldScores => {
    const { weight } = heldOut;
    const workingWeight = timesPowerOfTwo(weight, -2 * weightExponent);
    return scoped(() => {
      const [problem, columns] = [new LassoProblem(model, training), heldOut.columns()];
      const scores = lambdas.map((lambda) => {
        problem.minimise(lambda);
        return misfit(columns, problem.working()) ** 2 / workingWeight;
      });
      return { scores, weight };
    });
  });
  // The choice is made in working units, since in the caller's the squares may overflow.
  const path = pathOf(lambdas, coefficients, scored);
  const [scores, standardErrors] = [path.scores, path.standardErrors].map((values) =>
    values.map((own) => timesPowerOfTwo(own, 2 * outputs[0].exponent)),
  );
  return { lambda: lambdas[select(path, rule)], path: { ...path, scores, standardErrors } };
}
