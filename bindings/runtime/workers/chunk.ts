// Prepares some rows of a batch for a worker.

import { tabulate } from "../../core/numbers.js";
import { Panel } from "../../core/panel.js";
import { scoped } from "../../core/workspace.js";
import type { Batch } from "../../data/batch.js";
import { Selection } from "../../data/selection.js";
import type { Table } from "../../data/table.js";
import type { Job, Slice } from "./protocol.js";

export type Chunk = Omit<Job, "order">;

/** A page that is not isolated can come by shared memory, but may not send it. */
function isShared({ buffer }: Float64Array): boolean {
  return (
    Object.prototype.toString.call(buffer) === "[object SharedArrayBuffer]" &&
    globalThis.crossOriginIsolated !== false
  );
}

export function columnsIn({ x, y, weights, blocks, extras, abscissa }: Batch): number {
  return [x, y, weights, blocks, extras, abscissa].reduce(
    (sum, table) => sum + (table?.cols ?? 0),
    0,
  );
}

/** Lends the rows that lie in shared memory, and copies the others into `spare` or a larger buffer. */
export function makeChunk(batch: Batch, start: number, rows: number, spare: ArrayBuffer): Chunk {
  let buffer = spare;
  let used = 0;
  const copy = (values: Float64Array): Float64Array => {
    const bytes = 8 * rows * columnsIn(batch);
    if (buffer.byteLength < bytes) buffer = new ArrayBuffer(bytes);
    const run = new Float64Array(buffer, 8 * used, values.length);
    run.set(values);
    used += values.length;
    return run;
  };
  const convert = (table: Table): Float64Array[] =>
    scoped(() => {
      const panel = Panel.allocate(table.cols, rows);
      table.copy(start, rows, panel);
      return tabulate(table.cols, (k) => copy(panel.view(k)));
    });
  const slice = (table: Table): Slice => ({
    cols: table.cols,
    runs:
      table.runs(start, rows)?.map((run) => (isShared(run) ? run : copy(run))) ?? convert(table),
  });

  // Picking columns is a copy, so shared ones are left for the worker to pick.
  const whole =
    batch.x instanceof Selection && batch.x.whole.runs(start, rows)?.every(isShared)
      ? batch.x.whole
      : null;
  const x = slice(whole ?? batch.x);
  const [y, weights, blocks, extras, abscissa] = [
    batch.y,
    batch.weights,
    batch.blocks,
    batch.extras ?? null,
    batch.abscissa ?? null,
  ].map((table) => table && slice(table));
  return { rows, selected: !whole, x, y, weights, blocks, extras, abscissa, buffer };
}
