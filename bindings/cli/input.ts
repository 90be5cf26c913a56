import type { Dialect, FileOptions, FileSource } from "../files/node.js";
import { SingleBar } from "./libraries.js";

export interface FileFlags extends Dialect {
  readonly sheet?: string;
}

export function sourcesOf(paths: readonly string[]): FileSource[] {
  if (paths.filter((path) => path === "-").length > 1)
    throw new Error("standard input can be read only once");
  return paths.map((path) => (path === "-" ? process.stdin : path));
}

/** Calls `use` with the options for reading files. If `progress` allows, a terminal is shown how far that has got. */
export async function withProgress<T>(
  flags: FileFlags,
  progress: boolean,
  use: (options: FileOptions) => Promise<T>,
): Promise<T> {
  if (flags.thousands !== undefined && flags.thousands === (flags.decimal ?? "."))
    throw new Error(`--thousands ${flags.thousands} needs another --decimal mark`);
  if (!(progress && process.stderr.isTTY)) return use(flags);

  let bar: SingleBar | undefined;
  const onProgress: FileOptions["onProgress"] = ({ bytes, totalBytes }) => {
    const payload = { megabytes: ((totalBytes || bytes) / 1e6).toFixed(0) };
    if (!bar) {
      const format = totalBytes ? "{bar} {percentage}% of {megabytes} MB" : "{megabytes} MB read";
      bar = new SingleBar({ format, clearOnComplete: true, linewrap: true });
      bar.start(totalBytes || Infinity, 0, payload);
    }
    bar.update(bytes, payload);
  };
  try {
    return await use({ ...flags, onProgress });
  } finally {
    bar?.stop();
  }
}
