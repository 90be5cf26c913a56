import { dot, solveUpper, solveUpperTransposed } from "../../core/blas.js";
import type { DDPanel } from "../../core/dd-panel.js";
import { Panel } from "../../core/panel.js";
import { rowNorms } from "./conversion.js";
import { scaledNullVectors } from "./null-vectors.js";
import type { Problem } from "./problem.js";
import type { DenseReduction } from "./reduction.js";
import type { Uncertainty } from "./solution.js";
import { System } from "./system.js";

export class DenseSystem extends System {
  readonly r: Panel;
  /** The columns of K = R⁻¹. */
  readonly inverse: Panel;
  /** Those of a factor of the working covariance, which is K itself unless there is a penalty. */
  readonly covariance: Panel;
  readonly parameters: number;
  /** K outside the workspace, until it is moved. */
  private saved: Float64Array | null;
  private termFactor?: Float64Array;

  constructor(
    problem: Problem,
    override readonly reduction: DenseReduction,
  ) {
    super(problem, reduction);
    const { factor, inverse } = reduction.rank;
    this.r = factor.upload();
    this.inverse = Panel.from(inverse, factor.shape.unknowns, factor.shape.unknowns);
    const { covariance, parameters } = problem.propagation(reduction, this.inverse);
    this.covariance = covariance;
    this.parameters = parameters;
    this.measureFactors();
    this.saved = inverse;
  }

  /**
   * Derives the sensitivities and deviations, after any change to the factors.
   *
   * @param dropped Terms that are left out of the fit, and have none.
   * @param terms The covariance factor of the scaled terms, if it is known better than conversion gives it.
   */
  measureFactors(dropped: readonly number[] = [], terms?: Panel): void {
    const { conversion, inverse, covariance } = this;
    this.saved = null;
    this.termFactor = terms?.save();
    this.deviations = terms ? rowNorms(terms) : conversion.deviations(covariance);
    this.sensitivities = covariance === inverse ? this.deviations : conversion.deviations(inverse);
    for (const k of dropped) this.sensitivities[k] = this.deviations[k] = 0;
  }

  fitted(x: DDPanel, v: number): Float64Array {
    const { r } = this;
    const m = x.high.length;
    const fitted = new Float64Array(m);
    for (let i = 0; i < m; i++) {
      if (r.get(i, i) > 0) fitted[i] = dot(m - i, r.address(i, i), x.high.address(v, i));
    }
    return fitted;
  }

  solveTransposed(g: Float64Array, x: DDPanel, v: number): void {
    x.assign(v, g);
    solveUpperTransposed(g.length, this.r, x.address(v));
  }

  solve(n: number, x: DDPanel, v: number): void {
    solveUpper(n, this.r, x.address(v));
  }

  override pin(unknowns: readonly number[]): void {
    const { inverse } = this;
    const rest = Panel.from(inverse.save(), inverse.count, inverse.length);
    for (const k of unknowns) rest.view(k).fill(0);
    this.sensitivities = this.conversion.deviations(rest);
  }

  uncertainty(): Uncertainty {
    const { inverse, covariance, problem, reduction } = this;
    const saved = this.saved ?? inverse.save();
    return {
      covarianceFactor: inverse === covariance ? saved : covariance.save(),
      termFactor: this.termFactor,
      hatFactor: inverse === covariance ? null : saved,
      sparse: null,
      nullVectors: problem.extrapolates ? new Float64Array() : scaledNullVectors(reduction),
    };
  }
}
