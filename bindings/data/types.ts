/** A date counts as its epoch milliseconds. NaN, null and undefined all mean a missing value. */
export type Value = number | bigint | Date | null | undefined;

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

/** Any matrix of ml-matrix. */
export interface MatrixObject {
  readonly rows: number;
  readonly columns: number;
  get(row: number, column: number): number;
}

/** An array, any typed array, or an Arrow column. */
export type Column<V = Value> = ArrayLike<V> | ArrowColumn;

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

/** Data with any number of columns. */
export type Matrix<V = Value> =
  Rows<V> | FlatMatrix<V> | NamedColumns<V> | readonly object[] | ArrowTable | MatrixObject;

/** Every form that `y` takes. */
export type Data<V = Value> = Column<V> | Matrix<V>;

/** The same forms for `x`, which may also hold the levels of a category. */
export type Predictors = Data<Value | Level>;

/** One q×q block per observation: n·q² numbers, n rows of q², or n arrays of q rows. */
export type WeightBlocks = Column | Rows | FlatMatrix | readonly Rows[];
