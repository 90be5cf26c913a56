import { list } from "../core/errors.js";
import { heap } from "../core/workspace.js";
import type { CodedColumn } from "./coded.js";
import { asLevel, positionsIn } from "./levels.js";
import { Table } from "./table.js";
import type { Level } from "./types.js";

/** A column of x as a model reads it: as numbers, or as positions in a list of levels. */
export interface SourceColumn {
  readonly column: number;
  readonly levels?: readonly Level[];
  /** Whether the levels are those seen so far, and not the caller's. */
  readonly open?: boolean;
  /** Whether they are those of an absorbed factor, which may have millions, and may be dates. */
  readonly absorbed?: boolean;
}

export function codesOf(table: Table, { column, absorbed }: SourceColumn): CodedColumn {
  return absorbed ? table.keys(column) : table.coded(column);
}

/** The columns of x that a model reads, and no others. */
export class Selection extends Table {
  /** For each source, what each of its column's codes is read as. Floats hold any position, in half the cache. */
  private readonly readings: { table: Float32Array; filled: number }[] = [];

  constructor(
    readonly whole: Table,
    protected readonly sources: readonly SourceColumn[],
  ) {
    super(whole.name, whole.rows, sources.length);
  }

  override copyColumn(col: number, start: number, n: number, address: number): void {
    const { column, levels } = this.sources[col];
    if (!levels) return this.whole.copyColumn(column, start, n, address);
    const coded = codesOf(this.whole, this.sources[col]).read(start, n);
    coded.translate(start, n, this.readingsOf(col, levels, coded.values), heap, address >>> 3);
  }

  private readingsOf(col: number, levels: readonly Level[], values: unknown[]): Float32Array {
    const own = (this.readings[col] ??= { table: new Float32Array(values.length), filled: 0 });
    const { table, filled } = own;
    if (filled === values.length) return table;
    if (table.length < values.length) (own.table = new Float32Array(2 * values.length)).set(table);
    const positionOf = positionsIn(levels);
    for (let code = filled; code < values.length; code++) {
      const value = values[code];
      const position = Number.isNaN(value) ? NaN : positionOf(asLevel(value));
      own.table[code] = position < 0 ? this.unknown(value, col) : position;
    }
    own.filled = values.length;
    return own.table;
  }

  /** An unknown level becomes an infinity, which is refused if its row turns out to carry weight. */
  protected unknown(_value: unknown, _col: number): number {
    return Infinity;
  }

  cell(row: number, col: number): unknown {
    return this.whole.cell(row, this.sources[col].column);
  }

  override roundingOf(col: number): number | undefined {
    return this.whole.roundingOf(this.sources[col].column);
  }

  override get rounded(): boolean {
    return this.whole.rounded;
  }

  override holdsDates(col: number): boolean {
    return this.whole.holdsDates(this.sources[col].column);
  }

  override label(row: number, col: number): string {
    return this.whole.label(row, this.sources[col].column);
  }

  override expectation(col: number): string {
    const { levels } = this.sources[col];
    return levels ? `one of the levels ${list(levels)}` : super.expectation(col);
  }
}

/** A selection for predicting. A model whose levels were large ids rounded to doubles knows the bigints that round to them. */
export class Nearest extends Selection {
  protected override unknown(value: unknown, col: number): number {
    const { levels = [] } = this.sources[col];
    const position = typeof value === "bigint" ? positionsIn(levels)(Number(value)) : -1;
    return position < 0 ? Infinity : position;
  }
}
