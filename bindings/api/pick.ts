import { isRecord } from "../data/columns.js";
import { checkHasField, columnsOf, hasColumns, noColumn } from "../data/forms.js";
import type { ArqueroTable, ArrowTable, Column, NamedColumns } from "../data/types.js";
import { describe, isLiteral } from "../data/values.js";

/** The fields of any member of a union, or any name if the type lists none. */
type FieldOf<T> = T extends null | undefined
  ? never
  : [keyof T] extends [never]
    ? string
    : `${Exclude<keyof T, symbol>}`;

type ColumnName<T> = T extends ArrowTable | ArqueroTable
  ? string
  : FieldOf<T extends readonly (infer Row)[] ? Row : T>;

/** A name that is written out must be a column's. One that is computed is checked when it is used. */
type Known<T, Name> = string extends Name
  ? Name
  : Name extends ColumnName<T>
    ? Name
    : ColumnName<T>;

/**
 * Columns by name, from an array of records, a table of Arrow or Arquero, or named columns. One name
 * gives a plain column, and an array of names gives named columns. Only records are copied.
 *
 * @example
 * fit(pick(cars, ["weight", "power"]), pick(cars, "mpg"));
 */
export function pick<T extends object, Name extends string>(data: T, name: Known<T, Name>): Column;
export function pick<T extends object, Name extends string>(
  data: T,
  names: readonly Known<T, Name>[],
): NamedColumns;
export function pick(data: object, names: string | readonly string[]): unknown {
  const source = columnsOf(data) ?? data;
  const hasFields = (object: Record<string, unknown>): boolean =>
    isLiteral(object) || hasColumns(object, [names].flat());
  if (!Array.isArray(source) && !(isRecord(source) && hasFields(source))) {
    throw new TypeError(
      `pick() needs records, a table of Arrow or Arquero, or named columns, got ${describe(data)}`,
    );
  }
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
