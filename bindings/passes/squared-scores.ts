import { dot, multiply, type Vector } from "../core/blas.js";
import { tabulate } from "../core/numbers.js";
import { Panel } from "../core/panel.js";
import { leaveOut, rootWeights, sumScaledRows } from "../core/tile-ops.js";
import type { DenseFactor } from "../linalg/dense-factor.js";
import type { Factor, Method } from "../linalg/factor.js";
import { makeFactor } from "../linalg/make-factor.js";
import type { SparseGram } from "../linalg/sparse/gram.js";
import { squaresFactor } from "../linalg/squares.js";
import type { Pass } from "./pass.js";
import type { Reader } from "./tiles/reader.js";
import { denseScores, type Scores, type Scoring, sparseScores } from "./tiles/scores.js";

export interface Squaring extends Scoring {
  /** Whether the scores are summed as a `SparseGram`. */
  readonly sparse: boolean;
  readonly method: Method;
  /** The power of I − H by which each squared score is divided: 0, 1 or 2. */
  readonly power: number;
  /** See `Scores.hat`. */
  readonly inverse: Float64Array;
  /** A pivot of I − H that is no larger is zero but for rounding, and leaves nothing to divide by. */
  readonly leastPivot: number;
}

/** Σ s sᵀ over the scores of one response. */
export interface SquaredScores {
  /** The numbers of a factor without responses. */
  readonly factor: Float64Array;
  /** Σ e²h if that is sparse, and otherwise Σ e². It is NaN if some row has nothing to divide by. */
  readonly trace: number;
}

function factorOf({ preconditioner, sparse, method }: Squaring, data?: Float64Array): Factor {
  const { shape } = preconditioner.design;
  return sparse
    ? makeFactor("qr", { ...shape, responses: 0, members: 0 }, data)
    : squaresFactor(method, shape.unknowns, data);
}

/** Sums the squares of some scores, as their residuals are when each tile is added. It lasts for one scope. */
export class ScoreSquares {
  private readonly sums: { add(rows: number, scores: Panel): void; save(): Float64Array }[];
  private readonly traces: Float64Array;
  private readonly work: Panel;

  constructor(
    { design, tile, rows }: Reader,
    private readonly scores: Scores,
    args: Squaring,
  ) {
    const kind = factorOf(args);
    const { sparse } = scores;
    this.sums = tabulate(design.responses, () => {
      if (sparse) {
        const assembly = (kind as SparseGram).assembly(sparse, rows);
        return { add: (n) => assembly.add(n), save: () => assembly.finish()[0] };
      }
      const sum = (kind as DenseFactor).upload();
      return { add: (n, own) => (kind as DenseFactor).update(n, own, sum), save: () => sum.save() };
    });
    this.traces = new Float64Array(design.responses);
    this.work = Panel.allocate(1, tile.height);
  }

  /** @param leverages They are read only if the scores are sparse. */
  add(rows: number, leverages: Vector): void {
    const { scores, work } = this;
    this.sums.forEach((sum, v) => {
      const e = scores.residuals.address(v);
      sum.add(rows, scores.of(rows, v));
      if (scores.sparse) multiply(rows, e, leverages, work.at);
      this.traces[v] += dot(rows, e, scores.sparse ? work.at : e);
    });
  }

  finish(): SquaredScores[] {
    return this.sums.map((sum, v) => ({ factor: sum.save(), trace: this.traces[v] }));
  }
}

/** The meat of the sandwich estimators HC0 to HC3, for each response. */
export const squaredScoresPass: Pass<Squaring, SquaredScores[]> = {
  name: "squared scores",

  start(reader, args) {
    const { design, tile } = reader;
    const { power, leastPivot } = args;
    const scores = (args.sparse ? sparseScores : denseScores)(reader, args);
    const e = scores.residuals;
    const writeHat = power > 0 || args.sparse ? scores.hat(args.inverse) : null;
    const [hat, roots] = [design.equations.length ** 2, 1].map((count) =>
      Panel.allocate(count, tile.height),
    );
    const squares = new ScoreSquares(reader, scores, args);
    return {
      visit(rows) {
        scores.load(rows);
        writeHat?.(rows, hat);
        if (power === 2) leaveOut(rows, hat, e, leastPivot);
        if (power === 1) {
          leaveOut(rows, hat, roots.fill(1), leastPivot);
          rootWeights(rows, roots.at, 1, roots.at);
          sumScaledRows(rows, roots, e, e);
        }
        squares.add(rows, hat.at);
      },
      finish: () => squares.finish(),
    };
  },

  merge: (first, second, args) =>
    first.map(({ factor, trace }, v) => ({
      factor: factorOf(args, factor).merge(factorOf(args, second[v].factor)).data,
      trace: trace + second[v].trace,
    })),
};
