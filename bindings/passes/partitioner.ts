import { tabulate } from "../core/numbers.js";
import { Panel } from "../core/panel.js";
import { allocate, integers, kernels } from "../core/workspace.js";
import type { Preconditioner } from "../design/preconditioning/preconditioner.js";
import { PairwiseReduction } from "../linalg/pairwise.js";
import { QrFactor } from "../linalg/qr-factor.js";
import type { Reader } from "./tiles/reader.js";
import type { Tile } from "./tiles/tile.js";

/** Which fold each row belongs to. */
export interface Partition {
  readonly folds: number;
  /** A fold for each row of the input, if the caller chose them. */
  readonly labels: ArrayLike<number> | null;
}

/** Writes the fold of each of a tile's rows as a 32-bit integer, given how many observations came before them. */
export function assignFolds(
  { folds, labels }: Partition,
  tile: Tile,
  before: number,
  out: number,
): void {
  if (labels) for (let i = 0; i < tile.rows; i++) integers[out / 4 + i] = labels[tile.position(i)];
  else kernels.assignFolds(tile.rows, before, folds, out);
}

/** Deals whitened rows to a *buffer* for each fold, and folds each buffer when it is full. It lasts for one scope. */
export class Partitioner {
  /** How many whitened rows each fold has had. */
  private readonly received: Float64Array;
  /** The sum of the ranks of their weights, in a coupled model. */
  private readonly ranks: Float64Array;
  private readonly cascades: ReturnType<PairwiseReduction<Preconditioner>["open"]>[];
  private readonly buffers: Panel[] = [];
  /** The kernel's table of the buffers, and its list of the tile's folds. */
  private readonly table: number;
  private readonly assigned: number;
  private panels = 0;
  private dealt = 0;

  constructor(
    preconditioner: Preconditioner,
    private readonly reader: Reader,
    private readonly partition: Partition,
  ) {
    const { folds } = partition;
    const { design, tile, batch } = reader;
    const width = design.unknowns + design.responses;
    // Hands lie one below another in panels of the tile's shape, which is what the folds are fastest on.
    const height = Math.min(tile.height, batch.x.rows / folds < 128 ? 8 : width < 12 ? 256 : 128);
    while (this.buffers.length < folds) {
      const { at, stride } = Panel.allocate(width, tile.height);
      for (let row = 0; row + height <= tile.height; row += height)
        this.buffers.push(new Panel(at + 8 * row, width, height, stride));
    }
    this.cascades = tabulate(folds, () =>
      new PairwiseReduction(new QrFactor(design.shape), preconditioner).open(),
    );
    this.received = new Float64Array(folds);
    this.ranks = new Float64Array(folds);
    this.table = allocate(folds);
    this.assigned = allocate(tile.height);
    for (let fold = 0; fold < folds; fold++) this.empty(fold);
  }

  /** How many observations each fold has had. */
  get sizes(): Float64Array {
    return this.received.map((rows) => rows / this.reader.design.equations.length);
  }

  /** How many independent whitened rows each fold has had. */
  get dimensions(): Float64Array {
    return this.reader.blocks ? this.ranks : this.sizes;
  }

  /** A sink for the whitener, which sends a panel for each equation of the same observations. */
  take(rows: number, { at, count, stride }: Panel): void {
    const { assigned, table, buffers } = this;
    if (this.panels++ % this.reader.design.equations.length === 0) this.assign(rows);
    for (let i = 0; i < rows;) {
      i += kernels.partitionRows(
        rows - i,
        count,
        at + 8 * i,
        stride,
        assigned + 4 * i,
        table,
        buffers[0].stride,
      );
      if (i < rows) this.flush(integers[assigned / 4 + i]);
    }
  }

  /** Folds what is left in the buffers. */
  factors(): QrFactor[] {
    return this.cascades.map(({ close }, fold) => {
      this.flush(fold);
      return close().total() as QrFactor;
    });
  }

  private assign(rows: number): void {
    const { tile, blocks } = this.reader;
    const first = this.assigned / 4;
    assignFolds(this.partition, tile, this.dealt, this.assigned);
    for (let i = 0; blocks && i < rows; i++) this.ranks[integers[first + i]] += blocks.rankOf(i);
    this.dealt += rows;
  }

  private flush(fold: number): void {
    const buffer = this.buffers[fold];
    const rows = (integers[this.table / 4 + 2 * fold] - buffer.at) / 8;
    this.cascades[fold].sink(rows, buffer);
    this.received[fold] += rows;
    this.empty(fold);
  }

  private empty(fold: number): void {
    const buffer = this.buffers[fold];
    integers[this.table / 4 + 2 * fold] = buffer.at;
    integers[this.table / 4 + 2 * fold + 1] = buffer.address(0, buffer.length);
  }
}
