// The passes of cross-validation.

import { Band, type BandShape } from "../core/band.js";
import { count, NoObservations } from "../core/errors.js";
import { tabulate } from "../core/numbers.js";
import { Panel } from "../core/panel.js";
import { partitionRows, spreadOverFolds } from "../core/tile-ops.js";
import { allocate, integers } from "../core/workspace.js";
import type { Factor, Method } from "../linalg/factor.js";
import { makeFactor } from "../linalg/make-factor.js";
import { PairwiseReduction } from "../linalg/pairwise.js";
import { assemble, feed, type Feeding } from "./factor.js";
import { add, inTurn, mergeFields, type Numbering, type Pass, type Visitor } from "./pass.js";
import type { Estimate } from "./tiles/fitted-values.js";
import type { Reader } from "./tiles/reader.js";
import { RowSpace, SparseRowSpace } from "./tiles/row-space.js";
import { SparseWhitener, Whitener } from "./tiles/whiten.js";

export interface Folding extends Numbering {
  /** How many folds there are. */
  readonly folds: number;
  /** Whether a row's fold is in the batch's extra column. Otherwise it follows from its place among the observations. */
  readonly labelled?: boolean;
}

export interface Partitioning extends Feeding, Folding {
  /** "qr" by default. */
  readonly method?: Method;
}

/** Each field has an entry for each fold. */
export interface Folds {
  /** The numbers of a `Factor`. Null if a preconditioner from a sample did not hold. */
  readonly factors: Float64Array[] | null;
  readonly observations: Float64Array;
  /** How many independent whitened rows it has. */
  readonly dimensions: Float64Array;
  /** Σ w */
  readonly weights: Float64Array;
}

export function checkFoldSizes(sizes: Float64Array): void {
  if (!sizes.includes(0)) return;
  const observations = sizes.reduce((sum, own) => sum + own);
  throw new NoObservations(
    `fold ${sizes.indexOf(0)} of ${sizes.length} gets none of the ${count(observations, "observation")}`,
  );
}

export interface Assigner {
  /** The address of the folds of a tile's rows, as 32-bit integers. */
  readonly list: number;
  /** Lists those of each tile in turn. */
  assign(): void;
  /** Σ w for each fold so far. */
  readonly weights: Float64Array;
}

export function assigner({ tile }: Reader, args: Folding): Assigner {
  const { folds, labelled } = args;
  let { before = 0 } = args;
  const [list, weights] = [allocate(tile.height), new Float64Array(folds)];
  const assign = (): void => {
    if (labelled) integers.set(tile.extras.view(0, tile.rows), list / 4);
    else spreadOverFolds(tile.rows, before, folds, list);
    before += tile.rows;
    const [own, foldOf] = [tile.weights.view(0, tile.rows), integers.subarray(list / 4)];
    for (let i = 0; i < own.length; i++) weights[foldOf[i]] += own[i];
  };
  return { list, assign, weights };
}

/** The fold of a sparse row is one more thing that picks its element. */
function partitionSparse(reader: Reader, args: Partitioning): Visitor<Folds> {
  const { list, assign, weights } = assigner(reader, args);
  const observations = new Float64Array(args.folds);
  const { visit, finish } = assemble(
    reader,
    { method: "qr", ...args },
    { starts: list, places: args.folds },
  );
  return {
    visit(rows) {
      assign();
      for (let i = 0, folds = integers; i < rows; i++) observations[folds[list / 4 + i]]++;
      visit(rows);
    },
    finish: () => ({
      factors: finish()?.map(({ data }) => data) ?? null,
      observations,
      dimensions: observations,
      weights,
    }),
  };
}

/** Reduces each fold to a factor. Whitened rows wait in a buffer for each fold until that is full. */
export const partitionPass: Pass<Partitioning, Folds> = {
  name: "partition",

  start(reader, args) {
    const { design, tile, batch, blocks } = reader;
    if (design.shape.pattern) return partitionSparse(reader, args);
    const { folds, preconditioner, method = "qr" } = args;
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
      new PairwiseReduction(makeFactor(method, design.shape), preconditioner).open(),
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

    const { list, assign, weights } = assigner(reader, args);
    const { visit, finish } = feed(reader, args, (rows, panel) => {
      for (let i = 0; (i = partitionRows(i, rows, panel, list, table)) < rows;)
        flush(integers[list / 4 + i]);
    });
    return {
      visit(rows) {
        assign();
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
          weights,
        };
      },
    };
  },

  merge(first, second, { method = "qr", preconditioner: { design } }) {
    const factorOf = (data: Float64Array): Factor => makeFactor(method, design.shape, data);
    return mergeFields<Folds>({
      factors: (a, b) =>
        a && b && a.map((data, fold) => factorOf(data).merge(factorOf(b[fold])).data),
      observations: add,
      dimensions: add,
      weights: add,
    })(first, second);
  },
};

export interface Scoring extends Partitioning {
  /** For each fold, the fit of the others, unless it can estimate all of that fold's rows. */
  readonly fits: readonly (Pick<
    Estimate,
    "nullVectors" | "varianceFactor" | "selectedInverse"
  > | null)[];
}

/** Takes the weight from each row that the other folds cannot estimate, and counts those in each fold. */
const exclusion: Pass<Scoring, Float64Array> = {
  name: "exclusion",

  start(reader, args) {
    const { preconditioner, folds, fits } = args;
    const { unknowns: m, shape } = reader.design;
    const vectors = (values: Float64Array): Panel => Panel.from(values, values.length / m, m);
    const weights = reader.ownWeights();
    const spaces = fits.map((fit) =>
      fit && !fit.selectedInverse
        ? new RowSpace(vectors(fit.nullVectors), vectors(fit.varianceFactor), reader.tile.height)
        : null,
    );
    const whitener = spaces.some(Boolean) ? new Whitener(reader, preconditioner, "copy") : null;
    const sparse = shape.pattern && new SparseWhitener(reader, preconditioner);
    const sparseSpaces = fits.map((fit) => {
      if (!sparse || !fit?.selectedInverse) return null;
      const inverse = Band.from(shape as BandShape, fit.selectedInverse);
      return new SparseRowSpace(sparse.rows, fit.nullVectors, sparse.rows.quadraticForm(inverse));
    });
    const { list: address, assign } = assigner(reader, args);
    const excluded = new Float64Array(folds);
    return {
      visit(rows) {
        assign();
        const list = integers.slice(address / 4, address / 4 + rows);
        const exclude = (outside: (fold: number) => number[] | undefined): void => {
          for (const fold of new Set(list)) {
            for (const i of outside(fold) ?? []) {
              if (list[i] !== fold || weights.get(0, i) === 0) continue;
              weights.set(0, i, 0);
              excluded[fold]++;
            }
          }
        };
        whitener?.emit(rows, (_, panel) => exclude((fold) => spaces[fold]?.outside(rows, panel)));
        sparse?.fill(rows);
        exclude((fold) => sparseSpaces[fold]?.outside(rows, (i) => list[i] === fold));
      },
      finish: () => excluded,
    };
  },

  merge: add,
};

/** The factors of the rows that can be scored. */
export const scoringPass = /* @__PURE__ */ inTurn(exclusion, partitionPass);
