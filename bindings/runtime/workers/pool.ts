import { type BirpcReturn, createBirpc } from "birpc";
import { WorkerError } from "../../core/errors.js";
import { allModules } from "../../core/wasm.js";
import { channel, type Job, type Port, type Reply, type WorkerCalls } from "./protocol.js";

/** A running worker, as a platform provides it. */
export interface Spawned extends Port {
  /** Whether the worker should keep the program from ending. */
  hold(held: boolean): void;
  terminate(): void;
}

export interface Platform {
  threads(): number;
  /** `died` may be called more than once. */
  spawn(died: (reason: string, cause?: unknown) => void): Spawned;
}

export class Thread {
  dead = false;
  private readonly worker: Spawned;
  private readonly calls: BirpcReturn<WorkerCalls, object>;
  private pending = 0;
  private patience = 0;
  private silentSeconds = 0;
  private watchdog: ReturnType<typeof setInterval> | undefined;

  constructor(platform: Platform) {
    const modules = allModules();
    try {
      this.worker = platform.spawn((reason, cause) => this.bury(reason, cause));
    } catch (cause) {
      throw new WorkerError("no worker can be started here. Use fit() or fitStream().", { cause });
    }
    this.calls = createBirpc<WorkerCalls, object>({}, channel(this.worker));
    this.calls
      .start(modules)
      .catch((cause) => this.bury("it could not be given the kernels", cause));
    this.worker.hold(false);
  }

  /** Has the worker do a job, and gives it up for dead if it says nothing for `seconds`. */
  async work(job: Job, seconds: number): Promise<Reply> {
    if (this.dead) throw new WorkerError("a worker thread has stopped");
    this.patience = Math.max(this.patience, seconds);
    if (this.pending++ === 0) this.beginWaiting();
    try {
      return await this.calls.work(job);
    } finally {
      this.silentSeconds = 0;
      if (--this.pending === 0) this.endWaiting();
    }
  }

  private beginWaiting(): void {
    this.worker.hold(true);
    // A browser reports no event when a worker is killed. Counting ticks, and not reading the clock,
    // forgives the time for which the whole page was suspended.
    this.watchdog = setInterval(() => {
      if (++this.silentSeconds > this.patience)
        this.bury(`it was silent for ${this.silentSeconds} seconds`);
    }, 1000);
  }

  private endWaiting(): void {
    this.worker.hold(false);
    this.patience = 0;
    clearInterval(this.watchdog);
  }

  private bury(reason: string, cause?: unknown): void {
    if (this.dead) return;
    this.dead = true;
    this.calls.$close(
      new WorkerError(`a worker thread has stopped: ${reason}`, { cause: cause ?? reason }),
    );
    this.worker.terminate();
  }
}

/** Workers are started when first needed, shared by all fits, and replaced if they die. */
export class WorkerPool {
  private threads: Thread[] = [];

  constructor(readonly platform: Platform) {}

  take(count: number): Thread[] {
    this.threads = this.threads.filter(({ dead }) => !dead);
    while (this.threads.length < count) this.threads.push(new Thread(this.platform));
    return this.threads.slice(0, count);
  }
}
