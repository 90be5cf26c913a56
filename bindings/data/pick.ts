import { show } from "../errors.js";
import { columnsOf, isArrowTable } from "./arrow.js";
import { isRecord } from "./columns.js";
import { checkHasField, noColumn } from "./forms.js";
import type { Column, NamedColumns } from "./types.js";

/**
 * Columns by name, from an array of records, an Arrow table or named columns. One name gives a plain
 * column, and an array of names gives named columns. Only records are copied.
 *
 * @example
 * fit(pick(cars, ["weight", "power"]), pick(cars, "mpg"));
 */
export function pick(data: object, name: string): Column;
export function pick(data: object, names: readonly string[]): NamedColumns;
export function pick(data: object, names: string | readonly string[]): unknown {
  if (!Array.isArray(data) && !isRecord(data)) {
    throw new TypeError(`pick() needs records, an Arrow table or named columns, got ${show(data)}`);
  }
  const source = isArrowTable(data) ? columnsOf(data) : data;
  const column = (name: string): unknown => {
    if (Array.isArray(source)) {
      if (source.length > 0) checkHasField("the data", source, name);
      return source.map((record) => record?.[name]);
    }
    if (Object.hasOwn(source, name)) return source[name];
    throw noColumn("the data", name, Object.keys(source));
  };
  return Array.isArray(names)
    ? Object.fromEntries(names.map((name) => [name, column(name)]))
    : column(names as string);
}
