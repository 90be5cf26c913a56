import { count } from "../errors.js";
import type { Census } from "../model/census.js";
import { norm, timesPowerOfTwo } from "../numbers.js";
import { FOLD_ERROR, PROMISE } from "../solve/accuracy.js";
import { addMoments, type Moments, zeroMoments } from "../solve/moments.js";
import { Pool } from "../model/pool.js";
import type { Solution } from "../solve/report.js";
import type { Panel } from "../wasm/panel.js";
import { kernels } from "../wasm/workspace.js";

/** A column may hold the rounding errors of a longer one, so it is taken to be at least this share as long. */
const SHORTEST = 1e-3;

/**
 * Refuses data other than a fit's own. A fit keeps no rows, so it compares what least squares can
 * see of them: their counts, their moments and their residuals.
 */
export class SameData {
  private readonly moments: Moments;
  private readonly pool: Pool;
  private readonly squares: number[];

  constructor(private readonly solution: Solution) {
    this.moments = zeroMoments(solution.frame.model);
    this.pool = new Pool(solution.frame);
    this.squares = this.pool.exponents.map(() => 0);
  }

  /** Takes in whitened rows [F Y]. */
  addRows(rows: number, panel: Panel): void {
    addMoments(this.moments, rows, panel, this.solution.frame.model.unknowns);
  }

  /** Takes in their residuals, a column for each response. */
  addResiduals(rows: number, residuals: Panel): void {
    this.pool
      .squares((a, b) => kernels.dot(rows, residuals.address(a), residuals.address(b)))
      .forEach((sum, k) => (this.squares[k] += sum));
  }

  check(census: Census): void {
    const difference =
      this.compareCounts(census) ?? this.compareMoments() ?? this.compareResiduals();
    if (difference === null) return;
    throw new RangeError(
      `diagnose() needs the rows and the weights or weightBlocks that were fitted. ${difference}.`,
    );
  }

  private compareCounts(given: Census): string | null {
    const { census } = this.solution;
    const describe = ({ observations, omitted, weightSum }: Census): string =>
      `${count(observations, "observation")}, ${omitted} omitted, and weights that sum to ${weightSum}`;
    const near = (a: number, b: number, size: number): boolean =>
      a === b || Math.abs(a - b) <= 1e-9 * size;
    const same =
      given.observations === census.observations &&
      given.omitted === census.omitted &&
      near(given.weightSum, census.weightSum, census.weightSum) &&
      near(
        given.logDeterminant,
        census.logDeterminant,
        Math.abs(census.logDeterminant) + census.dimensions,
      );
    return same ? null : `The fit had ${describe(census)}; these data have ${describe(given)}`;
  }

  private compareMoments(): string | null {
    const { moments, frame, census } = this.solution;
    if (!moments) return null;
    const { model } = frame;
    const m = model.unknowns;
    const longest = Math.sqrt(Math.max(...moments.squares.subarray(0, m)));
    const lengths = moments.squares.map(
      (square, j) =>
        Math.sqrt(Math.abs(square)) + SHORTEST * (j < m ? longest : this.sizeOf(j - m)),
    );
    const differ = (a: number, b: number, i: number, j: number): boolean =>
      !(Math.abs(a - b) <= (PROMISE / census.smallestPivot) * lengths[i] * lengths[j]);

    const { squares, products } = this.moments;
    const column = squares.findIndex((square, j) => differ(square, moments.squares[j], j, j));
    if (column >= 0) {
      const what = column < m ? `x gives other values for ${model.describe(column)}` : "y differs";
      return census.weighted || census.blocked
        ? `Either the weights differ, or ${what}`
        : `But ${what}`;
    }
    return products.some((sum, at) =>
      differ(sum, moments.products[at], at % m, m + Math.floor(at / m)),
    )
      ? "But x, y or the weights differ, or are not in the same order as one another"
      : null;
  }

  /** The finer test where the fit is nearly exact. */
  private compareResiduals(): string | null {
    const { solution, pool } = this;
    const { census, degreesOfFreedom, frame } = solution;
    // The factor of a singular block stands for it only to within its slack.
    if (degreesOfFreedom === 0 || census.singular > 0) return null;
    const rounding = (4 * FOLD_ERROR) / census.smallestPivot;
    const sizes = pool.bound(
      Array.from({ length: frame.model.responses }, (_, v) => this.sizeOf(v) ** 2),
    );
    const differs = this.squares.some((sum, k) => {
      const s = timesPowerOfTwo(solution.residualStandardDeviation[k], -pool.exponents[k]);
      const [expected, size] = [s * Math.sqrt(degreesOfFreedom), Math.sqrt(sizes[k])];
      // Cholesky's method may have found the sum by subtraction, which leaves half the digits of its root.
      const subtracted = solution.method === "cholesky" && !solution.refined;
      const error =
        (PROMISE + (rounding * (solution.conditionNumber || 1)) ** 2) * expected +
        (subtracted ? Math.min(Math.sqrt(rounding), (rounding * size) / expected) : rounding) *
          size;
      return Math.abs(Math.sqrt(sum) - expected) > error;
    });
    return differs ? "But these data leave other residuals, so x, y or the weights differ" : null;
  }

  /** The size of the terms that cancel in a residual, with what centring took from y. */
  private sizeOf(response: number): number {
    const { frame, working } = this.solution;
    const m = frame.model.unknowns;
    const lengthOf = (j: number): number => Math.sqrt(this.moments.squares[j]);
    return (
      lengthOf(m + response) +
      norm(working.slice(response * m, (response + 1) * m).map((x, i) => x * lengthOf(i))) +
      norm(frame.offsetsOf(response).map(({ constant, offset }) => offset * lengthOf(constant)))
    );
  }
}
