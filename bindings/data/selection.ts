import { list } from "../core/errors.js";
import type { Panel } from "../core/panel.js";
import { heap } from "../core/workspace.js";
import { Table } from "./table.js";
import type { Level } from "./types.js";
import { isDate, unwrap } from "./values.js";

/** A column of x as a model reads it: as numbers, or as positions in a list of levels. */
export interface SourceColumn {
  readonly column: number;
  readonly levels?: readonly Level[];
  /** Whether the levels are those seen so far, and not the caller's. */
  readonly open?: boolean;
}

/**
 * The level that a value stands for, or undefined if it can be none. A bigint beyond the safe integers
 * becomes its digits, which no neighbour shares and JSON can carry.
 */
export function asLevel(value: unknown): Level | undefined {
  if (typeof value === "string" || typeof value === "boolean") return value;
  const number = typeof value === "object" && !isDate(value) ? unwrap(value) : value;
  if (typeof number === "bigint")
    return Number.isSafeInteger(Number(number)) ? Number(number) : String(number);
  return Number.isFinite(number) ? (number as number) + 0 : undefined;
}

function compare<T>(a: T, b: T): number {
  return Number(a > b) - Number(a < b);
}

/** Numbers come first and by value, also if they are written as text. Other text goes by its code units. */
export function compareLevels(a: Level, b: Level): number {
  const [first, second] = [a, b].map((level) => {
    if (typeof level === "string" && /^-?\d+$/.test(level)) return BigInt(level);
    return String(level).trim() === "" ? NaN : Number(level);
  });
  if (Number.isNaN(first) !== Number.isNaN(second)) return Number.isNaN(first) ? 1 : -1;
  return compare(first, second) || compare(String(a), String(b));
}

/** The position of each level. One that is a large number is also found by the bigint that equals it exactly. */
function codesOf(levels: readonly Level[]): Map<unknown, number> {
  const codes = new Map<unknown, number>();
  levels.forEach((level, code) => {
    if (Number.isInteger(level)) codes.set(asLevel(BigInt(level)), code);
  });
  levels.forEach((level, code) => codes.set(level, code));
  return codes;
}

/** The columns of x that a model reads, and no others. */
export class Selection extends Table {
  protected readonly codes: (Map<unknown, number> | undefined)[];

  constructor(
    readonly whole: Table,
    protected readonly sources: readonly SourceColumn[],
  ) {
    super(whole.name, whole.rows, sources.length);
    this.codes = sources.map(({ levels }) => levels && codesOf(levels));
  }

  /** An unknown level becomes an infinity, which is refused if its row turns out to carry weight. */
  override copy(start: number, n: number, panel: Panel): void {
    this.sources.forEach(({ column }, k) => {
      const codes = this.codes[k];
      if (!codes) return this.whole.copyColumn(column, start, n, panel.address(k));
      for (let i = 0, to = panel.address(k) / 8; i < n; i++) {
        const value = this.whole.cell(start + i, column) ?? NaN;
        heap[to + i] =
          codes.get(asLevel(value)) ?? (Number.isNaN(value) ? NaN : this.unknown(value, k));
      }
    });
  }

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

  label(row: number, col: number): string {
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
    return (typeof value === "bigint" ? this.codes[col]?.get(Number(value)) : null) ?? Infinity;
  }
}

/** A selection that takes every value of an open column for its first level, so that only missing ones drop a row. */
export class Tolerant extends Selection {
  protected override unknown(value: unknown, col: number): number {
    return this.sources[col].open && asLevel(value) !== undefined ? 0 : Infinity;
  }

  override expectation(col: number): string {
    return this.sources[col].open
      ? "a string, a finite number or a boolean"
      : super.expectation(col);
  }
}
