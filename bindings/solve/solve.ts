import { NumericalError } from "../errors.js";

import type { Model } from "../model/model.js";
import { tabulate } from "../numbers.js";
import { scopedSteps } from "../wasm/workspace.js";
import { factorError, FOLD_ERROR, PROMISE } from "./accuracy.js";
import { decideRank, type RankRule } from "./factor.js";
import { chooseRidge } from "./gcv.js";
import { scaledNullVectors } from "./null-vectors.js";
import { aliasedNorm, NullSpace, reportedNorm } from "./nullspace.js";
import { overwhelmed, Penalty } from "./penalty.js";
import { isSmall, reduce } from "./reduce.js";
import {
  choleskyRefusal,
  inCallersOrder,
  type Reduction,
  settle,
  type Strategy,
} from "./reduction.js";
import { refine } from "./refine.js";
import { explain, report, type Solution } from "./report.js";
import { resolve } from "./resolve.js";
import { inputError } from "./rounded-input.js";
import { type Iterate, System } from "./system.js";
import type { Task } from "../passes/pass.js";

/** What a forced Cholesky solve must deliver, and the shortest of several solutions too. */
const SIX_DIGITS = 1e-6;

/** The relative error of a fit that is refined to the last digits. */
const LAST_DIGITS = 1e-15;

/** For those six digits, a term smaller than this share of y is compared with that share. */
const MINOR_TERM = 1e-3;

/** The slowest rate of refinement that is worth starting from a Cholesky factor. */
const SLOWEST_RATE = 0.1;

/** Refinement that fails although every column is this far from the others has another cause. */
const CLEARLY_INDEPENDENT = 1e-6;

/** The finest rank tolerance that a factor in double precision can honour. */
const FINEST_TOLERANCE = 1e-15;

/** How much more its terms may cancel than they did, once the shortest solution is chosen. */
const MAX_SWELLING = 1e7;

/** The whole of a fit to rows that can be read as often as needed. */
export function* fitRows(model: Model, rows: number, strategy: Strategy): Task<Solution> {
  return yield* solve(yield* reduce(model, rows, strategy), strategy, true);
}

/** From a reduction to the answer. It asks for no pass unless the data are `readable`. */
export function solve(reduction: Reduction, strategy: Strategy, readable: boolean): Task<Solution> {
  const ordered = inCallersOrder(reduction, strategy.rankTolerance);
  return scopedSteps(solveSettled({ ...ordered, frame: settle(ordered) }, strategy, readable));
}

/**
 * Refinement fails only if some column is dependent as far as double precision can tell, whatever
 * the tolerance said. Then that column is dropped too, and the solve repeated.
 */
function* solveSettled(data: Reduction, strategy: Strategy, readable: boolean): Task<Solution> {
  const { frame, census } = data;
  const lambda = strategy.ridge === "gcv" ? chooseRidge(data) : strategy.ridge;
  const penalty = lambda > 0 ? new Penalty(lambda, data) : null;
  // A penalised problem has one solution however its columns were rounded.
  const rule: Omit<RankRule, "tolerance"> = penalty
    ? { frame: null, maxRank: Infinity }
    : { frame, maxRank: census.dimensions };
  const triangle = penalty?.augment() ?? data.triangle;
  let factor = penalty ? decideRank(triangle, { ...rule, tolerance: FOLD_ERROR }) : data.factor;

  for (;;) {
    const reduction = { ...data, triangle, factor };
    checkSolvable(reduction, strategy, penalty);
    const solution = yield* scopedSteps(attempt(reduction, penalty, strategy, readable));
    if (solution) return solution;
    if (strategy.method === "cholesky") throw choleskyRefusal(frame.model, factor.weakest);
    if (!(factor.margin < CLEARLY_INDEPENDENT)) {
      throw new NumericalError(
        "refinement does not converge, as if the data changed between passes. " +
          "A basis must give the same values each time it is called for a row.",
      );
    }
    factor = decideRank(triangle, {
      ...rule,
      tolerance: Math.max(2 * factor.margin, FINEST_TOLERANCE),
    });
  }
}

function checkSolvable(reduction: Reduction, strategy: Strategy, penalty: Penalty | null): void {
  const {
    frame: { model },
    factor,
    method,
  } = reduction;
  const lost = factor.aliased.find((k) => penalty?.data.factor.aliased.includes(k) === false);
  if (lost !== undefined) throw overwhelmed(model.describe(lost), lost);
  if (strategy.rankDeficient === "error" && factor.aliased.length > 0) {
    const [column] = factor.aliased;
    throw new NumericalError(
      `${model.describe(column)} is zero or a combination of earlier columns. ` +
        'Remove it, or use rankDeficient "drop" or "minimum-norm".',
      column,
    );
  }
  // The error estimate has a margin of about 4, which is no reason to refuse.
  const allowed = strategy.refine === false ? 4 * SIX_DIGITS : SLOWEST_RATE;
  if (method === "cholesky" && !(factorError(reduction) <= allowed))
    throw choleskyRefusal(model, factor.weakest);
}

/** Returns null if the result cannot be vouched for. */
function* attempt(
  reduction: Reduction,
  penalty: Penalty | null,
  strategy: Strategy,
  readable: boolean,
): Task<Solution | null> {
  const system = new System(reduction, penalty);
  const { aliased } = reduction.factor;
  const shortest =
    aliased.length > 0 && (strategy.rankDeficient === "minimum-norm" || penalty !== null);
  // A dropped working column does not always mean a dropped term, and then the solution must move.
  const moves = shortest || system.conversion.reaches(aliased);

  const iterate = yield* bestIterate(system, strategy, readable, moves);
  if (!iterate) return null;
  const { explained, constants } = explain(system, iterate.x);
  // A dependence holds only to rounding, so moving along it spoils the fitted values. That is the price
  // of the shortest solution. But dropping a term only changes how the same fit is reported.
  const unmoved = moves &&
    !shortest && {
      working: iterate.x.high.slice(0, reduction.frame.model.responses).save(),
      hatFactor: system.inverse.save(),
    };
  const chosen = moves ? choose(system, iterate, shortest) : null;
  const solution = report(system, chosen ? { ...iterate, terms: chosen.terms } : iterate, {
    explained,
    constants,
    refined: iterate.refined,
    dropped: shortest ? [] : aliased,
    doubt: Math.max(chosen?.doubt ?? 0, inputError(system, iterate)),
    // The shortest and the penalised solution are chosen on purpose, and so are their predictions.
    nullVectors:
      shortest || strategy.ridge !== 0 ? new Float64Array() : scaledNullVectors(reduction),
  });
  return unmoved ? { ...solution, ...unmoved } : solution;
}

type Outcome = Iterate & { readonly refined: boolean };

/** The triangle's own solution, checked against the data or refined as the strategy and the errors demand. */
function* bestIterate(
  system: System,
  strategy: Strategy,
  readable: boolean,
  withRelations: boolean,
): Task<Outcome | null> {
  const { frame, census } = system.reduction;
  const first = system.firstIterate(withRelations);
  const unacceptable = (iterate: Iterate): boolean =>
    strategy.method === "cholesky" && !(system.relativeError(iterate, MINOR_TERM) <= SIX_DIGITS);

  // Rounding the factor of a block disturbs its weights by as much as its smallest pivot is small.
  const growth = 1 / census.smallestPivot;
  const predicted = {
    ...first,
    errors: first.errors.map((error) => error * growth),
    squareErrors: first.squareErrors.map((error) => error * growth),
    refined: false,
  };
  if (!readable) return unacceptable(first) ? null : predicted;

  const squaresHold =
    census.singular === 0 &&
    first.squares.every((sum, k) => predicted.squareErrors[k] <= PROMISE * sum);
  const small = isSmall(frame.model, census.observations);
  const refined =
    strategy.refine === "auto"
      ? small || withRelations || !squaresHold || !(system.relativeError(predicted) <= PROMISE)
      : strategy.refine;
  if (!refined && squaresHold && !unacceptable(predicted)) return predicted;

  const better = yield* refine(system, first.x);
  if (!better) return null;
  const toLastDigits = refined && (small || strategy.refine === true);
  const best = yield* resolve(system, better, toLastDigits ? LAST_DIGITS : PROMISE);
  // Without refinement only the coefficients stay as they are: what is said of them must still be true.
  const iterate = refined
    ? { ...best, refined }
    : {
        ...first,
        squares: best.squares,
        errors: better.errors.map((error, v) => error + system.distance(first.x, better.x, v)),
        exact: best.exact,
        reference: withRelations ? undefined : best,
        refined,
      };
  return unacceptable(iterate) ? null : iterate;
}

/** Moves to the shortest solution, or else to the one without the dependent terms. `doubt` is its relative error. */
function choose(
  system: System,
  iterate: Outcome,
  shortest: boolean,
): { doubt: number; terms: Float64Array[] } {
  const { x, squares } = iterate;
  const { frame, factor } = system.reduction;
  const space = new NullSpace(
    system,
    iterate,
    iterate.refined,
    shortest ? reportedNorm(system) : aliasedNorm(system),
  );
  const doubts = tabulate(frame.model.responses, (v) => {
    const size = (): number => system.size(x, v, system.residual(squares, v) + system.centreOf(v));
    const before = size();
    const doubt = space.settle(x, v);
    return size() <= MAX_SWELLING * before ? doubt : Infinity;
  });
  for (const columns of new Set([system.inverse, system.covariance]))
    space.settleDirections(columns);
  system.measureFactors(shortest ? [] : factor.aliased);

  const doubt = shortest ? doubts.reduce((most, doubt) => Math.max(most, doubt)) : 0;
  if (doubt <= SIX_DIGITS) return { doubt, terms: doubts.map((_, v) => space.coefficients(x, v)) };
  throw new NumericalError(
    "the terms differ so much in size that the shortest solution cannot be told to 6 digits. " +
      'Centre and scale x, or use rankDeficient "drop".',
    factor.aliased[0],
  );
}
