import { Panel } from "../core/panel.js";
import { scoped, view } from "../core/workspace.js";
import { concatenate, inTurn, joined, type Pass } from "./pass.js";
import { statisticsPass } from "./statistics.js";

/** The rows themselves, one after another: the inputs of the first equation, the outputs, and the weight. */
const rowsPass: Pass<null, Float64Array> = {
  name: "rows",
  start({ inputs, tile }) {
    const tiles: Float64Array[] = [];
    const sources = [...inputs[0]];
    for (let k = 0; k < tile.y.count; k++) sources.push(tile.y.address(k));
    return {
      visit: (rows) =>
        scoped(() => {
          const columns = Panel.reserve(sources.length + 1, rows);
          [...sources, tile.weights.at].forEach((at, k) => columns.view(k).set(view(at, rows)));
          tiles.push(columns.transposed().save());
        }),
      finish: () => joined(tiles),
    };
  },
  merge: concatenate,
};

/** For rows so few that they are smaller than their factor. */
export const gatherPass = /* @__PURE__ */ inTurn(rowsPass, statisticsPass);
