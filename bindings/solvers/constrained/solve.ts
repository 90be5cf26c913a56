// Least squares under bounds and constraints, from the factor of one pass.

import { PROMISE } from "../../core/error-model.js";
import { checkDenseTerms } from "../../core/limits.js";
import type { Design } from "../../design/design.js";
import type { Task } from "../../passes/pass.js";
import { predictErrors, termSize } from "../linear/accuracy.js";
import { type Access, reduce } from "../linear/reduce.js";
import {
  type DenseReduction,
  densified,
  estimates,
  finalPreconditioner,
  inCallersOrder,
  type Reduction,
  type Strategy,
} from "../linear/reduction.js";
import type { Solution } from "../linear/solution.js";
import { checkSolvable } from "../linear/solvable.js";
import { readRequirements } from "./constraints.js";
import { ConstrainedProblem } from "./problem.js";
import { report } from "./report.js";

/** Nothing is refined, so Cholesky's method serves only where its factor alone keeps the promise. */
export function* fitConstrained(
  design: Design,
  rows: number,
  strategy: Strategy,
  access?: Access,
): Task<Solution> {
  checkDenseTerms(design.unknowns, "", " under bounds or constraints");
  const automatic = strategy.method === "auto";
  // It would save little on a sparse design, or where most columns are responses.
  const skipped = automatic && (design.storage === "sparse" || design.responses > design.unknowns);
  let reduction = skipped ? null : yield* reduce(design, rows, strategy, access);
  if (!reduction || (automatic && reduction.method === "cholesky" && !squaresHold(reduction)))
    reduction = yield* reduce(design, rows, { ...strategy, method: "qr" }, access);
  return yield* solveConstrained(reduction, strategy);
}

/** Whether the sums of squares, which Cholesky's method finds by subtraction, have kept their digits. */
function squaresHold(reduction: Reduction): boolean {
  const { norms, factor } = reduction.rank;
  return estimates(reduction).every(({ x, correction, residual }, v) => {
    const y = Math.hypot(norms[factor.shape.unknowns + v], residual);
    const [size, whole] = [correction, x].map((own) => termSize(reduction, own, y));
    return predictErrors(reduction, size, whole, residual).squares <= PROMISE * residual ** 2;
  });
}

// eslint-disable-next-line require-yield -- The factor is all that it needs.
export function* solveConstrained(given: Reduction, strategy: Strategy): Task<Solution> {
  const { design } = given.preconditioner;
  checkDenseTerms(design.unknowns, "", " under bounds or constraints");
  if (design.coupling.kind === "metric") {
    throw new RangeError(
      "under a metric, bounds and constraints change what is accumulated, so they must be given from the first row",
    );
  }
  const ordered = inCallersOrder(densified(given, strategy), strategy.rankTolerance);
  const reduction = { ...ordered, preconditioner: finalPreconditioner(ordered) } as DenseReduction;
  checkSolvable(reduction, { ...strategy, refine: false });
  return report(new ConstrainedProblem(reduction, readRequirements(design, strategy)));
}
