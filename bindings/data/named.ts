// The data of a formula: columns of any type, of which only those that it names are ever read.

import { fieldsOf, isRecord } from "./columns.js";
import { asColumn, columnsOf, hasColumns, noColumn, readTable } from "./forms.js";
import { isList, type List, type Table } from "./table.js";
import { describe, isLiteral } from "./values.js";
import { Indirect } from "./view.js";

/** What a column holds. Its first value that is not missing tells. */
export type Kind = "number" | "date" | "string" | "boolean";

export class NamedData {
  /** Records, or columns by name. */
  readonly source: Record<string, unknown> | Record<string, unknown>[];

  constructor(data: unknown) {
    const source = columnsOf(data) ?? data;
    const isNamed = Array.isArray(source)
      ? source.length === 0 || isRecord(source.find((own) => own !== null && own !== undefined))
      : isRecord(source) &&
        !(isList(source.data) && typeof source.rows === "number") &&
        (isLiteral(source) || hasColumns(source, Object.keys(source)));
    if (!isNamed) {
      throw new TypeError(
        `a formula needs data as records, a table of Arrow or Arquero, or named columns, got ${describe(data)}`,
      );
    }
    this.source = source as NamedData["source"];
  }

  /** For records, this reads them all. */
  names(): string[] {
    return Array.isArray(this.source) ? fieldsOf(this.source) : Object.keys(this.source);
  }

  /** Named columns may lie beside fields that are none, or are empty. */
  rows(): number {
    const { source } = this;
    if (Array.isArray(source)) return source.length;
    let empty = false;
    for (const name of this.names()) {
      const length = asColumn(name, source[name])?.length;
      if (length) return length;
      empty ||= length === 0;
    }
    // Without any column, reading the first field names the fault.
    return empty ? 0 : this.table(this.names().slice(0, 1)).rows;
  }

  has(name: string): boolean {
    const { source } = this;
    if (!Array.isArray(source)) return Object.hasOwn(source, name);
    const isField = (own: object): boolean =>
      Object.hasOwn(own, name) || (name in own && !(name in Object.prototype));
    return source.some((record) => isRecord(record) && isField(record));
  }

  table(names: readonly string[]): Table {
    return readTable("data", this.source, { cols: names.length, names });
  }

  /** The first row that has a value in a column, or else the first that has none. −1 if there is no such row. */
  findRow(name: string, present: boolean): number {
    const table = this.table([name]);
    for (let row = 0; row < table.rows; row++)
      if (Number.isNaN(table.cell(row, 0) ?? NaN) !== present) return row;
    return -1;
  }

  /** Undefined if there is no such column. */
  kindOf(name: string): Kind | undefined {
    if (!this.has(name)) return undefined;
    const first = Array.isArray(this.source)
      ? this.source[0]?.[name]
      : (this.source[name] as List | null)?.[0];
    // Mostly that is enough. The numbers of other containers may be dates.
    if (typeof first === "string") return "string";
    if (Number.isFinite(first) && (Array.isArray(this.source) || isList(this.source[name])))
      return "number";
    const table = this.table([name]);
    const row = this.findRow(name, true);
    const type = row >= 0 && typeof table.cell(row, 0);
    if (type === "string" || type === "boolean") return type;
    return table.holdsDates(0) ? "date" : "number";
  }

  /** A column, in a form that any option takes. */
  column(name: string): unknown {
    const { source } = this;
    if (!this.has(name)) throw noColumn("data", name, this.names());
    return Array.isArray(source)
      ? new Indirect(source.length, (row) => source[row]?.[name])
      : source[name];
  }
}
