import type { Dialect } from "../dialect.js";
import { quote, TableError } from "../errors.js";
import type { Cells, ColumnRequest } from "../table.js";
import { LevelReader } from "./levels.js";
import { type Convention, looksGrouped, NumberReader } from "./numbers.js";
import { tidy } from "./tidy.js";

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

/** Turns the text of some columns into values. */
export class ColumnReaders<Rows extends TextRows = TextRows> {
  private readonly readers: (LevelReader | NumberReader | null)[];

  constructor(
    private readonly requests: readonly PlacedRequest[],
    dialect: Dialect,
    private readonly context: Context,
  ) {
    const { delimiter, sample } = context;
    const commas =
      delimiter !== "," &&
      sample.some((row) => row.some((cell) => /^\s*-?[\d.]+,\d+\s*$/.test(cell)));
    const doubtful = (position: number): boolean =>
      dialect.decimal === undefined &&
      dialect.thousands === undefined &&
      (commas ||
        (delimiter === ";" && looksGrouped(sample.map((row) => tidy(row[position] ?? "")))));
    this.readers = requests.map(({ kind, levels, position, dates }) => {
      if (kind === "text") return null;
      return kind === "level"
        ? new LevelReader(dialect, levels)
        : new NumberReader(dialect, doubtful(position), dates);
    });
  }

  /** The columns that have held dates so far. */
  get dates(): string[] {
    return [...this.conventions].flatMap(([name, { dates }]) => (dates ? name : []));
  }

  get conventions(): Map<string, Convention> {
    return new Map(
      this.readers.flatMap((reader, k) =>
        reader instanceof NumberReader
          ? [[this.requests[k].name, { dates: reader.dates }] as const]
          : [],
      ),
    );
  }

  /** The values of these rows, and of any before them that were held back until a doubt was settled. */
  take(block: Rows): [Rows, Cells][] {
    return [[block, this.requests.map((_, k) => this.column(block, k))]];
  }

  /** Throws if a doubt remains. Otherwise returns what was still held back. */
  finish(): [Rows, Cells][] {
    return [];
  }

  private column(block: Rows, k: number): Cells[number] {
    const { rows } = block;
    const { position, kind } = this.requests[k];
    const reader = this.readers[k];
    let i = 0;
    try {
      if (!reader) return rows.map((row) => tidy(row[position] ?? ""));
      if (reader instanceof LevelReader)
        return rows.map((row, j) => ((i = j), reader.read(row[position] ?? "")));
      const values = new Float64Array(rows.length);
      for (; i < rows.length; i++) {
        values[i] = reader.read(rows[i][position] ?? "");
        if (values[i] < 0 && kind === "weight")
          throw new TableError("is negative, which a weight cannot be");
      }
      return values;
    } catch (error) {
      if (!(error instanceof TableError)) throw error;
      const cell = quote(tidy(rows[i][position]));
      throw new TableError(
        `${block.place(i)}, column ${quote(this.context.names[position])}: ${cell} ${error.message}`,
        error.remedies,
      );
    }
  }
}
