import { minus, times } from "../core/double-double.js";
import { remembering } from "../core/numbers.js";
import type { ColumnOperation } from "../core/operation-table.js";

export type { ColumnOperation };

/** There can be one for every term, so they are made in a single step and with no idle field. */
function operation(target: number, source: number, factor: number, low?: number): ColumnOperation {
  return low ? { target, source, factor, low } : { target, source, factor };
}

type Operations = readonly ColumnOperation[];

/** The inverse of an operation, between two positions. */
function inverse(own: ColumnOperation, target: number, source: number): ColumnOperation {
  const { factor, low = 0 } = own;
  if (target !== source) return operation(target, source, -factor, -low);
  const [rest] = minus([1, 0], times([1 / factor, 0], [factor, low]));
  return operation(target, source, 1 / factor, rest / factor);
}

/** The operations on columns that leave a fit's values as they were, after these on its coefficients. */
export const compensate = /* @__PURE__ */ remembering((operations: Operations): Operations =>
  operations.map((own) => inverse(own, own.source, own.target)),
);

/** The operations that undo these. */
export const inverted = /* @__PURE__ */ remembering((operations: Operations): Operations =>
  operations.map((own) => inverse(own, own.target, own.source)).reverse(),
);

/** A copy of some coefficients after operations that only add, in double precision. */
export function afterOperations(
  operations: Operations,
  coefficients: ArrayLike<number>,
): Float64Array {
  const x = new Float64Array(coefficients);
  for (const { target, source, factor } of operations) x[target] += factor * x[source];
  return x;
}

/** Turns the sizes of some numbers into those of all that cancels in them under some operations, in place. */
export function propagateSizes(operations: Operations, sizes: Float64Array | number[]): void {
  for (const { target, source, factor } of operations)
    sizes[target] = (target === source ? 0 : sizes[target]) + Math.abs(factor) * sizes[source];
}

/** The operations whose matrix is the transpose of theirs. */
export function transposed(operations: Operations): Operations {
  return operations
    .map(({ target, source, factor, low }) => operation(source, target, factor, low))
    .reverse();
}

/** The operations with their positions renumbered. One with a position that has no new number is left out. */
export function renumber(
  operations: readonly ColumnOperation[],
  targets: readonly number[],
  sources = targets,
): ColumnOperation[] {
  const renumbered: ColumnOperation[] = [];
  for (const { target, source, factor, low } of operations) {
    if (targets[target] >= 0 && sources[source] >= 0)
      renumbered.push(operation(targets[target], sources[source], factor, low));
  }
  return renumbered;
}

/** A column as a sum of multiples of others. */
export type Combination = readonly (readonly [column: number, factor: number])[];

/** The combinations that put the columns in this order. */
export function reordering(order: readonly number[]): Combination[] {
  return order.map((from) => [[from, 1]]);
}
