// Fieller's interval: from an estimate, as far to either side as the band still holds y.

import { append, gather, generate, positionsWhere } from "../../core/arrays.js";
import { type Direction, Minima } from "./minima.js";
import type { UnivariateModel } from "./model.js";
import { nodesBeyond, surroundings } from "./nodes.js";
import { findRoots, type Residuals } from "./roots.js";
import { trace } from "./trace.js";

/** Each weight has a band of its own. Those within an eighth of an octave share the trace of the narrowest. */
const TRACES_PER_OCTAVE = 8;

export interface Observations {
  readonly y: Float64Array;
  /** Null for the confidence band. */
  readonly weights: Float64Array | null;
  /** The estimates. */
  readonly x: Float64Array;
}

/** The bounds for some rows, at whose estimates the band has a value. They are NaN for the others. */
export function bound(
  model: UnivariateModel,
  start: Float64Array,
  observations: Observations,
  rows: Int32Array,
): { lower: Float64Array; upper: Float64Array } {
  const { y, weights } = observations;
  const [lower, upper] = [y.slice().fill(NaN), y.slice().fill(NaN)];
  const margins = marginsOf(model, observations);
  const nodes = nodesBeyond(start, model.domain);
  for (const group of weights ? byWeight(rows, weights) : [rows]) {
    if (group.length === 0) continue;
    const heaviest = weights && group.reduce((most, row) => Math.max(most, weights[row]), 0);
    const band = new TracedBand(model, nodes, heaviest);
    findExits(band, margins, observations, group, -1, lower);
    findExits(band, margins, observations, group, 1, upper);
  }
  return { lower, upper };
}

function byWeight(rows: Int32Array, weights: Float64Array): Int32Array[] {
  const groups = new Map<number, number[]>();
  for (const row of rows)
    append(groups, Math.round(TRACES_PER_OCTAVE * Math.log2(weights[row])), row);
  return Array.from(groups.values(), (group) => new Int32Array(group));
}

/** Where the model says nothing, it rules nothing out. */
const orInfinity = (value: number): number => (Number.isNaN(value) ? Infinity : value);

/** How far each row's y lies inside its own band. It is negative outside. */
function marginsOf(model: UnivariateModel, { y, weights }: Observations): Residuals {
  return (x, rows) => {
    const [lower, upper] = model.band(x, weights && gather(weights, rows));
    for (let i = 0; i < x.length; i++)
      upper[i] = orInfinity(Math.min(upper[i] - y[rows[i]], y[rows[i]] - lower[i]));
    return upper;
  };
}

class TracedBand {
  readonly nodes: Float64Array;
  private readonly upper: Minima;
  private readonly negatedLower: Minima;

  constructor(model: UnivariateModel, start: Float64Array, weight: number | null) {
    const edges = (x: Float64Array): Float64Array[] =>
      model.band(x, weight === null ? null : x.slice().fill(weight)).slice(0, 2);
    const { nodes, curves } = trace(edges, start, surroundings(model.domain));
    this.nodes = nodes;
    this.negatedLower = new Minima(curves[0].map((value) => orInfinity(-value)));
    this.upper = new Minima(curves[1].map(orInfinity));
  }

  /** The first node that is not short of x. */
  nodeFrom(x: number, direction: Direction): number {
    let [low, high] = [0, this.nodes.length - 1];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.nodes[middle] < x) low = middle + 1;
      else high = middle;
    }
    return direction < 0 && this.nodes[low] > x ? low - 1 : low;
  }

  /** The first node from k on at which y is not inside, or the position past the end. */
  exit(y: number, k: number, direction: Direction): number {
    const over = this.upper.reach(y, k, direction);
    const under = this.negatedLower.reach(-y, k, direction);
    return direction > 0 ? Math.min(over, under) : Math.max(over, under);
  }
}

/** Writes where each row's y first leaves its band, which is no narrower than the traced one. */
function findExits(
  band: TracedBand,
  margins: Residuals,
  { x, y }: Observations,
  rows: Int32Array,
  direction: Direction,
  out: Float64Array,
): void {
  const { nodes } = band;
  const exits = generate(rows.length, (i) => band.nodeFrom(x[rows[i]], direction));
  const isNode = (i: number): boolean => exits[i] >= 0 && exits[i] < nodes.length;
  const nodesOf = (some: Int32Array): Float64Array =>
    generate(some.length, (j) => nodes[exits[some[j]]]);
  // The trace proposes a node, and a row whose own band still holds y there goes on from the next.
  for (let open = positionsWhere(rows.length, isNode); open.length > 0;) {
    for (const i of open) exits[i] = band.exit(y[rows[i]], exits[i], direction);
    const proposed = gather(
      open,
      positionsWhere(open.length, (j) => isNode(open[j])),
    );
    const found = margins(nodesOf(proposed), gather(rows, proposed));
    open = gather(
      proposed,
      positionsWhere(proposed.length, (j) => found[j] > 0),
    );
    for (const i of open) exits[i] += direction;
  }

  const leaving = positionsWhere(rows.length, isNode);
  const own = gather(rows, leaving);
  const bounds = generate(own.length, (j) => {
    const before = nodes[exits[leaving[j]] - direction];
    return direction * (before - x[own[j]]) > 0 ? before : x[own[j]];
  });
  findRoots(margins, own, bounds, nodesOf(leaving));
  for (const row of rows) out[row] = direction * Infinity;
  for (let j = 0; j < own.length; j++) out[own[j]] = bounds[j];
}
