// The solver never touches the data itself. It is a generator that asks for passes over them, so the
// same code serves a caller that answers at once and one that shares the work among threads.

import { Cascade } from "../fold/cascade.js";
import type { Fold } from "../fold/folds.js";
import { foldBatch, type Pass, type PassOptions } from "../fold/pass.js";
import type { Triangle } from "../fold/triangle.js";
import type { Frame } from "../model/frame.js";

import type { Survey } from "../model/survey.js";
import type { Reader, Reading } from "../tiles/reader.js";
import { sampleValues, survey } from "../tiles/survey.js";
import { scoped } from "../wasm/workspace.js";
import { type Extremes, measureExtremes } from "./grain.js";
import { Residuals, type Trial } from "./residuals.js";

export type Request =
  | (Reading & { readonly kind: "survey" })
  | (Reading & { readonly kind: "sample" })
  | (PassOptions & { readonly kind: "fold"; readonly fold: Fold; readonly frame: Frame })
  | (Reading & { readonly kind: "grain"; readonly frame: Frame })
  | (Reading & Trial & { readonly kind: "residuals"; readonly frame: Frame });

export interface Answers {
  readonly survey: Survey;
  readonly sample: Float64Array[][];
  readonly fold: Pass & { readonly triangle: Triangle };
  readonly grain: Extremes;
  /** See `Residuals.measure`. */
  readonly residuals: Float64Array;
}

export type Answer = Answers[Request["kind"]];

export type Task<T> = Generator<Request, T, unknown>;

export function* ask<R extends Request>(request: R): Task<Answers[R["kind"]]> {
  return (yield request) as Answers[R["kind"]];
}

/** Makes one pass on this thread. */
export function answer(request: Request, reader: Reader): Answer {
  return scoped(() => {
    if (request.kind === "survey") return survey(reader, request);
    if (request.kind === "sample") return sampleValues(reader, request);
    if (request.kind === "grain") return measureExtremes(reader, request);
    if (request.kind === "residuals")
      return new Residuals(reader, request.frame, request).measure(request);
    const { cascade, census, valid } = foldBatch(
      Cascade.empty(request.fold, request.frame),
      reader,
      request,
    );
    return { triangle: cascade.total(), census, valid };
  });
}

/** Runs a task to its end on this thread. Without a reader, it must ask for nothing. */
export function run<T>(task: Task<T>, reader?: Reader, respond = answer): T {
  let step = task.next();
  while (!step.done) {
    let result: Answer;
    try {
      result = respond(step.value, reader as Reader);
    } catch (error) {
      step = task.throw(error);
      continue;
    }
    step = task.next(result);
  }
  return step.value;
}
