// What passes between the calling thread and its workers. All of it survives structured cloning.

import type { Modules } from "../../core/wasm.js";
import type { Result } from "../../passes/pass.js";
import type { Sent } from "./group-fits.js";
import type { GroupsOrder, Order } from "./order.js";

/** Some rows of a table: one row-major run of numbers, or a run for each column. */
export interface Slice {
  readonly cols: number;
  readonly runs: readonly Float64Array[];
}

/** One pass over one part of the rows, or the fits of its groups. */
export interface Job {
  readonly order: Order | GroupsOrder;
  readonly rows: number;
  /** Whether x has only the columns that the model reads. */
  readonly selected: boolean;
  readonly x: Slice;
  readonly y: Slice | null;
  readonly weights: Slice | null;
  readonly blocks: Slice | null;
  readonly extras: Slice | null;
  readonly abscissa: Slice | null;
  /** Holds the runs that had to be copied. It moves to the worker, and comes back to be filled again. */
  readonly buffer: ArrayBuffer;
}

export interface Reply {
  readonly result: Result | Sent[];
  readonly buffer: ArrayBuffer;
}

export interface WorkerCalls {
  start(modules: Modules): void;
  work(job: Job): Reply;
}

/** One end of the line between two threads. */
export interface Port {
  post(message: unknown, transfer: ArrayBuffer[]): void;
  listen(receive: (message: unknown) => void): void;
}

/** The options that put birpc on a port, and move the buffer of a job or a reply instead of copying it. */
export function channel(port: Port): {
  post(message: unknown): void;
  on: Port["listen"];
  timeout: number;
} {
  return {
    post(message) {
      const { a: args, r: result } = message as { a?: Partial<Job>[]; r?: Partial<Reply> };
      const buffer = (result ?? args?.[0])?.buffer;
      port.post(message, buffer ? [buffer] : []);
    },
    on: (receive) => port.listen(receive),
    timeout: -1,
  };
}
