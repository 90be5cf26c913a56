// The passes that check a vertex on all rows. Each lists a random share of the rows that contradict it.

import { heap } from "../core/workspace.js";
import { ID, noise, PRIORITY, recordLength, retainLowest } from "../linalg/row-list.js";
import { type Guide, jitterOf } from "./nearest-rows.js";
import type { Pass } from "./pass.js";
import { joinListed, type Listed, type Listing, Shortlist } from "./tiles/shortlist.js";

/** The solution for some of the rows. In a minimax fit, the bound on w·|r| follows the working coefficients. */
export interface Candidate {
  readonly x: Float64Array;
  /** For each unknown, the size at which it was rounded. */
  readonly sizes: Float64Array;
  /** A direction in which nothing among those rows stops it, if there is one. */
  readonly ray: Float64Array | null;
}

export interface Checking extends Listing {
  readonly candidate: Candidate;
}

export interface Checked extends Listed {
  readonly objective: number;
}

/** What evaluating a residual may lose, relative to its terms. */
const ROUNDING = 8 * Number.EPSILON;

/** The same along a ray, which has not been refined. */
const RAY_ROUNDING = 2 ** -40;

/** Apart from the noise that jitters a row, which decides its side. */
const priorityOf = (id: number): number => noise(~id - 1);

/** Returns a function that lists row i of the tile, if its excess or its drift along the ray is more than rounding. */
function offering(
  list: Shortlist,
  { sizes, ray }: Candidate,
): (i: number, excess: number, drift: number, side: number) => void {
  const raySizes = ray?.map(Math.abs);
  return (i, excess, drift, side) => {
    const priority = priorityOf(list.first + i);
    if (priority >= list.cutoff) return;
    if (
      excess > ROUNDING * (Math.abs(heap[(list.y >>> 3) + i]) + list.size(i, sizes)) ||
      (raySizes && drift > RAY_ROUNDING * list.size(i, raySizes))
    )
      list.add(i, priority, side);
  };
}

function mergeLists(first: Listed, second: Listed, capacity: number): Listed {
  const all = joinListed(first, second);
  const { records, width } = all;
  for (let at = first.records.length; at < records.length; at += recordLength(width))
    records[at + PRIORITY] = priorityOf(records[at + ID]);
  return { ...all, ...retainLowest(all, capacity) };
}

export interface SideChecking extends Checking {
  readonly τ: number;
  readonly guide: Guide;
  /** How far a row may lie on the wrong side, beyond rounding. */
  readonly slack: number;
}

/** The rows that are not on the side where a guide put them, or that the ray takes off it, and Σ w·ρ(r). */
export const crossedRowsPass: Pass<SideChecking, Checked> = {
  name: "crossed rows",

  start(reader, args) {
    const { τ, guide, slack } = args;
    const { x, ray } = args.candidate;
    const { jitter } = guide;
    const list = new Shortlist(reader, args);
    const products = [guide.working, x, ...(ray ? [ray] : [])].map((own) => list.product(own));
    const offer = offering(list, args.candidate);
    let objective = 0;
    return {
      visit(rows) {
        list.load(rows);
        const [guided, fitted, along] = products.map((product) => product() >>> 3);
        const [y, w] = [list.y >>> 3, list.weights >>> 3];
        const { first } = list;
        const memory = heap;
        let sum = 0;
        for (let i = 0; i < rows; i++) {
          const above = memory[y + i] - memory[guided + i] + jitterOf(first + i, jitter) > 0;
          const side = 2 * Number(above) - 1;
          const r = memory[y + i] - memory[fitted + i];
          sum += memory[w + i] * r * (τ - Number(r < 0));
          const excess = -side * r - slack;
          const drift = ray ? side * memory[along + i] : 0;
          if (excess > 0 || drift > 0) offer(i, excess, drift, side);
        }
        objective += sum;
      },
      finish: () => ({ ...list.finish(), objective }),
    };
  },

  merge: (first, second, { capacity }) => ({
    ...mergeLists(first, second, capacity),
    objective: first.objective + second.objective,
  }),
};

/** The rows whose w·|r| is beyond the bound, or that the ray moves. */
export const outlyingRowsPass: Pass<Checking, Listed> = {
  name: "outlying rows",

  start(reader, args) {
    const { x, ray } = args.candidate;
    const bound = x[reader.design.unknowns];
    const list = new Shortlist(reader, args);
    const products = [x, ...(ray ? [ray] : [])].map((own) => list.product(own));
    const offer = offering(list, args.candidate);
    return {
      visit(rows) {
        list.load(rows);
        const [fitted, along] = products.map((product) => product() >>> 3);
        const [y, w] = [list.y >>> 3, list.weights >>> 3];
        const memory = heap;
        for (let i = 0; i < rows; i++) {
          const excess = Math.abs(memory[y + i] - memory[fitted + i]) - bound / memory[w + i];
          const drift = ray ? Math.abs(memory[along + i]) : 0;
          if (excess > 0 || drift > 0) offer(i, excess, drift, 1);
        }
      },
      finish: () => list.finish(),
    };
  },

  merge: (first, second, { capacity }) => mergeLists(first, second, capacity),
};
