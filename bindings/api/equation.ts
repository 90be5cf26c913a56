import { checkOptions } from "../core/checks.js";
import { writeEquation } from "../inference/equation/equation.js";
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
  return writeEquation(solution, readOutput("equation()", solution.preconditioner.design, output));
}
