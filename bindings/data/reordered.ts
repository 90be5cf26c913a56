// The rows of a batch, sorted into their groups.

import { TILE_ROWS } from "../core/panel.js";
import { heap, reserve, scoped, view } from "../core/workspace.js";
import type { Batch } from "./batch.js";
import { Table } from "./table.js";

/** Which rows there are, and for each of the caller's its place among them, or −1. */
export interface Permutation {
  readonly order: Int32Array;
  readonly places: Int32Array;
}

export function reorder({ x, y, weights, blocks }: Batch, permutation: Permutation): Batch {
  const own = (table: Table | null): Table | null => table && new Reordered(table, permutation);
  return {
    x: new Reordered(x, permutation),
    y: own(y),
    weights: own(weights),
    blocks: own(blocks),
  };
}

/** Messages still name the caller's own rows. */
class Reordered extends Table {
  /** The columns that have been read as numbers. */
  private readonly sorted: Float64Array[] = [];

  constructor(
    private readonly whole: Table,
    private readonly permutation: Permutation,
  ) {
    super(whole.name, permutation.order.length, whole.cols);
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
        const places = this.permutation.places.subarray(start, start + TILE_ROWS);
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
    return this.whole.cell(this.permutation.order[row], col);
  }

  override origin(row: number): number {
    return this.permutation.order[row];
  }

  override label(row: number, col: number): string {
    return this.whole.label(this.origin(row), col);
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
