import { tabulate } from "../../core/numbers.js";
import type { Design } from "../design.js";
import { type ColumnStatistics, EMPTY, join } from "./column-statistics.js";

/** Where the data lie: all that is needed to choose a preconditioner. */
export interface DataStatistics {
  /** For each equation, the statistics of its inputs under the weights of its output. */
  readonly inputs: readonly (readonly ColumnStatistics[])[];
  readonly outputs: readonly ColumnStatistics[];
}

export function emptyStatistics(design: Design): DataStatistics {
  return {
    inputs: design.equations.map(({ inputs }) => inputs.map(() => EMPTY)),
    outputs: tabulate(design.outputs, () => EMPTY),
  };
}

export function mergeStatistics(a: DataStatistics, b: DataStatistics): DataStatistics {
  return {
    inputs: a.inputs.map((statistics, e) => joinEach(statistics, b.inputs[e])),
    outputs: joinEach(a.outputs, b.outputs),
  };
}

export function joinEach(
  a: readonly ColumnStatistics[],
  b: readonly ColumnStatistics[],
): ColumnStatistics[] {
  return a.map((stats, k) => join(stats, b[k]));
}
