// The rows on which the S-estimate is searched for: no more than a tile, held in the workspace.

import {
  addProduct,
  dot,
  householderUpdate,
  multiply,
  rowProducts,
  solveUpper,
} from "../../../core/blas.js";
import { input } from "../../../core/expression/expression.js";
import { type Program, Tape } from "../../../core/expression/tape.js";
import { exponentOf, tabulate } from "../../../core/numbers.js";
import { Panel, TILE_ROWS } from "../../../core/panel.js";
import { rootWeights } from "../../../core/tile-ops.js";
import { heap } from "../../../core/workspace.js";
import { define } from "../../../design/formula/define.js";
import type { LossFormulas } from "../robust-rules.js";
import { Echelon } from "./echelon.js";

/** From the distances, with the scale and k as scalars, to ρ, ψt and ω. */
export function compileLoss(formulas: LossFormulas): Tape {
  const known = { d: input(0), scale: input(1), k: input(2) };
  const own = define(known, { t: "d * (1 / scale)", ...formulas, moment: "psi * t" });
  return new Tape([own.rho, own.moment, own.omega], 1);
}

/** The power of two that brings the smaller of some values, zeros aside, near 1. Half of them may be outliers. */
function unitOf(values: Float64Array): number {
  const sizes: number[] = [];
  for (let i = 0, step = 1 + (values.length >> 6); i < values.length; i += step)
    if (values[i] !== 0) sizes.push(Math.abs(values[i]));
  return 2 ** -exponentOf(Float64Array.from(sizes).sort()[sizes.length >> 2] ?? 0);
}

/** The columns that do not depend on earlier ones. Each row counts alike, so that a remote one hides none. */
function independent(columns: readonly Float64Array[]): number[] {
  const rows = columns[0].length;
  const sizes = new Float64Array(rows).fill(Number.MIN_VALUE);
  for (const column of columns)
    for (let i = 0; i < rows; i++) sizes[i] = Math.max(sizes[i], Math.abs(column[i]));
  const [echelon, scaled] = [new Echelon(rows, columns.length), new Float64Array(rows + 1)];
  return [...columns.keys()].filter((j) => {
    for (let i = 0; i < rows; i++) scaled[i] = columns[j][i] / sizes[i];
    return echelon.add(scaled, 0);
  });
}

/** It allocates, and lasts for one scope. Its coefficients are those of its own independent, scaled columns. */
export class Sample {
  readonly observations: number;
  readonly rank: number;
  /** Each observation's q rows [A y] in turn. */
  readonly equations: Float64Array;
  private readonly kept: readonly number[];
  private readonly units: readonly number[];
  /** The same as q panels of columns, and room for one of them with weights. */
  private readonly panels: readonly Panel[];
  private readonly weighted: Panel;
  private readonly factor: Panel;
  private readonly x: Panel;
  private readonly residuals: Panel;
  /** The distances, ρ, ψt, ω, and ones. */
  private readonly vectors: Panel;
  private readonly loss: Program;

  /** @param matrices As `workingRowsPass` gives them. If they have too many rows, those taken are evenly spaced. */
  constructor(
    matrices: readonly Float64Array[],
    private readonly unknowns: number,
    loss: Tape,
    private readonly k: number,
  ) {
    const [q, given] = [matrices.length, matrices[0].length / (unknowns + 1)];
    const n = (this.observations = Math.min(given, TILE_ROWS));
    const columns = tabulate(unknowns + 1, (j) => {
      const column = new Float64Array(n * q);
      for (let i = 0; i < n; i++)
        for (let r = 0, at = Math.floor((i * given) / n) * (unknowns + 1) + j; r < q; r++)
          column[i * q + r] = matrices[r][at];
      return column;
    });
    this.units = columns.slice(0, unknowns).map((column) => {
      const unit = unitOf(column);
      for (let i = 0; i < column.length; i++) column[i] *= unit;
      return unit;
    });
    this.kept = independent(columns.slice(0, unknowns));
    const p = (this.rank = this.kept.length);
    this.equations = new Float64Array(n * q * (p + 1));
    this.panels = tabulate(q, () => Panel.allocate(p + 1, n));
    [...this.kept, unknowns].forEach((column, j) =>
      columns[column].forEach((value, i) => {
        this.equations[i * (p + 1) + j] = value;
        this.panels[i % q].set(j, Math.floor(i / q), value);
      }),
    );
    this.weighted = Panel.allocate(p + 1, n);
    this.factor = Panel.allocate(p, p + 1);
    this.residuals = Panel.allocate(q, n);
    this.x = Panel.allocate(1, p);
    const vectors = (this.vectors = Panel.allocate(5, n));
    vectors.slice(4).fill(1);
    this.loss = loss.load(
      n,
      [vectors.at],
      [1, 2, 3].map((j) => vectors.address(j)),
    );
  }

  /** The working coefficients for some of its own. */
  working(x: Float64Array): Float64Array {
    const all = new Float64Array(this.unknowns);
    this.kept.forEach((column, j) => (all[column] = x[j] * this.units[column]));
    return all;
  }

  /** Finds the distances from a fit. The methods below speak of those. */
  measure(x: Float64Array): void {
    heap.set(x, this.x.at >>> 3);
    this.measureColumn(this.rank, this.x);
  }

  /** Takes as distances the sizes of a column, less a fit to it if there is one. */
  measureColumn(column: number, fit?: Panel): void {
    const { observations: n, vectors, residuals } = this;
    this.panels.forEach((panel, r) => {
      residuals.copy(r, panel, column);
      if (fit) addProduct(n, panel, fit, residuals.slice(r, 1), -1);
    });
    rowProducts(n, residuals, residuals, vectors.at);
    rootWeights(n, vectors.at, 1, vectors.at);
  }

  countBeyond(limit: number): number {
    let beyond = 0;
    for (let i = 0, memory = heap, d = this.vectors.at >>> 3; i < this.observations; i++)
      beyond += +!(memory[d + i] <= limit);
    return beyond;
  }

  /** Σρ and Σψt. */
  sumsAt(scale: number): [number, number] {
    const { observations: n, vectors } = this;
    this.loss(n, [scale, this.k]);
    const ones = vectors.address(4);
    return [dot(n, vectors.address(1), ones), dot(n, vectors.address(2), ones)];
  }

  /** Writes the least-squares fit under the weights ω of a scale. */
  refit(scale: number, x: Float64Array): void {
    const { observations: n, rank: p, weighted, factor } = this;
    const roots = this.vectors.address(3);
    this.loss(n, [scale, this.k]);
    rootWeights(n, roots, 1, roots);
    factor.fill(0);
    for (const panel of this.panels) {
      for (let j = 0; j <= p; j++) multiply(n, panel.address(j), roots, weighted.address(j));
      householderUpdate(n, weighted, factor);
    }
    for (let j = 0; j < p; j++) this.x.set(0, j, factor.get(j, p));
    solveUpper(p, factor, this.x.at);
    for (let j = 0; j < p; j++) x[j] = this.x.get(0, j);
  }
}
