import { runInNewContext } from "node:vm";
import { categorical, fit, intervals } from "gramfit";
import { describe, expect, test } from "vitest";
import { flatMatrix, range, transpose } from "../support/numbers.js";
import { Random } from "../support/random.js";

const random = new Random(1);
const integers = (n, cols) => range(n).map(() => range(cols).map(() => random.integer(0, 99)));

const FORMS = {
  "typed rows": (rows) => rows.map((row) => Int32Array.from(row)),
  "row-major": flatMatrix,
  "row-major Float32": (rows) => flatMatrix(rows, Float32Array),
  "row-major array": (rows) => flatMatrix(rows, Array),
  "column-major": (rows) => ({
    data: Uint8Array.from(transpose(rows).flat()),
    rows: rows.length,
    cols: rows[0].length,
    order: "column-major",
  }),
  "named arrays": (rows) =>
    Object.fromEntries(transpose(rows).map((values, k) => [`c${k}`, values])),
  "named BigInt64Arrays": (rows) =>
    Object.fromEntries(
      transpose(rows).map((values, k) => [`c${k}`, BigInt64Array.from(values, BigInt)]),
    ),
  "a view into a shared buffer": (rows) => {
    const { data, ...shape } = flatMatrix(rows);
    const view = new Float64Array(new SharedArrayBuffer(data.byteLength + 24), 16, data.length);
    view.set(data);
    return { data: view, ...shape };
  },
  "another realm": (rows) =>
    runInNewContext(
      "({ data: Float64Array.from(rows.flat()), rows: rows.length, cols: rows[0].length })",
      { rows },
    ),
};

describe.each([
  [7, 1, 1],
  [1031, 3, 2],
  [9001, 6, 5],
])("%i rows of %i predictors and %i outputs", (n, p, q) => {
  const [x, y] = [integers(n, p), integers(n, q)];
  const expected = fit(x, y);

  test.each(Object.entries(FORMS))("%s gives the same bits as rows", (_, form) => {
    const result = fit(form(x), form(y));
    expect(result.coefficients).toEqual(expected.coefficients);
    expect(result.rSquared).toEqual(expected.rSquared);
    expect(result.predict(form(x))).toEqual(expected.predict(x));
  });
});

test("statistics are numbers for a plain column, and arrays for a matrix of any width", () => {
  const y = [2, 3, 7];
  expect(fit([1, 2, 3], Float32Array.from(y)).residualSumOfSquares).toBe(1.5);
  expect(fit([1, 2, 3], { y }).residualSumOfSquares).toEqual(Float64Array.of(1.5));
});

describe("named columns", () => {
  const rows = integers(20, 3);
  const [a, b, y] = transpose(rows);
  const result = fit({ a, b }, y);

  test("become term names", () => {
    expect(result.terms).toEqual(["(Intercept)", "a", "b"]);
    expect(fit({ data: a, rows: b, cols: y }, y).terms).toEqual([
      "(Intercept)",
      "data",
      "rows",
      "cols",
    ]);
  });

  test("are matched by name, whatever their order and company", () => {
    expect(result.predict({ note: "text", b, y, a })).toEqual(result.predict(transpose([a, b])));
  });

  test("must all be there", () => {
    expect(() => result.predict({ a, c: b })).toThrow('x has no column "b"; it has "a", "c"');
    expect(() => fit({ constructor: a }, y).predict({ a })).toThrow('no column "constructor"');
  });

  test("are not matched to unnamed ones by their order", () => {
    expect(() => fit(transpose([a, b]), y).predict({ b, a })).toThrow(/cannot be matched/);
  });
});

describe("one row needs no array around it", () => {
  const y = [2, 3, 7];
  const [carb, size] = [
    [1, 2, 3],
    [0, 5, 1],
  ];

  test.each([
    ["a number", fit(carb, y), 0.5],
    ["a bigint", fit({ carb }, y), 2n],
    [
      "a date",
      fit(
        carb.map((ms) => new Date(ms)),
        y,
      ),
      new Date(5),
    ],
    ["a level", fit(["a", "b", "a"], y, { basis: categorical() }), "a"],
    ["a boolean", fit([true, false, true], y, { basis: categorical() }), false],
    ["a record", fit({ carb }, y), { carb: 0.5 }],
    ["a record with more fields", fit({ carb, size }, y), { size: 2, tags: ["a"], carb: 0.5 }],
    ["a record with a field named rows", fit({ rows: carb }, y), { rows: 4 }],
    ["a record with a missing value", fit({ carb }, y, { missing: "omit" }), { carb: null }],
  ])("for %s", (_, model, row) => {
    expect(model.predict(row)).toEqual(model.predict([row]));
    expect(intervals(model, row)).toEqual(intervals(model, [row]));
  });

  test("a single row gets the right value, or a clear error", () => {
    expect([...fit({ carb }, y).predict({ carb: 0.5 })]).toEqual([0.25]);
    const model = fit({ carb, size }, y);
    expect(() => model.predict(0.5)).toThrow("x must have 2 columns, got 1");
    expect(() => model.predict({ carb: 0.5 })).toThrow('x has no column "size"');
    expect(() => model.predict({ crab: 1, sise: 2 })).toThrow('x has no column "carb"');
    expect(() => model.predict({ carb: 1, size: [2] })).toThrow("x.carb must be an array");
    expect(() => model.predict()).toThrow("got undefined");
  });
});
