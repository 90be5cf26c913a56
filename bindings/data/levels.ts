// The levels of a factor, and its cells as integers.

import type { Level } from "./types.js";
import { isDate, unwrap } from "./values.js";

/**
 * The level that a value stands for, or undefined if it can be none. A bigint beyond the safe integers
 * becomes its digits, which no neighbour shares and JSON can carry.
 */
export function asLevel(value: unknown): Level | undefined {
  if (typeof value === "string" || typeof value === "boolean") return value;
  const number = typeof value === "object" && !isDate(value) ? unwrap(value) : value;
  if (typeof number === "bigint")
    return Number.isSafeInteger(Number(number)) ? Number(number) : String(number);
  return Number.isFinite(number) ? (number as number) + 0 : undefined;
}

function compare<T>(a: T, b: T): number {
  return Number(a > b) - Number(a < b);
}

/** Numbers come first and by value, also if they are written as text. Other text goes by its code units. */
export function compareLevels(a: Level, b: Level): number {
  const [first, second] = [a, b].map((level) => {
    if (typeof level === "string" && /^-?\d+$/.test(level)) return BigInt(level);
    return String(level).trim() === "" ? NaN : Number(level);
  });
  if (Number.isNaN(first) !== Number.isNaN(second)) return Number.isNaN(first) ? 1 : -1;
  return compare(first, second) || compare(String(a), String(b));
}

/** Gives the code of a value, or of a row's value. Codes count from 1. */
export type Coder<T> = (of: T) => number;

/** A `Map` holds no more than twice as many. Values that are forgotten only get a second code. */
const MAX_REMEMBERED = 2 ** 23;

/** A column as integer codes. A cell is coded when it is first read, and later passes read only its code. */
export class CodedColumn {
  /** What each code stands for: a primitive that may be a level, or NaN for a missing value. */
  readonly values: unknown[] = [NaN];
  /** Zero for a row that is yet to be read. As narrow as the codes so far allow. */
  codes: Uint8Array | Uint16Array | Uint32Array;
  private readonly known = new Map<unknown, number>();
  private readonly codeOfRow: Coder<number>;

  constructor(rows: number, coderOfRows: (codeOf: Coder<unknown>) => Coder<number>) {
    this.codes = new Uint8Array(rows);
    const { known } = this;
    this.codeOfRow = coderOfRows((value) => known.get(value) ?? this.enter(value));
  }

  /** Codes n rows, unless they have been. */
  read(start: number, n: number): this {
    const { codeOfRow } = this;
    for (let row = start, { codes } = this; row < start + n; row++) {
      if (codes[row] !== 0) continue;
      const code = codeOfRow(row);
      // Coding may have replaced the array with a wider one.
      (codes = this.codes)[row] = code;
    }
    return this;
  }

  private enter(cell: unknown): number {
    // Equal objects are not the same key, so an object goes by its level. An infinity has none either.
    const value = Object(cell) === cell ? (asLevel(cell) ?? Infinity) : cell;
    const known = this.known.get(value);
    if (known !== undefined) return known;
    const code = this.values.push(value ?? NaN) - 1;
    if (code === 2 ** 8) this.codes = new Uint16Array(this.codes);
    if (code === 2 ** 16) this.codes = new Uint32Array(this.codes);
    if (this.known.size === MAX_REMEMBERED) this.known.clear();
    this.known.set(value, code);
    return code;
  }
}
