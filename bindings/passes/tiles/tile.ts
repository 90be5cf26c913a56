import { Panel, TILE_ROWS } from "../../core/panel.js";
import { MISSING } from "../../core/tile-ops.js";
import { allocate, heap, integers } from "../../core/workspace.js";
import type { Batch } from "../../data/batch.js";
import type { Design } from "../../design/design.js";

/** A tile has its full height unless the batch is small, or that would take more numbers than this. */
const MAX_NUMBERS = 2 ** 22;

function heightFor(columns: number, rows: number): number {
  return Math.max(
    1,
    Math.min(
      TILE_ROWS,
      rows > TILE_ROWS / 2 ? TILE_ROWS : rows,
      Math.max(1, Math.floor(MAX_NUMBERS / 16 / columns)) * 16,
    ),
  );
}

/** Some rows of a batch in the workspace, column by column. One tile is reused for all of them. */
export class Tile {
  readonly height: number;

  /** The features, then y, the weights, the blocks and the extra columns. */
  readonly all: Panel;
  readonly computed: Panel;
  /** Everything but the computed features: the columns that come from the caller. */
  readonly given: Panel;
  readonly x: Panel;
  readonly y: Panel;
  /** All ones if the batch has no weights. */
  readonly weights: Panel;
  readonly blocks: Panel;
  /** Their low parts, if they are in double-double. */
  readonly lowBlocks: Panel;
  readonly extras: Panel;

  /** The address of a list of the rows that were `dropped`, counted from `start`: see `findGaps`. */
  readonly gaps: number;
  start = 0;
  rows = 0;
  dropped = 0;

  constructor(design: Design, { x, y, blocks, extras }: Batch, rows: number) {
    const outputs = y?.cols ?? 0;
    const columns = design.features + outputs + 1 + (blocks?.cols ?? 0) + (extras?.cols ?? 0);
    const whitening = design.coupling.kind === "stacked" ? design.columns + outputs * outputs : 0;
    this.height = heightFor(columns + whitening, rows);
    // A spare column in front lets [1 x y] be prepared where x and y already lie.
    this.all = Panel.allocate(1 + columns, this.height).slice(1);
    this.computed = this.all.slice(0, design.computed);
    this.given = this.all.slice(design.computed);
    this.x = this.given.slice(0, x.cols);
    this.y = this.given.slice(x.cols, outputs);
    this.weights = this.given.slice(x.cols + outputs, 1).fill(1);
    this.blocks = this.weights.slice(1, blocks ? outputs ** 2 : 0);
    this.lowBlocks = this.blocks.slice(this.blocks.count, (blocks?.cols ?? 0) - this.blocks.count);
    this.extras = this.lowBlocks.slice(this.lowBlocks.count, extras?.cols ?? 0);
    this.gaps = allocate(this.height);
  }

  /** Copies the columns of a panel into a row-major matrix that has a row for each of the batch's. */
  deliver(columns: Panel, matrix: Float64Array): void {
    const cols = columns.count;
    if (cols === 1 && !this.dropped) return matrix.set(columns.view(0, this.rows), this.start);
    const memory = heap;
    for (let k = 0, i = 0; k <= this.dropped; k++) {
      const end = k < this.dropped ? this.keptBefore(k) : this.rows;
      for (let col = 0; col < cols; col++) {
        const first = columns.address(col) / 8;
        for (
          let from = first + i, to = (this.start + i + k) * cols + col;
          from < first + end;
          to += cols
        )
          matrix[to] = memory[from++];
      }
      i = end;
    }
  }

  /** The row of the batch that row i of the tile came from. */
  position(i: number): number {
    let [low, high] = [0, this.dropped];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.keptBefore(middle) <= i) low = middle + 1;
      else high = middle;
    }
    return this.start + i + low;
  }

  /** How many rows were kept before gap k. */
  private keptBefore(k: number): number {
    return (integers[this.gaps / 4 + k] % MISSING) - k;
  }
}
