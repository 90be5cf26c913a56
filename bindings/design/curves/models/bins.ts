// A few points in order of u that stand for many in any order.

import type { Points } from "./points.js";

/** Quantiles are taken from a sample of this many points for each bin. */
const SAMPLE_PER_BIN = 8;

/** How many of some ascending values are at most a limit. */
export function rank(values: readonly number[], limit: number): number {
  let below = 0;
  for (let above = values.length; below < above;) {
    const middle = (below + above) >> 1;
    if (values[middle] <= limit) below = middle + 1;
    else above = middle;
  }
  return below;
}

/** A sample of u in ascending order, which for few points is all of them. */
function orderedSample(u: readonly number[], size: number): ArrayLike<number> {
  let i = 1;
  while (i < u.length && u[i - 1] <= u[i]) i++;
  if (i === u.length) return u;
  const sample = new Float64Array(Math.min(size, u.length));
  // The jitter keeps the sample from falling in step with a design that repeats.
  const stride = u.length / sample.length;
  for (let k = 0; k < sample.length; k++)
    sample[k] = u[Math.floor(stride * (k + ((k * Math.SQRT2) % 1)))];
  return sample.sort();
}

/** The lower edges of bins with about equal counts. The least and the greatest u have bins to themselves. */
function edgesOf(u: readonly number[], most: number): number[] {
  const sample = orderedSample(u, SAMPLE_PER_BIN * most);
  const edges = [0];
  const add = (edge: number): unknown => edge > edges[edges.length - 1] && edges.push(edge);
  for (let k = 0; k < most - 2; k++)
    add(sample[1 + Math.floor((k * (sample.length - 1)) / (most - 2))]);
  add(1);
  return edges;
}

/** The centroids of at most so many bins, in ascending order of u, each with the weight of its points. */
export function binned(points: Points, most: number): Points {
  const edges = edgesOf(points.u, most);
  const u = edges.map(() => 0);
  const v = u.slice();
  const w = u.slice();
  for (let i = 0; i < points.u.length; i++) {
    const bin = rank(edges, points.u[i]) - 1;
    u[bin] += points.w[i] * points.u[i];
    v[bin] += points.w[i] * points.v[i];
    w[bin] += points.w[i];
  }
  for (let bin = 0; bin < edges.length; bin++) {
    u[bin] /= w[bin];
    v[bin] /= w[bin];
  }
  return { u, v, w, baseline: points.baseline };
}
