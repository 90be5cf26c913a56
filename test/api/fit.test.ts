import { fit, polynomial } from "gramfit";
import { describe, expect, test } from "vitest";
import { expectClose, expectDigits } from "../support/expect.js";
import { column, dot, range, sum, toRows, transpose } from "../support/numbers.js";
import { Random } from "../support/random.js";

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
