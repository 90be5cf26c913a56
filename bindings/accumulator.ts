import { checkInteger, checkOptions } from "./checks.js";
import { type Batch, checkNotEmpty, makeBatch } from "./data/batch.js";
import { readTable } from "./data/forms.js";
import type { Column, Data, WeightBlocks } from "./data/types.js";
import { count } from "./errors.js";
import { gram, householder } from "./fold/folds.js";
import { addBatch, type Tally } from "./fold/tally.js";
import { layoutOf, Model, type Specification } from "./model/model.js";
import {
  checkFitOptions,
  MODEL_OPTIONS,
  type ModelOptions,
  type Pooling,
  readSpecification,
  readStrategy,
  WEIGHT_OPTIONS,
  type WeightOptions,
} from "./options.js";
import { Fit } from "./result/fit.js";
import { finalReduction, type Strategy } from "./solve/reduction.js";
import { solve } from "./solve/solve.js";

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

/**
 * Fits rows that arrive in batches. Each is folded into a state of O(m(m + q)) numbers and
 * forgotten.
 */
export class Accumulator<const O extends AccumulatorOptions = AccumulatorOptions> {
  readonly #specification: Specification;
  readonly #strategy: Strategy;
  readonly #outputs: number | null;
  #tally: Tally | null = null;

  constructor(options?: O) {
    const given = checkFitOptions(options, [...MODEL_OPTIONS, "outputs"]);
    this.#specification = readSpecification(given);
    this.#strategy = readStrategy(given);
    this.#outputs = given.outputs === undefined ? null : checkInteger("outputs", given.outputs, 1);
    if (this.#strategy.refine === true) {
      throw new RangeError("refine: true needs to read the data again, which only fit() can do");
    }
    this.#strategy = { ...this.#strategy, refine: false };
  }

  /** Takes in some rows. The first batch fixes the columns. A batch that is refused changes nothing. */
  add(
    x: Data,
    y: OutputsFor<O>,
    options?: WeightOptions & { readonly weightBlocks?: undefined },
  ): this;
  /** With blocks, the outputs are pooled and every statistic is a number. */
  add(x: Data, y: Data, options: WeightOptions & { readonly weightBlocks: WeightBlocks }): this;
  add(x: Data, y: Data, options?: WeightOptions): this {
    const before = this.#tally;
    const known = before?.cascade.frame.model;
    const batch = makeBatch(
      readTable("x", x, known?.layout.predictors),
      readTable("y", y, known?.layout.outputs),
      checkOptions("add()'s options", options, WEIGHT_OPTIONS),
    );
    if (batch.x.rows === 0) return this;
    const model = known ?? this.#modelFor(checkNotEmpty(batch));
    const fold = this.#strategy.method === "cholesky" ? gram : householder;
    const after = addBatch(before, model, fold, batch);
    if (this.#tally !== before)
      throw new TypeError("a basis must not add to the accumulator that is calling it");
    this.#tally = after;
    return this;
  }

  /** The fit to the rows so far. More can be added afterwards. */
  solve(): Fit<StatisticFor<O>> {
    if (!this.#tally) throw new RangeError("a fit needs at least 1 row, but none has been added");
    const { cascade, census } = this.#tally;
    const reduction = finalReduction(cascade, census, this.#strategy.rankTolerance);
    return new Fit(solve(reduction, this.#strategy, null));
  }

  #modelFor(batch: Batch): Model {
    const layout = layoutOf(batch);
    const outputs = this.#outputs;
    if (outputs === null) return new Model(this.#specification, layout);
    if (outputs !== layout.outputs.cols) {
      throw new RangeError(
        `y must have ${count(outputs, "column")}, as outputs says, got ${layout.outputs.cols}`,
      );
    }
    return new Model(this.#specification, { ...layout, plain: outputs === 1 });
  }
}
