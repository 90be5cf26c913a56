// Columns that are expressions of other columns. They are evaluated a tile at a time, as they are copied.

import { show } from "../core/errors.js";
import type { Tape } from "../core/expression/tape.js";
import { Panel, TILE_ROWS } from "../core/panel.js";
import { allFinite } from "../core/tile-ops.js";
import { heap, scoped } from "../core/workspace.js";
import type { CodedColumn } from "./coded.js";
import { Table } from "./table.js";
import type { Level } from "./types.js";
import { ColumnView, type Run } from "./view.js";

/** An input of an expression: a column's numbers, or a test on the strings or booleans of some columns. */
export interface Operand {
  readonly columns: readonly number[];
  readonly type?: "string" | "boolean";
  readonly test?: (a: Level, b: Level) => boolean;
}

export interface Computation {
  readonly name: string;
  /** What a message calls it. */
  readonly label: string;
  /** One for each input of the tape. Without a tape, the only one is taken as it is. */
  readonly operands: readonly Operand[];
  readonly tape: Tape | null;
  /** If its values are positions in a list, that list. */
  readonly levels?: readonly Level[];
}

/**
 * A value is missing only if it is NaN and so is one of its operands. Any other NaN, such as log(−1), is
 * copied as an infinity, which no pass accepts in a row that carries weight.
 */
export class Computed extends Table {
  override readonly names: readonly string[];

  constructor(
    readonly source: Table,
    private readonly computations: readonly Computation[],
    private readonly single = false,
  ) {
    super(source.name, source.rows, computations.length);
    this.names = computations.map(({ name }) => name);
  }

  override get plain(): boolean {
    return this.single;
  }

  /** The column of the source that a column is, or −1. */
  private own(col: number): number {
    const { tape, operands } = this.computations[col];
    return tape ? -1 : operands[0].columns[0];
  }

  override copyColumn(col: number, start: number, n: number, address: number): void {
    if (this.own(col) >= 0) return this.source.copyColumn(this.own(col), start, n, address);
    for (let done = 0; done < n; done += TILE_ROWS)
      this.evaluate(col, start + done, Math.min(TILE_ROWS, n - done), address + 8 * done, Infinity);
  }

  private evaluate(col: number, start: number, n: number, out: number, undefinedAs: number): void {
    const { tape, operands } = this.computations[col];
    scoped(() => {
      const inputs = Panel.reserve(operands.length, n);
      const addresses = operands.map((operand, k) => {
        this.load(operand, start, n, inputs.address(k));
        return inputs.address(k);
      });
      tape?.evaluate(n, addresses, [out]);
      if (allFinite(n, new Panel(out, 1, n, 0))) return;
      for (let i = 0, at = out / 8; i < n; i++, at++) {
        if (heap[at] !== heap[at] && !operands.some((_, k) => Number.isNaN(inputs.get(k, i))))
          heap[at] = undefinedAs;
      }
    });
  }

  private load({ columns, type, test }: Operand, start: number, n: number, address: number): void {
    const { source } = this;
    if (!test) return source.copyColumn(columns[0], start, n, address);
    const [a, b = a] = columns.map((column) => source.coded(column).read(start, n));
    const [first, second] = [a.codes, b.codes];
    for (let row = start, to = address / 8; row < start + n; row++, to++) {
      const [u, v] = [a.values[first[row]], b.values[second[row]]];
      if (typeof u === type && typeof v === type) heap[to] = Number(test(u as Level, v as Level));
      else if (Number.isNaN(u) || Number.isNaN(v)) heap[to] = NaN;
      else {
        const column = columns[Number(typeof u === type)];
        throw new TypeError(
          `${source.label(row, column)} must be a ${type}, got ${show(source.cell(row, column))}`,
        );
      }
    }
  }

  private values(col: number, start: number, n: number, undefinedAs: number): Float64Array {
    return scoped(() => {
      const out = Panel.reserve(1, n);
      this.evaluate(col, start, n, out.at, undefinedAs);
      return out.save();
    });
  }

  cell(row: number, col: number): unknown {
    if (this.own(col) >= 0) return this.source.cell(row, this.own(col));
    const [value] = this.values(col, row, 1, NaN);
    return this.computations[col].levels?.[value] ?? value;
  }

  override coded(col: number): CodedColumn {
    return this.own(col) >= 0 ? this.source.coded(this.own(col)) : super.coded(col);
  }

  protected override view(col: number): ColumnView {
    const { levels } = this.computations[col];
    const entry = (key: number): unknown => levels?.[key] ?? Infinity;
    return new Evaluated(this.rows, (from) => {
      const length = Math.min(TILE_ROWS, this.rows - from);
      const values = this.values(col, from, length, Infinity);
      const isValid = (at: number): boolean => !Number.isNaN(values[at]);
      return { length, values, from: 0, encoding: levels && { keys: values, entry, isValid } };
    });
  }

  override label(row: number, col: number): string {
    if (this.own(col) >= 0) return this.source.label(row, this.own(col));
    return `${this.computations[col].label} at row ${row} of ${this.name}`;
  }

  override holdsDates(col: number): boolean {
    return this.own(col) >= 0 && this.source.holdsDates(this.own(col));
  }

  override roundingOf(col: number): number | undefined {
    return this.own(col) >= 0 ? this.source.roundingOf(this.own(col)) : undefined;
  }

  override get rounded(): boolean {
    return this.source.rounded;
  }
}

class Evaluated extends ColumnView {
  constructor(
    length: number,
    override readonly runFrom: (row: number) => Run,
  ) {
    super(length);
  }

  at(row: number): unknown {
    return this.runFrom(row).values?.[0];
  }
}
