// Working columns for the rows that some neighbouring windows share. They are made orthogonal on those
// rows in double-double, y included, so each window sees nearly orthogonal columns and a y that is about as
// small as its residual, however the data trend.

import { axpy, dot, shift } from "../../core/blas.js";
import { DDPanel } from "../../core/dd-panel.js";
import { exactnessLimit, NOISE } from "../../core/error-model.js";
import { tabulate } from "../../core/numbers.js";
import { OperationTable } from "../../core/operation-table.js";
import { Panel } from "../../core/panel.js";
import { rootWeights } from "../../core/tile-ops.js";
import { chooseAffineMap } from "../../design/preconditioning/affine-map.js";
import { describer } from "../../design/preconditioning/column-statistics.js";
import { CONVERSION, type WorkingBasis } from "../../design/preconditioning/working-basis.js";
import type { Reader } from "../../passes/tiles/reader.js";
import type { Strategy } from "../linear/reduction.js";

/** A projection is repeated if it leaves less than this share of a column, since its factors are only doubles. */
const CANCELLATION = 1e-4;
const MAX_PROJECTIONS = 4;

/** How many times the rank tolerance a column must be from it, on either side. */
export const RANK_MARGIN = 4;

/** The features, y and the weights of some consecutive observations. */
export function readRows(reader: Reader, start: number, end: number): Panel {
  const { design, tile } = reader;
  const data = Panel.reserve(design.features + design.outputs + 1, end - start);
  let filled = 0;
  const visit = (rows: number): void => {
    for (let k = 0; k < data.count; k++) data.view(k).set(tile.all.view(k, rows), filled);
    filled += rows;
  };
  reader.each(visit, { spans: [[start, end]] });
  return data;
}

/** It lasts for one scope. */
export class SharedColumns {
  readonly basis: WorkingBasis;
  /** The working columns and then y, whitened and orthogonal. */
  readonly columns: DDPanel;
  /** For each of those, the coefficients of the scaled terms that it is made of. */
  readonly terms: DDPanel;
  /** For each but y, a bound on Σ|cᵢ|‖aᵢ‖ over the uncentred columns that it is made of. */
  readonly reach: number[];
  /** Whether the uncentred columns are the terms themselves. */
  readonly plain: boolean;
  /** The columns that are independent on these rows. Any constant comes first. */
  readonly kept: number[] = [];
  /** The others, each with its uncentred form. */
  readonly dropped: { readonly column: number; readonly uncentred: number }[] = [];
  /** The multiple of each orthogonal column that was taken from y. */
  readonly taken: Float64Array;
  /** The power of two that y was divided by. */
  readonly exponent: number;
  /** The error that projecting has left in y. */
  readonly noise: number;
  /** If y is fitted exactly, the least that a value of it can be, apart from zero. Otherwise NaN. */
  readonly smallest: number = NaN;

  constructor({ design, batch }: Reader, data: Panel, output: number, strategy: Strategy) {
    const { length: n } = data;
    const m = design.unknowns;
    const [equation] = design.equations;
    const [y, weights] = [data.address(design.features + output), data.address(data.count - 1)];
    const describe = describer(n, weights);
    const inputs = equation.features.map((feature) => data.address(feature));
    const basis = (this.basis = equation.workingBasis(inputs.map(describe)));
    const map = chooseAffineMap(describe(y), basis.constant >= 0);
    this.exponent = map.exponent;

    const columns = (this.columns = DDPanel.allocate(m + 1, n));
    basis.evaluateDD(n, inputs, columns.slice(0, m));
    columns.assignShifted(n, m, y, map.scale, map.offset);
    if (batch.weights) {
      // A rounded root is a weight that is off by a roundoff, which costs no more than summing does.
      const roots = DDPanel.allocate(1, n);
      rootWeights(n, weights, 1, roots.address(0));
      for (let k = 0; k <= m; k++) columns.multiply(n, k, roots, 0);
    }
    const before = Panel.reserve(m, n);
    for (let k = 0; k < m; k++) shift(n, columns.address(k), 1, 0, before.address(k));

    const terms = (this.terms = DDPanel.allocate(m + 1, m));
    for (let k = 0; k < m; k++) terms.high.set(k, k, 1);
    const norms = tabulate(m + 1, (k) => this.norm(k));
    const lengths = norms.slice();
    const sizes = norms.slice();
    if (basis.constant >= 0) {
      terms.high.set(m, basis.constant, -map.offset);
      sizes[m] += Math.abs(map.offset) * norms[basis.constant];
    }
    const uncentring = basis.operations("uncentring");
    for (const { target, source, factor } of uncentring)
      lengths[source] += Math.abs(factor) * lengths[target];
    for (const { target, source, factor } of basis.operations("rounding"))
      lengths[target] += factor * lengths[source];

    this.plain = CONVERSION.slice(1).every((stage) => basis.operations(stage).length === 0);
    // Only then does dropping a column mean the same as dropping its term.
    const dropping =
      this.plain &&
      basis.constant <= 0 &&
      uncentring.every(({ target }) => target === basis.constant) &&
      strategy.rankDeficient === "drop";
    const others = tabulate(m, (k) => k).filter((k) => k !== basis.constant);
    for (const k of basis.constant < 0 ? others : [basis.constant, ...others]) {
      norms[k] = this.project(k, norms, sizes);
      if (!dropping || RANK_MARGIN * norms[k] > strategy.rankTolerance * lengths[k]) {
        this.kept.push(k);
        continue;
      }
      for (const { target, source, factor } of uncentring)
        if (source === k) axpy(n, -factor, before.address(target), before.address(k));
      this.dropped.push({ column: k, uncentred: before.address(k) });
    }
    const residual = this.project(m, norms, sizes, (this.taken = new Float64Array(m)));

    this.convert(["uncentring"]);
    this.reach = tabulate(m, (k) =>
      terms.high.view(k).reduce((sum, c, i) => sum + Math.abs(c) * lengths[i], 0),
    );
    this.convert(CONVERSION.slice(1));
    this.noise = NOISE * sizes[m];
    if (residual > this.noise) return;
    const grain = grainOf(data);
    if (!(this.noise <= exactnessLimit(grain, sizes[m]))) return;
    columns.fill(m, 0);
    const { mean, deviation, mass } = describe(y);
    this.smallest = (grain * Math.hypot(mean, deviation) * map.scale * mass) / Math.sqrt(n);
  }

  private norm(k: number): number {
    const column = this.columns.address(k);
    return Math.sqrt(dot(this.columns.high.length, column, column));
  }

  /**
   * Takes from column k its parts along those kept so far, by modified Gram–Schmidt. Returns the norm of the rest.
   *
   * @param sizes For each column, that of the terms which have cancelled in it. This adds to column k's.
   * @param taken Is told the multiple of each column that is taken.
   */
  private project(
    k: number,
    norms: readonly number[],
    sizes: number[],
    taken?: Float64Array,
  ): number {
    const { columns, terms } = this;
    let norm = norms[k];
    for (let round = 0, last = Infinity; round < MAX_PROJECTIONS; round++) {
      if (!(norm < CANCELLATION * last)) break;
      for (const j of this.kept) {
        const along = dot(columns.high.length, columns.address(j), columns.address(k));
        const factor = -along / norms[j] ** 2;
        columns.add(k, factor, columns, j);
        terms.add(k, factor, terms, j);
        sizes[k] += Math.abs(factor) * sizes[j];
        if (taken) taken[j] -= factor;
      }
      [last, norm] = [norm, this.norm(k)];
    }
    return norm;
  }

  private convert(stages: readonly (typeof CONVERSION)[number][]): void {
    const table = new OperationTable(stages.flatMap((stage) => this.basis.operations(stage)));
    table.applyToEach(this.terms);
  }
}

/** A lower bound on the ratio of two non-zero values in one column, with or without the roots of the weights. */
function grainOf(data: Panel): number {
  const grains = tabulate(data.count, (k) => {
    let [least, most] = [Infinity, 0];
    for (const value of data.view(k)) {
      if (value !== 0) least = Math.min(least, Math.abs(value));
      most = Math.max(most, Math.abs(value));
    }
    return least / most;
  });
  return Math.sqrt(grains.pop() as number) * Math.min(1, ...grains);
}
