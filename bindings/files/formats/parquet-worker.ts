// The program of a thread that decodes columns of Parquet row groups.

import { MessageChannel, parentPort, workerData } from "node:worker_threads";
import type { SchemaTree } from "hyparquet";
import { pages, type StoredColumn } from "./pages.js";

/** A buffer that is transferred to a closed port is freed at once. Left as garbage, they would pile up to 50 MB. */
const sink = new MessageChannel().port1;
sink.close();

/** Null for what the thread in charge must decode: values that are slow to send, or a damaged page. */
function typedPages(column: StoredColumn): ArrayBufferView[] | null {
  const pieces: ArrayBufferView[] = [];
  try {
    for (const piece of pages(workerData as SchemaTree, column)) {
      if (ArrayBuffer.isView(piece)) pieces.push(piece);
      else if (piece.length > 0) return null;
    }
  } catch {
    return null;
  }
  return pieces;
}

parentPort?.on("message", (column: StoredColumn) => {
  const pieces = typedPages(column);
  const buffers = new Set(pieces?.map(({ buffer }) => buffer as ArrayBuffer));
  parentPort?.postMessage(pieces, [...buffers]);
  const stored = column.bytes.buffer as ArrayBuffer;
  if (!buffers.has(stored)) sink.postMessage(null, [stored]);
});
