import { tabulate } from "../../core/numbers.js";
import { Panel } from "../../core/panel.js";
import { closeGaps, findRange, sumWeights } from "../../core/tile-ops.js";
import { type Batch, isRounded } from "../../data/batch.js";
import {
  type ColumnRecord,
  hull,
  joinColumns,
  mergeCounts,
  NO_ROWS,
  type RowCounts,
} from "../../design/counts.js";
import type { Design } from "../../design/design.js";
import { describer, largestOf } from "../../design/preconditioning/column-statistics.js";
import type { Inputs } from "../../design/preconditioning/working-basis.js";
import { Blocks } from "./blocks.js";
import { Screen, type Screening } from "./screen.js";
import { Tile } from "./tile.js";

/** Rows from `start` up to but not including `end`. */
export type Span = readonly [start: number, end: number];

export function rowsIn(spans: readonly Span[]): number {
  return spans.reduce((sum, [start, end]) => sum + end - start, 0);
}

/** The parts of some spans that lie in so many rows from `start` on, counted from there. */
export function within(spans: readonly Span[], start: number, rows: number): Span[] {
  return spans
    .filter(([from, to]) => to > start && from < start + rows && rows > 0)
    .map(([from, to]): Span => [Math.max(from - start, 0), Math.min(to - start, rows)]);
}

export interface Reading {
  /** Whether to pass over a row whose x is not finite, in place of refusing it. */
  readonly lenient?: boolean;
  /** The rows to read, if not all. Short spans share a tile, so its rows then do not know their places. */
  readonly spans?: readonly Span[];
  /**
   * Whether the pass will be judged by its result, and repeated with care if that is unsound. Where a
   * NaN or an infinity is sure to show there, it need not be looked for.
   */
  readonly tentative?: boolean;
}

/** The rows of each tile in turn. */
function* tilesOf(spans: readonly Span[], height: number): Generator<Span[]> {
  let [gathered, room]: [Span[], number] = [[], 0];
  for (const [first, end] of spans) {
    for (let start = first; start < end; start += height) {
      const rows = Math.min(height, end - start);
      if (rows > room) {
        if (gathered.length > 0) yield gathered;
        // A copy may write a few entries past its end.
        [gathered, room] = [[], height - 8];
      }
      gathered.push([start, start + rows]);
      room -= rows;
    }
  }
  if (gathered.length > 0) yield gathered;
}

/**
 * Streams a batch through one tile, as often as asked. Every pass over the data is a visitor of
 * this reader, and sees only rows that are valid and carry weight.
 *
 * Its batch is one that the design has selected. It allocates, so it lasts only as long as the scope in which it was made.
 */
export class Reader {
  readonly tile: Tile;
  /** Present when stacked outputs are being fitted. */
  readonly blocks: Blocks | null;
  /** The input columns of each equation. */
  readonly inputs: readonly Inputs[];
  /** Whether the tile's weights may be other than 1. */
  weighted: boolean;
  private readonly screen: Screen;
  /** The column whose range is taken. A formula's lies outside the tile, since it has no say in which rows count. */
  private readonly abscissa: Panel | null;

  constructor(
    readonly design: Design,
    readonly batch: Batch,
    /** The most rows that a pass will read. */
    readonly rows = batch.x.rows,
  ) {
    design.checkBlocks(batch);
    const tile = (this.tile = new Tile(design, batch, rows));
    this.blocks =
      design.coupling.kind === "stacked" && batch.y ? new Blocks(design, tile, batch.x) : null;
    this.inputs = design.equations.map(({ features }) => features.map((k) => tile.all.address(k)));
    this.weighted = batch.weights !== null;
    this.screen = new Screen(design, batch, tile);
    const own = batch.y && design.univariate ? tile.x : null;
    this.abscissa = batch.abscissa ? Panel.allocate(1, tile.height) : own;
  }

  /** The address of the weights that an equation's columns carry. */
  weightsOf(equation: number): number {
    return this.blocks ? this.blocks.outputWeights.address(equation) : this.tile.weights.at;
  }

  /** The tile's weights, for a stage that changes them. It must ask before any later pass starts. */
  ownWeights(): Panel {
    this.weighted = true;
    return this.tile.weights;
  }

  /** Undoes that for a new pass, which is quicker if it need not weigh the rows. */
  restoreWeights(): void {
    if (!this.weighted || this.batch.weights) return;
    this.weighted = false;
    this.tile.weights.fill(1);
  }

  /** Room for so many values for each row of the batch. They are NaN if a row may get none. */
  perRow(cols: number): Float64Array {
    const values = new Float64Array(this.batch.x.rows * cols);
    return this.batch.y || this.design.specification.missing === "omit" ? values.fill(NaN) : values;
  }

  /** Calls `visit` with the number of rows in each tile that has any. */
  each(
    visit: (rows: number) => void,
    reading: Reading = {},
    omit?: (row: number) => void,
  ): RowCounts {
    const { tile, design, batch, blocks, abscissa } = this;
    const { spans = [[0, this.batch.x.rows]], tentative = false, lenient = false } = reading;
    const assumeFinite = tentative && design.identity && design.specification.missing !== "omit";
    let [observations, omitted, weightSum, logarithms] = [0, 0, 0, 0];
    let ofBlocks = NO_ROWS;
    let { columns, range } = NO_ROWS;
    for (const own of tilesOf(spans, tile.height)) {
      omitted += this.load(own, { assumeFinite, lenient, omit });
      const { rows } = tile;
      if (rows === 0) continue;
      observations += rows;
      if (batch.weights) {
        const { sum, logarithm } = sumWeights(rows, tile.weights.at);
        weightSum += sum;
        logarithms += logarithm;
      }
      if (abscissa) range = hull(range, findRange(rows, abscissa.at));
      if (blocks) ofBlocks = mergeCounts(ofBlocks, blocks.update());
      if (design.computed > 0 || isRounded(batch))
        columns = joinColumns(columns, this.recordColumns());
      visit(rows);
    }

    if (!batch.weights) weightSum = observations;
    // The arithmetic and geometric means agree only if all are equal.
    const rows = {
      observations,
      omitted,
      range,
      columns,
      weighted: weightSum !== observations || logarithms !== 0,
    };
    if (batch.blocks) return { ...ofBlocks, ...rows, blocked: observations > 0 };
    const logDeterminant =
      (design.outputs / design.coupling.sums) * logarithms +
      observations * (design.specification.metric?.logDeterminant ?? 0);
    return {
      ...ofBlocks,
      ...rows,
      dimensions: blocks ? ofBlocks.dimensions : observations,
      weightSum,
      logDeterminant,
    };
  }

  private recordColumns(): ColumnRecord[] {
    const { design, tile, batch } = this;
    const records: ColumnRecord[] = [];
    const record = (
      argument: "x" | "y",
      name: string,
      at: number,
      weights: number,
      most = 0,
    ): void => {
      const stats = describer(tile.rows, weights)(at);
      // The table's figure is for every row that it has read, whether or not that counts here.
      const rounding = largestOf(stats) < 2 ** 53 ? 0 : most;
      records.push({ argument, name, stats, rounding });
    };
    design.sources.forEach(({ column, levels }, k) => {
      const rounding = batch.x.roundingOf(k);
      if (!levels && (design.computed > 0 || rounding !== undefined))
        record("x", design.predictorNames[column], tile.x.address(k), tile.weights.at, rounding);
    });
    design.outputNames.forEach((name, k) => {
      const rounding = batch.y?.roundingOf(k);
      if (rounding !== undefined)
        record(
          "y",
          name,
          tile.y.address(k),
          this.weightsOf(design.coupling.equationOf(k)),
          rounding,
        );
    });
    return records;
  }

  /** Returns how many rows were left out for a missing value. */
  private load(spans: readonly Span[], screening: Screening): number {
    const { tile, batch } = this;
    const abscissa = this.abscissa as Panel;
    tile.start = spans[0][0];
    tile.rows = 0;
    for (const [start, end] of spans) {
      const n = end - start;
      batch.x.copy(start, n, tile.x.below(tile.rows));
      batch.y?.copy(start, n, tile.y.below(tile.rows));
      batch.weights?.copy(start, n, tile.weights.below(tile.rows));
      batch.extras?.copy(start, n, tile.extras.below(tile.rows));
      batch.blocks?.copy(start, n, tile.blocks.below(tile.rows));
      batch.abscissa?.copy(start, n, abscissa.below(tile.rows));
      tile.rows += n;
    }
    if (this.weighted && !batch.weights) tile.weights.fill(1);
    const omitted = this.screen.sift(screening);
    if (batch.abscissa) closeGaps(tile.rows + tile.dropped, tile.dropped, tile.gaps, abscissa);
    if (tile.rows > 0 && this.design.computed > 0) {
      this.runCallbacks();
      if (!screening.lenient) this.screen.checkComputed();
    }
    return omitted;
  }

  /** Callbacks work on copies, because one that calls `fit` may move the workspace. */
  private runCallbacks(): void {
    const { rows, x, computed } = this.tile;
    const columnsOf = (count: number): Float64Array[] => {
      const values = new Float64Array(count * rows);
      return tabulate(count, (k) => values.subarray(k * rows, (k + 1) * rows));
    };
    for (const [callback, { first, reads }] of this.design.callbacks) {
      const predictors = columnsOf(reads.length);
      const out = columnsOf(callback.width);
      predictors.forEach((column, k) => column.set(x.view(reads[k], rows)));
      callback.evaluate(predictors, out, rows);
      out.forEach((column, k) => computed.view(first + k, rows).set(column));
    }
  }
}
