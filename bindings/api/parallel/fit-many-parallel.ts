import type { Data, DataFrame, Predictors } from "../../data/types.js";
import { unlessAborted } from "../../runtime/waiting.js";
import { shareGroups } from "../../runtime/workers/groups.js";
import type { WorkerPool } from "../../runtime/workers/pool.js";
import { isNonlinear } from "../curves.js";
import { MANY_OPTIONS, type ManyOptions, poseGroups } from "../fit-many.js";
import { translate } from "../formula.js";
import { type GroupedFits, listGroups } from "../grouped-fits.js";
import { checkFitOptions, type FormulaOptions } from "../options.js";
import { checkSendable, readSchedule, THREAD_OPTIONS, type ThreadOptions } from "./schedule.js";

export type ManyParallelOptions = ManyOptions & ThreadOptions;

export interface ManyParallelFitter {
  (
    formula: string,
    data: DataFrame,
    options: FormulaOptions<ManyParallelOptions>,
  ): Promise<GroupedFits>;
  (x: Predictors, y: Data, options: ManyParallelOptions): Promise<GroupedFits>;
}

/** @internal */
export async function fitManyWithPool(
  pool: WorkerPool,
  x: unknown,
  y: unknown,
  options: unknown,
): Promise<GroupedFits> {
  if (isNonlinear(options))
    throw new TypeError(
      "fitManyParallel() fits only linear models. For start or model, use fitMany().",
    );
  const given = checkFitOptions(options, [...MANY_OPTIONS, ...THREAD_OPTIONS]);
  if (given.penalty !== undefined)
    throw new TypeError("fitManyParallel() does not take penalty. Use fitMany().");
  const scheduleFor = readSchedule(pool, given);
  const { design, strategy, batch, offsets, keys } = poseGroups(...translate(x, y, given));
  checkSendable(design, "fitManyParallel()", "fitMany()");
  const schedule = scheduleFor(batch.x.rows);
  const fits = await unlessAborted(schedule.signal, () =>
    shareGroups(pool, schedule, design, strategy, batch, offsets),
  );
  return listGroups(design, keys, fits);
}
