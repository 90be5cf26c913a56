import * as g from "gramfit";
import { Accumulator, Fit, fit, fitStream, summary } from "gramfit";
import { describe, expect, test } from "vitest";
import { expectClose, expectEach } from "../support/expect.js";
import { FORMS, problemOf, subset } from "../support/forms.js";
import { range } from "../support/numbers.js";
import { exactFit, exactSystem, powers } from "../support/oracle.js";
import { Random } from "../support/random.js";

const decay = (n, halfLife) => range(n).map((i) => 2 ** ((i + 1 - n) / halfLife));
const sum = (values) => values.reduce((a, b) => a + b, 0);

function feed(accumulator, size, x, y, columns = {}) {
  for (let at = 0; at < y.length; at += size) {
    const part = (column) => column.slice(at, at + size);
    const options = Object.entries(columns).map(([name, column]) => [name, part(column)]);
    accumulator.add(part(x), part(y), Object.fromEntries(options));
  }
  return accumulator;
}

function expectSame(found, expected) {
  expect(found.aliased).toEqual(expected.aliased);
  expectClose(found.coefficients, expected.coefficients, 1e-10);
  expectEach(found.residualSumOfSquares, expected.residualSumOfSquares, 1e-10);
  expectEach(found.rSquared, expected.rSquared, 1e-9);
}

describe.each([1, 7, 300, 20_000])("under a half-life, batches of %i rows", (size) => {
  test.each([2.5, 100, 1e6])("equal a fit with the weights of %d rows", (halfLife) => {
    const [random, n] = [new Random(size), size > 300 ? 45_000 : 4000];
    const x = range(n).map((i) => [1e6 + i, random.normal()]);
    const y = x.map(([t, u], i) => (i % 97 === 5 ? NaN : t / 50 + u + random.normal()));
    const weights = range(n).map((i) => (i % 89 ? random.uniform(0.5, 2) : 0));
    const found = feed(new Accumulator({ halfLife, missing: "omit" }), size, x, y, {
      weights,
    }).solve();
    const shares = decay(n, halfLife);
    const expected = fit(x, y, { missing: "omit", weights: weights.map((w, i) => w * shares[i]) });
    expectSame(found, expected);

    const kept = shares.filter((_, i) => weights[i] > 0 && !Number.isNaN(y[i]));
    const freedom = sum(kept) - 3;
    expect(found.observations).toBe(kept.length);
    expectEach(found.residualDegreesOfFreedom, freedom, 1e-11);
    const ratio = Math.sqrt(expected.residualDegreesOfFreedom / freedom);
    expectEach(
      found.standardErrors,
      expected.standardErrors.map((e) => e * ratio),
      1e-9,
    );
    expectEach(Math.sqrt(found.covariance()[0]), found.standardErrors[0], 1e-12);
  });
});

describe("a half-life", () => {
  test.each(FORMS)("works with %s", (form) => {
    const problem = problemOf(form, new Random(1), 200);
    const accumulator = new Accumulator({ ...problem.model, halfLife: 4 });
    for (let at = 0; at < 200; at += 10) {
      const [x, y, { weights, weightBlocks }] = subset(problem, (j) => j >= at && j < at + 10);
      accumulator.add(x, y, { weights, weightBlocks });
    }
    const weights = decay(200, 4).map((share, j) => share * problem.weighting.weights[j]);
    expectSame(accumulator.solve(), fit(...subset(problem, () => true, { weights })));
  });

  test.each(["qr", "cholesky"])("works with a sparse design and %s", (method) => {
    const random = new Random(2);
    const x = range(9000).map(() => ({ t: random.normal(), k: `level ${random.integer(1, 30)}` }));
    const y = x.map(({ t, k }) => t + k.length + random.normal());
    const basis = g.concat(g.on("t", g.affine()), g.on("k", g.categorical()));
    const found = feed(new Accumulator({ basis, method, halfLife: 120 }), 70, x, y).solve();
    expectSame(found, fit(x, y, { basis, weights: decay(9000, 120) }));
  });

  test("forgets an outlier and an input that has stopped, over thousands of half-lives", () => {
    const random = new Random(3);
    const x = range(24_000).map((i) => [random.normal(), i < 50 ? random.normal() : 0]);
    const y = x.map(([u], i) => (i === 9 ? 1e37 : 1 + 2 * u + random.normal()));
    const accumulator = new Accumulator({ halfLife: 4 });
    for (let n = 100; n <= y.length; n += 100) {
      const found = accumulator.add(x.slice(n - 100, n), y.slice(n - 100, n)).solve();
      if (n < 1500) continue;
      const recent = x.slice(n - 400, n).map(([u]) => u);
      const expected = fit(recent, y.slice(n - 400, n), { weights: decay(400, 4) });
      expectClose(found.coefficients.subarray(0, 2), expected.coefficients, 1e-12);
      expectEach(found.residualSumOfSquares, expected.residualSumOfSquares, 1e-12);
    }
  });

  test("is a span of time if the rows come with times, across any gap", () => {
    const random = new Random(4);
    let now = Date.UTC(2024, 0, 1);
    const time = range(900).map(
      (i) => new Date((now += i === 400 ? 1e11 : random.integer(0, 900))),
    );
    const [x, y] = [random.vector(900), random.vector(900)];
    const weights = time.map((own) => 2 ** ((own - now) / 4000));
    for (const size of [1, 64, 900]) {
      const found = feed(new Accumulator({ halfLife: 4000 }), size, x, y, { time }).solve();
      expectSame(found, fit(x, y, { weights }));
    }
  });

  test("leaves no degrees of freedom, but every term, if it is very short", () => {
    const random = new Random(5);
    const [x, y] = [random.matrix(50, 3), random.vector(50)];
    const found = new Accumulator({ halfLife: 1 }).add(x, y).solve();
    expectSame(found, fit(x, y, { weights: decay(50, 1) }));
    expect(found).toMatchObject({ residualDegreesOfFreedom: 0, residualStandardDeviation: NaN });
  });

  test("is stored with the state, and its fit can be stored and summarised", () => {
    const random = new Random(6);
    const [x, y] = [random.vector(500), random.vector(500)];
    const empty = Accumulator.deserialize(new Accumulator({ halfLife: 9 }).serialize());
    const bytes = feed(empty, 3, x.slice(0, 480), y.slice(0, 480)).serialize();
    const found = Accumulator.deserialize(bytes).add(x.slice(480), y.slice(480)).solve();
    expectSame(found, fit(x, y, { weights: decay(500, 9) }));
    expectEach(found.residualDegreesOfFreedom, sum(decay(500, 9)) - 2, 1e-12);
    expect(String(summary(Fit.fromJSON(JSON.stringify(found))))).toBe(String(summary(found)));
    expect(summary(found).aic).toBeNaN();
    expect(() => Accumulator.deserialize(bytes, { halfLife: 8 })).toThrow("the stored one, 9");
  });

  test("is taken by fitStream, unless that is to read its batches again", async () => {
    const batches = [
      { x: [1, 2, 3], y: [1, 4, 2] },
      { x: [4], y: [9] },
    ];
    const expected = fit([1, 2, 3, 4], [1, 4, 2, 9], { weights: decay(4, 2) });
    expectSame(await fitStream(batches, { halfLife: 2 }), expected);
    await expect(fitStream(() => batches, { halfLife: 2 })).rejects.toThrow("halfLife needs");
  });

  test("does not pass for a batch that is refused", () => {
    const accumulator = new Accumulator({ halfLife: 2 }).add([1, 2, 3], [1, 4, 2], {
      time: [1, 2, 3],
    });
    const before = accumulator.serialize();
    expect(() => accumulator.add([4], [NaN], { time: [500] })).toThrow("y[0]");
    expect(() => accumulator.add([4], [1], { time: [500], weights: [-2] })).toThrow("got -2");
    expect(() => accumulator.add([4], [1], { time: [2] })).toThrow("time[0] is 2 after 3");
    expect(() => accumulator.add([4], [1])).toThrow("every batch or with none");
    expect(() => accumulator.merge(new Accumulator())).toThrow("halfLife cannot be merged");
    expect(accumulator.serialize()).toEqual(before);
  });

  test("must be positive, and is needed for times", () => {
    expect(() => new Accumulator({ halfLife: 0 })).toThrow("halfLife must be a positive");
    expect(() => new Accumulator().add([1], [1], { time: [1] })).toThrow("with a halfLife");
  });
});

test.each([100, 2007, 3000])(
  "a long run of omitted rows leaves the last fit as it was, in batches of %i",
  (size) => {
    const [x, y] = [range(3000), range(3000).map((i) => (i < 50 ? Math.sin(i) + i * i : NaN))];
    const found = feed(new Accumulator({ halfLife: 1.5, missing: "omit" }), size, x, y).solve();
    const expected = fit(x.slice(0, 50), y.slice(0, 50), { weights: decay(50, 1.5) });
    expectClose(found.coefficients, expected.coefficients, 1e-10);
    expect([found.observations, found.omitted]).toEqual([50, 2950]);
  },
);

test("weights near the largest double do not overflow under a half-life", () => {
  const [x, y] = [range(40), range(40).map((i) => i * i)];
  const weights = x.map(() => 1e300);
  const found = feed(new Accumulator({ halfLife: 1 }), 1, x, y, { weights }).solve();
  expectSame(found, fit(x, y, { weights: decay(40, 1).map((share) => share * 1e300) }));
});

describe("a far value whose weight has decayed", () => {
  const n = 9000;
  function withFar(far, where) {
    const random = new Random(1);
    const x = random.vector(n);
    const data = { x, y: x.map((u) => 1 + 2 * u + random.normal()) };
    data[where][9] = far;
    return data;
  }
  function expectRecent(found, { x, y }, degree, rows = 150) {
    const F = x.slice(-rows).map((u) => powers(u, degree));
    const truth = exactFit(F, y.slice(-rows), { weights: decay(rows, 1) });
    expect(found.observations).toBe(y.length);
    expectClose(found.coefficients, truth.coefficients, 1e-12);
    expectEach(found.residualSumOfSquares, truth.residualSumOfSquares, 1e-12);
  }

  test.each([
    [1e160, "x", 1],
    [1e300, "x", 1],
    [1e300, "y", 1],
    [1e100, "x", 2],
    [1e300, "x", 2],
    [1e20, "x", 6],
  ])("leaves no trace from %d in %s at degree %i, in batches of any size", (far, where, degree) => {
    const data = withFar(far, where);
    const basis = degree > 1 ? g.polynomial(degree) : g.affine();
    for (const size of [20, 700, 3000, n]) {
      const found = feed(new Accumulator({ basis, halfLife: 1 }), size, data.x, data.y).solve();
      expectRecent(found, data, degree);
    }
  });

  test.each([20, 40])("leaves no trace across a gap in time, in batches of %i", (size) => {
    const [x, y] = Object.values(withFar(1e300, "x")).map((column) => column.slice(0, 40));
    const time = range(40).map((i) => (i < 20 ? i : 1e6 + i));
    const found = feed(new Accumulator({ halfLife: 1 }), size, x, y, { time }).solve();
    expectRecent(found, { x, y }, 1, 20);
  });

  test("counts for as long as its product with that weight does", () => {
    const [x, y] = Object.values(withFar(1e200, "y")).map((column) => column.slice(0, 1300));
    const rows = [9, ...range(100).map((i) => 1200 + i)];
    const truth = exactSystem(
      rows.map((i) => ({ F: [[1, x[i]]], y: [y[i]], W: [[{ n: 1n, e: i - 1299 }]] })),
    );
    for (const size of [20, 1300]) {
      const found = feed(new Accumulator({ halfLife: 1 }), size, x, y).solve();
      expectEach(found.residualSumOfSquares, truth.residualSumOfSquares, 1e-12);
    }
  });

  test("is still checked, and a fault late in its batch changes nothing", () => {
    const { x, y } = withFar(1e300, "x");
    const accumulator = new Accumulator({ halfLife: 1 }).add([1, 2, 3], [1, 4, 2]);
    const before = accumulator.serialize();
    for (const row of [5, 8000])
      expect(() => accumulator.add(x, y.with(row, NaN))).toThrow(`y[${row}]`);
    expect(accumulator.serialize()).toEqual(before);
  });
});
