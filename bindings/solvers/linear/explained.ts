// The part of y that the terms explain beyond the constants, from which R² follows.

import { innerProduct } from "../../core/arrays.js";
import { DDPanel } from "../../core/dd-panel.js";
import { UPDATE_ERROR } from "../../core/error-model.js";
import { norm, tabulate } from "../../core/numbers.js";
import type { Reduction } from "./reduction.js";
import type { System } from "./system.js";

export interface Explanation {
  /** The sums of squares that the terms explain beyond the constants. */
  readonly explained: readonly number[];
  readonly constants: number;
}

/** How many constants are independent, and the part of any fitted values beyond them, given the columns of R. */
export function constantSpace(
  { preconditioner, rank }: Reduction,
  columnOf: (unknown: number) => Float64Array,
): { count: number; beyond: (fitted: Float64Array) => Float64Array } {
  const constants: Float64Array[] = [];
  const beyond = (vector: Float64Array): Float64Array =>
    constants.reduce((rest, unit) => {
      const along = innerProduct(unit, rest);
      return rest.map((value, i) => value - along * unit[i]);
    }, vector);
  for (const k of preconditioner.constants) {
    const column = beyond(columnOf(k));
    const length = norm(column);
    if (length > 4 * UPDATE_ERROR * rank.norms[k])
      constants.push(column.map((value) => value / length));
  }
  return { count: constants.length, beyond };
}

/** Adding the residual's sum of squares to what is explained gives the total, so R² needs no subtraction. */
export function explain(system: System, x: DDPanel): Explanation {
  const { unknowns, responses } = system.reduction.preconditioner.design;
  const constants = constantSpace(system.reduction, (k) => {
    const ones = DDPanel.allocate(1, unknowns);
    ones.high.set(0, k, 1);
    return system.fitted(ones, 0);
  });
  const fitted = tabulate(responses, (v) => constants.beyond(system.fitted(x, v)));
  // A penalty counts twice: as rows of the fit, and as the overlap of the fit with its residual.
  const explained = system.sums.squares(
    (a, b) => innerProduct(fitted[a], fitted[b]) + system.problem.penalty(x, a),
  );
  return { explained, constants: constants.count };
}
