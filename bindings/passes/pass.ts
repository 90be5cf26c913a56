// Solvers never touch the data. They are generators that ask for passes over it, so the same code
// serves rows in memory, rows shared among threads, and a source that can be read again.

import { withWorkspace } from "../core/workspace-pool.js";
import { scoped } from "../core/workspace.js";
import { mergeCounts, type RowCounts } from "../design/counts.js";
import type { Reader, Reading } from "./tiles/reader.js";

/**
 * A reduction of rows to a state. Any part of the rows may be reduced apart from the others, on any
 * thread. So the arguments and the state are plain data, except for an argument called `preconditioner`.
 */
export interface Pass<Args, State> {
  /** How a worker finds it. */
  readonly name: string;
  /** Prepares for some rows. It may allocate, and lasts for one scope. */
  start(reader: Reader, args: Args): Visitor<State>;
  /** The state of two runs of rows, of which the first comes just before the second. */
  merge(first: State, second: State, args: Args): State;
}

export interface Visitor<State> {
  /** Takes in the reader's tile, and may destroy it. */
  visit(rows: number): void;
  finish(): State;
}

export interface Request<Args = unknown, State = unknown> {
  readonly pass: Pass<Args, State>;
  readonly args: Args;
  readonly reading: Reading;
}

/** Every pass counts its rows too. */
export interface Result<State = unknown> {
  readonly state: State;
  readonly counts: RowCounts;
}

export type Task<T> = Generator<Request, T, unknown>;

export function* ask<Args, State>(
  pass: Pass<Args, State>,
  args: Args,
  reading: Reading = {},
): Task<Result<State>> {
  return (yield { pass, args, reading }) as Result<State>;
}

/** Makes one pass over rows in memory. */
export function runPass<Args, State>(
  { pass, args, reading }: Request<Args, State>,
  reader: Reader,
): Result<State> {
  return scoped(() => {
    const visitor = pass.start(reader, args);
    const counts = reader.each((rows) => visitor.visit(rows), reading);
    return { state: visitor.finish(), counts };
  });
}

/** Merges the results for consecutive parts pairwise, so that rounding grows only with the logarithm of their number. */
export class Merger {
  /** Like the digits of a binary counter: each covers more parts than the next. */
  private readonly results: Result[] = [];
  private parts = 0;

  constructor(private readonly request: Request) {}

  add(result: Result): void {
    for (let carry = this.parts++; carry % 2 === 1; carry = (carry - 1) / 2)
      result = this.merge(this.results.pop() as Result, result);
    this.results.push(result);
  }

  total(): Result {
    return this.results.reduceRight((later, earlier) => this.merge(earlier, later));
  }

  private merge(first: Result, second: Result): Result {
    const { pass, args } = this.request;
    return {
      state: pass.merge(first.state, second.state, args),
      counts: mergeCounts(first.counts, second.counts),
    };
  }
}

/** Runs a task to its end on this thread. Without a reader, it must ask for nothing. */
export function run<T>(
  task: Task<T>,
  reader?: Reader,
  answer: (request: Request, reader: Reader) => Result = runPass,
): T {
  let step = task.next();
  while (!step.done) {
    let result: Result;
    try {
      result = answer(step.value, reader as Reader);
    } catch (error) {
      step = task.throw(error);
      continue;
    }
    step = task.next(result);
  }
  return step.value;
}

/** Runs a task whose passes take time. It is made in the workspace that holds its state meanwhile. */
export function runAsync<T>(
  make: () => Task<T>,
  answer: (request: Request) => Promise<Result>,
): Promise<T> {
  return withWorkspace(async (workspace) => {
    const task = workspace(make);
    let step = workspace(() => task.next());
    while (!step.done) {
      step = await answer(step.value).then(
        (result) => workspace(() => task.next(result)),
        (error: unknown) => workspace(() => task.throw(error)),
      );
    }
    return step.value;
  });
}
