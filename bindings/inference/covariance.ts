import { gramUpdate } from "../core/blas.js";
import { checkDenseTerms } from "../core/limits.js";
import { Panel } from "../core/panel.js";
import { scoped } from "../core/workspace.js";
import { Conversion } from "../solvers/linear/conversion.js";
import type { Solution } from "../solvers/linear/report.js";

/** The covariance of the m coefficients of each output, one matrix after another. */
export function covariance(solution: Solution, scaled: boolean): Float64Array {
  const { terms, unknowns } = solution.preconditioner.design;
  checkDenseTerms(unknowns, "", " for covariance(), which has the square of that many entries");
  const errors = scaled ? solution.standardErrors : solution.unscaledErrors;
  const m = terms.length;
  const outputs = errors.length / m;
  const copies = unknowns / m;
  const result = new Float64Array(outputs * m * m);

  scoped(() => {
    const { directions } = new Conversion(solution.preconditioner).dispersion(
      solution.sparse?.factor() ?? solution.covarianceFactor,
      solution.termFactor,
    );
    const correlations = Panel.allocate(m, m);
    for (let output = 0; output < outputs; output++) {
      // Separable outputs have their correlations in common.
      if (output < copies)
        gramUpdate(unknowns, directions.every(copies, output, m), correlations.fill(0));
      const matrix = result.subarray(output * m * m);
      for (let i = 0; i < m; i++) {
        for (let j = i; j < m; j++) {
          const correlation = i === j ? 1 : correlations.get(i, j);
          matrix[i * m + j] = matrix[j * m + i] =
            errors[i * outputs + output] * correlation * errors[j * outputs + output];
        }
      }
    }
  });
  return result;
}
