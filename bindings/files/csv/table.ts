import { Kinds, type Preview } from "../cells/kinds.js";
import { type Convention, datesIn } from "../cells/numbers.js";
import { TableError } from "../errors.js";
import { findColumn } from "../names.js";
import type { Cells, ColumnRequest, ReadOptions, Table, TableOptions } from "../table.js";
import { drafted, type Drafters } from "./ahead.js";
import { BodyReader } from "./body.js";
import type { Header } from "./header.js";
import { isNumeric } from "./looks.js";
import { Block, pieces, type Row } from "./rows.js";
import type { Plan } from "./sieve.js";

/** A CSV file whose header is known. */
export class TextTable implements Table {
  readonly names: readonly string[];
  readonly nested: readonly string[] = [];
  private reader?: BodyReader;
  private spent = false;
  private team?: Drafters;
  private closing?: Promise<unknown>;

  constructor(
    private readonly header: Header,
    /** The text below the header, and the line on which it starts. */
    private readonly body: AsyncIterable<string>,
    private readonly line: number,
    private readonly options: TableOptions,
    private readonly closeSource: () => Promise<void>,
  ) {
    this.names = header.names;
  }

  /** The columns in whose first rows most values look like numbers or dates, then those with no value yet. */
  get numeric(): string[] {
    const kinds = this.names.map(
      (name, k) => name !== "" && isNumeric(this.header.sample, k, this.options),
    );
    return [true, undefined].flatMap((kind) => this.names.filter((_, k) => kinds[k] === kind));
  }

  get conventions(): Map<string, Convention> {
    return this.reader?.columns.conventions ?? new Map();
  }

  get dates(): string[] {
    return datesIn(this.conventions);
  }

  read(requests: readonly ColumnRequest[], options: ReadOptions = {}): AsyncGenerator<Cells, void> {
    if (this.spent)
      throw new TypeError("this table has been read or closed. Open the file again to read it.");
    this.spent = true;
    const { kinds = new Kinds(this.options), emptyRows } = options;
    const batches = kinds.watch(requests, this.batches(requests, kinds, emptyRows));
    // A generator that is left before it has started runs no `finally`.
    const [leave, fail] = [batches.return.bind(batches), batches.throw.bind(batches)];
    batches.return = (value) => leave(value).finally(() => this.close());
    batches.throw = (error) => fail(error).finally(() => this.close());
    return batches;
  }

  async close(): Promise<void> {
    this.spent = true;
    await (this.closing ??= Promise.all([this.team?.close(), this.closeSource()]));
  }

  /** Splits consecutive pieces into rows. A fault is left for the reading to report, in its turn. */
  private previewer(all: readonly number[]): (piece: string, open: readonly number[]) => Preview {
    let [rest, line] = ["", this.line];
    const isRow = (row: Row): boolean => row.length === this.names.length || !row[0].includes("#");
    return (piece, open) => {
      const positions = open.map((k) => all[k]);
      try {
        // Only the last piece has no line end.
        const block = new Block(rest + piece, this.header.syntax, line, !piece.endsWith("\n"));
        [rest, line] = [block.rest, line + block.lines];
        const rows = block.rows.map((row) => (isRow(row) ? row : [""]));
        return { positions, rows, place: (row) => `line ${block.lineOf(row)}` };
      } catch (error) {
        if (!(error instanceof TableError)) throw error;
        rest = "";
        return { positions, rows: this.header.sample, place: () => `after line ${line - 1}` };
      }
    };
  }

  private async *batches(
    asked: readonly ColumnRequest[],
    kinds: Kinds,
    emptyRows: ReadOptions["emptyRows"],
  ): AsyncGenerator<Cells, void> {
    try {
      const { threads, ...dialect } = this.options;
      const positions = asked.map(({ name }) => findColumn(this.names, name));
      const [requests, text] = await kinds.settle(
        asked,
        pieces(this.body),
        this.previewer(positions),
      );
      const plan: Plan = {
        header: this.header,
        dialect,
        emptyRows,
        requests: requests.map((request, k) => ({ ...request, position: positions[k] })),
      };
      const reader = (this.reader = new BodyReader(plan, this.line));
      const start = (): Drafters | undefined => (this.team = threads?.(plan));
      for await (const [piece, draft] of drafted(text, start, reader)) {
        yield* reader.take(piece, draft);
        if (this.closing) throw new TypeError("this table was closed while it was being read");
      }
      yield* reader.finish();
    } finally {
      await this.close();
    }
  }
}
