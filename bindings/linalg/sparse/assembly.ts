import { Band, type BandShape } from "../../core/band.js";
import { transpose } from "../../core/blas.js";
import { type Assembly, Elements, type Run } from "../../core/elements.js";
import { tabulate } from "../../core/numbers.js";
import { Panel } from "../../core/panel.js";
import { allocateStarts } from "../../core/sparse-ops.js";
import { allocate, uploadIntegers } from "../../core/workspace.js";
import type { SparseRows } from "./rows.js";
import { isDense, placesOf } from "./stencil.js";

/** Sums [F Y]ᵀ[F Y] over the tiles that pass through some sparse rows, at the cost of their non-zeros. It lasts for one scope. */
export class GramAssembly {
  private readonly totals: Band;
  private readonly blocks: Elements[] = [];
  /** The tile's values, row by row. */
  private readonly transposed: Panel;
  private readonly found: number;

  /** @param parts Each row's part, if there is to be a sum for each. */
  constructor(
    shape: BandShape,
    private readonly tile: SparseRows,
    { exact, rows, parts }: Pick<Assembly, "exact" | "rows"> & Partial<Pick<Assembly, "parts">>,
  ) {
    const { count: width, length: height } = tile.all;
    const { unknowns, responses, members } = shape;
    const zeros = allocateStarts(height);
    const still = { starts: zeros, places: 1 };
    this.found = allocateStarts(height);
    this.transposed = new Panel(allocate(height * width + 1), height, width, 8 * width);
    this.totals = new Band(shape, 3 * (parts?.places ?? 1));
    const ofResponses = uploadIntegers(tabulate(responses, (v) => unknowns + v));
    const slots = uploadIntegers([
      ...tile.entries(shape.pattern).map(({ positions }) => positions),
      ...tabulate(responses, (v) => ofResponses + 4 * v),
    ]);
    const assembly = { exact, rows, height, slots, totals: this.totals, parts: parts ?? still };
    const pair = (left: Run, right: Run): void => {
      this.blocks.push(new Elements(left, right, assembly));
    };
    const fixed = (first: number, end = width): Run => ({ first, count: end - first, ...still });

    let dense = 0;
    const runs = tile.stencils
      .filter((stencil) => !isDense(stencil))
      .map((stencil): Run => {
        const { length: count } = stencil.offsets;
        const first = (dense += count) - count;
        return { first, count, starts: stencil.starts, places: placesOf(stencil) };
      });
    runs.forEach((run, k) => {
      // The last run lies next to the dense values, and shares its elements with them.
      if (k === runs.length - 1) return pair(run, fixed(run.first));
      pair(run, fixed(run.first, run.first + run.count));
      pair(run, fixed(dense));
      for (const other of runs.slice(k + 1)) pair(run, other);
    });
    const apart = members === responses ? width : width - responses;
    if (apart > dense) pair(fixed(dense, apart), fixed(dense));
    for (let k = apart; k < width; k++) pair(fixed(k, k + 1), fixed(k, k + 1));
  }

  /** Takes in the rows as they now are. */
  add(rows: number): void {
    const { tile, transposed } = this;
    const { at, count, stride } = tile.all;
    transpose(new Panel(at, count, rows, stride), transposed);
    for (const block of this.blocks) block.add(rows, tile.all, transposed, this.found);
  }

  /** The numbers of a `SparseGram`, for each of so many parts. */
  finish(parts = 1): Float64Array[] {
    for (const block of this.blocks) block.assemble();
    return tabulate(parts, (part) => this.totals.saveTotals(part));
  }
}
