// Teams of Node's worker threads.

import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import type { Threads } from "./ahead.js";
import type { Draft, Job } from "./draft.js";
import { source } from "../generated/csv-worker.js";
import type { Plan } from "./sieve.js";

/** The thread in charge cannot keep more of them busy. */
const MAX_THREADS = 4;

/** Ample for one piece. V8 would otherwise let garbage grow with the machine's memory. */
const HEAP = { maxYoungGenerationSizeMb: 24, maxOldGenerationSizeMb: 64 };

class Thread {
  /** Those who wait for a draft, in order. */
  readonly waiting: ((draft: Draft | null) => void)[] = [];
  private readonly worker: Worker;
  private alive = true;

  constructor(plan: Plan) {
    // Without the flags and environment of the program, it runs none of its preloads.
    const bare = { execArgv: [], env: {} };
    // Options may hold what cannot be sent, such as a callback.
    const workerData = { ...plan, dialect: JSON.parse(JSON.stringify(plan.dialect)) as unknown };
    this.worker = new Worker(source, { ...bare, eval: true, workerData, resourceLimits: HEAP });
    this.worker.on("message", (draft: Draft | null) => {
      this.waiting.shift()?.(draft);
      if (this.alive && this.waiting.length === 0) this.worker.unref();
    });
    // The thread in charge reads what a dead one leaves, and meets its error if the text is to blame.
    this.worker.on("error", () => undefined);
    this.worker.on("exit", () => {
      this.alive = false;
      for (const resolve of this.waiting.splice(0)) resolve(null);
    });
    this.worker.unref();
  }

  draft(job: Job): Promise<Draft | null> {
    if (!this.alive) return Promise.resolve(null);
    // Only a thread at work keeps the process alive.
    if (this.waiting.length === 0) this.worker.ref();
    this.worker.postMessage(job);
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  async close(): Promise<void> {
    this.alive = false;
    await this.worker.terminate();
  }
}

export const threads: Threads = (plan) => {
  const size = Math.min(availableParallelism(), MAX_THREADS);
  if (size < 2) return undefined;
  const team = Array.from({ length: size }, () => new Thread(plan));
  return {
    size,
    draft: (job) => team.reduce((a, b) => (b.waiting.length < a.waiting.length ? b : a)).draft(job),
    close: async () => void (await Promise.all(team.map((thread) => thread.close()))),
  };
};
