import type { Design } from "../../design/design.js";
import { chooseAffineMap } from "../../design/preconditioning/affine-map.js";
import { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import { withZeroResponses } from "../../linalg/qr-factor.js";
import { ask, type Task } from "../../passes/pass.js";
import { statisticsPass } from "../../passes/statistics.js";
import type { DenseReduction, Strategy } from "./reduction.js";
import type { Solution } from "./solution.js";
import { solve } from "./solve.js";

/**
 * Fits the responses of a design whose columns have been reduced before, in O(nm) flops. Refinement needs
 * only R and a start, so it starts from the solution for responses of zero.
 */
export function* solveNewResponses(
  kept: DenseReduction,
  design: Design,
  strategy: Strategy,
): Task<Solution> {
  const { state } = yield* ask(statisticsPass, null);
  const outputs = state.outputs.map((statistics) => chooseAffineMap(statistics, false));
  const { equations, weightExponent } = kept.preconditioner;
  const ranked = withZeroResponses(kept.rank.factor, design.responses);
  const start = {
    ...kept,
    preconditioner: new Preconditioner(design, equations, outputs, weightExponent),
    factor: withZeroResponses(kept.factor, design.responses),
    rank: { ...kept.rank, factor: ranked, norms: ranked.columnNorms() },
  };
  return yield* solve(start, { ...strategy, refine: true }, true);
}
