import { checkOptions } from "../core/checks.js";
import { count, list, show } from "../core/errors.js";
import { writeEquation } from "../inference/equation/equation.js";
import { Fit } from "./result.js";

export interface EquationOptions {
  /** Which column of y, by name or zero-based position. It is needed if there are several. */
  readonly output?: string | number;
}

/**
 * The model as one expression in R's syntax, such as `2.5 + 3*x`. Evaluated as it stands, in doubles, it gives
 * what `predict` does, to 1e-12 of the range of the fitted values. Where raw powers would cancel too much for
 * that, they are centred or nested. Dates count in milliseconds.
 */
export function equation(fit: Fit, options?: EquationOptions): string {
  const solution = Fit.solutionOf(fit);
  const names = solution.preconditioner.design.outputNames;
  const { output = names.length > 1 ? undefined : 0 } = checkOptions(
    "equation()'s options",
    options,
    ["output"],
  );
  if (output === undefined) {
    throw new TypeError(
      `the model has ${count(names.length, "output")}, so equation() needs { output }: one of ${list(names)}`,
    );
  }
  const position = names.findIndex((name, k) => output === name || output === k);
  if (position < 0)
    throw new RangeError(
      `output must be one of ${list(names)} or its position, got ${show(output)}`,
    );
  return writeEquation(solution, position);
}
