import { runAsync, type Task } from "../../passes/pass.js";
import { unlessAborted } from "../../runtime/waiting.js";
import { WorkerExecutor } from "../../runtime/workers/executor.js";
import type { WorkerPool } from "../../runtime/workers/pool.js";
import type { Solution } from "../../solvers/linear/solution.js";
import { fitRows } from "../../solvers/linear/solve.js";
import { fitCurve } from "../../solvers/nonlinear/solve.js";
import {
  CURVE_OPTIONS,
  type CurveOptions,
  isNonlinear,
  readPlan,
  translateCurve,
} from "../curves.js";
import { CRITERION_OPTIONS, type CriterionOptions } from "../criteria.js";
import { translate } from "../formula.js";
import { checkFitOptions, FIT_OPTIONS, type FitOptions, pose, readArguments } from "../options.js";
import type { Overloads } from "../overloads.js";
import { Fit } from "../result.js";
import { checkSendable, readSchedule, THREAD_OPTIONS, type ThreadOptions } from "./schedule.js";

export interface ParallelOptions extends FitOptions, CriterionOptions, ThreadOptions {}

export type ParallelFitter = Overloads<
  ParallelOptions,
  Promise<Fit<number>>,
  Promise<Fit<Float64Array>>,
  Promise<Fit>
> &
  Overloads<
    CurveOptions & ThreadOptions,
    Promise<Fit<number>>,
    Promise<Fit<number>>,
    Promise<Fit<number>>
  >;

/** @internal */
export async function fitWithPool(
  pool: WorkerPool,
  first: unknown,
  second: unknown,
  options?: unknown,
): Promise<Fit> {
  const nonlinear = isNonlinear(options);
  const known = [
    ...(nonlinear ? CURVE_OPTIONS : [...FIT_OPTIONS, ...CRITERION_OPTIONS]),
    ...THREAD_OPTIONS,
  ];
  const [x, y, given] = (nonlinear ? translateCurve : translate)(
    first,
    second,
    checkFitOptions(options, known),
  );
  const scheduleFor = readSchedule(pool, given);
  const posed = pose(readArguments("x", x, y, given));
  const { design, batch, strategy } = posed;
  const plan = nonlinear && readPlan(given, posed, second);
  checkSendable(design, "fitParallel()", "fit() or fitStream()");
  const schedule = scheduleFor(batch.x.rows);
  const passes = new WorkerExecutor(pool, design, batch, schedule);

  const task = (): Task<Solution> =>
    plan ? fitCurve(design, batch.x.rows, plan) : fitRows(design, batch.x.rows, strategy);
  return Fit.of(
    await unlessAborted(schedule.signal, () => runAsync(task, (request) => passes.answer(request))),
  );
}
