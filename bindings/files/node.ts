import { fitterOn } from "./fit.js";
import { platform } from "./node-platform.js";
import { openSources } from "./open.js";
import type { FileFitter } from "./options.js";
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

export const fitFiles: FileFitter = /* @__PURE__ */ fitterOn(platform);
