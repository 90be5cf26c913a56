// Files on disk, in Node.

import { open, stat } from "node:fs/promises";
import type { OpenFile } from "./source.js";

const CHUNK = 2 ** 19;

const REASONS: Record<string, string> = {
  ENOENT: "there is no such file or folder",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
};

/** What the system said, in words. */
export function fileError(verb: string, path: string, error: unknown): Error {
  const { code, message } = error as NodeJS.ErrnoException;
  return new Error(`cannot ${verb} ${path}: ${REASONS[code ?? ""] ?? message}`, { cause: error });
}

const unreadable =
  (path: string) =>
  (error: unknown): never => {
    throw fileError("read", path, error);
  };

export async function sizeOfPath(path: string): Promise<number | undefined> {
  const status = await stat(path).catch(unreadable(path));
  if (status.isDirectory()) throw fileError("read", path, { code: "EISDIR" });
  return status.isFile() ? status.size : undefined;
}

export async function openPath(path: string): Promise<OpenFile> {
  const size = await sizeOfPath(path);
  const file = await open(path).catch(unreadable(path));
  async function* stream(): AsyncGenerator<Uint8Array, void> {
    for (;;) {
      const { buffer, bytesRead } = await file
        .read(Buffer.allocUnsafe(CHUNK), 0, CHUNK, null)
        .catch(unreadable(path));
      if (bytesRead === 0) return;
      yield buffer.subarray(0, bytesRead);
    }
  }
  async function read(start: number, end: number): Promise<Uint8Array> {
    const bytes = new Uint8Array(Math.max(Math.min(end, size ?? 0) - start, 0));
    const { bytesRead } = await file.read(bytes, 0, bytes.length, start).catch(unreadable(path));
    return bytes.subarray(0, bytesRead);
  }
  const chunks = stream();
  return {
    chunks,
    seekable: size === undefined ? undefined : { size, read },
    async close() {
      await chunks.return();
      await file.close();
    },
  };
}
