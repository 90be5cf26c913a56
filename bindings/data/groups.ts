// Rows in groups, by their keys.

import { show } from "../core/errors.js";
import type { TableColumn } from "./beside.js";
import { CodedColumn } from "./coded.js";
import { codedKeys, readKeyColumns } from "./keys.js";
import { asLevel, mergeLevels, positionsIn } from "./levels.js";
import type { Table } from "./table.js";
import type { Level } from "./types.js";
import { isDate, unwrap } from "./values.js";
import { Direct } from "./view.js";

/** A group's value in the one column of keys, or its values in a list of them. */
export type Key = Level | readonly Level[];

export interface Groups {
  /** In the order of a factor's levels. Of several columns, the first counts most. */
  readonly keys: Key[];
  /** Group g has the places from `offsets[g]` up to but not including `offsets[g + 1]`. */
  readonly offsets: Float64Array;
  /** Each row's place in a stable sort by key, or −1 if it has no key. Null if every row is in its place. */
  readonly places: Int32Array | null;
  /** The predictors, in the caller's order of rows, without the columns that `by` named. */
  readonly x: Table;
}

/** A row whose key is missing is refused, or with `"omit"` is in no group. */
export function readGroups(by: unknown, x: Table, missing: "error" | "omit" = "error"): Groups {
  const { columns, listed, x: rest } = readKeyColumns("by", by, x);
  const [first, ...others] = columns.map((column) => rankColumn(column, missing));
  const { keys, ranks } = listed
    ? others.reduce(subdivide, { ...first, keys: first.keys.map((level) => [level]) })
    : first;
  return { keys, ...sortRows(ranks, keys.length), x: rest };
}

/** The level that a cell of keys stands for. A date counts as its epoch milliseconds. */
export function asKey(value: unknown): Level | undefined {
  return asLevel(isDate(value) ? unwrap(value) : value);
}

/** The distinct keys in order, and for each row the position of its own, or −1. */
interface Ranked<K extends Key> {
  readonly keys: K[];
  readonly ranks: Int32Array;
}

function rankColumn({ table, col }: TableColumn, missing: "error" | "omit"): Ranked<Level> {
  const coded = codedKeys({ table, col });
  const { values, codes } = coded;
  // Code 0 is that of no row. The others follow the order in which they first occur.
  const isRefused = (value: unknown, code: number): boolean =>
    code > 0 && asLevel(value) === undefined && !(missing === "omit" && Number.isNaN(value));
  const refused = values.findIndex(isRefused);
  if (refused < 0) return rank(coded);
  const row = codes.indexOf(refused);
  const advice = Number.isNaN(values[refused])
    ? '. Use missing: "omit" to leave such rows out.'
    : "";
  throw new RangeError(
    `${table.label(row, col)} must be a string, a finite number, a boolean or a date, ` +
      `got ${show(table.cell(row, col))}${advice}`,
  );
}

function rank({ values, codes }: CodedColumn): Ranked<Level> {
  const levels = values.map(asLevel);
  const keys = mergeLevels(
    [],
    levels.filter((level) => level !== undefined),
  );
  return {
    keys,
    ranks: lookUp(new Int32Array(levels.map(positionsIn(keys))), new Int32Array(codes)),
  };
}

/** Replaces each index by its entry in a table. */
function lookUp(table: Int32Array, indices: Int32Array): Int32Array {
  for (let k = 0; k < indices.length; k++) indices[k] = table[indices[k]];
  return indices;
}

/** Splits each group by one more column. A pair of ranks is coded as one number, which sorts as the pair does. */
function subdivide(outer: Ranked<Level[]>, inner: Ranked<Level>): Ranked<Level[]> {
  const width = inner.keys.length;
  const pairs = new Float64Array(outer.ranks.length);
  for (let row = 0; row < pairs.length; row++) {
    const [i, j] = [outer.ranks[row], inner.ranks[row]];
    pairs[row] = i < 0 || j < 0 ? NaN : i * width + j;
  }
  const { keys, ranks } = rank(new CodedColumn(new Direct(pairs)).read(0, pairs.length));
  const split = (pair: number): Level[] => [
    ...outer.keys[Math.floor(pair / width)],
    inner.keys[pair % width],
  ];
  return { keys: (keys as number[]).map(split), ranks };
}

/** A counting sort. The ranks become the places. */
export function sortRows(ranks: Int32Array, groups: number): Pick<Groups, "offsets" | "places"> {
  // Rows without a key are counted in the first entry.
  const next = new Int32Array(groups + 1);
  let descents = 0;
  for (let row = 0, last = 0; row < ranks.length; last = ranks[row++]) {
    next[ranks[row] + 1]++;
    descents |= ranks[row] - last;
  }
  next[0] = 0;
  for (let g = 0; g < groups; g++) next[g + 1] += next[g];
  const offsets = new Float64Array(next);
  if (descents >= 0) return { offsets, places: null };
  for (let row = 0; row < ranks.length; row++) if (ranks[row] >= 0) ranks[row] = next[ranks[row]]++;
  return { offsets, places: ranks };
}
