import { Band, type BandShape } from "../../core/band.js";
import { type Assembly, Elements, type Run } from "../../core/elements.js";
import { tabulate } from "../../core/numbers.js";
import { allocateStarts } from "../../core/sparse-ops.js";
import { uploadIntegers } from "../../core/workspace.js";
import { compensate } from "../column-operations.js";
import type { SparseRows } from "./rows.js";
import { isDense, placesOf } from "./stencil.js";

/** Sums [F Y]ᵀ[F Y] over the tiles that pass through some sparse rows, at the cost of their non-zeros. It lasts for one scope. */
export class GramAssembly {
  private readonly totals: Band;
  private readonly blocks: Elements[] = [];
  private readonly found: number;

  /** @param parts Each row's part, if there is to be a sum for each. */
  constructor(
    shape: BandShape,
    private readonly tile: SparseRows,
    { exact, rows, parts }: Pick<Assembly, "exact" | "rows"> & Partial<Pick<Assembly, "parts">>,
  ) {
    const [width, { height }] = [tile.all.count, tile];
    const { unknowns, responses, members } = shape;
    const zeros = allocateStarts(height);
    const still = { starts: zeros, places: 1 };
    this.found = allocateStarts(height);
    this.totals = Band.forTotals(shape, parts?.places ?? 1);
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
    for (const block of this.blocks) block.add(rows, this.tile.all, this.found);
  }

  /** The numbers of a `SparseGram` of the working columns, for each of so many parts. */
  finish(parts = 1): Float64Array[] {
    for (const block of this.blocks) block.assemble();
    const toWorking = compensate(this.tile.differencing);
    return tabulate(parts, (part) => this.totals.total(part).transform(toWorking).save());
  }
}
