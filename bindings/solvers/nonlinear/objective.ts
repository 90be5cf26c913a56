// Answers a search with the points of some rows.

import { axpy, dot, householderUpdate, multiply, shift } from "../../core/blas.js";
import { exponentOf, scalingExponent, tabulate } from "../../core/numbers.js";
import { Panel } from "../../core/panel.js";
import { rootWeights } from "../../core/tile-ops.js";
import { heap } from "../../core/workspace.js";
import type { RowCounts } from "../../design/counts.js";
import type { Curve, Evaluator, Place } from "../../design/curves/curve.js";
import { Tangent, whitenJacobian } from "../../design/curves/tangent.js";
import type { Design } from "../../design/design.js";
import { makeAffineMap } from "../../design/preconditioning/affine-map.js";
import type { ColumnStatistics } from "../../design/preconditioning/column-statistics.js";
import { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import { factorPass } from "../../passes/factor.js";
import { type Inspection, jacobianPass } from "../../passes/jacobian.js";
import { ask, type Task } from "../../passes/pass.js";
import type { Reader } from "../../passes/tiles/reader.js";
import { type Point, pointOf, type Search, zeros } from "./point.js";

/** A column is rescaled once its norm is so many powers of two from 1, long before its square could overflow. */
const MAX_EXPONENT = 100;

export const curveOf = (design: Design): Curve => design.equations[0].curve as Curve;

/** What is known of the rows before any curve is tried, and the working units that follow from it. */
export class Rows {
  readonly yExponent: number;
  readonly weightExponent: number;
  /** The norms of the weighted y in those units: about zero, and about its mean. */
  readonly size: number;
  readonly spread: number;

  constructor(
    readonly design: Design,
    readonly counts: RowCounts,
    outputs: readonly ColumnStatistics[],
  ) {
    let [mass, largest, size, spread] = [0, 0, 0, 0];
    for (const own of outputs) {
      mass = Math.max(mass, own.mass);
      largest = Math.max(largest, Math.abs(own.mean), own.deviation);
    }
    this.yExponent = scalingExponent(largest);
    this.weightExponent = scalingExponent(mass);
    for (const { mass, mean, deviation } of outputs) {
      const [weight, unit] = [mass * 2 ** -this.weightExponent, 2 ** -this.yExponent];
      spread += (deviation * unit * weight) ** 2;
      size += (mean * unit * weight) ** 2;
    }
    this.size = Math.sqrt(size + spread);
    this.spread = Math.sqrt(spread);
  }

  /** @param exponents The powers of two by which each column of J is divided, and last that of y. */
  preconditioner(place: Place, exponents: readonly number[]): Preconditioner {
    const { design } = this;
    const tangents = design.equations.map(
      (_, e) => new Tangent(curveOf(design), e, place, exponents),
    );
    const outputs = tangents.map(() => makeAffineMap(this.yExponent, 0));
    return new Preconditioner(design, tangents, outputs, this.weightExponent);
  }
}

/** Evaluates the curve and factors its Jacobian in one pass for each point, or in place if the rows are `resident`. */
export class Objective {
  place = (parameters: readonly number[]): Place => ({ parameters });
  private readonly exponents: number[];

  constructor(
    readonly rows: Rows,
    private readonly resident?: Resident,
  ) {
    this.exponents = zeros(rows.design.unknowns + 1).fill(rows.yExponent);
    resident?.prepare(rows);
  }

  /** Runs a search to its end. */
  *drive<T>(search: Search<T>): Task<T> {
    for (let step = search.next(); ;) {
      if (step.done) return step.value;
      step = search.next(this.resident ? this.here(step.value) : yield* this.at(step.value));
    }
  }

  /** The first point, which sets the scale of each column, or else what is not finite there. */
  *begin(parameters: readonly number[], scaled: readonly number[]): Task<Point | Inspection> {
    const { exponents, rows } = this;
    parameters.forEach((value, k) => this.rescale(k, value ? -exponentOf(value) : 0));
    const point = yield* this.at(parameters);
    if (point && scaled.every((k) => point.norms[k] > 0)) return point;
    const preconditioner = rows.preconditioner(this.place(parameters), exponents);
    const { state } = yield* ask(jacobianPass, { preconditioner });
    for (const k of scaled)
      if (state.largest[k] > 0) this.rescale(k, exponentOf(state.largest[k]) - rows.yExponent);
    return (!state.fault && (yield* this.at(parameters))) || state;
  }

  /** Readies a column for a norm of 2 to some power, in working units of y. */
  private rescale(k: number, power: number): void {
    const exponent = Math.max(-1000, Math.min(1000, power + this.rows.yExponent));
    if (Math.abs(exponent - this.exponents[k]) > MAX_EXPONENT) this.exponents[k] = exponent;
  }

  private *at(parameters: readonly number[]): Task<Point | null> {
    if (this.resident) return this.here(parameters);
    const preconditioner = this.rows.preconditioner(this.place(parameters), this.exponents.slice());
    const r = (yield* ask(factorPass, { preconditioner, method: "qr" })).state as Float64Array;
    const rest = r[r.length - 1];
    return this.noted(pointOf(parameters, r, 0, parameters.length + 1, rest, this.exponents));
  }

  private here(parameters: readonly number[]): Point | null {
    return this.noted((this.resident as Resident).at(this.place(parameters), this.exponents));
  }

  private noted(point: Point | null): Point | null {
    for (let k = 0; point && k < point.norms.length; k++) {
      const norm = point.norms[k];
      const usual = norm > 1e-20 && norm < 1e20 && this.exponents[k] === this.rows.yExponent;
      if (!usual && norm > 0) this.rescale(k, exponentOf(norm));
    }
    return point;
  }
}

/** Rows of one output that stay in a reader's tile, so that a point costs three calls of the kernels. */
export class Resident {
  /** [J r], and after them the curve's values, the root weights and the whitened y. */
  private readonly columns: Panel;
  private readonly values: number;
  private readonly roots: number;
  private readonly y: number;
  private readonly r: Panel;
  private readonly evaluate: Evaluator;
  private readonly jacobian: Panel;

  constructor(private readonly reader: Reader) {
    const { design, tile, inputs } = reader;
    const p = design.unknowns;
    const all = Panel.allocate(p + 4, tile.height);
    this.columns = all.slice(0, p + 1);
    this.jacobian = all.slice(0, p);
    [this.values, this.roots, this.y] = tabulate(3, (k) => all.address(p + 1 + k));
    this.r = Panel.allocate(p, p + 1);
    this.evaluate = curveOf(design).load(0, inputs[0], this.values, this.jacobian);
  }

  /** Takes in the rows that the tile now holds. */
  prepare({ yExponent, weightExponent }: Rows): void {
    const { tile, weighted } = this.reader;
    shift(tile.rows, tile.y.at, 2 ** -yExponent, 0, this.y);
    if (weighted) rootWeights(tile.rows, tile.weights.at, 2 ** -weightExponent, this.roots);
  }

  at(place: Place, exponents: readonly number[]): Point | null {
    const { columns, r, reader } = this;
    const [{ rows }, p] = [reader.tile, r.count];
    const residuals = columns.address(p);
    this.evaluate(rows, place);
    shift(rows, this.values, -(2 ** -exponents[p]), 0, residuals);
    axpy(rows, 1, this.y, residuals);
    if (reader.weighted) multiply(rows, residuals, this.roots, residuals);
    whitenJacobian(rows, exponents, reader.weighted ? this.roots : null, this.jacobian);
    householderUpdate(rows, columns, r.fill(0));
    const rest = dot(rows, residuals, residuals);
    return pointOf(place.parameters, heap, r.at >>> 3, r.stride >>> 3, rest, exponents);
  }
}
