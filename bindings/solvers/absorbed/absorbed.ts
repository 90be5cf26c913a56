// What a solution keeps of its absorbed effects.

import { tabulate } from "../../core/numbers.js";
import type { Level } from "../../data/types.js";
import type { Design } from "../../design/design.js";
import type { Solution } from "../linear/report.js";

export interface Absorbed {
  /** For each factor, a row for each level: the effects that go with each of the `vectorsOf` the solution. */
  readonly tables: readonly Float64Array[];
  /** For each response, the constant that its working columns hold beyond the terms. */
  readonly intercepts: Float64Array;
  /** A row cannot be estimated if a null vector has a larger value there. */
  readonly tolerance: number;
}

export function absorbedLevels({ inputs }: Design): (readonly Level[])[] {
  return inputs.filter(({ absorbed }) => absorbed).map(({ levels = [] }) => levels);
}

/**
 * The working coefficients of each response, and then of the whole model's null vectors: one for each dependent
 * term, and a last one that has only effects.
 */
export function vectorsOf({ preconditioner, working, nullVectors }: Solution): Float64Array[] {
  const { unknowns: m, responses } = preconditioner.design;
  const split = (values: Float64Array, count: number): Float64Array[] =>
    tabulate(count, (v) => values.subarray(v * m, (v + 1) * m));
  return [
    ...split(working, responses),
    ...split(nullVectors, nullVectors.length / m),
    new Float64Array(m),
  ];
}
