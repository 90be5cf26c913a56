// Decides which rows of a tile count, and refuses values that cannot.

import { show } from "../../core/errors.js";
import { tabulate } from "../../core/numbers.js";
import type { Panel } from "../../core/panel.js";
import { allFinite, allPositive, closeGaps, findGaps, MISSING } from "../../core/tile-ops.js";
import { integers } from "../../core/workspace.js";
import type { Batch } from "../../data/batch.js";
import { notFinite } from "../../data/forms.js";
import type { Table } from "../../data/table.js";
import type { Design } from "../../design/design.js";
import type { Tile } from "./tile.js";

const WAY_OUT = '. To leave out rows with missing values, fit with missing: "omit".';

/** Whether every row of a tile gives some weight to every output. */
export function allOutputsWeighted({ rows, blocks, y }: Tile): boolean {
  for (let k = 0; k < blocks.count; k += y.count + 1) {
    if (!allPositive(rows, blocks.address(k))) return false;
  }
  return true;
}

export interface Screening {
  /** Whether a NaN or an infinity is sure to show later, and need not be looked for. */
  readonly assumeFinite: boolean;
  readonly lenient: boolean;
  readonly omit?: (row: number) => void;
}

export class Screen {
  constructor(
    private readonly design: Design,
    private readonly batch: Batch,
    private readonly tile: Tile,
  ) {}

  /**
   * Drops the rows that have no weight or, if allowed, a missing value, so that no later stage can
   * tell they were there. Returns how many were missing.
   */
  sift({ assumeFinite, lenient, omit }: Screening): number {
    const { tile, batch } = this;
    const { rows, weights, x, y, blocks, gaps } = tile;
    const plain = !batch.weights && !batch.blocks && !batch.extras;
    const given = plain ? tile.given.slice(0, x.count + y.count) : tile.given;
    tile.dropped = 0;
    if (batch.screened) return 0;
    const weighted = (): boolean => !batch.weights || allPositive(rows, weights.at);
    if (assumeFinite && weighted() && allFinite(rows, blocks) && allOutputsWeighted(tile)) return 0;
    const found = findGaps(rows, given, weights.at, gaps);
    if (found === 0 && allOutputsWeighted(tile)) return 0;

    // Under blocks, it takes a closer look to tell which values matter. So does any fault, to name it.
    const omitting = this.design.specification.missing === "omit";
    const settled =
      found > 0 && !lenient && blocks.count === 0 && (omitting || this.report(found) === 0);
    const dropped = (tile.dropped = settled ? found : this.inspectRows(lenient));
    closeGaps(rows, dropped, gaps, given);
    tile.rows = rows - dropped;
    return this.report(dropped, omit);
  }

  /** Counts those of the first so many gaps that have a missing value, and tells of each. */
  private report(gaps: number, omit?: (row: number) => void): number {
    const { tile } = this;
    let omitted = 0;
    for (let k = 0; k < gaps; k++) {
      const row = integers[tile.gaps / 4 + k] - MISSING;
      if (row < 0) continue;
      omitted++;
      omit?.(tile.start + row);
    }
    return omitted;
  }

  /** What `findGaps` does, a row at a time. */
  private inspectRows(lenient: boolean): number {
    let count = 0;
    for (let i = 0; i < this.tile.rows; i++) {
      const gap = this.isWeightless(i) ? i : this.isComplete(i, lenient) ? -1 : i + MISSING;
      if (gap >= 0) integers[this.tile.gaps / 4 + count++] = gap;
    }
    return count;
  }

  /** Refuses what the callbacks computed unless it is finite wherever it carries weight. */
  checkComputed(): void {
    const { tile } = this;
    if (allFinite(tile.rows, tile.computed)) return;
    for (let i = 0; i < tile.rows; i++) {
      for (const [callback, { first }] of this.design.callbacks) {
        for (let k = 0; k < callback.width; k++) {
          const value = tile.computed.get(first + k, i);
          if (Number.isFinite(value) || !this.featureCounts(first + k, i)) continue;
          throw new RangeError(
            `the basis must give finite numbers, but ${callback.label(k)} is ${value} ` +
              `for ${this.batch.x.name}[${this.batch.x.origin(tile.position(i))}]`,
          );
        }
      }
    }
  }

  private isWeightless(i: number): boolean {
    const { weights, blocks, start } = this.tile;
    const weight = weights.get(0, i);
    if (weight < 0 || weight === Infinity) {
      throw new RangeError(
        `weights[${this.batch.weights?.origin(start + i)}] must be finite and non-negative, got ${show(weight)}`,
      );
    }
    if (weight === 0) return true;
    for (let k = 0; k < blocks.count; k++) if (blocks.get(k, i) !== 0) return false;
    return blocks.count > 0;
  }

  private isComplete(i: number, lenient: boolean): boolean {
    const { batch, tile, design } = this;
    if (lenient) return tabulate(tile.x.count, (col) => tile.x.get(col, i)).every(Number.isFinite);
    // Every table is looked at, so that an infinity is refused even in a row that is left out.
    const weights = this.hasValues(batch.weights, tile.weights, i, () => true);
    const blocks = this.hasValues(batch.blocks, tile.blocks, i, () => true);
    const matters = (col: number): boolean => design.computed > 0 || this.featureCounts(col, i);
    const x = this.hasValues(
      batch.x,
      tile.x,
      i,
      (col) => matters(col) && !(design.sources[col].levels && tile.x.get(col, i) === Infinity),
    );
    const y = this.hasValues(batch.y, tile.y, i, (output) => this.outputCounts(output, i));
    const extras = this.hasValues(batch.extras ?? null, tile.extras, i, () => true);
    const complete = weights && blocks && extras && x && y;
    // A level that is unknown matters only in a row that is kept.
    const unknown = design.sources.findIndex(
      ({ levels }, col) => levels && tile.x.get(col, i) === Infinity && matters(col),
    );
    if (complete && unknown >= 0) throw notFinite(batch.x, tile.start + i, unknown);
    return complete;
  }

  private hasValues(
    table: Table | null,
    panel: Panel,
    i: number,
    matters: (col: number) => boolean,
  ): boolean {
    let complete = true;
    for (let col = 0; table && col < table.cols; col++) {
      const value = panel.get(col, i);
      if (Number.isFinite(value) || !matters(col)) continue;
      const row = this.tile.start + i;
      if (!Number.isNaN(value)) throw notFinite(table, row, col);
      const { missing } = this.design.specification;
      if (missing !== "omit") throw notFinite(table, row, col, missing === "error" ? WAY_OUT : "");
      complete = false;
    }
    return complete;
  }

  private outputCounts(output: number, i: number): boolean {
    const { blocks, y } = this.tile;
    return blocks.count === 0 || blocks.get(output * (y.count + 1), i) !== 0;
  }

  private featureCounts(feature: number, i: number): boolean {
    return this.design.equations.some(
      ({ features }, output) => features.includes(feature) && this.outputCounts(output, i),
    );
  }
}
