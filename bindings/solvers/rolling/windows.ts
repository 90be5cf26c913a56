// Which rows each window holds.

import { show } from "../../core/errors.js";

/** Window k ends at the caller's row `rows[k]`, and holds the observations from `starts[k]` up to but not including `ends[k]`. */
export interface Windows {
  readonly rows: Int32Array;
  readonly starts: Int32Array;
  readonly ends: Int32Array;
}

export function someWindows({ rows, starts, ends }: Windows, from: number, to: number): Windows {
  return {
    rows: rows.subarray(from, to),
    starts: starts.subarray(from, to),
    ends: ends.subarray(from, to),
  };
}

/**
 * Flags each window whose least or greatest value differs from that of the one before, or that has no row of it.
 * So the rows from one flag to the next have the range of each of their windows.
 *
 * @param values They start with the first window.
 */
export function markNewRanges(
  values: Float64Array,
  { starts, ends }: Windows,
  flags: Uint8Array,
): void {
  // The last rows that have the extremes, and the first that has not been seen.
  let [least, most, next] = [0, 0, 0];
  for (let k = 0; k < starts.length; k++) {
    const start = starts[k] - starts[0];
    const [low, high] = [values[least], values[most]];
    if (start >= next) flags[k] = 1;
    if (least < start || most < start) least = most = next = start;
    for (const end = ends[k] - starts[0]; next < end; next++) {
      if (values[next] <= values[least]) least = next;
      if (values[next] >= values[most]) most = next;
    }
    if (values[least] !== low || values[most] !== high) flags[k] = 1;
  }
}

export interface Extent {
  /** In rows, or in the units of the times if there are any. It may be infinite. */
  readonly span: number;
  readonly times: Float64Array | null;
  /** How many rows fill a window of infinite span. */
  readonly least: number;
}

/**
 * The windows that are full, group after group, and unless all rows count, the place of each that does.
 *
 * @param order The caller's row in each place, or null if they are the same.
 * @param observed For each place whether its row counts, or null if all do. One that does not still has a place in a window.
 */
export function layWindows(
  offsets: Float64Array,
  order: Int32Array | null,
  { span, times, least }: Extent,
  observed: Uint8Array | null,
): { windows: Windows; observations: Int32Array } {
  const n = offsets[offsets.length - 1];
  const [rows, starts, ends] = [new Int32Array(n), new Int32Array(n), new Int32Array(n)];
  const observations = new Int32Array(observed ? n : 0);
  const filling = span === Infinity ? least : span;
  let count = 0;
  let end = 0;
  for (let g = 0; g + 1 < offsets.length; g++) {
    const first = offsets[g] | 0;
    // The oldest place in the window, and how many observations come before it.
    let oldest = first;
    let start = end;
    for (let i = first, stop = offsets[g + 1] | 0; i < stop; i++) {
      const row = order ? order[i] : i;
      if (times && i > first) checkOrder(times, order ? order[i - 1] : i - 1, row);
      if (!observed) end++;
      else if (observed[i]) observations[end++] = i;
      for (; oldest < i; oldest++) {
        const old = order ? order[oldest] : oldest;
        if ((times ? times[row] - times[old] : i - oldest) < span) break;
        start += observed ? observed[oldest] : 1;
      }
      // Nothing is known of the time before the first row, so a span is full once that row has left it.
      if (times && span < Infinity ? oldest === first : i - first + 1 < filling) continue;
      rows[count] = row;
      starts[count] = start;
      ends[count++] = end;
    }
  }
  return {
    windows: someWindows({ rows, starts, ends }, 0, count),
    observations: observations.subarray(0, end),
  };
}

function checkOrder(times: Float64Array, before: number, row: number): void {
  if (times[row] >= times[before]) return;
  throw new RangeError(
    `time must not decrease, but time[${row}] is ${show(times[row])} and time[${before}] is ` +
      `${show(times[before])}. Sort the rows by time.`,
  );
}
