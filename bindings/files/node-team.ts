// Teams of Node's worker threads.

import { availableParallelism } from "node:os";
import { Worker, type WorkerOptions } from "node:worker_threads";
import type { Team } from "./team.js";

/** The thread in charge cannot keep more of them busy. */
const MAX_THREADS = 4;

class Thread<Job, Result> {
  /** Those who wait for a result, in order. */
  readonly waiting: ((result: Result | null) => void)[] = [];
  private readonly worker: Worker;
  private alive = true;

  constructor(program: string, options: WorkerOptions) {
    // Without the flags and environment of the program, it runs none of its preloads.
    this.worker = new Worker(program, { ...options, execArgv: [], env: {} });
    this.worker.on("message", (result: Result | null) => {
      this.waiting.shift()?.(result);
      if (this.alive && this.waiting.length === 0) this.worker.unref();
    });
    // The thread in charge reads what a dead one leaves, and meets its error if the file is to blame.
    this.worker.on("error", () => undefined);
    this.worker.on("exit", () => {
      this.alive = false;
      for (const resolve of this.waiting.splice(0)) resolve(null);
    });
    this.worker.unref();
  }

  run(job: Job, transfer?: readonly ArrayBuffer[]): Promise<Result | null> {
    if (!this.alive) return Promise.resolve(null);
    // Only a thread at work keeps the process alive.
    if (this.waiting.length === 0) this.worker.ref();
    this.worker.postMessage(job, transfer);
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  async close(): Promise<void> {
    this.alive = false;
    await this.worker.terminate();
  }
}

/** Starts a team, where there are cores for one. The program answers each message with one of its own. */
export function startTeam<Job, Result>(
  program: string,
  options: WorkerOptions,
): Team<Job, Result> | undefined {
  const size = Math.min(availableParallelism(), MAX_THREADS);
  if (size < 2) return undefined;
  const team = Array.from({ length: size }, () => new Thread<Job, Result>(program, options));
  return {
    size,
    run: (job, transfer) =>
      team.reduce((a, b) => (b.waiting.length < a.waiting.length ? b : a)).run(job, transfer),
    close: async () => void (await Promise.all(team.map((thread) => thread.close()))),
  };
}
