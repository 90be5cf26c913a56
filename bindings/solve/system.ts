import { norm, ROUNDOFF, tabulate } from "../numbers.js";
import { Extended } from "../wasm/extended.js";
import { Panel } from "../wasm/panel.js";
import { kernels } from "../wasm/workspace.js";
import { type Errors, predictErrors, termSize } from "./accuracy.js";
import { Conversion } from "./conversion.js";
import { backSubstitute } from "./factor.js";
import type { Penalty } from "./penalty.js";
import { Pool } from "./pool.js";
import type { Reduction } from "./reduction.js";

/** A solution in working coordinates, and what is known of its quality. */
export interface Iterate {
  /** The coefficients of each response, then the relations among dependent columns if they are needed. */
  readonly x: Extended;
  /** The pool's residual sums of squares. */
  readonly squares: readonly number[];
  /** For each response, the error E in its fitted values. */
  readonly errors: readonly number[];
  /** For each relation, the norm of what it leaves. */
  readonly remainders: readonly number[];
}

/** A reduction in the workspace, with the means to judge solutions of it. It lasts for one scope. */
export class System {
  readonly r: Panel;
  readonly pool: Pool;
  readonly conversion: Conversion;
  /** The columns of K = R⁻¹. */
  readonly inverse: Panel;
  /** Those of a factor of the working covariance, which is K itself unless there is a penalty. */
  readonly covariance: Panel;
  /** How far each term's coefficient can move for a unit change in the fitted values. */
  sensitivities: Float64Array = new Float64Array();
  /** The terms' unscaled standard errors. They are the same unless there is a penalty. */
  deviations: Float64Array = new Float64Array();
  /** The trace of the hat matrix. */
  readonly parameters: number;
  /** The norms of the terms' columns. */
  private readonly norms: Float64Array;
  /** For each of the pool's sums. */
  readonly degreesOfFreedom: number;

  /** @param penalty Its rows are among those of the reduction. */
  constructor(
    readonly reduction: Reduction,
    readonly penalty: Penalty | null,
  ) {
    const { frame, factor, census } = reduction;
    const { unknowns } = frame.model;
    this.r = factor.triangle.upload();
    this.pool = new Pool(frame);
    this.conversion = new Conversion(frame);
    this.norms = this.conversion.norms((penalty?.data ?? reduction).triangle);
    this.inverse = Panel.from(factor.inverse, unknowns, unknowns);
    const shrunk = penalty?.shrink(this.inverse);
    this.covariance = shrunk?.covariance ?? this.inverse;
    this.parameters = shrunk?.trace ?? unknowns - factor.aliased.length;
    this.degreesOfFreedom = Math.max(census.dimensions - this.parameters, 0) * this.pool.members;
    this.measureFactors();
  }

  /** Derives the sensitivities and deviations. These terms are left out of the fit, and have none. */
  measureFactors(dropped: readonly number[] = []): void {
    const { conversion, inverse, covariance } = this;
    this.sensitivities = conversion.deviations(inverse);
    this.deviations =
      covariance === inverse ? this.sensitivities : conversion.deviations(covariance);
    for (const k of dropped) this.sensitivities[k] = this.deviations[k] = 0;
  }

  /** Takes some working coefficients to be exactly zero, so that they pass no error on to the terms. */
  pin(vanished: readonly number[]): void {
    const { inverse } = this;
    const rest = Panel.from(inverse.save(), inverse.count, inverse.length);
    for (const k of vanished) rest.view(k).fill(0);
    this.sensitivities = this.conversion.deviations(rest);
  }

  /** The solution that the triangle gives, and a bound on the error of each of its sums of squares. */
  firstIterate(withRelations: boolean): Iterate & { readonly squareErrors: readonly number[] } {
    const { reduction, pool, penalty } = this;
    const { factor, origin, frame } = reduction;
    const { unknowns, responses } = frame.model;
    const relations = withRelations ? factor.relations : [];
    const x = Extended.allocate(responses + relations.length, unknowns);
    relations.forEach((relation, k) => x.assign(responses + k, relation));

    const steps = backSubstitute(factor);
    const estimates = tabulate(responses, (v): Errors => {
      const step = steps.subarray(v * unknowns, (v + 1) * unknowns);
      x.assign(v, origin ? step.map((value, i) => value + origin[v * unknowns + i]) : step);
      const residual = Math.sqrt(Math.max(factor.triangle.corner(v, v), 0));
      const folded = termSize(reduction, step, Math.hypot(factor.norms[unknowns + v], residual));
      return predictErrors(
        reduction,
        folded,
        origin ? this.size(x, v, residual) : folded,
        residual,
      );
    });
    return {
      x,
      squares: penalty?.misfit(x) ?? pool.squares((a, b) => factor.triangle.corner(a, b)),
      errors: estimates.map(({ fitted }) => fitted),
      remainders: factor.remainders,
      // The residual of a penalised fit is not at its minimum, so it feels an error to first order.
      squareErrors: pool.bound(
        estimates.map(
          ({ squares, fitted }, v) => squares + 2 * fitted * Math.sqrt(penalty?.squares(x, v) ?? 0),
        ),
      ),
    };
  }

  /** R·x for vector v: its fitted values, in an orthonormal basis. */
  fitted(x: Extended, v: number): Float64Array {
    const { r } = this;
    const m = x.high.length;
    const fitted = new Float64Array(m);
    for (let i = 0; i < m; i++) {
      if (r.get(i, i) > 0) fitted[i] = kernels.dot(m - i, r.address(i, i), x.high.address(v, i));
    }
    return fitted;
  }

  /** The size of the terms that cancel in the residual of vector v. */
  size(x: Extended, v: number, residual: number): number {
    return termSize(this.reduction, x.high.view(v), Math.hypot(norm(this.fitted(x, v)), residual));
  }

  /** The norm of what centring took from a response. */
  centreOf(v: number): number {
    const { frame, factor } = this.reduction;
    return norm(frame.offsetsOf(v).map(({ constant, offset }) => offset * factor.norms[constant]));
  }

  /** About the norm of a response's residual. */
  residual(squares: readonly number[], v: number): number {
    const { pool } = this;
    return Math.sqrt(squares[pool.sumOf(v)] / pool.members) * pool.deviations[v];
  }

  /** The estimated deviation of a response's errors, or NaN if no degree of freedom is left. */
  sigma(squares: readonly number[], v: number): number {
    const { pool, degreesOfFreedom } = this;
    if (degreesOfFreedom === 0) return NaN;
    return Math.sqrt(squares[pool.sumOf(v)] / degreesOfFreedom) * pool.deviations[v];
  }

  /**
   * The error E that could make some coefficient of response v wrong by its whole size. A
   * coefficient's size is taken to be at least `sigma` unscaled standard errors, and at least what
   * it takes for its term to reach a norm of `least`.
   */
  tolerance(x: Extended, v: number, sigma = 0, least = 0): number {
    const { norms, deviations } = this;
    const coefficients = this.conversion.convert(x, v, v).high.view(0);
    return this.sensitivities.reduce((tolerance, sensitivity, i) => {
      if (!(sensitivity > 0)) return tolerance;
      const size = Math.max(Math.abs(coefficients[i]), least / norms[i] || 0);
      return Math.min(tolerance, Math.max(size, sigma * deviations[i]) / sensitivity);
    }, Infinity);
  }

  /**
   * The largest error of any coefficient, relative to the larger of its size and its standard error.
   * A coefficient whose term is below `negligible`·‖y‖ is compared with that instead.
   */
  relativeError({ x, squares, errors }: Iterate, negligible: number): number {
    return errors.reduce((worst, error, v) => {
      if (error === 0) return worst;

      const y = norm([norm(this.fitted(x, v)), this.residual(squares, v), this.centreOf(v)]);
      return Math.max(
        worst,
        error / this.tolerance(x, v, this.sigma(squares, v) || 0, negligible * y),
      );
    }, ROUNDOFF);
  }
}
