import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { type Platform, WorkerPool } from "../../runtime/workers/pool.js";
import { fitWithPool, type ParallelFitter } from "./fit-parallel.js";
import { source } from "../../runtime/generated/worker.js";

export { WorkerError } from "../../core/errors.js";
export type { ParallelOptions, ParallelProgress } from "./fit-parallel.js";

const BOOT = `${source}
const { parentPort } = require("node:worker_threads");
gramfit.serve({
  post: (message, transfer) => parentPort.postMessage(message, transfer),
  listen: (receive) => parentPort.on("message", receive),
});`;

const node: Platform = {
  threads: availableParallelism,

  spawn(died) {
    // Without the flags and environment of the program, it runs none of its preloads.
    const worker = new Worker(BOOT, { eval: true, execArgv: [], env: {} });
    worker.on("error", (error) => died(error.message, error));
    worker.on("messageerror", (error) => died(error.message, error));
    worker.on("exit", (code) => died(`it exited with code ${code}`));
    return {
      post: (message, transfer) => worker.postMessage(message, transfer),
      listen: (receive) => worker.on("message", receive),
      hold: (held) => (held ? worker.ref() : worker.unref()),
      terminate: () => void worker.terminate(),
    };
  },
};

/** `fit` on worker threads, with the same accuracy. The data must not change until it has finished. */
export const fitParallel = fitWithPool.bind(null, new WorkerPool(node)) as ParallelFitter;
