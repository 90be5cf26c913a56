import type { Fit } from "../index.js";
import { type FileFitOptions, fitSources } from "./fit.js";
import { platform } from "./node-platform.js";
import { openSources } from "./open.js";
import type { FileSource } from "./source.js";
import type { FileOptions, Table } from "./table.js";

export * from "./index.js";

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
