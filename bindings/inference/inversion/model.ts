// One output of a fit as a function of its only predictor. All that inversion knows of the fit comes through here.
// A link is monotone, so a family is inverted on its scale, where no value saturates.

import { generate } from "../../core/arrays.js";
import { tabulate } from "../../core/numbers.js";
import { makeBatch } from "../../data/batch.js";
import { Columns } from "../../data/columns.js";
import type { Table } from "../../data/table.js";
import type { Range } from "../../design/fingerprint.js";
import { concatenate } from "../../passes/pass.js";
import type { Solution } from "../../solvers/linear/solution.js";
import { intervalsAt, sigmaOf } from "../intervals.js";
import { predict, predictorsOf, readNewRows } from "../predict.js";

/** A central difference is best with a step of about the cube root of the roundoff. */
const STEP = /* @__PURE__ */ Math.cbrt(Number.EPSILON);

export type Band = [lower: Float64Array, upper: Float64Array, standardErrors: Float64Array];

/** Every figure is NaN at a point where the model has no value, such as log(−1). */
export class UnivariateModel {
  constructor(
    private readonly solution: Solution,
    private readonly output: number,
    readonly domain: Range,
    private readonly level: number,
  ) {}

  get terms(): number {
    return this.solution.preconditioner.design.unknowns;
  }

  get knots(): number[] {
    const { design, equations } = this.solution.preconditioner;
    const [{ name }] = predictorsOf(design);
    return equations
      .flatMap((workingBasis) => workingBasis.learned())
      .flatMap(({ predictor, knots = [] }) => (predictor === name ? knots : []));
  }

  /** The deviation of a new observation of weight 1. */
  get sigma(): number {
    return sigmaOf(this.solution, this.output);
  }

  values(x: Float64Array, derivative = 0): Float64Array {
    return this.whereDefined(x, 1, (rows) => [predict(this.solution, rows, derivative, "link")])[0];
  }

  /** At points of the domain. */
  slopes(x: Float64Array): Float64Array {
    if (!this.solution.preconditioner.design.hasCallbacks) return this.values(x, 1);
    const [low, high] = this.domain;
    const step = (at: number): number => {
      // A domain that keeps clear of zero may do so for a singularity there.
      const length = low > 0 || high < 0 ? Math.min(high - low, Math.abs(at)) : high - low;
      return Math.max(STEP * length, Number.EPSILON * Math.abs(at));
    };
    const before = x.map((at) => Math.max(low, at - step(at)));
    const after = x.map((at) => Math.min(high, at + step(at)));
    const starts = this.values(before);
    return this.values(after).map((end, k) => (end - starts[k]) / (after[k] - before[k]));
  }

  /** The band for new observations of these weights, or without any the confidence band. It is NaN if the fit has none. */
  band(x: Float64Array, weights: Float64Array | null): Band {
    const { solution } = this;
    const { design } = solution.preconditioner;
    return this.whereDefined(x, 3, (rows, start) => {
      const own = weights?.subarray(start, start + rows.rows);
      const batch = makeBatch(readNewRows(design, rows).x, null, { weights: own });
      const all = intervalsAt(solution, batch, this.level);
      const edges = weights
        ? [all.predictionLower, all.predictionUpper]
        : [all.confidenceLower, all.confidenceUpper];
      design.specification.frame?.addOffset(rows, edges, "any");
      return [...edges.map((edge) => edge ?? all.fit.fill(NaN)), all.standardErrors];
    }) as Band;
  }

  /** One point without a value has its whole batch refused, so such a batch is halved until that point is alone. */
  private whereDefined(
    x: Float64Array,
    figures: number,
    evaluate: (rows: Table, start: number) => Float64Array[],
    [start, end] = [0, x.length],
  ): Float64Array[] {
    try {
      if (end > start)
        return evaluate(this.rowsAt(x.subarray(start, end)), start).map((all) => this.own(all));
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
    }
    if (end - start <= 1) return tabulate(figures, () => new Float64Array(end - start).fill(NaN));
    const middle = (start + end) >>> 1;
    const later = this.whereDefined(x, figures, evaluate, [middle, end]);
    return this.whereDefined(x, figures, evaluate, [start, middle]).map((earlier, j) =>
      concatenate(earlier, later[j]),
    );
  }

  private rowsAt(x: Float64Array): Table {
    const { specification, layout } = this.solution.preconditioner.design;
    const names = specification.frame?.read.x.reads ?? layout.predictors.names;
    // A column that is never read only has to be of the right length.
    return new Columns(
      "x",
      tabulate(names?.length ?? layout.predictors.cols, () => x),
      names,
    );
  }

  /** This output's column of an n×q array. */
  private own(all: Float64Array): Float64Array {
    const q = this.solution.preconditioner.design.outputs;
    return q === 1 ? all : generate(all.length / q, (row) => all[row * q + this.output]);
  }
}
