// Reads some columns of a Parquet file, a row group at a time. Other threads decode a large one ahead.

import type { RowGroup, SchemaTree } from "hyparquet";
import type { Platform } from "../platform.js";
import type { Seekable } from "../source.js";
import type { Team } from "../team.js";
import { pages, type StoredColumn } from "./pages.js";
import type { Piece } from "./schema.js";

/** Row groups of up to so many bytes in all are fetched before their turn. */
const READ_AHEAD = 16e6;

/** A team takes about as long to start as it saves on so many values. */
const LARGE = 2 ** 23;

/** The values in a row group that is worth a message, and in one that can be held decoded. */
const [FEWEST, MOST] = [2 ** 14, 2 ** 22];

export class RowGroups {
  /** The groups ahead of their turn, in order. */
  private readonly fetched: Promise<Iterable<Piece>[]>[] = [];
  private team?: Team<StoredColumn, Piece[]>;
  /** The columns that are sent to the team. One that it has failed at is not sent again. */
  private readonly shared: Set<number>;

  constructor(
    private readonly file: Seekable,
    private readonly root: SchemaTree,
    private readonly positions: readonly number[],
  ) {
    this.shared = new Set(
      positions.filter((k) => !root.children[k].element.type?.endsWith("BYTE_ARRAY")),
    );
  }

  /** The pieces of each column, for each group in turn. */
  async *read(
    groups: readonly RowGroup[],
    { decoders }: Platform,
  ): AsyncGenerator<Iterable<Piece>[], void> {
    const rows = groups.reduce(
      (sum, group) => sum + (this.suits(group) ? Number(group.num_rows) : 0),
      0,
    );
    if (rows * this.shared.size >= LARGE) this.team = decoders?.(this.root);
    const { fetched } = this;
    for (const [k, group] of groups.entries()) {
      const columns = await (fetched.shift() ?? this.fetchGroup(group));
      for (
        let next;
        (next = groups.at(k + 1 + fetched.length)) && fetched.length < this.lead(next);
      ) {
        const ahead = this.fetchGroup(next);
        // Its fault is reported when its turn comes, if that ever does.
        ahead.catch(() => {});
        fetched.push(ahead);
      }
      yield columns;
    }
  }

  async close(): Promise<void> {
    await this.team?.close();
    // A file stays open while it is being read.
    await Promise.allSettled(this.fetched);
  }

  private valuesIn(group: RowGroup): number {
    return Number(group.num_rows) * this.positions.length;
  }

  private suits(group: RowGroup): boolean {
    return this.valuesIn(group) >= FEWEST && this.valuesIn(group) <= MOST;
  }

  /** How many groups before its turn a group may be fetched. */
  private lead(group: RowGroup): number {
    const bytes = Number(group.total_byte_size);
    if (!(bytes < READ_AHEAD)) return 0;
    if (!this.team || !this.suits(group)) return 1;
    return Math.max(1, Math.floor(READ_AHEAD / Math.max(bytes, 8 * this.valuesIn(group))));
  }

  private fetchGroup(group: RowGroup): Promise<Iterable<Piece>[]> {
    return Promise.all(this.positions.map((position) => this.fetchPieces(group, position)));
  }

  private async fetchPieces(group: RowGroup, position: number): Promise<Iterable<Piece>> {
    const column = await this.fetchColumn(group, position);
    if (!this.team || !this.shared.has(position) || !this.suits(group))
      return pages(this.root, column);
    // A part of a larger buffer, or the whole file, may be the caller's own memory.
    const { length, buffer } = column.bytes;
    const ours = length === buffer.byteLength && length < this.file.size;
    const bytes = ours ? column.bytes : new Uint8Array(column.bytes);
    const pieces = await this.team.run({ ...column, bytes }, [bytes.buffer as ArrayBuffer]);
    if (pieces) return pieces;
    this.shared.delete(position);
    return pages(this.root, await this.fetchColumn(group, position));
  }

  private async fetchColumn(group: RowGroup, position: number): Promise<StoredColumn> {
    const { name } = this.root.children[position].element;
    const chunk = group.columns.find(
      ({ meta_data }) => meta_data?.path_in_schema[0] === name,
    )?.meta_data;
    if (!chunk) throw new Error("a row group lacks a column");
    const start = Number(chunk.dictionary_page_offset || chunk.data_page_offset);
    const bytes = await this.file.read(start, start + Number(chunk.total_compressed_size));
    return { bytes, chunk, position, rows: Number(group.num_rows) };
  }
}
