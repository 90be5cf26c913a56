// Preconditioners for the Schur complement. Its diagonal block for each factor is the Laplacian of a graph on that
// factor's levels, which are linked where they meet the same level of the eliminated factor.

import type { WeightedCells } from "../../core/level-ops.js";
import { scatteredSign, tabulate } from "../../core/numbers.js";
import { integers, view } from "../../core/workspace.js";

/** LDLᵀ, over the rows of a table. */
export interface Ldl {
  /** D. A zero pins its level. */
  readonly pivots: Float64Array;
  /** For each entry of L in the order of elimination: its column, its row, and its value negated. */
  readonly entries: readonly number[];
}

/** z = (LDLᵀ)⁺r */
export function solveLdl(
  { pivots, entries }: Ldl,
  width: number,
  r: Float64Array,
  z: Float64Array,
): void {
  z.set(r);
  const pass = (from: number, to: number, share: number): void => {
    for (let k = 0; k < width; k++) z[to * width + k] += share * z[from * width + k];
  };
  for (let e = 0; e < entries.length; e += 3) pass(entries[e], entries[e + 1], entries[e + 2]);
  for (let level = 0; level < pivots.length; level++) {
    const scale = pivots[level] && 1 / pivots[level];
    for (let k = 0; k < width; k++) z[level * width + k] *= scale;
  }
  for (let e = entries.length; (e -= 3) >= 0;) pass(entries[e + 1], entries[e], entries[e + 2]);
}

/**
 * Kyng and Sachdeva's approximate Cholesky factor. Eliminating a level would link all its neighbours in pairs. Here
 * each is linked to just one heavier neighbour, drawn so that the mean is the same, and the graph never grows.
 * It is exact for chains, and since nothing is subtracted it loses no light link beside heavy ones.
 */
export function approximateCholesky(cells: WeightedCells): Ldl {
  const { groups, others, size } = cells;
  const starts = integers.subarray(cells.starts / 4);
  const levels = integers.subarray(cells.levels / 4, cells.levels / 4 + starts[groups] * others);
  const weights = view(cells.weights, starts[groups]);
  type Star = Map<number, number>;
  const degrees = new Int32Array(size);
  for (const level of levels) degrees[level]++;
  const compare = (a: number, b: number): number => degrees[a] - degrees[b] || a - b;
  const join = (star: Star, level: number, weight: number): Star =>
    star.set(level, (star.get(level) ?? 0) + weight);

  // A link is held by whichever end is eliminated first.
  const stars = tabulate(size, (): Star => new Map());
  let draws = 0;
  const eliminate = (star: Star): number => {
    const links = [...star].sort((a, b) => b[1] - a[1]);
    let total = 0;
    const sums = links.map(([, weight]) => (total += weight));
    for (let i = 1; i < links.length; i++) {
      const draw = (2 * Math.abs(scatteredSign(draws++)) - 1) * sums[i - 1];
      let j = 0;
      for (let high = i - 1; j < high;) {
        const middle = (j + high) >> 1;
        if (sums[middle] < draw) j = middle + 1;
        else high = middle;
      }
      const [a, b] = [links[i][0], links[j][0]];
      const [earlier, later] = compare(a, b) < 0 ? [a, b] : [b, a];
      join(stars[earlier], later, links[i][1] * (sums[i - 1] / total));
    }
    return total;
  };

  for (let g = 0; g < groups; g++) {
    for (let f = 0; f < others && starts[g + 1] > starts[g] + 1; f++) {
      const star: Star = new Map();
      for (let c = starts[g]; c < starts[g + 1]; c++)
        join(star, levels[c * others + f], weights[c]);
      eliminate(star);
    }
  }
  const pivots = new Float64Array(size);
  const entries: number[] = [];
  for (const level of [...stars.keys()].sort(compare)) {
    const star = stars[level];
    const pivot = (pivots[level] = eliminate(star));
    for (const [other, weight] of star) entries.push(level, other, weight / pivot);
    star.clear();
  }
  return { pivots, entries };
}
