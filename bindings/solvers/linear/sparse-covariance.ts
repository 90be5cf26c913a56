import { Band } from "../../core/band.js";
import { DDPanel } from "../../core/dd-panel.js";
import { exponentOf } from "../../core/numbers.js";
import { scoped } from "../../core/workspace.js";
import type { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import type { SparseGram } from "../../linalg/sparse/gram.js";
import { SparseRoot } from "../../linalg/sparse/root.js";
import { Conversion } from "./conversion.js";

/** The relative step of a central difference, as a power of two. It errs by its square, and double-double by far less. */
const STEP = -22;

/** The unscaled covariance G⁻¹ of a sparse fit's working coefficients. It is dense, so G is kept in its place. */
export class SparseCovariance {
  /** The entries of G⁻¹ that G's pattern has room for. They are all that the variance of a row's value needs. */
  readonly selectedInverse: Float64Array;

  constructor(
    private readonly preconditioner: Preconditioner,
    readonly gram: SparseGram,
    private readonly aliased: readonly number[],
    selectedInverse?: Float64Array,
  ) {
    this.selectedInverse =
      selectedInverse ?? scoped(() => this.rootOf(gram.upload()).selectedInverse().save());
  }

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
      const m = Band.from(gram.shape, meat);
      const [above, below] = [-step, step].map((t) =>
        this.rootOf(gram.upload().add(t, m)).selectedInverse(),
      );
      const { operations } = new Conversion(this.preconditioner);
      const roots = above.add(-1, below).transform(operations).roots();
      return roots.map((root) => root / Math.sqrt(2 * step));
    });
  }

  private rootOf(gram: Band): SparseRoot {
    return SparseRoot.of(gram, this.aliased, this.preconditioner);
  }
}
