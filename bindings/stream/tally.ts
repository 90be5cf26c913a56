import type { Batch } from "../data/batch.js";
import type { Level } from "../data/types.js";
import { Cascade } from "../fold/cascade.js";
import type { Fold } from "../fold/folds.js";
import { foldBatch } from "../fold/pass.js";
import { probeRanges } from "../model/fingerprint.js";
import { Frame } from "../model/frame.js";
import type { Model } from "../model/model.js";
import { type Census, joinCensuses, NO_ROWS } from "../model/census.js";
import { emptySurvey, joinSurveys, type Survey } from "../model/survey.js";
import { ROUNDOFF, tabulate } from "../numbers.js";
import { frameFor } from "../storage/model.js";
import { discoverLevels, withLevels } from "../tiles/levels.js";
import { Reader } from "../tiles/reader.js";
import { survey as surveyBatch } from "../tiles/survey.js";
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

export function addBatch(before: Tally, batch: Batch): Tally {
  const { sources, predictorNames } = modelOf(before);
  const dates = sources.flatMap(({ column }) =>
    batch.x.holdsDates(column) ? predictorNames[column] : [],
  );
  const model = discoverLevels(modelOf(before).withDates(dates), batch);
  const tally = grow(centred(before), model);
  return scoped(() => {
    const reader = new Reader(model, model.select(batch));
    const wide = widen(tally, surveyBatch(reader));
    const { cascade, census } = foldBatch(wide.cascade, reader);
    return { survey: wide.survey, cascade, census: joinCensuses(tally.census, census) };
  });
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
