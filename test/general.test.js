// Vector bases, metrics and weight blocks.

import fc from "fast-check";
import { affine, blockDesign, custom, fit, linear, perOutput, polynomial, vector } from "gramfit";
import { describe, expect, test } from "vitest";
import { exact, multiply } from "./support/dyadic.js";
import { expectClose, expectDigits, expectPromise, expectResidual } from "./support/expect.js";
import { column, dot, flatMatrix, range, sum, toRows } from "./support/numbers.js";
import { exactSystem, powers } from "./support/oracle.js";
import { Random } from "./support/random.js";

const identity = (q) => range(q).map((a) => range(q).map((b) => Number(a === b)));
const times = (w, G) => G.map((row) => row.map((entry) => multiply(exact(w), exact(entry))));

/** The q × m·q design of a scalar basis with these values, for coefficients in row-major order. */
const repeated = (values, q) =>
  range(q).map((o) => values.flatMap((value) => range(q).map((k) => (k === o ? value : 0))));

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

describe("weightBlocks", () => {
  const random = new Random(2);
  const x = random.vector(40);
  const y = x.map((value) => [1 + value + random.normal(), 2 - value + random.normal()]);
  const blocks = x.map(() => random.semidefinite(2));

  test("may be nested or flat", () => {
    const expected = fit(x, y, { weightBlocks: blocks }).coefficients;
    const rows = blocks.map((block) => block.flat());
    for (const weightBlocks of [
      rows,
      rows.flat(),
      Float64Array.from(rows.flat()),
      flatMatrix(rows),
    ]) {
      expect(fit(x, y, { weightBlocks }).coefficients).toEqual(expected);
    }
  });

  test("need be symmetric only to rounding, in any units", () => {
    const units = [1e-60, 1e60];
    const weightBlocks = blocks.map((block) =>
      block.map((row, a) =>
        row.map((entry, b) => (entry / units[a] / units[b]) * (a < b ? 1 + 1e-15 : 1)),
      ),
    );
    const result = fit(
      x,
      y.map((row) => row.map((value, o) => value * units[o])),
      { weightBlocks },
    );
    const expected = fit(x, y, { weightBlocks: blocks }).coefficients.map(
      (value, at) => value * units[at % 2],
    );
    expectDigits(result.coefficients, expected, 13);
  });

  test.each([NaN, 1e300])(
    "with a zero diagonal entry ignore that output's value of %s",
    (filler) => {
      const seen = (j, o) => (j + o) % 3 > 0;
      const weightBlocks = x.map((_, j) => [
        [Number(seen(j, 0)), 0],
        [0, Number(seen(j, 1))],
      ]);
      const holed = y.map((row, j) => row.map((value, o) => (seen(j, o) ? value : filler)));
      const alone = range(2).map((o) =>
        fit(x, column(y, o), { weights: x.map((_, j) => Number(seen(j, o))) }),
      );
      const design = x.map((t, j) =>
        repeated([1, t], 2).flatMap((row, o) => (seen(j, o) ? row : row.fill(filler))),
      );
      for (const result of [
        fit(x, holed, { weightBlocks }),
        fit(design, holed, { weightBlocks, basis: blockDesign({ outputs: 2 }) }),
      ]) {
        range(2).forEach((o) =>
          expectDigits(column(toRows(result.coefficients, 2), o), alone[o].coefficients, 15),
        );
        expect(result.residualDegreesOfFreedom).toBe(
          sum(column(alone, "residualDegreesOfFreedom")),
        );
      }
    },
  );

  test("that never see one direction leave its unknowns aliased", () => {
    const result = fit(x, y, {
      weightBlocks: x.map(() => [
        [1, -1],
        [-1, 1],
      ]),
    });
    const [intercept, slope] = fit(
      x,
      y.map(([a, b]) => a - b),
    ).coefficients;
    expect(result).toMatchObject({ aliased: [1, 3], residualDegreesOfFreedom: 38 });
    expectDigits(result.coefficients, [intercept, 0, slope, 0], 14);
  });
});

describe("vector bases", () => {
  const t = range(10);

  test("predict each output from its own terms, which carry its name", () => {
    const y = { up: t.map((v) => 1 + v * v), down: t.map((v) => -2 * v) };
    const result = fit({ t }, y, { basis: perOutput([polynomial(2), linear()]) });
    expect(result.terms).toEqual(["up:(Intercept)", "up:t", "up:t^2", "down:t"]);
    expectClose(result.predict({ t: [20, 30] }), [401, -40, 901, -60], 1e-14);
  });

  test("hand their callback a zeroed matrix, and give one covariance", () => {
    const random = new Random(3);
    const evaluate = ([v], out) => {
      out[v % 2] += 1;
      out[3] += v;
    };
    const matrix = (v) => [
      [1 - (v % 2), v % 2],
      [0, v],
    ];
    const y = random.matrix(10, 2);
    const result = fit(t, y, { basis: vector({ outputs: 2, size: 2, evaluate }) });
    const truth = exactSystem(t.map((v, j) => ({ F: matrix(v), y: y[j], W: identity(2) })));
    expectDigits(result.coefficients, truth.coefficients, 15);
    expectClose(result.covariance({ scaled: false }), truth.unscaledCovariance, 1e-14);
    expectDigits(
      result.predict([13]),
      matrix(13).map((row) => dot(row, truth.coefficients)),
      14,
    );
  });
});

describe("projectors I − vvᵀ, whose diagonal is left by cancellation", () => {
  const projector = (v, weight = 1) =>
    v.map((a, i) => v.map((b, j) => weight * (Number(i === j) - a * b)));
  const meet = (points, weightBlocks) =>
    fit(
      points.map(() => []),
      points,
      { weightBlocks },
    );

  test.each([0.1, 1e-4, 1e-8, 3e-9, Math.PI, 0])(
    "have rank 1 in the plane, at an angle of %d",
    (angle) => {
      const directions = [angle, 1, 2].map((a) => [Math.cos(a), Math.sin(a)]);
      const points = [
        [1, 2],
        [3, 1],
        [0, 5],
      ];
      const result = meet(
        points,
        directions.map((v) => projector(v)),
      );
      const normals = directions.map(([c, s]) => [-s, c]);
      const expected = fit(
        normals,
        normals.map((normal, j) => dot(normal, points[j])),
        { basis: linear() },
      );
      for (const field of ["coefficients", "standardErrors", "residualDegreesOfFreedom"])
        expectDigits(result[field], expected[field], 13);
    },
  );

  test.each([2, 3, 4])("are never refused or miscounted in %i dimensions", (q) => {
    const random = new Random(q);
    const directions = range(20_000).map(() => random.orthonormal(1, q)[0]);
    const points = random.matrix(20_000, q);
    expect(
      meet(
        points,
        directions.map((v) => projector(v)),
      ).residualDegreesOfFreedom,
    ).toBe(20_000 * (q - 1) - q);
    expect(
      meet(
        points,
        directions.map((v) => projector(v, 3.7)),
      ).rank,
    ).toBe(q);
  });

  test("do not excuse a block in mixed units that is indefinite", () => {
    for (const small of [1e-4, 1e-8, 1e-12]) {
      expect(() => meet([[1, 2]], [[small, 1.001, 1.001, 1 / small]])).toThrow(
        "positive semidefinite",
      );
    }
  });
});

describe("blocks whose moderate pivots compound", () => {
  const tridiagonal = (diagonal, beside) =>
    diagonal.map((entry, a) =>
      diagonal.map((_, b) => (a === b ? entry : Math.abs(a - b) === 1 ? beside : 0)),
    );

  test.each([
    [4, 25.3],
    [6, 8.3],
    [6, 25.3],
  ])("keep the promise, for q = %i and a ratio of %d", (q, c) => {
    const W = tridiagonal(
      range(q).map((a) => 1.21 + (a ? c * c : 0)),
      1.1 * c,
    );
    const weak = range(q).map((a) => 1e7 * (-1.1 / c) ** a);
    const x = range(4).map((i) =>
      weak.map((value, a) => Math.sin(7 * i + a * a) + (i + 1) * value),
    );
    const y = range(4).map((i) => weak.map((value, a) => Math.cos(i * a) + (4 - i) * value));
    const repeat = (rows) => range(2000).flatMap(() => rows);
    const result = fit(repeat(x), repeat(y), {
      basis: blockDesign({ outputs: q }),
      weightBlocks: repeat(x.map(() => W)),
    });
    const truth = exactSystem(
      x.map((row, i) => ({ F: row.map((value) => [value]), y: y[i], W, copies: 2000 })),
    );
    expectClose(result.coefficients, truth.coefficients, 1e-10);
    // The last block is singular to rounding, so the oracle's degrees of freedom do not apply.
    expectDigits(result.residualSumOfSquares, truth.residualSumOfSquares, 10);
  });

  test("are known for singular", () => {
    const W = tridiagonal([28, ...Array(5).fill(10136), 10108], 532);
    const [x, y] = range(2).map((seed) => new Random(seed).matrix(4, 7));
    expect(
      fit(x, y, { basis: blockDesign({ outputs: 7 }), weightBlocks: x.map(() => W) })
        .residualDegreesOfFreedom,
    ).toBe(4 * 6 - 1);
  });
});

test("of several faults in many rows, the first is reported", () => {
  const random = new Random(1);
  const [x, y] = [random.matrix(9000, 2), random.matrix(9000, 2)];
  const weightBlocks = x.map((_, j) => [j === 5307 ? -1 : 1, 0, 0, 1]);
  x[1975][1] = NaN;
  expect(() => fit(x, y, { basis: blockDesign({ outputs: 2 }), weightBlocks })).toThrow(
    "x[1975][1]",
  );
});
