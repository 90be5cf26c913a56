// Answers a search with the points of some rows.

import { gramError, PROMISE } from "../../core/error-model.js";
import { clamp, exponentOf } from "../../core/numbers.js";
import type { Place } from "../../design/curves/curve.js";
import type { Method } from "../../linalg/factor.js";
import { makeFactor } from "../../linalg/make-factor.js";
import type { QrFactor } from "../../linalg/qr-factor.js";
import { factorPass } from "../../passes/factor.js";
import { type Inspection, jacobianPass } from "../../passes/jacobian.js";
import { ask, type Task } from "../../passes/pass.js";
import { describingFactorPass } from "../../passes/outputs.js";
import { type Point, pointOf, type Search, zeros } from "./point.js";
import type { Resident } from "./resident.js";
import type { Rows } from "./rows.js";
import { inverseColumn } from "./triangle.js";

/** A column is rescaled once its norm is so many powers of two from 1, long before its square could overflow. */
const MAX_EXPONENT = 100;

/** Such a column can be shrunk by so many more, and its square does not underflow. */
const HEADROOM = 300;

/**
 * Whether Cholesky's method, at a third of the cost, factors J to as many digits as are reported, and leaves
 * enough of r for its subtraction. The steps correct their own errors in any case.
 */
export function suitsCholesky({ factor, norms, rest, squares }: Point): boolean {
  const p = norms.length;
  let inverseSquares = 0;
  for (let j = 0; j < p; j++)
    for (const entry of inverseColumn(factor, p, j)) inverseSquares += entry * entry;
  return gramError(true, Math.sqrt(inverseSquares)) <= PROMISE && rest >= squares / 64;
}

/** Evaluates the curve and factors its Jacobian in one pass for each point, or in place if the rows are `resident`. */
export class Objective {
  place = (parameters: readonly number[]): Place => ({ parameters });
  /** That of the next pass. */
  method: Method = "qr";
  private readonly exponents: number[];

  constructor(
    public rows: Rows,
    private readonly resident?: Resident,
  ) {
    this.exponents = zeros(rows.design.unknowns + 1).fill(rows.yExponent);
    resident?.prepare(rows);
  }

  /** Runs a search to its end. */
  *drive<T>(search: Search<T>): Task<T> {
    for (let step = search.next(); ;) {
      if (step.done) return step.value;
      const point = this.resident ? this.here(step.value) : yield* this.at(step.value);
      step = search.next(point ?? (yield* this.withHeadroom(step.value)));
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

  /** A second try, since a column that was magnified for the last point may overflow at this one though it is finite. */
  private *withHeadroom(parameters: readonly number[]): Task<Point | null> {
    const { exponents, rows } = this;
    const magnified = [...parameters.keys()].filter(
      (k) => exponents[k] < rows.yExponent - HEADROOM,
    );
    if (magnified.length === 0) return null;
    for (const k of magnified) exponents[k] += HEADROOM;
    const point = yield* this.at(parameters);
    if (!point) for (const k of magnified) exponents[k] -= HEADROOM;
    return point;
  }

  /** Readies a column for a norm of 2 to some power, in working units of y. */
  private rescale(k: number, power: number): void {
    const exponent = clamp(power + this.rows.yExponent, 1000);
    if (Math.abs(exponent - this.exponents[k]) > MAX_EXPONENT) this.exponents[k] = exponent;
  }

  private *at(parameters: readonly number[]): Task<Point | null> {
    if (this.resident) return this.here(parameters);
    const { rows, exponents, method } = this;
    const preconditioner = rows.preconditioner(this.place(parameters), exponents.slice());
    let state: Float64Array | null;
    if (rows.estimated) {
      const both = yield* ask(describingFactorPass, { preconditioner, method });
      [this.rows, state] = [rows.measured(both.counts, both.state[0]), both.state[1]];
    } else ({ state } = yield* ask(factorPass, { preconditioner, method }));
    const factor = makeFactor(method, rows.design.shape, state as Float64Array);
    if (!factor.isFinite()) return null;
    const r = factor.triangular() as QrFactor | number;
    const point =
      typeof r === "number"
        ? null
        : pointOf(parameters, r.data, 0, r.width, Math.max(r.residualGram(0, 0), 0), exponents);
    this.method = point && suitsCholesky(point) ? "cholesky" : "qr";
    return method === "cholesky" && this.method === "qr"
      ? yield* this.at(parameters)
      : this.noted(point);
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
