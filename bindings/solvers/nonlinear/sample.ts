// Some of the rows as columns in memory: for a pilot fit, for a model to start itself from, and to try differences on.

import { tabulate } from "../../core/numbers.js";
import type { Batch } from "../../data/batch.js";
import { Columns } from "../../data/columns.js";
import type { Design } from "../../design/design.js";
import { ask, type Task } from "../../passes/pass.js";
import { gatherPass } from "../../passes/rows.js";
import { rowsIn, type Span } from "../../passes/tiles/reader.js";
import { firstFault, sample } from "../linear/sampling.js";

export interface Sample {
  readonly x: readonly Float64Array[];
  readonly y: readonly Float64Array[];
  readonly weights: Float64Array | null;
  /** How many rows were read for it, whether or not they count. */
  readonly spanned: number;
}

/** A sample has this share of the rows, within these limits, in so many runs. */
export const FEWEST = 4096;
const [SHARE, MOST, RUNS] = [1 / 48, 32_768, 512];

/** All of the n rows, if they are few. It is widened if too many of its rows do not count. */
export function* draw(design: Design, n: number): Task<Sample> {
  const inputs = design.sources.length;
  const width = inputs + design.outputs + 1;
  for (let size = Math.min(Math.max(SHARE * n, FEWEST), MOST); ; size *= 4) {
    const spans: Span[] = n > 4 * size ? sample(n, size, RUNS) : [[0, n]];
    const { state, counts } = yield* firstFault(ask(gatherPass, null, { spans }));
    const [[values], rows] = [state, counts.observations];
    if (rows < FEWEST / 4 && spans.length > 1) continue;
    const columns = tabulate(width, (k) => {
      const column = new Float64Array(rows);
      for (let i = 0; i < rows; i++) column[i] = values[i * width + k];
      return column;
    });
    return {
      x: columns.slice(0, inputs),
      y: columns.slice(inputs, -1),
      weights: counts.weighted ? columns[width - 1] : null,
      spanned: rowsIn(spans),
    };
  }
}

export function batchOf({ x, y, weights }: Sample): Batch {
  const table = (name: string, columns: readonly Float64Array[]): Columns =>
    new Columns(name, columns, null, y[0].length);
  return {
    x: table("x", x),
    y: table("y", y),
    weights: weights && table("weights", [weights]),
    blocks: null,
    screened: true,
  };
}
