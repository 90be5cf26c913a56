// The factorisations alone, with no refinement to correct them.

import { lstsq } from "gramfit";
import { gram, qr } from "gramfit/linalg";
import { describe, expect, test } from "vitest";
import { dot as exactDot, exact, ratio } from "../support/dyadic.js";
import { expectClose } from "../support/expect.js";
import { dot, flatMatrix, norm, range, toRows, transpose, worst } from "../support/numbers.js";
import { exactResidual } from "../support/oracle.js";
import { Random } from "../support/random.js";
import { around, COLUMN_EDGES, difference, MAX_RATIO, ROW_EDGES } from "../support/stability.js";

const SIZES = [
  ...ROW_EDGES.map((n, k) => [n, Math.min(n, 1 + (k % 9))]),
  ...around(256, 384, 640, 896).map((n, k) => [n, [28, 18, 11, 8][Math.floor(k / 3)]]),
  ...COLUMN_EDGES.map((m) => [m + 131, m]),
];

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
