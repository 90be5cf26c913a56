import { checkInteger, checkOptions } from "../checks.js";
import { checkNotEmpty } from "../data/batch.js";
import type { Column, Data, Predictors, WeightBlocks } from "../data/types.js";
import { show } from "../errors.js";
import { type Fold, FOLDS } from "../fold/folds.js";
import { probeRanges } from "../model/fingerprint.js";
import { type Layout, layoutOf, type Model, type Specification } from "../model/model.js";
import {
  checkFitOptions,
  MODEL_OPTIONS,
  type ModelOptions,
  type Pooling,
  readSpecification,
  readStrategy,
  WEIGHT_OPTIONS,
  type WeightOptions,
} from "../options.js";
import { Fit } from "../result/fit.js";
import type { Strategy } from "../solve/reduction.js";
import { run } from "../passes/pass.js";
import { pack, unpack } from "../storage/container.js";
import {
  restoreModel,
  restoreSpecification,
  saveModel,
  saveSpecification,
} from "../storage/model.js";
import { checkSameSpecification, differentModels } from "./align.js";
import { restoreTally, saveTally } from "./state.js";
import {
  addBatch,
  emptyTally,
  mergeTallies,
  modelFor,
  modelOf,
  readBatch,
  solveTally,
  type Tally,
} from "./tally.js";

export interface AccumulatorOptions extends ModelOptions {
  /** How many columns y has. It is checked, and tells the type of the statistics. */
  readonly outputs?: number;
  /** Rows that are seen only once cannot be refined against. */
  readonly refine?: "auto" | false;
}

/** The type of a statistic under some options: a number, unless there are several separate outputs. */
export type StatisticFor<O> = O extends Pooling | { readonly outputs: 1 }
  ? number
  : O extends { readonly outputs: number }
    ? Float64Array
    : number;

/** What y may be. Several columns must be announced by `outputs`, or pooled. */
export type OutputsFor<O> = O extends Pooling | { readonly outputs: number } ? Data : Column;

/** @internal */
export const ACCUMULATOR_OPTIONS = [...MODEL_OPTIONS, "outputs"];

/** @internal */
export function readOutputs({ outputs }: Record<string, unknown>): number | null {
  return outputs === undefined ? null : checkInteger("outputs", outputs, 1);
}

/**
 * Fits rows that arrive in batches. Each is folded into a state of O(m(m + q)) numbers and
 * forgotten. States that were built apart can be merged, and stored as bytes.
 */
export class Accumulator<const O extends AccumulatorOptions = AccumulatorOptions> {
  #specification: Specification;
  readonly #strategy: Strategy;
  readonly #fold: Fold;
  readonly #outputs: number | null;
  /** Null until some rows have fixed the columns. */
  #tally: Tally | null = null;

  constructor(options?: O) {
    const given = checkFitOptions(options, ACCUMULATOR_OPTIONS);
    if (given.refine === true) {
      throw new RangeError(
        "refine: true needs to read the data again, which only fit(), or fitStream() with a function, can do",
      );
    }
    this.#specification = readSpecification(given);
    this.#strategy = { ...readStrategy(given), refine: false };
    this.#fold = this.#strategy.method === "cholesky" ? FOLDS.cholesky : FOLDS.qr;
    this.#outputs = readOutputs(given);
  }

  /** Takes in some rows. The first batch fixes the columns. A batch that is refused changes nothing. */
  add(
    x: Predictors,
    y: OutputsFor<O>,
    options?: WeightOptions & { readonly weightBlocks?: undefined },
  ): this;
  /** With blocks, the outputs are pooled and every statistic is a number. */
  add(
    x: Predictors,
    y: Data,
    options: WeightOptions & { readonly weightBlocks: WeightBlocks },
  ): this;
  add(x: Predictors, y: Data, options?: WeightOptions): this {
    this.take(x, y, options);
    return this;
  }

  /** @internal `add`, which returns how many rows the batch had. */
  take(x: unknown, y: unknown, options: unknown): number {
    const before = this.#tally;
    const model = before ? modelOf(before) : undefined;
    const batch = readBatch(model, x, y, checkOptions("add()'s options", options, WEIGHT_OPTIONS));
    if (batch.x.rows === 0) return 0;
    const after = addBatch(
      before ?? this.#begin(layoutOf(checkNotEmpty(batch), this.#specification)),
      batch,
    );
    if (this.#tally !== before) {
      throw new TypeError("a basis must not add to the accumulator that is calling it");
    }
    this.#tally = after;
    return batch.x.rows;
  }

  /** Takes in the rows of another accumulator for the same model, which stays as it is. */
  merge(other: Accumulator<O> | Accumulator): this {
    if (!(other instanceof Accumulator)) {
      throw new TypeError(
        `merge() needs an Accumulator, got ${show(other)}. One from another thread or copy of gramfit must come through serialize() and deserialize().`,
      );
    }
    checkSameSpecification(this.#specification, other.#specification);
    if (this.#fold !== other.#fold) {
      throw differentModels("the method", show(this.#fold.method), show(other.#fold.method));
    }
    const theirs = other.#tally;
    if (theirs)
      this.#tally = mergeTallies(this.#tally ?? this.#begin(modelOf(theirs).layout), theirs);
    return this;
  }

  /** The fit to the rows so far. More can be added afterwards. */
  solve(): Fit<StatisticFor<O>> {
    if (!this.#tally) throw new RangeError("a fit needs at least 1 row, but none has been added");
    return Fit.of(run(solveTally(this.#tally, this.#strategy, false)));
  }

  /** The options and the state, as bytes. Their format is described in docs/formats.md. */
  serialize(): Uint8Array {
    const tally = this.#tally;
    const { rankDeficient, rankTolerance, ridge } = this.#strategy;
    const options = {
      method: this.#fold.method,
      rankDeficient,
      rankTolerance,
      ridge,
      outputs: this.#outputs,
    };
    const model = tally
      ? saveModel(modelOf(tally), probeRanges(modelOf(tally), tally.census))
      : saveSpecification(this.#specification);
    const state = tally && saveTally(tally);
    return pack({ options, model, state: state && state.header }, state?.numbers ?? []);
  }

  /**
   * Restores what `serialize` gave. A basis that has callbacks must be supplied again. Options that
   * do not change the state, such as `rankDeficient`, replace the stored ones; the others must agree.
   */
  static deserialize<const O extends AccumulatorOptions = AccumulatorOptions>(
    bytes: Uint8Array | ArrayBuffer,
    options?: O,
  ): Accumulator<O> {
    const given = Object.entries(checkFitOptions(options, ACCUMULATOR_OPTIONS));
    const { version, header, numbers } = unpack(bytes);
    const stored = header.get("options");
    const method = stored.get("method").choice(["qr", "cholesky"]);
    const specification = restoreSpecification(header.get("model"), options?.basis);
    const accumulator = new Accumulator({
      basis: specification.basis,
      missing: specification.missing,
      method,
      rankDeficient: stored.get("rankDeficient").value,
      rankTolerance: stored.get("rankTolerance").value,
      ridge: stored.get("ridge").value,
      outputs: stored.get("outputs").value ?? undefined,
      ...Object.fromEntries(given.filter(([, value]) => value !== undefined)),
    } as O);

    const { metric } = accumulator.#specification;
    if (metric && String(metric.data) !== String(specification.metric?.data)) {
      throw new RangeError("metric must be the stored one, or be left out");
    }
    const own = { ...accumulator.#specification, metric: specification.metric };
    accumulator.#specification = own;
    if (accumulator.#fold.method !== method) {
      throw new RangeError(
        `method must be the stored one, ${show(method)}, got ${show(options?.method)}`,
      );
    }
    accumulator.#tally = header.get("state").optional((state) => {
      const { layout } = restoreModel(header.get("model"), own, state.get("dates"), version).model;
      return restoreTally(state, numbers, accumulator.#modelFor(layout), accumulator.#fold);
    });
    return accumulator;
  }

  #begin(layout: Layout): Tally {
    return emptyTally(this.#modelFor(layout), this.#fold);
  }

  #modelFor(layout: Layout): Model {
    return modelFor(this.#specification, layout, this.#outputs);
  }
}
