import { notFinite, readTable } from "./forms.js";
import { checkRows } from "./table.js";

/** A time for each row. Dates count in milliseconds. */
export function readTimes(given: unknown, rows: number): Float64Array {
  const table = checkRows(readTable("time", given, { cols: 1, names: null }), { name: "x", rows });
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
