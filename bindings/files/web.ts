import type { Fit } from "../index.js";
import { openTable } from "./csv/open.js";
import { type FileFitOptions, fitSources } from "./fit.js";
import { openSources } from "./open.js";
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

/** Fits columns of one or more files. Unless they can be read only once, that has the accuracy and the bases of `fit`. */
export async function fitFiles(
  sources: FileSource | readonly FileSource[],
  options: FileFitOptions,
): Promise<Fit> {
  return (await fitSources(platform, sources, options)).fit;
}
