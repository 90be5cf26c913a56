import type { CellList } from "../../core/level-ops.js";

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
export class Cells implements CellList {
  readonly starts: Int32Array;
  readonly others: number;
  readonly levels: Int32Array;
  readonly size: number;
  /** Each observation's place once they are sorted, and the cell at each place. */
  private readonly places: Int32Array;
  private readonly cells: Int32Array;

  constructor(factors: readonly Coded[]) {
    const offsets = offsetsOf(factors.map(({ size }) => size));
    const size = (this.size = Math.max(...offsets));
    const { codes, size: groups } = factors[offsets.indexOf(size)];
    const n = codes.length;
    const others = (this.others = factors.length - 1);

    // A counting sort, which leaves the end of each group where its start was.
    const ends = new Int32Array(groups + 1);
    const places = (this.places = new Int32Array(n));
    const levels = new Int32Array(n * others);
    for (let i = 0; i < n; i++) ends[codes[i] + 1]++;
    for (let g = 0; g < groups; g++) ends[g + 1] += ends[g];
    for (let i = 0; i < n; i++) places[i] = ends[codes[i]]++;
    for (let f = 0, k = 0; k < others; f++) {
      const [own, offset] = [factors[f].codes, offsets[f]];
      if (offset === size) continue;
      for (let i = 0; i < n; i++) levels[places[i] * others + k] = own[i] + offset;
      k++;
    }

    // A row joins the latest cell that its levels hash to, if that has them all. Any repeat that is missed costs only time.
    const starts = (this.starts = new Int32Array(groups + 1));
    const cells = (this.cells = new Int32Array(n));
    const latest = new Int32Array(2 ** 12).fill(-1);
    let count = 0;
    for (let g = 0, i = 0; g < groups; starts[++g] = count) {
      for (const start = count, end = ends[g]; i < end; i++) {
        let hash = 0;
        for (let k = 0; k < others; k++)
          hash = Math.imul(
            hash + (levels[count * others + k] = levels[i * others + k]),
            0x9e3779b1,
          );
        const cell = latest[(hash >>>= 20)];
        let same = cell >= start;
        for (let k = 0; same && k < others; k++)
          same = levels[cell * others + k] === levels[i * others + k];
        cells[i] = same ? cell : (latest[hash] = count++);
      }
    }
    this.levels = levels.subarray(0, count * others);
  }

  /** Each cell's weight, given those of the observations unless they are all 1. */
  weigh(weights: Float64Array | null): Float64Array {
    const { starts, places, cells } = this;
    const sums = new Float64Array(starts[starts.length - 1]);
    if (weights) for (let i = 0; i < cells.length; i++) sums[cells[places[i]]] += weights[i];
    else for (let i = 0; i < cells.length; i++) sums[cells[i]]++;
    return sums;
  }
}
