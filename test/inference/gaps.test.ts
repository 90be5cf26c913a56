import { diagnose, fit, linear } from "gramfit";
import { expect, test } from "vitest";
import { expectEach } from "../support/expect.js";
import { range, sum } from "../support/numbers.js";
import { Random } from "../support/random.js";

test.each([0.01, 0.5, 0.99])("rows keep their places when a share of %d is left out", (share) => {
  const random = new Random(11);
  const x = range(2999).map(() => [random.normal(), random.normal()]);
  const whole = x.map(([a, b]) => a - b + random.normal());
  const fates = x.map(() => (random.uniform() < share ? random.integer(1, 2) : 0));
  const y = whole.map((value, j) => (fates[j] === 1 ? NaN : value));
  const weights = fates.map((fate) => Number(fate !== 2));
  const kept = (values) => [...values].filter((_, j) => fates[j] === 0);

  const model = fit(x, y, { weights, missing: "omit" });
  const clean = fit(kept(x), kept(y));
  expect(model.omitted).toBe(fates.filter((fate) => fate === 1).length);
  expectEach(model.coefficients, clean.coefficients, 1e-12);
  const { leverage } = diagnose(model, x, y, { weights });
  expectEach(kept(leverage), diagnose(clean, kept(x), kept(y)).leverage, 1e-12);
  expect([...leverage].map((h) => (Number.isNaN(h) ? 1 : h === 0 ? 2 : 0))).toEqual(fates);
});

test("an HC3 error keeps its digits beside residuals that are 1e7 times larger", () => {
  const random = new Random(4);
  const groups = range(200).map((j) => j % 2);
  const y = groups.map((group) => random.normal() * (group ? 1 : 1e-7));
  // In this basis the quiet group's mean is no single direction of the factor.
  const x = groups.map((group) => [1, group]);
  const { hc3StandardErrors } = diagnose(fit(x, y, { basis: linear() }), x, y);
  const quiet = y.filter((_, j) => groups[j] === 0);
  const mean = sum(quiet) / 100;
  const expected = Math.sqrt(sum(quiet.map((value) => (value - mean) ** 2))) / 99;
  expectEach([hc3StandardErrors[0]], [expected], 1e-8);
});

test("records whose fields come in other orders, or not at all, are read by name", () => {
  const plain = range(40).map((j) => ({ a: j, b: (j * j) % 7, c: j % 3 }));
  const y = plain.map(({ a, b }) => a + Math.sin(b + a));
  const mixed = plain.map(({ a, b, c }, j) => (j % 3 === 1 ? { c, a, b: BigInt(b) } : { a, b, c }));
  expect(fit(mixed, y).coefficients).toEqual(fit(plain, y).coefficients);
  const { omitted, terms } = fit([{ a: 1, b: 2 }, ...mixed.slice(1)], y, { missing: "omit" });
  expect([omitted, terms]).toEqual([1, ["(Intercept)", "a", "b", "c"]]);
});
