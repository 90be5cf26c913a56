import * as g from "gramfit";
import { fit, fitRolling } from "gramfit";
import { describe, expect, test } from "vitest";
import { expectClose } from "../support/expect.js";
import { FORMS, problemOf, subset } from "../support/forms.js";
import { range } from "../support/numbers.js";
import { exactFit } from "../support/oracle.js";
import { Random } from "../support/random.js";

const entries = (value) => (typeof value === "number" ? [value] : [...value]);

function fieldOf(fits, field, row) {
  const size = fits[field].length / fits.groups;
  return [...fits[field].subarray(row * size, (row + 1) * size)];
}

/** Holds one row's figures to the promise, against a fit to the last digits. */
function expectFit(fits, row, truth) {
  // What `fit` reads from its factor has about 15 digits, less those of the condition number.
  const unrefined = Math.max(1, 1e-5 * truth.conditionNumber);
  const scales = {
    coefficients: (value, k) => Math.max(Math.abs(value), truth.standardErrors[k] || 0),
    standardErrors: (value) => value * unrefined,
    residualSumOfSquares: Math.abs,
    residualStandardDeviation: Math.abs,
    rSquared: () => unrefined,
    rank: () => 0,
    observations: () => 0,
  };
  const faults = Object.entries(scales).flatMap(([field, scaleOf]) => {
    const found = fieldOf(fits, field, row);
    return entries(truth[field]).flatMap((value, k) =>
      Object.is(found[k], value) || Math.abs(found[k] - value) <= 1e-10 * scaleOf(value, k)
        ? []
        : { row, field, k, found: found[k], value },
    );
  });
  expect(faults).toEqual([]);
  expect(fits.degenerate.includes(row)).toBe(truth.aliased.length > 0);
}

function expectBlank(fits, row) {
  expect(fieldOf(fits, "coefficients", row).every(Number.isNaN)).toBe(true);
  expect([fits.rSquared[row], fits.rank[row], fits.observations[row]]).toEqual([NaN, 0, 0]);
}

/** `rowsOf` gives the rows of the window that ends at a row, or null if it is not full. */
function expectWindows(x, y, { window, time, by, weights, ...model }, rowsOf) {
  rowsOf ??= (i) => (i + 1 < window ? null : range(window).map((k) => i + 1 - window + k));
  const fits = fitRolling(x, y, { window, time, by, weights, ...model });
  expect(fits.groups).toBe(y.length);
  for (const i of range(y.length)) {
    const rows = rowsOf(i);
    if (!rows) {
      expectBlank(fits, i);
      expect(fits.degenerate).not.toContain(i);
      continue;
    }
    const some = (column) => column && rows.map((row) => column[row]);
    expectFit(fits, i, fit(some(x), some(y), { ...model, weights: some(weights), refine: true }));
  }
  return fits;
}

function walk(random, n, start) {
  return range(n).map(() => (start += random.normal()));
}

const N = 600;
const seconds = range(N).map((i) => 1.7e9 + 60 * i);
const near = (random, noise) => seconds.map((t, i) => 3 + i / 7 + noise * random.normal());

const DATA = {
  "independent columns": (r) => [r.matrix(N, 3), r.vector(N)],
  "prices against time": (r) => [seconds, walk(r, N, 1e4)],
  "prices against prices": (r) => {
    const [a, b] = [walk(r, N, 500), walk(r, N, 1e7)];
    return [a.map((v, i) => [v, b[i], v + 1e-7 * r.normal()]), a.map((v) => 2 * v + r.normal())];
  },
  "a nearly exact line": (r) => [seconds, near(r, 1e-11)],
  "a line that is exact but for rounding": (r) => [seconds, near(r, 0)],
  "an exact line": () => [range(N), range(N).map((i) => 3 * i)],
  "stale prices": (r) => [seconds, walk(r, N, 99).map((v, i) => (i % 200 < 90 ? 101.1 : v))],
  "outliers in x and y": (r) => [
    r.vector(N).map((v, i) => (i % 170 === 9 ? 1e12 : v)),
    r.vector(N).map((v, i) => (i % 230 === 60 ? 1e37 : v)),
  ],
  "a change of scale": (r) =>
    [1, 2].map(() => r.vector(N).map((v, i) => v * [1e-170, 1, 1e130][Math.floor(i / 200)])),
  "a rare indicator": (r) => [range(N).map((i) => [+(i % 250 < 60), r.normal()]), r.vector(N)],
  "°C and °F": (r) => [r.vector(N).map((c) => [c, 1.8 * c + 32, r.normal()]), r.vector(N)],
  "weights from 1e-12 to 1e12": (r) => [
    r.matrix(N, 2),
    r.vector(N),
    { weights: range(N).map(() => 10 ** r.uniform(-12, 12)) },
  ],
  "missing values and weights of zero": (r) => [
    r.matrix(N, 2),
    r.vector(N).map((v, i) => (i % 7 === 3 ? null : v)),
    { weights: range(N).map((i) => (i % 11 ? r.uniform(0.1, 9) : 0)), missing: "omit" },
  ],
  "a column that is constant for a while": (r) => [
    range(N).map((i) => [r.normal(), i % 300 < 100 ? 2 : r.normal()]),
    r.vector(N).map((v) => v + 5),
    { basis: g.linear() },
  ],
};

const levels = ["a", "b", "c"];
const BASES = {
  polynomial: g.polynomial(3),
  "chebyshev on each window's range": g.chebyshev(2),
  legendre: g.legendre(3, { domain: [0, 10] }),
  orthogonal: g.orthogonal(2),
  "orthogonal among others": g.concat(g.orthogonal(1), g.custom([([t]) => Math.sin(t)])),
  fourier: g.fourier({ harmonics: 2, period: 10 }),
  spline: g.bspline({ knots: [3, 6], domain: [0, 10] }),
  "sparse spline": g.bspline({
    degree: 1,
    knots: range(24).map((k) => 0.4 * (k + 1)),
    domain: [0, 10],
  }),
  callbacks: g.custom([() => 1, ([t]) => Math.sqrt(t)]),
};

describe("fitRolling", () => {
  test("a row that has left the window leaves no trace", () => {
    const { coefficients } = fitRolling([1, 2, 3, 4, 5, 6, 7], [1, 1e14, 3, 4, 5, 6, 7], {
      window: 3,
    });
    expect([...coefficients.subarray(8)]).toEqual([0, 1, 0, 1, 0, 1]);
  });

  describe.each([5, 40])("equals a fresh fit on each window of %i rows", (window) => {
    test.each(Object.keys(DATA))("%s", (name) => {
      const [x, y, options] = DATA[name](new Random(window));
      expectWindows(x, y, { window, ...options });
    });
  });

  test.each(Object.keys(BASES))("takes the basis: %s", (name) => {
    const random = new Random(2);
    const x = range(200).map((i) => (6.18 * i + random.uniform(0, 0.1)) % 10);
    expectWindows(x, random.vector(200), { window: 90, basis: BASES[name] });
  });

  describe.each([
    ["chebyshev", g.chebyshev(3)],
    ["spline", g.bspline({ degree: 2, knots: [0] })],
    ["two ranges", g.concat(g.on(0, g.legendre(2)), g.on(1, g.chebyshev(1)))],
  ])("gives each window the terms of its own range: %s", (name, basis) => {
    const random = new Random(9);
    const tied = () => random.integer(-9, 9) / 3;
    const x = range(N).map((i) =>
      name === "two ranges" ? [tied(), random.normal()] : i < 300 ? tied() : random.normal(),
    );
    const y = random.vector(N);

    test("over a number of rows", () => void expectWindows(x, y, { window: 40, basis }));

    test("over a span of time, whose first rows in a group are in no full window", () => {
      const [by, time] = [range(N).map((i) => Math.floor(i / 100)), range(N)];
      const wild = x.map((row, i) => (i % 100 ? row : name === "two ranges" ? [50, 50] : 50));
      const rowsOf = (i) => (i % 100 < 60 ? null : range(60).map((k) => i - 59 + k));
      expectWindows(wild, y, { window: 60, time, by, basis }, rowsOf);
    });
  });

  test("fits a cubic in timestamps", () => {
    expectWindows(seconds, walk(new Random(3), N, 50), { window: 30, basis: g.polynomial(3) });
  });

  test("keeps a small intercept of an exact polynomial far from zero", () => {
    const x = range(60).map((i) => 1e9 + i / 8192);
    expectWindows(
      x,
      x.map((value) => value + 2 ** -20),
      { window: 5, basis: g.polynomial(4) },
    );
  });

  test.each([
    ["first", g.affine(), (v) => [1, v]],
    ["last", g.concat(g.linear(), g.polynomial(0)), (v) => [v, 1]],
    ["absent", g.linear(), (v) => [v]],
  ])("keeps the digits of a small R² where the constant is %s", (_, basis, terms) => {
    // Over any eight rows, y is orthogonal to x and to the constant, but for a slope of 2⁻¹⁷.
    const x = range(100).map((i) => [3, -1, -4, 2][i % 4]);
    const y = x.map((v, i) => (i % 8 < 4 ? 1.1 : -1.1) + v * 2 ** -17);
    const { rSquared } = fitRolling(x, y, { window: 8, basis });
    const [F, own] = [x.slice(0, 8).map(terms), y.slice(0, 8)];
    const { coefficients, residualSumOfSquares } = exactFit(F, own);
    const explained = 60 * coefficients[terms(2).indexOf(2)] ** 2;
    const truth = explained / (explained + residualSumOfSquares);
    for (const found of rSquared.subarray(7))
      expect(Math.abs(found / truth - 1)).toBeLessThan(1e-10);
  });

  test("flags the windows that lack a level", () => {
    const random = new Random(4);
    const x = range(300).map((i) => ({ t: random.normal(), k: levels[i % (i < 150 ? 2 : 3)] }));
    const basis = g.concat(g.on("t", g.affine()), g.on("k", g.categorical({ levels })));
    const { degenerate } = expectWindows(x, random.vector(300), { window: 20, basis });
    expect(degenerate).toEqual(range(133).map((k) => 19 + k));
  });

  test.each(FORMS)("takes %s", (form) => {
    const problem = problemOf(form, new Random(1), 40);
    const fits = fitRolling(...subset(problem, () => true, { window: 12 }));
    for (let i = 11; i < 40; i++)
      expectFit(fits, i, fit(...subset(problem, (j) => j > i - 12 && j <= i)));
  });

  test.each([{ ridge: 2 }, { rankDeficient: "minimum-norm" }])("takes %o", (options) => {
    const random = new Random(5);
    const x = random.vector(30).map((v) => [v, 2 * v]);
    expectWindows(x, random.vector(30), { window: 9, ...options });
  });

  test("interpolates where a window has as many rows as terms", () => {
    const random = new Random(6);
    expectWindows(random.vector(300), random.vector(300), { window: 2 });
  });

  test("takes all the rows so far, once there are as many as terms", () => {
    const rowsOf = (i) => (i < 1 ? null : range(i + 1));
    expectWindows(seconds, walk(new Random(7), N, 1e3), { window: Infinity }, rowsOf);
  });

  test("takes a span of dates, with ties and gaps, within interleaved groups", () => {
    const random = new Random(8);
    const by = range(N).map(() => levels[random.integer(0, 2)]);
    let now = Date.UTC(2020, 0, 1);
    const time = range(N).map(
      (i) => new Date((now += 864e5 * (i === 300 ? 99 : random.integer(0, 2)))),
    );
    const window = 45 * 864e5;
    const rowsOf = (i) => {
      const own = range(i + 1).filter((j) => by[j] === by[i]);
      return time[i] - time[own[0]] < window ? null : own.filter((j) => time[i] - time[j] < window);
    };
    const y = random
      .vector(N)
      .map((v, i) => (i % 50 === 7 ? NaN : v + 1e6 * levels.indexOf(by[i])));
    expectWindows(random.matrix(N, 2), y, { window, time, by, missing: "omit" }, rowsOf);
  });

  test("takes its keys from a column of x that by names", () => {
    const x = { t: [1, 1, 2, 2, 3, 3], id: ["a", "b", "a", "b", "a", "b"] };
    const { terms, coefficients } = fitRolling(x, [1, 5, 2, 7, 4, 6], { window: 2, by: "id" });
    expect(terms).toEqual(["(Intercept)", "t"]);
    expectClose(coefficients.subarray(4), [0, 1, 3, 2, -2, 2, 9, -1], 1e-11);
  });

  test("flags a window that has no observation, or that is refused as singular", () => {
    const y = [1, 2, NaN, NaN, NaN, 3, 5, 4];
    const fits = fitRolling(range(8), y, { window: 3, missing: "omit", rankDeficient: "error" });
    expect(fits.degenerate).toEqual([3, 4, 5]);
    for (const row of fits.degenerate) expectBlank(fits, row);
    expectClose(fieldOf(fits, "coefficients", 6), [-7, 2], 1e-11);
  });

  test.each([
    [{}, "window must be an integer of at least 1, got undefined"],
    [{ window: 2.5 }, "window must be an integer"],
    [{ window: "3d", time: [1, 2, 3] }, "window must be a positive span of time"],
    [{ window: 2, time: [1, 3, 2] }, "time[2] is 2 and time[1] is 3"],
    [{ window: 2, time: [1, NaN, 2] }, "time[1] must be a finite number"],
    [{ window: 2, time: [1, 2] }, "time must have 3 rows"],
    [{ window: 9, weights: [1, 1, -1], by: [2, 1, 1] }, "weights[2] must be finite"],
  ])("refuses %o", (options, message) => {
    expect(() => fitRolling([1, 2, 3], [1, 2, 4], options)).toThrow(message);
  });
});

describe("with by and omitted keys", () => {
  const by = ["b", "a", "b", "a", "b", "a", "b", null];
  const y = [1, 3, 2, 5, 4, 8, 6, 9];
  const options = { by, window: 3, missing: "omit" };

  test("a row without a key brings no level, and so spoils no window", () => {
    // Its level would come first, and be the reference.
    const fits = fitRolling([..."uuvvuuva"], y, { ...options, basis: g.categorical() });
    expect(fits.terms).toEqual(["(Intercept)", "x=v"]);
    expect(fits.degenerate).toEqual([]);
    expectClose(fieldOf(fits, "coefficients", 4), [2.5, -0.5], 1e-14);
    expectBlank(fits, 7);
  });

  test("a row without a key may hold an infinity, as in fitMany", () => {
    const fits = fitRolling([1, 2, 3, 4, 5, 6, 7, Infinity], y, options);
    expect([...fits.rank]).toEqual([0, 0, 0, 0, 2, 2, 2, 0]);
  });

  test("a fault is named by the caller's own row", () => {
    const [x, weights] = [range(8), [1, 1, 1, 1, 1, -1, 1, 1]];
    expect(() => fitRolling(x, y, { ...options, weights })).toThrow("weights[5]");
    expect(() => fitRolling(x.with(3, Infinity), y, options)).toThrow("x[3]");
  });
});

test.each([
  "z + t * x",
  "t * x + z",
  "t + z * x",
  "t * x + z * x",
  "z + t * g",
  "z + g / t",
  "0 + z + t * x",
  "z + t + I(t^2)",
])("in y ~ %s, where z repeats t, each window has the coefficients of its own fit", (right) => {
  const random = new Random(31);
  const rows = range(50).map((i) => {
    const t = i + random.uniform();
    return { t, z: t, x: 5 + random.uniform(), g: "ab"[i % 2], y: t + random.normal() };
  });
  const fits = fitRolling(`y ~ ${right}`, rows, { window: 20 });
  for (let end = 20; end <= rows.length; end++)
    expectFit(fits, end - 1, fit(`y ~ ${right}`, rows.slice(end - 20, end), { refine: true }));
});
