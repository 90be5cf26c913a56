import type { Coder } from "./levels.js";
import type { List } from "./table.js";

/** Some consecutive rows of a column, and where their values are if they can be read directly. */
export interface Run {
  readonly length: number;
  readonly values: List | null;
  readonly from: number;
}

/** A column that is not simply an array. */
export abstract class ColumnView {
  constructor(
    readonly length: number,
    /** Whether its type says that its numbers are dates. */
    readonly dated = false,
  ) {}

  abstract at(row: number): unknown;

  /** Gives the code of each row. */
  coder(codeOf: Coder<unknown>): Coder<number> {
    return (row) => codeOf(this.at(row));
  }

  /** The longest run that starts at this row. */
  runFrom(row: number): Run {
    return { length: this.length - row, values: null, from: row };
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
