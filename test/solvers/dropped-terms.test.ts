import {
  Accumulator,
  affine,
  categorical,
  concat,
  crossValidate,
  fit,
  linear,
  on,
  polynomial,
  tensor,
} from "gramfit";
import { describe, expect, test } from "vitest";
import { expectClose, expectEach, expectPromise } from "../support/expect.js";
import { range, worst } from "../support/numbers.js";
import { exactFit, powers, promisedErrors } from "../support/oracle.js";
import { Random } from "../support/random.js";
import { rankedFit } from "../support/ranked.js";

describe("a constant that two scales of one column span only to rounding", () => {
  const random = new Random(5);
  const F = range(300).map(() => {
    const celsius = random.normal();
    return [celsius, 1.8 * celsius + 32, 1, random.normal()];
  });
  const y = F.map(() => 1e9 + random.normal());
  const basis = linear();

  test("is dropped, and the others fit a y far from zero as promised", () => {
    const result = fit(F, y, { basis });
    expect(result.aliased).toEqual([2]);
    expectPromise(result, rankedFit(F, y));
  });

  test("leaves cross-validation the scores of the columns without it", () => {
    const kept = F.map(([a, b, , c]) => [a, b, c]);
    const [all, without] = [F, kept].map((x) => crossValidate(x, y, { basis }).foldErrors);
    expectClose(all, without, 1e-5);
  });
});

describe.each([3, 40])("a slope for each of %i levels", (levels) => {
  const basis = tensor(on("g", categorical()), on("t", affine()));
  const g = range(4 * levels).map((j) => Math.floor(j / 4));
  const unitOf = (level) => (level === 2 ? 2 ** -60 : 1);
  // Centred on zero, so that no digit of the small level is lost to the others.
  const t = g.map((level, j) => [-3, -1, 1, 3][j % 4] * unitOf(level));
  const y = g.map((level, j) => [-3, -1, 1, 3][j % 4] * level);

  test("is judged at its own level's scale", () => {
    const result = fit({ g, t }, y, { basis });
    expect(result.aliased).toEqual([]);
    expect(result.coefficients[5] / 2 ** 61).toBeCloseTo(1, 12);
  });
});

test("a level that was once a stream's reference still shows that its one row has no slope", () => {
  const basis = tensor(on("g", categorical()), on("t", affine()));
  const random = new Random(3);
  const rowsOf = (g) => [
    { g, t: g.map(() => 1e3 * random.uniform()) },
    g.map(() => random.normal()),
    { weights: g.map(() => random.uniform(0.5, 2)) },
  ];
  const many = range(60_000).map((j) => 2 + (j % 20_000));
  const first = new Accumulator({ basis }).add(...rowsOf([1, ...many]));
  const later = new Accumulator({ basis }).add(...rowsOf([0, 0, 0]));
  const restored = Accumulator.deserialize(first.serialize());
  expect(later.merge(restored).solve().aliased).toEqual([3]);
  restored.add(...rowsOf([0, 0, 0]));
  expect(Accumulator.deserialize(restored.serialize()).solve().aliased).toEqual([3]);
});

test("experience is dropped beside 6,000 people and their years, and its square is kept", () => {
  const rows = range(24_000);
  const [person, year] = [rows.map((j) => Math.floor(j / 4)), rows.map((j) => j % 4)];
  const experience = rows.map((j) => (person[j] % 31) + year[j]);
  const y = rows.map((j) => (person[j] % 7) + 3 * year[j] - experience[j] ** 2 / 8);
  const basis = concat(
    on("person", categorical()),
    on("year", categorical()),
    on("experience", polynomial(2)),
  );
  const { aliased, coefficients } = fit({ person, year, experience }, y, { basis });
  expect(aliased).toEqual([6003]);
  expectClose(coefficients, [...range(6000).map((k) => k % 7), 3, 6, 9, 0, -1 / 8], 1e-14);
});

describe.each([
  ["the default", fit],
  ["no refinement", (x, y, options) => fit(x, y, { ...options, refine: false })],
  ["an accumulator", (x, y, options) => new Accumulator(options).add(x, y).solve()],
])("errorEstimate covers the exact fit to the kept terms, by %s", (_, solve) => {
  function expectCovered(x, F, y, basis, dropped) {
    const { aliased, coefficients, errorEstimate } = solve(x, y, { basis });
    expect(aliased).toEqual(dropped);
    const kept = (row) => row.filter((_, k) => !dropped.includes(k));
    const error = worst(promisedErrors(kept(coefficients), exactFit(F.map(kept), y)));
    expect(error).toBeLessThanOrEqual(errorEstimate + 2 * Number.EPSILON);
    return errorEstimate;
  }

  test.each([1e-8, 1e-11, 1e-13])(
    "where the constant is dropped beside columns %d apart",
    (gap) => {
      const random = new Random(1);
      const F = range(12).map(() => {
        const a = 100 + random.integer(-99, 99);
        return [a, a * (1 + gap * random.normal()), 1.8 * a + 32, 1, 1e6 + random.normal()];
      });
      expectCovered(F, F, random.vector(12), linear(), [3]);
    },
  );

  test.each([20, 2000, 4e7])("where a power of %d is dropped before higher ones", (origin) => {
    const random = new Random(2);
    const t = range(12).map((j) => origin + j);
    const u = t.map((value) => 1.8 * value + 32);
    const F = t.map((value, j) => [1, u[j], ...powers(value, 3).slice(1)]);
    const basis = concat(on("u", affine()), on("t", polynomial(3)));
    const estimate = expectCovered({ u, t }, F, random.vector(12), basis, [2]);
    if (origin === 20) expect(estimate).toBeLessThan(1e-10);
  });

  test("where higher powers vanish from an exact fit", () => {
    const t = range(12).map((j) => 5000 + (j % 4));
    const [F, y] = [t.map((value) => powers(value, 4)), t.map((value) => value + 3)];
    expectCovered(t, F, y, polynomial(4), [4]);
  });
});

test("a stream that drops a level keeps the digits of columns far from zero", () => {
  const random = new Random(3);
  const x = range(30).map((j) => {
    const u = 1.4e11 + random.normal();
    return { u, v: u + random.normal() / 10, odd: j % 2, k: j % 2 ? "bc"[Number(j % 3 > 0)] : "a" };
  });
  const y = x.map(({ u }) => u - 1.4e11 + 1e-8 * random.normal());
  const basis = concat(on(["u", "v", "odd"], linear()), on("k", categorical()));
  const truth = exactFit(
    x.map(({ u, v, odd, k }) => [u, v, odd, 1, Number(k === "b")]),
    y,
  );
  const result = new Accumulator({ basis }).add(x, y).solve();
  expect(result.aliased).toEqual([5]);
  const error = worst(promisedErrors(result.coefficients, truth));
  expect(error).toBeLessThanOrEqual(Math.min(result.errorEstimate, 1e-6));
  expectEach(result.standardErrors.slice(0, 5), truth.standardErrors, 1e-6);
});
