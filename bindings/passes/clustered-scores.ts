import { KeyedSums, type Sums } from "../core/keyed-sums.js";
import { tabulate } from "../core/numbers.js";
import { Panel } from "../core/panel.js";
import { allocateStarts } from "../core/sparse-ops.js";
import { integers, view } from "../core/workspace.js";
import type { Stencil } from "../linalg/sparse/stencil.js";
import type { Pass } from "./pass.js";
import { denseScores, type Scoring, sparseScores } from "./tiles/scores.js";

export interface Clustering extends Scoring {
  /** How many clusterings there are. */
  readonly ways: number;
  /** Whether the scores are taken in the local form of a sparse design. */
  readonly sparse: boolean;
}

/**
 * The scores in the columns of one stencil, summed by their cluster's two codes and their start. A dense design is a
 * single stencil. The values run response after response.
 */
export interface Cells extends Sums, Pick<Stencil, "offsets" | "columns"> {}

/**
 * Sums the scores within clusters, whose codes are the batch's first extras. The state has the cells of each clustering,
 * and then of their intersection if there are two. It holds only the clusters that it has met.
 */
export const clusteredScoresPass: Pass<Clustering, Cells[][]> = {
  name: "clustered scores",

  start(reader, args) {
    const { design, tile } = reader;
    const { responses } = design;
    const scores = (args.sparse ? sparseScores : denseScores)(reader, args);
    const all = tabulate(design.unknowns, (k) => k);
    const stencils = scores.sparse?.stencils ?? [
      { offsets: all, columns: Int32Array.from(all), starts: allocateStarts(tile.height) },
    ];
    const zeros = Panel.allocate(1, tile.height).at;
    const [first, second] = [0, 1].map((k) => tile.extras.address(k));
    const ways = [
      [first, zeros],
      [second, zeros],
      [first, second],
    ].slice(0, 2 * args.ways - 1);
    const tables = ways.map((codes) =>
      stencils.map(({ offsets, starts }, s) => {
        const sums = new KeyedSums(responses * offsets.length, reader.rows);
        return { s, codes, starts, sums, places: new Int32Array(tile.height) };
      }),
    );
    const every = tables.flat();
    return {
      visit(rows) {
        scores.load(rows);
        for (const { codes, starts, sums, places } of every)
          sums.locate(
            view(codes[0], rows),
            view(codes[1], rows),
            integers.subarray(starts >>> 2),
            places,
          );
        for (let v = 0; v < responses; v++) {
          const panel = scores.of(rows, v);
          for (const { s, sums, places } of every) {
            const own = scores.sparse?.values[s] ?? panel;
            scatter(rows, own, places, sums.values.subarray(v * own.count));
          }
        }
      },
      finish: () =>
        tables.map((way) =>
          stencils.map(({ offsets, columns }, s) => ({ offsets, columns, ...way[s].sums.save() })),
        ),
    };
  },

  merge: (first, second, { preconditioner }) =>
    first.map((way, w) =>
      way.map((own, s) => {
        const other = second[w][s];
        const width = preconditioner.design.responses * own.offsets.length;
        const sums = new KeyedSums(width, (own.keys.length + other.keys.length) / 3);
        return { ...own, ...sums.add(own).add(other).save() };
      }),
    ),
};

/** Adds each row of a panel to the sums from its place on. Going by columns lets the cache's misses overlap. */
function scatter(rows: number, panel: Panel, places: Int32Array, sums: Float64Array): void {
  for (let k = 0; k < panel.count; k++) addAt(places, panel.view(k, rows), sums.subarray(k));
}

/** Four rows a turn, since each turn checks the arrays afresh. */
function addAt(places: Int32Array, values: Float64Array, sums: Float64Array): void {
  let i = 0;
  for (const end = values.length - 3; i < end; i += 4) {
    sums[places[i]] += values[i];
    sums[places[i + 1]] += values[i + 1];
    sums[places[i + 2]] += values[i + 2];
    sums[places[i + 3]] += values[i + 3];
  }
  for (; i < values.length; i++) sums[places[i]] += values[i];
}
