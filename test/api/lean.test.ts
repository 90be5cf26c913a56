import * as full from "gramfit";
import * as lean from "gramfit/lean";
import { describe, expect, test } from "vitest";

const column = (rows, value) => Array.from({ length: rows }, (_, i) => value(i));
const x = (rows) => column(rows, (i) => i / rows);
const y = (rows) => column(rows, (i) => Math.sin(i));

describe.each(["fit", "lstsq"])("the lean %s", (name) => {
  test.each([
    ["a small problem", x(20), y(20), undefined],
    ["weights", x(5000), y(5000), { weights: x(5000), standardErrors: "classical" }],
    ["a sparse spline", x(5000), y(5000), { basis: full.bspline({ knots: 100 }) }],
    ["ridge", x(50), y(50), { basis: full.polynomial(4), ridge: "gcv" }],
    ["more terms than rows", [x(9), y(9)], y(2), {}],
  ])("gives the main entry's Fit for %s", (_, ...args) => {
    const [result, expected] = [lean, full].map((entry) => entry[name](...args));
    expect(result).toBeInstanceOf(full.Fit);
    expect(result.toJSON()).toEqual(expected.toJSON());
    expect(String(full.summary(result))).toBe(String(full.summary(expected)));
  });

  test.each([
    ["a formula", "y ~ x", { x: x(9), y: y(9) }, undefined],
    ["absorb", x(9), y(9), { absorb: column(9, (i) => i % 2) }],
    ["standardErrors", x(9), y(9), { standardErrors: "known" }],
    ["standardErrors", x(9), y(9), { standardErrors: { lags: 1 } }],
  ])("refuses %s, and says where to find it", (what, ...args) => {
    expect(() => lean[name](...args)).toThrow(`for ${what}, import from "gramfit"`);
  });
});
