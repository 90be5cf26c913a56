import type { Column, Data, Predictors, WeightBlocks } from "../data/types.js";
import {
  type BatchSource,
  readBatches,
  type StreamProgress,
  type Take,
} from "../runtime/streams/batches.js";
import { fitByRereading } from "../runtime/streams/reread.js";
import { readWaiting, type WaitingOptions } from "../runtime/waiting.js";
import {
  Accumulator,
  ACCUMULATOR_OPTIONS,
  type AccumulatorOptions,
  type OutputsFor,
  readOutputs,
  type StatisticFor,
} from "./accumulator.js";
import { checkFitOptions, readSpecification, readStrategy, type WeightOptions } from "./options.js";
import { Fit } from "./result.js";

export interface StreamBatch<Y extends Data = Data> extends WeightOptions {
  readonly x: Predictors;
  readonly y: Y;
}

/** Batches, or a function that gives the same ones each time it is called. */
type Batches<T> = BatchSource<T> | (() => BatchSource<T>);

export interface StreamOptions
  extends Omit<AccumulatorOptions, "refine">, WaitingOptions<StreamProgress> {
  /** `true` needs a function that gives the batches. */
  readonly refine?: "auto" | boolean;
}

/**
 * Fits batches of rows as they arrive, and keeps none. A batch's arrays may be reused for the next.
 * If the fit ends early, the source is closed.
 *
 * Given a function, it reads the batches again where `fit` would, and so has its accuracy and its bases.
 */
export function fitStream(
  batches: Batches<StreamBatch<Column>>,
  options?: StreamOptions & { readonly outputs?: 1 },
): Promise<Fit<number>>;
export function fitStream(
  batches: Batches<StreamBatch & { readonly weightBlocks: WeightBlocks }>,
  options?: StreamOptions,
): Promise<Fit<number>>;
export function fitStream<const O extends StreamOptions>(
  batches: Batches<StreamBatch<OutputsFor<O>>>,
  options: O,
): Promise<Fit<StatisticFor<O>>>;
export function fitStream(batches: Batches<StreamBatch>, options?: StreamOptions): Promise<Fit>;
export async function fitStream(
  batches: Batches<StreamBatch>,
  options?: StreamOptions,
): Promise<Fit> {
  const given = checkFitOptions(options, [...ACCUMULATOR_OPTIONS, "signal", "onProgress"]);
  const waiting = readWaiting<StreamProgress>(given);
  if (typeof batches === "function") {
    if (given.halfLife !== undefined)
      throw new TypeError(
        "halfLife needs the batches themselves, and not a function that gives them",
      );
    const read = (take: Take): Promise<number> => readBatches(batches(), take, waiting);
    return Fit.of(
      await fitByRereading(read, readSpecification(given), readStrategy(given), readOutputs(given)),
    );
  }
  const accumulator = new Accumulator(
    Object.fromEntries(ACCUMULATOR_OPTIONS.map((key) => [key, given[key]])),
  );
  await readBatches(batches, (x, y, weighting) => accumulator.take(x, y, weighting), waiting);
  return accumulator.solve();
}
