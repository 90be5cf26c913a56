import { gather } from "../../../core/arrays.js";
import { sortRows } from "../../../data/groups.js";
import type { Coded } from "../cells.js";
import type { Rows } from "../observations.js";

/** The same positions in the order of the largest factor, in which a pass meets each of its levels only once. */
export function byLargest(factors: readonly Coded[], positions: Int32Array): Int32Array {
  const { codes, size } = factors.reduce((a, b) => (b.size > a.size ? b : a));
  const { places } = sortRows(gather(codes, positions), size);
  if (!places) return positions;
  const sorted = new Int32Array(positions.length);
  for (let i = 0; i < places.length; i++) sorted[places[i]] = positions[i];
  return sorted;
}

/** The levels that still occur keep their order, and close ranks. */
export interface Thinned extends Coded {
  /** For each former level its new code, or −1. */
  readonly renumbering: Int32Array;
}

function thinned(whole: Coded, positions: Int32Array): Thinned {
  const codes = gather(whole.codes, positions);
  const occurs = new Int32Array(whole.size);
  for (let i = 0; i < codes.length; i++) occurs[codes[i]] = 1;
  let size = 0;
  const renumbering = occurs.map((own) => (own ? size++ : -1));
  for (let i = 0; i < codes.length; i++) codes[i] = renumbering[codes[i]];
  return { codes, size, renumbering };
}

export interface Subset extends Rows {
  readonly factors: readonly Thinned[];
}

/** A copy of the rows at some positions. */
export function subset(rows: Rows, positions: Int32Array): Subset {
  const factors = rows.factors.map((own) => thinned(own, positions));
  return {
    x: rows.x.map(
      (column) =>
        factors[rows.factors.findIndex(({ codes }) => codes === column)]?.codes ??
        gather(column, positions),
    ),
    factors,
    y: rows.y.map((column) => gather(column, positions)),
    weights: rows.weights && gather(rows.weights, positions),
    offsets: rows.offsets && gather(rows.offsets, positions),
    clusters: rows.clusters.map((own) => thinned(own, positions)),
  };
}
