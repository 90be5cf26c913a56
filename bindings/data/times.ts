import { count } from "../core/errors.js";
import { notFinite, readTable } from "./forms.js";

/** A time for each row. Dates count in milliseconds. */
export function readTimes(given: unknown, rows: number): Float64Array {
  const table = readTable("time", given, { cols: 1, names: null });
  if (table.rows !== rows)
    throw new RangeError(`time must have ${count(rows, "row")} like x, got ${table.rows}`);
  const times = new Float64Array(rows);
  for (let row = 0; row < rows; row++) {
    times[row] = table.number(row, 0);
    if (!Number.isFinite(times[row])) throw notFinite(table, row, 0);
  }
  if (table.rounded)
    throw new RangeError(
      "time has bigints beyond 2⁵³, which would be rounded. Subtract the first.",
    );
  return times;
}
