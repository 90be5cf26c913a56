import { dot } from "../../core/blas.js";
import { DDPanel } from "../../core/dd-panel.js";
import { norm, ROUNDOFF, tabulate } from "../../core/numbers.js";
import { Panel } from "../../core/panel.js";
import { SumsOfSquares } from "../../design/sums-of-squares.js";
import { backSubstitute } from "../../linalg/rank.js";
import { type Errors, factorError, predictErrors, termSize } from "./accuracy.js";
import { Conversion } from "./conversion.js";
import type { Penalty } from "./penalty.js";
import type { Reduction } from "./reduction.js";

/** A coefficient that is exactly zero is compared with one whose term is this share of y. */
const ZERO_TERM = 1e-10;

/** A solution in working coordinates, and what is known of its quality. */
export interface Iterate {
  /** The coefficients of each response, then the nullVectors among dependent columns if they are needed. */
  readonly x: DDPanel;
  /** The pool's residual sums of squares. */
  readonly squares: readonly number[];
  /** A bound on the error of each. */
  readonly squareErrors: readonly number[];
  /** For each response, the error E in its fitted values. */
  readonly errors: readonly number[];
  /** For each nullVector, the norm of what it leaves. */
  readonly remainders: readonly number[];
  /** For each response, the terms' coefficients, if they are known better than x can hold them. */
  readonly terms?: readonly Float64Array[];
  /** For each response, whether its fit is known to be exact, so that what looks like zero is zero. */
  readonly exact?: readonly boolean[];
  /** A better solution, which tells how large the coefficients really are. */
  readonly reference?: Iterate;
}

/** A reduction in the workspace, with the means to judge solutions of it. It lasts for one scope. */
export class System {
  readonly r: Panel;
  readonly pool: SumsOfSquares;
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
    const { preconditioner, rank, counts } = reduction;
    const { unknowns } = preconditioner.design;
    this.r = rank.factor.upload();
    this.pool = new SumsOfSquares(preconditioner);
    this.conversion = new Conversion(preconditioner);
    this.norms = this.conversion.norms((penalty?.data ?? reduction).factor);
    this.inverse = Panel.from(rank.inverse, unknowns, unknowns);
    const shrunk = penalty?.shrink(this.inverse);
    this.covariance = shrunk?.covariance ?? this.inverse;
    this.parameters = shrunk?.trace ?? unknowns - rank.aliased.length;
    this.degreesOfFreedom = Math.max(counts.dimensions - this.parameters, 0) * this.pool.members;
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

  /** Takes the high powers that vanish in an exact fit to be zero, so that they pass no error on to the terms. */
  pinVanished(x: DDPanel): void {
    const { inverse } = this;
    const { preconditioner } = this.reduction;
    const vanished = [...preconditioner.magnified].filter((k) =>
      tabulate(x.high.count, (v) => x.high.get(v, k)).every((value) => value === 0),
    );
    if (vanished.length === 0) return;
    const rest = Panel.from(inverse.save(), inverse.count, inverse.length);
    for (const k of vanished) rest.view(k).fill(0);
    this.sensitivities = this.conversion.deviations(rest);
  }

  /** The solution that the triangle gives. */
  firstIterate(withNullVectors: boolean): Iterate {
    const { reduction, pool, penalty } = this;
    const { rank, guess, preconditioner } = reduction;
    const { unknowns, responses } = preconditioner.design;
    const nullVectors = withNullVectors ? rank.nullVectors : [];
    const x = DDPanel.allocate(responses + nullVectors.length, unknowns);
    nullVectors.forEach((nullVector, k) => x.assign(responses + k, nullVector));

    const steps = backSubstitute(rank);
    const estimates = tabulate(responses, (v): Errors => {
      const step = steps.subarray(v * unknowns, (v + 1) * unknowns);
      x.assign(v, guess ? step.map((value, i) => value + guess[v * unknowns + i]) : step);
      const residual = Math.sqrt(Math.max(rank.factor.residualGram(v, v), 0));
      const folded = termSize(reduction, step, Math.hypot(rank.norms[unknowns + v], residual));
      return predictErrors(reduction, folded, guess ? this.size(x, v, residual) : folded, residual);
    });
    return {
      x,
      squares: penalty?.misfit(x) ?? pool.squares((a, b) => rank.factor.residualGram(a, b)),
      errors: estimates.map(({ fitted }) => fitted),
      remainders: rank.remainders,
      // The residual of a penalised fit is not at its minimum, so it feels an error to first order.
      squareErrors: pool.bound(
        estimates.map(
          ({ squares, fitted }, v) => squares + 2 * fitted * Math.sqrt(penalty?.squares(x, v) ?? 0),
        ),
      ),
    };
  }

  /** R·x for vector v: its fitted values, in an orthonormal basis. */
  fitted(x: DDPanel, v: number): Float64Array {
    const { r } = this;
    const m = x.high.length;
    const fitted = new Float64Array(m);
    for (let i = 0; i < m; i++) {
      if (r.get(i, i) > 0) fitted[i] = dot(m - i, r.address(i, i), x.high.address(v, i));
    }
    return fitted;
  }

  /** How far apart two solutions for response v are in their fitted values. */
  distance(a: DDPanel, b: DDPanel, v: number): number {
    const difference = DDPanel.allocate(1, a.high.length);
    difference.copy(0, a, v);
    difference.add(0, -1, b, v);
    return norm(this.fitted(difference, 0)) * (1 + factorError(this.reduction));
  }

  /** The size of the terms that cancel in the residual of vector v. */
  size(x: DDPanel, v: number, residual: number): number {
    return termSize(this.reduction, x.high.view(v), Math.hypot(norm(this.fitted(x, v)), residual));
  }

  /** The norm of what centring took from a response. */
  centreOf(v: number): number {
    const { preconditioner, rank } = this.reduction;
    return norm(
      preconditioner.offsetsOf(v).map(({ constant, offset }) => offset * rank.norms[constant]),
    );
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

  /** The scaled terms' coefficients for response v. They last until the next conversion. */
  coefficients({ x, terms }: Pick<Iterate, "x" | "terms">, v: number): Float64Array {
    return terms?.[v] ?? this.conversion.convert(x, v, v).high.view(0);
  }

  /** The error E that could make some coefficient of response v wrong by its whole size. */
  tolerance(x: DDPanel, v: number): number {
    const coefficients = this.coefficients({ x }, v);
    return this.sensitivities.reduce(
      (least, sensitivity, i) =>
        sensitivity > 0 ? Math.min(least, Math.abs(coefficients[i]) / sensitivity) : least,
      Infinity,
    );
  }

  /**
   * A bound on the error of any coefficient, relative to the larger of its true size and its true
   * standard error. Those are taken at the least that they could be, so the bound is infinite if both
   * could be next to nothing. A term below `minor`·‖y‖ is compared with that instead.
   */
  relativeError(iterate: Iterate, minor = 0): number {
    const { norms, deviations, sensitivities } = this;
    const known = iterate.reference ?? iterate;
    const { x, squares, squareErrors } = known;
    const leastSquares = squares.map((sum, k) => Math.max(sum - squareErrors[k], 0));
    return iterate.errors.reduce((worst, error, v) => {
      if (error === 0) return worst;
      const y = norm([norm(this.fitted(x, v)), this.residual(squares, v), this.centreOf(v)]);
      const sigma = this.sigma(leastSquares, v) || 0;
      return this.coefficients(known, v).reduce((worst, coefficient, i) => {
        if (!(sensitivities[i] > 0 && norms[i] > 0)) return worst;
        const least = Math.abs(coefficient) - known.errors[v] * sensitivities[i];
        const share = least <= 0 && known.exact?.[v] ? Math.max(minor, ZERO_TERM) : minor;
        const size = Math.max(least, sigma * deviations[i], (share * y) / norms[i]);
        return Math.max(worst, error / (size / sensitivities[i]));
      }, worst);
    }, ROUNDOFF);
  }
}
