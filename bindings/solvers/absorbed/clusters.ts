// What the small-sample factor of clustered errors counts beside absorbed effects. The rules are fixest's.

import type { Sample } from "../linear/standard-errors.js";
import type { Coded } from "./cells.js";

/** Marks the observations that are alone in a level, or are once those are gone. Their effects fit them exactly. */
function findSingletons(factors: readonly Coded[]): Uint8Array {
  const n = factors[0].codes.length;
  // For each level, how many observations it has left, and the exclusive or of their positions.
  const tallies = factors.map(({ codes, size }) => {
    const tally = new Int32Array(2 * size);
    for (let i = 0; i < n; i++) {
      tally[2 * codes[i]]++;
      tally[2 * codes[i] + 1] ^= i;
    }
    return tally;
  });
  const pending: number[] = [];
  for (const tally of tallies)
    for (let at = 0; at < tally.length; at += 2) if (tally[at] === 1) pending.push(tally[at + 1]);
  const alone = new Uint8Array(n);
  for (const i of pending) {
    if (alone[i]) continue;
    alone[i] = 1;
    tallies.forEach((tally, f) => {
      const at = 2 * factors[f].codes[i];
      tally[at + 1] ^= i;
      if (--tally[at] === 1) pending.push(tally[at + 1]);
    });
  }
  return alone;
}

/** How many codes the other observations have. */
function countDistinct(codes: Int32Array, alone: Uint8Array): number {
  let [seen, count] = [new Uint8Array(0), 0];
  for (let i = 0; i < codes.length; i++) {
    if (codes[i] >= seen.length) {
      const shorter = seen;
      (seen = new Uint8Array(2 * codes[i] + 1)).set(shorter);
    }
    if (!(alone[i] | seen[codes[i]])) count += seen[codes[i]] = 1;
  }
  return count;
}

/** Whether each level lies within one cluster, whose code is positive. */
function isNested({ codes, size }: Coded, clusters: Int32Array, alone: Uint8Array): boolean {
  const homes = new Int32Array(size);
  for (let i = 0; i < codes.length; i++)
    if (!alone[i] && (homes[codes[i]] ||= clusters[i]) !== clusters[i]) return false;
  return true;
}

/**
 * Singletons count toward nothing. The parameters are the slopes, one constant, and the levels less one of each
 * factor that is not nested in a clustering.
 */
export function clusteredSample(
  factors: readonly Coded[],
  clusterings: readonly Int32Array[],
  slopes: number,
): Omit<Sample, "degreesOfFreedom"> {
  const alone = findSingletons(factors);
  let [observations, parameters] = [alone.length, slopes + 1];
  for (let i = 0; i < alone.length; i++) observations -= alone[i];
  for (const factor of factors) {
    if (!clusterings.some((clusters) => isNested(factor, clusters, alone)))
      parameters += countDistinct(factor.codes, alone) - 1;
  }
  return {
    observations,
    parameters,
    clusters: clusterings.map((own) => countDistinct(own, alone)),
  };
}
