import type { ColumnOperation } from "../core/operation-table.js";

export type { ColumnOperation };

/** The operations on columns that leave a fit's values as they were, after these on its coefficients. */
export function compensate(operations: readonly ColumnOperation[]): ColumnOperation[] {
  return operations.map(({ target, source, factor }) => ({
    target: source,
    source: target,
    factor: target === source ? 1 / factor : -factor,
  }));
}

/** The operations that undo these. */
export function inverted(operations: readonly ColumnOperation[]): ColumnOperation[] {
  return transposed(compensate(operations));
}

/** The operations whose matrix is the transpose of theirs. */
export function transposed(operations: readonly ColumnOperation[]): ColumnOperation[] {
  return operations.map((own) => ({ ...own, target: own.source, source: own.target })).reverse();
}

/** The operations with their positions renumbered. One with a position that has no new number is left out. */
export function renumber(
  operations: readonly ColumnOperation[],
  targets: readonly number[],
  sources = targets,
): ColumnOperation[] {
  return operations
    .map((own) => ({ ...own, target: targets[own.target], source: sources[own.source] }))
    .filter(({ target, source }) => target >= 0 && source >= 0);
}

/** A column as a sum of multiples of others. */
export type Combination = readonly (readonly [column: number, factor: number])[];

/** The combinations that put the columns in this order. */
export function reordering(order: readonly number[]): Combination[] {
  return order.map((from) => [[from, 1]]);
}
