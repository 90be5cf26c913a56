import type { Vector } from "../../core/blas.js";
import { DDPanel } from "../../core/dd-panel.js";
import { addToLevels, type LevelTable, subtractLevels } from "../../core/level-ops.js";
import { Panel, TILE_ROWS } from "../../core/panel.js";
import { allocateStarts, type Starts, startsFromCodes } from "../../core/sparse-ops.js";
import { allocate, heap, scoped } from "../../core/workspace.js";
import type { Inputs } from "./working-basis.js";

/**
 * The effects of some absorbed factors on each working column and each output. Taking them off leaves the
 * *within* columns, whose fit has the coefficients of the whole model. An error in the effects lies in the span
 * of the factors, so it reaches those coefficients only in the second order. It lasts for one scope.
 */
export class Effects {
  /** In double-double: the low parts follow the high. */
  readonly table: LevelTable;
  readonly levels: number;
  /** The table's, a multiple of four. */
  readonly width: number;
  /** For each column, the size of all that cancels in it: centred, and at the scale of the caller's numbers. */
  readonly norms: Float64Array;
  readonly uncentredNorms: Float64Array;
  private readonly ones = Panel.allocate(1, TILE_ROWS).fill(1).at;
  private readonly starts = allocateStarts(TILE_ROWS);

  /** @param offsets Where each factor's levels start among them all. */
  constructor(
    private readonly sizes: readonly number[],
    readonly offsets: readonly number[],
    columns: number,
  ) {
    this.levels = sizes.reduce((sum, size) => sum + size);
    this.width = 4 * Math.ceil(columns / 4);
    this.table = allocate(2 * this.levels * this.width);
    this.norms = new Float64Array(columns);
    this.uncentredNorms = new Float64Array(columns);
  }

  /** Takes them from whitened columns. */
  subtract(rows: number, inputs: Inputs, roots: Vector | null, panel: Panel): void {
    this.eachFactor(rows, inputs, (levels, at) =>
      subtractLevels(rows, levels, roots ?? this.ones, panel, this.table + at, this.width),
    );
  }

  /** The same without weights or rounding, for the columns from `first` on. */
  subtractDD(rows: number, inputs: Inputs, panel: DDPanel, first: number): void {
    const { count, length } = panel.high;
    this.eachFactor(rows, inputs, (levels, at) =>
      scoped(() => {
        const own = DDPanel.allocate(count, length);
        [own.high, own.low].forEach((half, k) => {
          const table = this.table + at + 8 * (k * this.levels * this.width + first);
          subtractLevels(rows, levels, this.ones, half, table, this.width);
        });
        for (let k = 0; k < count; k++) panel.add(k, 1, own, k);
      }),
    );
  }

  /** Adds a table of doubles to them. */
  add(step: LevelTable): void {
    const [memory, n] = [heap, this.levels * this.width];
    for (let i = 0, at = this.table >>> 3; i < n; i++, at++) {
      const high = memory[at];
      const rest = memory[at + n] + memory[(step >>> 3) + i];
      const fromRest = (memory[at] = high + rest) - high;
      memory[at + n] = high - (memory[at] - fromRest) + (rest - fromRest);
    }
  }

  /** Adds whitened columns, times their root weights again, to a table of compensated sums. */
  addUp(rows: number, inputs: Inputs, roots: Vector | null, panel: Panel, sums: LevelTable): void {
    this.eachFactor(rows, inputs, (levels, at) =>
      addToLevels(rows, levels, roots ?? this.ones, panel, sums + 2 * at, this.width),
    );
  }

  /** Gives the rows' levels of each factor, which are the last inputs, and where that factor starts in the table. */
  private eachFactor(
    rows: number,
    inputs: Inputs,
    visit: (levels: Starts, bytes: number) => void,
  ): void {
    inputs.slice(-this.offsets.length).forEach((codes, f) => {
      startsFromCodes(rows, codes, this.sizes[f], this.starts);
      visit(this.starts, 8 * this.width * this.offsets[f]);
    });
  }
}
