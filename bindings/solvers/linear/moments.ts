import { addProduct } from "../../core/blas.js";
import { Panel } from "../../core/panel.js";
import { scoped } from "../../core/workspace.js";
import { addMoments, type Moments, zeroMoments } from "../../passes/moments.js";
import type { Reduction } from "./reduction.js";

/** The moments of the rows behind a reduction, which are those of its triangle. */
export function momentsOf({ preconditioner: { design }, factor, guess }: Reduction): Moments {
  const { unknowns: m, responses } = design;
  const moments = zeroMoments(design);
  for (let v = 0; v < responses; v++) moments.squares[m + v] = factor.residualGram(v, v);
  scoped(() => {
    const columns = factor.columns();
    if (guess) addProduct(m, columns, Panel.from(guess, responses, m), columns.slice(m));
    addMoments(moments, m, columns, m);
  });
  return moments;
}
