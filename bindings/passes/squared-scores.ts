import { dot, multiply } from "../core/blas.js";
import { tabulate } from "../core/numbers.js";
import { Panel } from "../core/panel.js";
import { leaveOut, rootWeights, sumScaledRows } from "../core/tile-ops.js";
import type { DenseFactor } from "../linalg/dense-factor.js";
import type { Factor, Method } from "../linalg/factor.js";
import { makeFactor } from "../linalg/make-factor.js";
import type { SparseGram } from "../linalg/sparse/gram.js";
import { squaresFactor } from "../linalg/squares.js";
import type { Pass } from "./pass.js";
import { denseScores, type Scoring, sparseScores } from "./tiles/scores.js";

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

/** The meat of the sandwich estimators HC0 to HC3, for each response. */
export const squaredScoresPass: Pass<Squaring, SquaredScores[]> = {
  name: "squared scores",

  start(reader, args) {
    const { design, tile, batch } = reader;
    const { power, leastPivot } = args;
    const scores = (args.sparse ? sparseScores : denseScores)(reader, args);
    const { residuals: e, sparse } = scores;
    const writeHat = power > 0 || sparse ? scores.hat(args.inverse) : null;
    const [hat, work] = [design.equations.length ** 2, 1].map((count) =>
      Panel.allocate(count, tile.height),
    );
    const kind = factorOf(args);
    const sums = tabulate(design.responses, (v) => {
      const assembly = sparse && (kind as SparseGram).assembly(sparse, batch.x.rows);
      const dense = (assembly ? null : kind) as DenseFactor;
      const uploaded = dense?.upload();
      let trace = 0;
      return {
        add(rows: number): void {
          const own = scores.of(rows, v);
          if (assembly) {
            assembly.add(rows);
            multiply(rows, e.address(v), hat.at, work.at);
          } else dense.update(rows, own, uploaded);
          trace += dot(rows, e.address(v), assembly ? work.at : e.address(v));
        },
        finish: () => ({ factor: assembly ? assembly.finish()[0] : uploaded.save(), trace }),
      };
    });
    return {
      visit(rows) {
        scores.load(rows);
        writeHat?.(rows, hat);
        if (power === 2) leaveOut(rows, hat, e, leastPivot);
        if (power === 1) {
          leaveOut(rows, hat, work.fill(1), leastPivot);
          rootWeights(rows, work.at, 1, work.at);
          sumScaledRows(rows, work, e, e);
        }
        for (const sum of sums) sum.add(rows);
      },
      finish: () => sums.map((sum) => sum.finish()),
    };
  },

  merge: (first, second, args) =>
    first.map(({ factor, trace }, v) => ({
      factor: factorOf(args, factor).merge(factorOf(args, second[v].factor)).data,
      trace: trace + second[v].trace,
    })),
};
