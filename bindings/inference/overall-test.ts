// The test of a fit against its constants alone.

import { hasConstraints, isCurve, isPenalised, type Solution } from "../solvers/linear/solution.js";
import { isSandwich, LEAST_SPREAD, sandwichStatistic, unitOf } from "./combinations.js";
import { bandedStatistic } from "./sparse-sandwich.js";

/** Up to so many terms, a sparse fit is tested as a dense one is, which allows the meat itself to be singular. */
const FEW_TERMS = 256;

/** How many coefficients are tested. Absorbed effects have no sandwich, so under one only the terms are. */
export function testedCount(solution: Solution): number {
  const { preconditioner, parameters, constants, absorbed, aliased } = solution;
  const { unknowns, coupling } = preconditioner.design;
  if (absorbed && isSandwich(solution)) return unknowns - aliased.length;
  return (parameters - constants) * coupling.members;
}

/** F for each sum of squares, which for a sandwich is Wald's statistic over the number of terms that are tested. */
export function overallF(solution: Solution): Float64Array {
  const tested = testedCount(solution);
  const { rSquared, unexplained, residualSumOfSquares, degreesOfFreedom, errors } = solution;
  return rSquared.map((share, sum) => {
    if (isPenalised(solution) || isCurve(solution) || !(tested > 0 && degreesOfFreedom > 0))
      return NaN;
    // The constants alone need not satisfy the constraints, and then the models are not nested.
    if (hasConstraints(solution)) return NaN;
    if (solution.criterion?.option === "loss") return NaN;
    if (isSandwich(solution)) return overallWald(solution, sum, tested) / tested;
    const scale = errors ? residualSumOfSquares[sum] : degreesOfFreedom;
    return (share / unexplained[sum]) * (scale / tested);
  });
}

function overallWald(solution: Solution, v: number, tested: number): number {
  const { preconditioner, aliased, nullVectors, sparse, errors } = solution;
  const m = preconditioner.design.unknowns;
  const others = new Set([...aliased, ...preconditioner.constants]);
  // Outputs under a metric have no joint sandwich. And the constants must be coefficients of their own,
  // which they are not if one is aliased, or if the shortest solution has spread them.
  if (m - others.size !== tested || (aliased.length > 0 && nullVectors.length === 0)) return NaN;
  const x = solution.working.subarray(v * m, (v + 1) * m);
  const meat = errors?.meats[v];
  if (!meat || ("roots" in meat && meat.roots.length < tested * m)) return NaN;
  if (sparse && "band" in meat && m > FEW_TERMS) {
    const least = LEAST_SPREAD * unitOf(solution, v) * preconditioner.outputs[v].scale;
    return bandedStatistic(sparse, meat, x, preconditioner.constantOf(v), least);
  }
  const unknowns = [...x.keys()].filter((k) => !others.has(k));
  const combinations = new Float64Array(tested * m);
  unknowns.forEach((k, row) => (combinations[row * m + k] = 1));
  return sandwichStatistic(
    solution,
    v,
    combinations,
    Float64Array.from(unknowns, (k) => x[k]),
  );
}
