import { Band } from "../../core/band.js";
import { factorBand } from "../../core/band-factor.js";
import { DDPanel } from "../../core/dd-panel.js";
import { ROUNDOFF } from "../../core/error-model.js";
import { scoped } from "../../core/workspace.js";
import type { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import type { SparseGram } from "../../linalg/sparse/gram.js";
import { SparseRoot } from "../../linalg/sparse/root.js";
import { towardsTerms } from "./sparse-terms.js";

/** The unscaled covariance G⁻¹ of a sparse fit's working coefficients. It is dense, so G is kept in its place. */
export class SparseCovariance {
  constructor(
    readonly preconditioner: Preconditioner,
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

  /** A square root of G. It allocates. */
  root(): SparseRoot {
    const { preconditioner, gram, aliased } = this;
    return SparseRoot.of(gram.upload(), aliased, towardsTerms(preconditioner, gram, aliased));
  }
}
