import { addInnerProducts, addProduct, dot } from "../../core/blas.js";
import { Panel } from "../../core/panel.js";
import { scoped } from "../../core/workspace.js";
import { type Moments, sparseMoments } from "../../passes/moments.js";
import { isDense, type Reduction, type SparseReduction } from "./reduction.js";

/** The moments of the rows behind a reduction, which are those of its factor. */
export function momentsOf(reduction: Reduction): Moments {
  if (!isDense(reduction)) {
    const { factor, guess } = reduction as SparseReduction;
    return sparseMoments(guess ? factor.withFit(guess, 1) : factor);
  }
  const { factor, guess } = reduction;
  const { unknowns: m, responses } = factor.shape;
  const squares = factor.columnNorms().map((length) => length * length);
  return scoped(() => {
    // With z for Qᵀy, FᵀY is Rᵀz.
    const rows = factor.upload().slice(0, m);
    const z = rows.below(m).transposed();
    if (guess) addInnerProducts(Panel.from(guess, responses, m), rows, z);
    const products = Panel.allocate(responses, m);
    addProduct(m, rows, z, products);
    for (let v = 0; v < responses; v++)
      squares[m + v] = factor.residualGram(v, v) + dot(m, z.address(v), z.address(v));
    return { squares, products: products.save() };
  });
}
