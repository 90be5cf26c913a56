import { cholesky, gram, NumericalError } from "gramfit/linalg";
import { describe, expect, test } from "vitest";
import { exact } from "../support/dyadic.js";
import { column, norm, toRows, transpose, worst } from "../support/numbers.js";
import { exactResidual } from "../support/oracle.js";
import { Random } from "../support/random.js";
import { COLUMN_EDGES, difference, MAX_RATIO } from "../support/stability.js";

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
