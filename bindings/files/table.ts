// What a file of any format offers once it is open.

import type { Level } from "../index.js";
import type { Kinds } from "./cells/kinds.js";
import type { Convention } from "./cells/numbers.js";
import type { Threads } from "./csv/ahead.js";
import type { Dialect } from "./dialect.js";

export type Bytes = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** A column to be read. */
export interface ColumnRequest {
  readonly name: string;
  /**
   * `"number"` includes dates, as epoch milliseconds. A weight may not be negative. Text is left as it is.
   * `"auto"` gives levels for a column of words, booleans for one of TRUE and FALSE, and otherwise numbers,
   * among which a word is an error.
   */
  readonly kind: "auto" | "number" | "weight" | "level" | "text";
  /** The only levels that may occur. */
  readonly levels?: readonly Level[];
  /** Whether it must hold dates, or must not. */
  readonly dates?: boolean;
  /** How the same column was written in an earlier file. It settles what this one leaves in doubt. */
  readonly convention?: Convention;
}

/**
 * Some rows, with an array for each column requested. A missing number is NaN, and a missing level null.
 * Where a batch has integers that a double would round, that column is an array that holds them as bigints, with null for a missing number.
 */
export type Cells = (Float64Array | (Level | bigint | null)[])[];

export interface TableOptions extends Dialect {
  /** Names that the header should have, which help to find it. */
  readonly expect?: readonly string[];
  /** @internal Other threads, for a large text file. */
  readonly threads?: Threads;
}

export interface Progress {
  /** How far the reading has got, in the files as they are stored. */
  readonly bytes: number;
  /** Unknown if a source is a stream or a pipe. */
  readonly totalBytes: number | undefined;
}

export interface FileOptions extends TableOptions {
  /** A workbook's sheet, by its name or by its position from 1. */
  readonly sheet?: string | number;
  /** Reading waits for a promise that it returns, and stops if it throws. */
  readonly onProgress?: (progress: Progress) => unknown;
}

export interface ReadOptions {
  /** Whether an empty row is passed over, as it is by default, or read as a row of missing values. */
  readonly emptyRows?: "skip" | "keep";
  /** @internal What earlier files have shown. */
  readonly kinds?: Kinds;
}

/** A file whose columns are known. Its rows can be read once. */
export interface Table {
  readonly names: readonly string[];
  /** The columns that look like numbers or dates. */
  readonly numeric: readonly string[];
  /** The columns of lists, objects or bytes, which cannot be read. */
  readonly nested: readonly string[];
  /** The columns that have turned out to hold dates, in the rows read so far. */
  readonly dates: readonly string[];
  /** How each column of numbers or dates turned out to be written, once it has been read. */
  readonly conventions: ReadonlyMap<string, Convention>;
  /** The source is closed when this ends, fails or is left early. */
  read(requests: readonly ColumnRequest[], options?: ReadOptions): AsyncIterable<Cells>;
  /** Closes the source of a table that will not be read. */
  close(): Promise<void>;
}
