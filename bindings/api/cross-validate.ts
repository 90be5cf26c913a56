import { bandSize } from "../core/band.js";
import { checkChoice, checkInteger } from "../core/checks.js";
import { count, show } from "../core/errors.js";
import { checkState } from "../core/limits.js";
import { readTable } from "../data/forms.js";
import { isList } from "../data/table.js";
import { type CrossValidation, scoreFolds } from "../inference/cross-validation.js";
import { refitFolds } from "../inference/refitted-folds.js";
import { CRITERION_OPTIONS, type CriterionOptions } from "./criteria.js";
import { translate } from "./formula.js";
import { checkFitOptions, FIT_OPTIONS, type FitOptions, pose, readArguments } from "./options.js";
import type { Overloads } from "./overloads.js";

export interface CrossValidationOptions
  extends Omit<FitOptions, "standardErrors">, CriterionOptions {
  /** How many folds, 10 by default. Or each row's fold, numbered from 0. */
  readonly folds?: number | ArrayLike<number>;
  readonly method?: "auto" | "qr";
  readonly refine?: "auto" | false;
}

/** Estimates the error on unseen rows, for about the cost of one fit. A loss or a family is fitted again for each fold. */
export const crossValidate = ((
  first: unknown,
  second: unknown,
  options?: CrossValidationOptions,
): CrossValidation => {
  const [x, y, given] = translate(
    first,
    second,
    checkFitOptions(options, [...FIT_OPTIONS, ...CRITERION_OPTIONS, "folds"]),
  );
  checkChoice("method in crossValidate()", given.method ?? "auto", ["auto", "qr"]);
  checkChoice("refine in crossValidate()", given.refine ?? "auto", ["auto", false]);
  checkChoice("standardErrors in crossValidate()", given.standardErrors ?? "classical", [
    "classical",
  ]);
  const { design, batch, strategy: asked } = pose(readArguments("x", x, y, given));
  const { folds, labels } = readFolds(given.folds ?? 10, batch.x.rows);
  if (asked.criterion) return refitFolds(design, batch, asked, folds, labels);
  const { pattern } = design.shape;
  const width = design.unknowns + design.responses;
  checkState(
    folds * (pattern ? bandSize({ ...design.shape, pattern }) : width * Math.max(width, 64)),
    count(folds, "fold"),
    "Use fewer folds, or the press of diagnose().",
  );
  const extras = labels && readTable("folds", labels);
  return scoreFolds(design, { ...batch, extras }, { ...asked, method: "qr", refine: false }, folds);
}) as Overloads<
  CrossValidationOptions,
  CrossValidation<number>,
  CrossValidation<Float64Array>,
  CrossValidation
>;

/** Each row's fold, and how many folds that makes. */
function readLabels(given: ArrayLike<unknown>, rows: number): [Int32Array, number] {
  const labels = new Int32Array(given.length);
  let last = -1;
  for (let row = 0; row < labels.length; row++) {
    const label = given[row] as number;
    if (!(Number.isInteger(label) && label >= 0 && label < rows)) {
      throw new RangeError(
        `folds[${row}] must be an integer that numbers the folds from 0, got ${show(label)}`,
      );
    }
    labels[row] = label;
    last = Math.max(last, labels[row]);
  }
  if (labels.length !== rows)
    throw new RangeError(`folds must have ${count(rows, "row")} like x, got ${labels.length}`);
  return [labels, last + 1];
}

function readFolds(folds: unknown, rows: number): { folds: number; labels: Int32Array | null } {
  const [labels, asked] = isList(folds) ? readLabels(folds, rows) : [null, folds];
  const number = checkInteger("the number of folds", asked, 2);
  if (number > rows)
    throw new RangeError(
      `there cannot be more folds than the ${count(rows, "row")}, got ${number}`,
    );
  return { folds: number, labels };
}
