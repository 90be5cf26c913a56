import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { openTable } from "./csv/open.js";
import { openSources, sizeOfSources } from "./open.js";
import { openPath, sizeOfPath } from "./paths.js";
import type { Platform } from "./platform.js";
import type { FileSource } from "./source.js";
import type { FileOptions, Table } from "./table.js";

export * from "./index.js";

const platform: Platform = {
  openPath,
  sizeOfPath,
  async *gunzip(chunks) {
    // An error reaches us through the last stream.
    yield* pipeline(Readable.from(chunks), createGunzip({ chunkSize: 2 ** 16 }), () => {});
  },
  openText: (chunks, options) => openTable(chunks, options),
};

/** Opens one or more files as one table. Each one's format is known by its content. */
export function openFiles(
  sources: FileSource | readonly FileSource[],
  options: FileOptions = {},
): Promise<Table> {
  return openSources(platform, sources, options);
}

/** @internal Whether all of them can be opened a second time. */
export async function isRereadable(sources: FileSource | readonly FileSource[]): Promise<boolean> {
  return (await sizeOfSources(platform, sources)) !== undefined;
}
