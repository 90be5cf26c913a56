import type { Frame } from "../model/frame.js";
import { Pool } from "../model/pool.js";
import type { Reader } from "../tiles/reader.js";
import { sumAll, times } from "../twofold.js";
import { Extended } from "../wasm/extended.js";
import { Panel } from "../wasm/panel.js";
import { kernels, scoped } from "../wasm/workspace.js";
import type { Pass, Visitor } from "./pass.js";

/** The coefficients whose residuals are wanted. */
export interface Trial {
  readonly frame: Frame;
  /** The halves of a working vector for each response, followed by those of any relations. */
  readonly x: Float64Array;
  /**
   * If given, x is instead some vectors for each response in turn, which add up to the terms'
   * coefficients times this power of two. The residuals are then exact, and magnified alike.
   */
  readonly gain?: number;
}

/**
 * Computes r = y − Fx, FᵀWr and rᵀWr in double-double. It evaluates the basis in double-double too,
 * and applies W as the caller gave it, with no square root. So it measures x against the caller's
 * problem, not against a rounded neighbour of it.
 *
 * For each vector of x, the state has FᵀWr followed by rᵀWr, as the halves of a double-double vector.
 * Under a metric, the first response's rᵀWr is the pooled sum.
 */
export const residualsPass: Pass<Trial, Float64Array> = {
  name: "residuals",
  start: (reader, trial) => new Residuals(reader, trial),
  merge: (first, second, { frame }) =>
    scoped(() => {
      const [sum, term] = [first, second].map((halves) =>
        Extended.from(halves, frame.model.unknowns + 1),
      );
      for (let k = 0; k < sum.high.count; k++) sum.add(k, 1, term, k);
      return sum.halves.save();
    }),
};

class Residuals implements Visitor<Float64Array> {
  private readonly frame: Frame;
  private readonly design: Extended;
  /** Each output's y, which becomes its residual. */
  private readonly outputs: Extended;
  /** The residuals of a relation, which has no y. */
  private readonly spare: Extended;
  private readonly mixed: Extended;
  private readonly weighted: Extended;
  /** Running sums, as pairs of a high and a low part. */
  private readonly sums: Panel;
  private readonly pool: Pool;
  private readonly x: Extended;
  /** The scaled terms, if the trial is of them. */
  private readonly terms: Panel | null;

  constructor(
    private readonly reader: Reader,
    private readonly trial: Trial,
  ) {
    const { model, tile } = reader;
    const frame = (this.frame = trial.frame);
    this.x = Extended.from(trial.x, model.unknowns);
    this.terms = trial.gain ? Panel.allocate(model.unknowns, tile.height) : null;
    this.design = Extended.allocate(model.columns, tile.height);
    this.outputs = Extended.allocate(model.outputs, tile.height);
    this.spare = Extended.allocate(model.equations.length, tile.height);
    this.mixed = Extended.allocate(1, tile.height);
    this.weighted = Extended.allocate(1, tile.height);
    this.sums = Panel.allocate(
      this.terms ? model.responses : this.x.high.count,
      2 * (model.unknowns + 1),
    );
    this.pool = new Pool(frame);
  }

  visit(rows: number): void {
    const { responses, coupled } = this.reader.model;
    const { count } = this.sums;
    this.evaluate(rows);
    for (let v = 0; v < count; v++) {
      if (v >= responses) this.spare.halves.fill(0);
      const r = v >= responses ? this.spare : coupled ? this.outputs : this.outputs.slice(v, 1);
      if (this.terms) this.subtractTerms(rows, v, this.terms);
      else this.subtractFit(rows, v, r);
      this.correlate(rows, v, r);
    }
    if (this.pool.metric) this.poolSquares(rows, this.pool.metric);
  }

  finish(): Float64Array {
    const { unknowns } = this.reader.model;
    const { count } = this.sums;
    const result = Extended.allocate(count, unknowns + 1);
    for (let v = 0; v < count; v++) {
      for (let i = 0; i <= unknowns; i++) {
        result.high.set(v, i, this.sums.get(v, 2 * i));
        result.low.set(v, i, this.sums.get(v, 2 * i + 1));
      }
    }
    return result.halves.save();
  }

  private squaresOf(v: number): number {
    return this.sums.address(v, this.sums.length - 2);
  }

  private evaluate(rows: number): void {
    const { reader, frame, outputs } = this;
    reader.model.equations.forEach(({ column, size }, e) => {
      const columns = this.design.slice(column, size);
      frame.equations[e].evaluateExactly(rows, reader.inputs[e], columns);
      if (this.terms) frame.equations[e].evaluateTerms?.(rows, reader.inputs[e], this.terms);
      reader.blocks?.mask(e, columns.halves);
    });
    frame.outputs.forEach(({ scale, offset }, k) => {
      kernels.shiftExactly(
        rows,
        reader.tile.y.address(k),
        scale,
        offset,
        outputs.address(k),
        outputs.gap,
      );
      reader.blocks?.mask(k, outputs.slice(k, 1).halves);
    });
  }

  private subtractFit(rows: number, v: number, r: Extended): void {
    const { design, x } = this;
    this.reader.model.equations.forEach(({ column, size, first, step }, e) => {
      for (let k = 0, unknown = first; k < size; k++, unknown += step) {
        const high = x.high.get(v, unknown);
        if (high === 0) continue;
        const low = x.low.get(v, unknown);
        kernels.axpyExactly(rows, -high, -low, design.address(column + k), r.address(e), r.gap);
      }
    });
  }

  /** Response v's residuals, rounded only once they have cancelled. */
  private subtractTerms(rows: number, v: number, terms: Panel): void {
    const { reader, frame } = this;
    const { x, gain = 1 } = this.trial;
    const length = x.length / reader.model.responses;
    const parts = x.subarray(v * length, (v + 1) * length);
    for (let i = 0; i < rows; i++) {
      const addends = [reader.tile.y.get(v, i) * frame.outputs[v].scale * gain];
      parts.forEach((part, at) => {
        if (part !== 0) addends.push(...times([-part, 0], [terms.get(at % terms.count, i), 0]));
      });
      this.outputs.set(v, i, sumAll(addends));
    }
  }

  private correlate(rows: number, v: number, r: Extended): void {
    const { model } = this.reader;
    model.equations.forEach(({ column, size, first, step }, e) => {
      const z = this.weigh(rows, r, e);
      for (let k = 0, unknown = first; k < size; k++, unknown += step) {
        const total = this.sums.address(v, 2 * unknown);
        kernels.dotExactly(rows, this.design.address(column + k), z, r.gap, total);
      }
      if (v >= model.responses || !this.pool.metric) {
        kernels.dotExactly(rows, r.address(e), z, r.gap, this.squaresOf(v));
      }
    });
  }

  /** Σ w·rᵀG r over the residuals that the outputs now hold. */
  private poolSquares(rows: number, metric: Float64Array): void {
    const { outputs, mixed } = this;
    const q = outputs.high.count;
    for (let a = 0; a < q; a++) {
      mixed.fill(0, 0);
      for (let b = 0; b < q; b++) mixed.add(0, metric[a * q + b], outputs, b);
      const z = this.weigh(rows, mixed, 0);
      kernels.dotExactly(rows, outputs.address(a), z, outputs.gap, this.squaresOf(0));
    }
  }

  /** The address of row e of W r. */
  private weigh(rows: number, r: Extended, e: number): number {
    const { mixed, weighted } = this;
    const { blocks, tile, model } = this.reader;
    let source = r.address(e);
    let scale = 2 ** -this.frame.weightExponent;
    if (blocks) {
      mixed.fill(0, 0);
      for (let o = 0, k = e * model.outputs; o < model.outputs; o++, k++) {
        if (blocks.vanishes(k)) continue;
        kernels.weighExactly(
          rows,
          blocks.entries.address(k),
          scale,
          r.address(o),
          mixed.address(0),
          r.gap,
        );
      }
      [source, scale] = [mixed.address(0), 1];
    }
    weighted.fill(0, 0);
    kernels.weighExactly(rows, tile.weights.at, scale, source, weighted.address(0), r.gap);
    return weighted.address(0);
  }
}
