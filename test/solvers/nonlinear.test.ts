import { fit, fitNonlinear, NumericalError } from "gramfit";
import { describe, expect, test } from "vitest";
import { decay, expectMinimum, failureOf } from "../support/curves.js";
import { expectClose, expectEach } from "../support/expect.js";
import { range } from "../support/numbers.js";
import { Random } from "../support/random.js";

const DECAY = "y ~ a * exp(-k * t) + c";

describe("the minimum", () => {
  test.each([5, 40, 896, 897, 5000, 60_000])("of %i rows is stationary to rounding", (n) => {
    const data = decay(n);
    const model = fitNonlinear(DECAY, data, { start: { k: 3 } });
    expect(model.terms).toEqual(["k", "a", "c"]);
    expectMinimum(model, data);
  });

  test("is the linear fit, if the model is linear", () => {
    const data = decay(50);
    const [curve, line] = [fitNonlinear("y ~ c + b * t", data), fit("y ~ t", data)];
    for (const field of ["coefficients", "standardErrors", "residualSumOfSquares", "rSquared"])
      expectEach(curve[field], line[field], 1e-13);
  });

  test.each([
    [1e-150, 1, 1],
    [1e150, 1e-100, 1],
    [1e-100, 1e200, 1e100],
    [1, 1e-200, 1e-200],
  ])("does not depend on units: t × %d, y × %d, weights × %d", (ofT, ofY, weight) => {
    for (const n of [30, 1000]) {
      const { t, y } = decay(n);
      const plain = fitNonlinear(DECAY, { t, y }, { start: { k: 3 } });
      const model = fitNonlinear(
        DECAY,
        { t: t.map((v) => v * ofT), y: y.map((v) => v * ofY) },
        { start: { k: 3 / ofT }, weights: t.map(() => weight) },
      );
      for (const field of ["coefficients", "standardErrors"]) {
        const [k, a, c] = model[field];
        expectEach([k * ofT, a / ofY, c / ofY], plain[field], 1e-9);
      }
    }
  });

  test("is found on calendar years, whose amplitude is near underflow", () => {
    const { t, y } = decay(30);
    const [k] = fitNonlinear(DECAY, { t, y }, { start: { k: 1 } }).coefficients;
    const years = { t: t.map((v) => 2020 - 4 * v), y };
    const model = fitNonlinear(DECAY, years, { start: { k: -0.15 } });
    expectEach(model.coefficients[0], -k / 4, 1e-9);
  });

  test("is found for a narrow peak among timestamps", () => {
    const random = new Random(2);
    const t = range(200).map((i) => 10 * i);
    const y = t.map((v) => 3 * Math.exp(-(((v - 900) / 120) ** 2)) + 0.05 * random.normal());
    const peak = (origin) =>
      fitNonlinear(
        "y ~ a * exp(-((t - m) / w)^2)",
        { t: t.map((v) => new Date(origin + v)), y },
        { start: { m: origin + 800, w: 200 } },
      ).coefficients;
    const [near, far] = [peak(0), peak(1.7e12)];
    expect(Math.abs(far[0] - 1.7e12 - near[0])).toBeLessThan(2.5e-4);
    expectEach(far.slice(1), near.slice(1), 1e-9);
  });

  test("is found where the residual is so large that Gauss and Newton's steps diverge", () => {
    // Dennis and Schnabel's example.
    const data = { t: [1, 2, 3], y: [2, 4, -8] };
    const [k] = fitNonlinear("y ~ exp(k * t)", data, { start: { k: 1 } }).coefficients;
    const slope = data.t.reduce(
      (sum, t, i) => sum + t * Math.exp(k * t) * (data.y[i] - Math.exp(k * t)),
      0,
    );
    expect(k).toBeCloseTo(-0.791486, 6);
    expect(Math.abs(slope)).toBeLessThan(1e-10);
  });

  test("is found for a peak that a sample of the rows misses", () => {
    const random = new Random(5);
    const t = Float64Array.from(range(100_000));
    const y = t.map((v) => 9 * Math.exp(-(((v - 50_150) / 8) ** 2)) + 0.1 * random.normal());
    const start = { m: 50_140, w: 20 };
    const model = fitNonlinear("y ~ a * exp(-((t - m) / w)^2) + c", { t, y }, { start });
    expect(Math.abs(model.coefficients[0] - 50_150)).toBeLessThan(0.5);
  });

  test("may lie on a corner of the model", () => {
    const x = range(11);
    const y = x.map((v) => Math.min(v, 5) + (v === 5 ? 0.6 : 0.01 * Math.sin(7 * v)));
    const model = fitNonlinear("y ~ a + b * pmin(x, knee)", { x, y }, { start: { knee: 3.3 } });
    const line = fit("y ~ pmin(x, 5)", { x, y });
    expectEach(model.coefficients, [5, ...line.coefficients], 1e-8);
  });
});

describe("hard starts and exact data", () => {
  const exact = decay(25, 0);

  test.each([{ k: 1 }, { k: 1, a: 0, c: 0 }, { k: 0 }, { k: 1e5 }, { k: 0.7, a: 5, c: 1 }])(
    "converge from %o",
    (start) => {
      const model = fitNonlinear(DECAY, exact, { start });
      expectEach(model.coefficients, [0.7, 5, 1], 1e-13);
      expect(model.residualSumOfSquares).toBeLessThan(1e-27);
    },
  );

  test.each([0, 4])("y = %d throughout is fitted", (level) => {
    const model = fitNonlinear(
      DECAY,
      { ...exact, y: exact.y.map(() => level) },
      { start: { k: 1 } },
    );
    for (const value of model.predict(exact)) expect(value).toBeCloseTo(level, 13);
  });

  test("a redundant parameter stays where it starts, and lowers the rank", () => {
    const data = decay(40);
    const [k] = fitNonlinear("y ~ a * exp(-k * t)", data, { start: { k: 1 } }).coefficients;
    const model = fitNonlinear("y ~ a * exp(c - k * t)", data, { start: { a: 1, c: 0.5, k: 1 } });
    expectEach(model.coefficients.slice(1), [0.5, k], 1e-10);
    expect([model.rank, model.aliased, model.standardErrors[1]]).toEqual([2, [1], NaN]);
  });

  test("equal starts for two like terms come apart", () => {
    const t = range(40).map((i) => i / 5);
    const y = t.map((v) => 2 * Math.exp(-3 * v) + Math.exp(-0.4 * v));
    const start = { k: 1, l: 1 };
    const model = fitNonlinear("y ~ a * exp(-k * t) + b * exp(-l * t)", { t, y }, { start });
    expectEach([...model.coefficients.slice(0, 2)].sort(), [0.4, 3], 1e-10);
  });

  test.each([
    ["y ~ a^2 * x", { a: 0 }, (x) => 4 * x, 2],
    ["y ~ cos(w * x)", { w: 0 }, (x) => Math.cos(0.3 * x), 0.3],
  ])("%s leaves a maximum where it has no slope", (formula, start, f, expected) => {
    const x = range(9).map((i) => i - 4);
    const [found] = fitNonlinear(formula, { x, y: x.map(f) }, { start }).coefficients;
    expectEach(Math.abs(found), expected, 1e-12);
  });

  test("a start midway between two peaks is a saddle, and is left", () => {
    const x = range(41).map((i) => i / 4 - 5);
    const y = x.map((v) => Math.exp(-((v - 2) ** 2)) + Math.exp(-((v + 2) ** 2)));
    const model = fitNonlinear("y ~ a * exp(-(x - m)^2)", { x, y }, { start: { m: 0 } });
    expect(Math.abs(model.coefficients[0])).toBeCloseTo(2, 2);
  });

  test("a step to where the model is NaN is rejected", () => {
    const x = range(20).map((i) => i + 1);
    const y = x.map((v) => Math.log(v - 0.99));
    expectEach(
      fitNonlinear("y ~ log(x - b)", { x, y }, { start: { b: -30 } }).coefficients,
      [0.99],
      1e-13,
    );
  });

  test.each(["(c / x)^h", "(x / c)^-h", "exp(h * (log(c) - log(x)))"])(
    "%s has its limits at x = 0",
    (term) => {
      const x = [0, 0, 0.1, 0.3, 1, 3, 10, 30];
      const y = x.map((v, i) => 1 + 4 / (1 + (2 / v) ** 1.3) + 0.03 * Math.sin(9 * i));
      const at = (x) =>
        fitNonlinear(`y ~ a + b / (1 + ${term})`, { x, y }, { start: { c: 1, h: 1 } });
      const [model, near] = [at(x), at(x.map((v) => v || 1e-40))];
      expectEach(model.coefficients, near.coefficients, 1e-10);
      expectEach(model.standardErrors, near.standardErrors, 1e-9);
    },
  );
});

describe("no minimum is an error with the last parameters", () => {
  const x = range(12).map((i) => i + 1);

  test.each([
    [
      "a curve that only approaches a line",
      "y ~ V * x / (K + x)",
      (v) => 2 * v + 0.01 * v * v,
      { K: 3 },
      { lower: { K: 0 }, upper: { V: Infinity } },
    ],
    [
      "a step in place of a slope",
      "y ~ a / (1 + exp((m - x) / s))",
      (v) =>
        Number(v > 6) +
        0.1 * Math.cos(3.1 * v) * (v > 6 ? -1 : 1) * Number(v !== 6 && v !== 7) -
        0.2 * Number(v === 6) +
        0.2 * Number(v === 7),
      { m: 5, s: 2 },
    ],
    ["a parameter without a slope", "y ~ a * (x > m)", (v) => v, { m: 4.5 }],
  ])("for %s", (_, formula, f, start, bounds) => {
    const error = failureOf(() => fitNonlinear(formula, { x, y: x.map(f) }, { start, bounds }));
    expect(error).toBeInstanceOf(NumericalError);
    expect(error.message).toMatch(/^no minimum was found.*Try another start/);
    expect(Object.keys(error.parameters)).toEqual(expect.arrayContaining(Object.keys(start)));
  });

  test("after maxIterations, from where the fit can go on", () => {
    const data = decay(30);
    const error = failureOf(() => fitNonlinear(DECAY, data, { start: { k: 9 }, maxIterations: 2 }));
    expect(error.message).toMatch(/in 2 iterations.*raise maxIterations/);
    expectMinimum(fitNonlinear(DECAY, data, { start: error.parameters }), data);
  });

  test.each([30, 3000, 50_000])("a start that is NaN names its row, of %i", (n) => {
    const { t, y } = decay(n);
    t[n - 7] = -2;
    t[3] = NaN;
    const options = { start: { b: 1 }, missing: "omit" };
    expect(() => fitNonlinear("y ~ a * log(t + b)", { t, y }, options)).toThrow(
      `the model is NaN at row ${n - 7} of data`,
    );
  });

  test("whatever is returned from a random start is a local minimum", () => {
    const random = new Random(11);
    const formula = "y ~ a * sin(w * x + p) + b * exp(-k * x)";
    let returned = 0;
    for (let trial = 0; trial < 60; trial++) {
      const data = { x, y: random.vector(x.length) };
      const start = { w: random.uniform(0, 3), p: random.normal(), k: random.normal() };
      let model;
      if (failureOf(() => (model = fitNonlinear(formula, data, { start })))) continue;
      returned++;
      const squares = ([w, p, k, a, b]) =>
        x.reduce(
          (sum, v, i) => sum + (data.y[i] - a * Math.sin(w * v + p) - b * Math.exp(-k * v)) ** 2,
          0,
        );
      const best = squares(model.coefficients);
      expectClose(model.residualSumOfSquares, best, 1e-9);
      for (let probe = 0; probe < 50; probe++) {
        const near = model.coefficients.map((value) => value * (1 + 1e-4 * random.normal()));
        expect(squares(near)).toBeGreaterThan(best * (1 - 1e-13));
      }
    }
    expect(returned).toBeGreaterThan(30);
  });
});

describe("bounds", () => {
  const data = decay(60);
  const fitting = (bounds, start = { k: 1 }) => fitNonlinear(DECAY, data, { start, bounds });

  test("that do not bind change nothing", () => {
    const model = fitting({ lower: 0, upper: [10, 10, 10] });
    expectEach(model.coefficients, fitting().coefficients, 1e-10);
    expect(model.active).toEqual([]);
  });

  test.each([
    [{ upper: { k: 0.5 } }, 0, 0.5, "y ~ a * exp(-0.5 * t) + c", undefined],
    [{ lower: { c: 1.3 } }, 2, 1.3, "y ~ a * exp(-k * t) + 1.3", { k: 1 }],
    [{ lower: { a: 4 }, upper: { a: 4 } }, 1, 4, "y ~ 4 * exp(-k * t) + c", { k: 1 }],
  ])("%j holds a parameter exactly", (bounds, held, value, formula, start) => {
    const [model, rest] = [fitting(bounds), fitNonlinear(formula, data, { start })];
    expect([model.coefficients[held], model.standardErrors[held]]).toEqual([value, NaN]);
    expect([model.active, model.rank, model.aliased]).toEqual([[held], 2, []]);
    for (const field of ["coefficients", "standardErrors"])
      expectEach(
        model[field].filter((_, k) => k !== held),
        rest[field],
        1e-9,
      );
  });

  test("fix a parameter that has no start", () => {
    const model = fitting({ lower: { k: 0.5 }, upper: { k: 0.5 } }, {});
    expect(model.coefficients[model.terms.indexOf("k")]).toBe(0.5);
  });

  test("may leave a whole term out", () => {
    const model = fitting({ upper: { a: 0 }, lower: { k: 0 } });
    expectEach(model.coefficients.slice(1), [0, data.y.reduce((a, b) => a + b) / 60], 1e-12);
  });

  test("meet the optimality conditions on random boxes", () => {
    const random = new Random(3);
    for (let trial = 0; trial < 100; trial++) {
      const lower = [0.7, 5, 1].map((value) => value * random.uniform(0.3, 1.3));
      const upper = lower.map((value) => value * random.uniform(1.01, 2));
      expectMinimum(fitting({ lower, upper }), data, { lower, upper });
    }
  });
});

describe("plateaus beside a bound", () => {
  const data = decay(40);
  const late = { t: data.t.slice(6), y: data.y.slice(6) };
  const bounds = { lower: 0 };

  test.each([
    ["y ~ 5 * exp(-k * t) + 1", { k: 45 }],
    ["y ~ 5 * exp(-k * t) + 1", { k: 300 }],
    ["y ~ 5 * exp(-k * t) + 1", { k: 600 }],
    ["y ~ 5 * exp(-t / k) + 1", { k: 1e20 }],
  ])("%s from %o does not jump to the bound", (formula, start) => {
    const model = fitNonlinear(formula, late, { start, bounds, maxIterations: 100 });
    const near = fitNonlinear(formula, late, { start: { k: 1 } });
    expectEach(model.coefficients, near.coefficients, 1e-10);
  });

  test("a step that a bound cuts short does not keep the next ones short", () => {
    const t = range(34).map((i) => 1 + (6 * i) / 39);
    const y = t.map((v) => 5 * Math.exp(-0.7 * v) + 1);
    for (let k = 20; k < 100; k += 4) {
      const model = fitNonlinear("y ~ 5 * exp(-k * t) + 1", { t, y }, { start: { k }, bounds });
      expect(model.iterations).toBeLessThan(100);
    }
  });

  test("two parameters that hide each other leave their bounds", () => {
    const { t } = late;
    const y = t.map((v) => 3 * Math.exp(-4 * Math.exp(-v)));
    const start = { b: 0, k: 0 };
    const growth = fitNonlinear("y ~ a * exp(-b * exp(-k * t))", { t, y }, { start, bounds });
    expectEach(growth.coefficients, [4, 1, 3], 1e-12);

    const model = ([x], { a, b, c }) => a * x ** b + c;
    const roots = t.map((v) => 2 * Math.sqrt(v) + 1);
    const power = fitNonlinear(t, roots, { model, start: { a: 0, b: 0, c: 20 }, bounds });
    expectEach(power.coefficients, [2, 0.5, 1], 1e-10);
  });

  test("a minimum on a bound where the slope is infinite is reached", () => {
    const model = fitNonlinear("y ~ a * exp(-t) - sqrt(s)", data, { start: { s: 1 }, bounds });
    const without = fitNonlinear("y ~ a * exp(-t)", data);
    expect(model.active).toEqual([0]);
    expectEach(model.residualSumOfSquares, without.residualSumOfSquares, 1e-12);
  });
});

describe("exact data", () => {
  const t = range(40).map((i) => i / 6);

  test.each([
    ["a step", "y ~ a / (1 + exp(-k * (t - m)))", (v) => Number(v > 3.1), { k: 1, m: 2 }],
    ["a spike", DECAY, (v) => (v === 0 ? 5 : 1), { k: 1 }],
    ["a straight line", DECAY, (v) => 2 * v + 1, { k: 1 }],
    ["a line far from zero", DECAY.replace("* t", "* (t + 1)"), (v) => 2 * v + 3, { k: 1 }],
    ["zero", "y ~ exp(-k * (t + 1))", () => 0, { k: 1 }],
  ])("that only a limit fits have no minimum: %s", (_, formula, f, start) => {
    const error = failureOf(() => fitNonlinear(formula, { t, y: t.map(f) }, { start }));
    expect(error?.message).toMatch(/no longer determine "k"/);
  });

  test("are fitted by a model with a term to spare", () => {
    const random = new Random(1);
    const model = ([x], { k, l, a, b }) => a * Math.exp(-k * x) + b * Math.exp(-l * x);
    for (let n = 10; n < 40; n++) {
      const t = range(n).map((i) => (6 * i) / n - 2);
      const y = t.map((v) => 5 * Math.exp(-0.7 * v));
      const start = { k: 0.7 + 0.05 * random.normal(), l: 3 + 0.2 * random.normal() };
      for (const fitted of [
        fitNonlinear("y ~ a * exp(-k * t) + b * exp(-l * t)", { t, y }, { start }).predict({ t }),
        fitNonlinear(t, y, { model, start: { ...start, a: 4, b: 0.05 } }).predict(t),
      ])
        expectEach(fitted, y, 1e-10);
    }
  });
});

describe("an amplitude that overflows", () => {
  const { t, y } = decay(40);
  const from = (origin, k) =>
    fitNonlinear(DECAY, { t: t.map((v) => v + origin), y }, { start: { k } });

  test("at the start is no obstacle", () => {
    expectEach(from(500, 1.44).coefficients[0], from(0, 1).coefficients[0], 1e-9);
  });

  test("short of the minimum is named, and is still finite", () => {
    const error = failureOf(() => from(2000, 0.1));
    expect(error.message).toMatch(/"a" is about to overflow.*nearer origin/);
    expect(Object.values(error.parameters).every(Number.isFinite)).toBe(true);
  });
});

test("a fit may take all of maxIterations", () => {
  const fitting = (maxIterations) =>
    fitNonlinear(DECAY, decay(30), { start: { k: 9 }, maxIterations });
  const { iterations, coefficients } = fitting();
  expect(fitting(iterations).coefficients).toEqual(coefficients);
  expect(() => fitting(iterations - 1)).toThrow(/raise maxIterations/);
});
