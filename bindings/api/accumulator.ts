import { checkInteger, checkOptions } from "../core/checks.js";
import { show } from "../core/errors.js";
import { type Batch, checkNotEmpty, WEIGHT_OPTIONS } from "../data/batch.js";
import type { Column, Data, DataFrame, Predictors } from "../data/types.js";
import { mergeCounts, NO_ROWS } from "../design/counts.js";
import { type Design, type Layout, layoutOf, type Specification } from "../design/design.js";
import { probeRanges } from "../design/fingerprint.js";
import type { Frame } from "../design/formula/frame.js";
import { findObserved } from "../passes/observed.js";
import { run } from "../passes/pass.js";
import { pack, unpack } from "../runtime/storage/container.js";
import {
  restoreDesign,
  restoreSpecification,
  saveDesign,
  saveSpecification,
} from "../runtime/storage/design.js";
import { checkFrame, restoreFrame } from "../runtime/storage/formula.js";
import { restoreClock, restoreState, saveState } from "../runtime/storage/state.js";
import { checkSame, checkSameSpecification } from "../runtime/streams/align.js";
import { RowBuffer } from "../runtime/streams/buffer.js";
import {
  type Clock,
  discounted,
  readHalfLife,
  type Step,
  tick,
} from "../runtime/streams/forgetting.js";
import {
  type AccumulatorState,
  addBatch,
  advance,
  type BatchShape,
  designFor,
  designOf,
  emptyState,
  faded,
  mergeStates,
  methodOf,
  readBatch,
  shapeOf,
  solveState,
  widenDesign,
} from "../runtime/streams/state.js";
import type { Strategy } from "../solvers/linear/reduction.js";
import {
  type Blocked,
  checkFitOptions,
  type FormulaOptions,
  MODEL_OPTIONS,
  type ModelOptions,
  type Pooling,
  readSpecification,
  readStrategy,
  type Unblocked,
  type WeightOptions,
} from "./options.js";
import { Fit } from "./result.js";
import { checkOnePass } from "./standard-errors.js";
import { restoreOptions, saveOptions } from "./stored-options.js";
import { NAMING_OPTIONS, StreamedFormula } from "./streamed-formula.js";

export interface AccumulatorOptions extends ModelOptions {
  /** In place of a basis. Each batch is then data for it. */
  readonly formula?: string;
  /** Beside a formula, the column of each batch that holds its weights. */
  readonly weights?: string;
  /** The same for the times of `halfLife`. */
  readonly time?: string;
  /** How many columns y has. It is checked, and tells the type of the statistics. */
  readonly outputs?: number;
  /** Rows that are seen only once cannot be refined against. */
  readonly refine?: "auto" | false;
  /** A row's weight halves with every so many later rows, or every such span if `add` is given `time`. */
  readonly halfLife?: number;
}

export interface AddOptions extends WeightOptions {
  /** Under `halfLife`, numbers or dates that never decrease. Dates count in milliseconds. */
  readonly time?: Column;
}

/** The type of a statistic under some options: a number, unless there are several separate outputs. */
export type StatisticFor<O> = O extends Pooling | { readonly outputs: 1 }
  ? number
  : O extends { readonly outputs: number } | { readonly formula: `cbind(${string}` }
    ? Float64Array
    : number;

/** What y may be. Several columns must be announced by `outputs`, or pooled. */
export type OutputsFor<O> = O extends Pooling | { readonly outputs: number } ? Data : Column;

/** @internal */
export const ACCUMULATOR_OPTIONS = /* @__PURE__ */ MODEL_OPTIONS.concat(
  NAMING_OPTIONS,
  "formula",
  "outputs",
  "halfLife",
);

const ADD_OPTIONS = /* @__PURE__ */ WEIGHT_OPTIONS.concat("time");

/** @internal */
export function readOutputs({ outputs }: Record<string, unknown>): number | null {
  return outputs === undefined ? null : checkInteger("outputs", outputs, 1);
}

/**
 * Fits rows that arrive in batches. They update a state of O(m(m + q)) numbers and are forgotten,
 * small batches a few hundred rows at a time. States can be merged, and stored as bytes.
 */
export class Accumulator<const O extends AccumulatorOptions = AccumulatorOptions> {
  #specification: Specification;
  readonly #strategy: Strategy;
  readonly #formula: StreamedFormula | null;
  readonly #outputs: number | null;
  readonly #halfLife: number | null;
  /** Null until some rows have come under a half-life. */
  #clock: Clock | null = null;
  /** Null until some rows have fixed the columns. */
  #state: AccumulatorState | null = null;
  /** Those columns, kept because to derive them costs as much as to add a row. */
  #shape?: BatchShape;
  /** Rows that have been added, but are not yet in the state. */
  #buffer = new RowBuffer();

  constructor(options?: O) {
    const given = checkFitOptions(options, ACCUMULATOR_OPTIONS);
    if (given.refine === true) {
      throw new RangeError(
        "refine: true needs to read the data again, which only fit(), or fitStream() with a function, can do",
      );
    }
    this.#formula = StreamedFormula.of(given);
    this.#specification = readSpecification(given);
    this.#strategy = { ...readStrategy(given), refine: false };
    this.#outputs = readOutputs(given);
    this.#halfLife = readHalfLife(given.halfLife);
    checkOnePass(this.#strategy, this.#halfLife);
  }

  /** Takes in some rows. The first batch fixes the columns. A batch that is refused changes nothing. */
  add(x: Predictors, y: OutputsFor<O>, options?: AddOptions & Unblocked): this;
  /** With blocks, the outputs are pooled and every statistic is a number. */
  add(x: Predictors, y: Data, options: AddOptions & Blocked): this;
  /** Under a formula, a batch is data for that. */
  add(data: DataFrame, options?: FormulaOptions<AddOptions>): this;
  add(x: unknown, y?: unknown, options?: unknown): this {
    this.take(x, y, options);
    return this;
  }

  /** @internal `add`, which returns how many rows the batch had. */
  take(x: unknown, y?: unknown, options?: unknown): number {
    const formula = this.#formula;
    if (formula && options !== undefined)
      throw new TypeError("under a formula, add() takes the data and then any options");
    const given = checkOptions("add()'s options", formula ? y : options, ADD_OPTIONS);
    if (!formula) return this.#take(x, y, given);
    const fixed = Boolean(
      this.#state?.counts.observations || this.#stateOfAllRows()?.counts.observations,
    );
    const read = formula.read(x, given, fixed);
    if (!read) return 0;
    const frame = read[2].frame as Frame;
    if (frame === formula.frame) return this.#take(...read);

    // All that there is to keep of any earlier rows is how many were left out.
    const before = [this.#specification, this.#state, this.#shape] as const;
    [this.#state, this.#shape] = [null, undefined];
    this.#specification = { ...this.#specification, basis: frame.formula.basis, frame };
    try {
      const rows = this.#take(...read);
      const state = this.#state as unknown as AccumulatorState;
      this.#state = { ...state, counts: mergeCounts(before[1]?.counts ?? NO_ROWS, state.counts) };
      formula.frame = frame;
      return rows;
    } catch (error) {
      [this.#specification, this.#state, this.#shape] = before;
      throw error;
    }
  }

  #take(x: unknown, y: unknown, given: Record<string, unknown>): number {
    if (this.#state) this.#shape ??= shapeOf(designOf(this.#state));
    const batch = readBatch(this.#shape, x, y, given);
    if (this.#halfLife === null && given.time !== undefined)
      throw new TypeError("time has a meaning only for an accumulator with a halfLife");
    if (batch.x.rows === 0) return 0;
    if (this.#halfLife === null) this.#absorb(batch, [{ batch, halvings: 0 }]);
    else {
      const { steps, after } = tick(this.#clock, this.#halfLife, batch, given.time, () =>
        this.#observe(batch),
      );
      const design = this.#absorb(batch, steps);
      this.#clock = after(design && findObserved(design, design.select(batch)));
    }
    return batch.x.rows;
  }

  /** For each row whether it will be an observation, or null if all will. */
  #observe(batch: Batch): Uint8Array | null {
    const known = this.#state ?? this.#begin(layoutOf(batch, this.#specification));
    const design = widenDesign(designOf(known), batch);
    return findObserved(design, design.select(batch));
  }

  /**
   * Takes in a batch by these steps. If some of its rows proved to be no observations, it returns the
   * design that read them.
   */
  #absorb(batch: Batch, steps: readonly Step[]): Design | null {
    const before = this.#state;
    const fades = steps.some(({ halvings }) => halvings > 0);
    if (before && !fades && this.#buffer.accept(designOf(before), steps[0].batch)) {
      if (this.#buffer.isFull(designOf(before))) this.#flush();
      return null;
    }
    // The buffer's new levels were sure of room only in the design as it is, and its weights fade with the rest.
    const flushed = this.#buffer.grows || fades;
    const earlier =
      (flushed ? this.#stateOfAllRows() : before) ??
      this.#begin(layoutOf(checkNotEmpty(batch), this.#specification));
    const after =
      this.#halfLife === null ? addBatch(earlier, batch) : steps.reduce(advance, earlier);
    if (this.#state !== before) {
      throw new TypeError("a basis must not add to the accumulator that is calling it");
    }
    this.#state = after;
    if (flushed) this.#buffer = new RowBuffer();
    const observations = after.counts.observations - earlier.counts.observations;
    return observations < batch.x.rows ? designOf(after) : null;
  }

  /** Takes in the rows of another accumulator for the same model, which stays as it is. */
  merge(other: Accumulator<O> | Accumulator): this {
    if (!(other instanceof Accumulator)) {
      throw new TypeError(
        `merge() needs an Accumulator, got ${show(other)}. One from another thread or copy of gramfit must come through serialize() and deserialize().`,
      );
    }
    if (this.#halfLife !== null || other.#halfLife !== null) {
      throw new TypeError(
        "an accumulator with a halfLife cannot be merged, since it must see its rows in order",
      );
    }
    const [formula, { basis, frame }] = [this.#formula, other.#specification];
    StreamedFormula.checkSame(formula?.text, other.#formula?.text, "cannot merge different models");
    if (formula && !other.#state) return this;
    const specification =
      formula && !this.#state ? { ...this.#specification, basis, frame } : this.#specification;
    checkSameSpecification(specification, other.#specification);
    checkSame("the method", methodOf(this.#strategy), methodOf(other.#strategy), show);
    const theirs = other.#stateOfAllRows();
    if (!theirs) return this;
    if (this.#buffer.grows) this.#flush();
    this.#specification = specification;
    if (formula) formula.frame = specification.frame ?? null;
    this.#state = mergeStates(this.#state ?? this.#begin(designOf(theirs).layout), theirs);
    return this;
  }

  /** The fit to the rows so far. More can be added afterwards. */
  solve(): Fit<StatisticFor<O>> {
    const state = this.#stateOfAllRows();
    if (!state) throw new RangeError("a fit needs at least 1 row, but none has been added");
    this.#specification.frame?.checkFactors(designOf(state), state.counts.observations);
    const clock = this.#clock;
    const halvings = clock && this.#halfLife ? (clock.now - clock.epoch) / this.#halfLife : 0;
    const solution = run(solveState(faded(state, halvings), this.#strategy, false));
    return Fit.of(clock ? discounted(solution, clock.shares * 2 ** -halvings) : solution);
  }

  /** The options and the state, as bytes. Their format is described in docs/formats.md. */
  serialize(): Uint8Array {
    const state = this.#stateOfAllRows();
    const options = saveOptions(this.#strategy, this.#outputs);
    const { text, naming, frame } = this.#formula ?? {};
    const formula = text === undefined ? undefined : { text, ...naming, frame: frame?.recipe };
    const forgetting = this.#halfLife && { halfLife: this.#halfLife, clock: this.#clock };
    const model = state
      ? saveDesign(designOf(state), probeRanges(designOf(state), state.counts))
      : saveSpecification(this.#specification);
    const saved = state && saveState(state);
    return pack(
      { options, formula, model, state: saved && saved.header, ...(forgetting && { forgetting }) },
      saved?.numbers ?? new Float64Array(),
    );
  }

  /**
   * Restores what `serialize` gave. A basis that has callbacks, and any `penalty`, must be supplied again. Options that
   * do not change the state, such as `rankDeficient`, replace the stored ones; the others must agree.
   */
  static deserialize<const O extends AccumulatorOptions = AccumulatorOptions>(
    bytes: Uint8Array | ArrayBuffer,
    options?: O,
  ): Accumulator<O> {
    const given = checkFitOptions(options, ACCUMULATOR_OPTIONS);
    const { version, header, numbers } = unpack(bytes);
    const model = header.get("model");
    const { basis, missing, metric } = restoreSpecification(model, options?.basis);
    const stored = restoreOptions(header.get("options"), given);
    const forgetting = header.get("forgetting");
    const halfLife = forgetting.optional((own) => own.get("halfLife").finite()) ?? undefined;
    if (given.halfLife !== undefined && given.halfLife !== halfLife) {
      throw new RangeError(
        `halfLife must be the stored one, ${halfLife ?? "none"}, got ${show(given.halfLife)}`,
      );
    }
    const replaced = Object.entries(given).filter(([, value]) => value !== undefined);
    const formula = header.get("formula").optional((own) => ({
      formula: own.get("text").text(),
      ...Object.fromEntries(NAMING_OPTIONS.map((key) => [key, own.get(key).value])),
    }));
    if (given.formula !== undefined)
      StreamedFormula.checkSame(
        formula?.formula,
        String(given.formula),
        "formula must be the stored one",
      );
    const restored = new Accumulator({
      ...(formula ?? { basis }),
      missing,
      halfLife,
      ...stored,
      ...Object.fromEntries(replaced),
    } as O);

    const stated = restored.#specification.metric;
    if (stated && String(stated.data) !== String(metric?.data)) {
      throw new RangeError("metric must be the stored one, or be left out");
    }
    if (methodOf(restored.#strategy) !== stored.method) {
      throw new RangeError(
        `method must be the stored one, ${show(stored.method)}, got ${show(given.method)}`,
      );
    }
    const frame = formula ? restoreFrame(header.get("formula").get("frame")) : undefined;
    restored.#specification = {
      ...restored.#specification,
      ...(frame && { basis, frame }),
      metric,
    };
    if (restored.#formula) restored.#formula.frame = frame ?? null;
    restored.#state = header.get("state").optional((state) => {
      const { design } = restoreDesign(model, restored.#specification, state.get("dates"), version);
      checkFrame(design);
      return restoreState(state, numbers, restored.#designFor(design.layout), stored.method);
    });
    restored.#clock = forgetting.optional((own) => own.get("clock").optional(restoreClock));
    return restored;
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
    return emptyState(this.#designFor(layout), methodOf(this.#strategy));
  }

  #designFor(layout: Layout): Design {
    return designFor(this.#specification, layout, this.#outputs);
  }
}
