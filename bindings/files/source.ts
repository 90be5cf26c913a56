// Where a file's bytes come from.

import type { Bytes } from "./table.js";

/** What is needed of a `Blob` or a `File`, for programs that are compiled without the types of the DOM. */
export interface BlobLike {
  readonly size: number;
  slice(start: number, end: number): { arrayBuffer(): Promise<ArrayBuffer> };
}

/** A path, which needs Node; a file in memory or chosen in a page; or a stream, which can be read only once. */
export type FileSource = string | BlobLike | Uint8Array | Bytes;

/** @internal A source that is open. */
export interface OpenFile {
  /** Its bytes from the start. */
  readonly chunks: AsyncGenerator<Uint8Array, void>;
  /** A stream or a pipe has none. */
  readonly seekable?: Seekable;
  close(): Promise<void>;
}

/** @internal Bytes that can be read in any order. */
export interface Seekable {
  readonly size: number;
  read(start: number, end: number): Promise<Uint8Array>;
}

/** Small enough that the text of a chunk dies young. */
const CHUNK = 2 ** 16;

// `instanceof` fails across realms.
const isBytes = (source: unknown): source is Uint8Array => ArrayBuffer.isView(source);
const isBlob = (source: unknown): source is BlobLike =>
  typeof (source as Blob | undefined)?.arrayBuffer === "function" && "size" in (source as Blob);

/** @internal An array of chunks is taken for an array of files. */
export function listSources(sources: FileSource | readonly FileSource[]): readonly FileSource[] {
  const list = (Array.isArray(sources) ? sources : [sources]) as readonly FileSource[];
  const isSource = (source: unknown): boolean =>
    isBlob(source) || Symbol.iterator in Object(source) || Symbol.asyncIterator in Object(source);
  if (list.length === 0 || !list.every(isSource))
    throw new TypeError(
      "sources must be a path, a Blob, a Uint8Array or an iterable of bytes, or an array of those",
    );
  return list;
}

/** @internal */
export function seekBytes({ buffer, byteOffset, byteLength }: Uint8Array): Seekable {
  // A plain array, because a Buffer's `slice` does not copy.
  const bytes = new Uint8Array(buffer, byteOffset, byteLength);
  return { size: byteLength, read: async (start, end) => bytes.subarray(start, end) };
}

/** @internal Undefined for a stream. */
export function seekableOf(source: Exclude<FileSource, string>): Seekable | undefined {
  if (isBytes(source)) return seekBytes(source);
  if (!isBlob(source)) return undefined;
  return {
    size: source.size,
    read: async (start, end) => new Uint8Array(await source.slice(start, end).arrayBuffer()),
  };
}

/** @internal */
export function openObject(source: Exclude<FileSource, string>): OpenFile {
  const seekable = seekableOf(source);
  async function* read(): AsyncGenerator<Uint8Array, void> {
    if (seekable) {
      for (let at = 0; at < seekable.size; at += CHUNK) yield seekable.read(at, at + CHUNK);
      return;
    }
    for await (const chunk of source as Bytes) {
      if (!isBytes(chunk)) throw new TypeError(`a stream must give bytes, got a ${typeof chunk}`);
      yield chunk;
    }
  }
  const chunks = read();
  async function close(): Promise<void> {
    // A read that is waiting for the stream would hold up the rest.
    destroy(source);
    await chunks.return();
  }
  return { chunks, seekable, close };
}

/** Whether it was a stream of Node's, whose iterator cannot end it before a read or during one. */
function destroy(source: object): boolean {
  const can = "destroy" in source && typeof source.destroy === "function";
  if (can) (source.destroy as () => void)();
  return can;
}

/** @internal Closes a stream that was never reached. */
export async function abandon(source: FileSource): Promise<void> {
  if (typeof source === "string" || seekableOf(source) || destroy(source)) return;
  if (Symbol.asyncIterator in source) await source[Symbol.asyncIterator]().return?.();
  else (source as Iterable<Uint8Array>)[Symbol.iterator]().return?.();
}
