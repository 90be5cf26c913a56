import {
  anova,
  contrast,
  diagnose,
  equation,
  exponential,
  Fit,
  fit,
  fitMany,
  fitNonlinear,
  formulaColumns,
  intervals,
  summary,
  vector,
} from "gramfit";
import { fitManyParallel, fitParallel } from "gramfit/parallel";
import { describe, expect, test } from "vitest";
import { decay, expectMinimum, failureOf } from "../support/curves.js";
import { expectClose, expectEach } from "../support/expect.js";
import { range } from "../support/numbers.js";
import { Random } from "../support/random.js";

const DECAY = "y ~ a * exp(-k * t) + c";
const start = { k: 1, a: 1, c: 0 };
const model = ([t], { k, a, c }) => a * Math.exp(-k * t) + c;
const jacobian = ([t], { k, a }) => [-a * t * Math.exp(-k * t), Math.exp(-k * t), 1];

const data = decay(80);
const weights = data.t.map((_, i) => 1 + (i % 3));

/** The linear fit on the tangent at a curve's minimum, whose inference must be the curve's. */
function linearised(curve, { t, y }, options) {
  const [k, a, c] = curve.coefficients;
  const rows = (t) => ({
    k: t.map((v) => -a * v * Math.exp(-k * v)),
    a: t.map((v) => Math.exp(-k * v)),
    c: t.map(() => 1),
  });
  const own = rows(t);
  const z = { ...own, z: y.map((v, i) => v + k * own.k[i]) };
  expectClose(
    curve.predict({ t }),
    own.a.map((v) => a * v + c),
    1e-15,
  );
  return { line: fit("z ~ 0 + k + a + c", z, options), rows, z };
}

describe("the result", () => {
  const cluster = data.t.map((_, i) => i % 9);

  test.each(["classical", "known", "hc1", "hc3", { lags: 2 }, { cluster }])(
    "has the inference of its tangent, with standardErrors %#",
    (standardErrors) => {
      const fitted = fitNonlinear(DECAY, data, { start, weights, standardErrors });
      const { line, rows } = linearised(fitted, data, { weights, standardErrors });
      for (const curve of [fitted, Fit.fromJSON(JSON.stringify(fitted))]) {
        expectEach(curve.coefficients, line.coefficients, 1e-10);
        expectEach(curve.covariance(), line.covariance(), 1e-8);
        expectEach(summary(curve).confidenceLower, summary(line).confidenceLower, 1e-9);
        expectEach(summary(curve).aic, summary(line).aic, 1e-10);
        const t = [0, 2.5, 9];
        const band = intervals(curve, { t });
        expectEach(band.standardErrors, intervals(line, rows(t)).standardErrors, 1e-8);
        expect(band.fit).toEqual(curve.predict({ t }));
        const [ours, theirs] = [curve, line].map((own) => contrast(own, { a: 1, c: 1 }));
        expectEach([ours.estimate, ours.tValue], [theirs.estimate, theirs.tValue], 1e-8);
        expect([curve.iterations, curve.active]).toEqual([fitted.iterations, []]);
      }
    },
  );

  test("is diagnosed on its own data, and on no other", () => {
    const curve = fitNonlinear(DECAY, data, { start, weights });
    const { line, z } = linearised(curve, data, { weights });
    const [ours, theirs] = [diagnose(curve, data, { weights }), diagnose(line, z, { weights })];
    for (const field of ["residuals", "leverage", "cooksDistance", "press", "hc3StandardErrors"])
      expectClose(ours[field], theirs[field], 1e-8);
    expect(ours.fitted).toEqual(curve.predict(data));
    expect(() => diagnose(curve, decay(80, 0.05, 1), { weights })).toThrow("other residuals");
    const exact = decay(30, 0);
    expectClose(diagnose(fitNonlinear(DECAY, exact, { start }), exact).fitted, exact.y, 1e-14);
  });

  test("has derivatives, an equation and a summary", () => {
    const curve = fitNonlinear("y ~ a * exp(-k * (t - mean(t))) - c", data, { start: { k: 1 } });
    const [k, a] = curve.coefficients;
    expectEach(
      curve.predict({ t: [3, 4] }, { derivative: 2 }),
      [a * k * k, a * k * k * Math.exp(-k)],
      1e-13,
    );
    const written = new Function("t", "exp", `return ${equation(curve)}`);
    expect(equation(curve)).toMatch(/\) \+ [\d.]+$/);
    expectEach(
      data.t.map((t) => written(t, Math.exp)),
      curve.predict(data),
      1e-15,
    );
    expect(String(summary(curve))).toMatch(/R² 0\.99.*\nAIC[^]*Converged in \d+ iterations/);
    expect(summary(curve).fStatistic).toBeNaN();
  });

  test("is compared with a smaller model by anova", () => {
    const [small, large] = ["y ~ a * exp(-k * t)", DECAY].map((formula) =>
      fitNonlinear(formula, data, { start: { k: 1 } }),
    );
    const gain = small.residualSumOfSquares - large.residualSumOfSquares;
    expectEach(anova(small, large).fValues, [gain / large.residualStandardDeviation ** 2], 1e-12);
    expect(() => anova(large)).toThrow("Compare two");
  });
});

describe("data", () => {
  test("may have missing values and rows without weight", () => {
    const { t, y } = data;
    const records = t.map((t, i) => ({ t, y: y[i], w: 1 }));
    records.push({ t: null, y: 1, w: 1 }, { t: 1, y: NaN, w: 1 }, { t: -1e9, y: 7, w: 0 });
    const curve = fitNonlinear(DECAY, records, { start, weights: "w", missing: "omit" });
    expectMinimum(curve, data);
    expect([curve.observations, curve.omitted]).toEqual([80, 2]);
    expect(() => fitNonlinear(DECAY, records, { start })).toThrow('missing: "omit"');
  });

  test("may have several predictors, and strings that are compared", () => {
    const rows = range(30).map((i) => ({ u: i / 10, v: i % 4, g: i % 3 ? "p" : "q" }));
    for (const row of rows) row.y = (row.g === "q" ? 3 : 2) * Math.exp(-0.5 * row.u + 0.2 * row.v);
    const formula = 'y ~ ifelse(g == "q", a, b) * exp(k * u + l * v)';
    const curve = fitNonlinear(formula, rows, { start: { k: 0, l: 0 } });
    expectEach(curve.coefficients, [-0.5, 0.2, 3, 2], 1e-13);
    const restored = Fit.fromJSON(JSON.stringify(curve));
    expectEach(restored.predict([{ u: 0, v: 0, g: "q" }]), [3], 1e-13);
  });

  test.each(["metric", "weightBlocks"])("may have several outputs under a %s", (option) => {
    const random = new Random(4);
    const t = range(50).map((i) => i / 10);
    const [u, v] = [Math.cos, Math.sin].map((f) =>
      t.map((s) => 2 * f(1.3 * s) + 0.1 * random.normal()),
    );
    const metric = [
      [2, 0.8],
      [0.8, 1],
    ];
    const options = option === "metric" ? { metric } : { weightBlocks: t.map(() => metric) };
    const formula = "cbind(u, v) ~ cbind(r * cos(w * t), r * sin(w * t))";
    const curve = fitNonlinear(formula, { t, u, v }, { start: { w: 1.1 }, ...options });
    const [w, r] = curve.coefficients;
    const basis = vector({
      outputs: 2,
      size: 2,
      evaluate: ([s], out) =>
        out.set([
          -r * s * Math.sin(w * s),
          Math.cos(w * s),
          r * s * Math.cos(w * s),
          Math.sin(w * s),
        ]),
    });
    const fitted = curve.predict({ t });
    const step = fit(
      t,
      t.map((_, i) => [u[i] - fitted[2 * i], v[i] - fitted[2 * i + 1]]),
      { basis, metric },
    );
    expect(Math.hypot(...step.coefficients)).toBeLessThan(1e-11);
    expectEach(curve.standardErrors, step.standardErrors, 1e-9);
    const byCode = fitNonlinear(
      t,
      { u, v },
      {
        model: ([s], { w, r }) => [r * Math.cos(w * s), r * Math.sin(w * s)],
        start: { w: 1.1, r: 1 },
        ...options,
      },
    );
    expectEach(byCode.coefficients, curve.coefficients, 1e-9);
  });

  test("may be shared among workers", async () => {
    const many = decay(150_000);
    const curve = await fitParallel(DECAY, many, { start, threads: 2, standardErrors: "hc1" });
    expectMinimum(curve, many);
    const here = fitNonlinear(DECAY, many, { start, standardErrors: "hc1" });
    expectEach(curve.standardErrors, here.standardErrors, 1e-9);
    many.t[140_000] = -1e6;
    await expect(fitParallel(DECAY, many, { start })).rejects.toThrow("at row 140000 of data");
    await expect(fitParallel(many.t, many.y, { model, start })).rejects.toThrow("cannot send");
  });
});

describe("a callback", () => {
  const truth = fitNonlinear(DECAY, data, { start });
  const evaluate = ([t], parameters, [out]) =>
    t.forEach((v, i) => (out[i] = model([v], parameters)));
  const byTile = ([t], parameters, out) =>
    t.forEach((v, i) => jacobian([v], parameters).forEach((own, k) => (out[k][i] = own)));
  const byName = (row, parameters) =>
    Object.fromEntries(jacobian(row, parameters).map((own, k) => [truth.terms[k], own]));

  test.each([
    ["by rows", { model }],
    ["with a Jacobian", { model, jacobian }],
    ["with a Jacobian by name", { model, jacobian: byName }],
    ["by tiles", { model: { evaluate } }],
    ["by tiles with a Jacobian", { model: { evaluate, jacobian: byTile } }],
  ])("%s gives the formula's fit, and is stored without its code", (_, options) => {
    const curve = fitNonlinear(data.t, data.y, { start, ...options });
    expectEach(curve.coefficients, truth.coefficients, 1e-10);
    expectEach(curve.standardErrors, truth.standardErrors, 1e-8);
    expectClose(diagnose(curve, data.t, data.y).leverage, diagnose(truth, data).leverage, 1e-8);
    const text = JSON.stringify(curve);
    expect(intervals(Fit.fromJSON(text, options), [1, 2])).toEqual(intervals(curve, [1, 2]));
    expect(() => Fit.fromJSON(text)).toThrow("Supply it again as { model }");
    expect(() => Fit.fromJSON(text, { model: () => 1 })).toThrow("gives different values");
  });

  test.each([
    [0, 1e-7],
    [1e-20, 1e5],
    [1.7e12, 1e5],
  ])("takes differences that suit a peak at %d of width %d", (centre, width) => {
    const x = range(61).map((i) => centre + (width * (i - 30)) / 8);
    const y = x.map(
      (v, i) => 50 + Math.exp(-(((v - centre) / width) ** 2)) + 0.01 * Math.cos(i - 30),
    );
    const own = { m: centre, w: 1.5 * width, a: 2, c: 49 };
    const model = ([v], { m, w, a, c }) => c + a * Math.exp(-(((v - m) / w) ** 2));
    const curve = fitNonlinear(x, y, { model, start: own });
    const exact = fitNonlinear("y ~ c + a * exp(-((x - m) / w)^2)", { x, y }, { start: own });
    expectEach(curve.coefficients.slice(1), exact.coefficients.slice(1), 1e-9);
    expectEach(curve.standardErrors, exact.standardErrors, 1e-8);
  });

  test("is never called outside the bounds", () => {
    const guarded = (row, parameters) => {
      expect(parameters.k).toBeLessThanOrEqual(0.5);
      return model(row, parameters);
    };
    const small = decay(10);
    const bounds = { upper: { k: 0.5 } };
    const curve = fitNonlinear(small.t, small.y, { model: guarded, start, bounds });
    expectEach(
      curve.coefficients,
      fitNonlinear(DECAY, small, { start, bounds }).coefficients,
      1e-10,
    );
  });

  test("may itself fit, which moves the workspace", () => {
    const many = Float64Array.from(range(3000));
    let calls = 0;
    const nested = (x, parameters, out) => {
      if (++calls === 30)
        fit({ data: new Float64Array(9e5).map(Math.random), rows: 3000, cols: 300 }, many);
      evaluate(x, parameters, out);
    };
    const curve = fitNonlinear(data.t, data.y, { model: { evaluate: nested }, start });
    expectEach(curve.coefficients, truth.coefficients, 1e-10);
  });

  test("is not asked twice for the same values on a few rows", () => {
    const asked = [];
    const recording = (x, parameters, out) => {
      if (x[0].length > 1) asked.push(JSON.stringify(parameters));
      evaluate(x, parameters, out);
    };
    fitNonlinear(data.t, data.y, { model: { evaluate: recording }, start });
    expect(asked.length).toBeGreaterThan(10);
    expect(new Set(asked).size).toBe(asked.length);
  });

  test("takes its columns from a formula", () => {
    const curve = fitNonlinear(
      "y ~ log(s)",
      { s: data.t.map(Math.exp), y: data.y },
      { model, start },
    );
    expectEach(curve.predict({ s: [1] }), truth.predict({ t: [0] }), 1e-10);
  });
});

test("onIteration sees each step, and can stop the fit", () => {
  const seen = [];
  const curve = fitNonlinear(DECAY, data, { start, onIteration: (own) => seen.push(own) });
  expect(seen.map(({ iteration }) => iteration)).toEqual(range(curve.iterations).map((k) => k + 1));
  expectEach(seen.at(-1).residualSumOfSquares, curve.residualSumOfSquares, 1e-12);
  const error = failureOf(() =>
    fitNonlinear(DECAY, data, { start, onIteration: ({ iteration }) => iteration < 2 }),
  );
  expect([error.message, error.parameters]).toEqual([
    expect.stringMatching(/stopped/),
    seen[1].parameters,
  ]);
});

test("fitMany fits each group as fitNonlinear does, and lists those that failed", () => {
  const groups = { a: decay(40), b: decay(1200), c: decay(2), d: decay(9), e: decay(12) };
  groups.d.t[4] = -1e4;
  const rows = Object.entries(groups).flatMap(([g, { t, y }]) =>
    t.map((t, i) => ({ g, t, y: y[i] })),
  );
  const fits = fitMany(DECAY, rows.reverse(), { by: "g", start });
  expect([fits.failed, [...fits.rank]]).toEqual([
    [2, 3],
    [3, 3, 0, 0, 3],
  ]);
  for (const key of "abe") {
    const [g, alone] = [fits.keys.indexOf(key), fitNonlinear(DECAY, groups[key], { start })];
    expectMinimum(fits.get(key), groups[key]);
    expectEach(fits.coefficients.slice(3 * g, 3 * g + 3), alone.coefficients, 1e-10);
    expectEach(fits.standardErrors.slice(3 * g, 3 * g + 3), alone.standardErrors, 1e-9);
    expectEach(fits.rSquared[g], alone.rSquared, 1e-12);
  }
  expect(() => fits.get("c")).toThrow("needs as many observations, got 2");
  expect(() => fits.get("d")).toThrow(/the model is Infinity at row 16 of data/);
});

test.each([
  [
    DECAY,
    {},
    /"k" is not a column of the data, and the model is not linear in it.*start: \{ k: … \}/,
  ],
  ["y ~ a * exp(-k * tt)", { start: { k: 1 } }, /"tt" is not a column[^]*Did you mean t\?/],
  ["y ~ a * b * t", {}, /"b" is not a column.*together with/],
  [DECAY, { start: { K: 1 } }, /start has "K", but the model does not. Did you mean k\?/],
  [DECAY, { start: { k: NaN } }, /start must be a finite number for "k"/],
  [DECAY, { start: [1, 1, 1] }, /start must name the parameters/],
  ["y / a ~ a * t", {}, /response cannot depend on a parameter/],
  ["y ~ mean(a * t)", { start: { a: 1 } }, /statistic of the data cannot depend/],
  ["y ~ exp(t)", {}, /has no parameters/],
  ["cbind(y, t) ~ a * t", {}, /each response needs a model/],
  [DECAY, { start, bounds: { lower: { z: 0 } } }, /bounds.lower has "z"/],
  [DECAY, { start, bounds: { lower: 2, upper: 1 } }, /bounds of "k" cannot both hold/],
  [DECAY, { start, bounds: { upper: [1] } }, /must have 3 numbers/],
  [DECAY, { start, ridge: 1 }, /unknown option "ridge"/],
  [DECAY, { start, jacobian }, /jacobian is for a model that is a callback/],
  ["y ~ t", { model }, /needs start/],
  ["y ~ poly(t, 2)", { model, start }, /only lists numeric columns/],
  ["y ~ t", { model: (t, { c }) => t + c, start }, /Its first argument is a row/],
  [
    "y ~ t",
    { model, start, jacobian: (row, own) => jacobian(row, own).map(Math.abs) },
    /jacobian gives .* in "k"/,
  ],
])("%s is refused with options %#", (formula, options, message) => {
  expect(() => fitNonlinear(formula, data, options)).toThrow(message);
});

describe("a fixed parameter needs no derivative", () => {
  const bounds = { lower: { h: 2 }, upper: { h: 2 } };
  const parabola = (n) => {
    const random = new Random(n);
    const x = range(n).map((i) => (8 * i) / n - 4);
    return { x, y: x.map((v) => 2 * v * v + Math.exp(v / 2) + 0.1 * random.normal()) };
  };

  test.each([40, 3000, 20_000])("in a formula, on %i rows, or once it is stored", async (n) => {
    const [rows, start] = [parabola(n), { k: 1, a: 1 }];
    const formula = "y ~ a * x^h + exp(k * x)";
    const plain = fitNonlinear("y ~ a * x^2 + exp(k * x)", rows, { start });
    const held = fitNonlinear(formula, rows, { start, bounds });
    const shared = await fitParallel(formula, rows, { start, bounds, threads: 2 });
    for (const own of [held, shared, Fit.fromJSON(JSON.parse(JSON.stringify(held)))]) {
      expectEach(own.coefficients, [...plain.coefficients, 2], 1e-10);
      expectEach(
        intervals(own, { x: -3 }).standardErrors,
        intervals(plain, { x: -3 }).standardErrors,
        1e-8,
      );
    }
  });

  test("in a callback with a Jacobian", () => {
    const { x, y } = parabola(40);
    const held = fitNonlinear(x, y, {
      model: ([v], { a, h }) => a * v ** h,
      jacobian: ([v], { a, h }) => [v ** h, a * v ** h * Math.log(v)],
      start: { a: 1, h: 2 },
      bounds,
    });
    expectEach(held.coefficients[0], fitNonlinear("y ~ a * x^2", { x, y }).coefficients[0], 1e-12);
  });
});

describe("a refusal says what to do", () => {
  const { t, y } = data;

  test.each([
    [() => fitNonlinear("y ~ exp(TRUE * t)", data, { start: { TRUE: 1 } }), /TRUE is a constant/],
    [() => fitNonlinear(t, y, { model: exponential }), /ready-made one is called/],
    [() => fitNonlinear(t, y, { model: "exp(k * x)", start: { k: 1 } }), /given as a formula/],
    [
      () =>
        fitNonlinear([1, 2], [3, 1], {
          model: exponential(),
          bounds: { lower: { x0: 0 }, upper: { x0: 0 } },
        }),
      /3 parameters to fit/,
    ],
  ])("of call %#", (work, message) => {
    expect(work).toThrow(message);
  });

  test("of a nonlinear model in fitManyParallel", async () => {
    const offsets = [0, t.length];
    await expect(fitManyParallel(DECAY, data, { start, offsets })).rejects.toThrow(
      /use fitMany\(\)/,
    );
    await expect(fitManyParallel(t, y, { model: exponential(), offsets })).rejects.toThrow(
      /use fitMany\(\)/,
    );
  });
});

test("a misspelt column does not become a parameter, unless it is given a start", () => {
  const data = { temperature: [3, 1, 4, 1], x: [1, 2, 3, 4], y: [2, 4, 6, 8] };
  const formula = "y ~ a * x + temprature";
  const refusal = /no column "temprature". Did you mean temperature\?/;
  expect(() => fitNonlinear(formula, data)).toThrow(refusal);
  expect(() => formulaColumns(formula, { columns: Object.keys(data), start: {} })).toThrow(refusal);
  const { terms } = fitNonlinear(formula, data, { start: { temprature: 0 } });
  expect(terms).toEqual(["temprature", "a"]);
  expect(fitNonlinear("y ~ slope * x", { ...data, score: data.x }).terms).toEqual(["slope"]);
});
