import { columnStatistics, heaviest } from "../../core/tile-ops.js";
import { heap } from "../../core/workspace.js";

/** Where a column's values lie, over the rows that carry weight. */
export interface ColumnStatistics {
  readonly min: number;
  readonly max: number;
  readonly mean: number;
  readonly deviation: number;
  /** √Σw, which unlike Σw cannot overflow. Zero if there are no such rows. */
  readonly mass: number;
  /** Some or all of the values in ascending order, if a basis asked for them. */
  readonly sample?: Float64Array;
}

export const EMPTY: ColumnStatistics = {
  min: Infinity,
  max: -Infinity,
  mean: 0,
  deviation: 0,
  mass: 0,
};

/** Returns a function that gives the statistics of any column of a tile under these weights. */
export function describer(rows: number, weights: number): (column: number) => ColumnStatistics {
  const pivot = heaviest(rows, weights);
  if (heap[weights / 8 + pivot] === 0) return () => EMPTY;
  return (column) => columnStatistics(rows, column, weights, pivot);
}

/** The statistics of two sets of rows together. */
export function join(a: ColumnStatistics, b: ColumnStatistics): ColumnStatistics {
  if (a.mass < b.mass) return join(b, a);
  if (b.mass === 0) return a;
  const mass = Math.hypot(a.mass, b.mass);
  const major = a.mass / mass;
  const minor = b.mass / mass;
  // Halved first, since the means may lie at opposite ends of the range of a double.
  const pull = (b.mean / 2 - a.mean / 2) * (2 * minor);
  return {
    min: Math.min(a.min, b.min),
    max: Math.max(a.max, b.max),
    mean: a.mean + minor * pull,
    deviation: Math.hypot(major * a.deviation, minor * b.deviation, major * pull),
    mass,
  };
}

export function largestOf({ min, max, mass }: ColumnStatistics): number {
  return mass > 0 ? Math.max(-min, max) : 0;
}

/** The range of the values, widened if it is a single point or empty. */
export function rangeOf({ min, max, mean }: ColumnStatistics): [number, number] {
  const margin = Math.max(1, Math.abs(mean) / 1024);
  return min < max ? [min, max] : [mean - margin, mean + margin];
}
