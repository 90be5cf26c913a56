// Rows as a loss or a family sees them, at a fit's coefficients.

import type { Expression } from "../core/expression/expression.js";
import type { Batch } from "../data/batch.js";
import { listingPass } from "../passes/listing.js";
import { runOn } from "../passes/pass.js";
import type { Solution } from "../solvers/linear/solution.js";
import type { Criterion, Measures } from "../solvers/reweighted/criterion.js";
import { askReweighted } from "../solvers/reweighted/stages.js";

export class MeasuredRows {
  readonly measures: Measures;

  /** @param batch A family's offset is the last of its extras. */
  constructor(
    private readonly solution: Solution,
    private readonly batch: Batch,
  ) {
    this.measures = (solution.criterion as Criterion).measures(solution);
  }

  /** A measure of every row: 0 for one without weight, and NaN for one that is omitted. */
  list(measure: Expression): Float64Array {
    const { preconditioner: reference, working: estimate } = this.solution;
    const { scalars } = this.measures;
    const stage = { reference, estimate, rule: { response: measure }, scalars };
    return runOn(reference.design, this.batch, askReweighted(stage, listingPass, {})).state[1];
  }

  /** What some rows' shares come to, as in the fit's deviance or objective. */
  total(shares: Float64Array): number {
    return shares.reduce((a, b) => (this.measures.largest ? Math.max(a, b) : a + b), 0);
  }
}
