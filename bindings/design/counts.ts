import type { Design } from "./design.js";
import type { Range } from "./fingerprint.js";
import { type ColumnStatistics, join } from "./preconditioning/column-statistics.js";

/** One of the caller's own columns. */
export interface ColumnRecord {
  readonly argument: "x" | "y";
  readonly name: string;
  readonly stats: ColumnStatistics;
  /** The most that any of its bigints lost on becoming a double. */
  readonly rounding: number;
}

/** What reading the data has counted. */
export interface RowCounts {
  /** Rows that carry weight. */
  readonly observations: number;
  /** Rows left out for a missing value. */
  readonly omitted: number;
  /** Independent rows of the whitened system: the observations, or the sum of their blocks' ranks. */
  readonly dimensions: number;
  /** Σ w, each times the trace of its block if it has one. */
  readonly weightSum: number;
  /** Σ ln det W over the outputs that are observed, where W has a row for each output that shares the sum. */
  readonly logDeterminant: number;
  /** Whether any weight is other than 1. */
  readonly weighted: boolean;
  /** Whether any row came with a block. */
  readonly blocked: boolean;
  /**
   * The reciprocal of how much rounding has been magnified, other than by the design: the smallest
   * pivot of any block scaled to a unit diagonal, or less if a merge had to centre columns afterwards.
   */
  readonly smallestPivot: number;
  /** Blocks that are singular other than by a zero on the diagonal. */
  readonly singular: number;
  /** The extremes of the batch's abscissa, or else of a univariate design's source. NaN if they were not kept. */
  readonly range: Range;
  /** The columns that callbacks may read, and those that had to be rounded. Mostly there are none. */
  readonly columns: readonly ColumnRecord[];
}

export const NO_ROWS: RowCounts = {
  observations: 0,
  omitted: 0,
  dimensions: 0,
  weightSum: 0,
  logDeterminant: 0,
  weighted: false,
  blocked: false,
  smallestPivot: 1,
  singular: 0,
  range: [Infinity, -Infinity],
  columns: [],
};

export function mergeCounts(a: RowCounts, b: RowCounts): RowCounts {
  return {
    observations: a.observations + b.observations,
    omitted: a.omitted + b.omitted,
    dimensions: a.dimensions + b.dimensions,
    weightSum: a.weightSum + b.weightSum,
    logDeterminant: a.logDeterminant + b.logDeterminant,
    weighted: a.weighted || b.weighted,
    blocked: a.blocked || b.blocked,
    smallestPivot: Math.min(a.smallestPivot, b.smallestPivot),
    singular: a.singular + b.singular,
    range: hull(a.range, b.range),
    columns: joinColumns(a.columns, b.columns),
  };
}

export function hull(a: Range, b: Range): Range {
  return [Math.min(a[0], b[0]), Math.max(a[1], b[1])];
}

/** The range of a model's only predictor. Null if it has others, if that is no number, or if the range is unknown. */
export function domainOf(design: Design, [low, high]: Range): Range | null {
  const { frame } = design.specification;
  const numeric = frame
    ? frame.abscissa !== null && !frame.predictors(design)[0].levels
    : design.univariate;
  // Adding zero makes the result the same whichever of 0 and −0 came first.
  return numeric && low <= high ? [low + 0, high + 0] : null;
}

export function joinColumns(
  a: readonly ColumnRecord[],
  b: readonly ColumnRecord[],
): ColumnRecord[] {
  const all = [...a];
  for (const record of b) {
    const k = a.findIndex(
      ({ argument, name }) => argument === record.argument && name === record.name,
    );
    if (k < 0) all.push(record);
    else {
      const stats = join(a[k].stats, record.stats);
      all[k] = { ...record, stats, rounding: Math.max(a[k].rounding, record.rounding) };
    }
  }
  return all;
}
