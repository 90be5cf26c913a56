import { KeyedSums, type Sums } from "../core/keyed-sums.js";
import { tabulate } from "../core/numbers.js";
import type { Panel } from "../core/panel.js";
import { allocateStarts } from "../core/sparse-ops.js";
import { heap, integers } from "../core/workspace.js";
import type { Stencil } from "../linalg/sparse/stencil.js";
import type { Pass } from "./pass.js";
import { denseScores, type Scoring, sparseScores } from "./tiles/scores.js";

export interface Clustering extends Scoring {
  /** Whether the scores are taken in the local form of a sparse design. */
  readonly sparse: boolean;
}

/**
 * The scores in the columns of one stencil, summed by their two clusters and their start. A dense design is a single
 * stencil, and with one clustering the second code is zero. The values run response after response.
 */
export interface Cells extends Sums, Pick<Stencil, "offsets" | "columns"> {}

/** Sums the scores within clusters, whose codes are the batch's extras. Its state has only those that it met. */
export const clusteredScoresPass: Pass<Clustering, Cells[]> = {
  name: "clustered scores",

  start(reader, args) {
    const { design, tile } = reader;
    const { responses } = design;
    const scores = (args.sparse ? sparseScores : denseScores)(reader, args);
    const all = tabulate(design.unknowns, (k) => k);
    const stencils = scores.sparse?.stencils ?? [
      { offsets: all, columns: Int32Array.from(all), starts: allocateStarts(tile.height) },
    ];
    const sums = stencils.map(({ offsets }) => new KeyedSums(responses * offsets.length));
    const places = stencils.map(() => new Int32Array(tile.height));
    return {
      visit(rows) {
        scores.load(rows);
        stencils.forEach(({ starts }, s) => locate(rows, tile.extras, starts, sums[s], places[s]));
        for (let v = 0; v < responses; v++) {
          const panel = scores.of(rows, v);
          sums.forEach(({ values }, s) => {
            const own = scores.sparse?.values[s] ?? panel;
            scatter(rows, own, places[s], responses * own.count, values.subarray(v * own.count));
          });
        }
      },
      finish: () =>
        stencils.map(({ offsets, columns }, s) => ({ offsets, columns, ...sums[s].save() })),
    };
  },

  merge: (first, second, { preconditioner }) =>
    first.map((own, s) => {
      const sums = new KeyedSums(preconditioner.design.responses * own.offsets.length);
      return { ...own, ...sums.add(own).add(second[s]).save() };
    }),
};

function locate(
  rows: number,
  codes: Panel,
  starts: number,
  sums: KeyedSums,
  out: Int32Array,
): void {
  const [first, second] = [codes.at >>> 3, codes.address(1) >>> 3];
  for (let i = 0, at = starts >>> 2; i < rows; i++) {
    const other = codes.count > 1 ? heap[second + i] | 0 : 0;
    out[i] = sums.find(heap[first + i] | 0, other, integers[at + i]);
  }
}

/** Adds each row of a panel to the sums from its place times `width` on. */
function scatter(
  rows: number,
  { at, count, stride }: Panel,
  places: Int32Array,
  width: number,
  sums: Float64Array,
): void {
  const [memory, step] = [heap, stride >>> 3];
  for (let i = 0; i < rows; i++) {
    for (
      let to = places[i] * width, end = to + count, from = (at >>> 3) + i;
      to < end;
      from += step
    )
      sums[to++] += memory[from];
  }
}
