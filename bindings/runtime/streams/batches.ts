// Reads a source of batches from its start to its end.

import { checkOptions } from "../../core/checks.js";
import { show } from "../../core/errors.js";
import { WEIGHT_OPTIONS } from "../../data/batch.js";
import type { NamedData } from "../../data/named.js";
import { nextTurn, unlessAborted, type WaitingOptions } from "../waiting.js";

/** The part of a `ReadableStream` that is used. */
interface Readable<T> {
  getReader(): {
    read(): Promise<{ done: boolean; value?: T }>;
    cancel(reason?: unknown): Promise<void>;
    releaseLock(): void;
  };
}

export type BatchSource<T> = Iterable<T> | AsyncIterable<T> | Readable<T>;

export interface StreamProgress {
  /** How far this reading of the source has got. */
  readonly rows: number;
  readonly batches: number;
}

/** @internal Takes in a batch, and returns how many rows it had. Under a formula, it is also given the data that x and y come from. */
export type Take = (x: unknown, y: unknown, weighting: object, data?: NamedData) => number;

/** How long batches that are ready at once may keep timers, input and an abort waiting. */
const TURN_MS = 10;

/**
 * @internal Returns how many rows there were. If it ends early, it closes the source.
 *
 * @param take Returns how many rows a batch had, or null to read no further.
 */
export async function readBatches(
  batches: BatchSource<unknown>,
  take: (batch: unknown, index: number) => number | null,
  { signal, onProgress }: WaitingOptions<StreamProgress>,
): Promise<number> {
  const source = open(batches);
  try {
    let rows = 0;
    let turnStart = performance.now();
    for (let index = 0; ; index++) {
      const { done, value } = await unlessAborted(signal, source.next);
      if (done) return rows;
      const taken = take(value, index);
      if (taken === null) return await source.close(undefined).then(() => rows);
      rows += taken;
      onProgress?.({ rows, batches: index + 1 });
      if (performance.now() - turnStart < TURN_MS) continue;
      await nextTurn();
      turnStart = performance.now();
    }
  } catch (error) {
    const closed = source.close(error).catch(() => {});
    // After an abort the source may be stuck, and must not hold up the rejection.
    if (!signal?.aborted) await closed;
    throw error;
  } finally {
    source.release();
  }
}

/** @internal Takes in a batch of the form { x, y, weights }. */
export function takeBatch(take: Take, batch: unknown, index: number): number {
  const known = ["x", "y", ...WEIGHT_OPTIONS];
  const { x, y, ...weighting } = checkOptions(`batch ${index}`, batch ?? null, known);
  return inBatch(index, () => take(x, y, weighting));
}

/** @internal Positions in a message count from the start of its batch, so it must say which. */
export function inBatch<T>(index: number, work: () => T): T {
  try {
    return work();
  } catch (cause) {
    const Kind = [RangeError, TypeError].find(
      (kind) => (cause as Error | null)?.constructor === kind,
    );
    throw Kind ? new Kind(`batch ${index}: ${(cause as Error).message}`, { cause }) : cause;
  }
}

interface OpenSource {
  next(): Promise<{ done?: boolean; value?: unknown }>;
  close(reason: unknown): Promise<unknown>;
  release(): void;
}

function open(source: BatchSource<unknown>): OpenSource {
  const methods = Object(source) as Partial<
    Iterable<unknown> & AsyncIterable<unknown> & Readable<unknown>
  >;
  if (methods.getReader) {
    const reader = methods.getReader();
    return {
      next: () => reader.read(),
      close: (reason) => reader.cancel(reason),
      release: () => reader.releaseLock(),
    };
  }
  const iterator = methods[Symbol.asyncIterator]?.() ?? methods[Symbol.iterator]?.();
  if (!iterator) {
    throw new TypeError(
      `batches must be an iterable, an async iterable or a ReadableStream, got ${show(source)}`,
    );
  }
  return {
    next: async () => iterator.next(),
    async close() {
      // The iterator of a Node stream closes it only once a pending read has ended.
      (source as { destroy?(): void }).destroy?.();
      return iterator.return?.();
    },
    release: () => {},
  };
}
