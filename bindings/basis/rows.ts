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
