// The kernel for small problems, and its memory. The plan is that of assembly/small/state.ts.

import { DDPanel } from "./dd-panel.js";
import { norm, tabulate } from "./numbers.js";
import { Panel } from "./panel.js";
import { closeGaps, findGaps, MISSING } from "./tile-ops.js";
import { heap, integers, kernels, reserve } from "./workspace.js";

/** The fields of a group's record. Its m coefficients start at `END`, their unscaled errors follow, and `factorInRecord` reads the rest. */
export const ERROR_ESTIMATE = 0;
export const OBSERVATIONS = 1;
export const SQUARES = 2;
export const EXPLAINED = 3;
export const HOUSEHOLDER = 4;
export const CONSTANT = 5;
export const LEVEL = 6;
export const REFINED = 7;
export const OMITTED = 8;
/** Σw and Σ ln w, which the kernel leaves to its caller. Both are zero without weights. */
export const WEIGHT_SUM = 9;
export const LOG_WEIGHTS = 10;
/** The least and the greatest abscissa. They mean nothing if there is none. */
export const RANGE = 11;
export const END = 13;

export function recordLength(m: number): number {
  return END + 4 * m + 1 + ((m * (m + 1)) >> 1);
}

/** Vectors of the state: the norms of the working columns, and the first row of R. */
const [NORMS, R] = [3, 10];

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

/** Whether the kernel may keep a solution that only keeps the promise, refine one to the last digits, or either. */
export type Effort = "rough" | "fine" | "either";

/** Room for some groups of rows, with m unknowns. It lasts for one scope. */
export class SmallProblem {
  /** The inputs, y and the weights. */
  readonly data: Panel;
  /** The address of the column whose range is recorded, or 0. There is room for one after the data. */
  abscissa = 0;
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
    readonly groups: number,
  ) {
    // The stride of any panel with one row more, which the kernel pads with. A basis that allocates
    // panels as long as `columns` counts on getting the same stride.
    const length = (((rows + 8) >> 3) | 1) * 8;
    const spacing = (this.spacing = (m + 10) & ~7);
    const data = (inputs + 3) * length;
    const work = (SPARE + 3 * (m + 1)) * length;
    const state = (R + 4 * m + 1) * spacing;
    const at = reserve(data + work + state + groups * (recordLength(m) + 1) + 1);
    this.data = new Panel(at, inputs + 2, rows, 8 * length);
    this.work = at + 8 * data;
    this.state = (this.work >>> 3) + work;
    this.offsets = this.state + state;
    this.records = this.offsets + groups + 1;
    heap.fill(0, this.records, this.record(groups));
  }

  /** Where the caller writes the working columns, unless they are `PLAIN`. */
  get columns(): DDPanel {
    const { length, stride } = this.data;
    return new DDPanel(new Panel(this.work + SPARE * stride, 2 * this.m, length + 1, stride));
  }

  /** How many rows are left after screening. */
  get rows(): number {
    return heap[this.offsets + this.groups];
  }

  /** The index in `heap` of a group's record. */
  record(group: number): number {
    return this.records + group * recordLength(this.m);
  }

  /**
   * Closes up the rows that count, and moves the offsets with them. Rows of weight zero go, and under `omit`
   * so do those with a NaN, which the records count. Returns false for any other fault.
   */
  screen(weighted: boolean, omit: boolean): boolean {
    const { data, inputs, offsets, rows, work: gaps } = this;
    if (!weighted) data.view(inputs + 1).fill(1);
    const given = data.slice(0, inputs + (weighted ? 2 : 1));
    const found = findGaps(rows, given, data.address(inputs + 1), gaps);
    for (let g = 0, k = 0; found > 0 && g < this.groups; g++) {
      for (
        let gap;
        k < found && (gap = integers[gaps / 4 + k]) % MISSING < heap[offsets + g + 1];
        k++
      ) {
        if (gap < MISSING) continue;
        if (!omit) return false;
        heap[this.record(g) + OMITTED]++;
      }
      heap[offsets + g + 1] -= k;
    }
    // An abscissa decides nothing about which rows count, but must stay with them.
    if (found > 0)
      closeGaps(rows, found, gaps, this.abscissa > data.at ? data.slice(0, inputs + 3) : given);
    return found >= 0;
  }

  /** See `fitSmall` in assembly/small/fit.ts. */
  fit(
    weighted: boolean,
    constant: number,
    { table, uncentring, count, rounding }: Operations,
    rankTolerance: number,
    effort: Effort,
  ): void {
    const { at, stride } = this.data;
    // prettier-ignore
    kernels.fitSmall(
      this.groups, 8 * this.offsets, this.m, this.inputs, at, stride, weighted, this.abscissa,
      constant, table, uncentring, count, rounding, rankTolerance, effort !== "fine", effort !== "rough",
      8 * this.state, this.work, stride, 8 * this.records,
    );
  }

  /** That of the only group's working columns, each scaled to unit length. */
  condition(): number {
    const line = this.m === 2 && heap[this.records + CONSTANT] >= 0;
    return kernels.smallCondition(this.m, 8 * this.state, line);
  }

  /** The only group's record, in an array that outlives the workspace. */
  save(): number[] {
    const { records } = this;
    const memory = heap;
    const saved = new Array<number>(recordLength(this.m));
    for (let k = 0; k < saved.length; k++) saved[k] = memory[records + k];
    return saved;
  }

  /** Takes up a saved record as that of the only group, as far as `condition` needs. */
  restore(saved: ArrayLike<number>): this {
    const { m, state, spacing } = this;
    const { r, inverse } = factorInRecord(saved, m);
    heap.set(saved, this.records);
    for (let k = 0; k < m; k++) {
      heap[state + NORMS * spacing + k] = norm(r.map((row) => row[k]));
      heap.set(r[k], state + (R + k) * spacing);
      heap.set(inverse[k], state + (R + m + 1 + k) * spacing);
    }
    return this;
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

export function factorInRecord(saved: ArrayLike<number>, m: number): SmallFactor {
  let next = END + 2 * m;
  const take = (first: number): number[] => tabulate(m, (k) => (k < first ? 0 : saved[next++]));
  const [working, centres, height, r] = [take(0), take(0), saved[next++], tabulate(m, take)];
  const inverse = tabulate(m, (k) => {
    const column = tabulate(m, (i) => Number(i === k));
    for (let i = k; i >= 0; i--) {
      for (let j = i + 1; j <= k; j++) column[i] -= r[i][j] * column[j];
      column[i] /= r[i][i];
    }
    return column;
  });
  return { working, centres, height, r, inverse };
}
