import {
  Accumulator,
  blockDesign,
  diagnose,
  Fit,
  fit,
  intervals,
  linear,
  polynomial,
  summary,
} from "gramfit";
import { describe, expect, test } from "vitest";
import { expectClose, expectDigits } from "../support/expect.js";
import { FORMS, problemOf, squaresOf, subset } from "../support/forms.js";
import { dot, norm, range, sum, toRows, transpose } from "../support/numbers.js";
import { exactSystem } from "../support/oracle.js";
import { Random } from "../support/random.js";

const apply = (matrix, vector) => matrix.map((row) => dot(row, vector));
const flat = (statistic) =>
  [statistic].flatMap((value) => (typeof value === "number" ? value : [...value]));

describe.each(FORMS)("%s", (form) => {
  const n = 23;
  const problem = problemOf(form, new Random(4), n);
  const { x, y, weighting, observations, pooled } = problem;
  const result = fit(...subset(problem, () => true));
  const found = diagnose(result, x, y, weighting);
  const without = range(n).map((j) => fit(...subset(problem, (i) => i !== j)));
  const moves = without.map(({ coefficients }) =>
    Array.from(coefficients, (value, k) => value - result.coefficients[k]),
  );
  const C = toRows(exactSystem(observations).unscaledCovariance, result.coefficients.length);
  const q = observations[0].y.length;
  const variances = flat(result.residualStandardDeviation).map((s) => s * s);

  test("press and HC3 are those of refits without each row", () => {
    const squares = without.map((other, j) => squaresOf(problem, j, other.predict([x[j]])));
    expectDigits(found.press, transpose(squares).map(sum), 11);
    expectDigits(found.hc3StandardErrors, transpose(moves).map(norm), 10);
  });

  test("Cook's distance is how far those refits move", () => {
    const parameters = result.coefficients.length / variances.length;
    const expected = moves.map((move) => {
      const shifts = observations.map(({ F, y }, j) =>
        squaresOf(
          problem,
          j,
          apply(F, move).map((shift, o) => y[o] + shift),
        ),
      );
      return transpose(shifts).map((own, k) => sum(own) / (parameters * variances[k]));
    });
    expectDigits(found.cooksDistance, expected, 8);
  });

  test("leverage is the trace of F C Fᵀ W", () => {
    const traces = observations.map(({ F, W }) =>
      sum(F.map((row, a) => dot(W[a], apply(F, apply(C, row))))),
    );
    expectDigits(
      found.leverage,
      traces.map((trace) => (trace * result.rank) / C.length),
      11,
    );
    expectDigits(sum(found.leverage), result.rank, 13);
  });

  test("residuals and their covariance match their definitions", () => {
    expect(found.fitted).toEqual(result.predict(x));
    const r = transpose(
      toRows(
        y.flat().map((value, at) => value - found.fitted[at]),
        q,
      ),
    );
    expectClose(found.residuals, transpose(r), 1e-15);
    const products = r.map((a) =>
      r.map((b) =>
        dot(
          a.map((value, j) => value * weighting.weights[j]),
          b,
        ),
      ),
    );
    expectDigits(
      found.residualCovariance,
      products.flat().map((product) => product / (n - C.length / q)),
      13,
    );
  });

  test("the standard errors of predictions are those of F·β", () => {
    const expected = observations.map(({ F }) =>
      F.map((row, o) => Math.sqrt(variances[pooled ? 0 : o] * dot(row, apply(C, row)))),
    );
    const bands = intervals(result, x, { weights: weighting.weights });
    expectDigits(bands.standardErrors, expected, 11);
    expect(intervals(result, x).predictionLower).toBeUndefined();
    if (form === "blocks") return expect(bands.predictionLower).toBeUndefined();

    const [[a, b], [, d]] =
      q === 1
        ? [
            [observations[0].W[0][0], 0],
            [0, 1],
          ]
        : observations[0].W;
    const widening =
      (bands.predictionUpper[0] - bands.fit[0]) / (bands.confidenceUpper[0] - bands.fit[0]);
    expectDigits(
      widening,
      Math.sqrt(1 + (variances[0] * d) / (a * d - b * b) / expected[0][0] ** 2),
      11,
    );
  });

  test("AIC comes from the normal likelihood", () => {
    const size = pooled ? n * q : n;
    const logDeterminant = sum(
      observations.map(({ W }) => Math.log(pooled ? W[0][0] * W[1][1] - W[0][1] ** 2 : W[0][0])),
    );
    const parameters = result.coefficients.length / variances.length + 1;
    const expected = flat(result.residualSumOfSquares).map(
      (squares) =>
        size * (Math.log((2 * Math.PI * squares) / size) + 1) - logDeterminant + 2 * parameters,
    );
    expectDigits(summary(result).aic, expected, 12);
  });

  test("a streamed or stored fit gives the same answers", () => {
    const streamed = Accumulator.deserialize(
      new Accumulator(problem.model).add(x, y, weighting).serialize(),
    ).solve();
    for (const other of [streamed, Fit.fromJSON(JSON.stringify(result))]) {
      for (const field of ["pValues", "bic", "fStatistic"])
        expectDigits(summary(other)[field], flat(summary(result)[field]), 10);
      expectDigits(diagnose(other, x, y, weighting).leverage, found.leverage, 12);
    }
  });
});

describe("diagnose", () => {
  const x = [1, 2, 3, 4, 5, 6, NaN];
  const y = [1, 3, null, 4, 100, 5, 1];
  const weights = [1, 2, 1, 1, 0, 3, 0];
  const result = fit(x, y, { weights, missing: "omit" });

  test("aligns its rows with the input", () => {
    const { fitted, residuals, leverage, cooksDistance } = diagnose(result, x, y, { weights });
    expect([fitted[2], residuals[2], leverage[2], cooksDistance[2]]).toEqual([NaN, NaN, NaN, NaN]);
    const [atFive] = result.predict([5]);
    expect([fitted[4], residuals[4], leverage[4], cooksDistance[4]]).toEqual([
      atFive,
      100 - atFive,
      0,
      0,
    ]);
    expect([fitted[6], leverage[6]]).toEqual([NaN, 0]);
  });

  test("refuses other rows or weights than were fitted", () => {
    const plain = fit([1, 2, 3], [2, 3, 7], { weights: [0.5, 1, 1.5] });
    for (const args of [
      [result, x, y],
      [result, x.slice(1), y.slice(1), { weights: weights.slice(1) }],
      [plain, [1, 2, 3], [2, 3, 7]],
    ]) {
      expect(() => diagnose(...args)).toThrow("needs the rows and the weights");
    }
    expect(() => diagnose({ ...result }, x, y)).toThrow("expected a Fit");
  });

  test("gives NaN for what a row of leverage 1 leaves undetermined", () => {
    const data = [
      [0, 0, 0, 0.3],
      [1, 2, 4, 9],
    ];
    const { press, leverage, cooksDistance, hc3StandardErrors } = diagnose(fit(...data), ...data);
    expectDigits(leverage, [1 / 3, 1 / 3, 1 / 3, 1], 14);
    expect([press, cooksDistance[3], ...hc3StandardErrors]).toEqual([NaN, NaN, NaN, NaN]);
    expect(cooksDistance[0]).toBeGreaterThan(0);
  });

  test("passes over outputs that a block does not observe", () => {
    const F = range(6).map((j) => [1, 0, 0, 1].map((one, k) => (j === 0 && k > 1 ? NaN : one)));
    const pairs = [
      [1, NaN],
      [2, 5],
      [3, 7],
      [4, 6],
      [5, 9],
      [6, 8],
    ];
    const weightBlocks = pairs.map(([, v]) => [1, 0, 0, Number(v > 0)]);
    const model = fit(F, pairs, { basis: blockDesign({ outputs: 2 }), weightBlocks });
    const { residuals, residualCovariance, leverage } = diagnose(model, F, pairs, { weightBlocks });
    expect([residuals[0], residuals[1]]).toEqual([-2.5, NaN]);
    expectDigits(
      [residualCovariance[0], residualCovariance[3], leverage[0]],
      [3.5, 2.5, 1 / 6],
      14,
    );
  });
});

test("statistics do not depend on where x lies or on the units of y", () => {
  const random = new Random(1);
  const [t, y] = [range(3000), random.vector(3000)];
  const [far, huge] = [t.map((j) => 1.7e12 + 1000 * j), y.map((value) => value * 2 ** 600)];
  const [a, b] = [fit(t, y, { basis: polynomial(5) }), fit(far, huge, { basis: polynomial(5) })];
  expectDigits(diagnose(b, far, huge).cooksDistance, diagnose(a, t, y).cooksDistance, 8);
  expectDigits(
    intervals(b, far).predictionUpper.map((value) => value / 2 ** 600),
    intervals(a, t).predictionUpper,
    12,
  );
  expectDigits(summary(b).aic, summary(a).aic + 3000 * 1200 * Math.LN2, 12);
});

test("a column that was constant need not be so in new rows", () => {
  const F = range(9).map((j) => [2, 50 + j * j]);
  const result = fit(F, range(9), { basis: linear() });
  const row = [-3, 7];
  const { fit: values, standardErrors } = intervals(result, [row]);
  expectDigits(values, dot(row, [...result.coefficients]), 13);
  expectDigits(standardErrors, Math.sqrt(dot(row, apply(toRows(result.covariance(), 2), row))), 13);
});
