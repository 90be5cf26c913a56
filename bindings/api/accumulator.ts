import { checkInteger, checkOptions } from "../core/checks.js";
import { show } from "../core/errors.js";
import { checkNotEmpty, WEIGHT_OPTIONS } from "../data/batch.js";
import type { Column, Data, Predictors, WeightBlocks } from "../data/types.js";
import { type Design, type Layout, layoutOf, type Specification } from "../design/design.js";
import { probeRanges } from "../design/fingerprint.js";
import type { Method } from "../linalg/factor.js";
import { run } from "../passes/pass.js";
import { pack, unpack } from "../runtime/storage/container.js";
import {
  restoreDesign,
  restoreSpecification,
  saveDesign,
  saveSpecification,
} from "../runtime/storage/design.js";
import { restoreState, saveState } from "../runtime/storage/state.js";
import { checkSameSpecification, differentModels } from "../runtime/streams/align.js";
import { RowBuffer } from "../runtime/streams/buffer.js";
import {
  type AccumulatorState,
  addBatch,
  designFor,
  designOf,
  emptyState,
  mergeStates,
  readBatch,
  solveState,
} from "../runtime/streams/state.js";
import type { Strategy } from "../solvers/linear/reduction.js";
import {
  checkFitOptions,
  MODEL_OPTIONS,
  type ModelOptions,
  type Pooling,
  readSpecification,
  readStrategy,
  type WeightOptions,
} from "./options.js";
import { Fit } from "./result.js";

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
 * Fits rows that arrive in batches. Each is folded into a saved of O(m(m + q)) numbers and
 * forgotten. States that were built apart can be merged, and stored as bytes.
 */
export class Accumulator<const O extends AccumulatorOptions = AccumulatorOptions> {
  #specification: Specification;
  readonly #strategy: Strategy;
  readonly #method: Method;
  readonly #outputs: number | null;
  /** Null until some rows have fixed the columns. */
  #state: AccumulatorState | null = null;
  /** Rows that have been added, but are not yet in the state. */
  #buffer = new RowBuffer();

  constructor(options?: O) {
    const given = checkFitOptions(options, ACCUMULATOR_OPTIONS);
    if (given.refine === true) {
      throw new RangeError(
        "refine: true needs to read the data again, which only fit(), or fitStream() with a function, can do",
      );
    }
    this.#specification = readSpecification(given);
    this.#strategy = { ...readStrategy(given), refine: false };
    this.#method = this.#strategy.method === "cholesky" ? "cholesky" : "qr";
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
    const before = this.#state;
    const design = before ? designOf(before) : undefined;
    const batch = readBatch(design, x, y, checkOptions("add()'s options", options, WEIGHT_OPTIONS));
    if (batch.x.rows === 0) return 0;
    if (design && this.#buffer.accept(design, batch)) {
      if (this.#buffer.full) this.#flush();
      return batch.x.rows;
    }
    const after = addBatch(
      before ?? this.#begin(layoutOf(checkNotEmpty(batch), this.#specification)),
      batch,
    );
    if (this.#state !== before) {
      throw new TypeError("a basis must not add to the accumulator that is calling it");
    }
    this.#state = after;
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
    if (this.#method !== other.#method) {
      throw differentModels("the method", show(this.#method), show(other.#method));
    }
    const theirs = other.#stateOfAllRows();
    if (theirs)
      this.#state = mergeStates(this.#state ?? this.#begin(designOf(theirs).layout), theirs);
    return this;
  }

  /** The fit to the rows so far. More can be added afterwards. */
  solve(): Fit<StatisticFor<O>> {
    this.#flush();
    if (!this.#state) throw new RangeError("a fit needs at least 1 row, but none has been added");
    return Fit.of(run(solveState(this.#state, this.#strategy, false)));
  }

  /** The options and the saved, as bytes. Their format is described in docs/formats.md. */
  serialize(): Uint8Array {
    const state = this.#stateOfAllRows();
    const { rankDeficient, rankTolerance, ridge } = this.#strategy;
    const options = {
      method: this.#method,
      rankDeficient,
      rankTolerance,
      ridge,
      outputs: this.#outputs,
    };
    const design = state
      ? saveDesign(designOf(state), probeRanges(designOf(state), state.counts))
      : saveSpecification(this.#specification);
    const saved = state && saveState(state);
    return pack({ options, model: design, state: saved && saved.header }, saved?.numbers ?? []);
  }

  /**
   * Restores what `serialize` gave. A basis that has callbacks must be supplied again. Options that
   * do not change the saved, such as `rankDeficient`, replace the stored ones; the others must agree.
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
    if (accumulator.#method !== method) {
      throw new RangeError(
        `method must be the stored one, ${show(method)}, got ${show(options?.method)}`,
      );
    }
    accumulator.#state = header.get("state").optional((saved) => {
      const { layout } = restoreDesign(
        header.get("model"),
        own,
        saved.get("dates"),
        version,
      ).design;
      return restoreState(saved, numbers, accumulator.#designFor(layout), accumulator.#method);
    });
    return accumulator;
  }

  #stateOfAllRows(): AccumulatorState | null {
    const state = this.#state;
    const buffered = state && this.#buffer.toBatch(designOf(state));
    return buffered ? addBatch(state, buffered) : state;
  }

  #flush(): void {
    this.#state = this.#stateOfAllRows();
    this.#buffer = new RowBuffer();
  }

  #begin(layout: Layout): AccumulatorState {
    return emptyState(this.#designFor(layout), this.#method);
  }

  #designFor(layout: Layout): Design {
    return designFor(this.#specification, layout, this.#outputs);
  }
}
