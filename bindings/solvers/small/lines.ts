// The short way to a straight line through a few points. See assembly/line/line.ts.

import { RANK_TOLERANCE } from "../../core/limits.js";
import { heap, kernels } from "../../core/workspace.js";
import { type Batch, isRounded } from "../../data/batch.js";
import type { Specification } from "../../design/design.js";
import type { Strategy } from "../linear/reduction.js";

/** The most points that go this way at once. */
export const MAX_POINTS = 2000;

/** Doubles in the kernel's record of a line. */
export const RECORD = 16;

export interface Line {
  readonly errorEstimate: number;
  readonly intercept: number;
  readonly slope: number;
  /** The standard errors for s = 1. */
  readonly interceptError: number;
  readonly slopeError: number;
  readonly s: number;
  readonly rSquared: number;
  readonly squares: number;
  readonly explained: number;
  /** A point on the line, and how far the mean of x lies beyond it. */
  readonly centre: number;
  readonly height: number;
  readonly offset: number;
  readonly weightSum: number;
  /** The weighted sum of squares of x about its mean. */
  readonly spread: number;
  readonly observations: number;
}

/** Whether this is a plain line, to be solved as the defaults would. */
export function isLine(
  { basis, metric }: Specification,
  strategy: Strategy,
  { x, y, blocks }: Batch,
): boolean {
  const { description } = basis;
  return (
    (description.name === "affine" ||
      (description.name === "polynomial" && description.degree === 1)) &&
    x.cols === 1 &&
    y?.cols === 1 &&
    !metric &&
    !blocks &&
    strategy.method === "auto" &&
    strategy.refine !== false &&
    strategy.ridge === 0 &&
    strategy.rankTolerance <= RANK_TOLERANCE
  );
}

/** Room for the kernel's work on so many points. It starts with the offsets, at an address of the caller's. */
export function spaceFor(points: number, groups: number): number {
  return groups + 1 + 3 * points + groups * RECORD;
}

/**
 * Fits the groups whose offsets, counted from row `start`, lie at `space`. Returns the address of
 * their records, and leaves any weights just before those.
 */
export function fitGroups(
  batch: Batch,
  start: number,
  points: number,
  groups: number,
  refine: boolean,
  space: number,
): number {
  const { x, y, weights } = batch;
  const xs = space + 8 * (groups + 1);
  const ys = xs + 8 * points;
  const ws = ys + 8 * points;
  const records = ws + 8 * points;
  x.copyColumn(0, start, points, xs);
  y?.copyColumn(0, start, points, ys);
  weights?.copyColumn(0, start, points, ws);
  // The kernel cannot tell what rounding a bigint has cost.
  if (isRounded(batch)) heap.fill(NaN, records / 8, records / 8 + groups * RECORD);
  else kernels.fitLines(groups, space, xs, ys, weights ? ws : 0, refine, records);
  return records;
}

/** Null if the kernel declined it. */
export function readLine(record: number): Line | null {
  const memory = heap;
  const at = record >>> 3;
  if (!(memory[at] > 0)) return null;
  return {
    errorEstimate: memory[at],
    intercept: memory[at + 1],
    slope: memory[at + 2],
    interceptError: memory[at + 3],
    slopeError: memory[at + 4],
    s: Math.sqrt(memory[at + 5] / (memory[at + 12] - 2)),
    rSquared: memory[at + 6] / (memory[at + 6] + memory[at + 5]),
    squares: memory[at + 5],
    explained: memory[at + 6],
    centre: memory[at + 7],
    height: memory[at + 8],
    offset: memory[at + 9],
    weightSum: memory[at + 10],
    spread: memory[at + 11],
    observations: memory[at + 12],
  };
}
