import type { Batch } from "../data/batch.js";
import { Frame } from "../model/frame.js";
import type { Model } from "../model/model.js";
import { type Census, joinCensuses, joinSurveys, type Survey } from "../model/survey.js";
import { Reader } from "../tiles/reader.js";
import { survey as surveyBatch } from "../tiles/survey.js";
import { scoped } from "../wasm/workspace.js";
import { Cascade } from "./cascade.js";
import type { Fold } from "./folds.js";
import { foldBatch } from "./pass.js";

/** All that is remembered of the batches so far. It never changes. */
export interface Tally {
  readonly survey: Survey;
  readonly census: Census;
  readonly cascade: Cascade;
}

/**
 * The tally after one more batch. The frame follows the survey of all rows so far, so an early batch
 * that says little about the rest costs no accuracy.
 */
export function addBatch(tally: Tally | null, model: Model, fold: Fold, batch: Batch): Tally {
  return scoped(() => {
    const reader = new Reader(model, batch);
    const survey = tally ? joinSurveys(tally.survey, surveyBatch(reader)) : surveyBatch(reader);
    const frame = Frame.choose(model, survey);
    const start = tally ? tally.cascade.moveTo(frame) : Cascade.empty(fold, frame);
    const { cascade, census } = foldBatch(start, reader);
    return { survey, cascade, census: tally ? joinCensuses(tally.census, census) : census };
  });
}
