// Chooses how to reduce data that can be read more than once.

import { PROMISE } from "../../core/error-model.js";
import type { Design } from "../../design/design.js";
import { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import type { Method } from "../../linalg/factor.js";
import { makeFactor } from "../../linalg/make-factor.js";
import type { SparseGram } from "../../linalg/sparse/gram.js";
import { factorPass, type Feeding } from "../../passes/factor.js";
import { ask, type Task } from "../../passes/pass.js";
import type { Reading, Span } from "../../passes/tiles/reader.js";
import { factorError } from "./accuracy.js";
import {
  guessFrom,
  isCentred,
  isForetold,
  isInRange,
  isMisled,
  isPromising,
  isTelling,
} from "./pilot.js";
import {
  type DenseReduction,
  finalPreconditioner,
  finalReduction,
  inCallersOrder,
  isDense,
  type Reduced,
  type Reduction,
  type Strategy,
  tryReduction,
} from "./reduction.js";
import { firstFault, gatherStatistics, learn, sample } from "./sampling.js";
import { mustMove } from "./sparse-terms.js";

export interface Access {
  /** Whether a sample of the rows costs less than a pass over them all. It does not if they must be parsed. */
  readonly sampling: boolean;
}

/** How a pilot says that all the rows should be reduced, and what their reduction must then show. */
interface Plan {
  readonly first: Method;
  readonly guess: Float64Array | null;
  readonly test: (reduction: Reduction) => boolean;
}

const PLAIN: Plan = { first: "cholesky", guess: null, test: isEasy };

/** Whether a design has so few entries that the most careful treatment costs next to nothing. */
export function isSmall(design: Design, rows: number): boolean {
  return rows * design.unknowns * design.equations.length <= 10_000;
}

/**
 * Easy data are read once. A pilot fit to a sample supplies their preconditioner and a rough solution, and
 * the resulting factor shows whether the sample could be trusted. Hard data show themselves in the
 * pilot, and go straight to Householder's method. If the sample cannot be trusted, the statistics of all
 * the rows come first. So they do for many rows that cannot be sampled, since a failed attempt would
 * cost more than Cholesky's method saves.
 */
export function* reduce(
  design: Design,
  rows: number,
  strategy: Strategy,
  { sampling }: Access = { sampling: true },
): Task<Reduction> {
  const { method, rankTolerance } = strategy;
  const sparse = design.storage === "sparse";
  /** Null unless the reduction is sound, and passes the test. */
  function* tryMethod(
    method: Method,
    feeding: Feeding,
    reading?: Reading,
    test = isEasy,
  ): Task<Reduction | null> {
    const reduced = yield* factorRows(method, feeding, reading);
    const reduction =
      reduced?.factor.isFinite() && tryReduction(reduced, rankTolerance, feeding.guess);
    if (!reduction || typeof reduction === "number") return null;
    return test(reduction) && staysAsItIs(reduction, strategy) ? reduction : null;
  }
  /** Null if the sample is no guide. */
  function* pilot(preconditioner: Preconditioner, spans: Span[]): Task<Plan | null> {
    if (sparse) {
      const guess = yield* firstFault(sparseGuess(preconditioner, rows));
      return { ...PLAIN, guess };
    }
    const fit = yield* tryMethod("cholesky", { preconditioner }, { spans }, isPromising);
    if (!fit) return null;
    if (!isEasy(fit)) {
      const test = (all: Reduction): boolean => isForetold(all, fit);
      return method !== "cholesky" && isTelling(fit) ? { first: "qr", guess: null, test } : null;
    }
    return method === "qr"
      ? { ...PLAIN, first: "qr" }
      : { ...PLAIN, guess: guessFrom(fit as DenseReduction, rows) };
  }

  const whole = design.inputs.some(({ learns }) => learns) ? yield* learn(design, rows) : null;
  const sampleRows = Math.max(1024, sparse ? 0 : 2 * design.unknowns);
  const many = rows >= 6 * sampleRows;
  // Exact products of sparse rows need no trial, and a penalty needs them.
  const trying = !sparse || (method !== "qr" && strategy.ridge === 0);
  // Fewer rows do not repay a pilot, so the normal equations are simply tried.
  const unpiloted =
    trying && method === "auto" && !many && !isSmall(design, rows) && rows >= 2 * design.unknowns;
  const sampled = sampling && (many ? trying : unpiloted && !sparse && rows >= 3 * sampleRows);
  if (sampled) {
    const spans = sample(rows, sampleRows, 32);
    const statistics = whole ?? (yield* firstFault(gatherStatistics({ spans })));
    const preconditioner = Preconditioner.choose(design, statistics);
    const plan = many ? yield* pilot(preconditioner, spans) : PLAIN;
    if (plan) {
      const { first, test } = plan;
      const tryFrom = (guess: Float64Array | null): Task<Reduction | null> =>
        firstFault(
          tryMethod(first, { preconditioner, guess, sampled: true }, { tentative: true }, test),
        );
      let reduction = yield* tryFrom(plan.guess);
      if (reduction && isMisled(reduction)) reduction = yield* tryFrom(null);
      // A column may look empty through underflow, unless the sample has seen the scale of every input.
      const scaled = sparse && statistics.inputs[0].every(({ deviation }) => deviation > 0);
      const complete = scaled || reduction?.rank.aliased.length === 0;
      if (reduction && complete && isInRange(reduction) && isCentred(reduction)) return reduction;
    }
  }

  const preconditioner = Preconditioner.choose(design, whole ?? (yield* gatherStatistics()));
  if (unpiloted && !sampled) {
    const reduction = yield* tryMethod("cholesky", { preconditioner });
    if (reduction && (sparse || reduction.rank.aliased.length === 0)) return reduction;
  }
  const last = method === "cholesky" ? "cholesky" : "qr";
  return finalReduction((yield* factorRows(last, { preconditioner })) as Reduced, strategy);
}

/** Null if a sampled preconditioner did not hold. */
export function* factorRows(
  method: Method,
  feeding: Feeding,
  reading?: Reading,
): Task<Reduced | null> {
  const { preconditioner } = feeding;
  const { state, counts } = yield* ask(factorPass, { ...feeding, method }, reading);
  if (!state) return null;
  return { preconditioner, factor: makeFactor(method, preconditioner.design.shape, state), counts };
}

/** For each term, a sparse pilot has so many runs of so many rows. Sorted rows need runs all along. */
const [RUNS, RUN_ROWS] = [2, 8];

/** A rough solution from a sample, unless that would be a large part of the rows. */
function* sparseGuess(preconditioner: Preconditioner, rows: number): Task<Float64Array | null> {
  const runs = Math.max(128, RUNS * preconditioner.design.unknowns);
  if (rows < 3 * runs * RUN_ROWS) return null;
  const spans = sample(rows, runs * RUN_ROWS, runs);
  const { factor } = (yield* factorRows("cholesky", { preconditioner }, { spans })) as Reduced;
  return factor.isFinite() ? (factor as SparseGram).roughSolution(preconditioner) : null;
}

/** Whether the columns are so far from dependent that even Cholesky's method keeps the promise. */
export function isEasy(reduction: Reduction): boolean {
  return factorError({ ...reduction, method: "cholesky" }) <= PROMISE;
}

/** Whether it can be solved on its own working columns. */
function staysAsItIs(reduction: Reduction, strategy: Strategy): boolean {
  return (
    inCallersOrder(reduction, strategy.rankTolerance) === reduction &&
    (isDense(reduction) ||
      !mustMove({ ...reduction, preconditioner: finalPreconditioner(reduction) }, strategy))
  );
}
