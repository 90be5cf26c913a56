import { tabulate } from "../core/numbers.js";
import { scoped } from "../core/workspace.js";
import { Panel } from "../core/panel.js";
import type { Preconditioner } from "../design/preconditioning/preconditioner.js";
import { concatenate, joined, type Pass } from "./pass.js";
import { Whitener } from "./tiles/whiten.js";

/** The whitened rows [A y] of one response, row-major. Each of an observation's q rows is in a matrix of its own. */
export const workingRowsPass: Pass<{ readonly preconditioner: Preconditioner }, Float64Array[]> = {
  name: "working rows",

  start(reader, { preconditioner }) {
    const whitener = new Whitener(reader, preconditioner);
    const tiles = tabulate(reader.design.outputs, (): Float64Array[] => []);
    return {
      visit(rows) {
        let r = 0;
        whitener.emit(rows, (_, { at, count, stride }) =>
          tiles[r++].push(scoped(() => new Panel(at, count, rows, stride).transposed().save())),
        );
      },
      finish: () => tiles.map(joined),
    };
  },

  merge: (first, second) => first.map((own, r) => concatenate(own, second[r])),
};
