// From the sums of scores in cells to the meat of a clustering.

import { KeyedSums } from "../../core/keyed-sums.js";
import { checkState } from "../../core/limits.js";
import { tabulate } from "../../core/numbers.js";
import { TILE_ROWS } from "../../core/panel.js";
import type { Design } from "../../design/design.js";
import { squaresFactor, withVectors } from "../../linalg/squares.js";
import type { Cells } from "../../passes/clustered-scores.js";

/** Which of a cell's two codes tell its cluster: one that does is multiplied by 1, and the other by 0. */
export type Way = readonly [first: number, second: number];

/** How many clusters there are, and for each response at most m vectors with the Σ s sᵀ of their scores. */
export function clusterRoots(
  stencils: readonly Cells[],
  [first, second]: Way,
  { unknowns: m, responses }: Design,
): { clusters: number; roots: Float64Array[] } {
  const found = new KeyedSums(0);
  const owners = stencils.map(({ keys }) => {
    const own = new Int32Array(keys.length / 3);
    for (let k = 0; k < own.length; k++)
      own[k] = found.find(first * keys[3 * k], second * keys[3 * k + 1], 0);
    return own;
  });
  const clusters = found.count;
  checkState(
    Math.min(clusters, m) * m * responses,
    `${clusters} clusters and ${m} terms`,
    "Absorb the largest factor.",
  );

  // So few clusters are their own roots. More are taken into a factor a tile at a time.
  const height = clusters > m ? TILE_ROWS : clusters;
  const tiles = owners.map((own) => listByTile(own, height));
  const roots = tabulate(responses, (v) => {
    const scoresIn = (tile: number): Float64Array => {
      const scores = new Float64Array(Math.min(height, clusters - tile * height) * m);
      stencils.forEach(({ keys, values, offsets, columns }, s) => {
        const [{ heads, next }, own, width] = [tiles[s], owners[s], offsets.length];
        for (let k = heads[tile]; k >= 0; k = next[k]) {
          const [to, from] = [(own[k] - tile * height) * m, (k * responses + v) * width];
          for (let j = 0, start = keys[3 * k + 2]; j < width; j++) {
            const column = columns[start + offsets[j]];
            if (column >= 0) scores[to + column] += values[from + j];
          }
        }
      });
      return scores;
    };
    if (clusters <= m) return scoresIn(0);
    let factor = squaresFactor("qr", m);
    for (let tile = 0; tile * height < clusters; tile++)
      factor = withVectors(factor, scoresIn(tile));
    return factor.data;
  });
  return { clusters, roots };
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
