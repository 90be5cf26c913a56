// The folds on their own, with no refinement to hide behind.

import fc from "fast-check";
import { lstsq } from "gramfit";
import { cholesky, gram, NumericalError, qr } from "gramfit/linalg";
import { describe, expect, test } from "vitest";
import { dot as exactDot, exact, ratio, subtract } from "./support/dyadic.js";
import { expectClose, expectDigits } from "./support/expect.js";
import {
  column,
  dot,
  flatMatrix,
  norm,
  range,
  toRows,
  transpose,
  worst,
} from "./support/numbers.js";
import { exactFit, exactResidual } from "./support/oracle.js";
import { Random } from "./support/random.js";

// LAPACK's customary ceiling for errors in units of ε, here with no allowance for the number of rows.
const MAX_RATIO = 30;

const around = (...edges) => edges.flatMap((edge) => [edge - 1, edge, edge + 1]);

/** Pairs of rows, groups of eight, blocks, tiles of several heights, leaves, and the first pilot fit. */
const ROW_EDGES = [1, 2, 3, 4, 5, ...around(8, 128, 256, 448, 512, 896, 1024, 1792, 4480, 6144)];

/** Pairs of reflectors, groups of four, Cholesky bands, and the merge's groups of rows. */
const COLUMN_EDGES = [...range(9).map((k) => k + 1), ...around(32, 64, 128)];

const SIZES = [
  ...ROW_EDGES.map((n, k) => [n, Math.min(n, 1 + (k % 9))]),
  ...around(256, 384, 640, 896).map((n, k) => [n, [28, 18, 11, 8][Math.floor(k / 3)]]),
  ...COLUMN_EDGES.map((m) => [m + 131, m]),
];

/** |aᵀb − cᵀd| without rounding. */
const difference = (a, b, c, d) => Math.abs(ratio(subtract(exactDot(a, b), exactDot(c, d))));

/** The worst entry of AᵀA − BᵀB in units of ε‖aᵢ‖‖aⱼ‖, over the first, last and a sample of the pairs. */
function productError(A, B) {
  const [a, b] = [A, B].map((rows) => transpose(rows).map((values) => values.map(exact)));
  const norms = transpose(A).map(norm);
  const m = a.length;
  const pairs = range(m).flatMap((i) =>
    range(m)
      .filter((j) => j >= i && (m < 40 || j === i || j === m - 1 || (i + j) % 11 === 0))
      .map((j) => [i, j]),
  );
  return worst(
    pairs.map(
      ([i, j]) => difference(a[i], a[j], b[i], b[j]) / (norms[i] * norms[j] * Number.EPSILON),
    ),
  );
}

describe.each(SIZES)("%i rows and %i columns", (n, m) => {
  const random = new Random(1000 * n + m);
  const frobenius = (rows) => norm(rows.flat());

  test("gram is right to a few roundoffs", () => {
    const F = random.matrix(n, m);
    const Y = random.matrix(n, 1 + (n % 5));
    const weights = F.map(() => random.integer(1, 4) / 3);
    const result = gram(flatMatrix(F), { y: Y, weights });
    const roots = (rows) =>
      transpose(rows).map((values) =>
        Math.sqrt(
          dot(
            weights,
            values.map((v) => v * v),
          ),
        ),
      );
    const weighted = transpose(F).map((values) =>
      values.map((v, j) => exactDot([v], [weights[j]])),
    );
    const sizes = roots(F);
    for (const [flat, right] of [
      [result.gram, F],
      [result.rhs, Y],
    ]) {
      const [columns, norms] = [transpose(right).map((values) => values.map(exact)), roots(right)];
      const ratios = Array.from(flat, (entry, at) => {
        const [i, j] = [Math.floor(at / columns.length), at % columns.length];
        return (
          difference(weighted[i], columns[j], [entry], [1]) / (sizes[i] * norms[j] * Number.EPSILON)
        );
      });
      expect(ratios).toHaveLength(m * columns.length);
      expect(worst(ratios)).toBeLessThan(MAX_RATIO);
    }
  });

  test("Householder's R is that of a nearby matrix", () => {
    const F = random.conditioned(n, m, 1e10);
    const R = toRows(qr(flatMatrix(F)).R, m);
    expect(R.every((row, i) => row[i] >= 0 && row.slice(0, i).every((entry) => entry === 0))).toBe(
      true,
    );
    expect(productError(F, R)).toBeLessThan(MAX_RATIO);
  });

  test("QR solves a consistent system with a small backward error", () => {
    const F = random.conditioned(n, m, 1e10);
    const y = random.response(F, 0);
    const x = Array.from(lstsq(flatMatrix(F), y, { method: "qr" }).coefficients);
    const backward = norm(exactResidual(F, x, y)) / (frobenius(F) * norm(x) + norm(y));
    expect(backward / Number.EPSILON).toBeLessThan(MAX_RATIO);
  });

  test("Cholesky solves the normal equations with a small backward error", () => {
    const F = random.conditioned(n, m, 100);
    const y = random.response(F, 1);
    const x = Array.from(lstsq(flatMatrix(F), y, { method: "cholesky" }).coefficients);
    const residual = exactResidual(F, x, y);
    const gradient = transpose(F).map((values) => ratio(exactDot(values, residual)));
    const backward = norm(gradient) / (frobenius(F) * (frobenius(F) * norm(x) + norm(y)));
    expect(backward / Number.EPSILON).toBeLessThan(MAX_RATIO);
  });
});

test("wide triangles merge without loss", () => {
  const random = new Random(1);
  const F = random.matrix(9000, 131);
  const { R } = qr(flatMatrix(F));
  expectClose(gram({ data: R, rows: 131, cols: 131 }).gram, gram(flatMatrix(F)).gram, 1e-14);
});

test.each(["qr", "cholesky"])(
  "unrefined %s stays within its error estimate and first-order theory",
  (method) => {
    const shape = {
      seed: fc.nat(),
      n: fc.constantFrom(...ROW_EDGES.filter((n) => n > 8 && n < 2100)),
      m: fc.integer({ min: 1, max: 7 }),
    };
    const digits = fc.integer({ min: 0, max: method === "qr" ? 11 : 3 });
    fc.assert(
      fc.property(
        fc.record({ ...shape, digits, noise: fc.constantFrom(1e-9, 1e-3, 10) }),
        ({ seed, n, m, digits, noise }) => {
          const random = new Random(seed);
          const F = random.conditioned(n, m, 10 ** digits);
          const y = random.response(F, noise);
          const weights = F.map(() => random.uniform(0.5, 2));
          const truth = exactFit(F, y, { weights });
          const result = lstsq(F, y, { weights, method });
          const scaled = (values) => norm(values.map((value, i) => value * truth.columnNorms[i]));
          const errors = truth.coefficients.map((value, i) =>
            Math.abs(result.coefficients[i] - value),
          );

          const k = truth.inverseNorm;
          const size = truth.responseNorm + scaled(truth.coefficients);
          const bound = method === "qr" ? k * (size + k * truth.residualNorm) : k * k * size;
          expect(scaled(errors) / (bound * Number.EPSILON)).toBeLessThan(MAX_RATIO);
          const relative = errors.map(
            (error, i) =>
              error / Math.max(Math.abs(truth.coefficients[i]), truth.standardErrors[i]),
          );
          expect(worst(relative)).toBeLessThanOrEqual(result.errorEstimate + Number.EPSILON);
          expectDigits(result.residualSumOfSquares, truth.residualSumOfSquares, 10);
        },
      ),
    );
  },
);

describe("cholesky", () => {
  test.each(COLUMN_EDGES)("factors and solves size %i with a small backward error", (m) => {
    const random = new Random(m);
    const A = toRows(gram(random.conditioned(m + 3, m, 1e5)).gram, m);
    const { L, solve } = cholesky(A);
    const rows = toRows(L, m).map((row) => row.map(exact));
    const ratios = A.flatMap((row, i) =>
      row.map(
        (entry, j) => difference(rows[i], rows[j], [entry], [1]) / Math.sqrt(A[i][i] * A[j][j]),
      ),
    );
    expect(worst(ratios) / Number.EPSILON).toBeLessThan(MAX_RATIO);

    const B = random.matrix(m, 2);
    transpose(toRows(solve(B), 2)).forEach((x, k) => {
      const backward = norm(exactResidual(A, x, column(B, k))) / (norm(A.flat()) * norm(x));
      expect(backward / Number.EPSILON).toBeLessThan(MAX_RATIO);
    });
  });

  test("takes what gram returns, and gives L lower triangular", () => {
    const normal = gram(
      [
        [2, 1],
        [0, 3],
      ],
      { y: [4, 6] },
    );
    const factor = cholesky(normal.gram);
    expect([...factor.L]).toEqual([2, 0, 1, 3]);
    expect([...factor.solve(normal.rhs)]).toEqual([1, 2]);
  });

  test("names what is wrong with its input", () => {
    expect(() =>
      cholesky([
        [1, 2],
        [2, 1],
      ]),
    ).toThrow(NumericalError);
    expect(() =>
      cholesky([
        [1, 2],
        [2, 1],
      ]),
    ).toThrow("stops at column 1");
    expect(() =>
      cholesky([
        [1, 2],
        [0, 9],
      ]),
    ).toThrow("A must be symmetric");
    expect(() =>
      cholesky([
        [1, 2, 3],
        [2, 9, 3],
      ]),
    ).toThrow("A must be a square matrix, got 2×3");
    expect(() => cholesky([[4]]).solve([1, 2])).toThrow("b must have 1 row like A, got 2");
    expect(() => cholesky([[4]]).solve([NaN])).toThrow("b[0] must be a finite number");
  });
});

describe("qr", () => {
  test("solves for any number of right-hand sides, after F has changed", () => {
    const random = new Random(1);
    const F = random.conditioned(300, 5, 1e9).map((row) => row.map((v, k) => v * 1e40 ** (k - 2)));
    const Y = random.matrix(300, 2);
    const input = flatMatrix(F);
    const factor = qr(input);
    input.data.fill(0);
    const expected = transpose(Y).map((y) => exactFit(F, y).coefficients);
    expectDigits(factor.solve(Y), transpose(expected), 15);
    expectDigits(factor.solve(column(Y, 1)), expected[1], 15);
  });

  test("factors a singular matrix, but will not pick one of its solutions", () => {
    const factor = qr([
      [3, 6],
      [4, 8],
    ]);
    expectClose(factor.R, [5, 10, 0, 0], 1e-15);
    expect(() => factor.solve([1, 2])).toThrow("column 1 of F is zero or a combination");
  });

  test("and gram refuse values that are not finite", () => {
    for (const call of [qr, gram])
      expect(() => call([[1], [NaN]])).toThrow(/^F\[1\]\[0\] must be a finite number, got NaN$/);
  });
});
