import { type Batch, makeBatch } from "../data/batch.js";
import { readTable } from "../data/forms.js";
import { count } from "../errors.js";
import type { Level } from "../data/types.js";
import { Cascade } from "../fold/cascade.js";
import type { Fold } from "../fold/folds.js";
import { probeRanges } from "../model/fingerprint.js";
import { Frame } from "../model/frame.js";
import { type Layout, Model, type Specification } from "../model/model.js";
import { type Census, joinCensuses, NO_ROWS } from "../model/census.js";
import { emptySurvey, joinSurveys, type Survey } from "../model/survey.js";
import { ROUNDOFF, tabulate } from "../numbers.js";
import { frameFor } from "../storage/model.js";
import { discoverLevels, withLevels } from "../tiles/levels.js";
import { Reader } from "../tiles/reader.js";
import { feed } from "../passes/factor.js";
import { runPass, type Task } from "../passes/pass.js";
import { surveyPass } from "../passes/survey.js";
import { finalReduction, type Strategy } from "../solve/reduction.js";
import type { Solution } from "../solve/report.js";
import { solve } from "../solve/solve.js";
import { scoped } from "../wasm/workspace.js";
import { align } from "./align.js";

/**
 * All that is remembered of the batches so far. It never changes.
 *
 * Its frame follows the survey of all its rows, so an early batch that says little about the rest
 * costs no accuracy.
 */
export interface Tally {
  readonly survey: Survey;
  readonly census: Census;
  readonly cascade: Cascade;
}

export function emptyTally(model: Model, fold: Fold): Tally {
  const refusal = model.inputs.find(({ unstreamable }) => unstreamable)?.unstreamable;
  if (refusal) throw new TypeError(refusal);
  const survey = emptySurvey(model);
  return { survey, census: NO_ROWS, cascade: Cascade.empty(fold, Frame.choose(model, survey)) };
}

export function modelOf({ cascade }: Tally): Model {
  return cascade.frame.model;
}

/** Makes room for rows with this survey. */
function widen(tally: Tally, more: Survey): Omit<Tally, "census"> {
  const survey = joinSurveys(tally.survey, more);
  return { survey, cascade: tally.cascade.moveTo(Frame.choose(modelOf(tally), survey)) };
}

/**
 * A state of version 1 has not centred the columns before its constant. Doing so now does not bring
 * back the digits that were lost, so the census keeps count of them for the error estimate.
 */
function centred(tally: Tally): Tally {
  const { fold, frame } = tally.cascade;
  if (frame.nested() === frame) return tally;
  const next = Frame.choose(frame.model, tally.survey);
  const shifts = frame.changeTo(next).filter(({ target, source }) => source > target);
  if (shifts.length === 0) return tally;

  const cascade = tally.cascade.moveTo(next);
  const triangle = cascade.total();
  // Gram sums lose the square of what Householder's columns do.
  const [sizes, power] =
    fold.method === "qr"
      ? [triangle.columnNorms(), 1]
      : [tabulate(triangle.width, (k) => Math.abs(triangle.data[triangle.index(k, k)])), 2];
  const left = shifts.reduce(
    (least, { target, source, factor }) =>
      Math.min(least, sizes[target] / (Math.abs(factor) ** power * sizes[source])),
    1,
  );
  const smallestPivot = tally.census.smallestPivot * Math.max(left, ROUNDOFF);
  return { ...tally, cascade, census: { ...tally.census, smallestPivot } };
}

/** The same rows under the same model with more levels. */
function grow(tally: Tally, model: Model): Tally {
  const { fold, frame: earlier } = tally.cascade;
  if (model === earlier.model) return tally;
  const frame = frameFor(model, earlier);
  const triangle = fold.recombine(tally.cascade.total(), frame.grownFrom(earlier));
  return { ...tally, cascade: Cascade.empty(fold, frame).include(triangle) };
}

/** Reads a batch, whose columns must match those of the model if there is one yet. */
export function readBatch(
  model: Model | undefined,
  x: unknown,
  y: unknown,
  weighting: object,
): Batch {
  return makeBatch(
    readTable("x", x, model?.predictors),
    readTable("y", y, model?.layout.outputs),
    weighting,
  );
}

/** The model that a first batch poses. `outputs` is how many columns y was said to have. */
export function modelFor(
  specification: Specification,
  layout: Layout,
  outputs: number | null,
): Model {
  const { basis, metric, penalised } = specification;
  if (metric && penalised && basis.kind === "scalar" && !layout.tied) {
    throw new RangeError(
      "under a metric, ridge changes what is accumulated, so it must be given from the first row",
    );
  }
  if (outputs === null) return new Model(specification, layout);
  if (outputs !== layout.outputs.cols) {
    throw new RangeError(
      `y must have ${count(outputs, "column")}, as outputs says, got ${layout.outputs.cols}`,
    );
  }
  return new Model(specification, { ...layout, plain: outputs === 1 });
}

/** The model with any levels and dates that are new in a batch. */
export function widenModel(model: Model, batch: Batch): Model {
  const dates = model.sources.flatMap(({ column }) =>
    batch.x.holdsDates(column) ? model.predictorNames[column] : [],
  );
  return discoverLevels(model.withDates(dates), batch);
}

export function addBatch(before: Tally, batch: Batch): Tally {
  const model = widenModel(modelOf(before), batch);
  const tally = grow(centred(before), model);
  return scoped(() => {
    const reader = new Reader(model, model.select(batch));
    const { survey, cascade } = widen(
      tally,
      runPass({ pass: surveyPass, args: null, reading: {} }, reader).state,
    );
    const { sink, close } = cascade.open();
    const census = reader.each(feed(reader, cascade, sink).visit);
    return { survey, cascade: close(), census: joinCensuses(tally.census, census) };
  });
}

/** It asks for no pass unless the rows are `readable`. */
export function solveTally(
  { cascade, census }: Tally,
  strategy: Strategy,
  readable: boolean,
): Task<Solution> {
  const { fold, frame } = cascade;
  return solve(
    finalReduction({ fold, frame, triangle: cascade.total(), census }, strategy),
    strategy,
    readable,
  );
}

export function mergeTallies(mine: Tally, theirs: Tally): Tally {
  const levelsOf = (tally: Tally): (readonly Level[])[] =>
    modelOf(tally).sources.map(({ levels = [] }) => levels);
  const dates = modelOf(theirs).layout.dates ?? [];
  const tally = grow(centred(mine), withLevels(modelOf(mine).withDates(dates), levelsOf(theirs)));
  const other = grow(centred(theirs), withLevels(modelOf(theirs), levelsOf(mine)));
  const ranges = probeRanges(modelOf(other), joinCensuses(tally.census, other.census));
  const alignment = align(modelOf(tally), modelOf(other), ranges);
  const { survey, cascade } = widen(tally, alignment.survey(other.survey));
  const triangle = alignment.triangle(other.cascade, cascade.frame);
  return {
    survey,
    cascade: cascade.include(triangle),
    census: joinCensuses(tally.census, other.census),
  };
}
