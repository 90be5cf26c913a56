import { tabulate, timesPowerOfTwo } from "../core/numbers.js";
import type { Preconditioner } from "./preconditioning/preconditioner.js";

/**
 * How the responses' residuals make up the reported sums of squares: each its own, or under a metric
 * all of them one. Sums are in working units.
 */
export class SumsOfSquares {
  /** For each sum, the power of two that takes its root to the caller's units. */
  readonly exponents: readonly number[];
  /** G in working units, if the responses share one sum. */
  readonly metric: Float64Array | null = null;
  /** For each response, its error's deviation when that of its sum is 1. */
  readonly deviations: readonly number[];
  private readonly responses: number;

  constructor({ design, outputs, weightExponent }: Preconditioner) {
    const q = (this.responses = design.responses);
    const own = tabulate(q, (r) => outputs[r].exponent);
    const { metric } = design.coupling;
    if (!metric) {
      this.exponents = own.map((exponent) => exponent + weightExponent);
      this.deviations = own.map(() => 1);
      return;
    }
    const common = own.reduce((most, e, r) => Math.max(most, e + metric.exponents[r]), -Infinity);
    this.exponents = [common + weightExponent];
    this.deviations = own.map((e, r) => timesPowerOfTwo(metric.deviations[r], common - e));
    this.metric = metric.data.map((entry, at) =>
      timesPowerOfTwo(entry, own[Math.floor(at / q)] + own[at % q] - 2 * common),
    );
  }

  /** The sums of squares of vectors, one for each response, given their products. */
  squares(product: (a: number, b: number) => number): number[] {
    return this.combine(product, (weight) => weight).map((sum) => Math.max(sum, 0));
  }

  /** A bound on the error of each sum, given one for each response's own. */
  bound(errors: readonly number[]): number[] {
    return this.combine((a, b) => Math.sqrt(errors[a]) * Math.sqrt(errors[b]), Math.abs);
  }

  private combine(
    product: (a: number, b: number) => number,
    f: (weight: number) => number,
  ): number[] {
    const q = this.responses;
    if (!this.metric) return tabulate(q, (r) => product(r, r));
    return [
      this.metric.reduce((sum, g, at) => sum + f(g) * product(Math.floor(at / q), at % q), 0),
    ];
  }
}
