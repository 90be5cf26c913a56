import { scoped } from "../../core/workspace.js";
import { addFit } from "../../linalg/factor.js";
import { addMoments, type Moments, zeroMoments } from "../../passes/moments.js";
import type { Reduction } from "./reduction.js";

/** The moments of the rows behind a reduction, which are those of its triangular factor. */
export function momentsOf({ preconditioner: { design }, factor, guess }: Reduction): Moments {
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
