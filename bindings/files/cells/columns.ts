import type { Level } from "../../index.js";
import type { Dialect } from "../dialect.js";
import { quote, TableError } from "../errors.js";
import type { Cells, ColumnRequest } from "../table.js";
import { LevelReader } from "./levels.js";
import { type Convention, hasDecimalComma, NumberReader } from "./numbers.js";
import { intact, tidy } from "./tidy.js";

/** How many characters of rows may be held back until a later cell shows how to read them. */
const MAX_HELD = 2 ** 22;

/** Some rows of text. A short row's last cells are empty. */
export interface TextRows {
  readonly rows: readonly (readonly string[])[];
  /** Where a row is, for a message: "line 7". */
  place(row: number): string;
}

/** What the rest of a file says about how its cells are written. */
export interface Context {
  readonly names: readonly string[];
  readonly delimiter?: string;
  /** The first rows. */
  readonly sample: readonly (readonly string[])[];
}

export interface PlacedRequest extends ColumnRequest {
  readonly position: number;
}

/** The state of each column of numbers, and null for the others. */
export type Snapshot = readonly (Convention | null)[];

/** Turns the text of some columns into values. */
export class ColumnReaders<Rows extends TextRows = TextRows> {
  private readonly readers: (LevelReader | NumberReader | null)[];
  /** Rows that were held back, each with what was known before it was read. */
  private held: { block: Rows; cells: Cells; known: Snapshot }[] = [];
  private heldLength = 0;
  /** The cell that raised each column's doubt, for a message. */
  private readonly doubted: string[] = [];

  /** @param snapshot Where other readers of the same columns had got to. */
  constructor(
    private readonly requests: readonly PlacedRequest[],
    private readonly dialect: Dialect,
    private readonly context: Context,
    snapshot?: Snapshot | null,
  ) {
    const total = { levels: 0, characters: 0 };
    this.readers = requests.map(({ kind, levels, dates, convention }, k) => {
      if (kind === "text") return null;
      return kind === "level"
        ? new LevelReader(dialect, total, levels)
        : new NumberReader(dialect, dates, convention, snapshot?.[k]);
    });
  }

  get conventions(): Map<string, Convention> {
    return new Map(
      this.known.flatMap((known, k) => (known ? [[this.requests[k].name, known] as const] : [])),
    );
  }

  /** Null while rows are held back. */
  get snapshot(): Snapshot | null {
    return this.held.length > 0 ? null : this.known;
  }

  /** The values of these rows, and of any before them that were held back until a doubt was settled. */
  take(block: Rows): [Rows, Cells][] {
    const { known } = this;
    this.held.push({ block, known, cells: this.requests.map((_, k) => this.column(block, k)) });
    if (this.readers.some(isWaiting)) {
      for (const row of block.rows) for (const cell of row) this.heldLength += cell.length + 1;
      if (this.heldLength <= MAX_HELD) return [];
      this.decide(false);
    }
    return this.release();
  }

  /** Throws if a doubt remains. Otherwise returns what was still held back. */
  finish(): [Rows, Cells][] {
    this.decide(true);
    return this.release();
  }

  /** The levels for some texts of request k. An error continues a sentence that starts with the text. */
  levelsOf(k: number, texts: readonly string[]): (Level | null)[] {
    const reader = this.readers[k];
    if (!(reader instanceof LevelReader)) throw new TypeError(`request ${k} is not for levels`);
    return texts.map((text) => reader.read(text));
  }

  private get known(): Snapshot {
    return this.readers.map((reader) =>
      reader instanceof NumberReader ? reader.convention : null,
    );
  }

  private decide(final: boolean): void {
    const { delimiter, sample } = this.context;
    const commasLikely =
      delimiter === ";" ||
      this.known.some((known) => known?.decimal === ",") ||
      (delimiter !== "," && sample.some((row) => row.map(tidy).some(hasDecimalComma)));
    this.readers.forEach((reader, k) => {
      try {
        if (reader instanceof NumberReader) reader.decide(commasLikely, final);
        else if (final) reader?.finish();
      } catch (error) {
        const cell = reader instanceof LevelReader ? '"NA"' : "a value";
        throw about(this.doubted[k] ?? `${this.nameOf(k)}: ${cell}`, error);
      }
    });
  }

  /** A column is read again wherever it has learned something since. */
  private release(): [Rows, Cells][] {
    const { held, known: now } = this;
    [this.held, this.heldLength] = [[], 0];
    return held.map(({ block, cells, known }) => [
      block,
      cells.map((values, k) => (known[k] === now[k] ? values : this.column(block, k))),
    ]);
  }

  private column(block: Rows, k: number): Cells[number] {
    const { rows } = block;
    const { position, kind } = this.requests[k];
    const reader = this.readers[k];
    let i = 0;
    try {
      if (!(reader instanceof NumberReader)) {
        return rows.map((row, j) => {
          i = j;
          const cell = row[position] ?? "";
          return reader ? reader.read(cell) : intact(tidy(cell), this.dialect);
        });
      }
      const values = new Float64Array(rows.length);
      let { convention, doubt } = reader;
      for (; i < rows.length; i++) {
        values[i] = reader.read(rows[i][position] ?? "");
        if (kind === "weight" && values[i] < 0)
          throw new TableError("is negative, which a weight cannot be");
        if (reader.convention === convention) continue;
        if (reader.doubt && reader.doubt !== doubt) this.doubted[k] = this.cellAt(block, i, k);
        ({ convention, doubt } = reader);
      }
      return values;
    } catch (error) {
      throw about(this.cellAt(block, i, k), error);
    }
  }

  private nameOf(k: number): string {
    return `column ${quote(this.context.names[this.requests[k].position])}`;
  }

  private cellAt(block: Rows, i: number, k: number): string {
    const cell = block.rows[i][this.requests[k].position] ?? "";
    return `${block.place(i)}, ${this.nameOf(k)}: ${quote(tidy(cell))}`;
  }
}

const isWaiting = (reader: unknown): boolean => reader instanceof NumberReader && reader.waiting;

/** Gives a reader's error the start of its sentence. */
const about = (subject: string, error: unknown): unknown =>
  error instanceof TableError
    ? new TableError(`${subject} ${error.message}`, error.remedies)
    : error;
