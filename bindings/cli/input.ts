import { open } from "node:fs/promises";
import { SingleBar } from "cli-progress";
import {
  type Cells,
  type ColumnRequest,
  type Dialect,
  openTable,
  type TextTable,
} from "../files/csv/index.js";

/** What the system said, in words. */
export function fileError(verb: string, path: string, error: unknown): Error {
  const { code, message } = error as NodeJS.ErrnoException;
  const reasons: Record<string, string> = {
    ENOENT: "there is no such file or folder",
    EISDIR: "it is a folder",
    EACCES: "permission is denied",
  };
  return new Error(`cannot ${verb} ${path}: ${reasons[code ?? ""] ?? message}`);
}

/** The bytes of a file or of standard input. A terminal is shown how far they have got, if `progress` allows. */
async function* bytesOf(path: string, progress: boolean): AsyncGenerator<Uint8Array> {
  let bar: SingleBar | undefined;
  try {
    const file = path === "-" ? null : await open(path);
    const size = (await file?.stat())?.size ?? 0;
    if (progress && process.stderr.isTTY) {
      const format = size > 0 ? "{bar} {percentage}% of {megabytes} MB" : "{megabytes} MB read";
      bar = new SingleBar({ format, clearOnComplete: true, linewrap: true });
      bar.start(size || Infinity, 0, { megabytes: (size / 1e6).toFixed(0) });
    }
    let read = 0;
    for await (const chunk of file?.createReadStream() ?? process.stdin) {
      read += chunk.length;
      bar?.update(read, { megabytes: ((size || read) / 1e6).toFixed(0) });
      yield chunk;
    }
  } catch (error) {
    throw fileError("read", path, error);
  } finally {
    bar?.stop();
  }
}

/** Calls `use` with some columns of a file as they are read, and closes the file afterwards. */
export async function withColumns<T>(
  path: string,
  requests: readonly ColumnRequest[],
  options: Dialect & { readonly progress: boolean },
  use: (batches: AsyncIterable<Cells>, table: TextTable) => Promise<T>,
): Promise<T> {
  if (options.thousands !== undefined && options.thousands === (options.decimal ?? ".")) {
    throw new Error(`--thousands ${options.thousands} needs another --decimal mark`);
  }
  const bytes = bytesOf(path, options.progress);
  try {
    const table = await openTable(bytes, { ...options, expect: requests.map(({ name }) => name) });
    return await use(table.read(requests), table);
  } finally {
    await bytes.return(undefined);
  }
}

/** Some of a batch's columns by name. */
export function named<T>(names: readonly string[], columns: readonly T[]): Record<string, T> {
  return Object.fromEntries(names.map((name, k) => [name, columns[k]]));
}
