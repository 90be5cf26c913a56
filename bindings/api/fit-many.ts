import { count, show } from "../core/errors.js";
import type { Batch } from "../data/batch.js";
import type { Key } from "../data/groups.js";
import { isList } from "../data/table.js";
import type { Data, DataFrame, Predictors } from "../data/types.js";
import type { Design } from "../design/design.js";
import type { Strategy } from "../solvers/linear/reduction.js";
import { fitCurves } from "../solvers/nonlinear/in-memory.js";
import { fitGroups } from "../solvers/small/groups.js";
import {
  CURVE_OPTIONS,
  type CurveOptions,
  isNonlinear,
  readPlan,
  translateCurve,
} from "./curves.js";
import { CRITERION_OPTIONS, type CriterionOptions } from "./criteria.js";
import { translate } from "./formula.js";
import { type GroupedFits, listGroups } from "./grouped-fits.js";
import { type By, poseBy } from "./grouping.js";
import {
  checkFitOptions,
  FIT_OPTIONS,
  type FitOptions,
  type FormulaOptions,
  pose,
  readArguments,
} from "./options.js";

export type { Fits } from "./fits.js";

/** Says which rows form a group. */
export type Grouping =
  | {
      readonly by: By;
      readonly offsets?: undefined;
    }
  | {
      /** Group g is the rows from `offsets[g]` up to but not including `offsets[g + 1]`. They run from 0 to the number of rows. */
      readonly offsets: ArrayLike<number | bigint>;
      readonly by?: undefined;
    };

export type ManyOptions = FitOptions & CriterionOptions & Grouping;

/** @internal */
export const MANY_OPTIONS = /* @__PURE__ */ FIT_OPTIONS.concat(CRITERION_OPTIONS, "by", "offsets");

export type ManyCurveOptions<Name extends string = string> = CurveOptions<Name> & Grouping;

/** @internal */
const MANY_CURVE_OPTIONS = [...CURVE_OPTIONS, "by", "offsets"];

// These come first, or a callback would lose the types of its arguments.
/** With `start` or `model`, each group of rows is fitted as by `fitNonlinear`. */
export function fitMany<Name extends string>(
  formula: string,
  data: DataFrame,
  options: FormulaOptions<ManyCurveOptions<Name>>,
): GroupedFits;
export function fitMany<Name extends string>(
  x: Predictors,
  y: Data,
  options: ManyCurveOptions<Name>,
): GroupedFits;
/** One fit for each group of rows, with the accuracy promise of `fit`. */
export function fitMany(
  formula: string,
  data: DataFrame,
  options: FormulaOptions<ManyOptions>,
): GroupedFits;
export function fitMany(x: Predictors, y: Data, options: ManyOptions): GroupedFits;
export function fitMany(x: unknown, y: unknown, options: unknown): GroupedFits {
  if (isNonlinear(options)) {
    const translated = translateCurve(x, y, checkFitOptions(options, MANY_CURVE_OPTIONS));
    const posed = poseGroups(...translated);
    const { design, batch, offsets, keys } = posed;
    return listGroups(
      design,
      keys,
      fitCurves(design, readPlan(translated[2], posed, y), batch, offsets),
    );
  }
  const { design, strategy, batch, offsets, keys } = poseGroups(
    ...translate(x, y, checkFitOptions(options, MANY_OPTIONS)),
  );
  return listGroups(design, keys, fitGroups(design, strategy, batch, offsets));
}

/** @internal The model, and its rows group after group. Without `by` there are no keys. */
export function poseGroups(
  x: unknown,
  y: unknown,
  options: Record<string, unknown>,
): { design: Design; strategy: Strategy; batch: Batch; offsets: Float64Array; keys: Key[] | null } {
  if ((options.by === undefined) === (options.offsets === undefined)) {
    throw new TypeError(
      "give either by, with the rows' keys, or offsets, with the groups' first rows and then their end",
    );
  }
  const given = readArguments("x", x, y, options);
  if (options.by !== undefined) return poseBy(options.by, given);
  return { ...pose(given), offsets: readOffsets(options.offsets, given.batch.x.rows), keys: null };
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
