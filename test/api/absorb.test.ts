import * as g from "gramfit";
import { fitParallel } from "gramfit/parallel";
import { describe, expect, test } from "vitest";
import { panel } from "../support/absorbed.js";
import { expectClose, expectEach } from "../support/expect.js";
import { range } from "../support/numbers.js";
import { Random } from "../support/random.js";
import { readReference } from "../support/reference.js";

const folder = process.env.GRAMFIT_REFERENCE;
const { fit, Fit, on, summary } = g;
const absorb = ["a", "b"];
const random = new Random(1);
const { x, y } = panel(random, "mixed", { rows: 300, a: 12, b: 5 });
const { u, v, a, b } = x;
const model = fit(x, y, { absorb });

const FACTORS = absorb.map((name) => on(name, g.categorical()));
const writtenOut = (basis, ...rest) => g.concat(on([], g.affine()), basis, ...rest, ...FACTORS);
const whole = fit(x, y, { basis: writtenOut(on(["u", "v"], g.linear())) });

describe("the factors", () => {
  test("are left out of the terms with the intercept", () => {
    expect(model.terms).toEqual(["u", "v"]);
    expect(model.predictors.map(({ name }) => name)).toEqual(["u", "v", "a", "b"]);
    expect([model.rank, model.effectiveDegreesOfFreedom]).toEqual([2, whole.rank]);
  });

  test.each([
    ["named", { u, v }, { a, b }, ["u", "v", "a", "b"]],
    ["listed", { u, v }, [a, b], ["u", "v", "absorb1", "absorb2"]],
    ["beside rows", u.map((value, i) => [value, v[i]]), [a, b], ["x1", "x2", "absorb1", "absorb2"]],
  ])("may be columns of their own: %s", (_, own, absorb, names) => {
    const result = fit(own, y, { absorb });
    expect(result.coefficients).toEqual(model.coefficients);
    const columns = Object.fromEntries([u, v, a, b].map((column, k) => [names[k], column]));
    expect(result.predict(columns)).toEqual(model.predict(x));
    expect(result.predict([[u[0], v[0], a[0], b[0]]])[0]).toBe(model.predict(x)[0]);
  });

  test.each([
    ["strings", (level) => `firm ${level}`],
    ["fractions", (level) => level / 3],
    ["large bigints", (level) => 2n ** 60n + BigInt(level)],
    ["dates", (level) => new Date(2020, level)],
  ])("may hold %s", (_, label) => {
    const data = { ...x, a: a.map(label) };
    const result = Fit.fromJSON(JSON.stringify(fit(data, y, { absorb })));
    expectClose(result.coefficients, model.coefficients, 1e-13);
    expectClose(result.predict(data), model.predict(x), 1e-12);
  });

  test("may have more levels than a model has terms", () => {
    const ids = Int32Array.from({ length: 1_020_000 }, (_, i) => i >> 1);
    const result = fit({ ids }, ids, { absorb: "ids" });
    expect(result.residualDegreesOfFreedom).toBe(510_000);
    expect(result.predict({ ids: 509_999 })[0]).toBe(509_999);
  });

  test("may be all that the model has", () => {
    const result = fit({ a, b }, y, { absorb });
    const truth = fit(x, y, { basis: g.concat(...FACTORS) });
    expect([result.terms, result.covariance().length]).toEqual([[], 0]);
    expectEach(result.residualSumOfSquares, truth.residualSumOfSquares, 1e-12);
    expectClose(Fit.fromJSON(result.toJSON()).predict(x), truth.predict(x), 1e-11);
    expect(() => fit({ a, b }, y, { absorb, standardErrors: "hc1" })).toThrow(
      /needs a term besides/,
    );
    expect(String(summary(result))).toContain("No terms besides the absorbed effects");
  });

  test("lose the levels of rows that do not count", () => {
    const more = {
      u: [...u, 1, NaN, 1],
      v: [...v, 1, 1, 1],
      a: [...a, 97, 98, null],
      b: [...b, 0, 0, 99],
    };
    const weights = [...u.map(() => 1), 0, 1, 1];
    const result = fit(more, [...y, 5, 5, 5], { absorb, weights, missing: "omit" });
    expect([result.omitted, result.residualDegreesOfFreedom]).toEqual([
      2,
      model.residualDegreesOfFreedom,
    ]);
    expectClose(result.coefficients, model.coefficients, 1e-13);
    expect(result.effects.a.levels).toEqual(range(12));
    expect(result.predict({ u: 1, v: 1, a: null, b: 0 })[0]).toBeNaN();
    expect(() => fit({ ...x, a: [null, ...a.slice(1)] }, y, { absorb })).toThrow(
      /x\.a\[0\].*missing: "omit"/,
    );
    expect(() => fit(x, y, { absorb, weights: u.map(() => 0) })).toThrow(
      /every row has weight zero/,
    );
  });
});

describe("the effects", () => {
  const far = { ...x, u: u.map((value) => value + 100), c: range(300).map((i) => i % 7) };
  const weights = u.map(() => random.uniform(1, 2));

  test.each([
    ["affine", on(["u", "v"], g.affine())],
    ["linear", on(["u", "v"], g.linear())],
    ["polynomial", on("u", g.polynomial(3))],
    ["polynomial in two", on(["u", "v"], g.polynomial(2))],
    ["orthogonal", on("u", g.orthogonal(3))],
    ["chebyshev", on("u", g.chebyshev(3))],
    ["fourier", on("u", g.fourier({ period: 3, harmonics: 2 }))],
    ["bspline", on("u", g.bspline({ knots: 12 }))],
    ["custom", on("v", g.custom([Math.sin, Math.abs]))],
    ["concat", g.concat(on("v", g.linear()), on("c", g.categorical()))],
    ["tensor", g.tensor(on("v", g.bspline({ knots: 1 })), on("u", g.affine()))],
  ])("and the terms of %s are those of the model written out", (_, basis) => {
    const result = fit(far, y, { absorb, basis, weights });
    const truth = fit(far, y, { basis: writtenOut(basis), weights });
    const { terms, coefficients, effects } = result;
    const m = terms.length;
    const [intercept] = truth.coefficients;
    const [ofA, ofB] = [truth.coefficients.slice(m + 1, m + 12), truth.coefficients.slice(m + 12)];
    expect(terms).toEqual(truth.terms.slice(1, m + 1));
    expectEach(coefficients, truth.coefficients.slice(1, m + 1), 1e-9);
    expectEach(result.standardErrors, truth.standardErrors.slice(1, m + 1), 1e-9);
    expectClose(
      effects.a.values,
      [0, ...ofA].map((value) => value + intercept),
      1e-9,
    );
    expectClose(effects.b.values, [0, ...ofB], 1e-9);
    expectClose(result.predict(far), truth.predict(far), 1e-10);
    const derivative = terms.some((term) => term.includes("u")) && { derivative: "u" };
    if (derivative)
      expectClose(result.predict(far, derivative), truth.predict(far, derivative), 1e-9);
  });

  test("make up for a power that they explain", () => {
    const age = a.map((level, i) => 20 + level + b[i]);
    const { aliased, coefficients, effects } = fit({ age, a, b }, y, {
      absorb,
      basis: g.polynomial(2),
    });
    const square = fit({ square: age.map((value) => value * value), a, b }, y, { absorb });
    expect(aliased).toEqual([0]);
    expectClose(coefficients, [0, square.coefficients[0]], 1e-11);
    for (const name of absorb)
      expectClose(effects[name].values, square.effects[name].values, 1e-10);
  });

  test("have a column for each output", () => {
    const other = y.map((value, i) => 1e30 * (value * v[i]));
    const both = fit(x, { y, other }, { absorb });
    [model, fit(x, other, { absorb })].forEach((alone, k) => {
      const own = (values) => values.filter((_, at) => at % 2 === k);
      expectClose(own(both.coefficients), alone.coefficients, 1e-12);
      expectClose(own(both.rSquared), alone.rSquared, 1e-12);
      expectClose(own(both.effects.a.values), alone.effects.a.values, 1e-11);
      expectClose(own(both.predict(x)), alone.predict(x), 1e-11);
    });
  });

  test("start from zero in each part, and do not predict across parts", () => {
    const apart = panel(random, "apart", { rows: 200, a: 12, b: 6 });
    const result = Fit.fromJSON(JSON.stringify(fit(apart.x, apart.y, { absorb })));
    expect([...result.effects.b.values].map((value) => value === 0)).toEqual(
      range(6).map((level) => level < 2),
    );
    const values = result.predict({ u: [0, 0], v: [0, 0], a: [2, 2], b: [4, 3] });
    expect([...values]).toEqual(
      [result.effects.a.values[2] + result.effects.b.values[4], NaN].map((value) =>
        Number.isNaN(value) ? NaN : expect.closeTo(value, 12),
      ),
    );
  });

  test("do not predict where an aliased column departs from them", () => {
    const result = fit({ ...x, size: a.map((level) => 1e6 + Math.sin(level)) }, y, { absorb });
    const at = (size) => result.predict({ u: 1, v: 1, a: 3, b: 2, size })[0];
    expectClose(at(1e6 + Math.sin(3)), model.predict({ u: 1, v: 1, a: 3, b: 2 }), 1e-10);
    expect(at(1e6 + Math.sin(3) + 1e-3)).toBeNaN();
  });

  test("refuse an unknown level", () => {
    expect(() => model.predict({ u: 0, v: 0, a: 40, b: 0 })).toThrow(
      /x\[0\]\.a must be one of the levels 0, 1/,
    );
  });

  test("survive storage, which is checked", () => {
    const json = model.toJSON();
    expect(Fit.fromJSON(json).effects).toEqual(model.effects);
    expect(Fit.fromJSON(json).toJSON()).toEqual(json);
    json.absorbed.tables[1].pop();
    expect(() => Fit.fromJSON(json)).toThrow(/absorbed\.tables\[1\] must be an array of length/);
  });

  test("are none without absorb", () => {
    expect([whole.effects, fit([1, 2, 3], [2, 3, 7]).effects]).toEqual([{}, {}]);
  });
});

test("summary and covariance are those of the model written out", () => {
  const [own, truth] = [model, whole].map((each) => summary(each));
  for (const key of [
    "rSquared",
    "adjustedRSquared",
    "fStatistic",
    "fDegreesOfFreedom",
    "aic",
    "bic",
  ])
    expectEach(own[key], truth[key], 1e-11);
  expectEach(own.pValues, truth.pValues.slice(1, 3), 1e-9);
  expect(String(own)).toContain("Absorbed effects: a (12 levels), b (5 levels)");
  expect(own.centred).toBe(true);
  const all = whole.covariance();
  expectClose(
    model.covariance(),
    [1, 2].flatMap((i) => [1, 2].map((j) => all[i * whole.rank + j])),
    1e-12,
  );
});

test.skipIf(!folder)("the reference cases agree with R", () => {
  const cases = readReference(folder, "models").filter(({ topic }) => topic === "absorb");
  expect(cases.length).toBe(2);
  for (const { formula, data, options, newData, expected, tolerance } of cases) {
    const result = Fit.fromJSON(JSON.stringify(fit(formula, data, options)));
    for (const [key, value] of Object.entries(expected))
      expectEach(key === "predictions" ? result.predict(newData) : result[key], value, tolerance);
  }
});

test.each([
  ["y ~ u + v | a + b", "y ~ u + v + factor(a) + factor(b)"],
  ["y ~ poly(u, 2) + bs(v, df = 5) | a", "y ~ poly(u, 2) + bs(v, df = 5) + factor(a)"],
  [
    "y ~ u + u:factor(b) + offset(v) | b + a",
    "y ~ u + u:factor(b) + offset(v) + factor(a) + factor(b)",
  ],
  ["y ~ u * factor(b) | a + I(v > 0)", "y ~ u * factor(b) + factor(a) + I(v > 0)"],
  ["y ~ 1 | a", "y ~ factor(a)"],
])("%s is the model written out", (...formulas) => {
  const [result, truth] = formulas.map((formula) => fit(formula, { ...x, y }));
  const own = result.terms.map((term) => truth.coefficients[truth.terms.indexOf(term)]);
  expectEach(result.coefficients, own, 1e-10);
  expectClose(Fit.fromJSON(result.toJSON()).predict(x), truth.predict(x), 1e-10);
});

describe("standard errors", () => {
  const basis = writtenOut(on(["u", "v"], g.linear()));
  const weights = u.map(() => random.uniform(1, 2));
  const crossing = range(300).map((i) => i % 17);
  const errorsOf = (standardErrors) =>
    fit(x, y, { basis, weights, standardErrors }).standardErrors.slice(1, 3);

  test.each([
    ["known"],
    ["hc0"],
    ["hc1"],
    [{ lags: 3 }],
    [{ cluster: crossing }],
    [{ cluster: [crossing, range(300).map((i) => i % 23)] }],
  ])("of kind %# are those of the model written out", (standardErrors) => {
    expectEach(
      fit(x, y, { absorb, weights, standardErrors }).standardErrors,
      errorsOf(standardErrors),
      1e-10,
    );
  });

  test.each(["hc1", { lags: 3 }, { cluster: crossing }])(
    "give Wald's F for the terms that are kept, %#",
    (standardErrors) => {
      const written = fit(x, y, { basis: writtenOut(on(["u", "v"], g.linear())), standardErrors });
      const truth = g.contrast(written, [{ u: 1 }, { v: 1 }]);
      const aliasing = { explained: a, twice: u.map((own) => 2 * own), ...x };
      for (const columns of [x, aliasing]) {
        const own = summary(fit(columns, y, { absorb, standardErrors }));
        for (const key of ["fStatistic", "fDegreesOfFreedom", "fPValue"])
          expectEach(own[key], truth[key], 1e-9);
        expectEach(own.adjustedRSquared, summary(whole).adjustedRSquared, 1e-11);
        expect(String(own)).toContain("Given the effects, Wald F");
      }
    },
  );

  test("do not count the levels of a factor that is nested in the clusters", () => {
    const result = fit(x, y, { absorb, weights, standardErrors: { cluster: "a" } });
    const ratio = Math.sqrt((300 - whole.rank) / (300 - whole.rank + 11));
    expectEach(
      result.standardErrors,
      errorsOf({ cluster: a }).map((error) => error * ratio),
      1e-10,
    );
    expect(result.predictors).toEqual(model.predictors);
  });

  test.each([["a"], [["b", "a"]], [["a", "c"]]])(
    "by %j are the same from names as from columns",
    (cluster) => {
      const data = { ...x, c: crossing };
      const columns = [cluster].flat().map((name) => data[name]);
      const truth = fit(x, y, { absorb, standardErrors: { cluster: columns } }).standardErrors;
      const options = { standardErrors: { cluster } };
      expectEach(
        fit(data, y, { absorb, basis: on(["u", "v"], g.affine()), ...options }).standardErrors,
        truth,
        1e-12,
      );
      expectEach(fit("y ~ u + v | a + b", { ...data, y }, options).standardErrors, truth, 1e-12);
    },
  );

  test("do not count rows that are left alone in a level, one after another", () => {
    const tail = { u: [1, 2, 3], v: [3, 1, 2], a: [20, 20, 21], b: [0, 9, 9] };
    const more = Object.fromEntries(
      Object.entries(x).map(([name, own]) => [name, [...own, ...tail[name]]]),
    );
    const options = { absorb, standardErrors: { cluster: "a" } };
    const [longer, shorter] = [fit(more, [...y, 5, 6, 7], options), fit(x, y, options)];
    expectEach(longer.standardErrors, shorter.standardErrors, 1e-11);
    expectEach(summary(longer).pValues, summary(shorter).pValues, 1e-9);
    expect(longer.observations).toBe(303);
  });

  test("flow into contrasts, also beside an aliased column", () => {
    const [terms, standardErrors] = [{ u: 1, v: -1 }, "hc1"];
    const result = fit({ size: a.map(Math.sin), ...x }, y, { absorb, standardErrors });
    const [own, truth] = [result, fit(x, y, { basis, standardErrors })].map((each) =>
      g.contrast(each, terms),
    );
    for (const key of ["estimate", "standardError", "pValue"])
      expectEach(own[key], truth[key], 1e-9);
    expect(g.contrast(result, { size: 1 }).estimate).toBeNaN();
  });
});

test.each(["qr", "cholesky"])("method %s is used", (method) => {
  const result = fit(x, y, { absorb, method });
  expect(result.method).toBe(method);
  expectClose(result.coefficients, model.coefficients, 1e-12);
});

test.each([
  ["intervals", () => g.intervals(model, x)],
  ["diagnose", () => g.diagnose(model, x, y)],
  ["crossValidate", () => g.crossValidate(x, y, { absorb })],
  ["selectDegree", () => g.selectDegree(u, y, { absorb: a })],
  ["fitMany", () => g.fitMany(x, y, { absorb: "a", by: "b" })],
  ["fitRolling", () => g.fitRolling(x, y, { absorb, window: 50 })],
  ["fitParallel", () => fitParallel(x, y, { absorb })],
  ["fitStream", () => g.fitStream([{ x, y }], { absorb })],
  ["Accumulator", () => new g.Accumulator({ absorb })],
  ["fitMany with a formula", () => g.fitMany("y ~ u | a", { ...x, y }, { by: "b" })],
  ["crossValidate with a formula", () => g.crossValidate("y ~ u | a", { ...x, y })],
  ["fitStream with a formula", () => g.fitStream(() => [{ ...x, y }], { formula: "y ~ u | a" })],
  ["Accumulator with a formula", () => new g.Accumulator({ formula: "y ~ u | a" })],
  ["hc2", () => fit(x, y, { absorb, standardErrors: "hc2" })],
  ["hc3", () => fit(x, y, { absorb, standardErrors: "hc3" })],
  ["ridge", () => fit(x, y, { absorb, ridge: 1 })],
  ["metric", () => fit(x, y, { absorb, metric: [[1]] })],
  ["weightBlocks", () => fit(x, y, { absorb, weightBlocks: u.map(() => 1) })],
  ["a vector basis", () => fit(x, y, { absorb, basis: g.perOutput([g.affine()]) })],
])("%s refuses absorb by name", async (_, call) => {
  await expect(async () => call()).rejects.toThrow(
    /(with|take) absorb|absorb cannot be combined with/,
  );
});

test.each([
  ["firm", /x has no column "firm"/],
  [["a", "a"], /"a" is there twice/],
  [{ a }, /"a" is there twice/],
  [[1, 2], /absorb must have 300 rows like x/],
  [3, /absorb must be a column of keys/],
])("absorb: %j is refused", (absorb, message) => {
  expect(() => fit(x, y, { absorb })).toThrow(message);
});
