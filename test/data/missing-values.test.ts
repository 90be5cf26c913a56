import { fit } from "gramfit";
import { describe, expect, test } from "vitest";
import { expectDigits } from "../support/expect.js";
import { column, range } from "../support/numbers.js";
import { Random } from "../support/random.js";

const random = new Random(1);

describe("missing values", () => {
  const n = 3000;
  const x = range(n).map(() => [random.integer(0, 99), random.integer(0, 99)]);
  const y = random.response(x, 10);
  const weights = y.map(() => random.uniform(1, 2));

  test.each([null, undefined, NaN])("%s is an error that gives the position", (value) => {
    expect(() => fit(x.with(2500, [1, value]), y)).toThrow(
      `x[2500][1] must be a finite number, got ${value}. To leave out rows`,
    );
    expect(() => fit({ "a b": column(x, 0).with(9, value) }, y)).toThrow('x["a b"][9] must be');
    expect(() => fit(x, y.with(2999, value))).toThrow(
      `y[2999] must be a finite number, got ${value}`,
    );
    expect(() => fit(x, y, { weights: weights.with(3, value) })).toThrow("weights[3] must be");
  });

  test("can be left out and counted", () => {
    const holes = (j) => j % 7 === 0 || (j > 1000 && j < 2200);
    const result = fit(
      x.map((row, j) => (j % 21 === 0 ? null : j % 21 === 7 ? [undefined, 1] : row)),
      y.map((value, j) => (j > 1000 && j < 2200 ? null : value)),
      { weights: weights.map((value, j) => (j % 21 === 14 ? NaN : value)), missing: "omit" },
    );
    const kept = (values) => values.filter((_, j) => !holes(j));
    const expected = fit(kept(x), kept(y), { weights: kept(weights) });
    expect(result.omitted).toBe(range(n).filter(holes).length);
    expect(result.observations).toBe(expected.observations);
    expect(result.coefficients).toEqual(expected.coefficients);
    expectDigits(result.standardErrors, expected.standardErrors, 13);
  });

  test("in new rows give NaN after omit, and an error otherwise", () => {
    const rows = [
      [1, 2],
      [null, 3],
      [4, 5],
    ];
    const [first, last] = fit(x, y, { refine: true }).predict([rows[0], rows[2]]);
    expect([...fit(x, y, { missing: "omit" }).predict(rows)]).toEqual([first, NaN, last]);
    expect(() => fit(x, y).predict(rows)).toThrow("x[1][0] must be a finite number, got null");
  });
});

describe("a row of weight zero", () => {
  test.each([1e15, NaN, Infinity, null])(
    "is the same as no row, even with the value %s",
    (value) => {
      const result = fit([1, 2, 3, value], [2, 4, 6, value], { weights: [1, 1, 1, 0] });
      const expected = fit([1, 2, 3], [2, 4, 6]);
      expect({ ...result }).toEqual({ ...expected });
      expect(result.covariance({ scaled: false })).toEqual(expected.covariance({ scaled: false }));
    },
  );
});
