// Sandwiches beside absorbed effects. What the small-sample factor of clustered errors counts is fixest's.

import { runOn, type Task } from "../../passes/pass.js";
import type { Solution } from "../linear/solution.js";
import { type Estimator, type Sample, withErrors } from "../linear/standard-errors.js";
import type { Coded } from "./cells.js";
import { batchOf, type Rows } from "./observations.js";

/** For each level, how many observations it has, and then the exclusive or of their positions. */
function tallyOf({ codes, size }: Coded): Int32Array {
  const tally = new Int32Array(2 * size);
  for (let i = 0; i < codes.length; i++) {
    tally[2 * codes[i]]++;
    tally[2 * codes[i] + 1] ^= i;
  }
  return tally;
}

/** Whether each level lies within one cluster, but for the observations that are alone. */
function isNested({ codes, size }: Coded, clusters: Int32Array, alone: Uint8Array): boolean {
  const homes = new Int32Array(size);
  for (let i = 0; i < codes.length; i++)
    if (!alone[i] && (homes[codes[i]] ||= clusters[i] + 1) !== clusters[i] + 1) return false;
  return true;
}

/**
 * An observation that is alone in a level, or is once others like it are gone, is fitted exactly and counts toward
 * nothing. The parameters are the slopes, one constant, and the levels less one of each factor that is not nested
 * in a clustering, but no more than the model has.
 */
function clusteredSample(
  factors: readonly Coded[],
  clusterings: readonly Coded[],
  slopes: number,
  rank: number,
): Omit<Sample, "degreesOfFreedom"> {
  const all = [...new Set([...factors, ...clusterings])];
  const [tallies, sizes] = [all.map(tallyOf), all.map(({ size }) => size)];
  const pending: number[] = [];
  for (const tally of tallies.slice(0, factors.length))
    for (let at = 0; at < tally.length; at += 2) if (tally[at] === 1) pending.push(tally[at + 1]);
  const alone = new Uint8Array(all[0].codes.length);
  let observations = alone.length;
  for (const i of pending) {
    if (alone[i]) continue;
    alone[i] = 1;
    observations--;
    tallies.forEach((tally, f) => {
      const at = 2 * all[f].codes[i];
      tally[at + 1] ^= i;
      if (--tally[at] === 0) sizes[f]--;
      if (tally[at] === 1 && f < factors.length) pending.push(tally[at + 1]);
    });
  }
  const counted = factors.reduce(
    (sum, own, f) =>
      clusterings.some((by) => by === own || isNested(own, by.codes, alone))
        ? sum
        : sum + sizes[f] - 1,
    1,
  );
  const parameters = slopes + Math.min(counted, rank - alone.length + observations);
  return { observations, parameters, clusters: clusterings.map((own) => sizes[all.indexOf(own)]) };
}

/**
 * Given the solution for the within columns. If the rows have no clusters, those are the factors that the estimator names.
 *
 * @param rank That of the effects.
 * @param staged Makes a task see the working rows, if those are not the rows as they are.
 */
export function withinErrors(
  solution: Solution,
  estimator: Estimator | undefined,
  rows: Rows,
  rank: number,
  staged = (task: Task<Solution>): Task<Solution> => task,
): Solution {
  const { preconditioner, parameters, degreesOfFreedom } = solution;
  const { design } = preconditioner;
  const { absorb = [] } = design.specification;
  const { factors, clusters, y } = rows;
  const names = estimator?.kind === "cluster" ? estimator.names : [];
  const clusterings = names.map((name, k) => clusters[k] ?? factors[absorb.indexOf(name)]);
  const sample =
    names.length > 0
      ? clusteredSample(factors, clusterings, parameters, rank)
      : { observations: y[0].length, parameters: parameters + rank };
  const task = withErrors(solution, estimator, { ...sample, degreesOfFreedom });
  return runOn(design, batchOf(rows, clusterings), staged(task));
}
