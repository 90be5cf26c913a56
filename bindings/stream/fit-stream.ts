import { checkOptions } from "../checks.js";
import type { Column, Data, Predictors, WeightBlocks } from "../data/types.js";
import { show } from "../errors.js";
import { checkFitOptions, WEIGHT_OPTIONS, type WeightOptions } from "../options.js";
import type { Fit } from "../result/fit.js";
import { nextTurn, readWaiting, unlessAborted, type WaitingOptions } from "../waiting.js";
import {
  Accumulator,
  ACCUMULATOR_OPTIONS,
  type AccumulatorOptions,
  type OutputsFor,
  type StatisticFor,
} from "./accumulator.js";

export interface StreamBatch<Y extends Data = Data> extends WeightOptions {
  readonly x: Predictors;
  readonly y: Y;
}

/** The part of a `ReadableStream` that is used. */
interface Readable<T> {
  getReader(): {
    read(): Promise<{ done: boolean; value?: T }>;
    cancel(reason?: unknown): Promise<void>;
    releaseLock(): void;
  };
}

type Source<T> = Iterable<T> | AsyncIterable<T> | Readable<T>;

export interface StreamProgress {
  readonly rows: number;
  readonly batches: number;
}

export type StreamOptions = AccumulatorOptions & WaitingOptions<StreamProgress>;

/** How long batches that are ready at once may keep timers, input and an abort waiting. */
const TURN_MS = 10;

/**
 * Fits batches of rows as they arrive, and keeps none. A batch's arrays may be reused for the next.
 * If the fit ends early, the source is closed.
 */
export function fitStream(
  batches: Source<StreamBatch<Column>>,
  options?: StreamOptions & { readonly outputs?: 1 },
): Promise<Fit<number>>;
export function fitStream(
  batches: Source<StreamBatch & { readonly weightBlocks: WeightBlocks }>,
  options?: StreamOptions,
): Promise<Fit<number>>;
export function fitStream<const O extends StreamOptions>(
  batches: Source<StreamBatch<OutputsFor<O>>>,
  options: O,
): Promise<Fit<StatisticFor<O>>>;
export function fitStream(batches: Source<StreamBatch>, options?: StreamOptions): Promise<Fit>;
export async function fitStream(
  batches: Source<StreamBatch>,
  options?: StreamOptions,
): Promise<Fit> {
  const given = checkFitOptions(options, [...ACCUMULATOR_OPTIONS, "signal", "onProgress"]);
  const { signal, onProgress } = readWaiting<StreamProgress>(given);
  const accumulator = new Accumulator(
    Object.fromEntries(ACCUMULATOR_OPTIONS.map((key) => [key, given[key]])),
  );

  const source = open(batches);
  try {
    let rows = 0;
    let turnStart = performance.now();
    for (let index = 0; ; index++) {
      const { done, value } = await unlessAborted(signal, source.next);
      if (done) break;
      rows += take(accumulator, value, index);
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
  return accumulator.solve();
}

function take(accumulator: Accumulator, batch: unknown, index: number): number {
  const { x, y, ...weighting } = checkOptions(`batch ${index}`, batch ?? null, [
    "x",
    "y",
    ...WEIGHT_OPTIONS,
  ]);
  try {
    return accumulator.take(x, y, weighting);
  } catch (cause) {
    // Positions in a message count from the start of its batch, so it must say which.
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

function open(source: Source<unknown>): OpenSource {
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
