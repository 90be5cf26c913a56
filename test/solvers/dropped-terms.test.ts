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
import { expectClose, expectPromise } from "../support/expect.js";
import { range } from "../support/numbers.js";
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
