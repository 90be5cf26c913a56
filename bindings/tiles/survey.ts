import { profiler } from "../coordinates/profile.js";
import { emptySurvey, joinSurveys, type Survey } from "../model/survey.js";
import { tabulate } from "../numbers.js";
import type { Reader, Reading } from "./reader.js";

/** One pass to learn where the data lie. */
export function survey(reader: Reader, reading?: Reading): Survey {
  const { model, tile } = reader;
  let total = emptySurvey(model);
  reader.each((rows) => {
    const profilers = reader.inputs.map((_, e) => profiler(rows, reader.weightsOf(e)));
    total = joinSurveys(total, {
      inputs: reader.inputs.map((inputs, e) =>
        tabulate(inputs.count, (k) => profilers[e](inputs.address(k))),
      ),
      outputs: tabulate(model.outputs, (k) => profilers[model.equationOf(k)](tile.y.address(k))),
    });
  }, reading);
  return total;
}
