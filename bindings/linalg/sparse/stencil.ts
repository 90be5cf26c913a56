import type { DDPanel } from "../../core/dd-panel.js";
import type { Panel } from "../../core/panel.js";
import type { Starts } from "../../core/sparse-ops.js";

/**
 * Some columns, among which a row has non-zeros only at fixed `offsets` from a start of its own: four for
 * cubic splines, and one for a factor. A dense stencil has all its offsets, and every start zero.
 * It reads one tile, and lasts for one scope.
 */
export interface Stencil {
  readonly offsets: readonly number[];
  /** The column at each start plus offset, or −1 for a value that belongs to none. */
  readonly columns: Int32Array;
  readonly starts: Starts;
  /** Writes the starts, and the values at each offset, each row times its entry of `roots` if there are any. */
  evaluate(rows: number, roots: number | null, out: Panel): void;
  evaluateDD(rows: number, out: DDPanel): void;
}

/** How many different starts it can have. */
export function placesOf({ offsets, columns }: Stencil): number {
  return columns.length - offsets[offsets.length - 1];
}

export const isDense = (stencil: Stencil): boolean => placesOf(stencil) === 1;

/** The same values for other columns. */
export function renumbered(stencil: Stencil, columnOf: (column: number) => number): Stencil {
  return { ...stencil, columns: stencil.columns.map((k) => (k < 0 ? k : columnOf(k))) };
}

/** A vector's entry for each of a stencil's places. */
export function entriesFor({ columns }: Stencil, x: ArrayLike<number>): Float64Array {
  const entries = new Float64Array(columns.length);
  for (let k = 0; k < columns.length; k++) entries[k] = columns[k] < 0 ? 0 : x[columns[k]];
  return entries;
}
