import fc from "fast-check";
import {
  Accumulator,
  affine,
  custom,
  diagnose,
  Fit,
  fit,
  intervals,
  linear,
  lstsq,
  NumericalError,
  polynomial,
  summary,
} from "gramfit";
import { fitParallel } from "gramfit/parallel";
import { describe, expect, test } from "vitest";
import { bspline } from "../support/bases.js";
import { divide, exact } from "../support/dyadic.js";
import { expectClose, expectDigits } from "../support/expect.js";
import { FORMS, problemOf, subset } from "../support/forms.js";
import { dot, flatMatrix, norm, range, sum, transpose } from "../support/numbers.js";
import { exactResidual, exactSystem, powers } from "../support/oracle.js";
import { Random } from "../support/random.js";

const unit = (m, k) => range(m).map((i) => Number(i === k));

/** The penalty on all but the first `free` terms, as observations for the oracle. */
const penalty = (m, free, lambda) =>
  range(m)
    .slice(free)
    .map((k) => ({ F: [unit(m, k)], y: [0], W: [[lambda]] }));

const observe = (F, y, weights, copies) =>
  F.map((row, j) => ({ F: [row], y: [y[j]], W: [[weights?.[j] ?? 1]], copies }));

const exactRidge = (F, y, lambda, { free = 1, weights, copies } = {}) =>
  exactSystem([...observe(F, y, weights, copies), ...penalty(F[0].length, free, lambda)])
    .coefficients;

test("the coefficients are exact, whatever the units, the rank and λ", () => {
  fc.assert(
    fc.property(
      fc.nat(),
      fc.integer({ min: 2, max: 20 }),
      fc.integer({ min: -12, max: 12 }),
      fc.boolean(),
      (seed, n, power, intercept) => {
        const random = new Random(seed);
        const scales = range(4).map(() => 10 ** random.uniform(-4, 4));
        const x = random
          .matrix(n, 4)
          .map((row) => [
            ...row.map((value, k) => (value + 30 * k) * scales[k]),
            2 * row[0] * scales[0],
          ]);
        const y = random.vector(n).map((value) => value + 5);
        const [weights, ridge] = [y.map(() => random.uniform(0.1, 9)), 1.7 * 10 ** power];
        const result = fit(x, y, { basis: intercept ? affine() : linear(), weights, ridge });
        const F = intercept ? x.map((row) => [1, ...row]) : x;
        expectDigits(
          result.coefficients,
          exactRidge(F, y, ridge, { free: Number(intercept), weights }),
          14,
        );
        expect(result).toMatchObject({ ridge, aliased: [] });
      },
    ),
  );
});

test.each([
  [0, 1],
  [1990, 1],
  [1.7e12, 864e5],
  [0, 1e-4],
])("raw powers of x from %d in steps of %d are penalised as reported", (origin, step) => {
  const x = range(25).map((j) => origin + j * step);
  const y = range(25).map(Math.sqrt);
  expectDigits(
    fit(x, y, { basis: polynomial(4), ridge: 0.3 }).coefficients,
    exactRidge(
      x.map((value) => powers(value, 4)),
      y,
      0.3,
    ),
    14,
  );
});

test("a penalty beyond double precision is refused", () => {
  const x = range(40).map((j) => 1.7e12 + 1000 * j);
  expect(() => fit(x, range(40), { basis: polynomial(9), ridge: 1 })).toThrow(NumericalError);
  expect(() => fit([1e-200, 2e-200], [1, 2], { ridge: 1 })).toThrow("Centre and scale x");
});

test("a constant column is not penalised, and splines shrink to their mean", () => {
  const x = range(30).map((j) => j / 10);
  const y = x.map((value) => 50 + Math.sin(3 * value));
  const F = x.map((value) => [3, value]);
  expectDigits(lstsq(F, y, { ridge: 2 }).coefficients, exactRidge(F, y, 2), 15);

  const { basis, terms } = bspline(3, [1, 2, 4], [0, 5]);
  const deviations = range(7).map((k) => ({
    F: [unit(7, k).map((one) => 7 * one - 1)],
    y: [0],
    W: [[divide(exact(2), exact(49))]],
  }));
  const truth = exactSystem([
    ...observe(
      x.map((value) => terms([value])),
      y,
    ),
    ...deviations,
  ]);
  expectDigits(fit(x, y, { basis, ridge: 2 }).coefficients, truth.coefficients, 15);
});

test.each(FORMS)("%s has the exact solution, streamed too", (form) => {
  const problem = problemOf(form, new Random(2), 15);
  const { x, y, model, weighting, observations } = problem;
  const m = observations[0].F[0].length;
  const truth = exactSystem([
    ...observations,
    ...penalty(m, form === "a vector basis" ? 0 : m / 3, 4),
  ]);
  expectDigits(
    fit(...subset(problem, () => true, { ridge: 4 })).coefficients,
    truth.coefficients,
    12,
  );
  const bytes = new Accumulator({ ...model, ridge: 4 }).add(x, y, weighting).serialize();
  expectDigits(Accumulator.deserialize(bytes).solve().coefficients, truth.coefficients, 11);
});

test.each(["auto", "qr", "cholesky"])(
  "many rows with dependent columns or none, by method %s and in workers",
  async (method) => {
    for (const dependent of [false, true]) {
      const random = new Random(3);
      const rows = random.matrix(31, 3).map(([a, b, c]) => [a + 20, b, dependent ? 2 * b : c]);
      const y = random.response(rows, 0.01);
      const repeat = (values) => range(1000).flatMap(() => values);
      const data = [flatMatrix(repeat(rows)), repeat(y), { ridge: 50, method }];
      const F = rows.map((row) => [1, ...row]);
      const expected = exactRidge(F, y, 50, { copies: 1000 });
      for (const result of [fit(...data), await fitParallel(...data)]) {
        expectClose(result.coefficients, expected, 1e-10);
        expectDigits(
          result.residualSumOfSquares,
          1000 * norm(exactResidual(F, expected, y)) ** 2,
          10,
        );
      }
    }
  },
);

describe("the statistics of a ridge fit", () => {
  const random = new Random(5);
  const n = 18;
  const x = random.conditioned(n, 4, 30);
  const y = random.response(x, 0.5).map((value) => value + 3);
  const result = fit(x, y, { ridge: 1.5 });
  // The coefficients are linear in y, so fits to unit vectors give the whole map.
  const units = range(n).map((j) => fit(x, unit(n, j), { ridge: 1.5 }));
  const hat = units.map((other, j) => other.predict([x[j]])[0]);

  test("describe the penalised fit", () => {
    const squares = norm(Array.from(result.predict(x), (value, j) => y[j] - value)) ** 2;
    const s = Math.sqrt(squares / (n - sum(hat)));
    expectDigits(
      [
        result.effectiveDegreesOfFreedom,
        result.residualSumOfSquares,
        result.residualStandardDeviation,
      ],
      [sum(hat), squares, s],
      13,
    );
    expectDigits(result.rSquared, 1 - squares / (dot(y, y) - sum(y) ** 2 / n), 13);
    expectDigits(
      result.standardErrors,
      transpose(units.map(({ coefficients }) => [...coefficients])).map((row) => s * norm(row)),
      13,
    );
  });

  test("include the leverage and press of the same λ", () => {
    const { leverage, press } = diagnose(Fit.fromJSON(JSON.stringify(result)), x, y);
    const errors = range(n).map(
      (j) => y[j] - fit(x.toSpliced(j, 1), y.toSpliced(j, 1), { ridge: 1.5 }).predict([x[j]])[0],
    );
    expectDigits(leverage, hat, 13);
    expectDigits(press, dot(errors, errors), 13);
  });

  test("offer no test or bound that the bias makes invalid", () => {
    const table = summary(result);
    const { confidenceLower, predictionUpper } = intervals(result, x);
    expect(
      [
        ...table.pValues,
        ...table.confidenceUpper,
        table.fPValue,
        ...confidenceLower,
        ...predictionUpper,
      ].every(Number.isNaN),
    ).toBe(true);
    expect(String(table)).toContain("Ridge λ 1.500");
    expect(String(table)).not.toContain("Pr(>|t|)");
  });
});

describe("gcv", () => {
  const score = ({ observations, residualSumOfSquares, residualDegreesOfFreedom }) =>
    (observations * residualSumOfSquares) / residualDegreesOfFreedom ** 2;
  const random = new Random(6);
  const t = range(80).map((j) => j / 20);
  const wave = t.map((value) => Math.sin(2 * value) + 0.3 * random.normal());
  const [tall, wide, long] = [
    random.conditioned(40, 10, 1e4),
    random.matrix(15, 30),
    random.matrix(9000, 3),
  ];

  test.each([
    [
      "collinear columns",
      tall,
      random.response(tall, 0.3),
      { weights: tall.map(() => random.uniform(1, 1e20)) },
    ],
    [
      "columns in very different units",
      tall.map((row) => row.map((value, k) => value * 30 ** k)),
      random.response(tall, 0.3),
      {},
    ],
    ["more terms than rows", wide, wide.map(([a]) => a + 2 * random.normal()), { basis: linear() }],
    ["many rows", long, random.response(long, 0.1), {}],
    ["raw powers", t, wave, { basis: polynomial(9) }],
    [
      "splines",
      t,
      wave,
      {
        basis: bspline(
          3,
          range(15).map((k) => (k + 1) / 4),
          [0, 4],
        ).basis,
      },
    ],
  ])("finds the lowest score for %s", (_, x, y, options) => {
    const best = fit(x, y, { ...options, ridge: "gcv" });
    expect(best.coefficients).toEqual(fit(x, y, { ...options, ridge: best.ridge }).coefficients);
    for (const factor of [0.99, 1.01, ...range(25).map((k) => 10 ** (k - 5.5))]) {
      expect(score(best)).toBeLessThanOrEqual(
        score(fit(x, y, { ...options, ridge: best.ridge * factor })) * (1 + 1e-7),
      );
    }
  });

  test("reads the data no more often than a given λ does", () => {
    let calls = 0;
    const basis = custom([() => 1, ([a]) => (calls++, a), ([, b]) => b]);
    const y = long.map(([a, b, c]) => a + b + c);
    const { ridge } = fit(long, y, { basis, ridge: "gcv" });
    const searching = calls;
    fit(long, y, { basis, ridge });
    expect(calls).toBe(2 * searching);
    expectDigits(new Accumulator({ basis, ridge: "gcv" }).add(long, y).solve().ridge, ridge, 2);
  });

  test("does not shrink an exact fit", () => {
    expect(fit([1, 2, 3, 4], [2, 4, 6, 8], { ridge: "gcv" })).toMatchObject({
      ridge: 0,
      residualSumOfSquares: 0,
    });
  });

  test("has nothing to choose for a constant alone", () => {
    expect(fit([[], []], [1, 3], { ridge: "gcv" })).toMatchObject({
      ridge: 0,
      effectiveDegreesOfFreedom: 1,
    });
  });
});

test.each([-1, NaN, Infinity, "auto", null])("ridge: %s is refused", (ridge) => {
  expect(() => fit([1, 2], [1, 2], { ridge })).toThrow(
    'ridge must be a finite number of at least 0, or "gcv"',
  );
});
