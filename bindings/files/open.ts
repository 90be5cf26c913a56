import type { Platform } from "./platform.js";
import { type FileSource, listSources, openObject, seekableOf } from "./source.js";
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
  const [source, ...others] = listSources(sources);
  if (others.length > 0) throw new RangeError("only one file can be opened");
  const file = typeof source === "string" ? await platform.openPath(source) : openObject(source);
  async function* chunks(): AsyncGenerator<Uint8Array, void> {
    try {
      yield* file.chunks;
    } finally {
      await file.close();
    }
  }
  return platform.openText(chunks(), options);
}
