// Models far past the limit on dense terms, whose answers have a closed form.

import { bspline, categorical, concat, fit, intervals, linear, on } from "gramfit";
import { expect, test } from "vitest";
import { expectDigits } from "../support/expect.js";
import { worst } from "../support/numbers.js";

const M = 200_000;
const tabulate = (n, f) => new Float64Array(n).map((_, k) => f(k));
const worstError = (actual, expected) =>
  worst(actual.map((value, k) => Math.abs(value / expected(k) - 1)));

test("200,000 levels and a covariate get their coefficients and standard errors", () => {
  // Each level has the four rows t = ±1 with errors ±½, so the errors are orthogonal to every column.
  const n = 4 * M;
  const shuffled = (j) => (j * 7919) % n;
  const effect = (level) => (level === 0 ? 0 : 1 + (level % 97));
  const g = tabulate(n, (j) => shuffled(j) >> 2);
  const t = tabulate(n, (j) => (shuffled(j) & 1 ? 1 : -1));
  const y = tabulate(n, (j) => 5 + effect(g[j]) + 3 * t[j] + (shuffled(j) & 2 ? 0.5 : -0.5));
  const result = fit({ g, t }, y, { basis: concat(on("g", categorical()), on("t", linear())) });

  const s = Math.sqrt(n / 4 / (n - M - 1));
  expect(result.rank).toBe(M + 1);
  expectDigits(result.residualStandardDeviation, s, 10);
  const coefficient = (k) => (k === 0 ? 5 : k === M ? 3 : effect(k));
  expect(worstError(result.coefficients, coefficient)).toBeLessThan(1e-10);
  const variance = (k) => (k === 0 ? 1 / 4 : k === M ? 1 / n : 1 / 2);
  expect(worstError(result.standardErrors, (k) => s * Math.sqrt(variance(k)))).toBeLessThan(1e-10);

  const { fit: value, standardErrors } = intervals(result, { g: [M - 1], t: [2] });
  expectDigits(value, 11 + effect(M - 1), 10);
  expectDigits(standardErrors, s * Math.sqrt(1 / 4 + 4 / n), 10);
  expect(() => result.covariance()).toThrow(RangeError);
});

test("a cubic spline with 200,000 knots reproduces a parabola", () => {
  // Each place has two rows, whose errors cancel. Every value is exact.
  const n = 4 * (M + 1) + 2;
  const x = tabulate(n, (j) => (((j * 7919) % n) >> 1) / 2);
  const y = x.map((v, j) => (v + 1) ** 2 + (((j * 7919) % n) & 1 ? 0.5 : -0.5));
  const knots = tabulate(M, (k) => k + 1);
  const result = fit(x, y, { basis: bspline({ knots, domain: [0, M + 1] }) });

  // By Marsden's identity, a coefficient is the polar form at its spline's three inner knots.
  const coefficient = (k) => {
    const [a, b, c] = [k - 2, k - 1, k].map((knot) => 1 + Math.min(Math.max(knot, 0), M + 1));
    return (a * b + b * c + c * a) / 3;
  };
  expect(result.rank).toBe(M + 4);
  expect(worstError(result.coefficients, coefficient)).toBeLessThan(1e-10);
  expectDigits(result.residualSumOfSquares, n / 4, 10);

  // Far from the ends the Gram matrix is Toeplitz, and the diagonal of its inverse is the mean of 1 over its symbol.
  const symbol = (w) =>
    2 * (((4 + 2 * Math.cos(w)) / 6) ** 2 + ((23 * Math.cos(w / 2) + Math.cos(1.5 * w)) / 24) ** 2);
  const variance = tabulate(256, (k) => 1 / symbol((Math.PI * k) / 128) / 256).reduce(
    (a, b) => a + b,
  );
  const expected = Math.sqrt((variance * n) / 4 / (n - M - 4));
  expect(worstError(result.standardErrors.slice(200, -200), () => expected)).toBeLessThan(1e-10);
});
