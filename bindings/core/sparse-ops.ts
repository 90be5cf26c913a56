// Operations on the values of sparse rows. See assembly/sparse/rows.ts for the kernels.

import type { Band } from "./band.js";
import type { Vector } from "./blas.js";
import type { DDPanel } from "./dd-panel.js";
import { sparseKernels } from "./generated/extensions.js";
import { Panel } from "./panel.js";
import { allocate, kernels, uploadIntegers } from "./workspace.js";

/** The address of a 32-bit integer for each row of a tile. */
export type Starts = number;

/** They are all zero. */
export const allocateStarts = (height: number): Starts => allocate(Math.ceil(height / 2) + 2);

/** A code that is no level's, as in a row that does not count, becomes that of some level. */
export function startsFromCodes(rows: number, codes: Vector, levels: number, out: Starts): void {
  sparseKernels().startsFromCodes(rows, codes, levels, out);
}

/** out = multiple·a + b */
export function combineStarts(
  rows: number,
  a: Starts,
  multiple: number,
  b: Starts,
  out: Starts,
): void {
  sparseKernels().combineStarts(rows, a, multiple, b, out);
}

/** y[i] += values[i]·table[starts[i]] */
export function addGathered(
  rows: number,
  values: Vector,
  starts: Starts,
  table: Vector,
  y: Vector,
): void {
  kernels.addGathered(rows, values, starts, table, y);
}

/** out[i] = table[starts[i] + offset], for single vectors. */
export function gatherDD(
  rows: number,
  starts: Starts,
  table: DDPanel,
  offset: number,
  out: DDPanel,
): void {
  kernels.gather(rows, starts, table.high.address(0, offset), out.high.at);
  kernels.gather(rows, starts, table.low.address(0, offset), out.low.at);
}

/** table[starts[i] + offset] += x[i]·z[i], for single vectors. */
export function addScatteredDD(
  rows: number,
  x: DDPanel,
  z: DDPanel,
  starts: Starts,
  table: DDPanel,
  offset: number,
): void {
  const at = table.high.address(0, offset);
  kernels.addScatteredDD(rows, x.high.at, z.high.at, x.gap, starts, at, table.gap);
}

/** Column starts[i] + k of `out` takes row i of column k. */
export function scatter(rows: number, values: Panel, starts: Starts, out: Panel): void {
  for (let k = 0; k < values.count; k++)
    sparseKernels().scatter(rows, values.address(k), starts, out.address(k), out.stride);
}

/** One value of each row, with the position in a band for each start that the row may have. */
export interface Entries {
  readonly values: Vector;
  readonly starts: Starts;
  readonly positions: Vector;
}

/** Gives aᵀZa for the rows a from `first` up to `end`, in a column that it reuses. */
export type QuadraticForm = (end: number, first?: number) => Panel;

/** It allocates. */
export function quadraticForm(entries: readonly Entries[], z: Band, height: number): QuadraticForm {
  const table = uploadIntegers(
    entries.flatMap(({ values, starts, positions }) => [values, starts, positions]),
  );
  const [row, out] = [allocate(2 * entries.length), Panel.allocate(1, height)];
  return (end, first = 0) => {
    kernels.quadraticForms(first, end, entries.length, table, z.at, row, out.at);
    return out;
  };
}
