import type { DDPanel } from "../../core/dd-panel.js";
import { norm } from "../../core/numbers.js";
import { SumsOfSquares } from "../../design/sums-of-squares.js";
import { termSize } from "./accuracy.js";
import { Conversion } from "./conversion.js";
import type { Problem } from "./problem.js";
import type { Reduction } from "./reduction.js";
import type { Uncertainty } from "./solution.js";

/** A problem's factor R in the workspace, with the norms by which its solutions are measured. It lasts for one scope. */
export abstract class System {
  readonly sums: SumsOfSquares;
  readonly conversion: Conversion;
  /** How far each term's coefficient can move for a unit change in the fitted values. */
  sensitivities: Float64Array = new Float64Array();
  /** The terms' unscaled standard errors. They are the same unless there is a penalty. */
  deviations: Float64Array = new Float64Array();
  /** The trace of the hat matrix. */
  abstract readonly parameters: number;
  /** The norms of the terms' columns. */
  readonly termNorms: Float64Array;

  constructor(
    readonly problem: Problem,
    readonly reduction: Reduction,
  ) {
    this.sums = new SumsOfSquares(reduction.preconditioner);
    this.conversion = new Conversion(reduction.preconditioner);
    this.termNorms = this.conversion.norms(problem.data.factor);
  }

  /** R·x for vector v: its fitted values, in an orthonormal basis. */
  abstract fitted(x: DDPanel, v: number): Float64Array;

  /** Makes vector v of x equal to R⁻ᵀg, for as many unknowns as g has. */
  abstract solveTransposed(g: Float64Array, x: DDPanel, v: number): void;

  /** x ← R⁻¹x for the first n entries of vector v. */
  abstract solve(n: number, x: DDPanel, v: number): void;

  /**
   * Makes vector v of x a start for refinement, from the factor's own solution for that response.
   * Returns what that may add to the error of the fitted values.
   */
  start(solution: Float64Array, x: DDPanel, v: number): number {
    x.assign(v, solution);
    return 0;
  }

  /** Takes these working coefficients to be exactly zero, so that they pass no error on to the terms. */
  pin(_unknowns: readonly number[]): void {}

  /** The coefficients of x to predict with, response after response. */
  working(x: DDPanel): Float64Array {
    return x.high.slice(0, this.reduction.factor.shape.responses).save();
  }

  /** What a solution keeps of R. */
  abstract uncertainty(): Uncertainty;

  /** Whether the shortest solution is wanted for fewer rows than columns, which are then taken to be exact. */
  get wide(): boolean {
    return this.problem.shortest && this.reduction.counts.dimensions < this.termNorms.length;
  }

  /** For each residual sum of squares. */
  get degreesOfFreedom(): number {
    const { counts, preconditioner } = this.reduction;
    return (
      Math.max(counts.dimensions - this.parameters, 0) * preconditioner.design.coupling.members
    );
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
