// A sparse factor leaves out aliased terms by working on coefficients among which those are.

import { DDPanel } from "../../core/dd-panel.js";
import { RANK_TOLERANCE } from "../../core/limits.js";
import { scatteredSign } from "../../core/numbers.js";
import { OperationTable } from "../../core/operation-table.js";
import { scoped } from "../../core/workspace.js";
import type { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import { CONVERSION } from "../../design/preconditioning/working-basis.js";
import { type ColumnOperation, inverted } from "../../linalg/column-operations.js";
import type { SparseGram } from "../../linalg/sparse/gram.js";
import { SparseRoot } from "../../linalg/sparse/root.js";
import { isDense, type Reduction, type SparseReduction, type Strategy } from "./reduction.js";

/** Double-double leaves a factor of raw powers 16 digits, if no column is nearer than this to the others. */
const LEAST_MARGIN = 1e-8;

/** The operations that lead to such coefficients. Polynomials stay in Chebyshev's form if they can. */
export function towardsTerms(
  preconditioner: Preconditioner,
  gram: SparseGram,
  aliased: readonly number[],
): readonly ColumnOperation[] {
  if (aliased.length === 0) return [];
  return needsPowers(preconditioner, gram, aliased)
    ? preconditioner.operations(...CONVERSION)
    : preconditioner.operations("uncentring", "spreading");
}

/** Whether some aliased term would otherwise get a coefficient, from the expansion of a higher power that is kept. */
export function needsPowers(
  preconditioner: Preconditioner,
  gram: SparseGram,
  aliased: readonly number[],
): boolean {
  const suspects = aliased.filter((k) => gram.entry(k, k) !== 0);
  if (suspects.length === 0 || preconditioner.operations("expansion").length === 0) return false;
  return scoped(() => {
    const x = DDPanel.allocate(1, gram.shape.unknowns);
    x.assign(
      0,
      x.high.save().map((_, k) => scatteredSign(k)),
    );
    for (const k of aliased) x.zero(0, k);
    new OperationTable(
      inverted(preconditioner.operations("uncentring", "spreading")),
    ).applyToVector(x);
    new OperationTable(preconditioner.operations(...CONVERSION)).applyToVector(x);
    return suspects.some((k) => Math.abs(x.high.get(0, k)) > RANK_TOLERANCE);
  });
}

/** Whether a sparse reduction's solution would have to move along its null vectors, as only a dense one can. */
export function mustMove(reduction: Reduction, { rankDeficient }: Strategy): boolean {
  if (isDense(reduction) || reduction.rank.aliased.length === 0 || rankDeficient === "error")
    return false;
  if (rankDeficient === "minimum-norm") return true;
  const {
    preconditioner,
    factor,
    rank: { aliased },
  } = reduction as SparseReduction;
  if (!needsPowers(preconditioner, factor, aliased)) return false;
  return scoped(() => {
    const root = SparseRoot.of(factor.upload(), aliased, preconditioner.operations(...CONVERSION));
    return root.factor.omitted.length > aliased.length || !(root.factor.margin > LEAST_MARGIN);
  });
}
