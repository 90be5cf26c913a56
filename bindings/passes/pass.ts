// Solvers never touch the data. They are generators that ask for passes over it, so the same code
// serves rows in memory, rows shared among threads, and a source that can be read again.

import { withWorkspace } from "../core/workspace-pool.js";
import { scoped } from "../core/workspace.js";
import type { Batch } from "../data/batch.js";
import { mergeCounts, type RowCounts } from "../design/counts.js";
import type { Design } from "../design/design.js";
import { Reader, type Reading, type Span } from "./tiles/reader.js";

/**
 * A reduction of rows to a state. Any part of the rows may be reduced apart from the others, on any
 * thread. So the arguments and the state are plain data, except for arguments that are preconditioners.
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
  /** It is told of each row of the batch that is left out for a missing value. */
  readonly omit?: (row: number) => void;
  finish(): State;
}

/**
 * Two passes in one reading. The first sees each tile before the second, and may be a *stage* that
 * rewrites it from the current estimate: its features, its y, or the weights that `ownWeights` gives.
 */
export function inTurn<A, S, B, T>(first: Pass<A, S>, second: Pass<B, T>): Pass<A & B, [S, T]> {
  return {
    name: `${first.name}, ${second.name}`,
    start(reader, args) {
      const [a, b] = [first.start(reader, args), second.start(reader, args)];
      return {
        visit: (rows) => (a.visit(rows), b.visit(rows)),
        omit: (row) => (a.omit?.(row), b.omit?.(row)),
        finish: () => [a.finish(), b.finish()],
      };
    },
    merge: (a, b, args) => [first.merge(a[0], b[0], args), second.merge(a[1], b[1], args)],
  };
}

type Merge<T> = (first: T, second: T) => T;

/** The merge of a state whose fields each have their own. */
export function mergeFields<State>(merges: { [K in keyof State]: Merge<State[K]> }): Merge<State> {
  const keys = Object.keys(merges) as (keyof State)[];
  return (a, b) =>
    Object.fromEntries(keys.map((key) => [key, merges[key](a[key], b[key])])) as State;
}

export const add: Merge<Float64Array> = (a, b) => a.map((value, k) => value + b[k]);

/** For values that belong to rows. */
export const concatenate: Merge<Float64Array> = (a, b) => joined([a, b]);

export function joined(parts: readonly Float64Array[]): Float64Array {
  const all = new Float64Array(parts.reduce((sum, { length }) => sum + length, 0));
  parts.reduce((at, part) => (all.set(part, at), at + part.length), 0);
  return all;
}

export interface Request<Args = unknown, State = unknown> {
  readonly pass: Pass<Args, State>;
  readonly args: Args;
  readonly reading: Reading;
}

/** The arguments of a pass that numbers the observations. */
export interface Numbering {
  /** How many come before its rows. If it is given, an executor that divides the rows sets it for each part. */
  readonly before?: number;
}

export function isNumbering(args: unknown): args is Numbering {
  return (args as Numbering | null)?.before !== undefined;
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

/** Runs a task with each of its requests answered by another. */
export function* relay<T>(task: Task<T>, answer: (request: Request) => Task<Result>): Task<T> {
  for (let step = task.next(); ;) {
    if (step.done) return step.value;
    let result: Result;
    try {
      result = yield* answer(step.value);
    } catch (error) {
      step = task.throw(error);
      continue;
    }
    step = task.next(result);
  }
}

/** Runs a task on the rows as a stage leaves them. The stage's own state is dropped. */
export function staged<Args, T>(stage: Pass<Args, unknown>, own: Args, task: Task<T>): Task<T> {
  return relay(task, function* ({ pass, args, reading }) {
    const { state, counts } = yield* ask(
      inTurn(stage, pass),
      { ...(args as object), ...own },
      reading,
    );
    return { state: state[1], counts };
  });
}

/** Makes one pass over rows in memory. */
export function runPass<Args, State>(
  { pass, args, reading }: Request<Args, State>,
  reader: Reader,
): Result<State> {
  return scoped(() => {
    reader.restoreWeights();
    const visitor = pass.start(reader, args);
    const counts = reader.each((rows) => visitor.visit(rows), reading, visitor.omit);
    return { state: visitor.finish(), counts };
  });
}

export function mergeResults({ pass, args }: Request, first: Result, second: Result): Result {
  return {
    state: pass.merge(first.state, second.state, args),
    counts: mergeCounts(first.counts, second.counts),
  };
}

/** Merges the results for consecutive parts pairwise, so that rounding grows only with the logarithm of their number. */
export class Merger {
  /** Like the digits of a binary counter: each covers more parts than the next. */
  private readonly results: Result[] = [];
  private parts = 0;

  constructor(private readonly request: Request) {}

  add(result: Result): void {
    for (let carry = this.parts++; carry % 2 === 1; carry = (carry - 1) / 2)
      result = mergeResults(this.request, this.results.pop() as Result, result);
    this.results.push(result);
  }

  total(): Result {
    return this.results.reduceRight((later, earlier) => mergeResults(this.request, earlier, later));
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

/** The same on a span of a reader's rows, which to the task are all that there are. */
export function runWithin<T>([start, end]: Span, task: Task<T>, reader: Reader): T {
  return run(task, reader, ({ reading, ...request }) => {
    const { spans: own = [[0, end - start]] } = reading;
    const spans = own.map(([from, to]): Span => [start + from, start + to]);
    return runPass({ ...request, reading: { ...reading, spans } }, reader);
  });
}

/** The same on a batch, of the columns that the design selects. */
export function runOn<T>(design: Design, batch: Batch, task: Task<T>): T {
  return scoped(() => run(task, new Reader(design, batch)));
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
