import { Cascade } from "../fold/cascade.js";
import { householder } from "../fold/folds.js";
import type { Triangle } from "../fold/triangle.js";
import type { Frame } from "../model/frame.js";
import { tabulate } from "../numbers.js";
import type { Reader } from "../tiles/reader.js";
import type { Tile } from "../tiles/tile.js";
import { Panel } from "../wasm/panel.js";
import { allocate, integers, kernels } from "../wasm/workspace.js";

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

/** Deals whitened rows to a *hand* for each fold, and folds each hand when it is full. It lasts for one scope. */
export class Dealer {
  /** How many whitened rows each fold has had. */
  private readonly received: Float64Array;
  /** The sum of the ranks of their weights, in a coupled model. */
  private readonly ranks: Float64Array;
  private readonly cascades: ReturnType<Cascade["open"]>[];
  private readonly hands: Panel[] = [];
  /** The kernel's table of the hands, and its list of the tile's folds. */
  private readonly table: number;
  private readonly assigned: number;
  private panels = 0;
  private dealt = 0;

  constructor(
    frame: Frame,
    private readonly reader: Reader,
    private readonly partition: Partition,
  ) {
    const { folds } = partition;
    const { model, tile, batch } = reader;
    const width = model.unknowns + model.responses;
    // Hands lie one below another in panels of the tile's shape, which is what the folds are fastest on.
    const height = Math.min(tile.height, batch.x.rows / folds < 128 ? 8 : width < 12 ? 256 : 128);
    while (this.hands.length < folds) {
      const { at, stride } = Panel.allocate(width, tile.height);
      for (let row = 0; row + height <= tile.height; row += height)
        this.hands.push(new Panel(at + 8 * row, width, height, stride));
    }
    this.cascades = tabulate(folds, () => Cascade.empty(householder, frame).open());
    this.received = new Float64Array(folds);
    this.ranks = new Float64Array(folds);
    this.table = allocate(folds);
    this.assigned = allocate(tile.height);
    for (let fold = 0; fold < folds; fold++) this.empty(fold);
  }

  /** How many observations each fold has had. */
  get sizes(): Float64Array {
    return this.received.map((rows) => rows / this.reader.model.equations.length);
  }

  /** How many independent whitened rows each fold has had. */
  get dimensions(): Float64Array {
    return this.reader.blocks ? this.ranks : this.sizes;
  }

  /** A sink for the whitener, which sends a panel for each equation of the same observations. */
  take(rows: number, { at, count, stride }: Panel): void {
    const { assigned, table, hands } = this;
    if (this.panels++ % this.reader.model.equations.length === 0) this.assign(rows);
    for (let i = 0; i < rows;) {
      i += kernels.deal(
        rows - i,
        count,
        at + 8 * i,
        stride,
        assigned + 4 * i,
        table,
        hands[0].stride,
      );
      if (i < rows) this.play(integers[assigned / 4 + i]);
    }
  }

  /** Folds what is left in the hands. */
  triangles(): Triangle[] {
    return this.cascades.map(({ close }, fold) => {
      this.play(fold);
      return close().total();
    });
  }

  private assign(rows: number): void {
    const { tile, blocks } = this.reader;
    const first = this.assigned / 4;
    assignFolds(this.partition, tile, this.dealt, this.assigned);
    for (let i = 0; blocks && i < rows; i++) this.ranks[integers[first + i]] += blocks.rankOf(i);
    this.dealt += rows;
  }

  private play(fold: number): void {
    const hand = this.hands[fold];
    const rows = (integers[this.table / 4 + 2 * fold] - hand.at) / 8;
    this.cascades[fold].sink(rows, hand);
    this.received[fold] += rows;
    this.empty(fold);
  }

  private empty(fold: number): void {
    const hand = this.hands[fold];
    integers[this.table / 4 + 2 * fold] = hand.at;
    integers[this.table / 4 + 2 * fold + 1] = hand.address(0, hand.length);
  }
}
