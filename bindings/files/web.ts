import { openTable } from "./csv/open.js";
import { fitterOn } from "./fit.js";
import { openSources } from "./open.js";
import type { FileFitter } from "./options.js";
import type { Platform } from "./platform.js";
import type { FileSource } from "./source.js";
import type { FileOptions, Table } from "./table.js";

export * from "./index.js";

function refusePath(): never {
  throw new TypeError("a path can be opened only in Node. Pass a File, a Blob or bytes.");
}

const platform: Platform = {
  openPath: refusePath,
  sizeOfPath: refusePath,
  async *gunzip(chunks) {
    yield* (await import("./formats/gzip.js")).gunzip(chunks);
  },
  openText: openTable,
};

/** Opens one or more files as one table. Each one's format is known by its content. */
export function openFiles(
  sources: FileSource | readonly FileSource[],
  options: FileOptions = {},
): Promise<Table> {
  return openSources(platform, sources, options);
}

export const fitFiles: FileFitter = /* @__PURE__ */ fitterOn(platform);
