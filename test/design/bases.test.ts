import fc from "fast-check";
import {
  Accumulator,
  affine,
  bspline,
  categorical,
  chebyshev,
  concat,
  custom,
  Fit,
  fit,
  fourier,
  legendre,
  linear,
  on,
  orthogonal,
  perOutput,
  polynomial,
  tensor,
} from "gramfit";
import { fitParallel } from "gramfit/parallel";
import { describe, expect, test } from "vitest";
import { bspline as defineSpline, DEFINED, mixedRows } from "../support/bases.js";
import { expectClose, expectDigits, expectPromise, expectResidual } from "../support/expect.js";
import { column, dot, range } from "../support/numbers.js";
import { exactFit } from "../support/oracle.js";
import { Random } from "../support/random.js";
import { batchesOf, expectSameFit } from "../support/streams.js";

function problem(seed, n) {
  const random = new Random(seed);
  const x = mixedRows(random, n);
  return {
    x,
    y: x.map(([t, a, , b]) => Math.sin(t / 1e8) + a * b + random.normal()),
    weights: x.map(() => random.uniform(0.1, 9)),
  };
}

describe.each(Object.entries(DEFINED))("%s", (_, { basis, terms }) => {
  test("gives the exact fit to its definition", () => {
    fc.assert(
      fc.property(fc.nat(), fc.integer({ min: 40, max: 47 }), (seed, n) => {
        const { x, y, weights } = problem(seed, n);
        const truth = exactFit(x.map(terms), y, { weights });
        const result = fit(x, y, { basis, weights });
        expectPromise(result, truth);
        expectResidual(result.residualStandardDeviation, truth);
        expectDigits(
          result.standardErrors,
          truth.standardErrors,
          14 - Math.log10(result.conditionNumber),
        );
        const squares = Array.from(result.predict(x), (value, j) => (y[j] - value) ** 2);
        expectDigits(
          dot(weights, squares),
          truth.residualSumOfSquares,
          14 - Math.log10(result.conditionNumber),
        );
      }),
      { numRuns: Math.ceil(fc.readConfigureGlobal().numRuns / 20) },
    );
  });

  test("gives the same fit unrefined, in batches, in workers and from storage", async () => {
    const data = problem(1, 9000);
    const { x, y, weights } = data;
    const result = fit(x, y, { basis, weights });
    const tolerance = Math.max(1e-10, 1e-14 * result.conditionNumber);
    expectSameFit(result, data, { basis }, tolerance);
    expectSameFit(await fitParallel(x, y, { basis, weights }), data, { basis }, tolerance);
    const parts = batchesOf(data, () => 700).map(({ x, y, weights }) =>
      Accumulator.deserialize(new Accumulator({ basis }).add(x, y, { weights }).serialize()),
    );
    expectSameFit(parts.reduce((all, part) => all.merge(part)).solve(), data, { basis }, tolerance);
    expect(Fit.fromJSON(JSON.stringify(result)).predict(x)).toEqual(result.predict(x));
  });
});

test("terms have readable names", () => {
  const x = { t: range(30), kind: range(30).map((j) => "abc"[j % 3]), u: range(30).map(Math.sin) };
  const namesOf = (basis) => fit(x, x.u, { basis }).terms.join(" | ");
  const kind = on("kind", categorical({ levels: ["a", "b", "c"] }));
  expect(namesOf(on(["t", "u"], polynomial(2)))).toBe("(Intercept) | t | u | t^2 | t*u | u^2");
  expect(namesOf(on("t", concat(legendre(1), fourier({ period: 12, harmonics: 1 }))))).toBe(
    "(Intercept) | P1(t) | cos(2π t/12) | sin(2π t/12)",
  );
  expect(namesOf(tensor(kind, on("u", affine())))).toBe(
    "(Intercept) | u | kind=b | kind=b*u | kind=c | kind=c*u",
  );
  expect(namesOf(on("t", bspline({ degree: 1, knots: 1 })))).toBe("B0(t) | B1(t) | B2(t)");
  expect(namesOf(concat(kind, on("t", bspline({ degree: 1, knots: 1 }))))).toBe(
    "(Intercept) | kind=b | kind=c | B1(t) | B2(t)",
  );
});

test("terms that would share a name are numbered", () => {
  const x = {
    t: range(30),
    "(Intercept)": range(30).map(Math.sin),
    "t.1": range(30).map(Math.cos),
  };
  const namesOf = (basis) => fit(x, x.t, { basis }).terms.join(" | ");
  const [sine, cosine] = [Math.sin, Math.cos].map((f) => custom([([t]) => f(t)]));
  const t = on("t", linear());
  expect(namesOf(concat(sine, cosine, sine))).toBe("f1 | f1.1 | f1.2");
  expect(namesOf(concat(t, t, on("t.1", linear())))).toBe("t | t.2 | t.1");
  expect(namesOf(on("t", tensor(affine(), affine())))).toBe("(Intercept) | t | t.1 | t*t");
  expect(namesOf(affine())).toBe("(Intercept) | t | (Intercept).1 | t.1");
  expect(namesOf(concat(on(1, linear()), on("t", affine())))).toBe(
    "(Intercept).1 | (Intercept) | t",
  );
});

describe("a basis that learns from the data", () => {
  const random = new Random(2);
  const x = range(20_000).map(() => Math.exp(random.normal()));
  const y = x.map((value) => Math.log(value) + random.normal());
  const domain = [Math.min(...x), Math.max(...x)];

  test.each([chebyshev, legendre])(
    "the domain of %o is the range of all rows with weight, however they arrive",
    async (family) => {
      const data = { x: [...x, 1e6], y: [...y, 0], weights: [...x.map(() => 1), 0] };
      const accumulator = new Accumulator({ basis: family(4) });
      for (const { x, y, weights } of batchesOf(data, () => 999))
        accumulator.add(x, y, { weights });
      const options = { basis: family(4), weights: data.weights };
      for (const result of [
        fit(data.x, data.y, options),
        await fitParallel(data.x, data.y, options),
        accumulator.solve(),
      ]) {
        expect(result.learned).toEqual([{ predictor: "x", domain }]);
        expectSameFit(result, data, { basis: family(4, { domain }) }, 1e-10);
      }
    },
  );

  test("puts a count of knots at quantiles, and keeps them for predict", async () => {
    const squares = range(11).map((j) => j * j);
    expect(fit(squares, range(11), { basis: bspline({ knots: 3 }) }).learned).toEqual([
      { predictor: "x", domain: [0, 100], knots: [6.5, 25, 56.5] },
    ]);
    const basis = bspline({ knots: 5 });
    const result = fit(x, y, { basis });
    const [{ knots }] = result.learned;
    for (const other of [
      fit(x, y, { basis: bspline({ knots, domain }) }),
      await fitParallel(x, y, { basis }),
      Fit.fromJSON(result.toJSON()),
    ]) {
      expectClose(other.predict([0.5, 2]), result.predict([0.5, 2]), 1e-11);
    }
  });

  test("replaces quantiles on the boundary with knots among the distinct values", () => {
    const zeros = range(50).map((j) => Math.max(0, j - 30));
    expectDigits(
      fit(zeros, range(50), { basis: bspline({ knots: 4 }) }).learned[0].knots,
      [4, 8, 11, 15],
      14,
    );
  });

  test("keeps rows without weight from crowding the others out of the quantiles", () => {
    const all = Float64Array.from(range(400_000));
    const weights = all.map((j) => Number(j % 20_000 === 7));
    const basis = bspline({ knots: 3 });
    const few = all.filter((_, j) => weights[j]);
    expect(fit(all, all, { basis, weights }).learned).toEqual(fit(few, few, { basis }).learned);
  });

  test("takes the quantiles of many rows from a sample", () => {
    const sorted = Float64Array.from(range(500_000), (j) => j / 500_000);
    expectClose(
      fit(sorted, sorted, { basis: bspline({ knots: 3 }) }).learned[0].knots,
      [0.25, 0.5, 0.75],
      1e-3,
    );
  });

  test.each([{ knots: 3, domain }, { knots: [1] }])(
    "bspline(%j) cannot stream, and says what to pass",
    (options) => {
      expect(() =>
        new Accumulator({ basis: concat(affine(), bspline(options)) }).add(x, y),
      ).toThrow("Pass { knots: [k₁, k₂ …], domain: [low, high] }");
    },
  );
});

describe("orthogonal", () => {
  const { x: rows, y, weights } = problem(3, 300);
  const x = column(rows, 0);
  const result = fit(x, y, { basis: orthogonal(6), weights });

  test("is orthonormal under the weights, and spans the polynomials", () => {
    expectClose(
      result.covariance({ scaled: false }),
      range(49).map((at) => Number(at % 8 === 0)),
      1e-14,
    );
    expectDigits(
      result.coefficients[0],
      dot(weights, y) /
        Math.sqrt(
          dot(
            weights,
            y.map(() => 1),
          ),
        ),
      13,
    );
    expectClose(
      result.predict([1.6e12]),
      fit(x, y, { basis: polynomial(6), weights }).predict([1.6e12]),
      1e-12,
    );
    expect(fit(x, x, { basis: orthogonal(1) }).coefficients[1]).toBeGreaterThan(0);
  });

  test("keeps its coefficients as the degree rises, in batches, and in storage", () => {
    expectClose(
      fit(x, y, { basis: orthogonal(12), weights }).coefficients.slice(0, 7),
      result.coefficients,
      1e-13,
    );
    const accumulator = new Accumulator({ basis: orthogonal(6) });
    for (const batch of batchesOf({ x, y, weights }, () => 7))
      accumulator.add(batch.x, batch.y, { weights: batch.weights });
    expectClose(accumulator.solve().coefficients, result.coefficients, 1e-12);
    expect(Fit.fromJSON(JSON.stringify(result)).covariance()).toEqual(result.covariance());
  });

  test("is the same polynomials among other terms", () => {
    const target = x.map((t) => (t - x[0]) ** 2);
    const p2 = fit(x, target, { basis: orthogonal(2), weights });
    const among = (basis) => fit(rows, target, { basis, weights }).coefficients;
    expectDigits(
      among(concat(on(3, affine()), on(0, orthogonal(2)))).slice(2),
      p2.coefficients.slice(1),
      11,
    );
    expectDigits(
      among(tensor(on(3, affine()), on(0, orthogonal(2)))).slice(0, 3),
      p2.coefficients,
      11,
    );
  });

  test("drops the degrees that too few distinct values cannot support", () => {
    expect(fit([1, 2, 1, 2], [1, 2, 3, 5], { basis: orthogonal(3) }).aliased).toEqual([2, 3]);
  });
});

describe("terms that the data cannot support are dropped", () => {
  test.each([
    [12, (j) => j],
    [1, (j) => 1990 + j / 12],
    [36e5, (j) => 1.7e12 + 3e5 * j],
  ])("for the sixth sine of twelve samples in a period of %d", (period, xOf) => {
    const y = new Random(1).vector(9000);
    const result = fit(range(9000).map(xOf), y, { basis: fourier({ period, harmonics: 7 }) });
    expect(result.aliased).toEqual([12, 13, 14]);
  });

  test.each([
    [
      [0, 2.5],
      [0, 1, 2, 3],
    ],
    [
      [1.2, 4],
      [1, 2, 3, 4],
    ],
    [
      [0, 1, 3, 4],
      [0, 1, 3, 4],
    ],
  ])("for splines with no data under them, with x in %j", (ends, live) => {
    const x = range(ends.length / 2).flatMap((k) =>
      range(9).map((j) => ends[2 * k] + ((ends[2 * k + 1] - ends[2 * k]) * j) / 8),
    );
    const y = x.map((value) => 100 + Math.cos(value));
    const { basis, terms } = defineSpline(1, [1, 2, 3], [0, 4]);
    const truth = exactFit(
      x.map((value) => live.map((k) => terms([value])[k])),
      y,
    );
    for (const result of [fit(x, y, { basis }), new Accumulator({ basis }).add(x, y).solve()]) {
      expect(result.aliased).toEqual(range(5).filter((k) => !live.includes(k)));
      expectDigits(
        result.coefficients,
        range(5).map((k) => truth.coefficients[live.indexOf(k)] ?? 0),
        13,
      );
    }
  });

  test("for a level that never occurs", () => {
    const result = fit(["a", "c", "a"], [1, 5, 3], {
      basis: categorical({ levels: ["a", "b", "c"] }),
    });
    expect([result.aliased, [...result.coefficients]]).toEqual([[1], [2, 0, 3]]);
  });
});

const pair = [
  [1, 2],
  [3, 5],
];

test.each([
  [
    "fourier() needs x to have 1 column, got 2. Pick one with on(",
    () => fit(pair, [1, 2], { basis: fourier({ period: 1, harmonics: 1 }) }),
  ],
  ['on() finds no column "b" among "a"', () => fit({ a: [1] }, [1], { basis: on("b", affine()) })],
  ["on() needs columns as names or zero-based positions, got -1", () => on(-1, affine())],
  ["period must be a finite number above 0, got 0", () => fourier({ period: 0, harmonics: 1 })],
  ["domain must be [low, high] with low < high, got [2, 1]", () => legendre(2, { domain: [2, 1] })],
  ["knots[1] must be a finite number, got NaN", () => bspline({ knots: [1, NaN] })],
  ["knots must lie within the domain [0, 1], got 2", () => bspline({ knots: [2], domain: [0, 1] })],
  ['levels must differ, but "a" is there twice', () => categorical({ levels: ["a", "a"] })],
  ["concat()'s basis 1 must be a scalar basis", () => concat(affine(), perOutput([affine()]))],
  ["the model has 5,151 terms", () => fit(pair, [1, 2], { basis: polynomial(100) })],
  [
    "the model has 10,201 terms",
    () => fit([1], [1], { basis: tensor(legendre(100), legendre(100)) }),
  ],
  [
    "only with a basis that has a constant",
    () => fit([1, 2], [1, 2], { basis: tensor(linear(), orthogonal(1)) }),
  ],
  [
    "x[1] must be an array of 2 numbers",
    () => fit([[1, 2], [3]], [1, 2], { basis: on(0, affine()) }),
  ],
])("misuse of a basis is refused: %s", (message, call) => expect(call).toThrow(message));
