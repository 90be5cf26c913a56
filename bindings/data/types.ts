/** NaN, null and undefined all mean a missing value. */
export type Value = number | bigint | null | undefined;

/** A value of a column that `categorical` reads. */
export type Level = string | number | boolean;

/** An array or any typed array. */
export type Column<V = Value> = ArrayLike<V>;

/** An array of equally long rows. */
export type Rows<V = Value> = readonly (Column<V> | null | undefined)[];

/** A matrix stored in one array. */
export interface FlatMatrix<V = Value> {
  readonly data: Column<V>;
  readonly rows: number;
  readonly cols: number;
  /** Row-major unless stated. */
  readonly order?: "row-major" | "column-major";
}

/** Equally long columns, whose names become term names. */
export type NamedColumns<V = Value> = Readonly<Record<string, Column<V>>>;

/** Data with any number of columns. */
export type Matrix<V = Value> = Rows<V> | FlatMatrix<V> | NamedColumns<V>;

/** Every form that `y` takes. */
export type Data<V = Value> = Column<V> | Matrix<V>;

/** The same forms for `x`, which may also hold the levels of a category. */
export type Predictors = Data<Value | Level>;

/** One q×q block per observation: n·q² numbers, n rows of q², or n arrays of q rows. */
export type WeightBlocks = Column | Rows | FlatMatrix | readonly Rows[];
