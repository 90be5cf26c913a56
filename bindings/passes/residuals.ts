import { type Bits, DDPanel } from "../core/dd-panel.js";
import { sumAll, times } from "../core/double-double.js";
import { Panel } from "../core/panel.js";
import { scoped } from "../core/workspace.js";
import type { Preconditioner } from "../design/preconditioning/preconditioner.js";
import { SumsOfSquares } from "../design/sums-of-squares.js";
import type { Pass, Visitor } from "./pass.js";
import { ColumnsDD } from "./tiles/columns-dd.js";
import type { Reader } from "./tiles/reader.js";

/** The least that will do for each half of the pass. */
export interface Precision {
  /** For y − Fx. */
  readonly residuals: Bits;
  /** For FᵀWr. */
  readonly products: Bits;
}

/** The coefficients whose residuals are wanted. */
export interface Trial {
  readonly preconditioner: Preconditioner;
  /** The halves of a working vector for each response, followed by those of any null vectors. */
  readonly x: Float64Array;
  /**
   * If given, x is instead some vectors for each response in turn, which add up to the terms'
   * coefficients times this power of two. The residuals are then exact, and magnified alike.
   */
  readonly gain?: number;
  /** By default, double-double throughout. */
  readonly precision?: Precision;
}

/**
 * Computes r = y − Fx, FᵀWr and rᵀWr in double-double. It evaluates the basis in double-double too,
 * and applies W as the caller gave it, with no square root. So it measures x against the caller's
 * problem, not against a rounded neighbour of it.
 *
 * For each vector of x, the state has FᵀWr followed by rᵀWr, as the halves of a double-double vector.
 * Under a metric, the first response's rᵀWr is the one sum for all.
 */
export const residualsPass: Pass<Trial, Float64Array> = {
  name: "residuals",
  start: (reader, trial) => new Residuals(reader, trial),
  merge: (first, second, { preconditioner }) =>
    scoped(() => {
      const [sum, term] = [first, second].map((halves) =>
        DDPanel.from(halves, preconditioner.design.unknowns + 1),
      );
      for (let k = 0; k < sum.high.count; k++) sum.add(k, 1, term, k);
      return sum.halves.save();
    }),
};

class Residuals implements Visitor<Float64Array> {
  private readonly preconditioner: Preconditioner;
  /** The working columns of each equation. */
  private readonly columns: ColumnsDD[];
  /** Each output's y, which becomes its residual. */
  private readonly outputs: DDPanel;
  /** The residuals of a null vector, which has no y. */
  private readonly spare: DDPanel;
  private readonly mixed: DDPanel;
  private readonly weighted: DDPanel;
  /** For each vector, the high and the low part of rᵀWr. */
  private readonly squares: Panel;
  /** The metric of the responses, in working units. */
  private readonly metric: Float64Array | null;
  /** The scaled terms, if the trial is of them. */
  private readonly terms: Panel | null;

  constructor(
    private readonly reader: Reader,
    private readonly trial: Trial,
  ) {
    const { design, tile } = reader;
    const preconditioner = (this.preconditioner = trial.preconditioner);
    const x = DDPanel.from(trial.x, design.unknowns);
    this.terms = trial.gain ? Panel.allocate(design.unknowns, tile.height) : null;
    this.outputs = DDPanel.allocate(design.outputs, tile.height);
    this.spare = DDPanel.allocate(design.equations.length, tile.height);
    this.mixed = DDPanel.allocate(1, tile.height);
    this.weighted = DDPanel.allocate(1, tile.height);
    this.squares = Panel.allocate(this.terms ? design.responses : x.high.count, 2);
    this.columns = design.equations.map(
      (_, e) => new ColumnsDD(reader, preconditioner, e, x, this.squares.count),
    );
    this.metric = new SumsOfSquares(preconditioner).metric;
  }

  visit(rows: number): void {
    const { responses } = this.reader.design;
    const { count } = this.squares;
    const bits = this.trial.precision?.residuals ?? 106;
    this.evaluate(rows);
    for (let v = 0; v < count; v++) {
      if (v >= responses) this.spare.halves.fill(0);
      const r = v >= responses ? this.spare : this.outputs.slice(v, this.spare.high.count);
      if (this.terms) this.subtractTerms(rows, v, this.terms);
      else this.columns.forEach((own, e) => own.subtractFit(rows, v, r.slice(e, 1), bits));
      this.correlate(rows, v, r);
    }
    if (this.metric) this.addMetricSquares(rows, this.metric);
  }

  finish(): Float64Array {
    const { unknowns } = this.reader.design;
    const { count } = this.squares;
    const result = DDPanel.allocate(count, unknowns + 1);
    for (const columns of this.columns) columns.finish(result);
    for (let v = 0; v < count; v++)
      result.set(v, unknowns, [this.squares.get(v, 0), this.squares.get(v, 1)]);
    return result.halves.save();
  }

  private evaluate(rows: number): void {
    const { reader, preconditioner, outputs } = this;
    this.columns.forEach((columns, e) => {
      // Where the terms are the inputs, the uncentred working columns are the scaled terms, without error.
      if (this.terms)
        preconditioner.equations[e].nested(true).evaluate(rows, reader.inputs[e], null, this.terms);
      columns.evaluate(rows);
    });
    preconditioner.outputs.forEach(({ scale, offset }, k) => {
      outputs.assignShifted(rows, k, reader.tile.y.address(k), scale, offset);
      reader.blocks?.mask(k, outputs.slice(k, 1).halves);
    });
    preconditioner.effects?.subtractDD(rows, reader.inputs[0], outputs, reader.design.columns);
  }

  /** Response v's residuals, rounded only once they have cancelled. */
  private subtractTerms(rows: number, v: number, terms: Panel): void {
    const { reader, preconditioner } = this;
    const { x, gain = 1 } = this.trial;
    const length = x.length / reader.design.responses;
    const parts = x.subarray(v * length, (v + 1) * length);
    for (let i = 0; i < rows; i++) {
      const addends = [reader.tile.y.get(v, i) * preconditioner.outputs[v].scale * gain];
      parts.forEach((part, at) => {
        if (part !== 0) addends.push(...times([-part, 0], [terms.get(at % terms.count, i), 0]));
      });
      this.outputs.set(v, i, sumAll(addends));
    }
  }

  private correlate(rows: number, v: number, r: DDPanel): void {
    const { design } = this.reader;
    this.columns.forEach((columns, e) => {
      const z = this.weigh(rows, r, e);
      columns.correlate(rows, v, z, this.trial.precision?.products ?? 106);
      if (v >= design.responses || !this.metric)
        r.addProductTo(rows, e, z, 0, this.squares.address(v));
    });
  }

  /** Σ w·rᵀG r over the residuals that the outputs now hold. */
  private addMetricSquares(rows: number, metric: Float64Array): void {
    const { outputs, mixed } = this;
    const q = outputs.high.count;
    for (let a = 0; a < q; a++) {
      mixed.fill(0, 0);
      for (let b = 0; b < q; b++) mixed.add(0, metric[a * q + b], outputs, b);
      outputs.addProductTo(rows, a, this.weigh(rows, mixed, 0), 0, this.squares.address(0));
    }
  }

  /** Row e of W r, as the first vector. */
  private weigh(rows: number, r: DDPanel, e: number): DDPanel {
    const { mixed, weighted } = this;
    const { blocks, tile, design } = this.reader;
    const scale = 2 ** -this.preconditioner.weightExponent;
    if (!blocks && !this.reader.weighted && scale === 1) return r.slice(e, 1);
    weighted.fill(0, 0);
    if (!blocks) {
      weighted.addWeighted(rows, 0, tile.weights.at, scale, r, e);
      return weighted;
    }
    mixed.fill(0, 0);
    for (let o = 0, k = e * design.outputs; o < design.outputs; o++, k++) {
      if (!blocks.vanishes(k)) mixed.addWeighted(rows, 0, blocks.entries.address(k), scale, r, o);
      if (tile.lowBlocks.count > 0)
        mixed.addWeighted(rows, 0, tile.lowBlocks.address(k), scale, r, o);
    }
    weighted.addWeighted(rows, 0, tile.weights.at, 1, mixed, 0);
    return weighted;
  }
}
