// Some sources, opened one after another.

import { TableError } from "./errors.js";
import { openContent } from "./formats/open.js";
import type { Platform } from "./platform.js";
import { abandon, type FileSource, type OpenFile, openObject } from "./source.js";
import type { FileOptions, Table } from "./table.js";

export class Sequence {
  /** How many have been reached. */
  private reached = 0;
  private file?: OpenFile;
  private table?: Table;
  private bytes = 0;
  /** What `bytes` will be once the open file has been read, if its size is known. */
  private end = 0;
  /** What a source or `onProgress` threw. A format's library would report it as damage. */
  private failure?: { error: unknown };

  constructor(
    private readonly platform: Platform,
    private readonly sources: readonly FileSource[],
    private readonly totalBytes: number | undefined,
    private readonly onProgress: FileOptions["onProgress"],
  ) {}

  get length(): number {
    return this.sources.length;
  }

  /** The file that was reached last, for a message. */
  get name(): string {
    const source = this.sources[this.reached - 1];
    if (typeof source === "string") return source;
    return "name" in source && source.name ? String(source.name) : `file ${this.reached}`;
  }

  /** Closes one file and opens the next. Undefined after the last. */
  async next(options: FileOptions): Promise<Table | undefined> {
    await this.closeFile();
    if (this.reached === this.length) return undefined;
    const source = this.sources[this.reached++];
    const { chunks, seekable } = (this.file =
      typeof source === "string" ? await this.platform.openPath(source) : openObject(source));
    const start = this.bytes;
    this.table = await openContent(
      this.platform,
      {
        chunks: this.counted(chunks),
        seekable: seekable && {
          size: seekable.size,
          read: (from, to) => seekable.read(from, to).catch(this.fail),
        },
        report: (share) => this.advance(start + Math.round(share * (seekable?.size ?? 0))),
      },
      options,
    );
    this.end = start + (seekable?.size ?? 0);
    return this.table;
  }

  /** Counts what a format had no need to read. */
  finishFile(): Promise<void> {
    return this.advance(this.end);
  }

  /** The error to throw for one that was caught. Among several files, it names its own. */
  explain(error: unknown): unknown {
    if (this.failure) return this.failure.error;
    return error instanceof TableError && this.length > 1
      ? new TableError(`${this.name}: ${error.message}`, error.remedies)
      : error;
  }

  async close(): Promise<void> {
    const unreached = this.sources.slice(this.reached);
    this.reached = this.length;
    await Promise.all([this.closeFile(), ...unreached.map(abandon)]);
  }

  private async closeFile(): Promise<void> {
    const { table, file } = this;
    this.table = this.file = undefined;
    await Promise.all([table?.close(), file?.close()]);
  }

  private readonly fail = (error: unknown): never => {
    this.failure ??= { error };
    throw error;
  };

  private async advance(bytes: number): Promise<void> {
    if (bytes <= this.bytes) return;
    this.bytes = bytes;
    try {
      await this.onProgress?.({ bytes, totalBytes: this.totalBytes });
    } catch (error) {
      this.fail(error);
    }
  }

  private async *counted(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array, void> {
    try {
      for await (const chunk of chunks) {
        await this.advance(this.bytes + chunk.length);
        yield chunk;
      }
    } catch (error) {
      this.fail(error);
    }
  }
}
