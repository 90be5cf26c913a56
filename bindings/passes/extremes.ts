import { tabulate } from "../core/numbers.js";
import { view } from "../core/workspace.js";
import type { Pass } from "./pass.js";

/** For each input and output, the least and the greatest of its weighted magnitudes that are not zero. */
export const extremesPass: Pass<null, [least: number, most: number][]> = {
  name: "extremes",

  start(reader) {
    const { design, tile } = reader;
    const columns = [
      ...reader.inputs.flatMap((inputs, e) => inputs.map((at) => [at, reader.weightsOf(e)])),
      ...tabulate(design.outputs, (k) => [tile.y.address(k), reader.weightsOf(k)]),
    ];
    const extremes = columns.map((): [number, number] => [Infinity, 0]);
    return {
      visit: (rows) =>
        columns.forEach(([at, weightsAt], k) => {
          const [values, weights] = [view(at, rows), view(weightsAt, rows)];
          let [least, most] = extremes[k];
          for (let i = 0; i < rows; i++) {
            const size = Math.abs(values[i]) * Math.sqrt(weights[i]);
            if (size > most) most = size;
            if (size < least && size > 0) least = size;
          }
          extremes[k] = [least, most];
        }),
      finish: () => extremes,
    };
  },

  merge: (first, second) =>
    first.map(([least, most], k) => [Math.min(least, second[k][0]), Math.max(most, second[k][1])]),
};
