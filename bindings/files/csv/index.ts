export type { Convention } from "../cells/numbers.js";
export type { Dialect } from "../dialect.js";
export { type Remedy, TableError } from "../errors.js";
export type { Cells, ColumnRequest, ReadOptions, Table, TableOptions } from "../table.js";
export { formatCsv } from "./format.js";
export { openTable } from "./open.js";
export type { TextTable } from "./table.js";
