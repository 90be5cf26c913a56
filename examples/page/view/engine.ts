// The page's end of the worker.

import { type BirpcReturn, createBirpc } from "birpc";
import { Refusal } from "../model/refusal.js";
import type { PageCalls, Tasks, WorkerCalls } from "../protocol.js";

/** What a task throws once its answer is no longer wanted. */
export class Abandoned extends Error {}

/** A worker that has said nothing for so many ms is deep in a solver, and is replaced rather than waited for. */
const PATIENCE = 2000;

export class Engine {
  private worker?: { thread: Worker; calls: BirpcReturn<WorkerCalls, PageCalls> };
  private controller = new AbortController();
  private unanswered = 0;
  private lastHeard = 0;

  constructor(private readonly progress: PageCalls["progress"]) {}

  /** It is aborted when the tasks so far are abandoned. */
  get signal(): AbortSignal {
    return this.controller.signal;
  }

  async run<Task extends keyof Tasks>(
    task: Task,
    ...args: Parameters<Tasks[Task]>
  ): Promise<Awaited<ReturnType<Tasks[Task]>>> {
    const { signal } = this;
    const { calls } = (this.worker ??= this.start());
    if (this.unanswered++ === 0) this.lastHeard = performance.now();
    const outcome = await calls.perform(task, args).finally(() => {
      this.unanswered--;
      signal.throwIfAborted();
    });
    if ("value" in outcome) return outcome.value as Awaited<ReturnType<Tasks[Task]>>;
    const { message, offers, inFile } = outcome.failure;
    throw new Refusal(message, offers, inFile);
  }

  /** A worker that is listening keeps its columns, and stops at its next step. */
  abandon(): void {
    this.controller.abort(new Abandoned());
    this.controller = new AbortController();
    if (this.unanswered > 0 && performance.now() - this.lastHeard > PATIENCE) this.end();
    void this.worker?.calls.abandon();
  }

  /** A solver cannot be interrupted, so its thread is ended. The next task starts another. */
  stop(): void {
    this.abandon();
    this.end();
  }

  private end(): void {
    this.worker?.thread.terminate();
    this.worker?.calls.$close(new Error("The page’s worker has stopped."));
    this.worker = undefined;
  }

  private start(): NonNullable<Engine["worker"]> {
    const thread = new Worker(new URL("../worker/main.ts", import.meta.url), { type: "module" });
    thread.onmessage = () => (this.lastHeard = performance.now());
    thread.onerror = () => this.end();
    const calls = createBirpc<WorkerCalls, PageCalls>(
      { progress: this.progress },
      {
        post: (message) => thread.postMessage(message),
        on: (receive) => thread.addEventListener("message", ({ data }) => receive(data)),
        eventNames: ["abandon"],
        timeout: -1,
      },
    );
    return { thread, calls };
  }
}
