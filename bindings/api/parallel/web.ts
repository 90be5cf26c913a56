import { web } from "../../runtime/workers/web.js";
import { WorkerPool } from "../../runtime/workers/pool.js";
import { fitWithPool, type ParallelFitter } from "./fit-parallel.js";

export { WorkerError } from "../../core/errors.js";
export type { ParallelOptions, ParallelProgress } from "./fit-parallel.js";

/** `fit` on Web Workers, with the same accuracy. The data must not change until it has finished. */
export const fitParallel = fitWithPool.bind(null, new WorkerPool(web)) as ParallelFitter;
