// Opens the visitor's files. A table can be read once, so every use opens them again.

import { openFiles, type Table } from "gramfit/files";
import type { Source } from "../protocol.js";
import type { Job } from "./job.js";

export function openSource(
  { files, reading }: Source,
  job: Job,
  doing = "Reading the file",
): Promise<Table> {
  return openFiles(files, {
    ...reading,
    onProgress: ({ bytes, totalBytes = bytes }) => job.step(doing, bytes / totalBytes),
  });
}

/** The columns that can be asked for by name. */
export const namesIn = ({ names, nested }: Table): string[] =>
  [...new Set(names)].filter((name) => name && !nested.includes(name));

export const keyOf = ({ id, reading }: Source): string => JSON.stringify([id, reading]);
