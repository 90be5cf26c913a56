import { tabulate } from "../../core/numbers.js";
import type { ColumnOperation } from "../../linalg/column-operations.js";
import {
  Chebyshev,
  chooseMapping,
  type Mapping,
  operationsInto,
  restoreMapping,
} from "../preconditioning/chebyshev.js";
import type { Factoriser } from "../preconditioning/working-basis.js";
import type { StoredOrthogonal } from "../schema.js";
import { checkDegree } from "./arguments.js";
import { Basis, type ScalarBasis } from "./basis.js";
import { onlyPredictor, scalarTerms } from "./terms.js";

/** If the weighted columns Tₖ are QR, the polynomials are the columns of Q: Tₖ = Σ Rⱼₖ·pⱼ. */
class Orthogonal extends Chebyshev {
  constructor(
    degree: number,
    mapping: Mapping,
    /** Whether the first is normalised too, and not left as ones. */
    private readonly normal: boolean,
    /** Empty until the data have been factored. */
    private readonly r: readonly ArrayLike<number>[] = [],
  ) {
    super(degree, mapping);
  }

  override finalised(factorise: Factoriser): Orthogonal {
    const r = factorise(tabulate(this.size, (k) => k));
    // With too few distinct values of x, a polynomial vanishes on them all and has no norm to take.
    const unit = r[0][0] || 1;
    const rows = r.map((row, j) => (row[j] > 0 ? row : row.map((_, k) => (k === j ? unit : 0))));
    return new Orthogonal(this.degree, this.mapping, this.normal, rows);
  }

  protected expansion(): ColumnOperation[] {
    const { r } = this;
    return operationsInto(
      r.map((_, k) => tabulate(k + 1, (j) => [j === 0 ? r[0][k] / r[0][0] : r[j][k], 0])),
    );
  }

  protected override normalising(): ColumnOperation[] {
    return this.normal ? [{ target: 0, source: 0, factor: this.r[0][0] }] : [];
  }

  override save(): StoredOrthogonal {
    return { ...super.save(), r: this.r };
  }
}

/**
 * Polynomials p₀ … p_degree with Σ w·pᵢ·pⱼ = δᵢⱼ over the data, and positive leading coefficients.
 * Raising the degree leaves the earlier coefficients as they were.
 */
export function orthogonal(degree: number): ScalarBasis {
  return orthonormal("orthogonal", degree);
}

/** @internal As R's `poly`, they follow a plain intercept. */
export function orthonormal(name: "orthogonal" | "poly", degree: number): ScalarBasis {
  const [size, normal] = [checkDegree(degree) + 1, name === "orthogonal"];
  return new Basis("scalar", { name, degree }, (predictors) => {
    const predictor = onlyPredictor("orthogonal", predictors);
    const terms = tabulate(size, (k) => `p${k}(${predictor.name})`);
    return scalarTerms(terms, {
      size,
      inputs: [predictor],
      constant: 0,
      workingBasis: ([stats]) => new Orthogonal(degree, chooseMapping(stats, degree), normal),
      restore: (saved) =>
        new Orthogonal(
          degree,
          restoreMapping(saved),
          normal,
          saved
            .get("r")
            .list()
            .map((row) => row.numbers(size)),
        ),
      adapt: ({ mapping }: Orthogonal) => new Orthogonal(degree, mapping, normal),
    });
  });
}
