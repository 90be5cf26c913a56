// Fits every window. Neighbours are tried together from their sums. Those that are declined are tried again in
// smaller companies, whose shared columns suit them better, and in the end each by itself as `fit` would.

import { scoped, scratch } from "../../core/workspace.js";
import { type Batch, isRounded } from "../../data/batch.js";
import type { Design } from "../../design/design.js";
import { Reader } from "../../passes/tiles/reader.js";
import { isConstrained, type Strategy } from "../linear/reduction.js";
import { fitRange } from "../small/groups.js";
import type { Estimates } from "../small/solution.js";
import { fitSmall, isShort, learning } from "../small/solve.js";
import { readRows } from "./columns.js";
import { fitBySums, type WindowFields } from "./sums.js";
import { markNewRanges, someWindows, type Windows } from "./windows.js";

/** With more terms than this, one window's matrices are too large to be held many at a time. */
const MAX_TERMS = 100;

/** The most sums that are held at once. */
const MAX_SUMS = 2 ** 22;

/** Fewer windows than this cost less one by one. */
const MIN_COMPANY = 3;

/** Whether each window's fit is a function of its sums alone, to the accuracy that is asked for. */
function suitsSums(design: Design, strategy: Strategy): boolean {
  const { method, refine, ridge, penalty, estimator } = strategy;
  return (
    method === "auto" &&
    refine !== true &&
    ridge === 0 &&
    !penalty &&
    !estimator &&
    !isConstrained(design, strategy) &&
    design.coupling.kind === "separate" &&
    design.unknowns <= MAX_TERMS &&
    (learning(design) ?? "range") === "range"
  );
}

/**
 * @param batch Observations only, as the design has selected them.
 * @param record Takes the fit of a window that was solved by itself, or null if it has none.
 */
export function fitWindows(
  design: Design,
  strategy: Strategy,
  batch: Batch,
  windows: Windows,
  fields: WindowFields,
  record: (row: number, estimates: Estimates | null) => void,
): void {
  const { rows, starts, ends } = windows;
  const m = design.unknowns;
  // Sums cannot allow for bigints that have been rounded.
  const summing = !isRounded(batch) && suitsSums(design, strategy);

  const fitEach = (from: number, to: number): void => {
    for (let k = from; k < to; k++)
      record(rows[k], fitAlone(design, strategy, batch, starts[k], ends[k]));
  };
  const fitTogether = (reader: Reader, from: number, to: number): void => {
    if (to - from < MIN_COMPANY || ends[to - 1] === starts[from]) return fitEach(from, to);
    const some = someWindows(windows, from, to);
    const declined = scoped(() => fitBySums(reader, strategy, some, fields));
    const half = Math.ceil(declined.length / 2);
    for (let first = declined.indexOf(1); first >= 0;) {
      let end = first;
      while (declined[end] && end - first < half) end++;
      fitTogether(reader, from + first, from + end);
      first = declined.indexOf(1, end);
    }
  };

  if (!summing) return fitEach(0, rows.length);
  scoped(() => {
    const reader = new Reader(design, batch);
    // A window too long for the workspace is refused before the shorter ones are fitted.
    let longest = 0;
    for (let k = 0; k < rows.length; k++) longest = Math.max(longest, ends[k] - starts[k]);
    scratch(longest * (3 * (m + 1) + design.features + design.outputs + 1));
    for (let from = 0, to: number; from < rows.length; from = to) {
      // Longer companies repeat fewer rows, but leave the cache, and stray further from their shared columns.
      const length = ends[from] - starts[from];
      const wanted = Math.max(256, Math.min(8 * length, 4096), length);
      to = Math.min(
        rows.length,
        from + Math.min(wanted, Math.floor((2 * MAX_SUMS) / (m + 2) ** 2)),
      );
      const cuts = findNewTerms(reader, someWindows(windows, from, to));
      for (let first = 0, end: number; from + first < to; first = end) {
        end = cuts.indexOf(1, first + 1);
        fitTogether(reader, from + first, from + end);
      }
    }
  });
}

/** Flags each window whose terms differ from those of the one before, since they learn a range, and the end. */
function findNewTerms(reader: Reader, windows: Windows): Uint8Array {
  const { starts, ends } = windows;
  const [{ inputs, features }] = reader.design.equations;
  const flags = new Uint8Array(starts.length + 1).fill(1, -1);
  const learnt = features.filter((_, k) => inputs[k].learns);
  if (learnt.length === 0) return flags;
  return scoped(() => {
    const data = readRows(reader, starts[0], ends[ends.length - 1]);
    for (const feature of learnt) markNewRanges(data.view(feature), windows, flags);
    return flags;
  });
}

function fitAlone(
  design: Design,
  strategy: Strategy,
  batch: Batch,
  start: number,
  end: number,
): Estimates | null {
  const small =
    isShort(design, strategy, batch) &&
    scoped(() => fitSmall(design, strategy, batch, start, end - start));
  return small ? small.estimates() : fitRange(design, strategy, batch, start, end);
}
