import type { Batch } from "../data/batch.js";
import type { Model } from "../model/model.js";
import { type Census, joinCensuses, NO_ROWS } from "../model/survey.js";
import { tabulate } from "../numbers.js";
import type { Panel } from "../wasm/panel.js";
import { Blocks } from "./blocks.js";
import { Screen } from "./screen.js";
import { Tile } from "./tile.js";

/** Rows from `start` up to but not including `end`. */
export type Span = readonly [start: number, end: number];

export interface Reading {
  /** The rows to read, if not all. */
  readonly spans?: readonly Span[];
  /**
   * Whether the pass will be judged by its result, and repeated with care if that is unsound. Where a
   * NaN or an infinity is sure to show there, it need not be looked for.
   */
  readonly tentative?: boolean;
}

/**
 * Streams a batch through one tile, as often as asked. Every pass over the data is a visitor of
 * this reader, and sees only rows that are valid and carry weight.
 *
 * It allocates, so it lasts only as long as the scope in which it was made.
 */
export class Reader {
  readonly tile: Tile;
  /** Present when a coupled model is being fitted. */
  readonly blocks: Blocks | null;
  /** The input columns of each equation. */
  readonly inputs: readonly Panel[];
  private readonly screen: Screen;

  constructor(
    readonly model: Model,
    readonly batch: Batch,
  ) {
    model.checkBlocks(batch);
    const tile = (this.tile = new Tile(model, batch));
    this.blocks = model.coupled && batch.y ? new Blocks(model, tile) : null;
    this.inputs = model.equations.map(({ input, inputs }) => tile.all.slice(input, inputs));
    this.screen = new Screen(model, batch, tile);
  }

  /** The address of the weights that an equation's columns carry. */
  weightsOf(equation: number): number {
    return this.blocks ? this.blocks.outputWeights.address(equation) : this.tile.weights.at;
  }

  /** Calls `visit` with the number of rows in each tile that has any. */
  each(visit: (rows: number) => void, reading: Reading = {}): Census {
    const { tile, model } = this;
    const { spans = [[0, this.batch.x.rows]], tentative = false } = reading;
    const assumeFinite = tentative && model.direct && model.specification.missing !== "omit";
    let census = NO_ROWS;
    for (const [first, end] of spans) {
      for (let start = first; start < end; start += tile.height) {
        census = joinCensuses(
          census,
          this.load(start, Math.min(tile.height, end - start), assumeFinite),
        );
        if (tile.rows > 0) visit(tile.rows);
      }
    }
    return census;
  }

  private load(start: number, n: number, assumeFinite: boolean): Census {
    const { tile, batch } = this;
    tile.start = start;
    tile.rows = n;
    batch.x.copy(start, n, tile.x);
    batch.y?.copy(start, n, tile.y);
    batch.weights?.copy(start, n, tile.weights);
    batch.blocks?.copy(start, n, tile.blocks);
    const omitted = this.screen.sift(assumeFinite);
    const { rows } = tile;
    if (rows > 0 && this.model.computed > 0) this.runCallbacks();
    return { ...NO_ROWS, observations: rows, omitted, dimensions: rows, ...this.blocks?.update() };
  }

  /** Callbacks work on copies, because one that calls `fit` may move the workspace. */
  private runCallbacks(): void {
    const { rows, x, computed } = this.tile;
    const columnsOf = (count: number): Float64Array[] => {
      const values = new Float64Array(count * rows);
      return tabulate(count, (k) => values.subarray(k * rows, (k + 1) * rows));
    };
    for (const [callback, first] of this.model.callbacks) {
      const predictors = columnsOf(x.count);
      const out = columnsOf(callback.width);
      predictors.forEach((column, k) => column.set(x.view(k, rows)));
      callback.evaluate(predictors, out, rows);
      out.forEach((column, k) => computed.view(first + k, rows).set(column));
    }
    this.screen.checkComputed();
  }
}
