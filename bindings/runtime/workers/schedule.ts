// Deals out the parts of a task to the workers, and takes their answers in order.

import type { Batch } from "../../data/batch.js";
import type { Design } from "../../design/design.js";
import type { Span } from "../../passes/tiles/reader.js";
import { nextTurn, type Signal } from "../waiting.js";
import { makeChunk } from "./chunk.js";
import type { Thread, WorkerPool } from "./pool.js";
import type { Job } from "./protocol.js";

/** How many parts each worker holds at once, so that it never waits for the next. */
const DEPTH = 2;

export interface Schedule {
  readonly threads: number;
  readonly signal: Signal | undefined;
  /** Told how many rows of the present pass are done. */
  readonly report: (rows: number, pass: number) => void;
}

export interface Parts<T> {
  readonly count: number;
  work(thread: Thread, part: number): Promise<T>;
  /** Called in the order of the parts, whatever the timing. */
  take(answer: T, part: number): void;
  /** Called in place of that for the first part that failed. */
  explain(error: unknown, part: number): never;
}

export async function share<T>(
  pool: WorkerPool,
  { threads, signal }: Schedule,
  parts: Parts<T>,
): Promise<void> {
  const workers = pool.take(Math.min(threads, parts.count));
  const lanes = Array<Thread[]>(DEPTH).fill(workers).flat();
  const answers = new Map<number, Promise<T>>();
  let started = 0;
  let ended = false;

  // Each lane takes the next part as soon as it is free, and stops at its first failure.
  const proceed = (thread: Thread): void => {
    if (ended || signal?.aborted || started === parts.count) return;
    const answer = parts.work(thread, started);
    answers.set(started++, answer);
    answer.then(
      () => proceed(thread),
      () => (ended = true),
    );
  };
  // Filling a fresh buffer takes a while, so each lane has a turn of its own.
  for (const thread of lanes) {
    if (started === parts.count || ended || signal?.aborted) break;
    if (started > 0) await nextTurn();
    proceed(thread);
  }

  try {
    for (let part = 0; part < parts.count; part++) {
      const answer = await answers.get(part)?.catch((error) => parts.explain(error, part));
      answers.delete(part);
      if (signal?.aborted) throw signal.reason;
      parts.take(answer as T, part);
    }
  } finally {
    ended = true;
  }
}

/** Seconds that a live worker could not need to read some rows and solve some fits, even at a hundredth of its usual speed. */
export function patience(design: Design, rows: number, fits = 0): number {
  const { unknowns, nonzeros, responses, equations, storage } = design;
  const flopsPerRow = (width: number): number =>
    30 * equations.length * width * (width + responses);
  const reading = rows * flopsPerRow(storage === "sparse" ? 8 * nonzeros : unknowns);
  const solving = 40 * fits * unknowns * flopsPerRow(unknowns);
  return Math.min(5 + fits / 10 + (reading + solving) / 1e9, 86_400);
}

let spare: WeakRef<ArrayBuffer[]> | undefined;

/** Sends rows of a batch to workers. */
export class Sender {
  /** Fresh memory costs more than filling it, so fits share their buffers until the collector wants them. */
  private readonly buffers = spare?.deref() ?? [];

  constructor(private readonly batch: Batch) {
    spare = new WeakRef(this.buffers);
  }

  /** The rows have been read by the time that it returns. */
  async send<T>(
    thread: Thread,
    order: Job["order"],
    [start, end]: Span,
    seconds: number,
  ): Promise<T> {
    const chunk = makeChunk(
      this.batch,
      start,
      end - start,
      this.buffers.pop() ?? new ArrayBuffer(0),
    );
    const reply = await thread.work({ order, ...chunk }, seconds);
    this.buffers.push(reply.buffer);
    return reply.result as T;
  }
}
