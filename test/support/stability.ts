import { dot, ratio, subtract } from "./dyadic.js";
import { range } from "./numbers.js";

// LAPACK's customary ceiling for errors in units of ε, here with no allowance for the number of rows.
export const MAX_RATIO = 30;

export const around = (...edges) => edges.flatMap((edge) => [edge - 1, edge, edge + 1]);

/** Pairs of rows, groups of eight, blocks, tiles of several heights, leaves, and the first pilot fit. */
export const ROW_EDGES = [
  1,
  2,
  3,
  4,
  5,
  ...around(8, 128, 256, 448, 512, 896, 1024, 1792, 4480, 6144),
];

/** Pairs of reflectors, groups of four, Cholesky bands, and the merge's groups of rows. */
export const COLUMN_EDGES = [...range(9).map((k) => k + 1), ...around(32, 64, 128)];

/** |aᵀb − cᵀd| without rounding. */
export const difference = (a, b, c, d) => Math.abs(ratio(subtract(dot(a, b), dot(c, d))));
