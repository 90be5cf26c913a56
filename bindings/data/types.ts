/** A decimal, date, timestamp, time or interval of @duckdb/node-api. */
export type DuckDBScalar =
  | { toDouble(): number }
  | { readonly isFinite: boolean }
  | { readonly micros: bigint }
  | { readonly nanos: bigint };

/** A date counts as its epoch milliseconds. NaN, null and undefined all mean a missing value. */
export type Value = number | bigint | Date | DuckDBScalar | null | undefined;

/** A value of a column that `categorical` reads. */
export type Level = string | number | boolean;

/** A `Vector` of apache-arrow, or a `Column` of flechette. */
export interface ArrowColumn {
  readonly length: number;
  readonly type: unknown;
  readonly data: readonly unknown[];
  get(index: number): unknown;
}

/** A `Table` of either. */
export interface ArrowTable {
  readonly numRows: number;
  readonly schema: { readonly fields: readonly { readonly name: string }[] };
  getChild(name: string): unknown;
}

/** A table of Arquero. Its filter and its order apply. */
export interface ArqueroTable {
  numRows(): number;
  columnNames(): string[];
  column(name: string): unknown;
  isFiltered(): boolean;
  isOrdered(): boolean;
  indices(): ArrayLike<number>;
}

/** An array of ndarray, stdlib or numpy-ts: a column if it has one dimension, and a matrix if two. Strides count entries. */
export type StridedArray = {
  readonly data: unknown;
  readonly shape: ArrayLike<number>;
  readonly offset?: number;
} & ({ readonly stride: ArrayLike<number> } | { readonly strides: ArrayLike<number> });

/** Any matrix of ml-matrix. */
export interface MatrixObject {
  readonly rows: number;
  readonly columns: number;
  get(row: number, column: number): number;
}

/** An array, any typed array, an Arrow column or a strided array. */
export type Column<V = Value> = ArrayLike<V> | ArrowColumn | StridedArray;

/** An array of equally long rows. */
export type Rows<V = Value> = readonly (ArrayLike<V> | null | undefined)[];

/** A matrix stored in one array. */
export interface FlatMatrix<V = Value> {
  readonly data: ArrayLike<V>;
  readonly rows: number;
  readonly cols: number;
  /** Row-major unless stated. */
  readonly order?: "row-major" | "column-major";
}

/** Equally long columns, whose names become term names. */
export type NamedColumns<V = Value> = Readonly<Record<string, Column<V>>>;

/**
 * Named columns whose type is an interface or a class. Those have no index signature to check the
 * columns by, so this admits any object but a list, a collection, a promise, a date or a function.
 */
export type DeclaredColumns<V = Value> = object & {
  readonly length?: Column<V>;
  readonly getTime?: never;
  readonly [Symbol.toStringTag]?: never;
};

/** Data with any number of columns. */
export type Matrix<V = Value> =
  | Rows<V>
  | FlatMatrix<V>
  | NamedColumns<V>
  | DeclaredColumns<V>
  | readonly object[]
  | ArrowTable
  | ArqueroTable
  | MatrixObject;

/** Every form that `y` takes. */
export type Data<V = Value> = Column<V> | Matrix<V>;

/** The same forms for `x`, which may also hold the levels of a category. */
export type Predictors = Data<Value | Level>;

/** The data of a formula: any form that names its columns. */
export type DataFrame =
  NamedColumns<unknown> | DeclaredColumns<unknown> | readonly object[] | ArrowTable | ArqueroTable;

/** What to predict at: any form of `x`, or one row as a single value or record. */
export type NewRows = object | Level | bigint;

/** One q×q block per observation: n·q² numbers, n rows of q², or n arrays of q rows. */
export type WeightBlocks = Column | Rows | FlatMatrix | readonly Rows[];
