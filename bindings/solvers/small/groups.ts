// A fit for each range of rows. Neighbouring groups go to the kernel together, and share one working basis
// if their terms are the same functions. What it declines is tried alone, and then by the general solver.

import { meansNoFit } from "../../core/errors.js";
import { RANK_TOLERANCE } from "../../core/limits.js";
import { ERROR_ESTIMATE, PLAIN, recordLength, SmallProblem } from "../../core/small.js";
import { heap, scoped } from "../../core/workspace.js";
import type { Batch } from "../../data/batch.js";
import type { Design } from "../../design/design.js";
import {
  type ColumnStatistics,
  largestOf,
} from "../../design/preconditioning/column-statistics.js";
import type { WorkingBasis } from "../../design/preconditioning/working-basis.js";
import { runWithin } from "../../passes/pass.js";
import { Reader } from "../../passes/tiles/reader.js";
import { isSmall } from "../linear/reduce.js";
import type { Strategy } from "../linear/reduction.js";
import type { Solution } from "../linear/solution.js";
import { fitRows } from "../linear/solve.js";
import { SmallSolution } from "./solution.js";
import { completeRecords, describeInputs, fitColumns, isShort, learning, load } from "./solve.js";

/** What the kernel found for some consecutive groups. */
export interface Records {
  readonly first: number;
  readonly values: Float64Array;
  readonly workingBasis: WorkingBasis | null;
}

/** What is kept of a group: none of its rows. Null if it has no fit. */
export type GroupFit = Records | Solution | null;

/** How many groups go to the kernel at once, and how many of their values: few enough to stay in cache. */
const MAX_GROUPS = 128;
const MAX_VALUES = 49_152;

/** A working basis suits its groups better if they are fewer, and its columns take more room. */
const MAX_SHARED_VALUES = 16_384;

/** With so few terms, the kernel beats the general solver up to so many rows. */
const [FEW_TERMS, MAX_ROWS] = [12, 10_000];

/** Past this ratio of an input to its spread, a group's own values may differ only by rounding, which a shared basis would not see. */
const MAX_OFFSET = 2 ** 24;

/** Fits the groups from `from` up to `to`. */
export function fitGroups(
  design: Design,
  strategy: Strategy,
  batch: Batch,
  offsets: Float64Array,
  from = 0,
  to = offsets.length - 1,
): GroupFit[] {
  const fits = new Array<GroupFit>(to - from).fill(null);
  const short = isShort(design, strategy, batch);
  const plain = hasPlainTerms(design);
  const fixed = !design.inputs.some(({ learns }) => learns);
  // Last digits, and a rank by a coarse tolerance, are those of the working basis that `fit` would choose.
  const shares =
    short &&
    !plain &&
    !learning(design) &&
    strategy.refine !== true &&
    strategy.rankTolerance <= RANK_TOLERANCE;
  const values = plain ? MAX_VALUES : shares ? MAX_SHARED_VALUES : 0;
  const height = Math.min(values / (design.unknowns + design.sources.length + 1), MAX_ROWS);
  const suits = (rows: number): boolean =>
    isSmall(design, rows) || (fixed && design.unknowns <= FEW_TERMS && rows <= MAX_ROWS);

  const solve = (first: number, end: number): void => {
    const rows = offsets[end] - offsets[first];
    const tried = short && rows > design.unknowns && (end - first > 1 || suits(rows));
    const records = tried
      ? scoped(() => fitTogether(design, strategy, batch, offsets, first, end))
      : null;
    for (let g = first, at = 0; g < end; g++, at += recordLength(design.unknowns)) {
      if (records && records.values[at + ERROR_ESTIMATE] > 0) fits[g - from] = records;
      else if (short && !plain && end - first > 1) solve(g, g + 1);
      else fits[g - from] = fitRange(design, strategy, batch, offsets[g], offsets[g + 1]);
    }
  };
  for (let first = from, end = from + 1; first < to; first = end++) {
    while (end < to && end - first < MAX_GROUPS && offsets[end + 1] - offsets[first] <= height)
      end++;
    solve(first, end);
  }
  return fits;
}

/** Whether the terms are the inputs, perhaps after a constant, so that the kernel can centre each group itself. */
function hasPlainTerms({ identity, specification, unknowns }: Design): boolean {
  const { description } = specification.basis;
  return (
    identity || (description.name === "polynomial" && description.degree === 1 && unknowns === 2)
  );
}

function fitTogether(
  design: Design,
  { rankTolerance, refine }: Strategy,
  batch: Batch,
  offsets: Float64Array,
  first: number,
  end: number,
): Records | null {
  const problem = load(design, batch, offsets, first, end);
  if (!problem) return null;
  const weighted = batch.weights !== null;
  let workingBasis = null;
  if (hasPlainTerms(design)) {
    problem.fit(weighted, 0, PLAIN, rankTolerance, refine === true ? "fine" : "either");
  } else {
    const statistics = describeInputs(design, problem, weighted);
    if (!statistics) return null;
    const chosen = design.equations[0].workingBasis(statistics);
    if (end - first > 1 && !canShare(chosen, statistics)) return null;
    if (refine !== true && chosen.constant >= 0)
      workingBasis = fitColumns(design, problem, chosen, weighted, rankTolerance, "rough");
    if (!workingBasis || countSolved(problem) < end - first)
      workingBasis = fitColumns(design, problem, chosen, weighted, rankTolerance, "fine");
  }
  if (countSolved(problem) === 0 || !completeRecords(problem, workingBasis, weighted)) return null;
  return { first, values: heap.slice(problem.records, problem.record(end - first)), workingBasis };
}

/** Without a constant, a group may find one of its own among the inputs. */
function canShare(chosen: WorkingBasis, statistics: readonly ColumnStatistics[]): boolean {
  return (
    chosen.constant >= 0 &&
    statistics.every((own) => own.min === own.max || largestOf(own) < MAX_OFFSET * own.deviation)
  );
}

function countSolved(problem: SmallProblem): number {
  let solved = 0;
  for (let g = 0; g < problem.groups; g++)
    if (heap[problem.record(g) + ERROR_ESTIMATE] > 0) solved++;
  return solved;
}

/** Fits some consecutive rows with the general solver. Null if they have no fit. */
export function fitRange(
  design: Design,
  strategy: Strategy,
  batch: Batch,
  start: number,
  end: number,
): Solution | null {
  if (start === end) return null;
  try {
    return scoped(() =>
      runWithin(
        [start, end],
        fitRows(design, end - start, strategy),
        new Reader(design, batch, end - start),
      ),
    );
  } catch (error) {
    if (meansNoFit(error)) return null;
    throw error;
  }
}

/** The whole solution of one of the groups of some records. */
export function solutionIn(
  design: Design,
  { first, values, workingBasis }: Records,
  group: number,
): SmallSolution {
  const m = design.unknowns;
  const at = (group - first) * recordLength(m);
  const saved = values.slice(at, at + recordLength(m));
  const condition = scoped(() => new SmallProblem(m, 0, 0, 1).restore(saved).condition());
  return new SmallSolution(design, workingBasis, saved, condition);
}
