// What a formula adds to the model on its frame: an offset, and the chain rule.

import { type Expression } from "../../core/expression/expression.js";
import { Panel, TILE_ROWS } from "../../core/panel.js";
import { scoped } from "../../core/workspace.js";
import { notFinite } from "../../data/forms.js";
import type { Table } from "../../data/table.js";
import type { Design, Specification } from "../design.js";
import { chainRule } from "./chain-rule.js";
import type { Frame } from "./frame.js";

/** What a missing value meets: the model's rule, or none. */
export type Missing = Specification["missing"] | "any";

/** A table's only column. What is not finite is NaN, or is refused where the model would refuse it. */
function readColumn(table: Table, missing: Missing): Float64Array {
  const values = new Float64Array(table.rows);
  scoped(() => {
    const tile = Panel.reserve(1, TILE_ROWS);
    for (let start = 0; start < table.rows; start += TILE_ROWS) {
      const rows = Math.min(TILE_ROWS, table.rows - start);
      table.copyColumn(0, start, rows, tile.at);
      values.set(tile.view(0, rows), start);
    }
  });
  for (let row = 0; row < values.length; row++) {
    if (Number.isFinite(values[row])) continue;
    if (missing !== "any" && !(missing === "omit" && Number.isNaN(values[row])))
      throw notFinite(table, row, 0);
    values[row] = NaN;
  }
  return values;
}

/** Adds a formula's offset at some data, if it has one, to arrays with the same number of values for each row. */
export function addOffset(
  frame: Frame,
  data: unknown,
  arrays: readonly (Float64Array | undefined)[],
  missing: Missing,
): void {
  if (!frame.formula.offset) return;
  const offsets = readColumn(frame.read.offset(data), missing);
  for (const values of arrays) {
    const width = (values?.length ?? 0) / offsets.length;
    values?.forEach((value, at) => (values[at] = value + offsets[Math.floor(at / width)]));
  }
}

/**
 * A derivative by some columns of the data.
 *
 * @param partial Gives the model's derivative by some of its sources, or its values by none.
 */
export function derivativeAt(
  frame: Frame,
  design: Design,
  data: unknown,
  names: readonly string[],
  partial: (by: readonly number[]) => Float64Array,
): Float64Array {
  const { summands, offset } = chainRule(frame.formula, frame.lowering, design, names);
  const at = (expression: Expression): Float64Array =>
    readColumn(frame.evaluate(expression, data), "any");
  const shifts = at(offset);
  const row = (k: number): number => Math.floor(k / design.outputs);
  // Even a derivative of zero is NaN where a value is missing.
  const sum =
    summands.length > 0
      ? new Float64Array(shifts.length * design.outputs)
      : partial([]).map((value) => value - value);
  for (const [by, multiple] of summands) {
    const [slopes, factors] = [partial(by), at(multiple)];
    slopes.forEach((slope, k) => (sum[k] += slope * factors[row(k)]));
  }
  return sum.map((value, k) => value + shifts[row(k)]);
}
