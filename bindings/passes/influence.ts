// What each observation does to a fit.
//
// Left out, it would have the residual e = (I − H)⁻¹r, and the fit would move by K KᵀAᵀe. See tiles/scores.ts
// for the notation.

import { addProduct, axpy, dot, rowProducts, shift } from "../core/blas.js";
import { tabulate } from "../core/numbers.js";
import { Panel } from "../core/panel.js";
import { leaveOut, sumScaledRows } from "../core/tile-ops.js";
import { SumsOfSquares } from "../design/sums-of-squares.js";
import { makeFactor } from "../linalg/make-factor.js";
import type { SparseGram } from "../linalg/sparse/gram.js";
import { addMoments, type Moments, sparseMoments, zeroMoments } from "./moments.js";
import { add, concatenate, inTurn, mergeFields, type Pass } from "./pass.js";
import { scatterPass } from "./scatter.js";
import {
  ScoreSquares,
  type SquaredScores,
  squaredScoresPass,
  type Squaring,
} from "./squared-scores.js";
import { denseScores, sparseScores } from "./tiles/scores.js";

export interface Deleting extends Squaring {
  /** For each sum, what takes eᵀHe to Cook's distance. */
  readonly scales: readonly number[];
}

/** Sums are in working units, with an entry for each that the fit reports. */
export interface Influence extends Moments {
  /** For each row, tr H. It is NaN if the row is left out for a missing value. */
  readonly leverage: Float64Array;
  /** For each row and each sum, Cook's distance. */
  readonly distances: Float64Array;
  /** Σ rᵀWr and Σ eᵀWe */
  readonly residualSquares: Float64Array;
  readonly press: Float64Array;
  /** The meat of HC3, for each response. */
  readonly scores: SquaredScores[];
}

export const influencePass: Pass<Deleting, Influence> = {
  name: "influence",

  start(reader, args) {
    const { design, tile, batch } = reader;
    const { unknowns: m, responses } = design;
    const { sums } = design.coupling;
    const depth = design.equations.length;
    const sumsOfSquares = new SumsOfSquares(args.preconditioner);
    const moments = zeroMoments(design);
    const scores = args.sparse
      ? sparseScores(reader, args)
      : denseScores(reader, args, (rows, panel) => addMoments(moments, rows, panel, m));
    const { residuals: e, whitened } = scores;
    const gram = makeFactor("cholesky", design.shape) as SparseGram;
    const assembly = whitened && gram.assembly(whitened, batch.x.rows);
    const writeHat = scores.hat(args.inverse);
    const scoreSquares = new ScoreSquares(reader, scores, args);
    const k = Panel.from(args.inverse, depth > 1 ? m : 0, m);
    const metric = sumsOfSquares.metric && Panel.from(sumsOfSquares.metric, responses, responses);
    const [hat, moves, weighted, trace, squares, ones] = [
      depth * depth,
      k.count,
      metric ? responses : 0,
      1,
      sums,
      1,
    ].map((count) => Panel.allocate(count, tile.height));
    ones.fill(1);
    const [leverage, distances] = [1, sums].map((cols) => new Float64Array(batch.x.rows * cols));
    const [residualSquares, press] = tabulate(2, () => new Float64Array(sums));

    /** Writes each observation's share of each sum of squares of the present residuals, and adds them up. */
    function sumSquares(rows: number, totals: Float64Array): void {
      if (metric) addProduct(rows, e, metric, weighted.fill(0));
      for (let sum = 0; sum < sums; sum++) {
        const own = e.slice(sum, e.count / sums);
        rowProducts(rows, metric ? weighted : own, own, squares.address(sum));
        totals[sum] += dot(rows, squares.address(sum), ones.at);
      }
    }

    return {
      omit(row) {
        leverage[row] = NaN;
        distances.fill(NaN, row * sums, (row + 1) * sums);
      },
      visit(rows) {
        scores.load(rows);
        assembly?.add(rows);
        writeHat(rows, hat);
        trace.fill(0);
        for (let a = 0; a < depth; a++) axpy(rows, 1, hat.address(a * (depth + 1)), trace.at);
        tile.deliver(trace, leverage);
        sumSquares(rows, residualSquares);
        leaveOut(rows, hat, e, args.leastPivot);
        sumSquares(rows, press);
        // For a single whitened row, H is the leverage.
        if (depth === 1) sumScaledRows(rows, trace, squares, squares);
        else {
          addProduct(rows, scores.of(rows, 0), k, moves.fill(0));
          rowProducts(rows, moves, moves, squares.at);
        }
        scoreSquares.add(rows, trace.at);
        args.scales.forEach((scale, sum) =>
          shift(rows, squares.address(sum), scale, 0, squares.address(sum)),
        );
        tile.deliver(squares, distances);
      },
      finish: () => ({
        ...(assembly ? sparseMoments(gram.like(assembly.finish()[0])) : moments),
        scores: scoreSquares.finish(),
        leverage,
        distances,
        residualSquares,
        press,
      }),
    };
  },

  merge: (first, second, args) =>
    mergeFields<Influence>({
      squares: add,
      products: add,
      scores: (a, b) => squaredScoresPass.merge(a, b, args),
      leverage: concatenate,
      distances: concatenate,
      residualSquares: add,
      press: add,
    })(first, second),
};

/** All that `diagnose` needs, from one reading. */
export const diagnosisPass = /* @__PURE__ */ inTurn(scatterPass, influencePass);
