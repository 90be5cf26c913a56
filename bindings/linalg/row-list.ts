// Some rows of a problem, held outside the workspace by their non-zeros.

/** The fields of a row. Its values follow them, and then the column of each value. */
export const ID = 0;
export const PRIORITY = 1;
/** 1 for a row that counts as above a fit, and −1 for one below. */
export const SIDE = 2;
export const WEIGHT = 3;
export const RESPONSE = 4;
export const VALUES = 5;

import { select } from "../core/select.js";

export interface RowList {
  /** How many values each row has. */
  readonly width: number;
  /** Row after row. */
  readonly records: Float64Array;
}

export const recordLength = (width: number): number => VALUES + 2 * width;

export const lengthOf = ({ width, records }: RowList): number =>
  records.length / recordLength(width);

/** One field of every row. */
export function fieldOf(list: RowList, field: number): Float64Array {
  const { records } = list;
  const step = recordLength(list.width);
  const values = new Float64Array(lengthOf(list));
  for (let i = 0; i < values.length; i++) values[i] = records[i * step + field];
  return values;
}

export function joinLists(first: RowList, second: RowList): RowList {
  const records = new Float64Array(first.records.length + second.records.length);
  records.set(first.records);
  records.set(second.records, first.records.length);
  return { width: first.width, records };
}

/** The rows that pass a test, which is given where each record starts. They are moved up in place. */
export function retain({ width, records }: RowList, test: (at: number) => boolean): RowList {
  const step = recordLength(width);
  let end = 0;
  for (let at = 0; at < records.length; at += step) {
    if (!test(at)) continue;
    if (end < at) for (let k = 0; k < step; k++) records[end + k] = records[at + k];
    end += step;
  }
  return { width, records: records.subarray(0, end) };
}

/** The same for so many rows of the lowest priority, the earliest among equals. `evict` is shown the others. */
export function retainLowest(list: RowList, count: number, evict?: (at: number) => void): RowList {
  if (lengthOf(list) <= count) return list;
  const priorities = fieldOf(list, PRIORITY);
  const cutoff = select(priorities, count - 1);
  let equals = 0;
  for (let i = 0; i < count; i++) if (priorities[i] === cutoff) equals++;
  return retain(list, (at) => {
    const priority = list.records[at + PRIORITY];
    if (priority < cutoff || (priority === cutoff && equals-- > 0)) return true;
    evict?.(at);
    return false;
  });
}

/** sums += factor·a, for the row a whose record starts at some place. */
export function addRow(
  { width, records }: RowList,
  at: number,
  factor: number,
  sums: Float64Array,
): void {
  for (let k = at + VALUES, end = k + width; k < end; k++)
    sums[records[k + width]] += factor * records[k];
}

/** A number between 0 and 1 that follows no pattern in k. */
export function noise(k: number): number {
  let z = Math.imul(k + 1, 0x9e3779b1);
  z = Math.imul(z ^ (z >>> 16), 0x21f0aaad);
  z = Math.imul(z ^ (z >>> 15), 0x735a2d97);
  return (((z ^ (z >>> 15)) >>> 0) + 0.5) / 2 ** 32;
}
