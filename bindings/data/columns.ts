// Tables whose columns may have names.

import { show } from "../core/errors.js";
import type { Panel } from "../core/panel.js";
import { heap } from "../core/workspace.js";
import { fieldLabel, isNumeric, type List, Table } from "./table.js";
import { ColumnView, Direct } from "./view.js";

/** Separate columns: named ones, or a single plain one. */
export class Columns extends Table {
  constructor(
    name: string,
    private readonly columns: readonly (List | ColumnView)[],
    override readonly names: readonly string[] | null,
    rows = columns[0].length,
  ) {
    super(name, rows, columns.length);
  }

  override get plain(): boolean {
    return this.names === null;
  }

  override copyColumn(col: number, start: number, n: number, address: number): void {
    const column = this.columns[col];
    if (!(column instanceof ColumnView)) return this.copyRun(column, start, n, address, start, col);
    for (let row = start, rows; row < start + n; row += rows, address += 8 * rows) {
      const { length, values, from } = column.runFrom(row);
      rows = Math.min(length, start + n - row);
      if (values) this.copyRun(values, from, rows, address, row, col);
      else super.copyColumn(col, row, rows, address);
    }
  }

  protected override view(col: number): ColumnView {
    const column = this.columns[col];
    return column instanceof ColumnView ? column : new Direct(column);
  }

  override runs(start: number, n: number): Float64Array[] | null {
    const columns = this.columns as readonly List[];
    return columns.every(isNumeric)
      ? columns.map((values) => values.subarray(start, start + n))
      : null;
  }

  override holdsDates(col: number): boolean {
    const column = this.columns[col];
    return (column instanceof ColumnView && column.dated) || super.holdsDates(col);
  }

  cell(row: number, col: number): unknown {
    const column = this.columns[col];
    return column instanceof ColumnView ? column.at(row) : column[row];
  }

  override label(row: number, col: number): string {
    return `${this.names ? fieldLabel(this.name, this.names[col]) : this.name}[${row}]`;
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return (
    typeof value === "object" &&
    value !== null &&
    !ArrayBuffer.isView(value) &&
    !Array.isArray(value) &&
    Object.prototype.toString.call(value) !== "[object Date]"
  );
}

/** An array of objects, with a column for each of some fields. */
export class Records extends Table {
  constructor(
    name: string,
    private readonly records: List,
    override readonly names: readonly string[],
  ) {
    super(name, records.length, names.length);
  }

  /** A `for…in` loop reads the fields that it lists several times as fast as any other way by name. */
  override copy(start: number, n: number, panel: Panel): void {
    const { records, names, cols } = this;
    const [step, memory] = [panel.stride >>> 3, heap];
    for (let row = start, to = panel.at >>> 3; row < start + n; row++, to++) {
      const record = records[row] as Record<string, unknown>;
      let col = 0;
      if (!Array.isArray(record)) {
        for (const field in record) {
          if (field !== names[col]) continue;
          const value = record[field];
          if (typeof value !== "number") break;
          memory[to + step * col] = value;
          if (++col === cols) break;
        }
      }
      for (; col < cols; col++) memory[to + step * col] = this.number(row, col);
    }
  }

  cell(row: number, col: number): unknown {
    const record = this.records[row];
    if (record === null || record === undefined) return record;
    if (typeof record === "object" && !Array.isArray(record))
      return (record as Record<string, unknown>)[this.names[col]];
    throw new TypeError(
      `${this.name}[${row}] must be a record like the others, got ${show(record)}`,
    );
  }

  override label(row: number, col: number): string {
    return fieldLabel(`${this.name}[${row}]`, this.names[col]);
  }
}

/** Every field that any of the records has, since one may lack its missing values. */
export function fieldsOf(records: readonly unknown[]): string[] {
  const fields = new Set<string>();
  let previous: string[] = [];
  for (let row = 0; row < records.length; row++) {
    const record = records[row];
    if (listsOnly(record, previous) || !isRecord(record)) continue;
    previous = Object.keys(record);
    for (const field of previous) fields.add(field);
  }
  return [...fields];
}

/** Whether a value's fields are the first of these, in order. */
function listsOnly(value: unknown, fields: readonly string[]): boolean {
  let k = 0;
  for (const field in value as object) if (field !== fields[k++]) return false;
  return true;
}
