// Data as other libraries hold them.

import * as flechette from "@uwdata/flechette";
import * as arrow from "apache-arrow";
import {
  Accumulator,
  affine,
  categorical,
  concat,
  diagnose,
  fit,
  intervals,
  on,
  pick,
} from "gramfit";
import { fitParallel } from "gramfit/parallel";
import { Matrix, MatrixTransposeView } from "ml-matrix";
import { describe, expect, test } from "vitest";
import { expectDigits } from "./support/expect.js";
import { range, transpose } from "./support/numbers.js";
import { Random } from "./support/random.js";

const random = new Random(1);
const n = 2500;
const columns = {
  size: range(n).map((j) => (j % 700 === 3 ? null : random.normal())),
  ratio: range(n).map(() => Math.fround(random.normal())),
  count: range(n).map(() => random.integer(-9, 2 ** 40)),
  when: range(n).map((j) => (j === 11 ? null : 1.7e12 + 1000 * j)),
  day: range(n).map(() => 864e5 * random.integer(0, 20_000)),
  kind: range(n).map(() => "pqr"[random.integer(0, 2)]),
  y: random.vector(n),
};
const basis = concat(
  on(["size", "ratio", "count", "when", "day"], affine()),
  on("kind", categorical()),
);
const options = { basis, missing: "omit" };
const expected = fit(columns, columns.y, options);

const records = range(n).map((j) => ({
  ...Object.fromEntries(
    Object.entries(columns).flatMap(([name, values]) =>
      values[j] === null ? [] : [[name, values[j]]],
    ),
  ),
  count: BigInt(columns.count[j]),
  day: new Date(columns.day[j]),
}));

const TYPES = {
  size: new arrow.Float64(),
  ratio: new arrow.Float32(),
  count: new arrow.Int64(),
  when: new arrow.TimestampMicrosecond(),
  day: new arrow.DateDay(),
  kind: new arrow.Dictionary(new arrow.Utf8(), new arrow.Int32()),
  y: new arrow.Float64(),
};
const whole = new arrow.Table(
  Object.fromEntries(
    Object.entries(TYPES).map(([name, type]) => [
      name,
      arrow.vectorFromArray(
        records.map((record) => record[name] ?? null),
        type,
      ),
    ]),
  ),
);
const chunked = whole
  .slice(0, 5)
  .concat(whole.slice(5, 600), whole.slice(600, 600), whole.slice(600, 1999), whole.slice(1999));

describe.each([
  ["records", records],
  ["an apache-arrow table", chunked],
  ["a flechette table", flechette.tableFromIPC(arrow.tableToIPC(chunked))],
  [
    "a flechette table with dates and bigints",
    flechette.tableFromIPC(arrow.tableToIPC(chunked), { useDate: true, useBigInt: true }),
  ],
])("%s", (_, data) => {
  test("gives the fit to its columns", async () => {
    expect(expected.omitted).toBe(5);
    expect({ ...fit(data, pick(data, "y"), options) }).toEqual({ ...expected });
    expectDigits(
      (await fitParallel(data, pick(data, "y"), options)).coefficients,
      expected.coefficients,
      10,
    );
  });

  test("serves for new rows, outputs and weights", () => {
    expect(expected.predict(data)).toEqual(expected.predict(columns));
    expect(diagnose(expected, data, pick(data, "y")).press).toBe(
      diagnose(expected, columns, columns.y).press,
    );
    const [own, plain] = [data, columns].map((source) => {
      const model = fit(pick(source, ["ratio"]), pick(source, ["y", "count"]), {
        weights: pick(source, "day"),
      });
      return intervals(model, source, { weights: pick(source, "day") });
    });
    expect(own).toEqual(plain);
  });

  test("is named in errors", () => {
    expect(() => fit(data, pick(data, "y"), { basis })).toThrow(
      /x(\.size\[3\]|\[3\]\.size) must be a finite number/,
    );
    expect(() => fit(data, pick(data, "y"), { missing: "omit" })).toThrow(
      /kind.* must be a number, got "[pqr]"/,
    );
    expect(() => pick(data, "Y")).toThrow('the data has no column "Y"; it has "size", "ratio"');
    expect(() => fit({ other: [1, 2] }, [1, 2]).predict(data)).toThrow('x has no column "other"');
  });
});

test("a field that the first record lacks is not lost", () => {
  const sparse = [{ a: 0 }, { a: 1, b: 1 }, { b: 3, a: 2 }, { a: 4, b: 4 }];
  expect(() => fit(sparse, range(4))).toThrow("x[0].b must be a finite number, got undefined");
  expect(fit(sparse, range(4), { missing: "omit" }).terms).toEqual(["(Intercept)", "a", "b"]);
  expect(() => fit([{ a: 1 }, 2], [1, 2])).toThrow("x[1] must be a record like the others, got 2");
});

test("dates are epoch milliseconds, and an invalid one is missing", () => {
  const dates = [new Date(1000), new Date(2000), new Date("never"), new Date(3000)];
  const result = fit(dates, [2, 3, 0, 7], { missing: "omit" });
  expect([...result.coefficients, result.omitted]).toEqual([-1, 0.0025, 1]);
  expectDigits(result.predict([[new Date(4000)]]), 9, 15);
});

test("any matrix of ml-matrix is its rows", () => {
  const [x, y] = [random.matrix(20, 3), random.matrix(20, 2)];
  const metric = random.semidefinite(2);
  const plain = { ...fit(x, y, { metric }) };
  expect({
    ...fit(new Matrix(x), new MatrixTransposeView(new Matrix(transpose(y))), {
      metric: new Matrix(metric),
    }),
  }).toEqual(plain);
  expect(new Accumulator().add(new Matrix(x), Matrix.columnVector(range(20))).solve().rank).toBe(4);
});

test("Arrow's decimals are scaled", () => {
  const table = flechette.tableFromArrays(
    { x: [-1.25, 2.5, 3] },
    { types: { x: flechette.decimal(10, 2) } },
  );
  for (const x of [table, arrow.tableFromIPC(flechette.tableToIPC(table))]) {
    expect([...fit(x, [-2.5, 5, 6]).coefficients]).toEqual([0, 2]);
  }
});
