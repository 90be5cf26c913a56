import { NumericalError } from "../errors.js";
import type { Model } from "../model/model.js";
import { scopedSteps } from "../wasm/workspace.js";
import { factorError, PROMISE } from "./accuracy.js";
import { decideRank } from "./factor.js";
import { aliasedNorm, NullSpace, reportedNorm } from "./nullspace.js";
import { isSmall, reduce } from "./reduce.js";
import { choleskyRefusal, type Reduction, type Strategy } from "./reduction.js";
import { refine } from "./refine.js";
import { explainedSquares, report, type Solution } from "./report.js";
import { type Iterate, System } from "./system.js";
import type { Task } from "./task.js";

/** What a forced Cholesky solve must deliver. */
const SIX_DIGITS = 1e-6;

/** Refinement that fails although every column is this far from the others has another cause. */
const CLEARLY_INDEPENDENT = 1e-6;

/** The whole of a fit to rows that can be read as often as needed. */
export function* fitRows(model: Model, rows: number, strategy: Strategy): Task<Solution> {
  return yield* solve(yield* reduce(model, rows, strategy), strategy, true);
}

/**
 * From a reduction to the answer. It asks for no pass unless the data are `readable`.
 *
 * Refinement fails only if some column is dependent as far as double precision can tell, whatever
 * the tolerance said. Then that column is dropped too.
 */
export function* solve(
  reduction: Reduction,
  strategy: Strategy,
  readable: boolean,
): Task<Solution> {
  const { frame, factor, triangle, census, method } = reduction;
  const { model } = frame;
  if (strategy.rankDeficient === "error" && factor.aliased.length > 0) {
    const [column] = factor.aliased;
    throw new NumericalError(
      `${model.describe(column)} is zero or a combination of earlier columns. ` +
        'Remove it, or use rankDeficient "drop" or "minimum-norm".',
      column,
    );
  }
  // The error estimate has a margin of about 4, which is no reason to refuse.
  const allowed = strategy.refine === false ? 4 * SIX_DIGITS : 0.1;
  if (method === "cholesky" && !(factorError(reduction) <= allowed)) {
    throw choleskyRefusal(model, factor.weakest);
  }

  const solution = yield* scopedSteps(attempt(reduction, strategy, readable));
  if (solution) return solution;
  if (strategy.method === "cholesky") throw choleskyRefusal(model, factor.weakest);
  if (!(factor.margin < CLEARLY_INDEPENDENT)) {
    throw new NumericalError(
      "refinement does not converge, as if the data changed between passes. " +
        "A basis must give the same values each time it is called for a row.",
    );
  }
  const tolerance = Math.max(2 * factor.margin, 1e-15);
  const stricter = decideRank(triangle, frame, tolerance, census.dimensions);
  return yield* solve({ ...reduction, factor: stricter }, strategy, readable);
}

/** Returns null if the result cannot be vouched for. */
function* attempt(
  reduction: Reduction,
  strategy: Strategy,
  readable: boolean,
): Task<Solution | null> {
  const system = new System(reduction);
  const { frame, factor, census } = reduction;
  const { model } = frame;
  const shortest = strategy.rankDeficient === "minimum-norm" && factor.aliased.length > 0;
  const unsettled = shortest || system.conversion.reaches(factor.aliased);

  // Rounding the factor of a block disturbs its weights by as much as its smallest pivot is small.
  const first = system.firstIterate(unsettled);
  const growth = 1 / census.smallestPivot;
  let iterate: Iterate = { ...first, errors: first.errors.map((error) => error * growth) };
  const squaresHold =
    census.singular === 0 &&
    first.squares.every((sum, k) => first.squareErrors[k] * growth <= PROMISE * sum);
  const refined =
    readable &&
    (strategy.refine === "auto"
      ? isSmall(model, census.observations) ||
        unsettled ||
        !squaresHold ||
        !(system.relativeError(iterate, PROMISE) <= PROMISE)
      : strategy.refine);

  // Without refinement only the coefficients stay as they are: what is said of them must still be true.
  const short = (candidate: Iterate): boolean =>
    strategy.method === "cholesky" && !(system.relativeError(candidate, 1e-3) <= SIX_DIGITS);
  if (readable && (refined || !squaresHold || short(iterate))) {
    const better = yield* refine(system, first.x);
    if (!better) return null;
    iterate = refined
      ? better
      : { ...first, squares: better.squares, errors: better.initialErrors };
  }
  if (short(readable ? iterate : first)) return null;

  const explained = explainedSquares(system, iterate.x);
  if (unsettled) {
    const weights = shortest ? reportedNorm(system) : aliasedNorm(system);
    const space = new NullSpace(
      system,
      iterate.x.slice(model.responses),
      iterate.remainders,
      weights,
    );
    for (let response = 0; response < model.responses; response++)
      space.settle(iterate.x, response);
    space.settleDirections(system.covariance);
    system.deviations = system.conversion.dispersion(system.covariance).deviations;
    if (!shortest) for (const k of factor.aliased) system.deviations[k] = 0;
  }
  return report(system, iterate, { explained, refined, dropped: shortest ? [] : factor.aliased });
}
