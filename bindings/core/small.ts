// The kernel for small problems, and its memory. The plan is that of assembly/small/state.ts.

import { DDPanel } from "./dd-panel.js";
import { Panel } from "./panel.js";
import { heap, kernels, reserve } from "./workspace.js";

/** The fields of a group's record. Its m coefficients start at `END`, and their unscaled errors follow. */
export const ERROR_ESTIMATE = 0;
export const OBSERVATIONS = 1;
export const SQUARES = 2;
export const EXPLAINED = 3;
export const HOUSEHOLDER = 4;
export const CONSTANT = 5;
export const LEVEL = 6;
export const END = 7;

/** Vectors of the state: the working coefficients, the centres, and the first row of R. */
const [X, CENTRES, R] = [0, 2, 10];

/** How many vectors of the work area come before the columns. */
const SPARE = 4;

export interface Operations {
  /** The address of an `OperationTable`. */
  readonly table: number;
  /** How many lead to the terms, how many of those undo centring, and how many more describe rounding. */
  readonly count: number;
  readonly uncentring: number;
  readonly rounding: number;
}

/** Asks the kernel to take the inputs as the terms, and to centre them itself. */
export const PLAIN: Operations = { table: 0, count: 0, uncentring: 0, rounding: 0 };

/** Room for some groups of rows, with m unknowns. It lasts for one scope. */
export class SmallProblem {
  /** The inputs, y and the weights. */
  readonly data: Panel;
  /** The indices in `heap` of the groups' offsets and of their records. */
  readonly offsets: number;
  readonly records: number;
  private readonly state: number;
  private readonly spacing: number;
  private readonly work: number;

  constructor(
    readonly m: number,
    readonly inputs: number,
    rows: number,
    groups: number,
  ) {
    // The stride of any panel with one row more, which the kernel pads with. A basis that allocates
    // panels as long as `columns` counts on getting the same stride.
    const length = (((rows + 8) >> 3) | 1) * 8;
    const spacing = (this.spacing = (m + 10) & ~7);
    const data = (inputs + 2) * length;
    const work = (SPARE + 3 * (m + 1)) * length;
    const state = (R + 4 * m + 1) * spacing;
    const at = reserve(data + work + state + groups * (END + 2 * m + 1) + 1);
    this.data = new Panel(at, inputs + 2, rows, 8 * length);
    this.work = at + 8 * data;
    this.state = (this.work >>> 3) + work;
    this.offsets = this.state + state;
    this.records = this.offsets + groups + 1;
  }

  /** Where the caller writes the working columns, unless they are `PLAIN`. */
  get columns(): DDPanel {
    const { length, stride } = this.data;
    return new DDPanel(new Panel(this.work + SPARE * stride, 2 * this.m, length + 1, stride));
  }

  /** Closes up the rows of weight zero. Returns how many are left, or 0 if a weight is not valid. */
  dropWeightless(): number {
    const { length, count, at, stride } = this.data;
    return kernels.dropWeightless(length, count, at, stride);
  }

  /** See `fitSmall` in assembly/small/fit.ts. */
  fit(
    groups: number,
    weighted: boolean,
    constant: number,
    { table, uncentring, count, rounding }: Operations,
    rankTolerance: number,
    refine: boolean,
  ): void {
    const { at, stride } = this.data;
    // prettier-ignore
    kernels.fitSmall(
      groups, 8 * this.offsets, this.m, this.inputs, at, stride, weighted,
      constant, table, uncentring, count, rounding, rankTolerance, refine,
      8 * this.state, this.work, stride, 8 * this.records,
    );
  }

  /** That of the only group's working columns, each scaled to unit length. */
  condition(): number {
    const line = this.m === 2 && heap[this.records + CONSTANT] >= 0;
    return kernels.smallCondition(this.m, 8 * this.state, line);
  }

  /** The only group's record and factor, in an array that outlives the workspace. `unpack` reads the factor. */
  save(): number[] {
    const { m, state, spacing, records } = this;
    const memory = heap;
    const saved = new Array<number>(END + 2 * m + (2 * m + 2) * (m + 1));
    let to = 0;
    for (; to < END + 2 * m; to++) saved[to] = memory[records + to];
    for (let k = 0; k < 2 * m + 2; k++) {
      // The row of y in R is left out.
      const vector = k === 0 ? X : k === 1 ? CENTRES : R + k - (k < m + 2 ? 2 : 1);
      for (let i = 0; i <= m; i++) saved[to++] = memory[state + vector * spacing + i];
    }
    return saved;
  }
}

export interface SmallFactor {
  readonly working: number[];
  /** What the kernel took from each `PLAIN` column, and from y. */
  readonly centres: number[];
  readonly height: number;
  /** The rows of R, and the columns of its inverse. */
  readonly r: number[][];
  readonly inverse: number[][];
}

export function unpack(saved: readonly number[], m: number): SmallFactor {
  const start = (k: number): number => END + 2 * m + k * (m + 1);
  const [working, centres, ...rest] = Array.from({ length: 2 * m + 2 }, (_, k) =>
    saved.slice(start(k), start(k) + m),
  );
  const height = saved[start(1) + m];
  return { working, centres, height, r: rest.slice(0, m), inverse: rest.slice(m) };
}
