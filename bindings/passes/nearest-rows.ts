import { Panel } from "../core/panel.js";
import { heap } from "../core/workspace.js";
import { noise, retainLowest } from "../linalg/row-list.js";
import { add, type Pass } from "./pass.js";
import {
  joinListed,
  type Listed,
  type Listing,
  scoring,
  Shortlist,
  slopeOn,
} from "./tiles/shortlist.js";

/** A rough fit, which puts each row on one side of it. */
export interface Guide {
  readonly working: Float64Array;
  /** Each y is moved at random by up to half of this, so that rows which tie are put on both sides. */
  readonly jitter: number;
}

export const jitterOf = (id: number, jitter: number): number => jitter * (noise(id) - 0.5);

export interface Banding extends Listing {
  readonly τ: number;
  readonly guide: Guide;
  /** No row that is this far from the guide is listed. */
  readonly radius: number;
}

export interface Banded extends Listed {
  /** Σ w·ψ·a over the rows that are not listed, where ψ is the slope of the check loss on their side. */
  readonly score: Float64Array;
}

/** Lists the rows nearest to a guide, and sums up the others as Portnoy and Koenker do. */
export const nearestRowsPass: Pass<Banding, Banded> = {
  name: "nearest rows",

  start(reader, args) {
    const { τ, guide } = args;
    const { jitter } = guide;
    const score = new Float64Array(reader.design.unknowns);
    const list = new Shortlist(reader, args, (rows) => scoring(rows, τ, score));
    list.cutoff = args.radius;
    const product = list.product(guide.working);
    const slopes = Panel.allocate(1, reader.tile.height).at;
    const below = slopeOn(-1, τ);
    return {
      visit(rows) {
        list.load(rows);
        const [fitted, y, w, ψ] = [product(), list.y, list.weights, slopes].map((at) => at >>> 3);
        const { first, cutoff } = list;
        const memory = heap;
        for (let i = 0; i < rows; i++) {
          const r = memory[y + i] - memory[fitted + i] + jitterOf(first + i, jitter);
          const listed = Math.abs(r) < cutoff;
          memory[ψ + i] = listed ? 0 : memory[w + i] * (below + Number(r > 0));
          if (listed) list.add(i, Math.abs(r), r > 0 ? 1 : -1);
        }
        list.addTransposed(slopes, score);
      },
      finish: () => ({ ...list.finish(), score }),
    };
  },

  merge(first, second, { τ, capacity }) {
    const [all, score] = [joinListed(first, second), add(first.score, second.score)];
    return { ...all, ...retainLowest(all, capacity, scoring(all, τ, score)), score };
  },
};
