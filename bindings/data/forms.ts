// Recognises the form of an argument and wraps it as a table.

import { checkChoice, checkInteger, checkOptions } from "../checks.js";
import { count, list, show } from "../errors.js";
import { checkTerms } from "../limits.js";
import { Panel } from "../wasm/panel.js";
import { scoped } from "../wasm/workspace.js";
import { Chunked, columnsOf, isArrowColumn, isArrowTable } from "./arrow.js";
import { Columns, fieldsOf, isRecord, Records } from "./columns.js";
import { Accessed, Flat, Nested, NestedBlocks } from "./matrices.js";
import { fieldLabel, isList, type List, type Shape, type Table } from "./table.js";
import type { MatrixObject } from "./types.js";

/** The first entry that is not null or undefined: it tells a column from an array of rows. */
function firstPresent(values: List): unknown {
  return Array.isArray(values) ? values.find((value) => value !== null && value !== undefined) : 0;
}

/** Whether an argument is a single plain column, as opposed to a matrix that has one column. */
export function isPlainColumn(table: Table): boolean {
  return table instanceof Columns && table.names === null;
}

/** Reads any form of data. Given the shape of earlier data, it picks columns by name and checks them. */
export function readTable(name: string, value: unknown, expected?: Shape): Table {
  const table = recognise(name, value, expected);
  if (!expected || table.rows === 0) return table;
  if (table.cols !== expected.cols) {
    const hint = isPlainColumn(table) ? " (a plain array is one column; write a row as [[…]])" : "";
    throw new RangeError(
      `${name} must have ${count(expected.cols, "column")}, got ${table.cols}${hint}`,
    );
  }
  if (table.names && !expected.names && table.cols > 1) {
    throw new TypeError(
      `${name} has named columns, but the model was given unnamed ones, so they cannot be matched. ` +
        "Use names throughout, or not at all.",
    );
  }
  return table;
}

function recognise(name: string, value: unknown, expected?: Shape): Table {
  if (isList(value)) {
    const first = firstPresent(value);
    if (isList(first)) return new Nested(name, value, first.length);
    return isRecord(first)
      ? readRecords(name, value as unknown[], expected)
      : new Columns(name, [value], null);
  }
  if (isArrowColumn(value)) return new Columns(name, [new Chunked(value)], null);
  if (isArrowTable(value)) value = columnsOf(value);
  if (Object.prototype.toString.call(value) !== "[object Object]") {
    throw new TypeError(
      `${name} must be an array, a typed array, an array of rows, { data, rows, cols } ` +
        `or an object of named columns, got ${show(value)}`,
    );
  }
  const fields = value as Record<string, unknown>;
  if (
    typeof fields.get === "function" &&
    typeof fields.rows === "number" &&
    typeof fields.columns === "number"
  ) {
    return new Accessed(name, value as MatrixObject);
  }
  return typeof fields.rows === "number" || typeof fields.cols === "number"
    ? readFlat(name, fields)
    : readNamed(
        name,
        fields,
        expected?.names ? namesToRead(expected.names, expected.needed) : Object.keys(fields),
      );
}

/** A column that is never read need not be there, so one that is takes its place. */
function namesToRead(names: readonly string[], needed?: ReadonlySet<number>): readonly string[] {
  const [substitute] = needed ?? [];
  return names.map((name, k) => (needed?.has(k) === false ? (names[substitute] ?? name) : name));
}

function readFlat(name: string, fields: Record<string, unknown>): Table {
  const { data, order = "row-major" } = checkOptions(name, fields, [
    "data",
    "rows",
    "cols",
    "order",
  ]);
  const rows = checkInteger(`${name}.rows`, fields.rows, 0);
  const cols = checkInteger(`${name}.cols`, fields.cols, 0);
  checkChoice(`${name}.order`, order, ["row-major", "column-major"]);
  if (!isList(data)) {
    throw new TypeError(`${name}.data must be an array or a typed array, got ${show(data)}`);
  }
  if (data.length !== rows * cols) {
    throw new RangeError(
      `${name}.data must have ${rows} × ${cols} = ${rows * cols} entries, got ${data.length}`,
    );
  }
  return new Flat(name, data, rows, cols, order === "row-major");
}

function readNamed(name: string, fields: Record<string, unknown>, names: readonly string[]): Table {
  if (names.length === 0) throw new RangeError(`${name} must have at least one column, got {}`);
  const columns = names.map((column) => {
    if (!Object.hasOwn(fields, column)) throw noColumn(name, column, Object.keys(fields));
    const values = fields[column];
    if (isList(values)) return values;
    if (isArrowColumn(values)) return new Chunked(values);
    throw new TypeError(
      `${fieldLabel(name, column)} must be an array or a typed array, got ${show(values)}`,
    );
  });
  const uneven = columns.findIndex((values) => values.length !== columns[0].length);
  if (uneven >= 0) {
    throw new RangeError(
      `${fieldLabel(name, names[uneven])} must have ${count(columns[0].length, "row")} ` +
        `like ${fieldLabel(name, names[0])}, got ${columns[uneven].length}`,
    );
  }
  return new Columns(name, columns, names);
}

function readRecords(name: string, records: readonly unknown[], expected?: Shape): Table {
  const names = expected?.names ? namesToRead(expected.names, expected.needed) : fieldsOf(records);
  if (names.length === 0)
    throw new RangeError(
      `${name} must have at least one column, but its records list no fields. Name them with pick().`,
    );
  for (const field of names) checkHasField(name, records, field);
  return new Records(name, records, names);
}

export function checkHasField(name: string, records: readonly unknown[], field: string): void {
  if (!records.some((record) => isRecord(record) && field in record))
    throw noColumn(name, field, fieldsOf(records));
}

export function noColumn(name: string, column: unknown, names: readonly string[]): RangeError {
  return new RangeError(`${name} has no column ${show(column)}; it has ${list(names) || "none"}`);
}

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
  return readTable(name, value, { cols: q * q, names: null });
}

/** Reads a square matrix of finite numbers, in any form or as size² numbers, into row-major order. */
export function readSquare(name: string, value: unknown): { size: number; data: Float64Array } {
  let table = readTable(name, value);
  const root = Math.sqrt(table.rows);
  if (isPlainColumn(table) && Number.isInteger(root)) {
    table = new Flat(name, value as List, root, root, true);
  }
  if (table.rows !== table.cols || table.rows === 0) {
    throw new RangeError(`${name} must be a square matrix, got ${table.rows}×${table.cols}`);
  }
  checkTerms(table.rows, ` (the size of ${name})`);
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

export function notFinite(table: Table, row: number, col: number, advice = ""): RangeError {
  return new RangeError(
    `${table.label(row, col)} must be ${table.expectation(col)}, got ${show(table.cell(row, col))}${advice}`,
  );
}
