// Arrow's tables and columns, as apache-arrow and flechette both present them. Neither is imported.

import { show } from "../errors.js";
import type { List } from "./table.js";
import type { ArrowColumn, ArrowTable } from "./types.js";

const INTEGER = 2;
const FLOAT = 3;
const DECIMAL = 7;
const HALF_PRECISION = 0;

interface Chunk {
  readonly length: number;
  readonly nullCount: number;
  readonly values: List;
}

export function isArrowTable(value: unknown): value is ArrowTable {
  const table = value as Partial<ArrowTable> | null | undefined;
  return typeof table?.getChild === "function" && typeof table.numRows === "number";
}

export function isArrowColumn(value: unknown): value is ArrowColumn {
  const column = value as Partial<ArrowColumn> | null | undefined;
  return (
    typeof column?.get === "function" &&
    Array.isArray(column.data) &&
    typeof column.length === "number"
  );
}

/** The table as named columns. */
export function columnsOf(table: ArrowTable): Record<string, unknown> {
  const names = table.schema.fields.map(({ name }) => name);
  const repeated = names.find((name, k) => names.indexOf(name) !== k);
  if (repeated !== undefined)
    throw new RangeError(`the Arrow table has two columns named ${show(repeated)}`);
  return Object.fromEntries(names.map((name) => [name, table.getChild(name)]));
}

/** A column in chunks. Those of plain numbers without nulls are read directly, and the others by the library's `get`. */
export class Chunked {
  readonly length: number;
  private readonly chunks: readonly Chunk[];
  /** The row after each chunk. */
  private readonly ends: number[] = [];
  private readonly plain: boolean;

  constructor(private readonly column: ArrowColumn) {
    const { typeId, precision } = column.type as { typeId?: number; precision?: number };
    this.length = column.length;
    this.chunks = column.data as Chunk[];
    this.plain = typeId === INTEGER || (typeId === FLOAT && precision !== HALF_PRECISION);
    for (const { length } of this.chunks) this.ends.push((this.ends.at(-1) ?? 0) + length);
  }

  at(row: number): unknown {
    const value = this.column.get(row);
    const { typeId, scale = 0 } = this.column.type as { typeId?: number; scale?: number };
    // apache-arrow gives a decimal as the words of an integer, whose text is its digits.
    return typeId === DECIMAL && ArrayBuffer.isView(value)
      ? Number(`${String(value)}e${-scale}`)
      : value;
  }

  /** The rest of the chunk that has this row: how long it is, and where its values are if they can be read directly. */
  runFrom(row: number): {
    readonly length: number;
    readonly values: List | null;
    readonly from: number;
  } {
    let [low, high] = [0, this.ends.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.ends[middle] > row) high = middle;
      else low = middle + 1;
    }
    const { length, nullCount, values } = this.chunks[low];
    const left = this.ends[low] - row;
    return {
      length: left,
      values: this.plain && nullCount === 0 ? values : null,
      from: length - left,
    };
  }
}
