// A minimum as the linear fit that it is on its own tangent, so that all inference serves it.

import { clamp, exponentOf, tabulate, timesPowerOfTwo } from "../../core/numbers.js";
import { domainOf } from "../../design/counts.js";
import type { Place } from "../../design/curves/curve.js";
import { QrFactor } from "../../linalg/qr-factor.js";
import type { Solution } from "../linear/solution.js";
import type { Deferred } from "../small/solution.js";
import type { Found } from "./attempts.js";
import type { Rows } from "./rows.js";
import { inverseColumn } from "./triangle.js";

/** Most fits of a group are only listed, so the whole solution is made on demand. It holds no data. */
export class CurveSolution {
  constructor(
    readonly rows: Rows,
    readonly found: Found,
    private readonly place: Place,
  ) {}

  /** The columns of R⁻¹, for the free columns of J at unit length. */
  private inverse(): number[][] {
    const { free, triangle } = this.found;
    return free.map((_, j) => inverseColumn(triangle, free.length, j));
  }

  /** Each parameter's standard error, if the residuals' deviation in working units were 1. NaN unless it is free. */
  private deviations(inverse: readonly number[][]): number[] {
    const { free, point } = this.found;
    const { norms } = point;
    const deviations = norms.map(() => NaN);
    free.forEach((j, k) => {
      let sum = 0;
      for (const column of inverse) sum += column[k] ** 2;
      deviations[j] = Math.sqrt(sum) / norms[j];
    });
    return deviations;
  }

  listed(deviations = this.deviations(this.inverse())): Deferred & { unexplained: number } {
    const { parameters, squares, free, aliased, iterations } = this.found;
    const active = tabulate(parameters.length, (j) => j).filter(
      (j) => !free.includes(j) && !aliased.includes(j),
    );
    const { design, counts, spread, yExponent, weightExponent } = this.rows;
    const freedom = counts.dimensions - free.length;
    const [sigma, power] = [
      freedom > 0 ? Math.sqrt(squares / freedom) : NaN,
      yExponent + weightExponent,
    ];
    // Outputs that are correlated have no one total to compare with.
    const total = counts.blocked || design.specification.metric ? NaN : spread ** 2 || NaN;
    return {
      coefficients: parameters.slice(),
      standardErrors: deviations.map((own) => own * sigma),
      residualSumOfSquares: [timesPowerOfTwo(squares, 2 * power)],
      residualStandardDeviation: [timesPowerOfTwo(sigma, power)],
      rSquared: [1 - squares / total],
      unexplained: squares / total,
      aliased,
      counts,
      figures: { iterations, active },
      complete: () => this.complete(),
    };
  }

  private conditionNumber(): number {
    const { free, triangle } = this.found;
    const k = free.length;
    if (k === 0) return NaN;
    const r = new QrFactor({ unknowns: k, responses: 1, members: 1 });
    r.data.set(triangle);
    return Math.max(1, r.rank({ preconditioner: null, tolerance: 0, maxRank: k }).condition);
  }

  complete(): Solution {
    const { rows, found } = this;
    const { parameters, free, aliased, error } = found;
    const { norms } = found.point;
    const { counts, yExponent, weightExponent } = rows;
    const p = parameters.length;
    const inverse = this.inverse();
    const deviations = this.deviations(inverse);
    const listed = this.listed(deviations);

    const powers = norms.map((norm) => clamp(exponentOf(norm) + yExponent, 1000));
    const covarianceFactor = new Float64Array(p * p);
    inverse.forEach((column, i) =>
      free.forEach((j, k) => {
        covarianceFactor[i * p + j] = column[k] / timesPowerOfTwo(norms[j], yExponent - powers[j]);
      }),
    );
    const relative = (j: number): number =>
      (error * deviations[j]) / Math.max(Math.abs(parameters[j]), listed.standardErrors[j] || 0) ||
      0;
    return {
      preconditioner: rows.preconditioner(this.place, [...powers, yExponent]),
      working: new Float64Array(p),
      coefficients: Float64Array.from(parameters),
      standardErrors: Float64Array.from(listed.standardErrors),
      unscaledErrors: Float64Array.from(deviations, (own) =>
        timesPowerOfTwo(own, -yExponent - weightExponent),
      ),
      covarianceFactor,
      hatFactor: null,
      sparse: null,
      nullVectors: new Float64Array(),
      moments: null,
      ranges: [],
      domain: domainOf(rows.design, counts.range),
      aliased: [...aliased].sort((a, b) => a - b),
      conditionNumber: this.conditionNumber(),
      method: "qr",
      refined: false,
      errorEstimate: Math.max(Number.EPSILON, ...free.map(relative)),
      counts,
      ridge: 0,
      parameters: free.length,
      constants: 1,
      degreesOfFreedom: counts.dimensions - free.length,
      residualSumOfSquares: Float64Array.from(listed.residualSumOfSquares),
      residualStandardDeviation: Float64Array.from(listed.residualStandardDeviation),
      rSquared: Float64Array.from(listed.rSquared),
      unexplained: Float64Array.of(listed.unexplained),
      figures: listed.figures,
      rounding: found.noise,
    };
  }
}
