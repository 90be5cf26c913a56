import { factorBlocks } from "../../core/block-factors.js";
import { multiply } from "../../core/blas.js";
import { tabulate } from "../../core/numbers.js";
import { Panel } from "../../core/panel.js";
import { maskWeightless, sumWeights } from "../../core/tile-ops.js";
import { NO_ROWS, type RowCounts } from "../../design/counts.js";
import type { Table } from "../../data/table.js";
import type { Design } from "../../design/design.js";
import { allOutputsWeighted } from "./screen.js";
import type { Tile } from "./tile.js";

type BlockCounts = Pick<RowCounts, "dimensions" | "smallestPivot" | "singular">;

/**
 * The q×q weight of each row of stacked outputs, and its factor L. A metric, or the identity, is a
 * block that happens to be the same on every row. Entry (a, b) lies in column a·q + b.
 */
export class Blocks {
  readonly entries: Panel;
  readonly factors: Panel;

  /** For each output, the row's weight times the block's diagonal entry. */
  readonly outputWeights: Panel;

  private readonly q: number;
  private readonly pivots: Panel;
  private readonly constant: BlockCounts | null = null;
  private everyOutputWeighted = true;
  private triangular = false;

  constructor(
    design: Design,
    private readonly tile: Tile,
    private readonly x: Table,
  ) {
    const q = (this.q = design.outputs);
    this.factors = Panel.allocate(q * q, tile.height);
    this.outputWeights = Panel.allocate(q, tile.height);
    this.pivots = Panel.allocate(q, tile.height);
    this.entries = tile.blocks;
    if (tile.blocks.count > 0) return;

    const { metric } = design.specification;
    this.entries = Panel.allocate(q * q, tile.height);
    for (let k = 0; k < q * q; k++) {
      this.entries.view(k).fill(metric ? metric.data[k] : Number(k % (q + 1) === 0));
    }
    this.constant = this.factor(1);
    for (let k = 0; k < q * q; k++) this.factors.view(k).fill(this.factors.get(k, 0));
  }

  /** Takes in the rows that the tile now holds, and returns what their blocks add to the counts. */
  update(): RowCounts {
    const { q, tile, constant } = this;
    const counts = constant
      ? { ...constant, dimensions: constant.dimensions * tile.rows }
      : this.factor(tile.rows);
    for (let output = 0; output < q; output++) {
      const diagonal = this.entries.address(output * (q + 1));
      multiply(tile.rows, diagonal, tile.weights.at, this.outputWeights.address(output));
    }
    this.everyOutputWeighted = allOutputsWeighted(tile);
    if (constant) return { ...NO_ROWS, ...counts };

    let [weightSum, logDeterminant] = [0, 0];
    for (let k = 0; k < q; k++) {
      const pivots = this.pivots.address(k);
      multiply(tile.rows, pivots, tile.weights.at, pivots);
      logDeterminant += sumWeights(tile.rows, pivots).logarithm;
      weightSum += sumWeights(tile.rows, this.outputWeights.address(k)).sum;
    }
    return { ...NO_ROWS, ...counts, weightSum, logDeterminant };
  }

  /** The rank of the block in row i of the tile. */
  rankOf(i: number): number {
    let rank = 0;
    while (rank < this.q && this.pivots.get(rank, this.constant ? 0 : i) > 0) rank++;
    return rank;
  }

  /** Whether column k of the entries is known to be zero on every row. */
  vanishes(k: number): boolean {
    return this.constant !== null && this.entries.get(k, 0) === 0;
  }

  /** A range of outputs, not empty, outside which column r of L is zero on every row. */
  extent(r: number): [from: number, to: number] {
    const { q } = this;
    if (!this.constant) return [this.triangular ? r : 0, q];
    const live = tabulate(q, (o) => o).filter((o) => this.factors.get(o * q + r, 0) !== 0);
    return [live[0] ?? 0, (live.at(-1) ?? 0) + 1];
  }

  /** Clears the rows that give an output no weight, where its columns may hold NaN. */
  mask(output: number, columns: Panel): void {
    if (this.everyOutputWeighted) return;
    const diagonal = this.entries.address(output * (this.q + 1));
    maskWeightless(this.tile.rows, diagonal, columns);
  }

  private factor(rows: number): BlockCounts {
    const { refused, triangular, ...counts } = factorBlocks(
      rows,
      this.entries,
      this.factors,
      this.pivots,
      this.tile.lowBlocks.count > 0,
    );
    if (refused >= 0) throw this.refusal(refused);
    this.triangular = triangular;
    return counts;
  }

  private refusal(i: number): RangeError {
    const { q } = this;
    const name = `weightBlocks[${this.x.origin(this.tile.position(i))}]`;
    const block = tabulate(q, (a) => tabulate(q, (b) => this.entries.get(a * q + b, i)));
    const shown = q <= 4 ? `, got ${JSON.stringify(block)}` : "";
    return new RangeError(`${name} must be symmetric and positive semidefinite${shown}`);
  }
}
