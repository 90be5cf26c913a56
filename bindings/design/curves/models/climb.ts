// Two local optima can be compared only once each is near its top, which a grid alone does not ensure.

import { best, type Scored } from "./candidates.js";

/**
 * The best candidate that Nelder and Mead's simplex meets. It starts at the origin of the coordinates, with steps
 * of ½, and stretches along a ridge, where a search by one coordinate at a time would stall.
 */
export function climb<T extends Scored>(
  score: (at: readonly number[]) => T,
  dimensions: number,
  iterations: number,
): T {
  const vertex = (at: number[]): Scored & { at: number[]; candidate: T } => {
    const candidate = score(at);
    return { explained: candidate.explained, at, candidate };
  };
  const origin = new Array<number>(dimensions).fill(0);
  const corners = origin.map((_, k) => origin.map((_, j) => (j === k ? 0.5 : 0)));
  let simplex = best([origin, ...corners].map(vertex), Infinity);
  for (let k = 0; k < iterations; k++) {
    const [top, worst, kept] = [simplex[0], simplex[dimensions], simplex.slice(0, dimensions)];
    const centroid = origin.map(
      (_, j) => kept.reduce((sum, { at }) => sum + at[j], 0) / dimensions,
    );
    const beyond = (t: number): typeof top =>
      vertex(centroid.map((c, j) => c + t * (c - worst.at[j])));
    let next = beyond(1);
    if (next.explained > top.explained) [next] = best([next, beyond(2)], 1);
    else if (next.explained <= kept[dimensions - 1].explained)
      next = beyond(next.explained > worst.explained ? 0.5 : -0.5);
    const shrunk = ({ at }: typeof top): typeof top =>
      vertex(at.map((c, j) => (c + top.at[j]) / 2));
    simplex = best(
      next.explained > worst.explained ? [...kept, next] : [top, ...simplex.slice(1).map(shrunk)],
      Infinity,
    );
  }
  return simplex[0].candidate;
}
