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
import { bspline as defineSpline, DEFINED, mixedRows } from "./support/bases.js";
import { expectClose, expectDigits, expectPromise, expectResidual } from "./support/expect.js";
import { column, dot, range, transpose } from "./support/numbers.js";
import { exactFit } from "./support/oracle.js";
import { Random } from "./support/random.js";
import { batchesOf, expectSameFit } from "./support/streams.js";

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

  test("works unrefined, in batches, in workers and from storage", async () => {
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

describe("knots chosen by count on tied data", () => {
  const x = [0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 5];
  const y = [1, 2, 1, 3, 2, 1, 4, 4, 5, 7, 6, 9];
  const basis = bspline({ knots: 3 });
  const between = [-1, 0.3, 2.5, 6];

  test("are fewer where the values cannot support them, and the spare terms are dropped", async () => {
    const expected = fit(x, y, { basis: bspline({ knots: [2, 3] }) }).predict(between);
    const result = fit(x, y, { basis });
    expect(result).toMatchObject({ rank: 6, aliased: [0], learned: [{ knots: [2, 3] }] });
    expectDigits(
      result.coefficients.slice(1),
      fit(x, y, { basis: bspline({ knots: 2 }) }).coefficients,
      13,
    );
    for (const other of [
      result,
      Fit.fromJSON(result.toJSON()),
      await fitParallel(x, y, { basis }),
      fit(x, y, { basis: concat(polynomial(0), basis) }),
      fit([...x, 0.5], [...y, 99], { basis, weights: [...x.map(() => 1), 0] }),
    ]) {
      expectClose(other.predict(between), expected, 1e-12);
    }
  });

  test("take values that differ by rounding for ties", () => {
    const shifted = x.map((value, j) => (j < 3 ? 0.1 + 0.2 : value + 0.3));
    expectDigits(fit(shifted, y, { basis }).learned[0].knots, [2.3, 3.3], 14);
  });

  test("are all kept under a penalty", () => {
    expect(fit(x, y, { basis, ridge: 0.1 }).learned[0].knots).toEqual([1.25, 2.5, 3.75]);
  });

  test("stay at R's quantiles where the data support those", () => {
    const tied = [...range(20), 3, 3, 3, 3, 3];
    expect(fit(tied, tied, { basis }).learned[0].knots).toEqual([3, 7, 13]);
  });

  test("are distinct, inside and supported, and magnify nothing between the points", () => {
    const shape = {
      degree: fc.integer({ min: 0, max: 3 }),
      knots: fc.integer({ min: 1, max: 40 }),
      repeats: fc.array(fc.constantFrom(1, 1, 1, 2, 3, 40), {
        minLength: 4,
        maxLength: 50,
        size: "max",
      }),
    };
    fc.assert(
      fc.property(fc.record(shape), ({ degree, knots, repeats }) => {
        const tied = [0, ...repeats.flatMap((times, site) => Array(times).fill(site))];
        const last = repeats.length - 1;
        const signs = tied.map((site) => (-1) ** site);
        // Each site weighs the same, so that only the knots can be to blame.
        const weights = tied.map((site) => 1 / repeats[site]);
        const result = fit(tied, signs, { basis: bspline({ degree, knots }), weights });
        const breaks = [0, ...result.learned[0].knots, last];
        expect(breaks.every((value, k) => k === 0 || value > breaks[k - 1])).toBe(true);
        expect(result.rank).toBe(Math.min(knots + degree + 1, repeats.length));
        const curve = result.predict(range(8 * last).map((j) => j / 8));
        expect(Math.max(...curve.map(Math.abs))).toBeLessThan(4);
      }),
    );
  });
});

describe("what is learned from the data", () => {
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

  test("a count of knots puts them at quantiles, and predict keeps them", async () => {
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

  test("quantiles on the boundary give way to knots among the distinct values", () => {
    const zeros = range(50).map((j) => Math.max(0, j - 30));
    expectDigits(
      fit(zeros, range(50), { basis: bspline({ knots: 4 }) }).learned[0].knots,
      [4, 8, 11, 15],
      14,
    );
  });

  test("rows without weight do not crowd the others out of the quantiles", () => {
    const all = Float64Array.from(range(400_000));
    const weights = all.map((j) => Number(j % 20_000 === 7));
    const basis = bspline({ knots: 3 });
    const few = all.filter((_, j) => weights[j]);
    expect(fit(all, all, { basis, weights }).learned).toEqual(fit(few, few, { basis }).learned);
  });

  test("many rows get their quantiles from a sample", () => {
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
  ])("the sixth sine of twelve samples in a period of %d", (period, xOf) => {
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
  ])("splines with no data under them, for x in %j", (ends, live) => {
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

  test("a level that never occurs", () => {
    const result = fit(["a", "c", "a"], [1, 5, 3], {
      basis: categorical({ levels: ["a", "b", "c"] }),
    });
    expect([result.aliased, [...result.coefficients]]).toEqual([[1], [2, 0, 3]]);
  });
});

describe("columns", () => {
  const x = {
    note: ["a", {}, null, "d", "e"],
    size: [1, 2, 3, 4, 6],
    kind: ["p", "q", "p", "q", "p"],
  };
  const y = [1, 4, 3, 6, 6];
  const basis = concat(on("size", affine()), on("kind", categorical({ levels: ["p", "q"] })));

  test("that no basis picks are never read, and need not come again", () => {
    const result = fit(x, y, { basis });
    expect([...result.coefficients]).toEqual([0, 1, 2]);
    expect([...result.predict({ kind: ["q"], size: [10] })]).toEqual([12]);
    expect([...result.predict([[undefined, 10, "q"]])]).toEqual([12]);
    const other = new Accumulator({ basis }).add({ kind: x.kind, size: x.size }, y);
    expect(new Accumulator({ basis }).add(x, y).merge(other).solve().observations).toBe(10);
  });

  test("with an unknown level are refused, unless the row has no weight", () => {
    const odd = { ...x, kind: x.kind.with(3, "z") };
    const message = 'x.kind[3] must be one of the levels "p", "q", got "z"';
    expect(() => fit(odd, y, { basis, missing: "omit" })).toThrow(message);
    expect(() => fit(x, y, { basis }).predict(odd)).toThrow(message);
    expect(fit(odd, y, { basis, weights: [1, 1, 1, 0, 1] }).observations).toBe(4);
    expect(fit({ ...x, kind: x.kind.with(3, null) }, y, { basis, missing: "omit" }).omitted).toBe(
      1,
    );
  });

  test("reach callbacks in the order picked, and a constant among them still counts", () => {
    const own = on([2, 0], custom([() => 2, ([c, a]) => c - a]));
    const rows = new Random(1).matrix(9, 3);
    const [a, b, c] = transpose(rows);
    const expected = fit(transpose([c.map((value, j) => value - a[j]), b]), range(9));
    const result = fit(rows, range(9), { basis: concat(own, on(1, linear())) });
    expectDigits(
      result.coefficients,
      expected.coefficients.with(0, expected.coefficients[0] / 2),
      14,
    );
    expectDigits(result.rSquared, expected.rSquared, 14);
  });

  test("can differ for each output", () => {
    const result = fit(x, { u: y, v: y }, { basis: perOutput([basis, on("size", linear())]) });
    expect(result.terms).toEqual(["u:(Intercept)", "u:size", "u:kind=q", "v:size"]);
    expectDigits(result.coefficients, [0, 1, 2, 78 / 66], 15);
  });

  test("in shared memory are picked by the workers", async () => {
    const shared = new Float64Array(new SharedArrayBuffer(8 * 30));
    shared.set(range(30).map((k) => (k % 3 ? Math.sin(k) : k % 2)));
    const options = { basis: concat(on(0, categorical({ levels: [0, 1] })), on(2, linear())) };
    const matrix = { data: shared, rows: 10, cols: 3 };
    expect({ ...(await fitParallel(matrix, range(10), options)) }).toEqual({
      ...fit(matrix, range(10), options),
    });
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
])("%s", (message, call) => expect(call).toThrow(message));
