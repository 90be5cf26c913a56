import { PROMISE, UPDATE_ERROR } from "../core/error-model.js";
import { count } from "../core/errors.js";
import { norm, timesPowerOfTwo } from "../core/numbers.js";
import type { RowCounts } from "../design/counts.js";
import { SumsOfSquares } from "../design/sums-of-squares.js";
import type { Influence } from "../passes/influence.js";
import type { Moments } from "../passes/moments.js";
import type { Solution } from "../solvers/linear/solution.js";

/** A column may hold the rounding errors of a longer one, so it is taken to be at least this share as long. */
const SHORTEST = 1e-3;

/**
 * Refuses data other than a fit's own. A fit keeps no rows, so it compares what least squares can
 * see of them: their counts, their moments and their residuals.
 */
export function checkSameData(solution: Solution, counts: RowCounts, given: Influence): void {
  const difference =
    compareCounts(solution, counts) ??
    compareMoments(solution, given) ??
    compareResiduals(solution, given);
  if (difference !== null) throw otherData(difference);
}

export function otherData(difference: string): RangeError {
  return new RangeError(
    `diagnose() needs the rows and the weights or weightBlocks that were fitted. ${difference}.`,
  );
}

export function compareCounts({ counts }: Solution, given: RowCounts): string | null {
  const describe = ({ observations, omitted, weightSum }: RowCounts): string =>
    `${count(observations, "observation")}, ${omitted} omitted, and weights that sum to ${weightSum}`;
  const near = (a: number, b: number, size: number): boolean =>
    a === b || Math.abs(a - b) <= 1e-9 * size;
  const same =
    given.observations === counts.observations &&
    near(given.weightSum, counts.weightSum, counts.weightSum) &&
    near(
      given.logDeterminant,
      counts.logDeterminant,
      Math.abs(counts.logDeterminant) + counts.dimensions,
    );
  return same ? null : `The fit had ${describe(counts)}; these data have ${describe(given)}`;
}

function compareMoments(solution: Solution, given: Moments): string | null {
  const { moments, preconditioner, counts } = solution;
  if (!moments) return null;
  const { design } = preconditioner;
  const m = design.unknowns;
  const longest = Math.sqrt(moments.squares.subarray(0, m).reduce((a, b) => Math.max(a, b)));
  const lengths = moments.squares.map(
    (square, j) =>
      Math.sqrt(Math.abs(square)) + SHORTEST * (j < m ? longest : sizeOf(solution, given, j - m)),
  );
  const differ = (a: number, b: number, i: number, j: number): boolean =>
    !(Math.abs(a - b) <= (PROMISE / counts.smallestPivot) * lengths[i] * lengths[j]);

  const { squares, products } = given;
  const column = squares.findIndex((square, j) => differ(square, moments.squares[j], j, j));
  if (column >= 0) {
    const what = column < m ? `x gives other values for ${design.describe(column)}` : "y differs";
    return counts.weighted || counts.blocked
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
function compareResiduals(solution: Solution, given: Influence): string | null {
  const { counts, degreesOfFreedom, preconditioner } = solution;
  // The factor of a singular block stands for it only to within its slack.
  if (degreesOfFreedom === 0 || counts.singular > 0) return null;
  const rounding = (4 * UPDATE_ERROR) / counts.smallestPivot;
  const sumsOfSquares = new SumsOfSquares(preconditioner);
  const sizes = sumsOfSquares.bound(
    Array.from(
      { length: preconditioner.design.responses },
      (_, v) => sizeOf(solution, given, v) ** 2,
    ),
  );
  const differs = given.residualSquares.some((sum, k) => {
    const s = timesPowerOfTwo(solution.residualStandardDeviation[k], -sumsOfSquares.exponents[k]);
    const [expected, size] = [s * Math.sqrt(degreesOfFreedom), Math.sqrt(sizes[k])];
    // Cholesky's method may have found the sum by subtraction, which leaves half the digits of its root.
    const subtracted = solution.method === "cholesky" && !solution.refined;
    const error =
      (PROMISE + (rounding * (solution.conditionNumber || 1)) ** 2) * expected +
      (subtracted ? Math.min(Math.sqrt(rounding), (rounding * size) / expected) : rounding) * size +
      16 * (solution.rounding ?? 0);
    return Math.abs(Math.sqrt(sum) - expected) > error;
  });
  return differs ? "But these data leave other residuals, so x, y or the weights differ" : null;
}

/** The size of the terms that cancel in a residual, with what centring took from y. */
function sizeOf({ preconditioner, working }: Solution, given: Moments, response: number): number {
  const m = preconditioner.design.unknowns;
  const lengthOf = (j: number): number => Math.sqrt(given.squares[j]);
  return (
    lengthOf(m + response) +
    norm(working.slice(response * m, (response + 1) * m).map((x, i) => x * lengthOf(i))) +
    norm(
      preconditioner.offsetsOf(response).map(({ constant, offset }) => offset * lengthOf(constant)),
    )
  );
}
