import { gramUpdate } from "../core/blas.js";
import { checkDenseTerms } from "../core/limits.js";
import { Panel } from "../core/panel.js";
import { scoped } from "../core/workspace.js";
import { Conversion } from "../solvers/linear/conversion.js";
import { dispersionOf, errorsOf, rootsOf } from "../solvers/linear/meat.js";
import type { Solution } from "../solvers/linear/solution.js";

/** The covariance of the m coefficients of each output, one matrix after another. */
export function covariance(solution: Solution, scaled: boolean): Float64Array {
  const { preconditioner, unscaledErrors } = solution;
  const { terms, unknowns, responses } = preconditioner.design;
  checkDenseTerms(unknowns, "", " for covariance(), which has the square of that many entries");
  const m = terms.length;
  if (m === 0) return new Float64Array();
  const outputs = unscaledErrors.length / m;
  const copies = unknowns / m;
  const result = new Float64Array(outputs * m * m).fill(NaN);

  /** Writes D·(U S Uᵀ)·D for the outputs of some responses, where S negates so many of U's last columns. */
  const write = (from: number, to: number, d: Float64Array, u: Panel, subtracted = 0): void => {
    const correlations = Panel.allocate(m, m);
    for (let copy = 0; copy < copies; copy++) {
      const own = u.every(copies, copy, m);
      correlations.fill(0);
      if (subtracted > 0) {
        const last = Panel.allocate(m, subtracted);
        for (let i = 0; i < m; i++) last.copy(i, own.below(u.length - subtracted), i);
        gramUpdate(subtracted, last, correlations, -1);
      }
      gramUpdate(u.length - subtracted, own, correlations);
      for (let output = from + copy; output < to + copy; output++) {
        const matrix = result.subarray(output * m * m);
        for (let i = 0; i < m; i++) {
          for (let j = i; j < m; j++) {
            const correlation = i === j && !subtracted ? 1 : correlations.get(i, j);
            matrix[i * m + j] = matrix[j * m + i] =
              d[i * outputs + output] * correlation * d[j * outputs + output];
          }
        }
      }
    }
  };

  const meats = (scaled && solution.errors?.meats) || [];
  meats.forEach((meat, v) =>
    scoped(() => {
      if (!meat) return;
      const { roots, subtracted } = rootsOf(solution, meat);
      const { deviations, directions } = dispersionOf(solution, roots);
      write(
        v,
        v + 1,
        errorsOf(solution, () => deviations),
        directions,
        subtracted,
      );
    }),
  );
  // Separable outputs have their classical correlations in common.
  if (meats.length === 0) {
    scoped(() => {
      const { directions } = new Conversion(preconditioner).dispersion(
        solution.sparse?.factor() ?? solution.covarianceFactor,
        solution.termFactor,
      );
      write(0, responses, scaled ? solution.standardErrors : unscaledErrors, directions);
    });
  }
  return result;
}
