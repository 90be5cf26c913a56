// The rows that count, in the order that windows meet them.

import { scoped } from "../../core/workspace.js";
import type { Batch } from "../../data/batch.js";
import { Table } from "../../data/table.js";
import type { Design } from "../../design/design.js";
import { Reader } from "../../passes/tiles/reader.js";

/** Refuses bad input as `fit` would. Returns for each row whether it is an observation, or null if all are. */
export function findObserved(design: Design, batch: Batch): Uint8Array | null {
  return scoped(() => {
    const reader = new Reader(design, batch);
    const { tile } = reader;
    const observed = new Uint8Array(batch.x.rows);
    const { observations } = reader.each((rows) => {
      if (!tile.dropped) observed.fill(1, tile.start, tile.start + rows);
      else for (let i = 0; i < rows; i++) observed[tile.position(i)] = 1;
    });
    return observations < observed.length ? observed : null;
  });
}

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
