import type { Column, Data, DataFrame, Predictors } from "../data/types.js";
import {
  type BatchSource,
  inBatch,
  readBatches,
  takeBatch,
  type StreamProgress,
} from "../runtime/streams/batches.js";
import { readWaiting, type WaitingOptions } from "../runtime/waiting.js";
import {
  Accumulator,
  ACCUMULATOR_OPTIONS,
  type AccumulatorOptions,
  type OutputsFor,
  type StatisticFor,
} from "./accumulator.js";
import { Batches } from "./batches.js";
import { isNonlinear } from "./curves.js";
import { type Blocked, checkFitOptions, type WeightOptions } from "./options.js";
import { fitRereadable, type IterativeOptions, rereadingOptions } from "./rereadable.js";
import { Fit } from "./result.js";

export interface StreamBatch<Y extends Data = Data> extends WeightOptions {
  readonly x: Predictors;
  readonly y: Y;
}

/** Batches, or a function that gives the same ones each time it is called. */
type Stream<T> = BatchSource<T> | (() => BatchSource<T>);

export interface StreamOptions
  extends Omit<AccumulatorOptions, "refine">, IterativeOptions, WaitingOptions<StreamProgress> {
  /** `true` needs a function that gives the batches. */
  readonly refine?: "auto" | boolean;
}

/**
 * Fits batches of rows as they arrive, and keeps none. A batch's arrays may be reused for the next.
 * If the fit ends early, the source is closed.
 *
 * Given a function, it reads the batches again where `fit` would, and so has its accuracy and its bases, and
 * takes a `loss`, a `family` or a nonlinear model.
 * With the option `formula`, each batch is data for that.
 */
export function fitStream<const O extends StreamOptions & { readonly formula: string }>(
  batches: Stream<DataFrame>,
  options: O,
): Promise<Fit<StatisticFor<O>>>;
export function fitStream(
  batches: Stream<StreamBatch<Column>>,
  options?: StreamOptions & { readonly outputs?: 1 },
): Promise<Fit<number>>;
export function fitStream(
  batches: Stream<StreamBatch & Blocked>,
  options?: StreamOptions,
): Promise<Fit<number>>;
export function fitStream<const O extends StreamOptions>(
  batches: Stream<StreamBatch<OutputsFor<O>>>,
  options: O,
): Promise<Fit<StatisticFor<O>>>;
export function fitStream(batches: Stream<StreamBatch>, options?: StreamOptions): Promise<Fit>;
export async function fitStream(batches: Stream<unknown>, options?: StreamOptions): Promise<Fit> {
  const again = typeof batches === "function";
  if (!again && isNonlinear(options))
    throw new TypeError(
      "a nonlinear model needs a function that gives the batches, since it reads them again",
    );
  const known = again ? rereadingOptions(options) : ACCUMULATOR_OPTIONS;
  const given = checkFitOptions(options, [...known, "signal", "onProgress"]);
  const waiting = readWaiting<StreamProgress>(given);
  if (again) return Fit.of(await fitRereadable(new Batches(batches, waiting), given));
  const accumulator = new Accumulator(
    Object.fromEntries(ACCUMULATOR_OPTIONS.map((key) => [key, given[key]])),
  );
  const take = (batch: unknown, index: number): number =>
    given.formula === undefined
      ? takeBatch((x, y, weighting) => accumulator.take(x, y, weighting), batch, index)
      : inBatch(index, () => accumulator.take(batch));
  await readBatches(batches, take, waiting);
  return accumulator.solve();
}
