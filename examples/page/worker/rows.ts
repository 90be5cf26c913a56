// Columns in memory, and subsets of their rows.

import { asDates, type DataFrame } from "gramfit";
import type { Cells } from "gramfit/files";
import type { Profile } from "../model/profile.js";

export type Column = Cells[number];
export type Data = Record<string, Column>;

export interface Rows {
  readonly data: Data;
  readonly rows: number;
  /** Of the whole columns, whichever rows these are. */
  readonly profiles: readonly Profile[];
}

export const isMissing = (cell: unknown): boolean => cell === null || Number.isNaN(cell);

export const datesIn = (profiles: readonly Profile[]): string[] =>
  profiles.flatMap(({ name, kind }) => (kind === "date" ? name : []));

/** As the library takes them. It is told of dates, so that a formula can compare them and a saved model expects them. */
export function frameOf({ data, profiles }: Omit<Rows, "rows">): DataFrame {
  const dates = datesIn(profiles).filter((name) => Object.hasOwn(data, name));
  return {
    ...data,
    ...Object.fromEntries(dates.map((name) => [name, asDates(data[name] as Float64Array)])),
  };
}

export function subset({ data, profiles }: Rows, chosen: readonly number[]): Rows {
  const take = (column: Column): Column =>
    Array.isArray(column)
      ? chosen.map((row) => column[row])
      : new Float64Array(chosen.length).map((_, k) => column[chosen[k]]);
  const columns = Object.entries(data).map(([name, column]) => [name, take(column)]);
  return { data: Object.fromEntries(columns), rows: chosen.length, profiles };
}

export function completeRows(all: Rows): Rows {
  const columns = Object.values(all.data).filter((column) => column.some(isMissing));
  if (columns.length === 0) return all;
  return subset(
    all,
    [...columns[0].keys()].filter((row) => !columns.some((column) => isMissing(column[row]))),
  );
}
