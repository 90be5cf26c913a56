export type { Dialect } from "./dialect.js";
export { type Remedy, TableError } from "./errors.js";
export {
  type Cells,
  type ColumnRequest,
  openTable,
  type TableOptions,
  type TextTable,
} from "./table.js";
