// Operations on tables with a row for each level of some factors. See assembly/absorb/ for the kernels.

import type { Vector } from "./blas.js";
import { absorbKernels } from "./generated/extensions.js";
import type { Panel } from "./panel.js";
import type { Starts } from "./sparse-ops.js";
import { scratch } from "./workspace.js";

/** The address of a row-major matrix, whose width is a multiple of four. */
export type LevelTable = number;

/** A panel's columns in pairs. The last of an odd number is paired with a spare one. */
function eachPair(
  panel: Panel,
  spare: Vector,
  visit: (a: Vector, b: Vector, k: number) => void,
): void {
  for (let k = 0; k < panel.count; k += 2)
    visit(panel.address(k), k + 1 < panel.count ? panel.address(k + 1) : spare, k);
}

/** Column k of the panel −= roots · table[levels][k] */
export function subtractLevels(
  rows: number,
  levels: Starts,
  roots: Vector,
  panel: Panel,
  table: LevelTable,
  width: number,
): void {
  eachPair(panel, scratch(rows + 1), (a, b, k) =>
    absorbKernels().subtractLevels(rows, levels, roots, a, b, table + 8 * k, 8 * width),
  );
}

/**
 * table[levels][k] += roots · column k. Each pair of sums in the table is followed by its rounding errors.
 * An odd number of columns is completed by the root weights.
 */
export function addToLevels(
  rows: number,
  levels: Starts,
  roots: Vector,
  panel: Panel,
  table: LevelTable,
  width: number,
): void {
  eachPair(panel, roots, (a, b, k) =>
    absorbKernels().addToLevels(rows, levels, roots, a, b, table + 16 * k, 16 * width),
  );
}

/** Weighted combinations of levels in the workspace, grouped by their level of one factor, whose rows come last in a table. */
export interface WeightedCells {
  readonly groups: number;
  /** Group g is the cells from `starts[g]` up to but not including `starts[g + 1]`, of which the first is about the heaviest. */
  readonly starts: Starts;
  /** The most cells in a group. */
  readonly longest: number;
  /** How many other factors there are, and how many levels they have in all. */
  readonly others: number;
  readonly size: number;
  /** For each cell, its levels of those. */
  readonly levels: Starts;
  readonly weights: Vector;
}

/** A long call would stay unoptimised. */
const GROUPS = 256;

/**
 * Solves the normal equations DᵀWD·x = b for the last factor's rows of x, given the others', and adds DᵀWD·x
 * to the others' rows of `out`. If b is 0, x is left as it is, and that is a product with the Schur complement.
 */
export function eliminateLevels(
  { groups, starts, longest, others, size, levels, weights }: WeightedCells,
  width: number,
  x: LevelTable,
  b: LevelTable,
  out: LevelTable,
): void {
  const [step, work] = [8 * width, scratch(4 * longest)];
  for (let g = 0; g < groups; g += GROUPS) {
    for (let k = 0, last = size * step; k < step; k += 32, last += 32) {
      // prettier-ignore
      absorbKernels().eliminateLevels(
        g, Math.min(g + GROUPS, groups), starts, others, levels, weights, step,
        x + k, b && b + last, x + last, out + k, work,
      );
    }
  }
}
