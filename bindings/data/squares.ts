// Square matrices, alone or one for each row, in any form of data or as a flat list of their entries.

import { count } from "../core/errors.js";
import { checkDenseTerms } from "../core/limits.js";
import { Panel } from "../core/panel.js";
import { scoped } from "../core/workspace.js";
import { Columns } from "./columns.js";
import { asColumn, firstPresent, notFinite, readTable } from "./forms.js";
import { Accessed, Flat, Nested, NestedBlocks } from "./matrices.js";
import { isList, Table } from "./table.js";

/** Reads n blocks of q×q as a table with entry (a, b) in column a·q + b. */
export function readBlocks(name: string, value: unknown, n: number, q: number): Table {
  if (isList(value)) {
    const first = firstPresent(value);
    if (isList(first)) {
      return isList(firstPresent(first))
        ? new NestedBlocks(name, value, q)
        : new Nested(name, value, q * q);
    }
    if (value.length === n * q * q) return new Flat(name, value, n, q * q, true);
    throw new RangeError(
      `${name} must hold ${count(n, "block")} of ${q}×${q}, which is ` +
        `${count(n * q * q, "number")}, got ${value.length}`,
    );
  }
  const column = asColumn(name, value);
  if (column?.length !== n * q * q) return readTable(name, value, { cols: q * q, names: null });
  return reshape(new Columns(name, [column], null), n, q * q);
}

/** A single column as a matrix, row after row. */
function reshape(column: Table, rows: number, columns: number): Table {
  const get = (row: number, col: number): number => column.cell(row * columns + col, 0) as number;
  return new Accessed(column.name, { rows, columns, get });
}

/** Reads a square matrix of finite numbers, in any form or as size² numbers, into row-major order. */
export function readSquare(name: string, value: unknown): { size: number; data: Float64Array } {
  let table = readTable(name, value);
  const root = Math.sqrt(table.rows);
  if (table.plain && Number.isInteger(root)) table = reshape(table, root, root);
  if (table.rows !== table.cols || table.rows === 0) {
    throw new RangeError(`${name} must be a square matrix, got ${table.rows}×${table.cols}`);
  }
  checkDenseTerms(table.rows, ` (the size of ${name})`);
  return { size: table.rows, data: scoped(() => loadFinite(table).transposed().save()) };
}

/** Copies a whole small table into a new panel, refusing anything but finite numbers. */
export function loadFinite(table: Table): Panel {
  const panel = Panel.allocate(table.cols, table.rows);
  table.copy(0, table.rows, panel);
  for (let col = 0; col < table.cols; col++) {
    const row = panel.view(col).findIndex((value) => !Number.isFinite(value));
    if (row >= 0) throw notFinite(table, row, col);
  }
  return panel;
}
