// Recognises the form of an argument and wraps it as a table.

import { checkChoice, checkInteger, checkOptions } from "../core/checks.js";
import { count, list, show } from "../core/errors.js";
import { arqueroColumns, isArqueroTable } from "./arquero.js";
import { arrowColumns, Chunked, isArrowColumn, isArrowTable } from "./arrow.js";
import { picked } from "./beside.js";
import { Columns, fieldsOf, isRecord, Records } from "./columns.js";
import { Accessed, Flat, Nested } from "./matrices.js";
import { isStrided, stridedColumn, stridedMatrix } from "./strided.js";
import { fieldLabel, isList, type List, type Shape, Table } from "./table.js";
import type { MatrixObject } from "./types.js";
import { describe, isLiteral, isScalar } from "./values.js";
import { ColumnView } from "./view.js";

const FLAT_FIELDS = ["data", "rows", "cols", "order"];

/** The first entry that is not null or undefined: it tells a column from an array of rows. */
export function firstPresent(values: List): unknown {
  return Array.isArray(values) ? values.find((value) => value !== null && value !== undefined) : 0;
}

/** Reads any form of data. Given the shape of earlier data, it picks columns by name and checks them. */
export function readTable(name: string, value: unknown, expected?: Shape): Table {
  const table = recognise(name, value, expected);
  if (!expected || table.rows === 0) return table;
  if (table.cols !== expected.cols) {
    const hint = table.plain ? " (a plain array is one column; write a row as [[…]])" : "";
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

/** Reads rows to predict at, of which a single one may come without an array around it. */
export function readRowOrTable(name: string, value: unknown, expected?: Shape): Table {
  return readTable(name, isOneRow(value, expected) ? [value] : value, expected);
}

function isOneRow(value: unknown, { names, needed }: Partial<Shape> = {}): boolean {
  if (isScalar(value)) return value !== null && value !== undefined;
  if (!isRecord(value) || isContainer(value)) return false;
  const fields = names ? namesToRead(names, needed) : isLiteral(value) ? Object.keys(value) : [];
  return fields.some((field) => field in value) && fields.every((field) => isScalar(value[field]));
}

function isMatrixObject(value: object): value is MatrixObject {
  const { get, rows, columns } = value as Partial<MatrixObject>;
  return typeof get === "function" && typeof rows === "number" && typeof columns === "number";
}

/** Whether an object holds many values, so that its fields are not those of a record. */
function isContainer(value: Record<string, unknown>): boolean {
  return (
    value instanceof Table ||
    [isArrowColumn, isArrowTable, isArqueroTable, isStrided, isMatrixObject].some((is) =>
      is(value),
    ) ||
    value instanceof ColumnView ||
    (typeof value.has === "function" && typeof value.size === "number") ||
    (isList(value.data) && typeof value.rows === "number")
  );
}

/** Undefined if the value is no column. */
export function asColumn(name: string, value: unknown): List | ColumnView | undefined {
  if (isList(value) || value instanceof ColumnView) return value;
  if (isArrowColumn(value)) return new Chunked(value);
  return isStrided(value) ? stridedColumn(name, value) : undefined;
}

/** The named columns of another library's table, or undefined if the value is none. */
export function columnsOf(value: unknown): Record<string, unknown> | undefined {
  if (isArrowTable(value)) return arrowColumns(value);
  return isArqueroTable(value) ? arqueroColumns(value) : undefined;
}

function recognise(name: string, value: unknown, expected?: Shape): Table {
  if (value instanceof Table) return expected?.names ? pickNamed(value, expected) : value;
  if (isList(value)) {
    const first = firstPresent(value);
    if (isScalar(first)) return new Columns(name, [value], null);
    if (isList(first)) return new Nested(name, value, first.length);
    if (isRecord(first) && !isContainer(first))
      return readRecords(name, value as unknown[], expected);
    throw new TypeError(
      `${name} must be an array of numbers, of arrays or of records, but it holds ${describe(first)}`,
    );
  }
  const column = asColumn(name, value);
  if (column) return new Columns(name, [column], null);
  if (isStrided(value)) return stridedMatrix(name, value);

  const fields = columnsOf(value) ?? (value as Record<string, unknown>);
  if (Object.prototype.toString.call(fields) !== "[object Object]") throw unknownForm(name, value);
  if (isMatrixObject(fields)) return new Accessed(name, fields);
  const keys = Object.keys(fields);
  if (typeof fields.rows === "number" || typeof fields.cols === "number") {
    if (
      isLiteral(fields) ||
      (isList(fields.data) && keys.every((key) => FLAT_FIELDS.includes(key)))
    )
      return readFlat(name, fields);
    throw unknownForm(name, value);
  }
  const names = expected?.names ? namesToRead(expected.names, expected.needed) : keys;
  if (isLiteral(fields) || hasColumns(fields, names)) return readNamed(name, fields, names);
  throw unknownForm(name, value);
}

/** Whether these fields of an instance are equally long columns, and not marked as its internals. */
export function hasColumns(instance: Record<string, unknown>, names: readonly string[]): boolean {
  const lengths = names.map((name) =>
    Object.hasOwn(instance, name) && !/^[_$]/.test(name)
      ? asColumn(name, instance[name])?.length
      : undefined,
  );
  return lengths[0] !== undefined && lengths.every((length) => length === lengths[0]);
}

function unknownForm(name: string, value: unknown): TypeError {
  return new TypeError(
    `${name} must be an array, a typed array, an array of rows or of records, { data, rows, cols }, ` +
      "{ data, shape, strides }, a table of Arrow or Arquero, a matrix of ml-matrix " +
      `or an object of named columns, got ${describe(value)}`,
  );
}

/** A column that is never read need not be there, so one that is takes its place. */
function namesToRead(names: readonly string[], needed?: ReadonlySet<number>): readonly string[] {
  const [substitute] = needed ?? [];
  return names.map((name, k) => (needed?.has(k) === false ? (names[substitute] ?? name) : name));
}

/** The columns of one of our own tables, by name. */
function pickNamed(table: Table, { names, needed }: Shape): Table {
  const [own, wanted] = [table.names ?? [], namesToRead(names ?? [], needed)];
  if (own.length === wanted.length && own.every((name, k) => name === names?.[k])) return table;
  const columns = wanted.map((name) => {
    if (!own.includes(name)) throw noColumn(table.name, name, own);
    return own.indexOf(name);
  });
  return picked(table, columns);
}

function readFlat(name: string, fields: Record<string, unknown>): Table {
  const { data, order = "row-major" } = checkOptions(name, fields, FLAT_FIELDS);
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
    const given = fields[column];
    const values = isList(given) ? given : asColumn(fieldLabel(name, column), given);
    if (values) return values;
    throw new TypeError(
      `${fieldLabel(name, column)} must be an array or a typed array, got ${describe(given)}`,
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

export function notFinite(table: Table, row: number, col: number, advice = ""): RangeError {
  return new RangeError(
    `${table.label(row, col)} must be ${table.expectation(col)}, got ${show(table.cell(row, col))}${advice}`,
  );
}
