// Gathers small batches, since updating a factor costs about as much for one row as for hundreds.

import { tabulate } from "../../core/numbers.js";
import { type Batch, makeBatch } from "../../data/batch.js";
import { Columns } from "../../data/columns.js";
import { asLevel } from "../../data/levels.js";
import type { Level } from "../../data/types.js";
import type { Design } from "../../design/design.js";
import { absentFrom } from "../../passes/levels.js";
import { canGrow } from "./designs.js";

/** A batch of more rows pays for an update of its own. */
const SMALL_BATCH = 32;

/** The buffer is full at this many rows or this many values, whichever comes first. */
const FULL = { rows: 256, values: 2 ** 15 };

/** An update of a sparse factor costs as much as this many rows for each term, which both of those must exceed. */
const ROWS_PER_TERM = 4;

/** The buffer may bring this share of new levels, so that a factor grows in steps of that much. */
const GROWTH = 1 / 4;

/** A full buffer's weights must have a finite sum. */
const MAX_WEIGHT = 1e300;

function costOf({ storage, unknowns }: Design): number {
  return storage === "sparse" ? ROWS_PER_TERM * unknowns : 0;
}

/**
 * Copies of rows that no update can refuse: finite numbers, levels that there is room for, and positive weights.
 * They are the caller's values and not codes, so they stay valid when the design gains levels.
 */
export class RowBuffer {
  /** The design's sources, then its outputs, then the weights. */
  private columns: unknown[][] = [];
  /** Empty unless the batches have an abscissa. */
  private readonly abscissae: number[] = [];
  private rows = 0;

  /** For each source, its levels that the design lacks. */
  private readonly fresh: Set<Level>[] = [];

  /** Whether it may hold new levels. */
  get grows(): boolean {
    return this.fresh.some(({ size }) => size > 0);
  }

  isFull(design: Design): boolean {
    const { rows, columns } = this;
    return (rows >= FULL.rows || rows * columns.length >= FULL.values) && rows >= costOf(design);
  }

  /** Copies the whole of a batch, or else none of it, and says which. */
  accept(design: Design, { x, y, weights, blocks, abscissa }: Batch): boolean {
    // A callback may fail on any row, and must do so while that row can still be refused.
    if (x.rows > Math.max(SMALL_BATCH, costOf(design) / 4) || !y || blocks || design.computed > 0)
      return false;
    const values: unknown[] = [];
    for (let row = 0; row < x.rows; row++) {
      for (let k = 0; k < design.sources.length; k++) {
        const { column, levels } = design.sources[k];
        const value = x.cell(row, column);
        if (!(levels ? this.admits(design, k, value) : Number.isFinite(value))) return false;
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

    if (abscissa) this.abscissae.push(...tabulate(x.rows, (row) => abscissa.number(row, 0)));
    const width = values.length / x.rows;
    if (this.rows === 0) this.columns = tabulate(width, () => []);
    for (let k = 0; k < values.length; k++) this.columns[k % width].push(values[k]);
    this.rows += x.rows;
    return true;
  }

  private admits(design: Design, source: number, value: unknown): boolean {
    const { levels = [], open } = design.sources[source];
    const level = asLevel(value);
    if (level === undefined || level !== value) return false;
    if (!absentFrom(levels)(level)) return true;
    const fresh = (this.fresh[source] ??= new Set());
    if (fresh.has(level)) return true;
    const room = open && fresh.size + 1 <= GROWTH * levels.length && canGrow(design, 1 + GROWTH);
    if (room) fresh.add(level);
    return Boolean(room);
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
    const abscissa = this.abscissae.length > 0 ? new Columns("data", [this.abscissae], null) : null;
    return makeBatch(new Columns("x", x, null, this.rows), new Columns("y", y, null), {
      ...weighting,
      abscissa,
    });
  }
}
