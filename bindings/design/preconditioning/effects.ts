import type { Vector } from "../../core/blas.js";
import { DDPanel } from "../../core/dd-panel.js";
import { addToLevels, type LevelTable, subtractLevels } from "../../core/level-ops.js";
import { Panel, TILE_ROWS } from "../../core/panel.js";
import { allocate, scoped } from "../../core/workspace.js";
import type { Inputs } from "./working-basis.js";

/**
 * The effects of some absorbed factors on each working column and each output. Taking them off leaves the
 * *within* columns, whose fit has the coefficients of the whole model. An error in the effects lies in the span
 * of the factors, so it reaches those coefficients only in the second order. It lasts for one scope.
 */
export class Effects {
  readonly table: LevelTable;
  /** The table's, which is even. */
  readonly width: number;
  /** For each column, the size of all that cancels in it: centred, and at the scale of the caller's numbers. */
  readonly norms: Float64Array;
  readonly uncentredNorms: Float64Array;
  private readonly ones = Panel.allocate(1, TILE_ROWS).fill(1).at;

  /** @param offsets Where each factor's levels start among all the `levels`. */
  constructor(
    readonly offsets: readonly number[],
    readonly levels: number,
    columns: number,
  ) {
    this.width = columns + (columns % 2);
    this.table = allocate(levels * this.width);
    this.norms = new Float64Array(columns);
    this.uncentredNorms = new Float64Array(columns);
  }

  /** Takes them from whitened columns. */
  subtract(rows: number, inputs: Inputs, roots: Vector | null, panel: Panel): void {
    this.eachFactor(inputs, (codes, at) =>
      subtractLevels(rows, codes, roots ?? this.ones, panel, this.table + at, this.width),
    );
  }

  /** The same without weights or rounding, for the columns from `first` on. */
  subtractDD(rows: number, inputs: Inputs, panel: DDPanel, first: number): void {
    const { count, length } = panel.high;
    this.eachFactor(inputs, (codes, at) =>
      scoped(() => {
        const own = DDPanel.allocate(count, length);
        subtractLevels(rows, codes, this.ones, own.high, this.table + at + 8 * first, this.width);
        for (let k = 0; k < count; k++) panel.add(k, 1, own, k);
      }),
    );
  }

  /** Adds whitened columns, times their root weights again, to a table of compensated sums. */
  addUp(rows: number, inputs: Inputs, roots: Vector | null, panel: Panel, sums: LevelTable): void {
    this.eachFactor(inputs, (codes, at) =>
      addToLevels(rows, codes, roots ?? this.ones, panel, sums + 2 * at, this.width),
    );
  }

  /** Gives each factor's codes, which are the last inputs, and where its levels start in the table. */
  private eachFactor(inputs: Inputs, visit: (codes: Vector, bytes: number) => void): void {
    inputs
      .slice(-this.offsets.length)
      .forEach((codes, f) => visit(codes, 8 * this.width * this.offsets[f]));
  }
}
