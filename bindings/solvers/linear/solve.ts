import { DDPanel } from "../../core/dd-panel.js";
import { FINEST_TOLERANCE, LAST_DIGITS, PROMISE } from "../../core/error-model.js";
import { NumericalError } from "../../core/errors.js";
import { checkDenseTerms } from "../../core/limits.js";
import { norm } from "../../core/numbers.js";
import { scopedSteps } from "../../core/workspace.js";
import type { Design } from "../../design/design.js";
import type { Task } from "../../passes/pass.js";
import { fitConstrained, solveConstrained } from "../constrained/solve.js";
import { factorError } from "./accuracy.js";
import { DenseSystem } from "./dense-system.js";
import { resolve } from "./exact-residuals.js";
import { explain } from "./explained.js";
import { formulate } from "./formulation.js";
import { firstIterate, type Iterate, relativeError } from "./iterate.js";
import { NullSpace } from "./minimum-norm.js";
import type { Problem } from "./problem.js";
import { type Access, isSmall, reduce } from "./reduce.js";
import {
  choleskyRefusal,
  densified,
  finalPreconditioner,
  inCallersOrder,
  isConstrained,
  isDense,
  type Reduction,
  type SparseReduction,
  type Strategy,
} from "./reduction.js";
import { refine } from "./refine.js";
import { report } from "./report.js";
import { inputError } from "./rounded-input.js";
import { moveToRowSpace } from "./row-space.js";
import type { Solution } from "./solution.js";
import { checkSolvable, SIX_DIGITS } from "./solvable.js";
import { SparseSystem } from "./sparse-system.js";
import { mustMove } from "./sparse-terms.js";
import { withErrors } from "./standard-errors.js";
import type { System } from "./system.js";
import { fitWide, isWide } from "./wide.js";

/** For `SIX_DIGITS`, a term smaller than this share of y is compared with that share. */
const MINOR_TERM = 1e-3;

/** Refinement that fails although every column is this far from the others has another cause. */
const CLEARLY_INDEPENDENT = 1e-6;

/** How much more its terms may cancel than they did, once the shortest solution is chosen. */
const MAX_SWELLING = 1e7;

/** Up to this many, refining the null vectors costs no more than doing without them. */
const FEW_NULL_VECTORS = 8;

/** The whole of a fit to rows that can be read as often as needed. */
export function fitRows(
  design: Design,
  rows: number,
  strategy: Strategy,
  access?: Access,
): Task<Solution> {
  const fit = isConstrained(design, strategy) ? fitConstrained : fitClassical;
  return (
    strategy.criterion?.solve(design, rows, strategy) ??
    strategy.penalty?.fit(design, rows, strategy, access) ??
    thenErrors(fit(design, rows, strategy, access), strategy)
  );
}

/** From a reduction to the answer. It asks for no pass unless the data are `readable`. */
export function solve(reduction: Reduction, strategy: Strategy, readable: boolean): Task<Solution> {
  // A criterion comes here only for the covariance of an estimate that it has found itself.
  const constrained =
    !strategy.criterion && isConstrained(reduction.preconditioner.design, strategy);
  const solver = constrained ? solveConstrained : solveClassical;
  return (
    strategy.penalty?.solve(reduction, strategy, readable) ??
    thenErrors(solver(reduction, strategy, readable), strategy)
  );
}

function* thenErrors(classical: Task<Solution>, { estimator }: Strategy): Task<Solution> {
  return yield* scopedSteps(withErrors(yield* classical, estimator));
}

/** `fitRows` with the classical standard errors, whatever the strategy asks for. */
export function* fitClassical(
  design: Design,
  rows: number,
  strategy: Strategy,
  access?: Access,
): Task<Solution> {
  const wide = isWide(design, rows, strategy) && (yield* fitWide(design, strategy));
  return (
    wide || (yield* solveClassical(yield* reduce(design, rows, strategy, access), strategy, true))
  );
}

function solveClassical(
  reduction: Reduction,
  strategy: Strategy,
  readable: boolean,
): Task<Solution> {
  const ordered = inCallersOrder(reduction, strategy.rankTolerance);
  const data = { ...ordered, preconditioner: finalPreconditioner(ordered) };
  if (!mustMove(data, strategy)) return scopedSteps(solveRanked(data, strategy, readable));
  const { design } = data.preconditioner;
  const cause =
    strategy.rankDeficient === "drop"
      ? "a higher power of an x far from zero is not. Centre x, or remove the dependent term"
      : "the shortest solution is wanted";
  checkDenseTerms(design.unknowns, "", ` where some are dependent and ${cause}`);
  return solveClassical(densified(reduction, strategy), strategy, readable);
}

/**
 * Refinement fails only if some column is dependent as far as double precision can tell, whatever
 * the tolerance said. Then that column is dropped too, and the solve repeated.
 */
function* solveRanked(data: Reduction, strategy: Strategy, readable: boolean): Task<Solution> {
  const problem = formulate(data, strategy);
  for (let reduction = problem.reduction(); ;) {
    checkSolvable(reduction, strategy);
    const solution =
      (readable && (yield* scopedSteps(attemptInRowSpace(problem, reduction, strategy)))) ||
      (yield* scopedSteps(attempt(problem, reduction, strategy, readable)));
    if (solution) return solution;
    const { rank, preconditioner } = reduction;
    if (strategy.method === "cholesky") throw choleskyRefusal(preconditioner.design, rank.weakest);
    if (!(rank.margin < CLEARLY_INDEPENDENT)) {
      throw new NumericalError(
        "refinement does not converge, as if the data changed between passes. " +
          "A basis must give the same values each time it is called for a row.",
      );
    }
    reduction = problem.reduction(Math.max(2 * rank.margin, FINEST_TOLERANCE));
  }
}

/** Returns null if the result cannot be vouched for. */
function* attempt(
  problem: Problem,
  reduction: Reduction,
  strategy: Strategy,
  readable: boolean,
): Task<Solution | null> {
  const dense = isDense(reduction) && new DenseSystem(problem, reduction);
  const system = dense || new SparseSystem(problem, reduction as SparseReduction);
  const { aliased } = reduction.rank;
  const shortest = aliased.length > 0 && problem.shortest;
  // A dropped working column does not always mean a dropped term, and then the solution must move.
  const moves = dense && (shortest || system.conversion.reaches(aliased));

  const candidate = yield* bestCandidate(system, strategy, readable, moves);
  if (!candidate) return null;
  const { iterate, known, refined } = candidate;
  const { explained, constants } = explain(system, iterate.x);
  // A dependence holds only to rounding, so moving along it spoils the fitted values. That is the price
  // of the shortest solution. But dropping a term only changes how the same fit is reported,
  // unless absorbed effects must make up for the move.
  const unmoved = moves &&
    !shortest &&
    !reduction.preconditioner.effects && {
      working: system.working(iterate.x),
      hatFactor: dense.inverse.save(),
    };
  const chosen = moves ? choose(dense, candidate) : null;
  const reported = { ...iterate, ...chosen };
  const errorEstimate = Math.max(
    inputError(system, iterate, known),
    relativeError(system, chosen ? reported : known, reported.errors),
  );
  const dropped = shortest ? [] : aliased;
  const findings = { explained, constants, refined, dropped, errorEstimate };
  const solution = report(system, reported, findings);
  return unmoved ? { ...solution, ...unmoved } : solution;
}

/** The same for the shortest solution, where there are too many null vectors to refine each one. */
function* attemptInRowSpace(
  problem: Problem,
  reduction: Reduction,
  strategy: Strategy,
): Task<Solution | null> {
  const { preconditioner, counts, rank } = reduction;
  const suits =
    rank.aliased.length > FEW_NULL_VECTORS &&
    problem.shortest &&
    problem.lambda === 0 &&
    strategy.refine === "auto" &&
    counts.singular === 0 &&
    !isSmall(preconditioner.design, counts.observations);
  if (!suits || !isDense(reduction)) return null;
  const system = new DenseSystem(problem, reduction);
  const iterate = yield* refine(system, firstIterate(system, false), true);
  if (!iterate) return null;
  const explanation = explain(system, iterate.x);
  const moved = yield* moveToRowSpace(system, iterate);
  if (moved > PROMISE) return null;
  const errorEstimate = Math.max(
    moved,
    inputError(system, iterate, iterate),
    relativeError(system, iterate),
  );
  if (!(errorEstimate <= PROMISE)) return null;
  return report(system, iterate, { ...explanation, refined: true, dropped: [], errorEstimate });
}

interface Candidate {
  readonly iterate: Iterate;
  /** The same or a better one, which tells how large the coefficients really are. */
  readonly known: Iterate;
  readonly refined: boolean;
}

/** The factor's own solution, checked against the data or refined as the strategy and the errors demand. */
function* bestCandidate(
  system: System,
  strategy: Strategy,
  readable: boolean,
  withNullVectors: boolean,
): Task<Candidate | null> {
  const { preconditioner, counts } = system.reduction;
  const first = firstIterate(system, withNullVectors);
  const acceptable = ({ errors }: Iterate, known: Iterate): boolean =>
    strategy.method !== "cholesky" ||
    relativeError(system, known, errors, MINOR_TERM) <= SIX_DIGITS;

  // Rounding the factor of a block disturbs its weights by as much as its smallest pivot is small.
  const growth = 1 / counts.smallestPivot;
  const predicted = {
    ...first,
    errors: first.errors.map((error) => error * growth),
    squareErrors: first.squareErrors.map((error) => error * growth),
  };
  const unchecked = { iterate: predicted, known: predicted, refined: false };
  if (!readable) return acceptable(first, first) ? unchecked : null;

  const squaresHold =
    counts.singular === 0 &&
    first.squares.every((sum, k) => predicted.squareErrors[k] <= PROMISE * sum);
  const small = isSmall(preconditioner.design, counts.observations);
  const refined =
    strategy.refine === "auto"
      ? small || withNullVectors || !squaresHold || !(relativeError(system, predicted) <= PROMISE)
      : strategy.refine;
  if (!refined && squaresHold && acceptable(predicted, predicted)) return unchecked;

  const toLastDigits = refined && (small || strategy.refine === true);
  const { sensitivities } = system;
  const better = yield* refine(system, first, toLastDigits);
  if (!better) return null;
  const best = yield* resolve(system, better, toLastDigits ? LAST_DIGITS : PROMISE);
  if (refined)
    return acceptable(best, best) ? { iterate: best, known: best, refined: !best.rough } : null;

  // Without refinement only the coefficients stay as they are: what is said of them must still be true.
  // None of them has vanished, so none is pinned.
  system.sensitivities = sensitivities;
  const errors = better.errors.map((error, v) => error + distance(system, first.x, better.x, v));
  const iterate = { ...first, squares: best.squares, errors };
  const known = withNullVectors ? iterate : best;
  return acceptable(iterate, known) ? { iterate, known, refined } : null;
}

/** How far apart two solutions for response v are in their fitted values. */
function distance(system: System, a: DDPanel, b: DDPanel, v: number): number {
  const difference = DDPanel.allocate(1, a.high.length);
  difference.copy(0, a, v);
  difference.add(0, -1, b, v);
  return norm(system.fitted(difference, 0)) * (1 + factorError(system.reduction));
}

/** Moves to the shortest solution, or else to the one without the dependent terms. */
function choose(
  system: DenseSystem,
  { iterate, refined }: Candidate,
): Pick<Iterate, "errors" | "terms" | "shareErrors"> {
  const { x, squares } = iterate;
  const { rank } = system.reduction;
  const { shortest } = system.problem;
  const space = new NullSpace(system, iterate, refined);
  for (const columns of new Set([system.inverse, system.covariance]))
    space.minimiseDirections(columns);
  // The span of the kept terms leans this far from that of the kept working columns, and so meets the residual.
  const lean = space.drift;
  const [terms, shareErrors]: Float64Array[][] = [[], []];
  const errors = iterate.errors.map((error, v) => {
    const residual = system.residual(squares, v);
    const size = (): number => system.size(x, v, residual + system.centreOf(v));
    const before = size();
    space.drift = 0;
    const left = space.minimise(x, v);
    const moved = (error + space.drift + lean * residual) / Math.max(1 - lean, 0);
    if (shortest && !(left <= SIX_DIGITS && size() <= MAX_SWELLING * before)) {
      throw new NumericalError(
        "the terms differ so much in size that the shortest solution cannot be told to 6 digits. " +
          'Centre and scale x, or use rankDeficient "drop".',
        rank.aliased[0],
      );
    }
    terms[v] = space.coefficients(x, v);
    if (shortest) shareErrors[v] = space.termErrors();
    return moved;
  });
  system.measureFactors(shortest ? [] : rank.aliased, space.termFactor(system.covariance));
  return { errors, terms, shareErrors };
}
