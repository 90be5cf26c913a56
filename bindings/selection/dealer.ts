import { Cascade } from "../fold/cascade.js";
import { householder } from "../fold/folds.js";
import type { Triangle } from "../fold/triangle.js";
import type { Frame } from "../model/frame.js";
import { tabulate } from "../numbers.js";
import type { Reader } from "../tiles/reader.js";
import { Panel } from "../wasm/panel.js";
import { allocate, heap, kernels } from "../wasm/workspace.js";

/** How many rows of a fold are collected before they are folded. */
const HAND = 128;

const GOLDEN_FRACTION = 0.6180339887498949;

/** Which fold each row belongs to. */
export interface Partition {
  readonly folds: number;
  /** A fold for each row of the input, if the caller chose them. */
  readonly labels: ArrayLike<number> | null;
}

/**
 * Deals whitened rows to a triangle for each fold. It lasts for one scope.
 *
 * Each run of k observations goes one to each fold, which suits sorted rows. The run starts at a fold
 * that the golden ratio picks, so that no period in the rows keeps step with the folds.
 */
export class Dealer {
  /** How many observations each fold has had. */
  readonly sizes: Float64Array;
  /** The sum of the ranks of their weights, in a coupled model. */
  private readonly ranks: Float64Array;
  private readonly cascades: ReturnType<Cascade["open"]>[];
  private readonly hands: Panel[];
  private readonly held: Int32Array;
  /** For each row of the tile, its fold. */
  private readonly assigned: Int32Array;
  private readonly addresses: number;
  private panels = 0;
  private dealt = 0;

  constructor(
    frame: Frame,
    private readonly reader: Reader,
    private readonly partition: Partition,
  ) {
    const { folds } = partition;
    const { model, tile, batch } = reader;
    const height = Math.min(HAND, Math.ceil(batch.x.rows / folds));
    this.cascades = tabulate(folds, () => Cascade.empty(householder, frame).open());
    this.hands = tabulate(folds, () => Panel.allocate(model.unknowns + model.responses, height));
    this.held = new Int32Array(folds);
    this.sizes = new Float64Array(folds);
    this.ranks = new Float64Array(folds);
    this.assigned = new Int32Array(tile.height);
    this.addresses = allocate(tile.height);
  }

  /** A sink for the whitener, which sends a panel for each equation of the same observations. */
  take(rows: number, panel: Panel): void {
    const { hands, held, assigned } = this;
    if (this.panels++ % this.reader.model.equations.length === 0) this.assign(rows);
    const { stride, length } = hands[0];
    for (let first = 0; first < rows;) {
      const memory = heap;
      const addresses = this.addresses >>> 3;
      let end = first;
      for (; end < rows && held[assigned[end]] < length; end++) {
        const fold = assigned[end];
        memory[addresses + end - first] = hands[fold].at + 8 * held[fold]++;
      }
      kernels.scatter(
        end - first,
        panel.count,
        panel.address(0, first),
        panel.stride,
        this.addresses,
        stride,
      );
      if (end < rows) this.play(assigned[end]);
      first = end;
    }
  }

  /** How many independent whitened rows each fold has had. */
  get dimensions(): Float64Array {
    return this.reader.blocks ? this.ranks : this.sizes;
  }

  triangles(): Triangle[] {
    return this.cascades.map(({ close }, fold) => {
      this.play(fold);
      return close().total();
    });
  }

  private assign(rows: number): void {
    const { assigned, sizes } = this;
    const { folds, labels } = this.partition;
    const { tile, blocks } = this.reader;
    if (labels) for (let i = 0; i < rows; i++) assigned[i] = labels[tile.position(i)];
    for (let i = 0, run = Math.floor(this.dealt / folds); !labels && i < rows; run++) {
      const turn = run * GOLDEN_FRACTION;
      const place = this.dealt + i - run * folds;
      const end = Math.min(rows, i + folds - place);
      let fold = (place + Math.floor(folds * (turn - Math.floor(turn)))) | 0;
      for (; i < end; i++, fold++) assigned[i] = fold < folds ? fold : fold - folds;
    }
    for (let i = 0; i < rows; i++) sizes[assigned[i]]++;
    for (let i = 0; blocks && i < rows; i++) this.ranks[assigned[i]] += blocks.rankOf(i);
    this.dealt += rows;
  }

  private play(fold: number): void {
    if (this.held[fold] > 0) this.cascades[fold].sink(this.held[fold], this.hands[fold]);
    this.held[fold] = 0;
  }
}
