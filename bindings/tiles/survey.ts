import { profiler } from "../coordinates/profile.js";
import { emptySurvey, joinSurveys, type Survey } from "../model/survey.js";
import { tabulate } from "../numbers.js";
import { heap } from "../wasm/workspace.js";
import type { Reader, Reading } from "./reader.js";

/** One pass to learn where the data lie. */
export function survey(reader: Reader, reading?: Reading): Survey {
  const { model, tile } = reader;
  let total = emptySurvey(model);
  reader.each((rows) => {
    const profilers = reader.inputs.map((_, e) => profiler(rows, reader.weightsOf(e)));
    total = joinSurveys(total, {
      inputs: reader.inputs.map((inputs, e) => inputs.map((column) => profilers[e](column))),
      outputs: tabulate(model.outputs, (k) => profilers[model.equationOf(k)](tile.y.address(k))),
    });
  }, reading);
  return total;
}

/** For each input of each equation, its values in ascending order if its quantiles are wanted. */
export function sampleValues(reader: Reader, reading: Reading): Float64Array[][] {
  const { equations } = reader.model;
  const values = equations.map(({ inputs }) => inputs.map((): number[] => []));
  reader.each((rows) => {
    equations.forEach(({ inputs }, e) => {
      const weights = reader.weightsOf(e) / 8;
      inputs.forEach(({ learns }, k) => {
        for (let i = 0, from = reader.inputs[e][k] / 8; learns === "quantiles" && i < rows; i++) {
          if (heap[weights + i] > 0) values[e][k].push(heap[from + i]);
        }
      });
    });
  }, reading);
  return values.map((inputs) => inputs.map((sample) => Float64Array.from(sample).sort()));
}
