import type { List } from "./table.js";

/** Cells that are stored as keys into a dictionary. */
export interface Encoding {
  readonly keys: List;
  /** The same function for all runs that share a dictionary. */
  readonly entry: (key: number) => unknown;
  /** Whether the key at an index counts. Null if all do. */
  readonly isValid: ((index: number) => boolean) | null;
}

/** Some consecutive rows of a column, and where their values are if they can be read directly. */
export interface Run {
  readonly length: number;
  readonly values: List | null;
  readonly from: number;
  readonly encoding?: Encoding;
}

/** A column, however it is stored. */
export abstract class ColumnView {
  constructor(
    readonly length: number,
    /** Whether its type says that its numbers are dates. */
    readonly dated = false,
  ) {}

  abstract at(row: number): unknown;

  /** The longest run that starts at this row. */
  runFrom(row: number): Run {
    return { length: this.length - row, values: null, from: row };
  }
}

/** A column that is simply an array. */
export class Direct extends ColumnView {
  constructor(
    private readonly values: List,
    dated?: boolean,
  ) {
    super(values.length, dated);
  }

  at(row: number): unknown {
    return this.values[row];
  }

  override runFrom(row: number): Run {
    return { length: this.length - row, values: this.values, from: row };
  }
}

/** A column whose cells a function finds. */
export class Indirect extends ColumnView {
  constructor(
    length: number,
    readonly at: (row: number) => unknown,
    dated?: boolean,
  ) {
    super(length, dated);
  }
}
