// What gramfit/files offers on every platform.

export type { Convention } from "./cells/numbers.js";
export type { Dialect } from "./dialect.js";
export { type Remedy, TableError } from "./errors.js";
export type { FileFitOptions, FileFitter } from "./options.js";
export type { FileSource } from "./source.js";
export type {
  Cells,
  ColumnRequest,
  FileOptions,
  Progress,
  ReadOptions,
  Table,
  TableOptions,
} from "./table.js";
