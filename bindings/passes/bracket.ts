import { Panel } from "../core/panel.js";
import { heap } from "../core/workspace.js";
import { concatenate, joined, type Pass } from "./pass.js";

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

/** It has no branch, which half the rows would take. */
function sift(rows: number, from: number, to: number, { low, high }: Bracket): Bracketed {
  const [memory, first] = [heap, to >>> 3];
  let [end, below] = [first, 0];
  for (let at = from >>> 3, last = at + rows; at < last; at++) {
    const value = (memory[end] = memory[at]);
    below += +(value < low);
    end += +(value >= low) & +(value <= high);
  }
  return { below, values: memory.slice(first, end) };
}

/** Keeps only the values of the first output that lie near some order statistics. */
export const bracketPass: Pass<{ readonly brackets: readonly Bracket[] }, Bracketed[]> = {
  name: "bracket",

  start({ tile }, { brackets }) {
    const kept = Panel.reserve(1, tile.height).at;
    const tiles = brackets.map((): Bracketed[] => []);
    return {
      visit: (rows) =>
        brackets.forEach((own, k) => tiles[k].push(sift(rows, tile.y.at, kept, own))),
      finish: () =>
        tiles.map((parts) => ({
          below: parts.reduce((sum, { below }) => sum + below, 0),
          values: joined(parts.map(({ values }) => values)),
        })),
    };
  },

  merge: (first, second) =>
    first.map(({ below, values }, k) => ({
      below: below + second[k].below,
      values: concatenate(values, second[k].values),
    })),
};
