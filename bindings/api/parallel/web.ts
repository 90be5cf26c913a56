import { web } from "../../runtime/workers/web.js";
import { WorkerPool } from "../../runtime/workers/pool.js";
import { fitManyWithPool, type ManyParallelFitter } from "./fit-many-parallel.js";
import { fitWithPool, type ParallelFitter } from "./fit-parallel.js";

export { WorkerError } from "../../core/errors.js";
export type { ManyParallelOptions } from "./fit-many-parallel.js";
export type { ParallelOptions } from "./fit-parallel.js";
export type { ParallelProgress } from "./schedule.js";

const pool = new WorkerPool(web);

/** `fit` on Web Workers, with the same accuracy. The data must not change until it has finished. */
export const fitParallel = fitWithPool.bind(null, pool) as ParallelFitter;

/** `fitMany` on Web Workers, which share the groups. The data must not change until it has finished. */
export const fitManyParallel = fitManyWithPool.bind(null, pool) as ManyParallelFitter;
