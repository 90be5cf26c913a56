/** NaN, null and undefined all mean a missing value. */
export type Value = number | bigint | null | undefined;

/** An array or any typed array. */
export type Column = ArrayLike<Value>;

/** An array of equally long rows. */
export type Rows = readonly (Column | null | undefined)[];

/** A matrix stored in one array. */
export interface FlatMatrix {
  readonly data: Column;
  readonly rows: number;
  readonly cols: number;
  /** Row-major unless stated. */
  readonly order?: "row-major" | "column-major";
}

/** Equally long columns, whose names become term names. */
export type NamedColumns = Readonly<Record<string, Column>>;

/** Data with any number of columns. */
export type Matrix = Rows | FlatMatrix | NamedColumns;

/** Every form that `x` and `y` take. */
export type Data = Column | Matrix;

/** One q×q block per observation: n·q² numbers, n rows of q², or n arrays of q rows. */
export type WeightBlocks = Column | Rows | FlatMatrix | readonly Rows[];
