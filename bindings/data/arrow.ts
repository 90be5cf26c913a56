// Arrow's tables and columns, as apache-arrow and flechette both present them. Neither is imported.
// Numbers and times are read from the buffers, because what `get` makes of them depends on the library
// and on its options.

import { show } from "../core/errors.js";
import type { ArrowColumn, ArrowTable } from "./types.js";
import { DAY, fromDecimal, toMilliseconds } from "./values.js";
import { ColumnView, type Run } from "./view.js";

const DICTIONARY = -1;
const INTEGER = 2;
const FLOAT = 3;
const DECIMAL = 7;
const DATE = 8;
const TIME = 9;
const TIMESTAMP = 10;
const DURATION = 18;
const RUN_END_ENCODED = 22;
const HALF_PRECISION = 0;
const DAYS = 0;

interface Type {
  readonly typeId: number;
  readonly bitWidth?: number;
  readonly precision: number;
  readonly scale: number;
  readonly unit: number;
  readonly dictionary: Type;
  readonly children: readonly { readonly type: Type }[];
}

interface Chunk {
  readonly type: Type;
  readonly length: number;
  readonly nullCount: number;
  readonly values: ArrayBufferView & ArrayLike<number | bigint>;
  readonly dictionary: ArrowColumn;
  readonly children: readonly Chunk[];
  /** apache-arrow has the first of these, and flechette the second. */
  getValid?(index: number): boolean;
  isValid?(index: number): boolean;
}

type Decoder = (index: number) => unknown;

export function isArrowTable(value: unknown): value is ArrowTable {
  const table = value as Partial<ArrowTable> | null | undefined;
  return typeof table?.getChild === "function" && typeof table.numRows === "number";
}

export function isArrowColumn(value: unknown): value is ArrowColumn {
  const column = value as Partial<ArrowColumn> | null | undefined;
  return (
    typeof column?.get === "function" &&
    Array.isArray(column.data) &&
    typeof column.length === "number" &&
    typeof (column.type as Type | undefined)?.typeId === "number"
  );
}

/** The table as named columns. */
export function arrowColumns(table: ArrowTable): Record<string, unknown> {
  const names = table.schema.fields.map(({ name }) => name);
  const repeated = names.find((name, k) => names.indexOf(name) !== k);
  if (repeated !== undefined)
    throw new RangeError(`the Arrow table has two columns named ${show(repeated)}`);
  return Object.fromEntries(names.map((name) => [name, table.getChild(name)]));
}

function isPlain({ typeId, precision }: Type): boolean {
  return typeId === INTEGER || (typeId === FLOAT && precision !== HALF_PRECISION);
}

function isDated({ typeId, dictionary, children }: Type): boolean {
  if (typeId === DICTIONARY) return isDated(dictionary);
  if (typeId === RUN_END_ENCODED) return isDated(children[1].type);
  return typeId === DATE || typeId === TIMESTAMP;
}

/** The position of the first of some ascending ends that lies beyond a row. */
function firstBeyond(ends: ArrayLike<number | bigint>, count: number, row: number): number {
  let [low, high] = [0, count - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (ends[middle] > row) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Reads signed little-endian integers of 32 bits, or of a multiple of 64. */
function integers({ values }: Chunk, bits: number): (index: number) => bigint {
  const bytes = new DataView(values.buffer, values.byteOffset, values.byteLength);
  if (bits === 32) return (index) => BigInt(bytes.getInt32(4 * index, true));
  if (bits === 64) return (index) => bytes.getBigInt64(8 * index, true);
  return (index) => {
    const first = (index * bits) / 8;
    let at = first + bits / 8 - 8;
    let integer = bytes.getBigInt64(at, true);
    while (at > first) integer = (integer << 64n) | bytes.getBigUint64((at -= 8), true);
    return integer;
  };
}

/** Gives a reader of a dictionary's entries. */
type Dictionaries = (dictionary: ArrowColumn) => Decoder;

/** Chunks share their dictionary, whose entries are each decoded once. */
function dictionaries(): Dictionaries {
  const known = new Map<ArrowColumn, Decoder>();
  return (dictionary) => {
    let entry = known.get(dictionary);
    if (!entry) {
      const column = new Chunked(dictionary);
      const entries = new Array<unknown>(column.length);
      known.set(dictionary, (entry = (key) => (entries[key] ??= column.at(key))));
    }
    return entry;
  };
}

/** Reads the entries that are not null. There is none for a type that is left to the library. */
function valuesOf(chunk: Chunk, entriesOf: Dictionaries): Decoder | null {
  const { type, values } = chunk;
  if (isPlain(type)) return (index) => values[index];
  switch (type.typeId) {
    case DECIMAL: {
      const digits = integers(chunk, type.bitWidth ?? 128);
      return (index) => fromDecimal(digits(index), type.scale);
    }
    case DATE: {
      if (type.unit === DAYS) return (index) => Number(values[index]) * DAY;
      const milliseconds = integers(chunk, 64);
      return (index) => Number(milliseconds(index));
    }
    case TIME:
    case TIMESTAMP:
    case DURATION: {
      const ticks = integers(chunk, type.bitWidth ?? 64);
      return (index) => toMilliseconds(ticks(index), type.unit);
    }
    case DICTIONARY: {
      const entry = entriesOf(chunk.dictionary);
      return (index) => entry(Number(values[index]));
    }
    case RUN_END_ENCODED: {
      const [ends, runs] = chunk.children;
      const run = decoderOf(runs, entriesOf);
      return run && ((index) => run(firstBeyond(ends.values, ends.length, index)));
    }
    default:
      return null;
  }
}

/** Tells the entries that are not null. There is no need if none is. */
function validityOf(chunk: Chunk): ((index: number) => boolean) | null {
  if (chunk.nullCount === 0) return null;
  return (index) => Boolean(chunk.getValid?.(index) ?? chunk.isValid?.(index));
}

function decoderOf(chunk: Chunk, entriesOf: Dictionaries): Decoder | null {
  const [value, isValid] = [valuesOf(chunk, entriesOf), validityOf(chunk)];
  return value && isValid ? (index) => (isValid(index) ? value(index) : null) : value;
}

/** A column in chunks. Those of plain numbers without nulls are copied whole. */
export class Chunked extends ColumnView {
  private readonly chunks: readonly Chunk[];
  private readonly decoders: readonly (Decoder | null)[];
  /** The row after each chunk. */
  private readonly ends: number[] = [];
  private readonly entriesOf = dictionaries();

  constructor(private readonly column: ArrowColumn) {
    super(column.length, isDated(column.type as Type));
    this.chunks = (column.data as Chunk[]).filter(({ length }) => length > 0);
    this.decoders = this.chunks.map((chunk) => decoderOf(chunk, this.entriesOf));
    for (const { length } of this.chunks) this.ends.push((this.ends.at(-1) ?? 0) + length);
  }

  at(row: number): unknown {
    const k = firstBeyond(this.ends, this.ends.length, row);
    const decode = this.decoders[k];
    return decode ? decode(row - this.ends[k] + this.chunks[k].length) : this.column.get(row);
  }

  override runFrom(row: number): Run {
    const k = firstBeyond(this.ends, this.ends.length, row);
    const chunk = this.chunks[k];
    const { type, length, nullCount, values } = chunk;
    const left = this.ends[k] - row;
    return {
      length: left,
      values: isPlain(type) && nullCount === 0 ? values : null,
      from: length - left,
      encoding:
        type.typeId === DICTIONARY
          ? { keys: values, entry: this.entriesOf(chunk.dictionary), isValid: validityOf(chunk) }
          : undefined,
    };
  }
}
