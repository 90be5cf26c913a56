// A reduction and its requirements, as a problem for the active-set method.

import { RANK_TOLERANCE } from "../../core/limits.js";
import { norm, tabulate, timesPowerOfTwo } from "../../core/numbers.js";
import { toWorking, type Working } from "../linear/combination.js";
import type { DenseReduction } from "../linear/reduction.js";
import { ActiveSet } from "./active-set.js";
import type { Limited, Requirements } from "./constraints.js";

/** The rows of the tableau after the residual's are the terms, then the constraints, then the order. All responses share them. */
export class ConstrainedProblem {
  readonly method: ActiveSet;
  readonly rows: readonly (Limited & Working)[];
  /** What the working columns are divided by. */
  readonly norms: Float64Array;

  constructor(
    readonly reduction: DenseReduction,
    readonly requirements: Requirements,
  ) {
    const { preconditioner, factor, rank, counts } = reduction;
    const m = preconditioner.design.unknowns;
    const { bounds, constraints, order } = requirements;
    const rows = (this.rows = [...bounds, ...constraints, ...order].map((row) => {
      const { factors, exponent } = toWorking(preconditioner, row.factors);
      const [lower, upper] = [row.lower, row.upper].map((own) => timesPowerOfTwo(own, -exponent));
      return { name: row.name, factors, lower, upper, exponent };
    }));
    const norms = (this.norms = columnScales(rank.norms.slice(0, m), rows.slice(m)));
    // The factor is the one before any column was dropped. What is negligible beside all the earlier columns need not be so beside the free ones.
    const columns = tabulate(m, (j) => {
      const column = new Float64Array(2 * m + rows.length);
      for (let i = 0; i <= j; i++) column[i] = factor.entry(i, j) / norms[j];
      rows.forEach(({ factors }, i) => (column[m + i] = factors[j] / norms[j]));
      column[m + rows.length + j] = 1;
      return column;
    });
    // A dependence holds to the rounding of the caller's numbers, which may be far larger than the centred columns.
    const magnified = rank.nullVectors.reduce(
      (most, vector, k) =>
        Math.max(most, rank.scales[k] / norm(vector.map((c, i) => c * norms[i]))),
      1,
    );
    this.method = new ActiveSet(
      columns,
      {
        dropped: rank.aliased.map((k) => m + k),
        tolerance: RANK_TOLERANCE * magnified,
        maxRank: counts.dimensions,
      },
      (involved) => {
        const names = new Set(involved.sort((a, b) => a - b).map((row) => rows[row - m].name));
        return new RangeError(`these cannot all hold: ${[...names].join(", ")}`);
      },
    );
  }

  /** Leaves the method at the minimum for response v. */
  solve(v: number): void {
    const { method, rows } = this;
    const { origin, lower, upper, m } = method;
    const { preconditioner, factor, guess } = this.reduction;
    const { data, width } = factor;
    for (let i = 0; i < m; i++) {
      origin[i] = -data[i * width + m + v];
      for (let j = i; guess && j < m; j++) origin[i] -= data[i * width + j] * guess[v * m + j];
    }
    const { scale } = preconditioner.outputs[v];
    const offsets = preconditioner.offsetsOf(v);
    rows.forEach((row, i) => {
      origin[m + i] = 0;
      for (const { constant, offset } of offsets) origin[m + i] += row.factors[constant] * offset;
      lower[m + i] = row.lower * scale;
      upper[m + i] = row.upper * scale;
    });
    method.solve();
  }
}

/** Fills in some norms. A column of zeros has no unit of its own, and takes one from the columns that it shares a constraint with. */
function columnScales(norms: Float64Array, constraints: readonly Working[]): Float64Array {
  for (let first; (first = norms.indexOf(0)) >= 0;) {
    let linked = false;
    for (const { factors } of constraints) {
      const size = norm(factors.map((factor, k) => norms[k] && factor / norms[k]));
      factors.forEach((factor, k) => {
        if (norms[k] > 0 || !(Math.abs(factor) / size > 0 && size > 0)) return;
        norms[k] = Math.abs(factor) / size;
        linked = true;
      });
    }
    if (!linked) norms[first] = 1;
  }
  return norms;
}
