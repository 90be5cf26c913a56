// Ways to run any task on other rows than the caller's: reweighted ones, or a sample.

import { NumericalError } from "../../core/errors.js";
import {
  ask,
  inTurn,
  type Pass,
  relay,
  type Result,
  staged,
  type Task,
} from "../../passes/pass.js";
import { type Reweighting, reweightingPass } from "../../passes/reweighting.js";
import type { Reading, Span } from "../../passes/tiles/reader.js";
import { firstFault, sample } from "../linear/sampling.js";

/** A pass over the reweighted rows, with the sums of the rule. */
export function askReweighted<Args, State>(
  stage: Reweighting,
  pass: Pass<Args, State>,
  args: Args,
  reading?: Reading,
): Task<Result<[sums: Float64Array, state: State]>> {
  // Spreading two objects into one costs as much as a pass over a hundred rows.
  return ask(inTurn(reweightingPass, pass), Object.assign({}, args, stage), reading);
}

export function reweighted<T>(stage: Reweighting, task: Task<T>): Task<T> {
  return staged(reweightingPass, stage, task);
}

export function* sumsUnder(stage: Reweighting): Task<Float64Array> {
  return (yield* ask(reweightingPass, stage)).state;
}

/** A sample has this share of the rows, or so many in all and for each term if that is more, in so many runs. */
const [SHARE, FEWEST, ROWS_PER_TERM, RUNS] = [1 / 48, 1024, 64, 128];

/** A sample, or one so many times as large. Null if the rows are too few for it to pay. */
export function sampleOf(rows: number, terms: number, times = 1): Span[] | null {
  const size = times * Math.max(SHARE * rows, FEWEST, ROWS_PER_TERM * terms);
  return rows > 4 * size ? sample(rows, size, RUNS) : null;
}

/** A pass over about so many of the rows that count, or over all if they are not many more. */
export function* askSome<Args, State>(
  pass: Pass<Args, State>,
  args: Args,
  rows: number,
  wanted: number,
): Task<Result<State>> {
  for (let size = wanted; rows > 2 * size; size *= 2) {
    const result = yield* firstFault(ask(pass, args, { spans: sample(rows, size, RUNS) }));
    if (result.counts.observations >= 0.75 * wanted) return result;
  }
  return yield* ask(pass, args);
}

/** Null if the task fails there. A sample proves nothing, and any fault in it will be met again among all the rows. */
export function* onSample<T>(spans: readonly Span[], task: Task<T>): Task<T | null> {
  try {
    return yield* relay(task, ({ pass, args, reading }) => ask(pass, args, { ...reading, spans }));
  } catch (error) {
    if ([NumericalError, RangeError, TypeError].some((kind) => error instanceof kind)) return null;
    throw error;
  }
}
