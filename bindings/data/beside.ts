import type { CodedColumn } from "./coded.js";
import { Table } from "./table.js";

export interface TableColumn {
  readonly table: Table;
  readonly col: number;
}

/** Columns of several tables, side by side and under new names. */
export class Beside extends Table {
  override readonly names: readonly string[];

  constructor(
    private readonly first: Table,
    private readonly columns: readonly (TableColumn & { readonly name: string })[],
  ) {
    super(first.name, first.rows, columns.length);
    this.names = columns.map(({ name }) => name);
  }

  override copyColumn(k: number, start: number, n: number, address: number): void {
    this.columns[k].table.copyColumn(this.columns[k].col, start, n, address);
  }

  override coded(k: number): CodedColumn {
    return this.columns[k].table.coded(this.columns[k].col);
  }

  cell(row: number, k: number): unknown {
    return this.columns[k].table.cell(row, this.columns[k].col);
  }

  override label(row: number, k: number): string {
    return this.columns[k].table.label(row, this.columns[k].col);
  }

  override expectation(k: number): string {
    return this.columns[k].table.expectation(this.columns[k].col);
  }

  override holdsDates(k: number): boolean {
    return this.columns[k].table.holdsDates(this.columns[k].col);
  }

  override roundingOf(k: number): number | undefined {
    return this.columns[k].table.roundingOf(this.columns[k].col);
  }

  override get rounded(): boolean {
    return this.first.rounded;
  }
}

/** Some named columns of one table, as they are. */
export function picked(table: Table, columns: readonly number[]): Table {
  const names = table.names as string[];
  return new Beside(
    table,
    columns.map((col) => ({ table, col, name: names[col] })),
  );
}
