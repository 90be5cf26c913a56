// Reads the text below a header, in order: rows, then the data among them, then values.

import { ColumnReaders, type Snapshot } from "../cells/columns.js";
import { TableError } from "../errors.js";
import type { Cells } from "../table.js";
import type { Draft } from "./draft.js";
import { Block } from "./rows.js";
import { type DataRows, type Plan, Sieve } from "./sieve.js";
import { type Batch, Totals } from "./totals.js";

export class BodyReader {
  readonly columns: ColumnReaders<DataRows>;
  private readonly sieve: Sieve;
  private readonly totals?: Totals;
  /** The start of a row that the last piece did not finish. */
  private rest = "";

  /** @param line The line on which the text starts. */
  constructor(
    private readonly plan: Plan,
    private line: number,
  ) {
    const { requests, dialect, header } = plan;
    this.columns = new ColumnReaders(requests, dialect, { ...header, ...header.syntax });
    this.sieve = new Sieve(plan);
    if (dialect.totals !== "keep")
      this.totals = new Totals(requests, dialect.totals === "skip", (rows) => {
        this.columns.take(rows);
      });
  }

  get snapshot(): Snapshot | null {
    return this.columns.snapshot;
  }

  /** The values that the next piece completes. A draft of it saves the work, if it began from the truth. */
  take(piece: string, draft?: Draft | null): Cells[] {
    const batch = draft && this.accept(piece, draft);
    return batch ? this.pass([batch]) : this.inOrder(() => this.read(piece, false));
  }

  finish(): Cells[] {
    const last = this.inOrder(() => [...this.read("", true), ...this.pass(this.columns.finish())]);
    return [...last, ...(this.totals?.finish() ?? [])];
  }

  private read(piece: string, final: boolean): Cells[] {
    const block = new Block(this.rest + piece, this.plan.header.syntax, this.line, final);
    this.rest = block.rest;
    this.line += block.lines;
    return this.sieve.sift(block).flatMap((rows) => this.pass(this.columns.take(rows)));
  }

  private accept(piece: string, draft: Draft): Batch | undefined {
    if (this.rest !== "" || JSON.stringify(draft.snapshot) !== JSON.stringify(this.snapshot))
      return undefined;
    let cells: Cells;
    try {
      cells = draft.columns.map((column, k) => {
        if (!("codes" in column)) return column;
        const levels = this.columns.levelsOf(k, column.texts);
        const values = new Array<(typeof levels)[number]>(column.codes.length);
        for (let i = 0; i < values.length; i++) values[i] = levels[column.codes[i]];
        return values;
      });
    } catch (error) {
      // Reading the piece again finds the line.
      if (error instanceof TableError) return undefined;
      throw error;
    }
    const { line, sieve, plan } = this;
    this.rest = draft.rest;
    this.line += draft.lines;
    let text: DataRows | undefined;
    const split = (): DataRows =>
      (text ??= sieve.sift(new Block(piece, plan.header.syntax, line))[0]);
    return [new DeferredRows(split), cells];
  }

  private pass(batches: readonly Batch[]): Cells[] {
    return batches.flatMap((batch) => this.totals?.take(batch) ?? [batch[1]]);
  }

  /** The search for totals lags behind, so it may yet find a fault that comes before this one. */
  private inOrder(read: () => Cells[]): Cells[] {
    try {
      return read();
    } catch (error) {
      this.totals?.catchUp();
      throw error;
    }
  }
}

/** Rows that are split only if their text is asked for. */
class DeferredRows implements DataRows {
  constructor(private readonly split: () => DataRows) {}

  get rows(): DataRows["rows"] {
    return this.split().rows;
  }

  place(row: number): string {
    return this.split().place(row);
  }
}
