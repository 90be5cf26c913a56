import { isList } from "../../data/table.js";

/** Calls `visit` with each row of a tile in turn, in one reused array. */
export function eachRow(
  x: readonly Float64Array[],
  rows: number,
  visit: (row: Float64Array, i: number) => void,
): void {
  const row = new Float64Array(x.length);
  for (let i = 0; i < rows; i++) {
    for (let k = 0; k < x.length; k++) row[k] = x[k][i];
    visit(row, i);
  }
}

/** Catches a callback that returns its values, which would otherwise be fitted as zeros. */
export function checkWritten(returned: unknown, out: readonly Float64Array[]): void {
  const hasValue = (value: unknown): boolean =>
    isList(value) ? Array.from(value).some(hasValue) : Boolean(value);
  if (isList(returned) && !out.some(hasValue) && hasValue(returned)) {
    throw new TypeError("evaluate must write its values into `out`, but it returned them");
  }
}
