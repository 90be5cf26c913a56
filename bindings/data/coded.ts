// The cells of a factor as integers.

import { BELOW, Codebook } from "./codebook.js";
import { asLevel } from "./levels.js";
import type { ColumnView, Encoding } from "./view.js";

/** Numbers and codes pass through these, so that each loop sees one type of array however many a program uses. */
const STAGE = /* @__PURE__ */ new Float64Array(1024);
const CODES = /* @__PURE__ */ new Int32Array(1024);

/** A column as integer codes. Its rows are coded as they are first read, and later passes read only the codes. */
export class CodedColumn {
  /** What each code stands for: a primitive that may be a level, or NaN for a missing value. */
  readonly values: unknown[] = [NaN];
  /** Zero for a row that is yet to be read. As narrow as the codes so far allow. */
  codes: Uint8Array | Uint16Array | Uint32Array;
  /** Every row before this one is coded. */
  private frontier = 0;
  /** A value that it forgets only gets a second code. */
  private readonly book: Codebook;
  /** For each dictionary, the codes of its keys. */
  private readonly dictionaries = new Map<Encoding["entry"], Codebook>();

  constructor(private readonly column: ColumnView) {
    this.codes = new Uint8Array(column.length);
    this.book = new Codebook(column.length);
  }

  /** Codes n rows, unless they have been. */
  read(start: number, n: number): this {
    const end = start + n;
    for (let row = Math.max(start, this.frontier), rows; row < end; row += rows) {
      const { length, values, from, encoding } = this.column.runFrom(row);
      rows = Math.min(length, end - row, STAGE.length);
      const run = encoding?.keys ?? values;
      if (Array.isArray(run)) this.codeList(row, rows, run, from);
      else if (typeof run?.[from] !== "number") this.codeCells(row, rows);
      else {
        STAGE.set((run as Float64Array).subarray(from, from + rows));
        if (encoding) this.codeKeys(row, rows, encoding, from);
        else this.codeStaged(row, rows, this.book, this.codeOf);
      }
    }
    if (start <= this.frontier && end > this.frontier) this.frontier = end;
    return this;
  }

  /** Writes, from `out[to]` on, the entry of a table for the code of each of n rows that have been read. */
  translate(start: number, n: number, table: Float32Array, out: Float64Array, to: number): void {
    for (let done = 0; done < n; done += CODES.length) {
      const rows = Math.min(CODES.length, n - done);
      CODES.set(this.codes.subarray(start + done, start + done + rows));
      gather(rows, table, out, to + done);
    }
  }

  private codeCells(row: number, n: number): void {
    for (const end = row + n; row < end; row++) {
      const code = this.codeOf(this.column.at(row));
      this.codes[row] = code;
    }
  }

  private codeList(row: number, n: number, cells: readonly unknown[], from: number): void {
    let numbers = 0;
    for (let cell; numbers < n && typeof (cell = cells[from + numbers]) === "number";)
      STAGE[numbers++] = cell;
    this.codeStaged(row, numbers, this.book, this.codeOf);
    // Comparing text costs too, so it is tried only where the last value was a repeat.
    for (let i = numbers, code = 0, repeats = false; i < n; i++) {
      const cell = cells[from + i];
      if (!repeats || cell !== cells[from + i - 1]) {
        const next = this.codeOf(cell);
        repeats = next === code;
        code = next;
      }
      this.codes[row + i] = code;
    }
  }

  /** A dictionary's entries are coded in place of its rows. */
  private codeKeys(row: number, n: number, { entry, isValid }: Encoding, from: number): void {
    const book = this.dictionaries.get(entry) ?? new Codebook(this.codes.length);
    this.dictionaries.set(entry, book);
    if (isValid) for (let i = 0; i < n; i++) if (!isValid(from + i)) STAGE[i] = -1;
    const codeOf = (key: number): number =>
      book.get(key) || book.set(key, this.codeOf(key < 0 ? null : entry(key)));
    this.codeStaged(row, n, book, codeOf);
  }

  /** `codeOf` is asked only about the numbers that the book's table lacks. */
  private codeStaged(row: number, n: number, book: Codebook, codeOf: (of: number) => number): void {
    for (let i = 0; (i = lookUp(i, n, book.table)) < n; i++) CODES[i] = codeOf(STAGE[i]);
    this.codes.set(CODES.subarray(0, n), row);
  }

  private readonly codeOf = (cell: unknown): number => {
    const value = typeof cell === "string" || typeof cell === "number" ? cell : keyOf(cell);
    return this.book.get(value) || this.enter(value);
  };

  private enter(value: unknown): number {
    const code = this.values.push(value) - 1;
    if (code === 2 ** 8) this.codes = new Uint16Array(this.codes);
    if (code === 2 ** 16) this.codes = new Uint32Array(this.codes);
    return this.book.set(value, code);
  }
}

/** Equal objects are not the same key, so an object goes by its level. An infinity has none either. */
function keyOf(cell: unknown): unknown {
  if (typeof cell === "bigint" && Number.isSafeInteger(Number(cell))) return Number(cell);
  return Object(cell) === cell ? (asLevel(cell) ?? Infinity) : (cell ?? NaN);
}

/** Codes the staged numbers from the i-th on. Returns the position of the first that the table lacks, or n. */
function lookUp(i: number, n: number, table: Int32Array): number {
  for (; i < n; i++) {
    const value = STAGE[i];
    const slot = ((value | 0) + BELOW) | 0;
    if ((value | 0) !== value || slot < 0 || slot >= table.length) break;
    if ((CODES[i] = table[slot]) === 0) break;
  }
  return i;
}

/** Four rows a turn, since each turn checks the arrays afresh. */
function gather(n: number, table: Float32Array, out: Float64Array, to: number): void {
  let i = 0;
  for (to |= 0; i < n - 3; i += 4, to = (to + 4) | 0) {
    out[to] = table[CODES[i]];
    out[(to + 1) | 0] = table[CODES[i + 1]];
    out[(to + 2) | 0] = table[CODES[i + 2]];
    out[(to + 3) | 0] = table[CODES[i + 3]];
  }
  while (i < n) out[to++] = table[CODES[i++]];
}
