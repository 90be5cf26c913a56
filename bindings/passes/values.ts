import { tabulate } from "../core/numbers.js";
import { view } from "../core/workspace.js";
import { concatenate, joined, type Pass } from "./pass.js";

/** For each output and then each input of each equation, its values on the rows where it carries weight. */
export const valuesPass: Pass<{ readonly withInputs: boolean }, Float64Array[]> = {
  name: "values",

  start(reader, { withInputs }) {
    const { design, tile, inputs, blocks } = reader;
    const columns = [
      ...tabulate(design.outputs, (k) => [tile.y.address(k), design.coupling.equationOf(k)]),
      ...(withInputs ? inputs.flatMap((own, e) => own.map((at) => [at, e])) : []),
    ];
    const tiles = columns.map((): Float64Array[] => []);
    return {
      visit: (rows) =>
        columns.forEach(([at, e], k) => {
          const [values, weights] = [view(at, rows), view(reader.weightsOf(e), rows)];
          tiles[k].push(blocks ? values.filter((_, i) => weights[i] > 0) : values.slice());
        }),
      finish: () => tiles.map(joined),
    };
  },

  merge: (first, second) => first.map((own, k) => concatenate(own, second[k])),
};
