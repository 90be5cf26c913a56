// Some rows of a batch, in another order.

import { TILE_ROWS } from "../core/panel.js";
import { heap, reserve, scoped, view } from "../core/workspace.js";
import type { Batch } from "./batch.js";
import { Table } from "./table.js";

/** @param known For each row of the batch its place in `order`, or −1, if the caller has that at hand. */
export function reorder(
  { x, y, weights, blocks }: Batch,
  order: Int32Array,
  known: Int32Array | null = null,
): Batch {
  const places = known ?? placesIn(order, x.rows);
  const own = (table: Table | null): Table | null => table && new Reordered(table, order, places);
  return {
    x: new Reordered(x, order, places),
    y: own(y),
    weights: own(weights),
    blocks: own(blocks),
  };
}

function placesIn(order: Int32Array, rows: number): Int32Array {
  const places = new Int32Array(rows).fill(-1);
  for (let place = 0; place < order.length; place++) places[order[place]] = place;
  return places;
}

/** Messages still name the caller's own rows. */
class Reordered extends Table {
  /** The columns that have been read as numbers. */
  private readonly sorted: Float64Array[] = [];

  constructor(
    private readonly whole: Table,
    private readonly order: Int32Array,
    private readonly places: Int32Array,
  ) {
    super(whole.name, order.length, whole.cols);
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
