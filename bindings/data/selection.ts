import { list } from "../core/errors.js";
import { heap } from "../core/workspace.js";
import { asLevel } from "./levels.js";
import { Table } from "./table.js";
import type { Level } from "./types.js";

/** A column of x as a model reads it: as numbers, or as positions in a list of levels. */
export interface SourceColumn {
  readonly column: number;
  readonly levels?: readonly Level[];
  /** Whether the levels are those seen so far, and not the caller's. */
  readonly open?: boolean;
}

/** A design is used for many batches, so each list of levels is indexed once. */
const POSITIONS = /* @__PURE__ */ new WeakMap<readonly Level[], Map<unknown, number>>();

/** The position of each level. One that is a large number is also found by the bigint that equals it exactly. */
function positionsOf(levels: readonly Level[]): Map<unknown, number> {
  const known = POSITIONS.get(levels);
  if (known) return known;
  const positions = new Map<unknown, number>();
  levels.forEach((level, k) => {
    if (Number.isInteger(level)) positions.set(asLevel(BigInt(level)), k);
  });
  levels.forEach((level, k) => positions.set(level, k));
  POSITIONS.set(levels, positions);
  return positions;
}

/** The columns of x that a model reads, and no others. */
export class Selection extends Table {
  /** For each source, what each of its column's codes is read as. */
  private readonly readings: number[][] = [];

  constructor(
    readonly whole: Table,
    protected readonly sources: readonly SourceColumn[],
  ) {
    super(whole.name, whole.rows, sources.length);
  }

  override copyColumn(col: number, start: number, n: number, address: number): void {
    const { column, levels } = this.sources[col];
    if (!levels) return this.whole.copyColumn(column, start, n, address);
    const { codes, values } = this.whole.coded(column).read(start, n);
    const readings = (this.readings[col] ??= []);
    while (readings.length < values.length) {
      const value = values[readings.length];
      readings.push(
        Number.isNaN(value)
          ? NaN
          : (positionsOf(levels).get(asLevel(value)) ?? this.unknown(value, col)),
      );
    }
    const memory = heap;
    for (let i = 0, to = address >>> 3; i < n; i++) memory[to + i] = readings[codes[start + i]];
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
    return (typeof value === "bigint" ? positionsOf(levels).get(Number(value)) : null) ?? Infinity;
  }
}
