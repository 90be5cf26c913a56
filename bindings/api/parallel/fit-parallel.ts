import { checkInteger } from "../../core/checks.js";
import type { Data, Predictors } from "../../data/types.js";
import { runAsync, type Task } from "../../passes/pass.js";
import { readWaiting, unlessAborted, type WaitingOptions } from "../../runtime/waiting.js";
import { WorkerExecutor } from "../../runtime/workers/executor.js";
import type { WorkerPool } from "../../runtime/workers/pool.js";
import type { Solution } from "../../solvers/linear/report.js";
import { fitRows } from "../../solvers/linear/solve.js";
import { checkFitOptions, FIT_OPTIONS, type FitOptions, pose, readArguments } from "../options.js";
import type { Overloads } from "../overloads.js";
import { Fit } from "../result.js";

export interface ParallelProgress {
  /** Which pass over the data this is, from 1. Most fits need one; hard ones need three or four. */
  readonly pass: number;
  /** How many rows of this pass are done. */
  readonly rows: number;
  readonly totalRows: number;
}

export interface ParallelOptions extends FitOptions, WaitingOptions<ParallelProgress> {
  /** How many workers to use. One for each processor by default. */
  readonly threads?: number;
}

export type ParallelFitter = Overloads<
  ParallelOptions,
  Promise<Fit<number>>,
  Promise<Fit<Float64Array>>,
  Promise<Fit>
>;

const MAX_THREADS = 128;

/** @internal */
export async function fitWithPool(
  pool: WorkerPool,
  x: Predictors,
  y: Data,
  options?: ParallelOptions,
): Promise<Fit> {
  const given = checkFitOptions(options, [...FIT_OPTIONS, "threads", "signal", "onProgress"]);
  const { signal, onProgress } = readWaiting<ParallelProgress>(given);
  const threads = checkInteger(
    "threads",
    given.threads ?? Math.min(pool.platform.threads(), MAX_THREADS),
    1,
  );
  if (threads > MAX_THREADS)
    throw new RangeError(`threads is limited to ${MAX_THREADS}, got ${threads}`);
  const { design, batch, strategy } = pose(readArguments("x", x, y, given));
  if (design.computed > 0) {
    throw new TypeError(
      "fitParallel() cannot send a basis with callbacks to other threads. Compute its terms as columns " +
        "and use linear() or blockDesign(), or use fit() or fitStream().",
    );
  }

  const totalRows = batch.x.rows;
  const report = (rows: number, pass: number): void => onProgress?.({ pass, rows, totalRows });
  const passes = new WorkerExecutor(pool, design, batch, { threads, signal, report });

  const task = (): Task<Solution> => fitRows(design, totalRows, strategy);
  return Fit.of(
    await unlessAborted(signal, () => runAsync(task, (request) => passes.answer(request))),
  );
}
