import { custom, fit, linear, lstsq } from "gramfit";
import { describe, expect, test } from "vitest";
import { expectDigits } from "../support/expect.js";
import { column, dot, range } from "../support/numbers.js";
import { exactFit } from "../support/oracle.js";
import { Random } from "../support/random.js";

describe("statistics", () => {
  const random = new Random(3);
  const x = random.matrix(40, 2).map(([a, b]) => [a + 100, 1e-3 * b]);
  const y = random.response(x, 2);
  const weights = x.map(() => random.uniform(1, 1000));
  const totalSquares = (F) => exactFit(F, y, { weights }).residualSumOfSquares;

  test("covariance, standard errors and R² agree with the oracle", () => {
    const result = fit(x, y, { weights });
    const truth = exactFit(
      x.map((row) => [1, ...row]),
      y,
      { weights },
    );
    const variance = truth.residualSumOfSquares / 37;
    expect(result.residualDegreesOfFreedom).toBe(37);
    expectDigits(result.standardErrors, truth.standardErrors, 13);
    expectDigits(result.covariance({ scaled: false }), truth.unscaledCovariance, 12);
    expectDigits(
      result.covariance(),
      truth.unscaledCovariance.map((c) => c * variance),
      12,
    );
    expectDigits(
      result.rSquared,
      1 - truth.residualSumOfSquares / totalSquares(x.map(() => [1])),
      13,
    );
  });

  test("R² is uncentred without a constant", () => {
    const total = dot(
      weights,
      y.map((value) => value * value),
    );
    expectDigits(lstsq(x, y, { weights }).rSquared, 1 - totalSquares(x) / total, 13);
  });

  test.each([0, 1, 2])("a constant column in position %i counts as the intercept", (position) => {
    const F = x.map((row) => row.toSpliced(position, 0, 0.3));
    const expected = fit(x, y, { weights }).rSquared;
    const terms = range(3).map((k) => (row) => row[k]);
    for (const basis of [linear(), custom(terms)]) {
      const result = fit(F, y, { basis, weights });
      expectDigits(result.rSquared, expected, 13);
      expectDigits(result.coefficients, exactFit(F, y, { weights }).coefficients, 15);
      expectDigits(result.predict([[1, 2, 3]]), dot([1, 2, 3], result.coefficients), 11);
    }
  });

  test("the condition number is that of the scaled working design", () => {
    // Unit columns at an angle θ have the condition number cot(θ/2).
    const angle = 1e-4;
    const F = [
      [1e9, 1e-9 * Math.cos(angle)],
      [0, 1e-9 * Math.sin(angle)],
    ];
    expectDigits(lstsq(F, [1, 1]).conditionNumber, 1 / Math.tan(angle / 2), 6);
    const wide = new Random(4).conditioned(200, 30, 1e6);
    const { conditionNumber } = lstsq(wide, column(wide, 0));
    expect(conditionNumber).toBeGreaterThan(0.5e6);
    expect(conditionNumber).toBeLessThan(2e6);
  });
});
