// Arrays with data, a shape and strides, as ndarray, stdlib and numpy-ts have them.

import { Accessed, Flat } from "./matrices.js";
import { isList, isNumeric, type List, type Table } from "./table.js";
import type { StridedArray } from "./types.js";
import { isLiteral } from "./values.js";
import { type ColumnView, Indirect } from "./view.js";

/** What the libraries have between them. numpy-ts keeps the offset of a view in its storage. */
interface Fields {
  readonly data: List;
  readonly shape: ArrayLike<number>;
  readonly stride?: ArrayLike<number>;
  readonly strides?: ArrayLike<number>;
  readonly offset?: unknown;
  readonly storage?: { readonly offset?: unknown };
  readonly dtype?: unknown;
}

/** Entry (i, j) is `data[offset + i·strides[0] + j·strides[1]]`. */
interface Layout {
  readonly data: List;
  readonly shape: readonly number[];
  readonly strides: readonly number[];
  readonly offset: number;
}

export function isStrided(value: unknown): value is StridedArray {
  if (typeof value !== "object" || value === null || !isList((value as Fields).shape)) return false;
  const { data, shape, stride, strides = stride, offset } = value as Fields;
  if (!isList(data) || !isList(strides) || strides.length !== shape.length) return false;
  // Three equally long arrays in a literal are columns that happen to have these names.
  return !isLiteral(value) || data.length !== shape.length || typeof offset === "number";
}

function readLayout(name: string, array: StridedArray): Layout {
  const fields = array as Fields;
  const { data } = fields;
  const shape = Array.from(fields.shape);
  const strides = Array.from(fields.strides ?? fields.stride ?? []);
  if (String(fields.dtype).startsWith("complex"))
    throw new TypeError(`${name} must hold real numbers, got an array of ${fields.dtype}`);
  if (shape.length !== 1 && shape.length !== 2)
    throw new RangeError(`${name} must have 1 or 2 dimensions, got ${shape.length}`);

  const reach = (side: (a: number, b: number) => number): number =>
    shape.reduce((sum, size, k) => sum + side(0, (size - 1) * strides[k]), 0);
  const [back, forth] = [reach(Math.min), reach(Math.max)];
  const stated = fields.offset ?? fields.storage?.offset;
  const offset = (stated ?? -back) as number;
  const whole = [offset, ...shape, ...strides].every(Number.isSafeInteger);
  const inside = shape.includes(0) || (offset + back >= 0 && offset + forth < data.length);
  if (!whole || !inside || shape.some((size) => size < 0)) {
    throw new RangeError(
      `${name} must lie within its ${data.length} entries, got shape [${shape}], ` +
        `strides [${strides}] and offset ${offset}. Strides count entries, not bytes.`,
    );
  }
  if (stated === undefined && !isLiteral(array) && forth - back + 1 < data.length)
    throw new TypeError(`${name} is a view of part of its data, but has no offset. Pass a copy.`);
  return { data, shape, strides, offset };
}

/** Undefined unless the array has one dimension. */
export function stridedColumn(name: string, array: StridedArray): List | ColumnView | undefined {
  if (array.shape.length !== 1) return undefined;
  const { data, shape, strides, offset } = readLayout(name, array);
  const [[length], [step]] = [shape, strides];
  return step === 1 && isNumeric(data)
    ? data.subarray(offset, offset + length)
    : new Indirect(length, (row) => data[offset + row * step]);
}

export function stridedMatrix(name: string, array: StridedArray): Table {
  const { data, shape, strides, offset } = readLayout(name, array);
  const [[rows, columns], [down, across]] = [shape, strides];
  const rowMajor = across === 1 && down === columns;
  if (isNumeric(data) && (rowMajor || (down === 1 && across === rows)))
    return new Flat(name, data.subarray(offset, offset + rows * columns), rows, columns, rowMajor);
  const get = (row: number, col: number): number =>
    data[offset + row * down + col * across] as number;
  return new Accessed(name, { rows, columns, get });
}
