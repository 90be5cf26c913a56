// What the calls on workers have in common.

import { checkInteger } from "../../core/checks.js";
import type { Design } from "../../design/design.js";
import { readWaiting, type WaitingOptions } from "../../runtime/waiting.js";
import type { WorkerPool } from "../../runtime/workers/pool.js";
import type { Schedule } from "../../runtime/workers/schedule.js";

export interface ParallelProgress {
  /** Which pass over the data this is, from 1. Most fits need one; hard ones need three or four. */
  readonly pass: number;
  /** How many rows of this pass are done. */
  readonly rows: number;
  readonly totalRows: number;
}

export interface ThreadOptions extends WaitingOptions<ParallelProgress> {
  /** How many workers to use. One for each processor by default. */
  readonly threads?: number;
}

/** @internal */
export const THREAD_OPTIONS = ["threads", "signal", "onProgress"];

const MAX_THREADS = 128;

/** @internal Checks the options at once, and gives the schedule when the rows have been counted. */
export function readSchedule(
  pool: WorkerPool,
  given: Record<string, unknown>,
): (totalRows: number) => Schedule {
  const { signal, onProgress } = readWaiting<ParallelProgress>(given);
  const threads = checkInteger(
    "threads",
    given.threads ?? Math.min(pool.platform.threads(), MAX_THREADS),
    1,
  );
  if (threads > MAX_THREADS)
    throw new RangeError(`threads is limited to ${MAX_THREADS}, got ${threads}`);
  return (totalRows) => ({
    threads,
    signal,
    report: (rows, pass) => onProgress?.({ pass, rows, totalRows }),
  });
}

/** @internal */
export function checkSendable(design: Design, caller: string, otherwise: string): void {
  if (!design.hasCallbacks) return;
  if (design.equations[0].curve)
    throw new TypeError(
      `${caller} cannot send a model that is code to other threads. Use a formula.`,
    );
  throw new TypeError(
    `${caller} cannot send a basis with callbacks to other threads. Compute its terms as columns ` +
      `and use linear() or blockDesign(), or use ${otherwise}.`,
  );
}
