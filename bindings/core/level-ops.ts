// Operations on tables with a row for each level of some factors. See assembly/absorb/ for the kernels.

import type { Vector } from "./blas.js";
import type { Panel } from "./panel.js";
import { kernels, upload, uploadIntegers } from "./workspace.js";

/** The address of a row-major matrix with an even number of columns. */
export type LevelTable = number;

/** Column k of the panel −= roots · table[codes][k] */
export function subtractLevels(
  rows: number,
  codes: Vector,
  roots: Vector,
  { count, at, stride }: Panel,
  table: LevelTable,
  width: number,
): void {
  kernels.subtractLevels(rows, codes, roots, count, at, stride, table, width);
}

/** table[codes][k] += roots · column k. Each pair of sums in the table is followed by its rounding errors. */
export function addToLevels(
  rows: number,
  codes: Vector,
  roots: Vector,
  { count, at, stride }: Panel,
  table: LevelTable,
  width: number,
): void {
  kernels.addToLevels(rows, codes, roots, count, at, stride, table, width);
}

/** Combinations of levels, grouped by their level of one factor, whose rows come last in a table. */
export interface CellList {
  /** Group g is the cells from `starts[g]` up to but not including `starts[g + 1]`. */
  readonly starts: Int32Array;
  /** How many other factors there are. */
  readonly others: number;
  /** How many levels they have in all. */
  readonly size: number;
  /** For each cell, the table's rows for its levels of those. */
  readonly levels: Int32Array;
}

/**
 * Solves the normal equations DᵀWD·x = b for the last factor's rows of x, given the others', and adds DᵀWD·x
 * to the others' rows of `out`. If b is 0, x is left as it is, and that is a product with the Schur complement.
 */
export type Elimination = (x: LevelTable, b: LevelTable, out: LevelTable) => void;

/** A long call would stay unoptimised. */
const GROUPS = 1024;

/** It allocates. `heaviest` has that cell of each group. */
export function elimination(
  cells: CellList,
  weights: Float64Array,
  heaviest: Int32Array,
  width: number,
): Elimination {
  const groups = cells.starts.length - 1;
  const [starts, levels, origins] = [cells.starts, cells.levels, heaviest].map(uploadIntegers);
  const at = upload(weights);
  const skip = 8 * cells.size * width;
  return (x, b, out) => {
    for (let g = 0; g < groups; g += GROUPS) {
      const end = Math.min(g + GROUPS, groups);
      kernels.eliminateLevels(
        g,
        end,
        starts,
        origins,
        cells.others,
        levels,
        at,
        width,
        x,
        b && b + skip,
        x + skip,
        out,
      );
    }
  };
}
