import { checkOptions } from "../core/checks.js";
import { writeEquation } from "../inference/equation/equation.js";
import { afterOperations, type ColumnOperation, compensate } from "../linalg/column-operations.js";
import type { Solution } from "../solvers/linear/solution.js";
import { type OutputOption, readOutput } from "./output.js";
import { Fit } from "./result.js";

export type EquationOptions = OutputOption;

/**
 * The model as one expression in R's syntax, such as `2.5 + 3*x`. Evaluated as it stands, in doubles, it gives
 * what `predict` does, to 1e-12 of the range of the fitted values. Where raw powers would cancel too much for
 * that, they are centred or nested. Dates count in milliseconds.
 */
export function equation(fit: Fit, options?: EquationOptions): string {
  const solution = Fit.solutionOf(fit);
  const { output } = checkOptions("equation()'s options", options, ["output"]);
  return writeEquation(
    unmixed(solution),
    readOutput("equation()", solution.preconditioner.design, output),
  );
}

/** Polynomials are written from the coefficients of Chebyshev's own, whatever the order of their powers. */
function unmixed(solution: Solution): Solution {
  const { preconditioner, working, moments } = solution;
  const m = preconditioner.design.unknowns;
  const convert = (vectors: Float64Array, by: readonly ColumnOperation[]): Float64Array => {
    const converted = new Float64Array(vectors.length);
    for (let at = 0; at < vectors.length; at += m)
      converted.set(afterOperations(by, vectors.subarray(at, at + m)), at);
    return converted;
  };
  const operations = preconditioner.operations("unmixing");
  return {
    ...solution,
    working: convert(working, operations),
    moments: moments && { ...moments, products: convert(moments.products, compensate(operations)) },
  };
}
