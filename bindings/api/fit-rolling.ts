import { checkInteger } from "../core/checks.js";
import { show } from "../core/errors.js";
import { isRounded } from "../data/batch.js";
import { readGroups } from "../data/groups.js";
import { pickRows } from "../data/picked.js";
import { readTimes } from "../data/times.js";
import type { Column, Data, Predictors } from "../data/types.js";
import type { Design } from "../design/design.js";
import { findObserved } from "../passes/observed.js";
import { fitWindows } from "../solvers/rolling/solve.js";
import { layWindows, type Windows } from "../solvers/rolling/windows.js";
import type { Estimates } from "../solvers/small/solution.js";
import type { Fits } from "./fit-many.js";
import { checkFitOptions, FIT_OPTIONS, type FitOptions, pose, readArguments } from "./options.js";

export interface RollingOptions extends FitOptions {
  /** A number of rows, or a span of `time` if that is given. `Infinity` takes all the rows so far. */
  readonly window: number;
  /** Numbers or dates that never decrease within a group. Dates count in milliseconds. */
  readonly time?: Column;
  /** Keys, or the names of the columns of x that hold them. A window has only rows of one group. */
  readonly by?: Predictors | string | readonly string[];
}

const FIGURES = [
  "coefficients",
  "standardErrors",
  "residualSumOfSquares",
  "residualStandardDeviation",
  "rSquared",
] as const;

/**
 * One fit for each row, over the window that ends there, with the accuracy promise of `fit`. Rows before
 * the first full window are NaN.
 *
 * @example
 * fitRolling([1, 2, 3, 4], [1, 2, 4, 8], { window: 2 }).coefficients; // [NaN, NaN, 0, 1, -2, 2, -8, 4]
 */
export function fitRolling(x: Predictors, y: Data, options: RollingOptions): Fits {
  const given = checkFitOptions(options, [...FIT_OPTIONS, "window", "time", "by"]);
  const span = readWindow(given);
  const read = readArguments("x", x, y, given);
  const { rows } = read.batch.x;
  const groups =
    given.by === undefined
      ? { offsets: Float64Array.of(0, rows), order: null, x: read.batch.x }
      : readGroups(given.by, read.batch.x, read.specification.missing ?? "error");
  const times = given.time === undefined ? null : readTimes(given.time, rows);
  const whole = { ...read.batch, x: groups.x };
  const { design, batch, strategy } = pose({ ...read, batch: whole });

  const observed = findObserved(design, batch);
  const least =
    design.coupling.kind === "stacked" ? design.unknowns / design.outputs : design.unknowns;
  const { windows, observations } = layWindows(groups, { span, times, least }, observed);
  const ordered = groups.order || observed ? design.select(pickRows(whole, observations)) : batch;

  const fits = blank(design, rows);
  fitWindows(design, strategy, ordered, isRounded(batch), windows, fits, (row, estimates) =>
    record(fits, row, design, estimates),
  );
  flag(fits, windows, design);
  return fits;
}

function readWindow({ window, time }: Record<string, unknown>): number {
  if (window === Infinity) return window;
  if (time === undefined) return checkInteger("window", window, 1);
  if (typeof window === "number" && window > 0) return window;
  throw new RangeError(
    `window must be a positive span of time, in milliseconds for dates, got ${show(window)}`,
  );
}

function blank(design: Design, groups: number): Fits {
  const { sums } = design.coupling;
  const each = (size: number): Float64Array => new Float64Array(groups * size);
  return {
    groups,
    terms: [...design.terms],
    coefficients: each(design.unknowns * design.responses),
    standardErrors: each(design.unknowns * design.responses),
    rank: each(1),
    observations: each(1),
    residualSumOfSquares: each(sums),
    residualStandardDeviation: each(sums),
    rSquared: each(sums),
    degenerate: [],
  };
}

function record(fits: Fits, row: number, design: Design, estimates: Estimates | null): void {
  for (const field of FIGURES) {
    const size = fits[field].length / fits.groups;
    if (estimates) fits[field].set(estimates[field], row * size);
    else fits[field].fill(NaN, row * size, (row + 1) * size);
  }
  fits.rank[row] = estimates ? design.unknowns - estimates.aliased.length : 0;
  fits.observations[row] = estimates?.counts.observations ?? 0;
}

/** Lists the full windows that lack a term, and blanks the rows that have no full window. */
function flag(fits: Fits, { rows }: Windows, design: Design): void {
  const full = new Uint8Array(fits.groups);
  for (let k = 0; k < rows.length; k++) full[rows[k]] = 1;
  for (let row = 0; row < full.length; row++) {
    if (!full[row]) record(fits, row, design, null);
    else if (fits.rank[row] < design.unknowns) fits.degenerate.push(row);
  }
}
