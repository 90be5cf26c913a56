import { tableFromArrays } from "apache-arrow";
import * as gramfit from "gramfit";
import { describe, expect, test } from "vitest";
import { expectClose } from "../support/expect.js";
import { FORMS, problemOf, subset } from "../support/forms.js";
import { flatMatrix, range } from "../support/numbers.js";
import { Random } from "../support/random.js";

const { categorical, concat, fit, fitMany, linear, NumericalError, on } = gramfit;

const random = new Random(1);
const [x, z, y] = random.matrix(3, 90);
const groupOf = range(90).map((j) => (j < 30 ? 2 - (j % 3) : random.integer(0, 2)));
const rowsOf = (values, g) => values.filter((_, j) => groupOf[j] === g);
const lines = range(3).flatMap((g) => [...fit(rowsOf(x, g), rowsOf(y, g)).coefficients]);

describe("keys", () => {
  test.each([
    ["text", ["a", "b", "c"]],
    ["numbers", [-1.5, 2, 1e300]],
    ["numbers as text, by value", ["9", "10", "x"]],
    ["mixed types", [false, true, "no"]],
    ["bigints", [3n, 2n ** 60n, 2n ** 60n + 1n], [3, `${2n ** 60n}`, `${2n ** 60n + 1n}`]],
    ["dates", [0, 1e9, 2e9].map((time) => new Date(time)), [0, 1e9, 2e9]],
  ])("may be %s, in any order of rows", (_, levels, keys = levels) => {
    const fits = fitMany(x, y, { by: groupOf.map((g) => levels[g]) });
    expect(fits.keys).toEqual(keys);
    expectClose(fits.coefficients, lines, 1e-13);
    for (const spelt of [levels, keys])
      expect(spelt.flatMap((key) => [...fits.get(key).coefficients])).toEqual([
        ...fits.coefficients,
      ]);
  });

  const [a, b] = [groupOf.map((g) => ["p", "p", "q"][g]), groupOf.map((g) => [2, 10, 2][g])];
  test.each([
    ["a list of columns", x, [a, Int32Array.from(b)]],
    ["named columns", x, { a, b }],
    ["names of columns", { a, x, b }, ["a", "b"]],
    ["names of fields", x.map((x, j) => ({ a: a[j], x, b: b[j] })), ["a", "b"]],
    ["names in an Arrow table", tableFromArrays({ a, x, b }), ["a", "b"]],
  ])("come from %s", (_, predictors, by) => {
    const fits = fitMany(predictors, y, { by });
    expect(fits.keys).toEqual([
      ["p", 2],
      ["p", 10],
      ["q", 2],
    ]);
    expect(fits.terms).toEqual(["(Intercept)", "x"]);
    expectClose(fits.coefficients, lines, 1e-13);
    expectClose(fits.get(["q", 2]).predict({ x: [0] }), lines[4], 1e-13);
    expect(() => fits.get(["q", 10])).toThrow('no group has the key ["q", 10]');
  });

  test("that are missing leave their rows out under omit, with any level that only those have", () => {
    const kind = range(90).map((j) => (j === 0 ? "alone" : "uv"[j % 2]));
    const options = {
      basis: concat(on("x", linear()), on("kind", categorical())),
      missing: "omit",
    };
    const key = groupOf.map((g, j) => [null, NaN, undefined, g][Math.min(j, 3)]);
    const fits = fitMany({ key, x, kind }, y, { ...options, by: "key" });
    const rest = fitMany({ x: x.slice(3), kind: kind.slice(3) }, y.slice(3), {
      ...options,
      by: key.slice(3),
    });
    expect({ ...fits }).toEqual({ ...rest });
    expect(fits).toMatchObject({ keys: [0, 1, 2], degenerate: [] });
    expect(fitMany(x, y, { by: x.map(() => null), missing: "omit" }).keys).toEqual([]);
  });

  const at = (values, value) => values.map((own, j) => (j === 7 ? value : own));
  test.each([
    [{ by: at(a, null) }, /by\[7\] must be a string.* got null. Use missing: "omit"/],
    [{ by: [a, at(b, Infinity)], missing: "omit" }, "by[1][7] must be a string"],
    [{ by: at(a, {}) }, "by[7] must be a string"],
    [{ by: a.slice(1) }, "by must have 90 rows like x, got 89"],
    [{ by: "w" }, 'x has no column "w"'],
    [{ by: ["x", "z"] }, "x must have a column besides"],
    [{ by: 3 }, "by must be a column of keys"],
    [{ by: a, weights: at(x.map(Math.abs), -1) }, "weights[7] must be finite and non-negative"],
    [{ by: a, weightBlocks: at(x.map(Math.abs), -1) }, "weightBlocks[7] must be"],
    [{ by: a, y: at(y, NaN) }, "y[7] must be a finite number"],
    [{ by: a, y: at(y, Infinity), missing: "omit" }, "y[7] must be a finite number"],
    [{ by: a, y: at(y, "1") }, "y[7] must be a number"],
  ])("refusal %# names the caller's own row or argument", ({ y: own = y, ...options }, message) => {
    expect(() => fitMany({ x, z }, own, options)).toThrow(message);
  });
});

test.each(FORMS)("shuffled rows give what fit gives on each group: %s", (form) => {
  const problem = problemOf(form, new Random(1), 90);
  const fits = fitMany(...subset(problem, () => true, { by: groupOf }));
  for (const g of range(3)) {
    const expected = fit(...subset(problem, (j) => groupOf[j] === g));
    expectClose(fits.get(g).coefficients, expected.coefficients, 1e-11);
    expectClose(fits.get(g).covariance(), expected.covariance(), 1e-11);
  }
});

test("a row-major matrix is sorted like its columns", () => {
  const matrix = flatMatrix(x.map((value, j) => [value, z[j]]));
  const [rows, columns] = [matrix, { x, z }].map((own) => fitMany(own, y, { by: groupOf }));
  expect(rows.coefficients).toEqual(columns.coefficients);
});

describe("get", () => {
  test("is not changed by overwriting the data, the listed fields or an earlier result", () => {
    const [ownX, ownY] = [[1, 2, 4, 7, 5, 5, 5], y.slice(0, 7)].map((own) =>
      Float64Array.from(own),
    );
    const fits = fitMany(ownX, ownY, { by: [..."aaaabbb"] });
    const stored = () => ["a", "b"].map((key) => JSON.stringify(fits.get(key)));
    const before = stored();
    const results = ["a", "b"].map((key) => fits.get(key).coefficients);
    for (const values of [ownX, ownY, fits.coefficients, fits.keys, ...results]) values.fill(0);
    expect(stored()).toEqual(before);
  });

  test("goes by position under offsets, and refuses a group that has no fit", () => {
    const fits = fitMany(x, y, { offsets: [0, 0, 90] });
    expect(structuredClone(fits).keys).toEqual([0, 1]);
    expect(fits.get(1).observations).toBe(90);
    expect(() => fits.get(0)).toThrow(NumericalError);
    expect(() => fits.get(2)).toThrow("no group has the key 2, of 2 groups");
  });

  test("has the levels of all groups, and drops one that its own rows lack", () => {
    const fits = fitMany([..."aabbccaabb"], [1, 3, 4, 6, 7, 9, 1, 3, 4, 6], {
      basis: categorical(),
      offsets: [0, 6, 10],
    });
    expect(fits.degenerate).toEqual([1]);
    expectClose(fits.coefficients, [2, 3, 6, 2, 3, 0], 1e-14);
    expect(fits.get(1).aliased).toEqual([2]);
  });
});
