import { heap } from "../core/workspace.js";
import { concatenate, joined, mergeFields, type Pass } from "./pass.js";

export interface Bracket {
  readonly low: number;
  readonly high: number;
}

export interface Bracketed {
  /** How many values lie below the bracket. */
  readonly below: number;
  /** Those within it, ends included. */
  readonly values: Float64Array;
}

/** Keeps only the values of the first output that lie near an order statistic. */
export const bracketPass: Pass<Bracket, Bracketed> = {
  name: "bracket",

  start({ tile }, { low, high }) {
    const tiles: Float64Array[] = [];
    let below = 0;
    return {
      visit(rows) {
        const [memory, first] = [heap, tile.y.at >>> 3];
        let [end, lower] = [first, 0];
        // Without a branch, which half the rows would take.
        for (let at = first; at < first + rows; at++) {
          const value = (memory[end] = memory[at]);
          lower += +(value < low);
          end += +(value >= low) & +(value <= high);
        }
        below += lower;
        if (end > first) tiles.push(memory.slice(first, end));
      },
      finish: () => ({ below, values: joined(tiles) }),
    };
  },

  merge: /* @__PURE__ */ mergeFields<Bracketed>({ below: (a, b) => a + b, values: concatenate }),
};
