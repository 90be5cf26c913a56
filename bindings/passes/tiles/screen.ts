// Decides which rows of a tile count, and refuses values that cannot.

import { show } from "../../core/errors.js";
import { tabulate } from "../../core/numbers.js";
import type { Panel } from "../../core/panel.js";
import { heap, kernels } from "../../core/workspace.js";
import type { Batch } from "../../data/batch.js";
import { notFinite } from "../../data/forms.js";
import type { Table } from "../../data/table.js";
import type { Design } from "../../design/design.js";
import type { Tile } from "./tile.js";

const WAY_OUT = '. To leave out rows with missing values, fit with missing: "omit".';

function isFinitePanel(rows: number, panel: Panel): boolean {
  return Boolean(kernels.allFinite(rows, panel.count, panel.at, panel.stride));
}

/** Whether every row of a tile gives some weight to every output. */
export function allOutputsWeighted({ rows, blocks, y }: Tile): boolean {
  for (let k = 0; k < blocks.count; k += y.count + 1) {
    if (!kernels.allPositive(rows, blocks.address(k))) return false;
  }
  return true;
}

export interface Screening {
  /** Whether to pass over any value that is not finite, in place of refusing it. */
  readonly lenient?: boolean;
  /** Told of each row that is left out for a missing value. */
  readonly onOmit?: (row: number) => void;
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
  sift(assumeFinite: boolean, { lenient = false, onOmit }: Screening): number {
    const { tile } = this;
    const { rows, given } = tile;
    const weighted = !this.batch.weights || kernels.allPositive(rows, tile.weights.at);
    tile.dropped = false;
    if (
      weighted &&
      isFinitePanel(rows, assumeFinite ? tile.blocks : given) &&
      allOutputsWeighted(tile)
    )
      return 0;

    let kept = 0;
    let omitted = 0;
    for (let i = 0; i < rows; i++) {
      if (this.isWeightless(i)) continue;
      if (this.isComplete(i, lenient)) {
        heap[tile.kept / 8 + kept++] = i;
      } else {
        omitted++;
        onOmit?.(tile.start + i);
      }
    }
    tile.rows = kept;
    tile.dropped = kept < rows;
    if (tile.dropped) kernels.compact(kept, tile.kept, given.count, given.at, given.stride);
    return omitted;
  }

  /** Refuses what the callbacks computed unless it is finite wherever it carries weight. */
  checkComputed(): void {
    const { tile } = this;
    if (isFinitePanel(tile.rows, tile.computed)) return;
    for (let i = 0; i < tile.rows; i++) {
      for (const [callback, { first }] of this.design.callbacks) {
        for (let k = 0; k < callback.width; k++) {
          const value = tile.computed.get(first + k, i);
          if (Number.isFinite(value) || !this.featureCounts(first + k, i)) continue;
          throw new RangeError(
            `the basis must give finite numbers, but ${callback.label(k)} is ${value} ` +
              `for ${this.batch.x.name}[${tile.position(i)}]`,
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
        `weights[${start + i}] must be finite and non-negative, got ${show(weight)}`,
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
    const complete = weights && blocks && x && y;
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
