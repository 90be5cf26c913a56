// Some rows of a batch, in another order.

import { TILE_ROWS } from "../core/panel.js";
import { heap, reserve, scoped, view } from "../core/workspace.js";
import type { Batch } from "./batch.js";
import { Table } from "./table.js";

/** @param places For each row of the batch, its place among the new `rows`, or −1. */
export function reorder(
  { x, y, weights, blocks, extras = null, abscissa = null }: Batch,
  places: Int32Array,
  rows: number,
): Batch {
  const own = (table: Table | null): Table | null => table && new Reordered(table, places, rows);
  return {
    x: new Reordered(x, places, rows),
    y: own(y),
    weights: own(weights),
    blocks: own(blocks),
    extras: own(extras),
    abscissa: own(abscissa),
  };
}

/** Where in a list each integer below `length` stands, or −1. It takes places to the rows in them, and back. */
export function inverseList(list: Int32Array, length: number): Int32Array {
  const inverse = new Int32Array(length).fill(-1);
  for (let k = 0; k < list.length; k++) if (list[k] >= 0) inverse[list[k]] = k;
  return inverse;
}

/** Messages still name the caller's own rows. */
class Reordered extends Table {
  /** The columns that have been read as numbers. */
  private readonly sorted: Float64Array[] = [];
  private inverse: Int32Array | undefined;

  constructor(
    private readonly whole: Table,
    private readonly places: Int32Array,
    rows: number,
  ) {
    super(whole.name, rows, whole.cols);
  }

  /** The row in each place, which copying does without. */
  private get order(): Int32Array {
    return (this.inverse ??= inverseList(this.places, this.rows));
  }

  override copyColumn(col: number, start: number, n: number, address: number): void {
    const values = (this.sorted[col] ??= this.sort(col));
    heap.set(values.subarray(start, start + n), address >>> 3);
  }

  /** Writing to one place for each group misses the cache far less often than reading from anywhere. */
  private sort(col: number): Float64Array {
    const { whole, cols } = this;
    const sorted = new Float64Array(this.rows);
    scoped(() => {
      const staged = reserve(TILE_ROWS);
      for (let start = 0; start < whole.rows; start += TILE_ROWS) {
        const places = this.places.subarray(start, start + TILE_ROWS);
        const runs = cols > 1 ? whole.runs(start, places.length) : null;
        if (runs?.length === 1) scatter(runs[0], col, cols, places, sorted);
        else {
          whole.copyColumn(col, start, places.length, staged);
          scatter(view(staged, places.length), 0, 1, places, sorted);
        }
      }
    });
    return sorted;
  }

  cell(row: number, col: number): unknown {
    return this.whole.cell(this.order[row], col);
  }

  override origin(row: number): number {
    return this.whole.origin(this.order[row]);
  }

  override label(row: number, col: number): string {
    return this.whole.label(this.order[row], col);
  }

  override expectation(col: number): string {
    return this.whole.expectation(col);
  }

  override holdsDates(col: number): boolean {
    return this.whole.holdsDates(col);
  }

  override roundingOf(col: number): number | undefined {
    return this.whole.roundingOf(col);
  }

  override get rounded(): boolean {
    return this.whole.rounded;
  }
}

function scatter(
  values: Float64Array,
  from: number,
  step: number,
  places: Int32Array,
  out: Float64Array,
): void {
  for (let i = 0; i < places.length; i++, from += step)
    if (places[i] >= 0) out[places[i]] = values[from];
}
