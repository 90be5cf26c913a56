// What each observation does to a fit.
//
// With (FᵀWF)⁻¹ = K Kᵀ, an observation's whitened rows A give Z = A K, and its block of the hat matrix
// is H = Z Zᵀ. Left out, it would have the residual e = (I − H)⁻¹r, and the fit would move by K·Zᵀe.
// It has one whitened row for each equation.

import { addProduct, axpy, dot, householderUpdate, rowProducts } from "../core/blas.js";
import { tabulate } from "../core/numbers.js";
import { Panel } from "../core/panel.js";
import { leaveOut, sumScaledRows } from "../core/tile-ops.js";
import { SumsOfSquares } from "../design/sums-of-squares.js";
import { QrFactor } from "../linalg/qr-factor.js";
import { addMoments, type Moments, zeroMoments } from "./moments.js";
import { add, concatenate, inTurn, mergeFields, type Pass } from "./pass.js";
import { scatterPass } from "./scatter.js";
import type { Estimate } from "./tiles/fitted-values.js";
import { Whitener } from "./tiles/whiten.js";

export interface Deleting extends Estimate {
  /** K */
  readonly hatFactor: Float64Array;
  /** A pivot of I − H that is no larger is zero but for rounding, and leaves nothing to divide by. */
  readonly leastPivot: number;
}

/** Sums are in working units, with an entry for each that the fit reports. */
export interface Influence extends Moments {
  /** For each row, tr H. It is NaN if the row is left out for a missing value. */
  readonly leverage: Float64Array;
  /** For each row and each sum, eᵀHe. */
  readonly distances: Float64Array;
  /** Σ rᵀWr and Σ eᵀWe */
  readonly residualSquares: Float64Array;
  readonly press: Float64Array;
  /** For each response, the m×m triangular factor of all the moves Zᵀe. */
  readonly moves: Float64Array[];
}

export const influencePass: Pass<Deleting, Influence> = {
  name: "influence",

  start(reader, { preconditioner, working, hatFactor, leastPivot }) {
    const { design, tile, batch } = reader;
    const { unknowns: m, responses } = design;
    const { sums } = design.coupling;
    const depth = design.equations.length;
    const sumsOfSquares = new SumsOfSquares(preconditioner);
    const whitener = new Whitener(reader, preconditioner);
    const [k, x] = [Panel.from(hatFactor, m, m), Panel.from(working, responses, m)];
    const metric = sumsOfSquares.metric && Panel.from(sumsOfSquares.metric, responses, responses);
    const [z, hat, e, weighted, move, trace, squares, ones] = [
      ...[depth * m, depth * depth, depth * responses, metric ? responses : 0],
      ...[m, 1, sums, 1],
    ].map((count) => Panel.allocate(count, tile.height));
    ones.fill(1);
    const moves = tabulate(responses, () => Panel.allocate(m, m));
    const moments = zeroMoments(design);
    const [leverage, distances] = [1, sums].map((cols) => new Float64Array(batch.x.rows * cols));
    const [residualSquares, press] = tabulate(2, () => new Float64Array(sums));

    /** Fills in Z, the residuals, H and its trace. */
    function project(rows: number): void {
      let a = 0;
      z.fill(0);
      whitener.emit(rows, (_, panel) => {
        addMoments(moments, rows, panel, m);
        addProduct(rows, panel, k, z.slice(a * m, m));
        addProduct(rows, panel, x, panel.slice(m), -1);
        for (let v = 0; v < responses; v++) e.copy(a * responses + v, panel, m + v);
        a++;
      });
      trace.fill(0);
      for (a = 0; a < depth; a++) {
        for (let b = a; b < depth; b++)
          rowProducts(rows, z.slice(a * m, m), z.slice(b * m, m), hat.address(a * depth + b));
        axpy(rows, 1, hat.address(a * (depth + 1)), trace.at);
      }
    }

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
        project(rows);
        tile.deliver(trace, leverage);
        sumSquares(rows, residualSquares);
        leaveOut(rows, hat, e, leastPivot);
        sumSquares(rows, press);
        // For a single whitened row, H is the leverage.
        if (depth === 1) sumScaledRows(rows, trace, squares, squares);
        moves.forEach((r, v) => {
          sumScaledRows(rows, e.slice(v, depth), z, move);
          if (depth > 1) rowProducts(rows, move, move, squares.at);
          householderUpdate(rows, move, r);
        });
        tile.deliver(squares, distances);
      },
      finish: () => ({
        ...moments,
        leverage,
        distances,
        residualSquares,
        press,
        moves: moves.map((r) => r.save()),
      }),
    };
  },

  merge: /* @__PURE__ */ mergeFields<Influence>({
    squares: add,
    products: add,
    leverage: concatenate,
    distances: concatenate,
    residualSquares: add,
    press: add,
    moves: (first, second) => first.map((r, v) => mergeMoves(r, second[v])),
  }),
};

function mergeMoves(first: Float64Array, second: Float64Array): Float64Array {
  const factor = new QrFactor(
    { unknowns: Math.sqrt(first.length), responses: 0, members: 0 },
    first,
  );
  return factor.merge(factor.like(second)).data;
}

/** All that `diagnose` needs, from one reading. */
export const diagnosisPass = /* @__PURE__ */ inTurn(scatterPass, influencePass);
