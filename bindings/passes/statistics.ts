import { tabulate } from "../core/numbers.js";
import { describer } from "../design/preconditioning/column-statistics.js";
import {
  type DataStatistics,
  emptyStatistics,
  mergeStatistics,
} from "../design/preconditioning/data-statistics.js";
import type { Pass } from "./pass.js";

/** Learns where the data lie. */
export const statisticsPass: Pass<null, DataStatistics> = {
  name: "statistics",

  start(reader) {
    const { design, tile } = reader;
    let total = emptyStatistics(design);
    return {
      visit(rows) {
        const describers = reader.inputs.map((_, e) => describer(rows, reader.weightsOf(e)));
        total = mergeStatistics(total, {
          inputs: reader.inputs.map((inputs, e) => inputs.map((column) => describers[e](column))),
          outputs: tabulate(design.outputs, (k) =>
            describers[design.coupling.equationOf(k)](tile.y.address(k)),
          ),
        });
      },
      finish: () => total,
    };
  },

  merge: mergeStatistics,
};
