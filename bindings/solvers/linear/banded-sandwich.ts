// A sparse fit's G⁻¹MG⁻¹, where the meat M has G's pattern.

import { Band } from "../../core/band.js";
import { factorBand } from "../../core/band-factor.js";
import { DDPanel } from "../../core/dd-panel.js";
import { PROMISE, ROUNDOFF } from "../../core/error-model.js";
import { exponentOf, tabulate } from "../../core/numbers.js";
import { scoped } from "../../core/workspace.js";
import { type ColumnOperation, compensate, inverted } from "../../linalg/column-operations.js";
import type { SparseGram } from "../../linalg/sparse/gram.js";
import { lengthUnder } from "../../linalg/sparse/root.js";
import { Conversion } from "./conversion.js";
import type { SparseCovariance } from "./sparse-covariance.js";
import { towardsTerms } from "./sparse-terms.js";

/** The relative step of a central difference, as a power of two. It errs by its square, and double-double by far less. */
const STEP = -22;

/** The most terms that are measured one by one, times the numbers in G. It takes a few seconds. */
const MOST_WORK = 2 ** 28;

/** (G + step·M)⁻¹, and by how much (G − step·M)⁻¹ exceeds it. */
interface Difference {
  readonly below: Band;
  readonly change: Band;
  readonly step: number;
  /** How much the inverse magnifies rounding. */
  readonly growth: number;
  /** They are for coefficients that these operations take to the working ones. */
  readonly toWorking: readonly ColumnOperation[];
}

/**
 * G⁻¹MG⁻¹ is the derivative of (G − tM)⁻¹, which has G's pattern, so two selected inverses give its entries
 * there in linear time. It allocates.
 *
 * @param meat The numbers of a `SparseGram` without responses.
 * @param trace That of G⁻¹M, which bounds its norm.
 */
export function difference(
  sparse: SparseCovariance,
  meat: Float64Array,
  trace: number,
): Difference {
  const gram = sparse.gram.withoutResponses();
  const step = 2 ** (STEP - exponentOf(trace));
  const own = leastCancelling(sparse, gram, new Conversion(sparse.preconditioner));
  const m = Band.from(gram.shape, meat).transform(compensate(own));
  const g = gram.transform(compensate(own));
  const [above, below] = [-step, step].map((t) =>
    factorBand(g.upload().add(t, m), { omitted: sparse.aliased }).selectedInverse(),
  );
  const norms = g.columnNorms();
  const growth = above.roots().reduce((most, root, k) => Math.max(most, root * norms[k]), 1);
  return { below, change: above.add(-1, below), step, growth, toWorking: inverted(own) };
}

/** The roots of the diagonal of G⁻¹MG⁻¹, for the scaled terms. */
export function sandwichRoots(
  sparse: SparseCovariance,
  meat: Float64Array,
  trace: number,
): Float64Array {
  return scoped(() => {
    const { below, change, step, growth, toWorking } = difference(sparse, meat, trace);
    const { operations } = new Conversion(sparse.preconditioner);
    const [deviations, changes] = [below, change].map((band) =>
      band.transform([...toWorking, ...operations]).roots(),
    );
    const roots = changes.map((change) => change / Math.sqrt(2 * step));

    // Rounding can swamp the change in a term that only light rows determine.
    const doubtful = tabulate(roots.length, (k) => k).filter(
      (k) => Math.sqrt(PROMISE) * changes[k] < ROUNDOFF * growth * deviations[k],
    );
    if (doubtful.length * meat.length <= MOST_WORK)
      measureEach(sparse, doubtful, Band.from(below.shape, meat), roots);
    return roots;
  });
}

/** Finds some of those roots from their own columns of G⁻¹, each in linear time. It allocates. */
function measureEach(
  sparse: SparseCovariance,
  terms: readonly number[],
  meat: Band,
  roots: Float64Array,
): void {
  if (terms.length === 0) return;
  const root = sparse.root();
  const conversion = new Conversion(sparse.preconditioner);
  for (const k of terms) {
    scoped(() => {
      const x = DDPanel.allocate(1, roots.length);
      x.high.set(0, k, 1);
      conversion.pullBack(x);
      root.divide(x);
      roots[k] = lengthUnder(meat, x);
    });
  }
}

/**
 * Leads to the local form, unless that would change what it means to leave out the aliased terms. In the working
 * form a light reference is what remains of much larger sums, whose rounding would swamp its share of tM.
 */
function leastCancelling(
  { preconditioner, aliased }: SparseCovariance,
  gram: SparseGram,
  conversion: Conversion,
): readonly ColumnOperation[] {
  const toLocal = inverted(preconditioner.operations("differencing"));
  if (aliased.length === 0) return toLocal;
  const norms = [conversion.norms(gram), gram.transform(compensate(toLocal)).columnNorms()];
  const empty = aliased.every((k) => norms.every((own) => own[k] === 0));
  return empty ? toLocal : towardsTerms(preconditioner, gram, aliased);
}
