import { fit, fitMany, polynomial } from "gramfit";
import { describe, expect, test } from "vitest";
import { expectClose, expectDigits } from "../support/expect.js";
import { FORMS, problemOf, subset } from "../support/forms.js";
import { range } from "../support/numbers.js";
import { Random } from "../support/random.js";

describe("fitMany", () => {
  test.each(FORMS)("gives what fit gives on each range: %s", (form) => {
    const problem = problemOf(form, new Random(1), 50);
    const offsets = [0, 20, 31, 50];
    const found = fitMany(...subset(problem, () => true, { offsets }));
    const fits = range(3).map((g) =>
      fit(...subset(problem, (j) => j >= offsets[g] && j < offsets[g + 1])),
    );
    expect(found).toMatchObject({ groups: 3, terms: fits[0].terms, degenerate: [] });
    for (const field of [
      "coefficients",
      "standardErrors",
      "rank",
      "observations",
      "residualSumOfSquares",
      "rSquared",
    ]) {
      expectDigits(
        found[field],
        fits.flatMap((result) => (result[field].length ? [...result[field]] : result[field])),
        13,
      );
    }
  });

  test("takes groups of any size, and any number of them", () => {
    const random = new Random(2);
    const sizes = [...range(300).map(() => random.integer(3, 9)), 9000, 1999, 2000, 2001, 5];
    const offsets = sizes.reduce((all, size) => [...all, all.at(-1) + size], [0]);
    const [x, y] = random.matrix(2, offsets.at(-1));
    const found = fitMany(Float64Array.from(x), y, {
      offsets: BigInt64Array.from(offsets, BigInt),
      basis: polynomial(1),
    });
    sizes.forEach((_, g) => {
      const expected = fit(...[x, y].map((values) => values.slice(offsets[g], offsets[g + 1])));
      expectClose(found.coefficients.slice(2 * g, 2 * g + 2), expected.coefficients, 1e-10);
      expectDigits(found.rSquared[g], expected.rSquared, 9);
    });
  });

  test("flags a degenerate group, and fits the rest", () => {
    const x = [4, 4, 4, 1, 2, 3, 5, 1, null, 3];
    const y = [1, 2, 3, 2, 3, 7, 9, 1, 1, 5];
    const options = {
      offsets: [0, 3, 3, 6, 7, 10],
      missing: "omit",
      weights: x.map((_, j) => Number(j !== 6)),
    };
    const found = fitMany(x, y, options);
    expect(found.degenerate).toEqual([0, 1, 3]);
    expect([...found.rank]).toEqual([1, 0, 2, 0, 2]);
    expect([...found.coefficients]).toEqual([2, 0, NaN, NaN, -1, 2.5, NaN, NaN, -1, 2]);
    expect([...fitMany(x, y, { ...options, rankDeficient: "error" }).rank]).toEqual([
      0, 0, 2, 0, 2,
    ]);
  });

  test.each([
    [{}, "give either by"],
    [{ by: range(6), offsets: [0, 6] }, "give either by"],
    [{ offsets: 3 }, "offsets must be an array"],
    [{ offsets: [0, 3, 2] }, "offsets[2] must be an integer from 3 to 6"],
    [{ offsets: [0, 7] }, "offsets[1] must be an integer from 0 to 6"],
    [{ offsets: [0, 3] }, "end at 6, as x has 6 rows, but run from 0 to 3 and leave out 3 rows"],
    [{ offsets: [1, 3, 6] }, "run from 1 to 6 and leave out 1 row"],
    [{ offsets: [0] }, "leave out 6 rows"],
    [{ offsets: [0, 3, 6] }, "y[4] must be a finite number"],
    [
      { offsets: [0, 3, 6], weights: [1, -1, 1, 1, 1, 1] },
      "weights[1] must be finite and non-negative",
    ],
  ])("refuses %j", (options, message) => {
    expect(() => fitMany(range(6), [1, 2, 4, 1, NaN, 3], options)).toThrow(message);
  });
});
