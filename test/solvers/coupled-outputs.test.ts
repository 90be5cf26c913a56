// Outputs that a vector basis, a metric or weight blocks tie together.

import fc from "fast-check";
import { affine, blockDesign, custom, fit, linear, perOutput, polynomial, vector } from "gramfit";
import { describe, expect, test } from "vitest";
import { identity, repeated } from "../support/blocks.js";
import { exact, multiply } from "../support/dyadic.js";
import { expectDigits, expectPromise, expectResidual } from "../support/expect.js";
import { column, range, sum } from "../support/numbers.js";
import { exactSystem, powers } from "../support/oracle.js";
import { Random } from "../support/random.js";

const times = (w, G) => G.map((row) => row.map((entry) => multiply(exact(w), exact(entry))));

/** Each kind of basis, with a row of x and its matrix F. */
const BASES = {
  blockDesign: (random, q) => ({
    basis: blockDesign({ outputs: q }),
    draw: (F = random.matrix(q, 4)) => ({ row: F.flat(), F }),
  }),
  vector: (random, q) => {
    const matrix = ([t]) => range(q).map((o) => [1, (o + 1) * t, Math.sin(t + o)]);
    return {
      basis: vector({ outputs: q, size: 3, evaluate: (row, out) => out.set(matrix(row).flat()) }),
      draw: (row = [random.uniform(1, 5)]) => ({ row, F: matrix(row) }),
    };
  },
  perOutput: (random, q) => {
    const kinds = [
      [polynomial(2), (t) => powers(t, 2)],
      [affine(), (t) => [1, t]],
      [linear(), (t) => [t]],
      [custom([([t]) => Math.cos(t), () => 3]), (t) => [Math.cos(t), 3]],
    ].slice(0, q);
    return {
      basis: perOutput(column(kinds, 0)),
      draw: (t = random.uniform(100, 110)) => ({
        row: [t],
        F: range(q).map((o) =>
          kinds.flatMap(([, terms], k) => terms(t).map((v) => (k === o ? v : 0))),
        ),
      }),
    };
  },
  scalar: (random, q) => ({
    basis: polynomial(2),
    draw: (t = random.uniform(2000, 2020)) => ({ row: [t], F: repeated(powers(t, 2), q) }),
  }),
};

/** Each way to weigh, with its options and the exact block of each row. */
const WEIGHTINGS = {
  weights(random, n, q) {
    const weights = range(n).map(() => random.uniform(0.1, 9));
    return { options: { weights }, blocks: weights.map((w) => times(w, identity(q))) };
  },
  "weights and a metric"(random, n, q) {
    const weights = range(n).map(() => random.uniform(0.1, 9));
    const metric = random.semidefinite(q);
    return { options: { weights, metric }, blocks: weights.map((w) => times(w, metric)) };
  },
  blocks(random, n, q) {
    const weightBlocks = range(n).map(() => random.semidefinite(q));
    return { options: { weightBlocks }, blocks: weightBlocks };
  },
  "weights and singular blocks"(random, n, q) {
    const ranks = range(n).map((j) => (j < 8 ? q : random.integer(0, q)));
    const weightBlocks = ranks.map((rank) => random.semidefinite(q, rank));
    const weights = range(n).map(() => random.uniform(0.1, 9));
    const blocks = weightBlocks.map((block, j) => times(weights[j], block));
    return { options: { weights, weightBlocks }, blocks, dimensions: sum(ranks) };
  },
};

const PAIRS = Object.keys(BASES)
  .flatMap((basis) => Object.keys(WEIGHTINGS).map((weighting) => [basis, weighting]))
  .filter(([basis, weighting]) => basis !== "scalar" || weighting !== "weights");

test.each(PAIRS)("a %s basis with %s matches the oracle", (kind, weighting) => {
  const shape = {
    q: fc.integer({ min: 1, max: 4 }),
    n: fc.constantFrom(9, 16, 31),
    copies: fc.constantFrom(1, 33, 700),
  };
  fc.assert(
    fc.property(fc.nat(), fc.record(shape), (seed, { q, n, copies }) => {
      const random = new Random(seed);
      const { basis, draw } = BASES[kind](random, q);
      const { options, blocks, dimensions = n * q } = WEIGHTINGS[weighting](random, n, q);
      const rows = range(n).map((j) => ({
        ...draw(),
        y: random.vector(q).map((v) => v + 50),
        W: blocks[j],
        copies,
      }));
      const truth = exactSystem(rows, { dimensions: dimensions * copies });

      const all = (values) => values && range(copies).flatMap(() => values);
      const [x, y] = [all(column(rows, "row")), all(column(rows, "y"))];
      const given = {
        ...options,
        basis,
        weights: all(options.weights),
        weightBlocks: all(options.weightBlocks),
      };
      const result = fit(x, y, given);
      expectPromise(result, truth);
      expectResidual(result.residualStandardDeviation, truth);
      expect(result.residualDegreesOfFreedom).toBe(truth.residualDegreesOfFreedom);
      expectDigits(result.standardErrors, truth.standardErrors, 10);

      for (const method of ["qr", "cholesky"]) {
        const errors = fit(x, y, { ...given, method }).coefficients.map(
          (value, i) => value - truth.coefficients[i],
        );
        const relative = errors.map(
          (error, i) =>
            Math.abs(error) / Math.max(Math.abs(truth.coefficients[i]), truth.standardErrors[i]),
        );
        expect(Math.max(...relative)).toBeLessThan(1e-8);
      }
    }),
    { numRuns: Math.ceil(fc.readConfigureGlobal().numRuns / 5) },
  );
});

describe("a scalar basis", () => {
  const random = new Random(1);
  const x = random.matrix(60, 2);
  const y = x.map(([a, b]) => [a + random.normal(), 1e3 * (b + random.normal()) + 5e3]);
  const metric = [
    [2, 1e-3],
    [1e-3, 3e-6],
  ];
  const separate = fit(x, y);
  const withMetric = fit(x, y, { metric });
  const withBlocks = fit(x, y, { weightBlocks: x.map(() => metric) });

  test("keeps its coefficients under a constant metric, and pools its statistics", () => {
    expect(withMetric.coefficients).toEqual(separate.coefficients);
    expect(withMetric).toMatchObject({ rank: 3, residualDegreesOfFreedom: 114 });
    const squares = (F) =>
      exactSystem(x.map((row, j) => ({ F: repeated(F(row), 2), y: y[j], W: metric })))
        .residualSumOfSquares;
    expectDigits(withMetric.rSquared, 1 - squares((row) => [1, ...row]) / squares(() => [1]), 13);
  });

  test("gets the same from equal blocks, whose rank counts every unknown", () => {
    expect(withBlocks).toMatchObject({ rank: 6, terms: ["(Intercept)", "x1", "x2"] });
    for (const field of ["coefficients", "standardErrors", "residualSumOfSquares", "rSquared"]) {
      expectDigits(withBlocks[field], withMetric[field], 13);
    }
    expectDigits(withBlocks.predict(x), withMetric.predict(x), 12);
    expectDigits(withBlocks.covariance(), withMetric.covariance(), 11);
    expectDigits(
      withBlocks.covariance({ scaled: false }),
      withMetric.covariance({ scaled: false }),
      11,
    );
  });

  test("has 10 digits of the residual under a nearly singular metric", () => {
    const close = [
      [1, 1e-9 - 1],
      [1e-9 - 1, 1],
    ];
    const twins = x
      .map(() => random.normal())
      .map((value) => [value, value + 1e-6 * random.normal()]);
    const truth = exactSystem(
      x.map((row, j) => ({ F: repeated([1, ...row], 2), y: twins[j], W: close })),
    );
    for (const method of ["auto", "qr"]) {
      expectDigits(
        fit(x, twins, { metric: close, method }).residualSumOfSquares,
        truth.residualSumOfSquares,
        10,
      );
    }
  });
});
