import { custom, fit, polynomial } from "gramfit";
import { describe, expect, test } from "vitest";
import { expectClose, expectDigits } from "../support/expect.js";
import { range, sum } from "../support/numbers.js";

describe("bases", () => {
  const t = range(300).map((j) => j / 50);
  const y = t.map((value) => 2 + 3 * Math.sin(value) - 0.5 * Math.cos(value));

  test("polynomials name their terms, from degree 0 up", () => {
    expect(fit({ t }, y, { basis: polynomial(3) }).terms).toEqual([
      "(Intercept)",
      "t",
      "t^2",
      "t^3",
    ]);
    expectDigits(fit(t, y, { basis: polynomial(0) }).coefficients, sum(y) / 300, 14);
  });

  test("a polynomial of high degree interpolates a smooth function", () => {
    const grid = range(2000).map((j) => Math.cos((Math.PI * j) / 1999));
    const runge = (value) => 1 / (1 + 25 * value * value);
    const curve = fit(grid, grid.map(runge), { basis: polynomial(150) });
    expect(curve.rank).toBe(151);
    expectClose(curve.predict([-0.9, 0.123]), [-0.9, 0.123].map(runge), 1e-11);
  });

  test("custom terms give the same fit by row and by tile", () => {
    const names = ["one", "sin", "cos"];
    const byRow = custom([() => 1, ([v]) => Math.sin(v), ([v]) => Math.cos(v)], { names });
    const byTile = custom({
      size: 3,
      evaluate([values], [one, sin, cos]) {
        one.fill(1);
        values.forEach((value, i) => {
          sin[i] += Math.sin(value);
          cos[i] += Math.cos(value);
        });
      },
    });
    const result = fit(t, y, { basis: byRow });
    expect(result.terms).toEqual(names);
    expectDigits(result.coefficients, [2, 3, -0.5], 14);
    expectDigits(result.predict([10]), 2 + 3 * Math.sin(10) - 0.5 * Math.cos(10), 13);
    expect(fit(t, y, { basis: byTile }).coefficients).toEqual(result.coefficients);
  });
});
