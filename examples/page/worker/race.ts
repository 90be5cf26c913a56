// The same least-squares problem, from the same row-major array, solved three ways.

import { lstsq } from "gramfit";
import { CholeskyDecomposition, Matrix, WrapperMatrix1D } from "ml-matrix";
import { Refusal } from "../model/refusal.js";
import type { Race } from "../protocol.js";
import type { Study } from "./fitting.js";
import type { Job } from "./job.js";
import { completeRows } from "./rows.js";

/** Short data are repeated, and long data thinned, to this many rows. */
const ROWS = 300_000;
const TURNS = 5;
const DEGREE = 7;

type Solver = (
  data: Float64Array<ArrayBuffer>,
  cols: number,
  y: Float64Array<ArrayBuffer>,
) => ArrayLike<number> | undefined;

function solveNormal(gram: Matrix, rhs: Matrix): number[] | undefined {
  const factor = new CholeskyDecomposition(gram);
  return factor.isPositiveDefinite() ? factor.solve(rhs).to1DArray() : undefined;
}

const SOLVERS: Record<string, Solver> = {
  gramfit: (data, cols, y) => lstsq({ data, rows: y.length, cols }, y).coefficients,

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

/** Relative to the largest coefficient, and at most the 15 that every double has. */
function commonDigits(found: ArrayLike<number> = [], reference: ArrayLike<number> = []): number {
  const largest = (values: number[]): number => Math.max(...values.map(Math.abs));
  const difference = largest(Array.from(reference, (value, k) => value - found[k]));
  if (difference === 0) return 15;
  return Math.max(
    0,
    Math.min(15, Math.floor(Math.log10(largest(Array.from(reference)) / difference))),
  );
}

/** The design is Chebyshev's polynomials, on which the others' normal equations do not break down. */
export async function race(study: Study, job: Job): Promise<Race> {
  const [response, x] = study.profiles.filter(({ kind }) => kind !== "words");
  if (!x) throw new Refusal("The race needs a model with two columns of numbers or dates.");
  await job.begin("Racing");
  const { data, rows } = completeRows(study);
  const [xs, ys] = [data[x.name], data[response.name]];
  const cols = Math.min(DEGREE + 1, x.distinct);
  const [design, y] = [new Float64Array(ROWS * cols), new Float64Array(ROWS)];
  for (let i = 0; i < ROWS; i++) {
    const row = Math.floor((i * rows) / ROWS);
    const angle = Math.acos((2 * (Number(xs[row]) - x.low)) / (x.high - x.low || 1) - 1);
    for (let k = 0; k < cols; k++) design[i * cols + k] = Math.cos(k * angle);
    y[i] = Number(ys[row]);
  }

  const entrants = Object.keys(SOLVERS).map((name) => ({ name, ms: Infinity, digits: NaN }));
  let reference: ArrayLike<number> | undefined;
  for (let turn = 0; turn < TURNS; turn++) {
    for (const entrant of entrants) {
      await job.step("Racing", turn / TURNS);
      const start = performance.now();
      const found = SOLVERS[entrant.name](design, cols, y);
      entrant.ms = Math.min(entrant.ms, performance.now() - start);
      entrant.digits = commonDigits(found, (reference ??= found));
    }
  }
  return { rows: ROWS, degree: cols - 1, x: x.name, y: response.name, entrants };
}
