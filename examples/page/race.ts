// The same least-squares problem, from the same row-major array, solved three ways.

import { lstsq } from "gramfit";
import { CholeskyDecomposition, Matrix, WrapperMatrix1D } from "ml-matrix";
import { extent } from "./bins.js";
import type { Points } from "./columns.js";
import type { Job } from "./job.js";
import type { Race } from "./protocol.js";

/** Short data are repeated, and long data thinned, to this many rows. */
const ROWS = 300_000;
const TURNS = 5;

type Solver = (
  data: Float64Array<ArrayBuffer>,
  cols: number,
  y: Float64Array<ArrayBuffer>,
) => unknown;

function solveNormal(gram: Matrix, rhs: Matrix): Matrix | null {
  const factor = new CholeskyDecomposition(gram);
  return factor.isPositiveDefinite() ? factor.solve(rhs) : null;
}

const SOLVERS: Record<string, Solver> = {
  gramfit: (data, cols, y) => lstsq({ data, rows: y.length, cols }, y),

  // Its fastest way. Its own solve() takes far longer.
  "ml-matrix"(data, _, y) {
    const [F, Y] = [data, y].map((values) => new WrapperMatrix1D(values, { rows: y.length }));
    return solveNormal(F.gram(), F.transposeMultiply(Y));
  },

  "plain loop"(data, cols, y) {
    const [gram, rhs] = [new Float64Array(cols * cols), new Float64Array(cols)];
    for (let i = 0, row = 0; i < y.length; i++, row += cols) {
      for (let a = 0; a < cols; a++) {
        const value = data[row + a];
        rhs[a] += value * y[i];
        for (let b = a; b < cols; b++) gram[a * cols + b] += value * data[row + b];
      }
    }
    const symmetric = gram.map(
      (_, at) => gram[Math.min(at, (at % cols) * cols + Math.floor(at / cols))],
    );
    return solveNormal(Matrix.from1DArray(cols, cols, symmetric), Matrix.columnVector(rhs));
  },
};

/** The design is Chebyshev's polynomials, on which the others' normal equations do not break down. */
export async function race(points: Points, degree: number, job: Job): Promise<Race> {
  const cols = degree + 1;
  const [low, high] = extent(points.x);
  const [data, y] = [new Float64Array(ROWS * cols), new Float64Array(ROWS)];
  for (let i = 0; i < ROWS; i++) {
    const from = Math.floor((i * points.x.length) / ROWS);
    const angle = Math.acos((2 * (points.x[from] - low)) / (high - low || 1) - 1);
    for (let k = 0; k < cols; k++) data[i * cols + k] = Math.cos(k * angle);
    y[i] = points.y[from];
  }

  const times = Object.keys(SOLVERS).map((name) => ({ name, ms: Infinity }));
  for (let turn = 0; turn < TURNS; turn++) {
    for (const time of times) {
      await job.step("Racing", turn / TURNS);
      const start = performance.now();
      SOLVERS[time.name](data, cols, y);
      time.ms = Math.min(time.ms, performance.now() - start);
    }
  }
  return { rows: ROWS, columns: cols, times };
}
