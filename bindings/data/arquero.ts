// Arquero's tables. It is not imported.

import { Chunked, isArrowColumn } from "./arrow.js";
import { isList } from "./table.js";
import type { ArqueroTable } from "./types.js";
import { Indirect } from "./view.js";

export function isArqueroTable(value: unknown): value is ArqueroTable {
  const table = value as Partial<ArqueroTable> | null | undefined;
  return typeof table?.columnNames === "function" && typeof table.indices === "function";
}

/** The table as named columns. Its own hold every row, so a filter or an order is applied here. */
export function arqueroColumns(table: ArqueroTable): Record<string, unknown> {
  const rows = table.isFiltered() || table.isOrdered() ? table.indices() : null;
  const columnOf = (name: string): unknown => {
    const own = table.column(name);
    if (!rows && (isList(own) || isArrowColumn(own))) return own;
    const chunked = isArrowColumn(own) ? new Chunked(own) : null;
    const all = chunked ?? (own as { at(row: number): unknown });
    return new Indirect(table.numRows(), (row) => all.at(rows ? rows[row] : row), chunked?.dated);
  };
  return Object.fromEntries(table.columnNames().map((name) => [name, columnOf(name)]));
}
