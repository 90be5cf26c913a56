// The program of a thread that decodes columns of Parquet row groups.

import { parentPort, workerData } from "node:worker_threads";
import type { SchemaTree } from "hyparquet";
import { pages, type StoredColumn } from "./pages.js";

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
});
