import type { Panel } from "./panel.js";
import { kernels, scratch, view } from "./workspace.js";

/**
 * How far from symmetric or semidefinite a matrix with a unit diagonal may be. It is well above one
 * roundoff, because weights are usually the computed inverse of something.
 */
export const SLACK = 1e-9;

/** The same for a matrix in single precision. */
export const SINGLE_SLACK = 1e-4;

export interface BlockReport {
  /** The first row whose block is not symmetric and semidefinite, or −1. */
  readonly refused: number;
  /** The sum of the ranks. */
  readonly dimensions: number;
  /** Of any block scaled to a unit diagonal. */
  readonly smallestPivot: number;
  /** How many blocks are singular other than by a zero on the diagonal. */
  readonly singular: number;
  /** Whether every L is lower triangular. */
  readonly triangular: boolean;
}

/**
 * Factors the q×q block of each row as L Lᵀ. The panels have one stride, and entry (a, b) in column a·q + b.
 *
 * @param definite Whether they are known to be, but for rows of zeros, so that no pivot is taken for rounding.
 */
export function factorBlocks(
  rows: number,
  blocks: Panel,
  factors: Panel,
  pivots: Panel,
  definite = false,
): BlockReport {
  const q = pivots.count;
  const report = scratch(4 + q * (q + 4));
  const refused = kernels.factorBlocks(
    rows,
    q,
    blocks.at,
    factors.at,
    pivots.at,
    blocks.stride,
    definite ? 0 : SLACK,
    definite ? 0 : SINGLE_SLACK,
    report + 32,
    report,
  );
  const [dimensions, smallestPivot, singular, triangular] = view(report, 4);
  return { refused, dimensions, smallestPivot, singular, triangular: triangular === 1 };
}
