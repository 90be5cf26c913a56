// Tabulates curves so finely that each is monotone from one node to the next.
//
// A slope cannot vanish in a cell where it is well above its own variation. Every other cell is split, again and
// again. That closes in on turning points, on pairs of them that the first nodes straddled, and on kinks, jumps and
// poles. It needs no derivative, so it serves callbacks and the edges of a band alike.

import { generate, positionsWhere } from "../../core/arrays.js";
import type { Range } from "../../design/fingerprint.js";
import { between, isInside } from "./roots.js";

/** Some curves at the same points. They are NaN where they have no value. */
export type Curves = (x: Float64Array) => Float64Array[];

export interface Trace {
  /** Ascending. */
  readonly nodes: Float64Array;
  readonly curves: readonly Float64Array[];
  /** The median size of the values. A value nearer zero is likely a difference of such, with their rounding. */
  readonly scale: number;
  /** What rounding does to the values, relative to the larger of their size and that. */
  readonly noise: number;
}

/** The noise is taken to be the first of these, until the values show more. Beyond the second it is the curve's own. */
const [MIN_NOISE, MAX_NOISE] = [16 * Number.EPSILON, 2 ** -36];

/** So many cells in a row, each going another way than the last, are noise if they are low enough. */
const ZIGZAG = 5;

/** How many times its variation a slope must be. */
const SAFETY = 2;

/** A turning point takes about 100 nodes. If there are too many, all are found less precisely. */
const MAX_ADDED = 2 ** 18;

export function roundingAt(value: number, { scale, noise }: Trace): number {
  return noise * Math.max(Math.abs(value), scale);
}

/** @param focus Beyond it the nodes stay as they are, since a periodic curve never stops turning. */
export function trace(evaluate: Curves, start: Float64Array, focus: Range): Trace {
  let [nodes, curves] = [start, evaluate(start)];
  const sizes = curves[0].filter(Number.isFinite).map(Math.abs).sort();
  const scale = sizes[sizes.length >> 1] ?? 0;
  for (let noise = MIN_NOISE; ;) {
    for (const values of curves) noise = Math.max(noise, noiseIn(values, scale));
    const traced = { nodes, curves, scale, noise };
    const cells = positionsWhere(nodes.length - 1, (k) => isDoubtful(traced, focus, k));
    if (cells.length === 0 || nodes.length > start.length + MAX_ADDED) return traced;
    const added = generate(cells.length, (i) => between(nodes[cells[i]], nodes[cells[i] + 1]));
    curves = evaluate(added).map((values, j) => insert(curves[j], cells, values));
    nodes = insert(nodes, cells, added);
  }
}

/** Whether a double lies between node k and the next. */
export function canSplit(nodes: Float64Array, k: number): boolean {
  return isInside(between(nodes[k], nodes[k + 1]), nodes[k], nodes[k + 1]);
}

/** Four times the highest low zigzag, or 0. Terms that cancel make such noise, which would otherwise be traced without end. */
function noiseIn(values: Float64Array, scale: number): number {
  let noise = 0;
  for (let k = 1, run = 0, height = 0, last = 0; k < values.length; k++) {
    const rise = (values[k] - values[k - 1]) / Math.max(Math.abs(values[k]), scale);
    if (Math.sign(rise) === Math.sign(last)) run = height = 0;
    if (4 * Math.abs(rise) < MAX_NOISE) {
      height = Math.max(height, 4 * Math.abs(rise));
      if (++run >= ZIGZAG) noise = Math.max(noise, height);
    } else run = height = 0;
    last = rise;
  }
  return noise;
}

/** Whether a curve ends in cell k, or may turn there. */
function isDoubtful(traced: Trace, focus: Range, k: number): boolean {
  const { nodes, curves } = traced;
  if (nodes[k] < focus[0] || nodes[k + 1] > focus[1]) return false;
  for (const values of curves) {
    const ends = Number.isNaN(values[k]) !== Number.isNaN(values[k + 1]);
    if (ends || mayTurn(nodes, values, roundingAt(values[k], traced), k)) return canSplit(nodes, k);
  }
  return false;
}

/** Whether cell k may hide a turn that is deeper than rounding, to judge by the cells beside it. */
function mayTurn(x: Float64Array, values: Float64Array, rounding: number, k: number): boolean {
  const rise = values[k + 1] - values[k];
  for (let j = k > 0 ? k - 1 : k + 1; j <= k + 1 && j + 1 < x.length; j += 2) {
    const stretch = (x[k + 1] - x[k]) / (x[j + 1] - x[j]);
    const variation = Math.abs(rise - stretch * (values[j + 1] - values[j]));
    if (SAFETY * variation >= Math.abs(rise) && variation > rounding * Math.max(1, stretch))
      return true;
  }
  return false;
}

/** Puts a new entry after each of some positions, which ascend. */
function insert(old: Float64Array, after: Int32Array, added: Float64Array): Float64Array {
  const all = new Float64Array(old.length + added.length);
  for (let k = 0, j = 0; k < old.length; k++) {
    all[k + j] = old[k];
    if (j < after.length && after[j] === k) all[k + j + 1] = added[j++];
  }
  return all;
}
