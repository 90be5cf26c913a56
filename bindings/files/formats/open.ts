// Opens one file of any format. A format's library is loaded when the first such file is met.

import { TableError } from "../errors.js";
import type { Platform } from "../platform.js";
import type { FileOptions, Table } from "../table.js";
import { ByteReader, type Content, damaged } from "./content.js";
import { detect, HEAD } from "./detect.js";
import { type TypedFile, TypedTable } from "./typed.js";

const TYPED: Record<string, (content: Content) => Promise<TypedFile>> = {
  arrowFile: async (content) => (await import("./arrow.js")).openArrowFile(content),
  arrowStream: async (content) => (await import("./arrow.js")).openArrowStream(content),
  array: async (content) => (await import("./records.js")).openArray(content),
  lines: async (content) => (await import("./records.js")).openLines(content),
};

/** Whoever made the content closes it. */
export async function openContent(
  platform: Platform,
  stored: Content,
  options: FileOptions,
  unpacked = false,
): Promise<Table> {
  const reader = new ByteReader(stored.chunks);
  const head = await reader.take(HEAD);
  const content = { ...stored, chunks: reader.after(head) };
  const format = detect(head);
  if (format === undefined) return platform.openText(content.chunks, options);
  if (format === "zip")
    return (await import("./workbook.js")).openWorkbook(content, options, platform.openText);
  if (format === "parquet") {
    const file = await (await import("./parquet.js")).openParquet(content, platform);
    return Object.assign(new TypedTable(file, options), { close: file.close });
  }
  if (format !== "gzip") return new TypedTable(await TYPED[format](content), options);

  if (unpacked) throw new TableError("the file is compressed twice. Unpack it first.");
  async function* chunks(): AsyncGenerator<Uint8Array, void> {
    try {
      yield* platform.gunzip(content.chunks);
    } catch (error) {
      throw damaged("gzip file", error);
    }
  }
  return openContent(platform, { chunks: chunks(), report: async () => {} }, options, true);
}
