// Gathers small batches, since updating a factor costs about as much for one row as for hundreds.

import { tabulate } from "../../core/numbers.js";
import { type Batch, makeBatch } from "../../data/batch.js";
import { Columns } from "../../data/columns.js";
import type { Design } from "../../design/design.js";

/** A batch of more rows pays for an update of its own. */
const SMALL_BATCH = 32;

/** The buffer is full at this many rows or this many values, whichever comes first. */
const FULL = { rows: 256, values: 2 ** 15 };

/** A full buffer's weights must have a finite sum. */
const MAX_WEIGHT = 1e300;

/**
 * Copies of rows that no update can refuse: finite numbers, known levels and positive weights.
 * They are the caller's values and not codes, so they stay valid when the design gains levels.
 */
export class RowBuffer {
  /** The design's sources, then its outputs, then the weights. */
  private columns: unknown[][] = [];
  private rows = 0;

  get full(): boolean {
    return this.rows >= FULL.rows || this.rows * this.columns.length >= FULL.values;
  }

  /** Copies the whole of a batch, or else none of it, and says which. */
  accept(design: Design, { x, y, weights, blocks }: Batch): boolean {
    // A callback may fail on any row, and must do so while that row can still be refused.
    if (x.rows > SMALL_BATCH || !y || blocks || design.computed > 0) return false;
    const values: unknown[] = [];
    for (let row = 0; row < x.rows; row++) {
      for (const { column, levels } of design.sources) {
        const value = x.cell(row, column);
        if (!(levels ? levels.includes(value as never) : Number.isFinite(value))) return false;
        values.push(value);
      }
      for (let output = 0; output < y.cols; output++) {
        const value = y.cell(row, output);
        if (!Number.isFinite(value)) return false;
        values.push(value);
      }
      const weight = weights ? weights.cell(row, 0) : 1;
      if (!(typeof weight === "number" && weight > 0 && weight < MAX_WEIGHT)) return false;
      values.push(weight);
    }
    // Arrow's dates look like numbers, but the design has to hear of them.
    if (design.sources.some(({ column }) => x.holdsDates(column))) return false;

    const width = values.length / x.rows;
    if (this.rows === 0) this.columns = tabulate(width, () => []);
    for (let k = 0; k < values.length; k++) this.columns[k % width].push(values[k]);
    this.rows += x.rows;
    return true;
  }

  /** The rows so far, or null if there are none. */
  toBatch({ sources, layout }: Design): Batch | null {
    if (this.rows === 0) return null;
    const weights = this.columns[this.columns.length - 1];
    // A column of x that is never read only has to be of the right length.
    const x = tabulate(layout.predictors.cols, () => weights);
    sources.forEach(({ column }, k) => (x[column] = this.columns[k]));
    const y = this.columns.slice(sources.length, -1);
    const weighting = weights.some((weight) => weight !== 1) ? { weights } : {};
    return makeBatch(new Columns("x", x, null), new Columns("y", y, null), weighting);
  }
}
