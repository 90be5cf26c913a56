// Cross-validation where the folds are not reduced to factors: their rows are few, or are reweighted at each step.

import { tabulate } from "../core/numbers.js";
import { Panel } from "../core/panel.js";
import { heap, integers, scoped } from "../core/workspace.js";
import { feed } from "./factor.js";
import { assigner, type Folding, type Partitioning } from "./partition.js";
import { add, joined, mergeFields, type Pass } from "./pass.js";
import { type Reweighting, reweightingPass } from "./reweighting.js";
import type { Reader } from "./tiles/reader.js";

/** Each field has an entry for each fold. */
export interface FoldRows {
  /** The whitened rows [A y], one after another. */
  readonly rows: Float64Array[];
  readonly weights: Float64Array;
}

/** For rows so few that they are smaller than their factors. */
export const foldRowsPass: Pass<Partitioning, FoldRows> = {
  name: "fold rows",

  start(reader, args) {
    const width = reader.design.unknowns + reader.design.responses;
    const { list, assign, weights } = assigner(reader, args);
    const kept = tabulate(args.folds, (): Float64Array[] => []);
    const { visit } = feed(reader, args, (rows, { at, stride }) =>
      scoped(() => {
        const tile = new Panel(at, width, rows, stride).transposed();
        for (let i = 0; i < rows; i++) kept[integers[list / 4 + i]].push(tile.view(i).slice());
      }),
    );
    return {
      visit: (rows) => (assign(), visit(rows)),
      finish: () => ({ rows: kept.map(joined), weights }),
    };
  },

  merge: /* @__PURE__ */ mergeFields<FoldRows>({
    rows: (a, b) => a.map((own, fold) => joined([own, b[fold]])),
    weights: add,
  }),
};

export interface HoldingOut extends Folding {
  readonly fold: number;
}

/** Returns a function that takes the weight from each tile's rows in that fold, or else from all the others. */
function silencer(reader: Reader, args: HoldingOut, inside: boolean): (rows: number) => void {
  const weights = reader.ownWeights();
  const { list, assign } = assigner(reader, args);
  return (rows) => {
    assign();
    for (let i = 0, [folds, memory] = [integers, heap]; i < rows; i++)
      if ((folds[list / 4 + i] === args.fold) === inside) memory[weights.at / 8 + i] = 0;
  };
}

/** A stage that takes the weight from one fold. */
export const holdOutPass: Pass<HoldingOut, null> = {
  name: "hold out",
  start: (reader, args) => ({ visit: silencer(reader, args, true), finish: () => null }),
  merge: () => null,
};

export interface Summing extends HoldingOut, Pick<Reweighting, "reference" | "rule"> {
  readonly estimates: readonly Float64Array[];
}

/** For each estimate, a rule's only sum over the rows of one fold. The rule must leave the rows as they are. */
export const sumsAlongPass: Pass<Summing, Float64Array> = {
  name: "sums along",

  start(reader, args) {
    const silence = silencer(reader, args, false);
    const each = args.estimates.map((estimate) =>
      reweightingPass.start(reader, { ...args, estimate }),
    );
    return {
      visit: (rows) => (silence(rows), each.forEach((own) => own.visit(rows))),
      finish: () => Float64Array.from(each, (own) => own.finish()[0]),
    };
  },

  merge: add,
};
