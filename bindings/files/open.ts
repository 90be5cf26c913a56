import { checkMarkers } from "./dialect.js";
import { JoinedTable } from "./joined.js";
import type { Platform } from "./platform.js";
import { Sequence } from "./sequence.js";
import { abandon, type FileSource, listSources, seekableOf } from "./source.js";
import type { FileOptions, Table } from "./table.js";

/** Undefined if any is a stream or a pipe. */
export async function sizeOfSources(
  platform: Platform,
  sources: FileSource | readonly FileSource[],
): Promise<number | undefined> {
  let total = 0;
  for (const source of listSources(sources)) {
    const size =
      typeof source === "string" ? await platform.sizeOfPath(source) : seekableOf(source)?.size;
    total += size ?? NaN;
  }
  return Number.isNaN(total) ? undefined : total;
}

export async function openSources(
  platform: Platform,
  sources: FileSource | readonly FileSource[],
  options: FileOptions,
): Promise<Table> {
  const list = listSources(sources);
  // A path that is mistyped fails now, and not after the files before it have been read.
  const totalBytes = await sizeOfSources(platform, list).catch(async (error) => {
    await Promise.all(list.map(abandon));
    throw error;
  });
  const files = new Sequence(platform, list, totalBytes, options.onProgress);
  try {
    checkMarkers(options);
    return new JoinedTable(files, (await files.next(options)) as Table, options);
  } catch (error) {
    const explained = files.explain(error);
    await files.close();
    throw explained;
  }
}
