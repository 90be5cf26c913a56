// A file's bytes, as each format is given them.

import { TableError } from "../errors.js";
import { type Seekable, seekBytes } from "../source.js";

export interface Content {
  readonly chunks: AsyncIterable<Uint8Array>;
  /** There is none behind a pipe or gzip. */
  readonly seekable?: Seekable;
  /** For a format that seeks to tell what share of its rows it has read. */
  report(share: number): Promise<void>;
}

/** The most bytes of something that is held whole, and what to do about more. */
export interface Limit {
  readonly what: string;
  readonly bytes: number;
  readonly advice: string;
}

export function enforce({ what, bytes, advice }: Limit, size: number): void {
  if (size > bytes)
    throw new TableError(`${what} is held in memory, and may have ${bytes / 1e6} MB. ${advice}`);
}

export const viewOf = (bytes: Uint8Array): DataView =>
  new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

export function concat(parts: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
  const whole = new Uint8Array(parts.reduce((size, { length }) => size + length, 0));
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}

export async function hold({ chunks, seekable }: Content, limit: Limit): Promise<Uint8Array> {
  enforce(limit, seekable?.size ?? 0);
  const parts: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    enforce(limit, (size += chunk.length));
    // A stream may use its buffer again.
    parts.push(new Uint8Array(chunk));
  }
  return concat(parts);
}

/** For a format whose index is at its end. */
export async function seek(content: Content, format: string): Promise<Seekable> {
  if (content.seekable) return content.seekable;
  const what = `${format} from a pipe or from gzip`;
  return seekBytes(await hold(content, { what, bytes: 256e6, advice: "Name the file itself." }));
}

/** Puts a library's complaint in our words. */
export function damaged(format: string, cause: unknown): TableError {
  if (cause instanceof TableError) return cause;
  const reason = (cause instanceof Error ? cause.message : String(cause)).replace(/\p{Cc}/gu, " ");
  return new TableError(`the ${format} is cut off or damaged (${reason.slice(0, 200)})`);
}

/** Takes a stream's bytes in pieces of any length. */
export class ByteReader {
  private readonly chunks: AsyncIterator<Uint8Array>;
  private left: Uint8Array = new Uint8Array();

  constructor(chunks: AsyncIterable<Uint8Array>) {
    this.chunks = chunks[Symbol.asyncIterator]();
  }

  /** So many bytes, after any that were taken before. It is shorter only at the end of the stream. */
  async take(length: number, taken: Uint8Array = new Uint8Array()): Promise<Uint8Array> {
    const bytes = new Uint8Array(taken.length + length);
    bytes.set(taken);
    let filled = taken.length;
    while (filled < bytes.length && (await this.refill())) {
      const part = this.left.subarray(0, bytes.length - filled);
      bytes.set(part, filled);
      filled += part.length;
      this.left = this.left.subarray(part.length);
    }
    return bytes.subarray(0, filled);
  }

  /** Some bytes that were taken, and then all the others. */
  async *after(taken: Uint8Array): AsyncGenerator<Uint8Array, void> {
    yield concat([taken, this.left]);
    for (let next; !(next = await this.chunks.next()).done;) yield next.value;
  }

  private async refill(): Promise<boolean> {
    while (this.left.length === 0) {
      const next = await this.chunks.next();
      if (next.done) return false;
      this.left = next.value;
    }
    return true;
  }
}
