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

/** The unscaled covariance G⁻¹ of a sparse fit's working coefficients. It is dense, so G is kept in its place. */
export class SparseCovariance {
  constructor(
    private readonly preconditioner: Preconditioner,
    readonly gram: SparseGram,
    readonly aliased: readonly number[],
    /** The entries of G⁻¹ that G's pattern has room for. They are all that the variance of a row's value needs. */
    readonly selectedInverse: Float64Array,
  ) {}

  /** The columns of a K for which K Kᵀ = G⁻¹, one after another. */
  factor(): Float64Array {
    const m = this.gram.shape.unknowns;
    const columns = new Float64Array(m * m);
    scoped(() => {
      const root = this.root();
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

  /** G⁻¹x for some vectors, one after another. */
  divide(vectors: Float64Array): Float64Array {
    const m = this.gram.shape.unknowns;
    const quotients = new Float64Array(vectors.length);
    scoped(() => {
      const root = this.root();
      const x = DDPanel.allocate(1, m);
      for (let at = 0; at < vectors.length; at += m) {
        x.assign(0, vectors.subarray(at, at + m));
        root.divide(x);
        quotients.set(x.high.view(0), at);
      }
    });
    return quotients;
  }

  /** The numbers of a multiple of a meat, which are those of a `SparseGram` without responses. */
  scaled(meat: Float64Array, factor: number): Float64Array {
    const { shape } = this.gram.withoutResponses();
    return scoped(() => new Band(shape).add(factor, Band.from(shape, meat)).save());
  }

  /** The rows of a triangular factor of a meat, one after another. */
  rootsOf(meat: Float64Array): Float64Array {
    const { shape } = this.gram.withoutResponses();
    const { unknowns: m, pattern } = shape;
    const rows = new Float64Array(m * m);
    scoped(() => {
      const band = Band.from(shape, meat);
      const factor = factorBand(band, { sizes: band.roots(), suspicion: 16 * ROUNDOFF });
      for (let i = 0; i < m; i++) {
        for (let j = 0; j < m; j++)
          if (pattern.positions[j] >= pattern.positions[i]) rows[i * m + j] = factor.entry(i, j);
      }
      for (const i of factor.omitted) rows.fill(0, i * m, (i + 1) * m);
    });
    return rows;
  }

  /**
   * G⁻¹MG⁻¹ is the derivative of (G − tM)⁻¹, which has G's pattern, so two selected inverses give its entries
   * there in linear time. It allocates.
   *
   * @param meat The numbers of a `SparseGram` without responses.
   * @param trace That of G⁻¹M, which bounds its norm.
   */
  difference(meat: Float64Array, trace: number): Difference {
    const gram = this.gram.withoutResponses();
    const step = 2 ** (STEP - exponentOf(trace));
    const own = this.leastCancelling(gram, new Conversion(this.preconditioner));
    const m = Band.from(gram.shape, meat).transform(compensate(own));
    const g = gram.transform(compensate(own));
    const [above, below] = [-step, step].map((t) =>
      factorBand(g.upload().add(t, m), { omitted: this.aliased }).selectedInverse(),
    );
    const norms = g.columnNorms();
    const growth = above.roots().reduce((most, root, k) => Math.max(most, root * norms[k]), 1);
    return { below, change: above.add(-1, below), step, growth, toWorking: inverted(own) };
  }

  /** The roots of the diagonal of G⁻¹MG⁻¹, for the scaled terms. */
  sandwich(meat: Float64Array, trace: number): Float64Array {
    return scoped(() => {
      const { below, change, step, growth, toWorking } = this.difference(meat, trace);
      const { operations } = new Conversion(this.preconditioner);
      const [deviations, changes] = [below, change].map((band) =>
        band.transform([...toWorking, ...operations]).roots(),
      );
      const roots = changes.map((change) => change / Math.sqrt(2 * step));

      // Rounding can swamp the change in a term that only light rows determine.
      const doubtful = tabulate(roots.length, (k) => k).filter(
        (k) => Math.sqrt(PROMISE) * changes[k] < ROUNDOFF * growth * deviations[k],
      );
      if (doubtful.length * meat.length <= MOST_WORK)
        this.measureEach(doubtful, Band.from(below.shape, meat), roots);
      return roots;
    });
  }

  /** Finds some of those roots from their own columns of G⁻¹, each in linear time. It allocates. */
  private measureEach(terms: readonly number[], meat: Band, roots: Float64Array): void {
    if (terms.length === 0) return;
    const root = this.root();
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

  /** A square root of G. It allocates. */
  root(): SparseRoot {
    const { preconditioner, gram, aliased } = this;
    return SparseRoot.of(gram.upload(), aliased, towardsTerms(preconditioner, gram, aliased));
  }
}
