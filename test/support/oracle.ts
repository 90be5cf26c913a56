// Least squares with no rounding at all, by fraction-free elimination on the normal equations.
// It shares no code and no algorithm with the engine.

import {
  add,
  divideExactly,
  dot,
  exact,
  multiply,
  negate,
  ratio,
  rootRatio,
  subtract,
  ZERO,
} from "./dyadic.js";
import { range } from "./numbers.js";

/** 1, x, x² … without rounding. */
export function powers(x, degree) {
  const row = [exact(1)];
  while (row.length <= degree) row.push(multiply(row.at(-1), exact(x)));
  return row;
}

/** [F y]ᵀ W [F y], from observations { F: q×m, y: q, W: q×q, copies? }. */
function normalEquations(observations) {
  const size = observations[0].F[0].length + 1;
  const sums = range(size).map(() => range(size).map(() => ZERO));
  for (const { F, y, W, copies = 1 } of observations) {
    const rows = F.map((row, o) => [...row, y[o]].map(exact));
    const used = range(size).filter((i) => rows.some((row) => row[i].n !== 0n));
    W.forEach((weights, o) => {
      const weighted = used.map((j) =>
        multiply(
          exact(copies),
          dot(
            weights,
            rows.map((row) => row[j]),
          ),
        ),
      );
      used.forEach((i, first) => {
        for (let k = first; k < used.length; k++)
          sums[i][used[k]] = add(sums[i][used[k]], multiply(rows[o][i], weighted[k]));
      });
    });
  }
  return sums.map((row, i) => row.map((entry, j) => (j < i ? sums[j][i] : entry)));
}

/**
 * The exact fit, rounded once at the end. `dimensions` is the sum of the ranks of the weights. With
 * `shortest`, a vanishing ridge picks the solution of least norm.
 */
export function exactSystem(observations, { dimensions, shortest = false } = {}) {
  const sums = normalEquations(observations);
  const m = sums.length - 1;
  const ridge = shortest ? { n: 1n, e: -3000 } : ZERO;
  const rows = sums.map((row, i) =>
    row.map((entry, j) => (i === j && i < m ? add(entry, ridge) : entry)),
  );

  // Bareiss's form of the symmetric sweep. It ends with det·[−inverse, solution; solutionᵀ, squares].
  let det = exact(1);
  for (let k = 0; k < m; k++) {
    const pivot = rows[k];
    if (pivot[k].n === 0n) throw new RangeError(`column ${k} is exactly dependent`);
    const others = range(m + 1).filter((i) => i !== k);
    for (const [first, i] of others.entries()) {
      for (const j of others.slice(first)) {
        const minor = subtract(multiply(rows[i][j], pivot[k]), multiply(pivot[i], pivot[j]));
        rows[j][i] = rows[i][j] = divideExactly(minor, det);
      }
    }
    [det, pivot[k]] = [pivot[k], negate(det)];
  }

  const [solution, squares] = [rows[m].slice(0, m), rows[m][m]];
  const total =
    dimensions ?? observations.reduce((sum, { y, copies = 1 }) => sum + copies * y.length, 0);
  const freedom = total - m;
  const perFreedom = multiply(det, exact(Math.max(freedom, 1)));
  const inverse = (i, j) => negate(rows[i][j]);
  return {
    coefficients: solution.map((entry) => ratio(entry, det)),
    residualSumOfSquares: ratio(squares, det),
    residualNorm: rootRatio(squares, det),
    residualDegreesOfFreedom: freedom,
    standardErrors: range(m).map((i) =>
      freedom > 0 ? rootRatio(multiply(squares, inverse(i, i)), multiply(perFreedom, det)) : NaN,
    ),
    unscaledCovariance: range(m).flatMap((i) => range(m).map((j) => ratio(inverse(i, j), det))),
    columnNorms: range(m).map((i) => rootRatio(sums[i][i])),
    responseNorm: rootRatio(sums[m][m]),
    /** The Frobenius norm of the pseudo-inverse of the weighted design with unit columns. */
    inverseNorm: Math.hypot(
      ...range(m).map((i) => rootRatio(multiply(sums[i][i], inverse(i, i)), det)),
    ),
  };
}

/** The same for one output and scalar weights. Each row may stand for several `copies` of itself. */
export function exactFit(F, y, { weights, copies, ...options } = {}) {
  const observations = F.map((row, j) => ({
    F: [row],
    y: [y[j]],
    W: [[weights?.[j] ?? 1]],
    copies,
  }));
  return exactSystem(
    observations.filter(({ W }) => W[0][0] > 0),
    options,
  );
}

/** y − Fx, each entry rounded once. */
export function exactResidual(F, x, y) {
  return F.map((row, j) => ratio(subtract(exact(y[j]), dot(row, x))));
}

/** The error of each coefficient, as a multiple of the size that the accuracy promise refers to. */
export function promisedErrors(coefficients, truth) {
  return truth.coefficients.map((value, i) => {
    const floor = value === 0 ? 1e-10 * (truth.responseNorm / truth.columnNorms[i]) : 0;
    const size = Math.max(Math.abs(value), truth.standardErrors[i] || 0, floor);
    return coefficients[i] === value ? 0 : Math.abs(coefficients[i] - value) / size;
  });
}
