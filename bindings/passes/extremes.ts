import { tabulate } from "../core/numbers.js";
import { Panel } from "../core/panel.js";
import { rootWeights, widenExtremes } from "../core/tile-ops.js";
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
    const roots = Panel.allocate(1, tile.height).at;
    const ranges = Panel.allocate(columns.length, 2);
    columns.forEach((_, k) => ranges.set(k, 0, Infinity));
    return {
      visit: (rows) =>
        columns.forEach(([at, weights], k) => {
          if (weights !== columns[k - 1]?.[1]) rootWeights(rows, weights, 1, roots);
          widenExtremes(rows, at, roots, ranges.address(k));
        }),
      finish: () => columns.map((_, k) => [ranges.get(k, 0), ranges.get(k, 1)]),
    };
  },

  merge: (first, second) =>
    first.map(([least, most], k) => [Math.min(least, second[k][0]), Math.max(most, second[k][1])]),
};
