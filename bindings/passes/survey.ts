import { profiler } from "../coordinates/profile.js";
import { emptySurvey, joinSurveys, type Survey } from "../model/survey.js";
import { tabulate } from "../numbers.js";
import type { Pass } from "./pass.js";

/** Learns where the data lie. */
export const surveyPass: Pass<null, Survey> = {
  name: "survey",

  start(reader) {
    const { model, tile } = reader;
    let total = emptySurvey(model);
    return {
      visit(rows) {
        const profilers = reader.inputs.map((_, e) => profiler(rows, reader.weightsOf(e)));
        total = joinSurveys(total, {
          inputs: reader.inputs.map((inputs, e) => inputs.map((column) => profilers[e](column))),
          outputs: tabulate(model.outputs, (k) =>
            profilers[model.equationOf(k)](tile.y.address(k)),
          ),
        });
      },
      finish: () => total,
    };
  },

  merge: joinSurveys,
};
