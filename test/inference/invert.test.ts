import { readFileSync } from "node:fs";
import {
  Accumulator,
  bspline,
  contrast,
  custom,
  Fit,
  fit,
  fitMany,
  fitStream,
  fourier,
  intervals,
  invert,
  on,
  polynomial,
} from "gramfit";
import { fitManyParallel, fitParallel } from "gramfit/parallel";
import { describe, expect, test } from "vitest";
import { expectClose, expectEach } from "../support/expect.js";
import { range } from "../support/numbers.js";
import { Random } from "../support/random.js";

const random = new Random(1);
const sum = (values) => values.reduce((a, b) => a + b, 0);
const grid = (n, low, high) => range(n).map((k) => low + ((high - low) * k) / (n - 1));
const extremes = (x) => [x.reduce((a, b) => Math.min(a, b)), x.reduce((a, b) => Math.max(a, b))];
const noisy = (x, f, sigma) => x.map((value) => f(value) + sigma * random.normal());

const x = grid(40, 1, 9);
const y = noisy(x, (u) => 2 + 3 * Math.log(u) + u / 2, 0.1);
const weights = x.map(() => random.uniform(0.5, 2));

describe("a line", () => {
  /** The roots of (y − a − bx)² = t²s²(1/m + 1/n + (x − x̄)²/Sxx), and the delta method's error. */
  function fieller(model, x, y, m, level = 0.95) {
    const [n, [a, b], s] = [x.length, model.coefficients, model.residualStandardDeviation];
    const slope = contrast(model, [0, 1], { level });
    const t = (slope.confidenceUpper - slope.estimate) / slope.standardError;
    const mean = sum(x) / n;
    const sxx = sum(x.map((u) => (u - mean) ** 2));
    const [d, g] = [(y - a) / b - mean, (t * s) ** 2 / (b * b * sxx)];
    const reach = Math.abs((t * s) / b) * Math.sqrt((d * d) / sxx + (1 - g) * (1 / m + 1 / n));
    const error = Math.abs(s / b) * Math.sqrt(1 / m + 1 / n + (d * d) / sxx);
    return [mean + d, error, mean + (d - reach) / (1 - g), mean + (d + reach) / (1 - g)];
  }
  const row = (result, k = 0) =>
    ["x", "standardErrors", "lower", "upper"].map((key) => result[key][k]);

  test.each([
    [2, 0.1, {}, 1],
    [-2, 3, { level: 0.99 }, 1],
    [2, 3, { weights: 3 }, 3],
    [2, 3, { interval: "confidence" }, Infinity],
  ])("of slope %d and noise %d has Fieller's interval under %j", (slope, sigma, options, m) => {
    const model = fit(
      x,
      noisy(x, (u) => 1 + slope * u, sigma),
    );
    const targets = model.predict([1, 1.01, 4.2, 9]);
    const result = invert(model, targets, options);
    targets.forEach((target, k) =>
      expectClose(row(result, k), fieller(model, x, target, m, options.level), 1e-13),
    );
  });

  test("gives each y the band of its own weight", () => {
    const model = fit(
      x,
      noisy(x, (u) => u, 1),
    );
    const own = range(300).map(() => 2 ** random.uniform(-3, 3));
    const targets = model.predict(own.map(() => random.uniform(1, 9)));
    const result = invert(model, targets, { weights: own });
    own.forEach((m, k) => expectClose(row(result, k), fieller(model, x, targets[k], m), 1e-13));
    expect(row(invert(model, 5, { weights: 0 })).slice(1)).toEqual([Infinity, -Infinity, Infinity]);
  });

  test("whose slope is in doubt has a whole line or a half line", () => {
    const few = [1, 2, 3, 4, 5];
    const model = fit(few, [1, 3, 1.5, 4, 2.5]);
    expect(row(invert(model, 2.4)).slice(2)).toEqual([-Infinity, Infinity]);
    const far = row(invert(model, 30, { domain: [0, 100] }));
    expect(far[3]).toBe(Infinity);
    expectClose(far[2], fieller(model, few, 30, 1)[2], 1e-13);
  });

  test("through its points has no width, and reaches both ends", () => {
    const result = invert(fit([0, 0.1, 0.7], [0, 0.3, 2.1]), [0, 1.5, 2.1]);
    for (const key of ["x", "lower", "upper"]) expectClose(result[key], [0, 0.5, 0.7], 1e-14);
  });
});

describe("a curve", () => {
  const data = { dose: x, y, weights };
  const named = (dose) => ({ dose });
  const same = (u) => u;

  test.each([
    ["a cubic", () => fit(x, y, { basis: polynomial(3) }), same],
    ["a spline", () => fit(x, y, { basis: bspline({ knots: [3, 5, 7] }) }), same],
    ["waves", () => fit(x, y, { basis: fourier({ period: 40, harmonics: 2 }) }), same],
    [
      "callbacks",
      () => fit(x, y, { basis: custom([() => 1, ([u]) => Math.log(u), ([u]) => u]) }),
      same,
    ],
    [
      "one column of two",
      () => fit({ y, dose: x }, y, { basis: on("dose", polynomial(2)) }),
      named,
    ],
    ["transforms", () => fit("y ~ log(dose) + I(dose^2)", data), named],
    ["an offset", () => fit("y ~ log(dose) + offset(dose / 2)", data), named],
    ["weights", () => fit("y ~ sqrt(dose)", data, { weights: "weights" }), named],
    ["a sandwich", () => fit("y ~ poly(dose, 3)", data, { standardErrors: "hc3" }), named],
    ["a stored model", () => Fit.fromJSON(JSON.stringify(fit("y ~ log(dose)", data))), named],
  ])("with %s returns to x, and its band meets y at the bounds", (_, make, rows) => {
    const model = make();
    const at = grid(25, 1.5, 7.5);
    const targets = model.predict(rows(at));
    const result = invert(model, targets, { weights: 2 });
    const band = (u) => intervals(model, rows(u), { weights: at.map(() => 2) });
    expectEach(result.x, at, 1e-14);
    expectEach(band(result.lower).predictionUpper, targets, 1e-14);
    expectEach(band(result.upper).predictionLower, targets, 1e-14);
  });

  test("of callbacks has the standard errors of the same formula", () => {
    const basis = custom([() => 1, ([u]) => Math.log(u)]);
    const [a, b] = [fit(x, y, { basis }), fit("y ~ log(dose)", data)].map((own) =>
      invert(own, [4, 8, 11]),
    );
    expectEach(a.standardErrors, b.standardErrors, 1e-9);
  });

  test("in log x has the bounds of a line in that, however far out", () => {
    const dose = grid(12, -12, 3).map(Math.exp);
    const signal = noisy(dose, Math.log, 4);
    const line = fit(dose.map(Math.log), signal);
    const targets = line.predict([-11.9, -4, 2.9]);
    const [direct, logs] = [
      invert(fit("signal ~ log(dose)", { dose, signal }), targets),
      invert(line, targets),
    ];
    for (const key of ["x", "lower", "upper"])
      expectEach(direct[key], logs[key].map(Math.exp), 1e-12);
  });

  test("in dates gives milliseconds", () => {
    const [start, day] = [Date.UTC(2024, 0, 1), 864e5];
    const when = range(40).map((k) => new Date(start + k * day));
    const days = invert(fit(range(40), y, { basis: polynomial(2) }), 8);
    for (const model of [
      fit(when, y, { basis: polynomial(2) }),
      fit("y ~ poly(I(when / 1000), 2)", { when, y }),
    ]) {
      for (const key of ["x", "lower", "upper"])
        expectEach(invert(model, 8)[key], [start + day * days[key][0]], 1e-15);
      expect(invert(model, 8, { domain: [when[0], when[2]] }).x[0]).toBeNaN();
    }
  });

  test("is that of the output that is named", () => {
    const both = fit(x, { a: x, b: y });
    const [picked, alone] = [invert(both, [5, 8], { output: "b" }), invert(fit(x, y), [5, 8])];
    for (const key of Object.keys(alone)) expectEach(picked[key], alone[key], 1e-12);
  });

  test("has no bounds where intervals() has none", () => {
    for (const model of [fit(x, y, { weights }), fit(x, y, { ridge: 1 })]) {
      const result = invert(model, model.predict([4]));
      expectEach([result.x[0], result.lower[0], result.upper[0]], [4, NaN, NaN], 1e-14);
    }
  });
});

describe("the count of roots", () => {
  const u = grid(30, -1, 2);
  const exact = (f, degree) => fit(u, u.map(f), { basis: polynomial(degree) });

  test("tells none, one and two apart", () => {
    const model = exact((v) => (v - 0.3) ** 2, 2);
    expectEach(
      invert(model, [-1e-12, 1e-12, 1, 2.25, 3, NaN, null]).x,
      [NaN, NaN, NaN, 1.8, NaN, NaN, NaN],
      1e-14,
    );
    expectClose(invert(model, 0).x, [0.3], 1e-6);
    expectClose(invert(model, 9, { domain: [0, 10] }).x, [3.3], 1e-14);
    expect(invert(model, []).x).toHaveLength(0);
  });

  test("sees two turning points that are 2e-4 apart", () => {
    for (const centre of range(20).map(() => random.uniform(-0.9, 1.9))) {
      // Its extremes are ±2e-12, at 1e-4 from the centre.
      const model = exact((v) => (v - centre) ** 3 - 3e-8 * (v - centre), 3);
      const found = invert(model, [-2.2e-12, -1.8e-12, 0, 1.8e-12, 2.2e-12]).x;
      expect([...found].map(Number.isNaN)).toEqual([false, true, true, true, false]);
    }
  });

  test("stops tracing at the noise of terms that cancel", () => {
    let calls = 0;
    const basis = custom([() => 1, ([v]) => (calls++, (v + 30) ** 2 - 60 * v - 900)]);
    const model = fit(
      u,
      noisy(u, (v) => v * v, 0.01),
      { basis },
    );
    calls = 0;
    expectClose(invert(model, model.predict([1.5])).x, [1.5], 1e-10);
    expect(calls).toBeLessThan(20_000);
  });

  test("takes no jump, pole or plateau for a root", () => {
    const of = (formula, f, targets) => invert(fit(formula, { u, y: u.map(f) }), targets).x;
    expectEach(
      of("y ~ u + I(u > 0.5)", (v) => v + Number(v > 0.5), [0.25, 1, 2]),
      [0.25, NaN, 1],
      1e-14,
    );
    expectEach(
      of("y ~ I(1 / (u - 0.3))", (v) => 1 / (v - 0.3), [0, 5, -5]),
      [NaN, 0.5, 0.1],
      1e-14,
    );
    expectEach(
      of("y ~ pmax(u, 0)", (v) => Math.max(v, 0), [0, 1]),
      [NaN, 1],
      1e-14,
    );
  });

  test.each([1, 2, 3])("and the first exits match a fine scan of wiggly spline %i", (seed) => {
    const own = new Random(seed);
    const at = range(1500).map(() => own.uniform() ** 2);
    const knots = grid(80, 0.02, 0.98).map((v) => v * v);
    const model = fit(
      at,
      at.map((v) => 12 * Math.sqrt(v) + own.normal() / 2),
      { basis: bspline({ knots }) },
    );
    const [low, high] = extremes(at);
    const scan = grid(1e5, 0, 1).map((v) => Math.min(high, low + (high - low) * v * v));
    const band = intervals(model, scan);
    const targets = range(100).map(() => own.uniform(1.5, 10.5));
    const result = invert(model, targets);
    targets.forEach((target, k) => {
      const crossings = scan.filter(
        (_, i) => i > 0 && band.fit[i] > target !== band.fit[i - 1] > target,
      );
      expect(Number.isNaN(result.x[k])).toBe(crossings.length !== 1);
      if (crossings.length !== 1) return;
      const holds = (i) => band.predictionLower[i] <= target && target <= band.predictionUpper[i];
      const [first, end] = [result.lower[k], result.upper[k]].map((edge) =>
        scan.findIndex((v) => v > edge),
      );
      expect(range(end - first).every((i) => holds(first + i))).toBe(true);
      expect([holds(first - 1), holds(end)]).toEqual([false, false]);
    });
    expect(new Set([...result.x].map(Number.isNaN)).size).toBe(2);
  });
});

describe("the domain", () => {
  const domainOf = (model) => model.toJSON().domain;
  /** Rows without y or without weight lie beyond all that count. */
  function table(n) {
    const dose = range(n).map((k) =>
      k % 7 === 3 ? 1e-3 : k % 11 === 5 ? 1e3 : random.uniform(1, 9),
    );
    const y = dose.map((u) => (u < 1 ? NaN : u + random.normal()));
    return { dose, y, w: dose.map((u) => Number(u < 9)), g: range(n).map((k) => k % 3) };
  }
  const counted = ({ dose, g }, group?) =>
    extremes(dose.filter((u, k) => u >= 1 && u < 9 && (group ?? g[k]) === g[k]));
  const slice = (data, from, to) =>
    Object.fromEntries(Object.keys(data).map((key) => [key, data[key].slice(from, to)]));
  const options = { weights: "w", missing: "omit" } as const;

  describe.each([
    "y ~ dose",
    "y ~ log(dose)",
    "y ~ sqrt(dose) + I(dose^2)",
    "y ~ poly(dose, 2, raw = TRUE)",
  ])("of %s", (formula) => {
    test.each([30, 30_000])("is that of the rows that count, of %i", async (n) => {
      const data = table(n);
      const batches = [slice(data, 0, 9), slice(data, 9, n)];
      for (const model of [
        fit(formula, data, options),
        fit(formula, data, { ...options, method: "qr" }),
        await fitParallel(formula, data, { ...options, threads: 2 }),
        await fitStream(batches, { ...options, formula }),
        await fitStream(() => batches, { ...options, formula }),
      ])
        expect(domainOf(model)).toEqual(counted(data));
    });

    test.each(["auto", "qr"] as const)("is each group's own, by method %s", async (method) => {
      const [data, grouped] = [table(90), { ...options, by: "g", method }];
      for (const fits of [
        fitMany(formula, data, grouped),
        await fitManyParallel(formula, data, grouped),
      ])
        for (const g of fits.keys) {
          const model = fits.get(g);
          expect(domainOf(model)).toEqual(counted(data, g));
          expectEach(invert(model, model.predict({ dose: 5 }), { domain: [4, 6] }).x, [5], 1e-14);
        }
    });

    test("outlasts single rows, storage, merging and forgetting", () => {
      const data = table(60);
      const fill = (from, to, more = {}) =>
        range(to - from).reduce(
          (own, k) => own.add(slice(data, from + k, from + k + 1)),
          new Accumulator({ ...options, formula, ...more }),
        );
      const merged = Accumulator.deserialize(fill(0, 30).serialize()).merge(fill(30, 60));
      for (const own of [merged, fill(0, 60, { halfLife: 20 })])
        expect(domainOf(own.solve())).toEqual(counted(data));
    });
  });

  test("has the extremes of short lines, wherever they lie", () => {
    const offsets = range(101).map((g) => 7 * g + (g % 4));
    const [u, v] = random.matrix(2, offsets[100]);
    const fits = fitMany(u, v, { offsets });
    for (const g of range(100)) {
      const [own, theirs] = [u, v].map((all) => all.slice(offsets[g], offsets[g + 1]));
      for (const model of [fits.get(g), fit(own, theirs)])
        expect(domainOf(model)).toEqual(extremes(own));
    }
  });

  test("has the extremes that a sample misses", () => {
    const many = Float64Array.from(range(2e5), () => random.uniform());
    [many[77_777], many[199_999]] = [-0.01, 1.01];
    const noise = many.map((u) => u + random.normal());
    for (const model of [fit(many, noise), new Accumulator().add(many, noise).solve()])
      expect(domainOf(model)).toEqual([-0.01, 1.01]);
  });

  test("is null for other models", () => {
    const data = { x, y, weights, g: x.map((u) => (u > 4 ? "a" : "b")), k: x.map(Math.round) };
    for (const formula of [
      "y ~ x + g",
      "y ~ I(x * weights)",
      "y ~ factor(k)",
      "y ~ 1",
      "y ~ x | g",
      'y ~ as.numeric(g == "a")',
    ])
      expect(domainOf(fit(formula, data))).toBeNull();
  });

  test("is unknown in version 1, even after more rows", () => {
    const sample = (name) => readFileSync(new URL(`../stored/${name}`, import.meta.url));
    const state = Accumulator.deserialize<{ outputs: 2 }>(sample("accumulator-1.bin"));
    state.add({ t: [1001, 1002] }, { u: [1, 2], v: [3, 4] });
    for (const model of [Fit.fromJSON(sample("fit-1.json").toString()), state.solve()])
      expect(() => invert(model, 5, { output: "u" })).toThrow(/stored without the range/);
  });

  test("must be given for a model that was stored without one", () => {
    const { domain, ...stored } = fit(x, y).toJSON();
    const model = Fit.fromJSON(stored);
    expect(() => invert(model, 5)).toThrow(/stored without the range.*domain: \[low, high\]/);
    expect(invert(model, 5, { domain: domain as [number, number] })).toEqual(invert(fit(x, y), 5));
  });
});

test.each([
  [() => invert(fit({ a: x, b: weights }, y), 5), /one predictor, but this has "a", "b"/],
  [() => invert(fit("y ~ 1", { y }), 5), /one predictor, but this has none/],
  [() => invert(fit("y ~ factor(k)", { y, k: x.map(Math.round) }), 5), /"k" is a factor/],
  [() => invert(fit(x, { a: x, b: y }), 5), /invert\(\) needs \{ output \}/],
  [() => invert(fit([2, 2, 2], [1, 2, 3]), 2), /ran from 2 to 2/],
  [() => invert(fit(x, y), [5, Infinity]), /y\[1\] must be a finite number/],
  [() => invert(fit(x, y), 5, { domain: [3, 1] }), /low < high, got \[3, 1\]/],
  [() => invert(fit(x, y), [5, 6], { weights: [1] }), /weights must have 2 rows like y/],
  [
    () => invert(fit(x, y), [5, 6], { weights: [1, -1] }),
    /weights\[1\] must be finite and non-negative/,
  ],
  [() => invert(fit(x, y), 5, { weights: 2, interval: "confidence" }), /new observations/],
])("refuses by name, case %#", (call, message) => {
  expect(call).toThrow(message);
});
