import { checkInteger } from "../core/checks.js";
import { show } from "../core/errors.js";
import { inverseList, reorder } from "../data/reordered.js";
import { readTimes } from "../data/times.js";
import type { Column, Data, DataFrame, Predictors } from "../data/types.js";
import type { Design } from "../design/design.js";
import { findObserved } from "../passes/observed.js";
import { fitWindows } from "../solvers/rolling/solve.js";
import { layWindows, type Windows } from "../solvers/rolling/windows.js";
import { blank, type Fits, record } from "./fits.js";
import { translate } from "./formula.js";
import { type By, poseBy } from "./grouping.js";
import {
  checkFitOptions,
  FIT_OPTIONS,
  type FitOptions,
  type FormulaOptions,
  pose,
  readArguments,
} from "./options.js";

export interface RollingOptions extends FitOptions {
  /** A number of rows, or a span of `time` if that is given. `Infinity` takes all the rows so far. */
  readonly window: number;
  /** Numbers or dates that never decrease within a group. Dates count in milliseconds. */
  readonly time?: Column;
  /** A window has only rows of one group. */
  readonly by?: By;
}

/**
 * One fit for each row, over the window that ends there, with the accuracy promise of `fit`. Rows before
 * the first full window are NaN.
 *
 * @example
 * fitRolling([1, 2, 3, 4], [1, 2, 4, 8], { window: 2 }).coefficients; // [NaN, NaN, 0, 1, -2, 2, -8, 4]
 */
export function fitRolling(
  formula: string,
  data: DataFrame,
  options: FormulaOptions<RollingOptions>,
): Fits;
export function fitRolling(x: Predictors, y: Data, options: RollingOptions): Fits;
export function fitRolling(first: unknown, second: unknown, options: unknown): Fits {
  const known = [...FIT_OPTIONS, "window", "time", "by"];
  const [x, y, given] = translate(first, second, checkFitOptions(options, known));
  const span = readWindow(given);
  const read = readArguments("x", x, y, given);
  const { rows } = read.batch.x;
  const { design, strategy, batch, offsets, places } =
    given.by === undefined
      ? { ...pose(read), offsets: Float64Array.of(0, rows), places: null }
      : poseBy(given.by, read);
  const times = given.time === undefined ? null : readTimes(given.time, rows);

  const observed = findObserved(design, batch);
  const least =
    design.coupling.kind === "stacked" ? design.unknowns / design.outputs : design.unknowns;
  const order = places && inverseList(places, batch.x.rows);
  const { windows, observations } = layWindows(offsets, order, { span, times, least }, observed);
  const counted = observed
    ? reorder(batch, inverseList(observations, batch.x.rows), observations.length)
    : batch;

  const fits = blank(design, rows);
  // Active constraints lower the rank although no term is dependent.
  const independent = new Uint8Array(rows);
  fitWindows(design, strategy, counted, windows, fits, (row, estimates) => {
    record(fits, row, design, estimates);
    if (estimates?.aliased.length === 0) independent[row] = 1;
  });
  flag(fits, windows, design, independent);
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

/** Lists the full windows that lack a term, and blanks the rows that have no full window. */
function flag(fits: Fits, { rows }: Windows, design: Design, independent: Uint8Array): void {
  const full = new Uint8Array(fits.groups);
  for (let k = 0; k < rows.length; k++) full[rows[k]] = 1;
  for (let row = 0; row < full.length; row++) {
    if (!full[row]) record(fits, row, design, null);
    else if (fits.rank[row] < design.unknowns && !independent[row]) fits.degenerate.push(row);
  }
}
