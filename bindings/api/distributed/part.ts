// The side of a distributed fit that has the rows.

import { checkFunction, checkInteger } from "../../core/checks.js";
import { NumericalError } from "../../core/errors.js";
import { scoped } from "../../core/workspace.js";
import type { DataFrame } from "../../data/types.js";
import type { BatchSource } from "../../runtime/streams/batches.js";
import { Batches } from "../batches.js";
import { type Step, STEPS } from "./steps.js";

/** One reading of every part. It survives structured cloning, and means something only to this release. */
export interface Job {
  /** How many jobs of the fit came before it. */
  readonly round: number;
  /** @internal */
  readonly step: keyof typeof STEPS;
  /** @internal */
  readonly args: unknown;
}

/** What a job made of some consecutive parts. It survives structured cloning too. */
export interface PartState {
  readonly round: number;
  readonly first: number;
  readonly last: number;
  /** How many parts there are in all. */
  readonly of: number;
  /** @internal Null if they had no rows for the job. */
  readonly value: unknown;
  /** The first in their data. It is an answer like any other, since a retry would meet it again. */
  readonly fault?: { readonly name: Fault; readonly message: string };
}

type Fault = "RangeError" | "TypeError" | "NumericalError";

/** @internal */
export const FAULTS = { RangeError, TypeError, NumericalError };

const stepOf = ({ step }: Job): Step<unknown, unknown> => STEPS[step];

function faultOf(error: unknown, place: string): Pick<PartState, "value" | "fault"> {
  const found = Object.entries(FAULTS).find(([, kind]) => error instanceof kind);
  if (!found) throw error;
  const name = found[0] as Fault;
  return { value: null, fault: { name, message: place + (error as Error).message } };
}

/** @internal Wraps an error of the caller's own code, such as a lost connection, which must not be taken for a fault in the data. */
export class CallersError extends Error {}

async function* guarded(open: () => AsyncIterable<unknown>): AsyncGenerator<unknown> {
  try {
    yield* open();
  } catch (cause) {
    throw new CallersError("", { cause });
  }
}

/**
 * Does a job on one part. They are numbered from 1, in the order of their rows.
 *
 * @param batches Gives the part's rows, the same for every job. It is called once at most.
 */
export async function reducePart(
  job: Job,
  { part, of }: { readonly part: number; readonly of: number },
  batches: () => Iterable<DataFrame> | AsyncIterable<DataFrame>,
): Promise<PartState> {
  if (checkInteger("part", part, 1) > checkInteger("of", of, 1))
    throw new RangeError(`there is no part ${part} of ${of}`);
  checkFunction("batches", batches);
  const data = new Batches((): BatchSource<unknown> =>
    guarded(batches as () => AsyncIterable<unknown>),
  );
  const place = { round: job.round, first: part, last: part, of };
  try {
    return { ...place, value: await stepOf(job).reduce(data, job.args, part) };
  } catch (error) {
    if (error instanceof CallersError) throw error.cause;
    return { ...place, ...faultOf(error, `part ${part}: `) };
  }
}

function mergeNeighbours(job: Job, a: PartState, b: PartState): PartState {
  const place = { round: a.round, first: a.first, last: b.last, of: a.of };
  if (a.fault || b.fault) return { ...place, value: null, fault: a.fault ?? b.fault };
  if (a.value === null || b.value === null) return { ...place, value: a.value ?? b.value };
  try {
    return { ...place, value: scoped(() => stepOf(job).merge(a.value, b.value, job.args)) };
  } catch (error) {
    return { ...place, ...faultOf(error, "") };
  }
}

/** Merges the states of consecutive parts, given in any order. A part that comes twice, as after a retry, counts once. */
export function mergeParts(job: Job, states: readonly PartState[]): PartState {
  const sorted = [...states].sort((a, b) => a.first - b.first || b.last - a.last);
  const distinct: PartState[] = [];
  for (const state of sorted) {
    if (state.round !== job.round) throw new RangeError("a state is from another job");
    checkParts(state.of, sorted[0].of);
    const next = (distinct.at(-1)?.last ?? state.first - 1) + 1;
    if (state.first > next) throw missing(next);
    if (state.first === next) distinct.push(state);
    else if (state.last >= next)
      throw new RangeError(`part ${state.first} has been merged into two different states`);
  }
  if (distinct.length === 0) throw new RangeError("there are no states to merge");
  const tree = (own: readonly PartState[]): PartState => {
    const half = own.length >> 1;
    return half ? mergeNeighbours(job, tree(own.slice(0, half)), tree(own.slice(half))) : own[0];
  };
  return tree(distinct);
}

/** @internal */
export function checkParts(now: number, before: number): void {
  if (now !== before)
    throw new RangeError(
      `the rows must stay in the same parts, but were in ${before} and in ${now}`,
    );
}

/** @internal */
export const missing = (part: number): Error => new Error(`the state of part ${part} is missing`);
