// Options that hold columns of keys, or name them: `by`, `absorb` and `cluster`.

import { show } from "../core/errors.js";
import { picked, type TableColumn } from "./beside.js";
import { CodedColumn } from "./coded.js";
import { noColumn, readTable } from "./forms.js";
import { checkRows, isList, type Table } from "./table.js";
import { isScalar } from "./values.js";

export interface KeyColumns {
  readonly columns: TableColumn[];
  /** Whether they came as a list, even of one. */
  readonly listed: boolean;
  /** The predictors that remain. Asking for them is an error if none does. */
  readonly x: Table;
}

/** Reads an option that holds columns of keys, or names those of x. */
export function readKeyColumns(option: string, by: unknown, x: Table): KeyColumns {
  const named = (names: string[], listed: boolean): KeyColumns => {
    const columns = names.map((name) => {
      const col = x.names?.indexOf(name) ?? -1;
      if (col < 0) throw noColumn(x.name, name, x.names ?? []);
      return { table: x, col };
    });
    return {
      columns,
      listed,
      get x() {
        return without(x, names, option);
      },
    };
  };
  const given = (name: string, value: unknown): TableColumn[] => {
    const table = checkRows(readTable(name, value), x);
    return Array.from({ length: table.cols }, (_, col) => ({ table, col }));
  };
  if (typeof by === "string" && x.names) return named([by], false);
  if (Object(by) !== by) {
    throw new TypeError(
      `${option} must be a column of keys, several of them, or names of columns if ${x.name} has any, got ${show(by)}`,
    );
  }
  const names = columnsNamedInTable(by, x);
  if (names) return named(names, true);
  if (Array.isArray(by) && isColumn(by[0]))
    return {
      columns: by.flatMap((column, k) => given(`${option}[${k}]`, column)),
      listed: true,
      x,
    };
  const columns = given(option, by);
  if (columns.length === 0) throw new RangeError(`${option} must have at least 1 column, got none`);
  return { columns, listed: columns.length > 1 || columns[0].table.names !== null, x };
}

function isColumn(value: unknown): boolean {
  return (
    !isScalar(value) && (isList(value) || "length" in Object(value) || "shape" in Object(value))
  );
}

/**
 * The names that an option is, or null if it holds keys. A list of strings is a column of keys only if it is as long as
 * the data, and even then not if it would give each row a group that is named after a column.
 */
export function columnsNamed(
  option: unknown,
  data: { has(name: string): boolean; rows(): number },
): string[] | null {
  if (typeof option === "string") return [option];
  if (!Array.isArray(option) || !option.every((name) => typeof name === "string")) return null;
  const named = option.every((name, k) => option.indexOf(name) === k && data.has(name));
  return named || option.length !== data.rows() ? option : null;
}

/** The same for a table. A list that could not be some of its names is left to be read as keys. */
export function columnsNamedInTable(option: unknown, { names, rows }: Table): string[] | null {
  const found =
    names && columnsNamed(option, { has: (name) => names.includes(name), rows: () => rows });
  return found && found.length > 0 && found.length <= names.length ? found : null;
}

/** All the rows of a column of keys, coded. */
export function codedKeys({ table, col }: TableColumn): CodedColumn {
  return table.keys(col).read(0, table.rows);
}

/** Named columns, less some. */
export function without(whole: Table, dropped: readonly string[], option: string): Table {
  const names = whole.names ?? [];
  const kept = [...names.keys()].filter((column) => !dropped.includes(names[column]));
  if (kept.length > 0) return picked(whole, kept);
  throw new RangeError(`${whole.name} must have a column besides those that ${option} names`);
}
