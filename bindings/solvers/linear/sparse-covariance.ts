import { Band } from "../../core/band.js";
import { factorBand } from "../../core/band-factor.js";
import { DDPanel } from "../../core/dd-panel.js";
import { PROMISE, ROUNDOFF } from "../../core/error-model.js";
import { exponentOf, tabulate } from "../../core/numbers.js";
import { scoped } from "../../core/workspace.js";
import type { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import { type ColumnOperation, compensate, inverted } from "../../linalg/column-operations.js";
import type { SparseGram } from "../../linalg/sparse/gram.js";
import { lengthUnder, SparseRoot } from "../../linalg/sparse/root.js";
import { Conversion } from "./conversion.js";
import { towardsTerms } from "./sparse-terms.js";

/** The relative step of a central difference, as a power of two. It errs by its square, and double-double by far less. */
const STEP = -22;

/** The most terms that are measured one by one, times the numbers in G. It takes a few seconds. */
const MOST_WORK = 2 ** 28;

/** The unscaled covariance G⁻¹ of a sparse fit's working coefficients. It is dense, so G is kept in its place. */
export class SparseCovariance {
  constructor(
    private readonly preconditioner: Preconditioner,
    readonly gram: SparseGram,
    private readonly aliased: readonly number[],
    /** The entries of G⁻¹ that G's pattern has room for. They are all that the variance of a row's value needs. */
    readonly selectedInverse: Float64Array,
  ) {}

  /** The columns of a K for which K Kᵀ = G⁻¹, one after another. */
  factor(): Float64Array {
    const m = this.gram.shape.unknowns;
    const columns = new Float64Array(m * m);
    scoped(() => {
      const root = this.rootOf(this.gram.upload());
      const x = DDPanel.allocate(1, m);
      for (let k = 0; k < m; k++) {
        x.fill(0, 0);
        x.high.set(0, k, 1);
        root.solve(x);
        columns.set(x.high.view(0), k * m);
      }
    });
    return columns;
  }

  /**
   * The roots of the diagonal of G⁻¹MG⁻¹, for the scaled terms. That matrix is the derivative of (G − tM)⁻¹,
   * which has G's pattern, so two selected inverses give it in linear time.
   *
   * @param meat The numbers of a `SparseGram` without responses.
   * @param trace That of G⁻¹M, which bounds its norm.
   */
  sandwich(meat: Float64Array, trace: number): Float64Array {
    const gram = this.gram.withoutResponses();
    const step = 2 ** (STEP - exponentOf(trace));
    return scoped(() => {
      const conversion = new Conversion(this.preconditioner);
      const own = this.leastCancelling(gram, conversion);
      const m = Band.from(gram.shape, meat).transform(compensate(own));
      const g = gram.transform(compensate(own));
      const [above, below] = [-step, step].map((t) =>
        factorBand(g.upload().add(t, m), { omitted: this.aliased }).selectedInverse(),
      );
      const norms = g.columnNorms();
      const growth = above.roots().reduce((most, root, k) => Math.max(most, root * norms[k]), 1);
      const [deviations, changes] = [below, above.add(-1, below)].map((band) =>
        band.transform([...inverted(own), ...conversion.operations]).roots(),
      );
      const roots = changes.map((change) => change / Math.sqrt(2 * step));

      // Rounding can swamp the change in a term that only light rows determine.
      const doubtful = tabulate(roots.length, (k) => k).filter(
        (k) => Math.sqrt(PROMISE) * changes[k] < ROUNDOFF * growth * deviations[k],
      );
      if (doubtful.length * meat.length <= MOST_WORK)
        this.measureEach(doubtful, Band.from(gram.shape, meat), roots);
      return roots;
    });
  }

  /** Finds some of those roots from their own columns of G⁻¹, each in linear time. It allocates. */
  private measureEach(terms: readonly number[], meat: Band, roots: Float64Array): void {
    if (terms.length === 0) return;
    const root = this.rootOf(this.gram.upload());
    const conversion = new Conversion(this.preconditioner);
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
  private leastCancelling(gram: SparseGram, conversion: Conversion): readonly ColumnOperation[] {
    const { preconditioner, aliased } = this;
    const toLocal = inverted(preconditioner.operations("differencing"));
    if (aliased.length === 0) return toLocal;
    const norms = [conversion.norms(gram), gram.transform(compensate(toLocal)).columnNorms()];
    const empty = aliased.every((k) => norms.every((own) => own[k] === 0));
    return empty ? toLocal : towardsTerms(preconditioner, gram, aliased);
  }

  private rootOf(gram: Band): SparseRoot {
    const { preconditioner, aliased } = this;
    return SparseRoot.of(gram, aliased, towardsTerms(preconditioner, this.gram, aliased));
  }
}
