import { NamedData } from "../data/named.js";
import type { Column, Data, DataFrame, Predictors } from "../data/types.js";
import {
  type BatchSource,
  inBatch,
  readBatches,
  takeBatch,
  type StreamProgress,
  type Take,
} from "../runtime/streams/batches.js";
import { fitByRereading } from "../runtime/streams/reread.js";
import { readWaiting, type WaitingOptions } from "../runtime/waiting.js";
import type { Solution } from "../solvers/linear/report.js";
import {
  Accumulator,
  ACCUMULATOR_OPTIONS,
  type AccumulatorOptions,
  type OutputsFor,
  readOutputs,
  type StatisticFor,
} from "./accumulator.js";
import { readWith } from "./formula.js";
import {
  type Blocked,
  checkFitOptions,
  readSpecification,
  readStrategy,
  type WeightOptions,
} from "./options.js";
import { Fit } from "./result.js";
import { withStreamedClusters } from "./standard-errors.js";
import { StreamedFormula } from "./streamed-formula.js";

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
 * With the option `formula`, each batch is data for that.
 */
export function fitStream<const O extends StreamOptions & { readonly formula: string }>(
  batches: Batches<DataFrame>,
  options: O,
): Promise<Fit<StatisticFor<O>>>;
export function fitStream(
  batches: Batches<StreamBatch<Column>>,
  options?: StreamOptions & { readonly outputs?: 1 },
): Promise<Fit<number>>;
export function fitStream(
  batches: Batches<StreamBatch & Blocked>,
  options?: StreamOptions,
): Promise<Fit<number>>;
export function fitStream<const O extends StreamOptions>(
  batches: Batches<StreamBatch<OutputsFor<O>>>,
  options: O,
): Promise<Fit<StatisticFor<O>>>;
export function fitStream(batches: Batches<StreamBatch>, options?: StreamOptions): Promise<Fit>;
export async function fitStream(batches: Batches<unknown>, options?: StreamOptions): Promise<Fit> {
  const given = checkFitOptions(options, [...ACCUMULATOR_OPTIONS, "signal", "onProgress"]);
  const waiting = readWaiting<StreamProgress>(given);
  if (typeof batches === "function") return Fit.of(await reread(batches, given, waiting));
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

async function reread(
  open: () => BatchSource<unknown>,
  given: Record<string, unknown>,
  waiting: WaitingOptions<StreamProgress>,
): Promise<Solution> {
  if (given.halfLife !== undefined)
    throw new TypeError(
      "halfLife needs the batches themselves, and not a function that gives them",
    );
  const [formula, strategy, outputs] = [
    StreamedFormula.of(given),
    withStreamedClusters(given, readStrategy(given)),
    readOutputs(given),
  ];
  const eachData = (take: (data: NamedData) => number | null): Promise<number> =>
    readBatches(
      open(),
      (batch, index) =>
        inBatch(index, () => {
          const data = new NamedData(batch);
          return data.rows() && take(data);
        }),
      waiting,
    );
  const frame = await formula?.prepare(eachData, given);
  const read = (take: Take): Promise<number> =>
    formula && frame
      ? eachData((data) => take(...readWith(frame, data, formula.naming), data))
      : readBatches(open(), (batch, index) => takeBatch(take, batch, index), waiting);
  return fitByRereading(read, readSpecification({ ...given, frame }), strategy, outputs);
}
