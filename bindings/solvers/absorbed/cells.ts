import { sortRows } from "../../data/groups.js";

/** A factor's level for each observation, counted from 0. Every level occurs. */
export interface Coded {
  readonly codes: Int32Array;
  readonly size: number;
}

/**
 * Where each factor's levels start in a table of them all. The largest factor is the one to
 * eliminate, and comes last.
 */
export function offsetsOf(sizes: readonly number[]): number[] {
  const largest = sizes.indexOf(Math.max(...sizes));
  let end = 0;
  const offsets = sizes.map((size, f) => (f === largest ? 0 : (end += size) - size));
  offsets[largest] = end;
  return offsets;
}

/** The combinations of levels that occur. They are all that a projection needs of the rows, whatever the weights. */
export class Cells {
  /** Level g of the largest factor has the cells from `starts[g]` up to but not including `starts[g + 1]`. */
  readonly starts: Int32Array;
  /** How many other factors there are, and how many levels they have in all. */
  readonly others: number;
  readonly size: number;
  /** For each cell, its levels of those, as rows of a table. */
  readonly levels: Int32Array;
  /** Each observation's place in the order of the largest factor, or null if that is theirs, and the cell at each place. */
  private readonly places: Int32Array | null;
  private readonly cells: Int32Array;

  constructor(factors: readonly Coded[]) {
    const offsets = offsetsOf(factors.map(({ size }) => size));
    const size = (this.size = Math.max(...offsets));
    const { codes, size: groups } = factors[offsets.indexOf(size)];
    const others = (this.others = factors.length - 1);
    const sorted = sortRows(codes.slice(), groups);
    const places = (this.places = sorted.places);
    const levels = new Int32Array(codes.length * others);
    for (let f = 0, k = 0; k < others; f++)
      if (offsets[f] < size)
        interleave(factors[f].codes, offsets[f], places, others, levels.subarray(k++));
    this.starts = new Int32Array(sorted.offsets);
    this.cells = new Int32Array(codes.length);
    merge(others, levels, this.starts, this.cells);
    this.levels = levels.subarray(0, this.starts[groups] * others);
  }

  /** Adds up each cell's weight, given those of the observations unless they are all 1. Each is multiplied by the scale twice. */
  weigh(weights: Float64Array | null, scale: number, sums: Float64Array): void {
    const { places, cells } = this;
    for (let i = 0; i < cells.length; i++) {
      if (weights) sums[cells[places ? places[i] : i]] += weights[i] * scale * scale;
      else sums[cells[i]] += scale * scale;
    }
  }
}

function interleave(
  codes: Int32Array,
  offset: number,
  places: Int32Array | null,
  step: number,
  out: Int32Array,
): void {
  for (let i = 0; i < codes.length; i++) out[(places ? places[i] : i) * step] = codes[i] + offset;
}

/**
 * Turns the levels and starts of rows into those of cells. A row joins the latest cell of its group that its levels
 * hash to, if that has them all. A repeat that is missed costs only time.
 */
function merge(others: number, levels: Int32Array, starts: Int32Array, cells: Int32Array): void {
  const latest = new Int32Array(2 ** 12).fill(-1);
  for (let g = 1, i = 0, count = 0; g < starts.length; starts[g++] = count) {
    for (const first = count, end = starts[g]; i < end; i++) {
      let hash = 0;
      for (let k = 0; k < others; k++)
        hash = Math.imul(hash + (levels[count * others + k] = levels[i * others + k]), 0x9e3779b1);
      const cell = latest[(hash >>>= 20)];
      let same = cell >= first;
      for (let k = 0; same && k < others; k++)
        same = levels[cell * others + k] === levels[i * others + k];
      cells[i] = same ? cell : (latest[hash] = count++);
    }
  }
}
