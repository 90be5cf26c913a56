// The used columns of some files: held while they are few, and otherwise read as often as a fit asks.

import { asDates, type Column } from "../index.js";
import { gather, join } from "./factors.js";
import { Sample } from "./sample.js";
import type { Cells, ColumnRequest, Table } from "./table.js";

const BYTES_PER_CELL = 8;

/** Besides its characters. The cells of a factor share their strings. */
const BYTES_PER_TEXT = 24;

export class Rows {
  /** For each column of dates, its first and its last. */
  private readonly ranges = new Map<string, [first: number, last: number]>();
  /** How many rows come before the batch that was given last. */
  before = 0;
  /** How many there are, once they have all been read. */
  count = 0;
  sample?: Sample;
  /** The first batches, and the reading that goes on from them. Null once a fit has gone past them. */
  private start: { held: Cells[]; bytes: number; rest: AsyncGenerator<Cells, void> } | null;
  private finished = false;

  /** @param sampled How many rows to keep as a sample. */
  constructor(
    /** The table that is being read, or once any has been read to its end, that one. */
    public table: Table,
    private readonly reopen: () => Promise<Table>,
    private readonly requests: readonly ColumnRequest[],
    private readonly sampled = 0,
  ) {
    this.start = { held: [], bytes: 0, rest: this.read(table) };
  }

  /** Whether all that has been read is still held. */
  get isAtStart(): boolean {
    return this.start !== null;
  }

  /** For each column of dates, the milliseconds from its first to its last. */
  get spans(): Record<string, number> {
    return Object.fromEntries(
      Array.from(this.ranges, ([name, [first, last]]) => [name, Math.max(last - first, 0)]),
    );
  }

  /** Reads on while the bytes that are held pass a test. Gives all the rows, or null if it failed. */
  async hold(fits: (bytes: number) => boolean): Promise<Cells | null> {
    const { start } = this;
    while (start && fits(start.bytes)) {
      const { done, value } = await start.rest.next();
      if (done) return join(start.held.splice(0));
      const isText = (k: number): boolean => this.requests[k].kind === "text";
      // A copy, because a slice would keep its whole block of text alive.
      start.held.push(value.map((cells, k) => (isText(k) ? structuredClone(cells) : cells)));
      value.forEach((cells, k) => {
        start.bytes += BYTES_PER_CELL * cells.length;
        if (isText(k))
          for (const text of cells) start.bytes += BYTES_PER_TEXT + String(text).length;
      });
    }
    return null;
  }

  /** One pass. The first that goes past the held batches continues their reading, and later ones start anew. */
  async *pass(): AsyncGenerator<Column[], void> {
    let rows = 0;
    for await (const cells of this.batches()) {
      this.before = rows;
      rows += cells[0].length;
      yield this.columns(cells);
    }
  }

  /** As the library takes them. */
  columns(cells: Cells): Column[] {
    return cells.map((values, k) =>
      this.ranges.has(this.requests[k].name) && values instanceof Float64Array
        ? asDates(values)
        : (values as Column),
    );
  }

  async close(): Promise<void> {
    await Promise.all([this.table.close(), this.start?.rest.return()]);
  }

  private async *batches(): AsyncGenerator<Cells, void> {
    if (!this.start) return yield* this.read(await this.reopen());
    const { held, rest } = this.start;
    yield* held;
    [this.start, held.length] = [null, 0];
    yield* rest;
  }

  private async *read(table: Table): AsyncGenerator<Cells, void> {
    const { requests, finished } = this;
    const sample = this.sampled > 0 && !finished ? new Sample(this.sampled) : undefined;
    let rows = 0;
    for await (const cells of gather(table.read(requests), requests)) {
      if (cells[0].length === 0) continue;
      rows += cells[0].length;
      if (!finished) this.measureDates(table.dates, cells);
      sample?.add(cells);
      yield cells;
    }
    if (rows === 0) throw new RangeError("the file has no rows below its header");
    if (!finished) Object.assign(this, { table, sample, count: rows, finished: true });
  }

  private measureDates(dates: readonly string[], cells: Cells): void {
    this.requests.forEach(({ name }, k) => {
      const values = cells[k];
      if (!dates.includes(name) || !(values instanceof Float64Array)) return;
      let [first, last] = this.ranges.get(name) ?? [Infinity, -Infinity];
      for (let i = 0; i < values.length; i++) {
        if (values[i] < first) first = values[i];
        if (values[i] > last) last = values[i];
      }
      this.ranges.set(name, [first, last]);
    });
  }
}
