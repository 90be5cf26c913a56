// Chooses how to reduce data that can be read more than once.

import { tabulate } from "../../core/numbers.js";
import { scoped } from "../../core/workspace.js";
import type { Design } from "../../design/design.js";
import type { DataStatistics } from "../../design/preconditioning/data-statistics.js";
import { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import type { Method } from "../../linalg/factor.js";
import { makeFactor } from "../../linalg/gram-factor.js";
import { backSubstitute } from "../../linalg/rank.js";
import { factorPass, type Feeding } from "../../passes/factor.js";
import { ask, type Task } from "../../passes/pass.js";
import { samplePass } from "../../passes/sample.js";
import { statisticsPass } from "../../passes/statistics.js";
import type { Reading, Span } from "../../passes/tiles/reader.js";
import { factorError, PROMISE, termSize } from "./accuracy.js";
import {
  finalPreconditioner,
  finalReduction,
  inCallersOrder,
  type Reduced,
  type Reduction,
  type Strategy,
  tryReduction,
} from "./reduction.js";
import { System } from "./system.js";

/** Whether a design has so few entries that the most careful treatment costs next to nothing. */
export function isSmall(design: Design, rows: number): boolean {
  return rows * design.unknowns * design.equations.length <= 10_000;
}

/**
 * Easy data are read once. A pilot fit to a sample supplies their preconditioner and a rough solution, and
 * the resulting factor shows whether the sample could be trusted. Hard data show themselves in the
 * pilot, and go straight to a full statistics and Householder's method.
 */
export function* reduce(design: Design, rows: number, strategy: Strategy): Task<Reduction> {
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
  const piloted = rows >= 6 * sampleRows;
  if (piloted) {
    const spans = sample(rows, sampleRows, 32);
    const preconditioner = Preconditioner.choose(
      design,
      whole ?? (yield* firstFault(gatherStatistics({ spans }))),
    );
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
  if (method === "auto" && !piloted && !isSmall(design, rows) && rows >= 2 * design.unknowns) {
    const reduction = yield* tryMethod("cholesky", { preconditioner });
    if (reduction?.rank.aliased.length === 0) return reduction;
  }
  const last = method === "cholesky" ? "cholesky" : "qr";
  return finalReduction((yield* factorRows(last, { preconditioner })) as Reduced, strategy);
}

function* gatherStatistics(reading?: Reading): Task<DataStatistics> {
  return (yield* ask(statisticsPass, null, reading)).state;
}

/** Null if a sampled preconditioner did not hold. */
function* factorRows(method: Method, feeding: Feeding, reading?: Reading): Task<Reduced | null> {
  const { preconditioner } = feeding;
  const { state, counts } = yield* ask(factorPass, { ...feeding, method }, reading);
  return (
    state && {
      preconditioner,
      factor: makeFactor(method, preconditioner.design.shape, state),
      counts,
    }
  );
}

/** Quantiles come from a sample beyond about this many rows, so that memory does not grow with n. */
const QUANTILE_ROWS = 2 ** 17;

/** A statistics of all the rows, with samples for the bases that want quantiles. */
function* learn(design: Design, rows: number): Task<DataStatistics> {
  const statistics = yield* gatherStatistics();
  if (!design.inputs.some(({ learns }) => learns === "quantiles")) return statistics;
  let samples: number[][][] = [];
  // Rows without weight do not count, so a sample that meets too many of them is widened.
  for (let size = QUANTILE_ROWS / 2, found = 0; found < QUANTILE_ROWS / 4; size *= 4) {
    const spans: Span[] = rows > 2 * size ? sample(rows, size, 2048) : [[0, rows]];
    samples = (yield* ask(samplePass, null, { spans })).state;
    found = rows > 2 * size ? Math.max(...samples.flat().map(({ length }) => length)) : Infinity;
  }
  const inputs = statistics.inputs.map((allStats, e) =>
    allStats.map((stats, k) => ({ ...stats, sample: Float64Array.from(samples[e][k]).sort() })),
  );
  return { ...statistics, inputs };
}

/** Short runs of rows from the first to the last, unevenly spaced so as not to keep step with a period. */
function sample(rows: number, size: number, runs: number): Span[] {
  const length = Math.ceil(size / runs);
  return tabulate(runs, (k) => {
    const jitter = k === runs - 1 ? 0 : ((k * Math.SQRT2) % 1) / 2;
    const start = Math.floor(((rows - length) * (k + jitter)) / (runs - 1));
    return [start, start + length];
  });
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

/** A column that is zero throughout the sample, such as a rare indicator, says nothing either way. */
function isPromising({ counts, rank }: Reduction): boolean {
  return counts.observations > 0 && rank.aliased.every((k) => rank.norms[k] === 0);
}

/** Whether a preconditioner chosen from a sample kept every column clear of overflow and underflow. */
function isInRange({ factor, rank }: Reduction): boolean {
  const { unknowns } = factor.shape;
  const inRange = (norm: number, k: number): boolean => {
    const square =
      norm * norm + (k < unknowns ? 0 : factor.residualGram(k - unknowns, k - unknowns));
    return square > 1e-100 && square < 1e100;
  };
  return rank.aliased.length === 0 && rank.norms.every(inRange);
}

/** How many times larger a sample's guess, and its centre of y, may leave the terms that are folded. */
const MAX_DETOUR = 8;
const MAX_OFFSET = 64;

/** For each response: its coefficients, their step from the guess, and the norm of its residual. */
function solutions({ rank, guess }: Reduction): {
  x: Float64Array;
  step: Float64Array;
  residual: number;
}[] {
  const { unknowns, responses } = rank.factor.shape;
  const steps = backSubstitute(rank);
  return tabulate(responses, (v) => {
    const step = steps.subarray(v * unknowns, (v + 1) * unknowns);
    return {
      x: guess ? step.map((value, i) => value + guess[v * unknowns + i]) : step,
      step,
      residual: Math.sqrt(Math.max(rank.factor.residualGram(v, v), 0)),
    };
  });
}

/**
 * Whether the guess was further from the solution than zero is, as when the sample saw only the far
 * tail of a peak.
 */
function isMisled(reduction: Reduction): boolean {
  return (
    reduction.guess !== null &&
    solutions(reduction).some(
      ({ x, step, residual }) =>
        !(termSize(reduction, step, 0) <= MAX_DETOUR * termSize(reduction, x, residual)),
    )
  );
}

/** Whether y was centred near its mean, which a sample misses if it misses the heavy rows. */
function isCentred(reduction: Reduction): boolean {
  const { constants } = reduction.preconditioner;
  return solutions(reduction).every(({ x, residual }) => {
    const whole = termSize(reduction, x, 0);
    for (const k of constants) x[k] = 0;
    return whole <= MAX_OFFSET * termSize(reduction, x, residual);
  });
}

/** How far inside the promise the forecast from a pilot must be. */
const MARGIN = 1.5;

/** A pilot's coefficient is taken to be clear of zero by what it exceeds this many standard errors. */
const DOUBT = 4;

/** The pilot's solution, unless the errors of a fit to all the rows promise to be small enough without it. */
function guessFrom(pilot: Reduction, rows: number): Float64Array | null {
  // Over more rows, errors and norms grow alike, but σ stays as it is.
  const growth = Math.sqrt(rows / (pilot.counts.observations + pilot.counts.omitted));
  // A sample says little of blocks. And with many terms, subtracting costs less than finding out whether to.
  const { coupling, unknowns, responses } = pilot.preconditioner.design;
  if (coupling.kind === "stacked" || unknowns > 64 * responses) return backSubstitute(pilot.rank);
  const enough = scoped(() => {
    const system = new System({ ...pilot, preconditioner: finalPreconditioner(pilot) }, null);
    const { x, squares, errors, squareErrors } = system.firstIterate(false);
    const holds = (error: number, v: number): boolean => {
      const sigma = system.sigma(squares, v);
      return (
        MARGIN * error <= PROMISE * Math.max(system.tolerance(x, v) - DOUBT * sigma, sigma / growth)
      );
    };
    return (
      errors.every(holds) && squares.every((sum, k) => MARGIN * squareErrors[k] <= PROMISE * sum)
    );
  });
  return enough ? null : backSubstitute(pilot.rank);
}
