// Chooses how to reduce data that can be read more than once.

import { PROMISE } from "../../core/error-model.js";
import type { Design } from "../../design/design.js";
import { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import type { Method } from "../../linalg/factor.js";
import { makeFactor } from "../../linalg/gram-factor.js";
import { factorPass, type Feeding } from "../../passes/factor.js";
import { ask, type Task } from "../../passes/pass.js";
import type { Reading } from "../../passes/tiles/reader.js";
import { factorError } from "./accuracy.js";
import { guessFrom, isCentred, isInRange, isMisled, isPromising } from "./pilot.js";
import {
  finalReduction,
  inCallersOrder,
  type Reduced,
  type Reduction,
  type Strategy,
  tryReduction,
} from "./reduction.js";
import { gatherStatistics, learn, sample } from "./sampling.js";

export interface Access {
  /** Whether a sample of the rows costs less than a pass over them all. It does not if they must be parsed. */
  readonly sampling: boolean;
}

/** Whether a design has so few entries that the most careful treatment costs next to nothing. */
export function isSmall(design: Design, rows: number): boolean {
  return rows * design.unknowns * design.equations.length <= 10_000;
}

/**
 * Easy data are read once. A pilot fit to a sample supplies their preconditioner and a rough solution, and
 * the resulting factor shows whether the sample could be trusted. Hard data show themselves in the
 * pilot, and go straight to the statistics of all the rows and Householder's method. So do many rows
 * that cannot be sampled, since a failed attempt would cost more than Cholesky's method saves.
 */
export function* reduce(
  design: Design,
  rows: number,
  strategy: Strategy,
  { sampling }: Access = { sampling: true },
): Task<Reduction> {
  const { method, rankTolerance } = strategy;
  function* tryMethod(method: Method, feeding: Feeding, reading?: Reading): Task<Reduction | null> {
    const reduced = yield* factorRows(method, feeding, reading);
    const reduction = reduced && tryReduction(reduced, rankTolerance, feeding.guess);
    return reduction && typeof reduction === "object" && isEasy(reduction, rankTolerance)
      ? reduction
      : null;
  }

  const whole = design.inputs.some(({ learns }) => learns) ? yield* learn(design, rows) : null;
  const sampleRows = Math.max(1024, 2 * design.unknowns);
  const many = rows >= 6 * sampleRows;
  if (many && sampling) {
    const spans = sample(rows, sampleRows, 32);
    const statistics = whole ?? (yield* firstFault(gatherStatistics({ spans })));
    const preconditioner = Preconditioner.choose(design, statistics);
    const pilot = yield* tryMethod("cholesky", { preconditioner }, { spans });
    if (pilot && isPromising(pilot)) {
      const first = method === "qr" ? "qr" : "cholesky";
      const tryFrom = (guess: Float64Array | null): Task<Reduction | null> =>
        firstFault(tryMethod(first, { preconditioner, guess, sampled: true }, { tentative: true }));
      let reduction = yield* tryFrom(first === "cholesky" ? guessFrom(pilot, rows) : null);
      if (reduction && isMisled(reduction)) reduction = yield* tryFrom(null);
      if (reduction && isInRange(reduction) && isCentred(reduction)) return reduction;
    }
  }

  const preconditioner = Preconditioner.choose(design, whole ?? (yield* gatherStatistics()));
  if (method === "auto" && !many && !isSmall(design, rows) && rows >= 2 * design.unknowns) {
    const reduction = yield* tryMethod("cholesky", { preconditioner });
    if (reduction?.rank.aliased.length === 0) return reduction;
  }
  const last = method === "cholesky" ? "cholesky" : "qr";
  return finalReduction((yield* factorRows(last, { preconditioner })) as Reduced, strategy);
}

/** Null if a sampled preconditioner did not hold. */
function* factorRows(method: Method, feeding: Feeding, reading?: Reading): Task<Reduced | null> {
  const { preconditioner } = feeding;
  const { state, counts } = yield* ask(factorPass, { ...feeding, method }, reading);
  if (!state) return null;
  return { preconditioner, factor: makeFactor(method, preconditioner.design.shape, state), counts };
}

/** The fault to report is the first in the data, which a sample or a tentative pass may have skipped. */
function* firstFault<T>(task: Task<T>): Task<T> {
  try {
    return yield* task;
  } catch (error) {
    if (error instanceof RangeError || error instanceof TypeError) yield* gatherStatistics();
    throw error;
  }
}

/** Whether the columns are so far from dependent that even Cholesky's method keeps the promise. */
function isEasy(reduction: Reduction, tolerance: number): boolean {
  return (
    factorError({ ...reduction, method: "cholesky" }) <= PROMISE &&
    inCallersOrder(reduction, tolerance) === reduction
  );
}
