import { scoped } from "../../core/workspace.js";
import { addFit } from "../../linalg/dense-factor.js";
import { addMoments, type Moments, sparseMoments, zeroMoments } from "../../passes/moments.js";
import { isDense, type Reduction, type SparseReduction } from "./reduction.js";

/** The moments of the rows behind a reduction, which are those of its factor. */
export function momentsOf(reduction: Reduction): Moments {
  if (!isDense(reduction)) {
    const { factor, guess } = reduction as SparseReduction;
    return sparseMoments(guess ? factor.withFit(guess, 1) : factor);
  }
  const {
    preconditioner: { design },
    factor,
    guess,
  } = reduction;
  const { unknowns: m, responses } = design;
  const moments = zeroMoments(design);
  for (let v = 0; v < responses; v++) moments.squares[m + v] = factor.residualGram(v, v);
  scoped(() => {
    const columns = factor.columns();
    if (guess) addFit(columns, guess);
    addMoments(moments, m, columns, m);
  });
  return moments;
}
