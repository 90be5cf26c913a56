// The option `by`, which `fitMany` and `fitRolling` share.

import type { Batch } from "../data/batch.js";
import { type Groups, readGroups } from "../data/groups.js";
import { reorder } from "../data/reordered.js";
import type { Table } from "../data/table.js";
import type { Predictors } from "../data/types.js";
import { compile } from "../design/compile.js";
import type { Design } from "../design/design.js";
import { discoverLevels } from "../passes/levels.js";
import type { Strategy } from "../solvers/linear/reduction.js";
import type { Arguments } from "./options.js";

/** A column of keys, a list of such columns, or named ones. Or the name or names of columns of x, which then are not predictors. */
export type By = string | Predictors | readonly Predictors[];

/** @internal The model, and the rows that have a key, group after group. */
export function poseBy(
  by: unknown,
  { specification, strategy, batch }: Arguments,
): { design: Design; strategy: Strategy; batch: Batch } & Pick<
  Groups,
  "keys" | "offsets" | "places"
> {
  const { keys, offsets, places, x } = readGroups(by, batch.x, specification.missing ?? "error");
  const unsorted = { ...batch, x };
  const sort = (rows: Batch): Batch =>
    places ? reorder(rows, places, offsets[keys.length]) : rows;
  // A row without a key brings no level.
  const counted = offsets[keys.length] < x.rows ? sort(unsorted) : unsorted;
  const design = discoverLevels(compile(specification, unsorted), counted);
  specification.frame?.checkFactors(design, offsets[keys.length], (column) =>
    distinctInGroups(sort(unsorted).x, column, offsets),
  );
  return { design, strategy, batch: sort(design.select(unsorted)), keys, offsets, places };
}

/** How many different values a column has in each group, added up. */
function distinctInGroups(x: Table, column: number, offsets: Groups["offsets"]): number {
  let sum = 0;
  for (let k = 1; k < offsets.length; k++) {
    const seen = new Set();
    for (let row = offsets[k - 1]; row < offsets[k]; row++) seen.add(x.cell(row, column));
    sum += seen.size;
  }
  return sum;
}
