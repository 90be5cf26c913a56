import { tabulate } from "../core/numbers.js";
import {
  type ColumnStatistics,
  describer,
  EMPTY,
} from "../design/preconditioning/column-statistics.js";
import { joinEach } from "../design/preconditioning/data-statistics.js";
import { factorPass } from "./factor.js";
import { inTurn, type Pass } from "./pass.js";

/** Where the outputs lie. It leaves the tile as it is. */
const outputsPass: Pass<unknown, readonly ColumnStatistics[]> = {
  name: "outputs",

  start(reader) {
    const { design, tile } = reader;
    const describe = (rows: number, k: number): ColumnStatistics =>
      describer(rows, reader.weightsOf(design.coupling.equationOf(k)))(tile.y.address(k));
    let total: readonly ColumnStatistics[] = tabulate(design.outputs, () => EMPTY);
    return {
      visit: (rows) =>
        (total = joinEach(
          total,
          tabulate(design.outputs, (k) => describe(rows, k)),
        )),
      finish: () => total,
    };
  },

  merge: joinEach,
};

export const describingFactorPass = /* @__PURE__ */ inTurn(outputsPass, factorPass);
