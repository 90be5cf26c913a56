// Chooses how to reduce data that can be read more than once.

import { type Fold, gram, householder } from "../fold/folds.js";
import { Frame } from "../model/frame.js";
import type { Model } from "../model/model.js";
import type { Survey } from "../model/survey.js";
import { tabulate } from "../numbers.js";
import { factorPass, type Feeding, triangleOf } from "../passes/factor.js";
import { samplePass } from "../passes/sample.js";
import { surveyPass } from "../passes/survey.js";
import type { Reading, Span } from "../tiles/reader.js";
import { scoped } from "../wasm/workspace.js";

import { factorError, PROMISE, termSize } from "./accuracy.js";
import { backSubstitute } from "./factor.js";
import {
  finalReduction,
  type Folded,
  inCallersOrder,
  type Reduction,
  settle,
  type Strategy,
  tryReduction,
} from "./reduction.js";
import { System } from "./system.js";
import { ask, type Task } from "../passes/pass.js";

/** Whether a design has so few entries that the most careful treatment costs next to nothing. */
export function isSmall(model: Model, rows: number): boolean {
  return rows * model.unknowns * (model.coupled ? model.outputs : 1) <= 10_000;
}

/**
 * Easy data are read once. A pilot fit to a sample supplies their frame and a rough solution, and
 * the resulting factor shows whether the sample could be trusted. Hard data show themselves in the
 * pilot, and go straight to a full survey and Householder's method.
 */
export function* reduce(model: Model, rows: number, strategy: Strategy): Task<Reduction> {
  const { method, rankTolerance } = strategy;
  function* tryFold(fold: Fold, feeding: Feeding, reading?: Reading): Task<Reduction | null> {
    const folded = yield* foldRows(fold, feeding, reading);
    const reduction = folded && tryReduction(folded, rankTolerance, feeding.origin);
    return reduction && typeof reduction === "object" && isEasy(reduction, rankTolerance)
      ? reduction
      : null;
  }

  const whole = model.inputs.some(({ learns }) => learns) ? yield* learn(model, rows) : null;
  const sampleRows = Math.max(1024, 2 * model.unknowns);
  const piloted = rows >= 6 * sampleRows;
  if (piloted) {
    const spans = sample(rows, sampleRows, 32);
    const frame = Frame.choose(model, whole ?? (yield* firstFault(surveyRows({ spans }))));
    const pilot = yield* tryFold(gram, { frame }, { spans });
    if (pilot && isPromising(pilot)) {
      const fold = method === "qr" ? householder : gram;
      const tryFrom = (origin: Float64Array | null): Task<Reduction | null> =>
        firstFault(tryFold(fold, { frame, origin, sampled: true }, { tentative: true }));
      let reduction = yield* tryFrom(fold === gram ? originFrom(pilot, rows) : null);
      if (reduction && isMisled(reduction)) reduction = yield* tryFrom(null);
      if (reduction && isInRange(reduction) && isCentred(reduction)) return reduction;
    }
  }

  const frame = Frame.choose(model, whole ?? (yield* surveyRows()));
  if (method === "auto" && !piloted && !isSmall(model, rows) && rows >= 2 * model.unknowns) {
    const reduction = yield* tryFold(gram, { frame });
    if (reduction?.factor.aliased.length === 0) return reduction;
  }
  const fold = method === "cholesky" ? gram : householder;
  return finalReduction((yield* foldRows(fold, { frame })) as Folded, strategy);
}

function* surveyRows(reading?: Reading): Task<Survey> {
  return (yield* ask(surveyPass, null, reading)).state;
}

/** Null if a sampled frame did not hold. */
function* foldRows(fold: Fold, feeding: Feeding, reading?: Reading): Task<Folded | null> {
  const { frame } = feeding;
  const { state, census } = yield* ask(factorPass, { ...feeding, method: fold.method }, reading);
  return state && { fold, frame, triangle: triangleOf(frame, state), census };
}

/** Quantiles come from a sample beyond about this many rows, so that memory does not grow with n. */
const QUANTILE_ROWS = 2 ** 17;

/** A survey of all the rows, with samples for the bases that want quantiles. */
function* learn(model: Model, rows: number): Task<Survey> {
  const survey = yield* surveyRows();
  if (!model.inputs.some(({ learns }) => learns === "quantiles")) return survey;
  let samples: number[][][] = [];
  // Rows without weight do not count, so a sample that meets too many of them is widened.
  for (let size = QUANTILE_ROWS / 2, found = 0; found < QUANTILE_ROWS / 4; size *= 4) {
    const spans: Span[] = rows > 2 * size ? sample(rows, size, 2048) : [[0, rows]];
    samples = (yield* ask(samplePass, null, { spans })).state;
    found = rows > 2 * size ? Math.max(...samples.flat().map(({ length }) => length)) : Infinity;
  }
  const inputs = survey.inputs.map((profiles, e) =>
    profiles.map((profile, k) => ({ ...profile, sample: Float64Array.from(samples[e][k]).sort() })),
  );
  return { ...survey, inputs };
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
    if (error instanceof RangeError || error instanceof TypeError) yield* surveyRows();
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
function isPromising({ census, factor }: Reduction): boolean {
  return census.observations > 0 && factor.aliased.every((k) => factor.norms[k] === 0);
}

/** Whether a frame chosen from a sample kept every column clear of overflow and underflow. */
function isInRange({ triangle, factor }: Reduction): boolean {
  const { unknowns } = triangle.shape;
  const inRange = (norm: number, k: number): boolean => {
    const square = norm * norm + (k < unknowns ? 0 : triangle.corner(k - unknowns, k - unknowns));
    return square > 1e-100 && square < 1e100;
  };
  return factor.aliased.length === 0 && factor.norms.every(inRange);
}

/** How many times larger a sample's origin, and its centre of y, may leave the terms that are folded. */
const MAX_DETOUR = 8;
const MAX_OFFSET = 64;

/** For each response: its coefficients, their step from the origin, and the norm of its residual. */
function solutions({ factor, origin }: Reduction): {
  x: Float64Array;
  step: Float64Array;
  residual: number;
}[] {
  const { unknowns, responses } = factor.triangle.shape;
  const steps = backSubstitute(factor);
  return tabulate(responses, (v) => {
    const step = steps.subarray(v * unknowns, (v + 1) * unknowns);
    return {
      x: origin ? step.map((value, i) => value + origin[v * unknowns + i]) : step,
      step,
      residual: Math.sqrt(Math.max(factor.triangle.corner(v, v), 0)),
    };
  });
}

/**
 * Whether the origin was further from the solution than zero is, as when the sample saw only the far
 * tail of a peak.
 */
function isMisled(reduction: Reduction): boolean {
  return (
    reduction.origin !== null &&
    solutions(reduction).some(
      ({ x, step, residual }) =>
        !(termSize(reduction, step, 0) <= MAX_DETOUR * termSize(reduction, x, residual)),
    )
  );
}

/** Whether y was centred near its mean, which a sample misses if it misses the heavy rows. */
function isCentred(reduction: Reduction): boolean {
  const { constants } = reduction.frame;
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
function originFrom(pilot: Reduction, rows: number): Float64Array | null {
  // Over more rows, errors and norms grow alike, but σ stays as it is.
  const growth = Math.sqrt(rows / (pilot.census.observations + pilot.census.omitted));
  // A sample says little of blocks. And with many terms, subtracting costs less than finding out whether to.
  const { coupled, unknowns, responses } = pilot.frame.model;
  if (coupled || unknowns > 64 * responses) return backSubstitute(pilot.factor);
  const enough = scoped(() => {
    const system = new System({ ...pilot, frame: settle(pilot) }, null);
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
  return enough ? null : backSubstitute(pilot.factor);
}
