import type { Coded } from "./cells.js";

/** The connected parts of the graph that has an edge between two factors' levels for each observation. */
export interface Parts {
  readonly count: number;
  /** For each level of the two factors, the first level of the second factor in its part. */
  readonly leaders: readonly [Int32Array, Int32Array];
}

/** By union–find on the second factor's levels, which are joined where they meet the same level of the first. */
export function connectedParts(a: Coded, b: Coded): Parts {
  const met = new Int32Array(a.size).fill(-1);
  const parents = new Int32Array(b.size).map((_, level) => level);
  const find = (level: number): number => {
    while (parents[level] !== level) level = parents[level] = parents[parents[level]];
    return level;
  };
  let count = b.size;
  for (let i = 0; i < a.codes.length && count > 1; i++) {
    const earlier = met[a.codes[i]];
    const own = (met[a.codes[i]] = find(b.codes[i]));
    const other = earlier < 0 ? own : find(earlier);
    if (own === other) continue;
    parents[Math.max(own, other)] = Math.min(own, other);
    count--;
  }
  return { count, leaders: [met.map((level) => find(Math.max(level, 0))), parents.map(find)] };
}
