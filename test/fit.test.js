import { custom, fit, kernelBuild, linear, lstsq, polynomial } from "gramfit";
import { describe, expect, test } from "vitest";
import { expectClose, expectDigits } from "./support/expect.js";
import { column, dot, range, sum, toRows, transpose } from "./support/numbers.js";
import { exactFit } from "./support/oracle.js";
import { Random } from "./support/random.js";

test("the expected Wasm build is the one running", () => {
  expect(kernelBuild()).toBe(process.env.GRAMFIT_TEST_BUILD);
});

describe.each(["auto", "qr", "cholesky"])("method %s", (method) => {
  test("three points give −1 + 2.5x, with a residual orthogonal to both columns", () => {
    const [x, y] = [
      [1, 2, 3],
      [2, 3, 7],
    ];
    const line = fit(x, y, { method });
    expectDigits(line.coefficients, [-1, 2.5], 14);
    const residual = Array.from(line.predict(x), (value, j) => y[j] - value);
    expect(Math.abs(sum(residual))).toBeLessThan(1e-14);
    expect(Math.abs(dot(residual, x))).toBeLessThan(1e-14);
    expect(line).toMatchObject({ terms: ["(Intercept)", "x"], rank: 2, observations: 3 });
    expect(line.method).toBe(method === "auto" ? "cholesky" : method);
    expect(line.refined).toBe(method === "auto");
  });

  test("several outputs match the closed form in weighted moments", () => {
    const random = new Random(1);
    const x = random.matrix(500, 2).map(([a, b]) => [a + 3, a + b - 5]);
    const y = transpose(range(3).map(() => random.response(x, 1)));
    const weights = x.map(() => random.uniform(0.1, 4));
    const mean = (values) => dot(values, weights) / sum(weights);
    const means = transpose(x).map(mean);
    const centred = transpose(x).map((values, k) => values.map((value) => value - means[k]));
    const moments = (values) => centred.map((other) => mean(values.map((v, j) => v * other[j])));
    const [[a, b], [, d]] = centred.map(moments);

    const expected = transpose(y).map((values) => {
      const [u, v] = moments(values);
      const slopes = [(d * u - b * v) / (a * d - b * b), (a * v - b * u) / (a * d - b * b)];
      return [mean(values) - dot(slopes, means), ...slopes];
    });
    expectClose(fit(x, y, { weights, method }).coefficients, transpose(expected), 1e-12);
  });

  test("each of several outputs gets what it would get alone", () => {
    const random = new Random(2);
    const x = random.matrix(300, 3);
    const outputs = [1e-150, 1, 1e100].map((unit) =>
      random.response(x, 0.5).map((v) => unit * (v + 2)),
    );
    const joint = fit(x, transpose(outputs), { method });
    outputs.forEach((y, k) => {
      const alone = fit(x, y, { method });
      for (const field of ["coefficients", "standardErrors"]) {
        expectDigits(column(toRows(joint[field], 3), k), alone[field], 12);
      }
      for (const field of ["residualSumOfSquares", "residualStandardDeviation", "rSquared"]) {
        expectDigits(joint[field][k], alone[field], 12);
      }
      expectClose(column(toRows(joint.predict(x), 3), k), alone.predict(x), 1e-13);
      expectClose(joint.covariance().subarray(16 * k, 16 * k + 16), alone.covariance(), 1e-12);
    });
  });
});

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

  test("R² is about zero without a constant", () => {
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

describe("bases", () => {
  const t = range(300).map((j) => j / 50);
  const y = t.map((value) => 2 + 3 * Math.sin(value) - 0.5 * Math.cos(value));

  test("polynomials name their terms, from degree 0 up", () => {
    expect(fit({ t }, y, { basis: polynomial(3) }).terms).toEqual([
      "(Intercept)",
      "t",
      "t^2",
      "t^3",
    ]);
    expectDigits(fit(t, y, { basis: polynomial(0) }).coefficients, sum(y) / 300, 14);
  });

  test("a polynomial of high degree interpolates a smooth function", () => {
    const grid = range(2000).map((j) => Math.cos((Math.PI * j) / 1999));
    const runge = (value) => 1 / (1 + 25 * value * value);
    const curve = fit(grid, grid.map(runge), { basis: polynomial(150) });
    expect(curve.rank).toBe(151);
    expectClose(curve.predict([-0.9, 0.123]), [-0.9, 0.123].map(runge), 1e-11);
  });

  test("custom terms work by row and by tile", () => {
    const names = ["one", "sin", "cos"];
    const byRow = custom([() => 1, ([v]) => Math.sin(v), ([v]) => Math.cos(v)], { names });
    const byTile = custom({
      size: 3,
      evaluate([values], [one, sin, cos]) {
        one.fill(1);
        values.forEach((value, i) => {
          sin[i] += Math.sin(value);
          cos[i] += Math.cos(value);
        });
      },
    });
    const result = fit(t, y, { basis: byRow });
    expect(result.terms).toEqual(names);
    expectDigits(result.coefficients, [2, 3, -0.5], 14);
    expectDigits(result.predict([10]), 2 + 3 * Math.sin(10) - 0.5 * Math.cos(10), 13);
    expect(fit(t, y, { basis: byTile }).coefficients).toEqual(result.coefficients);
  });
});

test("inputs are not changed, and results own their arrays", () => {
  const [x, y, weights] = [
    [1, 2, 3],
    [2, 3, 7],
    [1, 2, 1],
  ].map((values) => Float64Array.from(values));
  const line = fit(x, y, { weights });
  expect([...x, ...y, ...weights]).toEqual([1, 2, 3, 2, 3, 7, 1, 2, 1]);
  const before = [line.coefficients.slice(), line.predict([5]), line.covariance()];
  for (const values of [x, y, weights]) values.fill(9);
  fit(range(5000), range(5000), { basis: polynomial(40) });
  expect(line.coefficients).toEqual(before[0]);
  line.coefficients.fill(0);
  line.standardErrors.fill(0);
  expect([line.predict([5]), line.covariance()]).toEqual(before.slice(1));
});
