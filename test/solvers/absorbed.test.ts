import { affine, categorical, concat, fit, lstsq, NumericalError, on } from "gramfit";
import { describe, expect, test } from "vitest";
import { LINKS, panel, writtenOut } from "../support/absorbed.js";
import { expectClose, expectEach, expectResidual } from "../support/expect.js";
import { range, worst } from "../support/numbers.js";
import { promisedErrors } from "../support/oracle.js";
import { Random } from "../support/random.js";

const absorb = ["a", "b"];
const SMALL = { rows: 80, a: 10, b: 6 };

function expectExact(result, truth) {
  expect(result.aliased).toEqual(truth.aliased);
  expect(result.residualDegreesOfFreedom).toBe(truth.residualDegreesOfFreedom);
  const error = worst(promisedErrors(result.coefficients, truth));
  expect(error).toBeLessThanOrEqual(1e-10);
  expect(error).toBeLessThanOrEqual(result.errorEstimate + 2 * Number.EPSILON);
  expect(result.errorEstimate).toBeLessThanOrEqual(1e-9);
}

const WEIGHTS = {
  none: () => undefined,
  mild: (random, { a }) => a.map(() => random.uniform(0.1, 10)),
  "graded by row": (random, { a }) => a.map(() => 10 ** random.uniform(-6, 6)),
  "graded by level": (random, { b }) => b.map((level) => 100 ** (level % 7) * random.uniform(1, 2)),
  "a faint first row": (_, { a }) => a.map((_, i) => (i === 0 ? 1e-12 : 1e12)),
};

describe.each(Object.keys(LINKS))("levels that are linked as %s", (link) => {
  test.each(Object.keys(WEIGHTS))("give the exact solution with weights: %s", (kind) => {
    const random = new Random(1);
    const { x, y } = panel(random, link, SMALL);
    const weights = WEIGHTS[kind](random, x);
    const result = fit(x, y, { absorb, weights });
    const truth = writtenOut([x.u, x.v], [x.a, x.b], y, weights);
    expectExact(result, truth);
    expectResidual(result.residualStandardDeviation, truth);
    expectEach(result.standardErrors, truth.standardErrors, 1e-9);
    // A faint row that is the only link has a standard error to match.
    const [fitted, bridge] = [result.predict(x), kind === "a faint first row" ? 1 : 0];
    expectClose(fitted.subarray(bridge), truth.fitted.slice(bridge), 1e-9);
    const error = result.residualStandardDeviation / Math.sqrt(weights?.[0] ?? 1);
    expect(Math.abs(fitted[0] - truth.fitted[0])).toBeLessThan(1e-9 * error);
  });

  test.each(["none", "mild", "graded by row"])(
    "match the sparse fit of many, with weights: %s",
    (kind) => {
      const random = new Random(2);
      const { x, y } = panel(random, link, { rows: 12_000, a: 1500, b: 150 });
      const weights = WEIGHTS[kind](random, x);
      const basis = concat(
        on(["u", "v"], affine()),
        ...absorb.map((name) => on(name, categorical())),
      );
      const [result, whole] = [{ absorb }, { basis }].map((own) => fit(x, y, { ...own, weights }));
      const [coefficients, standardErrors] = [whole.coefficients, whole.standardErrors].map(
        (all) => [...all.subarray(1, 3)],
      );
      expect(
        worst(promisedErrors(result.coefficients, { coefficients, standardErrors })),
      ).toBeLessThan(1e-9);
      expect(result.residualDegreesOfFreedom).toBe(whole.residualDegreesOfFreedom);
      expectEach(result.standardErrors, standardErrors, 1e-9);
      expectEach(result.rSquared, whole.rSquared, 1e-10);
      expectClose(result.predict(x), whole.predict(x), 1e-9);
    },
  );
});

test.each(range(24))(
  "a few rows with weights from 1e-12 to 1e12 keep the promise, seed %i",
  (seed) => {
    const random = new Random(seed);
    const { x, y } = panel(random, Object.keys(LINKS)[seed % 4], {
      rows: 16,
      a: 4,
      b: 4,
      noise: 1e-4,
    });
    const weights = y.map(() => 10 ** random.uniform(-12, 12));
    const [result, truth] = [
      fit(x, y, { absorb, weights }),
      writtenOut([x.u, x.v], [x.a, x.b], y, weights),
    ];
    expectExact(result, truth);
    expectResidual(result.residualStandardDeviation, truth);
  },
);

describe("hard columns", () => {
  const random = new Random(3);
  const { x, y } = panel(random, "chain", SMALL);
  const { u, v, a, b } = x;
  const both = a.map((level, i) => (level * level) / 8 - 3 * b[i]);
  const faint = (size) => both.map((value) => value + size * random.normal());

  test.each([
    ["an offset of 1e12", [u.map((value) => value + 1e12), v], y],
    ["a y with an offset of 1e9", [u, v], y.map((value) => value + 1e9)],
    ["a column that the effects nearly explain", [faint(1e-9), v], y],
    ["two that are nearly the same", [u, u.map((value, i) => value + 1e-9 * v[i])], y],
    ["two that differ nearly by effects", [u, faint(1e-8).map((value, i) => value + u[i])], y],
    ["a nearly exact fit", [u, v], faint(1e-9).map((value, i) => value + u[i])],
    ["a fit that is exact but for rounding", [u, v], both.map((value, i) => value + u[i] / 3)],
    ["units of 1e±150", [u.map((value) => value * 1e150), v.map((value) => value / 1e150)], y],
    ["a constant", [u.map(() => 0.1), v], y],
    ["a column of zeros", [u, u.map(() => 0)], y],
    ["a function of one factor", [a.map(Math.sin), u], y],
    ["a sum of effects of both", [u, both], y],
    ["the same with an offset", [both.map((value) => value + 2 ** 40), u], y],
  ])("keep the promise for %s", (_, [u, v], y) => {
    const result = fit({ u, v, a, b }, y, { absorb });
    const truth = writtenOut([u, v], [a, b], y);
    expectExact(result, truth);
    expectResidual(result.residualStandardDeviation, truth);
  });

  test.each(Object.keys(LINKS))(
    "are aliased if effects explain them to rounding, on many levels linked as %s",
    (link) => {
      const { x, y } = panel(new Random(4), link, { rows: 30_000, a: 6000, b: 3000 });
      const explained = x.a.map((level, i) => Math.sin(level) + Math.sqrt(x.b[i]) / 7);
      const more = {
        far: explained.map((value) => value + 1e9),
        sum: explained.map((value, i) => value + x.u[i]),
      };
      const result = fit({ explained, ...x, ...more }, y, { absorb });
      expect(result.aliased).toEqual([0, 3, 4]);
      expectClose(result.coefficients, [0, ...fit(x, y, { absorb }).coefficients, 0, 0], 1e-10);
      expect(result.predict({ explained, ...x, ...more }).some(Number.isNaN)).toBe(false);
    },
  );

  test("follow rankDeficient", () => {
    const data = { u, twice: u.map((value, i) => 2 * value + both[i]), a, b };
    const [slope] = fit({ u, a, b }, y, { absorb }).coefficients;
    expectClose(lstsq(data, y, { absorb }).coefficients, [slope / 5, (2 * slope) / 5], 1e-12);
    expect(() => fit(data, y, { absorb, rankDeficient: "error" })).toThrow(/"twice"/);
  });
});

describe("three factors", () => {
  const random = new Random(5);
  const { x, y } = panel(random, "mixed", { rows: 120, a: 12, b: 6 });

  test.each([
    ["crossed", x.a.map(() => random.integer(0, 3))],
    ["nested in the first", x.a.map((level) => level % 3)],
    ["nested in the second", x.b.map((level) => level % 2)],
    ["the difference of the others", x.a.map((level, i) => level - x.b[i])],
  ])("have the exact coefficients if the third is %s", (_, c) => {
    const result = fit({ ...x, c }, y, { absorb: [...absorb, "c"] });
    const truth = writtenOut([x.u, x.v], [x.a, x.b, c], y);
    expectExact(result, truth);
    expectClose(result.predict({ ...x, c }), truth.fitted, 1e-10);
  });

  test("do not predict where age, period and cohort disagree", () => {
    const c = x.a.map((level, i) => level - x.b[i]);
    const result = fit({ ...x, c }, y, { absorb: [...absorb, "c"] });
    const values = result.predict({ u: [0, 0], v: [0, 0], a: [5, 5], b: [2, 2], c: [3, 4] });
    expect([...values].map(Number.isNaN)).toEqual([false, true]);
  });

  test("fail to converge with an error", () => {
    const c = x.a.map((level, i) => level - x.b[i]);
    const weights = range(120).map(() => 10 ** random.uniform(-100, 100));
    expect(() => fit({ ...x, c }, y, { absorb: [...absorb, "c"], weights })).toThrow(
      NumericalError,
    );
  });
});

test("rows that do not count may lie among any number of levels", () => {
  const random = new Random(7);
  const { x, y } = panel(random, "mixed", { rows: 60_000, a: 20_000, b: 30 });
  const weights = y.map(() => random.integer(0, 3));
  const kept = (column) => column.filter((_, i) => weights[i] > 0);
  const some = Object.fromEntries(Object.entries(x).map(([name, own]) => [name, kept(own)]));
  const options = { absorb, standardErrors: { lags: 2 } };
  const result = fit(x, y, { ...options, weights });
  const truth = fit(some, kept(y), { ...options, weights: kept(weights) });
  expectEach(result.coefficients, truth.coefficients, 1e-12);
  expectEach(result.standardErrors, truth.standardErrors, 1e-12);
  expect(result.residualDegreesOfFreedom).toBe(truth.residualDegreesOfFreedom);
});

test("a chain of 20,000 levels gives back the effects that made y", () => {
  const { x } = panel(new Random(6), "chain", { rows: 80_000, a: 20_000, b: 20_001 });
  const y = x.a.map((level, i) => x.u[i] / 2 + Math.sin(level) + Math.sqrt(x.b[i]));
  const { coefficients, effects } = fit(x, y, { absorb });
  expectClose(coefficients, [0.5, 0], 1e-14);
  expectClose(effects.b.values, effects.b.levels.map(Math.sqrt), 1e-12);
});

test.each([1e-4, 1e-8, 1e-12, 1e-20])(
  "a row of weight %d that alone tells three factors apart is fitted, or refused",
  (light) => {
    const data = {
      a: [1, 1, 1, 2, 2, 2, 1],
      b: [1, 2, 2, 1, 2, 1, 1],
      c: [1, 2, 2, 1, 2, 1, 2],
      x: [1, 2, 4, 3, 1, 2, 5],
      y: [8, 7, 4, 14, 19, 18, 30],
    };
    const last = () =>
      fit("y ~ x | a + b + c", data, { weights: [1, 1, 1, 1, 1, 1, light] }).predict(data)[6];
    if (light < 1e-15) expect(last).toThrow("do not converge");
    else expect(last()).toBeCloseTo(30, 8);
  },
);

test("light rows beside a heavy one converge", () => {
  const data = { a: [1, 1, 2], b: [2, 3, 2], x: [6, 3, 3], y: [6, 4, 3] };
  const fitted = fit("y ~ x | a + b", data, { weights: [1e-9, 1, 1e-9] }).predict(data);
  fitted.forEach((value, i) => expect(value).toBeCloseTo(data.y[i], 9));
});

test("nested factors have their degrees of freedom in any order, and a light row hides no inestimable one", () => {
  const rows = Array.from({ length: 80 }, (_, i) => {
    const [a, b] = [i % 3, i % 4];
    return {
      a,
      b,
      both: 4 * a + b,
      s: a * a,
      x: Math.sin(i * i),
      y: Math.cos(i),
      w: i ? 1 : 1e-30,
    };
  });
  for (const factors of ["a + b + both", "both + a + b"])
    expect(fit(`y ~ x | ${factors}`, rows).residualDegreesOfFreedom).toBe(67);
  const model = fit("y ~ x + s | a + b", rows, { weights: "w" });
  expect(Array.from(model.predict([rows[1], { ...rows[1], s: 1.001 }]), Number.isNaN)).toEqual([
    false,
    true,
  ]);
});
