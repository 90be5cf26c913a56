// The two ways to find how a tile's observations bear on a fit. See ../influence.ts for the notation.

import { Band, type BandShape } from "../../core/band.js";
import { addProduct, dot, multiply, rowProducts } from "../../core/blas.js";
import { tabulate } from "../../core/numbers.js";
import { Panel } from "../../core/panel.js";
import { sumScaledRows } from "../../core/tile-ops.js";
import type { DenseFactor } from "../../linalg/dense-factor.js";
import type { Factor, Method } from "../../linalg/factor.js";
import { makeFactor } from "../../linalg/make-factor.js";
import { SparseGram, withoutResponses } from "../../linalg/sparse/gram.js";
import { SparseRows } from "../../linalg/sparse/rows.js";
import { addMoments, type Moments, sparseMoments, zeroMoments } from "../moments.js";
import type { Estimate } from "./fitted-values.js";
import type { Reader } from "./reader.js";
import { SparseWhitener, Whitener } from "./whiten.js";

export interface Projecting extends Estimate {
  /** K, unless the estimate is sparse. */
  readonly hatFactor: Float64Array;
  /** How dense moves are summed. */
  readonly method: Method;
}

/** All the moves of one response. */
export interface Moves {
  /** The numbers of a dense factor of the rows eᵀZ. For a sparse estimate, those of a `SparseGram` of the rows eᵀA. */
  readonly factor: Float64Array;
  /** Σ‖Zᵀe‖², for a sparse estimate. */
  readonly squares: number;
}

export interface Projection {
  /** Writes the whitened residuals, and the upper triangle of H. */
  project(rows: number, residuals: Panel, hat: Panel): void;
  /** Takes in the moves for these residuals e. An observation with several whitened rows gets its ‖Zᵀe‖² in `squares`. */
  addMoves(rows: number, e: Panel, squares: Panel): void;
  finish(): Moments & { moves: Moves[] };
}

export function denseMoves(method: Method, unknowns: number, data?: Float64Array): DenseFactor {
  return makeFactor(method, { unknowns, responses: 0, members: 0 }, data) as DenseFactor;
}

function sparseMoves(shape: BandShape, data?: Float64Array): SparseGram {
  return new SparseGram("qr", withoutResponses(shape), data);
}

export function makeProjection(reader: Reader, estimate: Projecting): Projection {
  const { selectedInverse } = estimate;
  return selectedInverse ? sparse(reader, estimate, selectedInverse) : dense(reader, estimate);
}

function dense(
  reader: Reader,
  { preconditioner, working, hatFactor, method }: Projecting,
): Projection {
  const { design, tile } = reader;
  const { unknowns: m, responses } = design;
  const depth = design.equations.length;
  const whitener = new Whitener(reader, preconditioner);
  const [k, x] = [Panel.from(hatFactor, m, m), Panel.from(working, responses, m)];
  const [z, move] = [depth * m, m].map((count) => Panel.allocate(count, tile.height));
  const kind = denseMoves(method, m);
  const moves = tabulate(responses, () => kind.upload());
  const moments = zeroMoments(design);
  return {
    project(rows, residuals, hat) {
      let a = 0;
      whitener.emit(rows, (_, panel) => {
        addMoments(moments, rows, panel, m);
        addProduct(rows, panel, k, z.slice(a * m, m).fill(0));
        addProduct(rows, panel, x, panel.slice(m), -1);
        for (let v = 0; v < responses; v++) residuals.copy(a * responses + v, panel, m + v);
        a++;
      });
      for (a = 0; a < depth; a++) {
        for (let b = a; b < depth; b++)
          rowProducts(rows, z.slice(a * m, m), z.slice(b * m, m), hat.address(a * depth + b));
      }
    },
    addMoves: (rows, e, squares) =>
      moves.forEach((r, v) => {
        sumScaledRows(rows, e.slice(v, depth), z, move);
        if (depth > 1) rowProducts(rows, move, move, squares.at);
        kind.update(rows, move, r);
      }),
    finish: () => ({ ...moments, moves: moves.map((r) => ({ factor: r.save(), squares: 0 })) }),
  };
}

function sparse(reader: Reader, estimate: Estimate, selectedInverse: Float64Array): Projection {
  const { design, tile, batch } = reader;
  const { unknowns: m, responses } = design;
  const shape = design.shape as BandShape;
  const whitener = new SparseWhitener(reader, estimate.preconditioner);
  const a = whitener.rows;
  const gram = new SparseGram("cholesky", shape);
  const sums = gram.assembly(a, batch.x.rows);
  const subtractions = tabulate(responses, (v) =>
    a.product(estimate.working.slice(v * m, (v + 1) * m).map((value) => -value)),
  );
  const quadraticForm = a.quadraticForm(Band.from(shape, selectedInverse));
  const scaled = new SparseRows(a.stencils, a.differencing, 0, tile.height);
  const moves = tabulate(responses, () => sparseMoves(shape).assembly(scaled, batch.x.rows));
  const squares = new Float64Array(responses);
  const [leverages, product] = tabulate(2, () => Panel.allocate(1, tile.height));
  return {
    project(rows, residuals, hat) {
      whitener.fill(rows);
      sums.add(rows);
      subtractions.forEach((subtract, v) => {
        residuals.copy(v, a.responses, v);
        subtract(rows, residuals.address(v));
      });
      leverages.copy(0, quadraticForm(rows), 0);
      hat.copy(0, leverages, 0);
    },
    addMoves: (rows, e) =>
      moves.forEach((assembly, v) => {
        sumScaledRows(rows, e.slice(v, 1), a.all, scaled.all);
        assembly.add(rows);
        multiply(rows, e.address(v), leverages.at, product.at);
        squares[v] += dot(rows, e.address(v), product.at);
      }),
    finish: () => ({
      ...sparseMoments(gram.like(sums.finish()[0])),
      moves: moves.map((assembly, v) => ({ factor: assembly.finish()[0], squares: squares[v] })),
    }),
  };
}

export function mergeMoves(first: Moves, second: Moves, estimate: Projecting): Moves {
  const { shape } = estimate.preconditioner.design;
  const factor: Factor = estimate.selectedInverse
    ? sparseMoves(shape as BandShape, first.factor)
    : denseMoves(estimate.method, shape.unknowns, first.factor);
  return {
    factor: factor.merge(factor.like(second.factor)).data,
    squares: first.squares + second.squares,
  };
}
