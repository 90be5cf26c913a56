// Some rows of a batch in another order, without a copy.

import type { Batch } from "./batch.js";
import { Table } from "./table.js";

export function pickRows({ x, y, weights, blocks }: Batch, rows: Int32Array): Batch {
  const pick = (table: Table | null): Table | null => table && new Picked(table, rows);
  return { x: new Picked(x, rows), y: pick(y), weights: pick(weights), blocks: pick(blocks) };
}

class Picked extends Table {
  constructor(
    private readonly whole: Table,
    private readonly picked: Int32Array,
  ) {
    super(whole.name, picked.length, whole.cols);
  }

  cell(row: number, col: number): unknown {
    return this.whole.cell(this.picked[row], col);
  }

  override label(row: number, col: number): string {
    return this.whole.label(this.picked[row], col);
  }
}
