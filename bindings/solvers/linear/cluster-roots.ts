// From the sums of scores in cells to the meat of a clustering.

import { KeyedSums } from "../../core/keyed-sums.js";
import { checkState } from "../../core/limits.js";
import { tabulate } from "../../core/numbers.js";
import { TILE_ROWS } from "../../core/panel.js";
import type { Design } from "../../design/design.js";
import { squaresFactor, withVectors } from "../../linalg/squares.js";
import type { Cells } from "../../passes/clustered-scores.js";

/** The clusters' scores, a tile at a time. */
interface Totals {
  readonly clusters: number;
  /** Response v's, one cluster after another. */
  tile(v: number, position: number): Float64Array;
}

/** So few clusters are their own roots. More are taken into a factor a tile at a time. */
const heightFor = (clusters: number, m: number): number => (clusters > m ? TILE_ROWS : clusters);

/** How many clusters there are, and for each response at most m vectors with the Σ s sᵀ of their scores. */
export function clusterRoots(
  stencils: readonly Cells[],
  design: Design,
): { clusters: number; roots: Float64Array[] } {
  const { unknowns: m, responses, storage } = design;
  const { clusters, tile } =
    storage === "dense" && responses === 1
      ? asTheyAre(stencils[0], m)
      : assembled(stencils, design);
  checkState(
    Math.min(clusters, m) * m * responses,
    `${clusters} clusters and ${m} terms`,
    "Absorb the largest factor.",
  );
  const roots = tabulate(responses, (v) => {
    if (clusters <= m) return tile(v, 0);
    let factor = squaresFactor("qr", m);
    for (let k = 0; k * TILE_ROWS < clusters; k++) factor = withVectors(factor, tile(v, k));
    return factor.data;
  });
  return { clusters, roots };
}

/** Where each cell is a whole score. */
function asTheyAre({ values }: Cells, m: number): Totals {
  const size = m * heightFor(values.length / m, m);
  return { clusters: values.length / m, tile: (_, k) => values.subarray(k * size, (k + 1) * size) };
}

function assembled(stencils: readonly Cells[], { unknowns: m, responses }: Design): Totals {
  const found = new KeyedSums(
    0,
    stencils.reduce((sum, { keys }) => sum + keys.length / 3, 0),
  );
  const owners = stencils.map(({ keys }) =>
    new Int32Array(keys.length / 3).map((_, k) => found.find(keys[3 * k], keys[3 * k + 1], 0)),
  );
  const clusters = found.count;
  const height = heightFor(clusters, m);
  const lists = owners.map((own) => listByTile(own, height));
  const tile = (v: number, position: number): Float64Array => {
    const first = position * height;
    const scores = new Float64Array(Math.min(height, clusters - first) * m);
    stencils.forEach(({ keys, values, offsets, columns }, s) => {
      const [{ heads, next }, own, width] = [lists[s], owners[s], offsets.length];
      for (let k = heads[position]; k >= 0; k = next[k]) {
        const from = (k * responses + v) * width;
        for (let j = 0, start = keys[3 * k + 2], to = (own[k] - first) * m; j < width; j++) {
          const column = columns[start + offsets[j]];
          if (column >= 0) scores[to + column] += values[from + j];
        }
      }
    });
    return scores;
  };
  return { clusters, tile };
}

/** A linked list of the cells in each tile of clusters. Each ends with −1. */
function listByTile(owners: Int32Array, height: number): Record<"heads" | "next", Int32Array> {
  const heads = new Int32Array(Math.ceil(owners.length / height)).fill(-1);
  const next = new Int32Array(owners.length);
  for (let k = owners.length; k-- > 0;) {
    const tile = (owners[k] / height) | 0;
    next[k] = heads[tile];
    heads[tile] = k;
  }
  return { heads, next };
}
