import { scoped } from "../core/workspace.js";
import type { Batch } from "../data/batch.js";
import type { Design } from "../design/design.js";
import { Reader } from "./tiles/reader.js";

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
