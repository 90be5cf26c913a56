import { dot } from "../../core/blas.js";
import type { DDPanel } from "../../core/dd-panel.js";
import { norm } from "../../core/numbers.js";
import { Panel } from "../../core/panel.js";
import { SumsOfSquares } from "../../design/sums-of-squares.js";
import { termSize } from "./accuracy.js";
import { Conversion } from "./conversion.js";
import type { Problem } from "./problem.js";
import type { Reduction } from "./reduction.js";

/** A problem's factor in the workspace, with the norms by which its solutions are measured. It lasts for one scope. */
export class System {
  readonly r: Panel;
  readonly sums: SumsOfSquares;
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
  readonly termNorms: Float64Array;
  /** For each residual sum of squares. */
  readonly degreesOfFreedom: number;

  constructor(
    readonly problem: Problem,
    readonly reduction: Reduction,
  ) {
    const { preconditioner, rank, counts } = reduction;
    const { unknowns, coupling } = preconditioner.design;
    this.r = rank.factor.upload();
    this.sums = new SumsOfSquares(preconditioner);
    this.conversion = new Conversion(preconditioner);
    this.termNorms = this.conversion.norms(problem.data.factor);
    this.inverse = Panel.from(rank.inverse, unknowns, unknowns);
    const { covariance, parameters } = problem.propagation(reduction, this.inverse);
    this.covariance = covariance;
    this.parameters = parameters;
    this.degreesOfFreedom = Math.max(counts.dimensions - parameters, 0) * coupling.members;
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
    const { sumOf, members } = this.reduction.preconditioner.design.coupling;
    return Math.sqrt(squares[sumOf(v)] / members) * this.sums.deviations[v];
  }

  /** The estimated deviation of a response's errors, or NaN if no degree of freedom is left. */
  sigma(squares: readonly number[], v: number): number {
    const { sums, degreesOfFreedom } = this;
    if (degreesOfFreedom === 0) return NaN;
    const { sumOf } = this.reduction.preconditioner.design.coupling;
    return Math.sqrt(squares[sumOf(v)] / degreesOfFreedom) * sums.deviations[v];
  }
}
