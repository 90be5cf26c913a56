import { dot, solveUpper, solveUpperTransposed } from "../../core/blas.js";
import type { DDPanel } from "../../core/dd-panel.js";
import { Panel } from "../../core/panel.js";
import { scaledNullVectors } from "./null-vectors.js";
import type { Problem } from "./problem.js";
import type { DenseReduction } from "./reduction.js";
import type { Uncertainty } from "./report.js";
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

  /** Derives the sensitivities and deviations, after any change to the factors. These terms are left out of the fit, and have none. */
  measureFactors(
    dropped: readonly number[] = [],
    sensitivities = this.conversion.deviations(this.inverse),
  ): void {
    const { conversion, inverse, covariance } = this;
    this.saved = null;
    this.sensitivities = sensitivities;
    this.deviations =
      covariance === inverse ? this.sensitivities : conversion.deviations(covariance);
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
      hatFactor: inverse === covariance ? null : saved,
      sparse: null,
      nullVectors: problem.extrapolates ? new Float64Array() : scaledNullVectors(reduction),
    };
  }
}
