// The observations' covariances as weight blocks. Rounding an inverse would pose another problem, which is as far
// from the caller's as the covariance is ill conditioned. So it is kept in double-double, and refinement uses all of it.

import { SINGLE_SLACK, SLACK } from "../core/block-factors.js";
import { DDPanel } from "../core/dd-panel.js";
import { over } from "../core/double-double.js";
import { tabulate } from "../core/numbers.js";
import { Panel, TILE_ROWS } from "../core/panel.js";
import { heap, scoped } from "../core/workspace.js";
import { Flat } from "./matrices.js";
import type { Table } from "./table.js";

/** A covariance counts as singular if the other outputs leave some output less than this share of its variance. */
const LEAST_SHARE = 1e-12;

/** The most numbers that are inverted at a time. */
const MAX_NUMBERS = 2 ** 18;

/**
 * The q² high parts of each inverse, and then its low parts. A covariance with a missing value gives NaN, and one
 * with no inverse gives an infinity, which is refused only if its row carries weight.
 */
export class Inverses extends Flat {
  constructor(private readonly covariances: Table) {
    const { name, rows, cols } = covariances;
    const inverses = new Float64Array(2 * cols * rows);
    const height = Math.min(TILE_ROWS, Math.ceil(MAX_NUMBERS / cols));
    for (let start = 0; start < rows; start += height)
      scoped(() => invertRows(covariances, start, Math.min(height, rows - start), inverses));
    super(name, inverses, rows, 2 * cols, false);
  }

  override copyColumn(col: number, start: number, n: number, address: number): void {
    heap.set((this.runs(start, n) as Float64Array[])[col], address >>> 3);
  }

  /** For a message: what the caller gave. */
  override cell(row: number, col: number): unknown {
    const { covariances } = this;
    const entries = tabulate(covariances.cols, (k) => covariances.number(row, k));
    return Number.isNaN(super.cell(row, col)) ? NaN : entries.join();
  }

  override label(row: number): string {
    return `${this.name}[${row}]`;
  }

  override expectation(): string {
    return "symmetric and positive definite (a singular one would need infinite weights, so add a small variance)";
  }
}

/** Where the upper triangle of a q×q matrix has an entry or its mirror image. */
const upperEntry =
  (q: number) =>
  (j: number, k: number): number =>
    Math.min(j, k) * q + Math.max(j, k);

function invertRows(covariances: Table, start: number, n: number, out: Float64Array): void {
  const { rows, cols } = covariances;
  const q = Math.sqrt(cols);
  const given = Panel.allocate(cols, n);
  const a = DDPanel.allocate(cols, n);
  covariances.copy(start, n, given);
  // For each row: zero, or what all its entries become.
  const faults = new Float64Array(n);
  const variances = tabulate(q, (o) => given.view(o * (q + 1)).slice());
  for (let j = 0; j < q; j++) {
    for (let k = j; k < q; k++) {
      const [upper, lower] = [given.view(j * q + k), given.view(k * q + j)];
      symmetrise(upper, lower, variances[j], variances[k], Number(j === k), faults);
      a.assign(j * q + k, upper);
    }
  }

  sweep(a, q, faults);
  const entry = upperEntry(q);
  variances.forEach((own, o) => {
    const [high, low] = [a.high.view(entry(o, o)), a.low.view(entry(o, o))];
    for (let i = 0; i < n; i++) {
      if (own[i] === Infinity) high[i] = low[i] = 0;
      else if (!(-high[i] * own[i] * LEAST_SHARE < 1)) faults[i] += Infinity;
    }
  });
  for (let col = 0; col < 2 * cols; col++) {
    const half = (col < cols ? a.high : a.low).view(entry(Math.floor(col / q) % q, col % q));
    for (let i = 0, to = col * rows + start; i < n; i++)
      out[to + i] = faults[i] === 0 ? 0 - half[i] : faults[i];
  }
}

/**
 * Makes `upper` the mean of an entry and its mirror image, which may differ by rounding. An output of infinite
 * variance says nothing of the others, so it gets the entries of the identity, of which this one is `unit`.
 */
function symmetrise(
  upper: Float64Array,
  lower: Float64Array,
  first: Float64Array,
  second: Float64Array,
  unit: number,
  faults: Float64Array,
): void {
  for (let i = 0; i < upper.length; i++) {
    const [u, l] = [upper[i], lower[i]];
    if (first[i] === Infinity || second[i] === Infinity) upper[i] = unit;
    else if (Number.isNaN(u) || Number.isNaN(l)) faults[i] = NaN;
    else if (u !== l) {
      const slack = Math.fround(u) === u && Math.fround(l) === l ? SINGLE_SLACK : SLACK;
      const allowed = slack * Math.sqrt(first[i]) * Math.sqrt(second[i]);
      if (!(Math.abs(u - l) <= allowed)) faults[i] += Infinity;
      upper[i] = u + (l - u) / 2;
    }
  }
}

/** Sweeps the upper triangle of each row's matrix on every pivot, which leaves minus its inverse. It allocates. */
function sweep(a: DDPanel, q: number, faults: Float64Array): void {
  const n = faults.length;
  const [reciprocal, multiples] = [DDPanel.allocate(1, n), DDPanel.allocate(q, n)];
  const entry = upperEntry(q);
  for (let p = 0; p < q; p++) {
    const pivots = a.slice(entry(p, p), 1);
    for (let i = 0; i < n; i++) {
      const [high, low] = pivots.get(0, i);
      if (!(high > 0)) faults[i] += Infinity;
      reciprocal.set(0, i, over([-1, low / high], high));
    }
    for (let j = 0; j < q; j++) {
      multiples.copy(j, a, entry(j, p));
      multiples.multiply(n, j, reciprocal, 0);
      for (let k = j; j !== p && k < q; k++)
        if (k !== p) a.addProducts(n, entry(j, k), multiples.slice(j, 1), a, entry(k, p));
    }
    for (let j = 0; j < q; j++) {
      multiples.rescale(j, -1);
      a.copy(entry(j, p), multiples, j);
    }
    pivots.copy(0, reciprocal, 0);
  }
}
