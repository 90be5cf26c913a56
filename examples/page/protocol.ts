// What passes between the page and its worker. Every call says all that it needs, so a new worker can take over.

import type { Dialect, FileOptions } from "gramfit/files";
import type { Choice, Draft } from "./model/choice.js";
import type { Profile } from "./model/profile.js";

/** What the visitor has said about how to read the file. */
export type Reading = Dialect & Pick<FileOptions, "sheet">;

export interface Source {
  /** The same for the same files, which cannot be compared once they have crossed to the worker. */
  readonly id: number;
  readonly files: readonly Blob[];
  readonly reading: Reading;
}

export interface Header {
  readonly names: readonly string[];
  /** Those that look like numbers or dates, and then any that have no value yet. */
  readonly numeric: readonly string[];
  /** Those of them whose first rows are dates. */
  readonly dates: readonly string[];
  /** Other columns, which hold lists or objects and cannot be used. */
  readonly nested: readonly string[];
  /** The first rows of the first columns, as they are written. */
  readonly preview: readonly (readonly string[])[];
}

export interface Coefficient {
  readonly term: string;
  /** Of the estimate, its error and its bounds, such as "per year". */
  readonly unit: string;
  /** Whether the estimate and its bounds are instead dates, in epoch milliseconds. */
  readonly isDate?: boolean;
  readonly estimate: number;
  readonly error: number;
  readonly lower: number;
  readonly upper: number;
  readonly p: number;
  /** Why it was not estimated. */
  readonly held?: "redundant" | "fixed";
}

/** A change that the page can make at the press of a button. */
export interface Offer {
  readonly label: string;
  readonly reading?: Reading;
  readonly choice?: Partial<Choice>;
}

export interface Advice {
  readonly text: string;
  readonly offer?: Offer;
}

export interface Result {
  readonly predictors: readonly Profile[];
  /** With its left side. Null if it is too long to write. */
  readonly equation: string | null;
  readonly coefficients: readonly Coefficient[];
  /** A ready-made curve, written out with its parameters. */
  readonly draft?: Draft;
  readonly figures: readonly (readonly [name: string, value: string])[];
  readonly notes: Readonly<Record<"data" | "equation" | "table", readonly string[]>>;
  readonly advice: Advice | null;
  readonly observations: number;
  readonly ms: number;
}

export interface Race {
  readonly rows: number;
  readonly degree: number;
  readonly x: string;
  readonly y: string;
  /** `digits` is how far the coefficients agree with gramfit's. It is NaN if there are none. */
  readonly entrants: readonly { name: string; ms: number; digits: number }[];
}

/** An error loses its own fields on the way between threads, so it travels as this. */
export interface Failure {
  readonly message: string;
  readonly offers: readonly Offer[];
  /** Whether the fault is in the file, so that reading it in another way may help. */
  readonly inFile?: boolean;
}

export interface Request {
  readonly source: Source;
  readonly header: Header;
  readonly choice: Choice;
}

/** A value for each predictor. Dates count in milliseconds. */
export type Point = Readonly<Record<string, unknown>>;

export interface Tasks {
  open(source: Source): Promise<Header>;
  /** Reads the columns, and writes the formula. `dates` says whether a period would be in days. */
  plan(request: Request): Promise<{ draft: Draft; dates: boolean }>;
  fit(request: Request): Promise<Result>;
  /** As SVG. */
  plot(request: Request, width: number): Promise<string>;
  /** In words. */
  predict(request: Request, point: Point): Promise<string>;
  predictions(request: Request): Promise<Blob>;
  modelFile(request: Request): Promise<Blob>;
  race(request: Request): Promise<Race>;
}

export type Outcome<T> = { readonly value: T } | { readonly failure: Failure };

export interface WorkerCalls {
  perform(task: keyof Tasks, args: unknown[]): Promise<Outcome<unknown>>;
  /** Ends every task that was asked for so far. */
  abandon(): void;
}

export interface PageCalls {
  /** The share is undefined if it is not known. */
  progress(doing: string, share?: number): void;
}
