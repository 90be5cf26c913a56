import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { source } from "../generated/worker.js";
import type { Platform } from "./pool.js";

const BOOT = `${source}
const { parentPort } = require("node:worker_threads");
gramfit.serve({
  post: (message, transfer) => parentPort.postMessage(message, transfer),
  listen: (receive) => parentPort.on("message", receive),
});`;

/** Node's worker threads. */
export const node: Platform = {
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
