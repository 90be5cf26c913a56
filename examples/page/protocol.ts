// What passes between the page and its worker.

import type { Dialect, FileOptions, Remedy } from "gramfit/files";

export const MAX_DEGREE = 15;

/** What the visitor has said about how to read the file. */
export type Reading = Dialect & Pick<FileOptions, "sheet">;

export interface Choice {
  readonly x: string;
  readonly y: string;
  readonly basis: "polynomial" | "chebyshev" | "orthogonal" | "seasons" | "bspline";
  readonly degree: number;
  readonly knots: number;
  /** In days if x holds dates. */
  readonly period: number;
}

/** A point, or the lower left corner of a cell with so many points in it. */
export interface Bin {
  readonly x: number;
  readonly y: number;
  readonly count: number;
}

export interface Cloud {
  readonly bins: readonly Bin[];
  /** A cell's size, if the bins are to be drawn as cells and not as dots. */
  readonly cell: { readonly width: number; readonly height: number } | null;
}

export interface Result {
  readonly dates: boolean;
  readonly data: Cloud;
  readonly residuals: Cloud;
  readonly curve: readonly { x: number; y: number; lower: number; upper: number }[];
  readonly terms: readonly {
    name: string;
    estimate: number;
    error: number;
    t: number;
    p: number;
    aliased: boolean;
  }[];
  readonly observations: number;
  readonly omitted: number;
  readonly rSquared: number;
  readonly deviation: number;
  /** The degree with the lowest BIC. */
  readonly best: number;
  readonly ms: number;
}

export interface Race {
  readonly rows: number;
  readonly columns: number;
  readonly times: readonly { name: string; ms: number }[];
}

/** An error loses its own fields on the way between threads, so it travels as this. */
export interface Failure {
  readonly message: string;
  readonly remedies: readonly Remedy[];
}

/** Each call ends the one before, which then gives null. */
export interface WorkerCalls {
  open(file: Blob, reading: Reading): Promise<{ columns: readonly string[] } | Failure | null>;
  fit(choice: Choice): Promise<Result | Failure | null>;
  race(choice: Choice): Promise<Race | Failure | null>;
  cancel(): void;
}

export interface PageCalls {
  progress(doing: string, share: number): void;
}
