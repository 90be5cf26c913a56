// What each observation does to a fit.
//
// With (FᵀWF)⁻¹ = K Kᵀ, an observation's whitened rows A give Z = A K, and its block of the hat matrix
// is H = Z Zᵀ. Left out, it would have the residual e = (I − H)⁻¹r, and the fit would move by K·Zᵀe.
// It has one whitened row for each equation.

import { addProduct, axpy, dot, rowProducts, shift } from "../core/blas.js";
import { tabulate } from "../core/numbers.js";
import { Panel } from "../core/panel.js";
import { leaveOut, sumScaledRows } from "../core/tile-ops.js";
import { SumsOfSquares } from "../design/sums-of-squares.js";
import type { Moments } from "./moments.js";
import { add, concatenate, inTurn, mergeFields, type Pass } from "./pass.js";
import { scatterPass } from "./scatter.js";
import { makeProjection, mergeMoves, type Moves, type Projecting } from "./tiles/projection.js";

export interface Deleting extends Projecting {
  /** A pivot of I − H that is no larger is zero but for rounding, and leaves nothing to divide by. */
  readonly leastPivot: number;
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
  /** For each response. */
  readonly moves: Moves[];
}

export const influencePass: Pass<Deleting, Influence> = {
  name: "influence",

  start(reader, args) {
    const { design, tile, batch } = reader;
    const { responses } = design;
    const { sums } = design.coupling;
    const depth = design.equations.length;
    const sumsOfSquares = new SumsOfSquares(args.preconditioner);
    const projection = makeProjection(reader, args);
    const metric = sumsOfSquares.metric && Panel.from(sumsOfSquares.metric, responses, responses);
    const [hat, e, weighted, trace, squares, ones] = [
      depth * depth,
      depth * responses,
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
        projection.project(rows, e, hat);
        trace.fill(0);
        for (let a = 0; a < depth; a++) axpy(rows, 1, hat.address(a * (depth + 1)), trace.at);
        tile.deliver(trace, leverage);
        sumSquares(rows, residualSquares);
        leaveOut(rows, hat, e, args.leastPivot);
        sumSquares(rows, press);
        // For a single whitened row, H is the leverage.
        if (depth === 1) sumScaledRows(rows, trace, squares, squares);
        projection.addMoves(rows, e, squares);
        args.scales.forEach((scale, sum) =>
          shift(rows, squares.address(sum), scale, 0, squares.address(sum)),
        );
        tile.deliver(squares, distances);
      },
      finish: () => ({ ...projection.finish(), leverage, distances, residualSquares, press }),
    };
  },

  merge: (first, second, estimate) =>
    mergeFields<Influence>({
      squares: add,
      products: add,
      moves: (a, b) => a.map((own, v) => mergeMoves(own, b[v], estimate)),
      leverage: concatenate,
      distances: concatenate,
      residualSquares: add,
      press: add,
    })(first, second),
};

/** All that `diagnose` needs, from one reading. */
export const diagnosisPass = /* @__PURE__ */ inTurn(scatterPass, influencePass);
