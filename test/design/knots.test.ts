import fc from "fast-check";
import { bspline, concat, Fit, fit, polynomial } from "gramfit";
import { fitParallel } from "gramfit/parallel";
import { describe, expect, test } from "vitest";
import { expectClose, expectDigits } from "../support/expect.js";
import { range } from "../support/numbers.js";

describe("knots chosen by count on tied data", () => {
  const x = [0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 5];
  const y = [1, 2, 1, 3, 2, 1, 4, 4, 5, 7, 6, 9];
  const basis = bspline({ knots: 3 });
  const between = [-1, 0.3, 2.5, 6];

  test("are fewer where the values cannot support them, and the spare terms are dropped", async () => {
    const expected = fit(x, y, { basis: bspline({ knots: [2, 3] }) }).predict(between);
    const result = fit(x, y, { basis });
    expect(result).toMatchObject({ rank: 6, aliased: [0], learned: [{ knots: [2, 3] }] });
    expectDigits(
      result.coefficients.slice(1),
      fit(x, y, { basis: bspline({ knots: 2 }) }).coefficients,
      13,
    );
    for (const other of [
      result,
      Fit.fromJSON(result.toJSON()),
      await fitParallel(x, y, { basis }),
      fit(x, y, { basis: concat(polynomial(0), basis) }),
      fit([...x, 0.5], [...y, 99], { basis, weights: [...x.map(() => 1), 0] }),
    ]) {
      expectClose(other.predict(between), expected, 1e-12);
    }
  });

  test("take values that differ by rounding for ties", () => {
    const shifted = x.map((value, j) => (j < 3 ? 0.1 + 0.2 : value + 0.3));
    expectDigits(fit(shifted, y, { basis }).learned[0].knots, [2.3, 3.3], 14);
  });

  test("are all kept under a penalty", () => {
    expect(fit(x, y, { basis, ridge: 0.1 }).learned[0].knots).toEqual([1.25, 2.5, 3.75]);
  });

  test("stay at R's quantiles where the data support those", () => {
    const tied = [...range(20), 3, 3, 3, 3, 3];
    expect(fit(tied, tied, { basis }).learned[0].knots).toEqual([3, 7, 13]);
  });

  test("are distinct, inside and supported, and magnify nothing between the points", () => {
    const shape = {
      degree: fc.integer({ min: 0, max: 3 }),
      knots: fc.integer({ min: 1, max: 40 }),
      repeats: fc.array(fc.constantFrom(1, 1, 1, 2, 3, 40), {
        minLength: 4,
        maxLength: 50,
        size: "max",
      }),
    };
    fc.assert(
      fc.property(fc.record(shape), ({ degree, knots, repeats }) => {
        const tied = [0, ...repeats.flatMap((times, site) => Array(times).fill(site))];
        const last = repeats.length - 1;
        const signs = tied.map((site) => (-1) ** site);
        // Each site weighs the same, so that only the knots can be to blame.
        const weights = tied.map((site) => 1 / repeats[site]);
        const result = fit(tied, signs, { basis: bspline({ degree, knots }), weights });
        const breaks = [0, ...result.learned[0].knots, last];
        expect(breaks.every((value, k) => k === 0 || value > breaks[k - 1])).toBe(true);
        expect(result.rank).toBe(Math.min(knots + degree + 1, repeats.length));
        const curve = result.predict(range(8 * last).map((j) => j / 8));
        expect(Math.max(...curve.map(Math.abs))).toBeLessThan(4);
      }),
    );
  });
});
