// How a pass is put to the workers, and how their answers become one.

import { Cascade } from "../fold/cascade.js";
import { Triangle } from "../fold/triangle.js";
import type { Model } from "../model/model.js";
import { joinCensuses, NO_ROWS } from "../model/census.js";
import { emptySurvey, joinSurveys } from "../model/survey.js";
import { type Extremes, joinExtremes } from "../solve/grain.js";
import type { Answer, Answers, Request } from "../solve/task.js";

import { Extended } from "../wasm/extended.js";
import { scoped } from "../wasm/workspace.js";
import type { PlainRequest } from "./protocol.js";

export interface Combiner {
  readonly request: PlainRequest;
  /** Takes the answer for the next part. */
  add(part: unknown): void;
  total(): Answer;
}

export function combinerFor(request: Exclude<Request, { kind: "sample" }>, model: Model): Combiner {
  if (request.kind === "survey") {
    let survey = emptySurvey(model);
    return {
      request: { kind: "survey" },
      add: (part: Answers["survey"]) => (survey = joinSurveys(survey, part)),
      total: () => survey,
    };
  }

  if (request.kind === "grain") {
    const parts: Extremes[] = [];
    return {
      request: { kind: "grain" },
      add: (part: Extremes) => parts.push(part),
      total: () => parts.reduce(joinExtremes),
    };
  }

  if (request.kind === "residuals") {
    let sums: Float64Array | undefined;
    return {
      request: { kind: "residuals", x: request.x, gain: request.gain },
      add: (part: Float64Array) =>
        (sums = sums ? addExactly(sums, part, model.unknowns + 1) : part),
      total: () => sums as Float64Array,
    };
  }

  const { fold, origin = null, tentative = false } = request;
  let cascade = Cascade.empty(fold, request.frame);
  let census = NO_ROWS;
  let valid = true;
  return {
    request: { kind: "fold", method: fold.method, origin, tentative },
    add(part: Answers["fold"]) {
      cascade = cascade.include(new Triangle(part.triangle.shape, part.triangle.data));
      census = joinCensuses(census, part.census);
      valid &&= part.valid;
    },
    total: () => ({ triangle: cascade.total(), census, valid }),
  };
}

function addExactly(a: Float64Array, b: Float64Array, length: number): Float64Array {
  return scoped(() => {
    const [sum, term] = [a, b].map((halves) => Extended.from(halves, length));
    for (let k = 0; k < sum.high.count; k++) sum.add(k, 1, term, k);
    return sum.halves.save();
  });
}
