// The passes of cross-validation.

import { tabulate } from "../core/numbers.js";
import { Panel } from "../core/panel.js";
import { partitionRows, spreadOverFolds } from "../core/tile-ops.js";
import { allocate, integers } from "../core/workspace.js";
import { PairwiseReduction } from "../linalg/pairwise.js";
import { QrFactor } from "../linalg/qr-factor.js";
import { feed, type Feeding } from "./factor.js";
import { add, inTurn, mergeFields, type Pass } from "./pass.js";
import type { Estimate } from "./tiles/fitted-values.js";
import type { Reader } from "./tiles/reader.js";
import { RowSpace } from "./tiles/row-space.js";
import { Whitener } from "./tiles/whiten.js";

export interface Partitioning extends Feeding {
  /** How many folds there are. A row's fold is in the batch's extra column if there is one, and otherwise follows from its place in the run. */
  readonly folds: number;
}

/** Each field has an entry for each fold. */
export interface Folds {
  /** The numbers of a `QrFactor`. Null if a preconditioner from a sample did not hold. */
  readonly factors: Float64Array[] | null;
  readonly observations: Float64Array;
  /** How many independent whitened rows it has. */
  readonly dimensions: Float64Array;
}

/** Returns a function that lists the folds of each tile's rows in turn, as 32-bit integers, and gives their address. */
function assigner({ tile }: Reader, folds: number): () => number {
  const list = allocate(tile.height);
  let before = 0;
  return () => {
    if (tile.extras.count > 0) integers.set(tile.extras.view(0, tile.rows), list / 4);
    else spreadOverFolds(tile.rows, before, folds, list);
    before += tile.rows;
    return list;
  };
}

/** Reduces each fold to a factor. Whitened rows wait in a buffer for each fold until that is full. */
export const partitionPass: Pass<Partitioning, Folds> = {
  name: "partition",

  start(reader, args) {
    const { design, tile, batch, blocks } = reader;
    const { folds, preconditioner } = args;
    const width = design.unknowns + design.responses;
    // Buffers lie one below another in panels of the tile's shape, on which the updates are fastest.
    const height = Math.min(tile.height, batch.x.rows / folds < 128 ? 8 : width < 12 ? 256 : 128);
    const buffers: Panel[] = [];
    while (buffers.length < folds) {
      const { at, stride } = Panel.allocate(width, tile.height);
      for (let row = 0; row + height <= tile.height; row += height)
        buffers.push(new Panel(at + 8 * row, width, height, stride));
    }
    const reductions = tabulate(folds, () =>
      new PairwiseReduction(new QrFactor(design.shape), preconditioner).open(),
    );
    const [observations, ranks] = tabulate(2, () => new Float64Array(folds));
    // For each buffer, the addresses of its next place and of its end.
    const table = allocate(folds);
    const clear = (fold: number): void =>
      integers.set([buffers[fold].at, buffers[fold].address(0, height)], table / 4 + 2 * fold);
    const flush = (fold: number): void => {
      const rows = (integers[table / 4 + 2 * fold] - buffers[fold].at) / 8;
      reductions[fold].sink(rows, buffers[fold]);
      observations[fold] += rows;
      clear(fold);
    };
    for (let fold = 0; fold < folds; fold++) clear(fold);

    const assign = assigner(reader, folds);
    let list = 0;
    const { visit, finish } = feed(reader, args, (rows, panel) => {
      for (let i = 0; (i = partitionRows(i, rows, panel, list, table)) < rows;)
        flush(integers[list / 4 + i]);
    });
    return {
      visit(rows) {
        list = assign();
        for (let i = 0; blocks && i < rows; i++) ranks[integers[list / 4 + i]] += blocks.rankOf(i);
        visit(rows);
      },
      finish() {
        const factors = reductions.map(({ close }, fold) => (flush(fold), close().total().data));
        observations.set(observations.map((rows) => rows / design.equations.length));
        return {
          factors: finish() ? factors : null,
          observations,
          dimensions: blocks ? ranks : observations,
        };
      },
    };
  },

  merge(first, second, { preconditioner: { design } }) {
    const factorOf = (data: Float64Array): QrFactor => new QrFactor(design.shape, data);
    return mergeFields<Folds>({
      factors: (a, b) =>
        a && b && a.map((data, fold) => factorOf(data).merge(factorOf(b[fold])).data),
      observations: add,
      dimensions: add,
    })(first, second);
  },
};

export interface Scoring extends Partitioning {
  /** For each fold, the fit of the others, unless it can estimate all of that fold's rows. */
  readonly fits: readonly (Pick<Estimate, "nullVectors" | "varianceFactor"> | null)[];
}

/** Takes the weight from each row that the other folds cannot estimate, and counts those in each fold. */
const exclusion: Pass<Scoring, Float64Array> = {
  name: "exclusion",

  start(reader, { preconditioner, folds, fits }) {
    const { unknowns: m } = reader.design;
    const vectors = (values: Float64Array): Panel => Panel.from(values, values.length / m, m);
    const spaces = fits.map(
      (fit) =>
        fit &&
        new RowSpace(vectors(fit.nullVectors), vectors(fit.varianceFactor), reader.tile.height),
    );
    const whitener = new Whitener(reader, preconditioner, "copy");
    const weights = reader.ownWeights();
    const assign = assigner(reader, folds);
    const excluded = new Float64Array(folds);
    return {
      visit(rows) {
        const first = assign() / 4;
        const list = integers.slice(first, first + rows);
        whitener.emit(rows, (_, panel) => {
          for (const fold of new Set(list)) {
            for (const i of spaces[fold]?.outside(rows, panel) ?? []) {
              if (list[i] !== fold || weights.get(0, i) === 0) continue;
              weights.set(0, i, 0);
              excluded[fold]++;
            }
          }
        });
      },
      finish: () => excluded,
    };
  },

  merge: add,
};

/** The factors of the rows that can be scored. */
export const scoringPass = /* @__PURE__ */ inTurn(exclusion, partitionPass);
