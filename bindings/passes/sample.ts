import { view } from "../core/workspace.js";
import type { Pass } from "./pass.js";

/** For each input of each equation, its values if its quantiles are wanted. */
export const samplePass: Pass<null, number[][][]> = {
  name: "sample",

  start(reader) {
    const { equations } = reader.design;
    const values = equations.map(({ inputs }) => inputs.map((): number[] => []));
    return {
      visit: (rows) =>
        equations.forEach(({ inputs }, e) => {
          const weights = view(reader.weightsOf(e), rows);
          inputs.forEach(({ learns }, k) => {
            if (learns !== "quantiles") return;
            view(reader.inputs[e][k], rows).forEach(
              (value, i) => weights[i] > 0 && values[e][k].push(value),
            );
          });
        }),
      finish: () => values,
    };
  },

  merge: (first, second) =>
    first.map((inputs, e) => inputs.map((own, k) => own.concat(second[e][k]))),
};
