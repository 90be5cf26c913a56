import { count, NoObservations, NumericalError, show } from "../core/errors.js";
import { scoped } from "../core/workspace.js";
import type { Batch } from "../data/batch.js";
import { isList } from "../data/table.js";
import type { Data, Predictors } from "../data/types.js";
import type { Design } from "../design/design.js";
import { type Request, type Result, run, runPass } from "../passes/pass.js";
import { Reader, type Span } from "../passes/tiles/reader.js";
import type { Strategy } from "../solvers/linear/reduction.js";
import type { Solution } from "../solvers/linear/report.js";
import { fitRows } from "../solvers/linear/solve.js";
import type { Estimates } from "../solvers/small/solution.js";
import { fitGroups, fitSmall, hasPlainTerms, isShort } from "../solvers/small/solve.js";
import { checkFitOptions, FIT_OPTIONS, type FitOptions, pose, readArguments } from "./options.js";

export interface ManyOptions extends FitOptions {
  /** Group g is the rows from `offsets[g]` up to but not including `offsets[g + 1]`. They run from 0 to the number of rows. */
  readonly offsets: ArrayLike<number | bigint>;
}

/** The fields of a `Fit`, each group's after the one before. A group that has no fit is NaN, with rank 0. */
export interface Fits {
  readonly groups: number;
  readonly terms: string[];
  readonly coefficients: Float64Array;
  readonly standardErrors: Float64Array;
  readonly rank: Float64Array;
  readonly observations: Float64Array;
  readonly residualSumOfSquares: Float64Array;
  readonly residualStandardDeviation: Float64Array;
  readonly rSquared: Float64Array;
  /** The groups with a dependent term, with no observation, or whose fit would be a `NumericalError`. */
  readonly degenerate: number[];
}

/** One fit for each range of rows, with the accuracy promise of `fit`. Straight lines and plain columns are the fastest. */
export function fitMany(x: Predictors, y: Data, options: ManyOptions): Fits {
  const given = checkFitOptions(options, [...FIT_OPTIONS, "offsets"]);
  const { design, batch, strategy } = pose(readArguments("x", x, y, given));
  const offsets = readOffsets(given.offsets, batch.x.rows);
  const fits = blank(design, offsets.length - 1);
  const short = isShort(design, strategy, batch);
  const solveAny = (g: number): void =>
    record(fits, g, design, solveGroup(design, batch, strategy, offsets[g], offsets[g + 1]));

  if (short && hasPlainTerms(design)) {
    fitGroups(design, strategy, batch, offsets, fits, solveAny);
    return fits;
  }
  for (let g = 0; g < fits.groups; g++) {
    const rows = offsets[g + 1] - offsets[g];
    const small = short && scoped(() => fitSmall(design, strategy, batch, offsets[g], rows));
    if (small) record(fits, g, design, small.estimates());
    else solveAny(g);
  }
  return fits;
}

function readOffsets(given: unknown, rows: number): Float64Array {
  if (!isList(given) || given.length === 0) {
    throw new TypeError(
      `offsets must be an array of the groups' first rows and then their end, got ${show(given)}`,
    );
  }
  const offsets = new Float64Array(given.length);
  for (let g = 0, least = 0; g < given.length; least = offsets[g++]) {
    const offset = typeof given[g] === "bigint" ? Number(given[g]) : (given[g] as number);
    if (!(Number.isInteger(offset) && offset >= least && offset <= rows)) {
      throw new RangeError(
        `offsets[${g}] must be an integer from ${least} to ${rows}, as x has ${count(rows, "row")}, got ${show(offset)}`,
      );
    }
    offsets[g] = offset;
  }
  const [first, end] = [offsets[0], offsets[offsets.length - 1]];
  if (first > 0 || end < rows) {
    throw new RangeError(
      `offsets must start at 0 and end at ${rows}, as x has ${count(rows, "row")}, ` +
        `but run from ${first} to ${end} and leave out ${count(rows - (end - first), "row")}`,
    );
  }
  return offsets;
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

function solveGroup(
  design: Design,
  batch: Batch,
  strategy: Strategy,
  start: number,
  end: number,
): Solution | null {
  const within = ({ reading, ...request }: Request, reader: Reader): Result => {
    const spans = (reading.spans ?? [[0, end - start]]).map(([from, to]): Span => [
      start + from,
      start + to,
    ]);
    return runPass({ ...request, reading: { ...reading, spans } }, reader);
  };
  try {
    return scoped(() =>
      run(fitRows(design, end - start, strategy), new Reader(design, batch, end - start), within),
    );
  } catch (error) {
    if (error instanceof NumericalError || error instanceof NoObservations) return null;
    throw error;
  }
}

function record(fits: Fits, g: number, design: Design, solution: Estimates | null): void {
  for (const field of [
    "coefficients",
    "standardErrors",
    "residualSumOfSquares",
    "residualStandardDeviation",
    "rSquared",
  ] as const) {
    const size = fits[field].length / fits.groups;
    if (solution) fits[field].set(solution[field], g * size);
    else fits[field].fill(NaN, g * size, (g + 1) * size);
  }
  if (solution?.aliased.length !== 0) fits.degenerate.push(g);
  if (!solution) return;
  fits.rank[g] = design.unknowns - solution.aliased.length;
  fits.observations[g] = solution.counts.observations;
}
