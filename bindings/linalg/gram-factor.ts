import { choleskyInPlace, gramUpdate } from "../core/blas.js";
import { tabulate } from "../core/numbers.js";
import type { OperationTable } from "../core/operation-table.js";
import type { Panel } from "../core/panel.js";
import { scoped } from "../core/workspace.js";
import type { Combination } from "./column-operations.js";
import { addRows, DenseFactor } from "./dense-factor.js";
import { QrFactor } from "./qr-factor.js";

/** The normal equations: half the work of reflections, but they square the condition number. */
export class GramFactor extends DenseFactor {
  readonly method = "cholesky";

  update(rows: number, panel: Panel, g: Panel): void {
    gramUpdate(rows, panel, g.slice(0, this.shape.unknowns));
    this.updateResidualGram(rows, panel, g);
  }

  add(other: Panel, g: Panel): void {
    addRows(other, g);
  }

  recombine(combinations: readonly Combination[]): this {
    return this.recombineSymmetric(combinations, 0);
  }

  /** By Cholesky's method. */
  triangular(): QrFactor | number {
    const { unknowns } = this.shape;
    return scoped(() => {
      const g = this.upload();
      const r = g.slice(0, unknowns);
      // A column of zeros is no failure. It passes through with a borrowed pivot.
      const empty = tabulate(unknowns, (k) => k).filter((k) => r.get(k, k) === 0);
      for (const k of empty) r.set(k, k, 1);
      const stopped = choleskyInPlace(r);
      if (stopped >= 0) return stopped;
      for (const k of empty) r.set(k, k, 0);
      this.updateResidualGram(unknowns, r.transposed(), g, -1);
      return new QrFactor(this.shape, g.save());
    });
  }

  /** Raises the diagonal by its rounding error. */
  definite(): this {
    const data = this.data.slice();
    for (let k = 0; k < this.shape.unknowns; k++) data[this.index(k, k)] *= 1 + 16 * Number.EPSILON;
    return this.like(data);
  }

  protected apply(operations: OperationTable, g: Panel): void {
    operations.applyToSymmetric(g, 0);
  }
}
