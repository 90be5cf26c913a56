// Data as other libraries hold them.

import { dateValue, DuckDBInstance, timestampValue, timeValue } from "@duckdb/node-api";
import * as flechette from "@uwdata/flechette";
import * as arrow from "apache-arrow";
import * as aq from "arquero";
import {
  Accumulator,
  affine,
  categorical,
  concat,
  diagnose,
  fit,
  intervals,
  lstsq,
  on,
  pick,
} from "gramfit";
import { fitParallel } from "gramfit/parallel";
import { Matrix, MatrixTransposeView } from "ml-matrix";
import ndarray from "ndarray";
import * as np from "numpy-ts";
import { describe, expect, test } from "vitest";
import { readTable } from "../../bindings/data/forms.js";
import { Selection } from "../../bindings/data/selection.js";
import { expectDigits } from "../support/expect.js";
import { range, transpose } from "../support/numbers.js";
import { Random } from "../support/random.js";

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
  ["an Arquero table", aq.table(columns)],
  ["an Arquero table over Arrow", aq.fromArrow(arrow.tableToIPC(chunked))],
  [
    "a filtered and ordered Arquero table",
    aq
      .from(
        [
          ...records.map((record, j) => ({ size: null, when: null, ...record, j })),
          { j: -1 },
        ].reverse(),
        [...Object.keys(columns), "j"],
      )
      .filter((row) => row.j >= 0)
      .orderby("j")
      .select(Object.keys(columns)),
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

/** The numbers that a column is read as, with NaN for a missing one. */
const identity = lstsq([1, 2], [1, 2], { missing: "omit" });
const read = (column) => [...identity.predict(column)];

const EXTRACTION = ["useBigInt", "useBigIntTimestamp", "useDate", "useDecimalInt", "useProxy"];

/** A column as each library reads it, whole and in chunks, and as flechette does under each option. */
function arrowForms(values, type) {
  const options = { types: { x: type }, useBigInt: true, useDecimalInt: true };
  const bytes = flechette.tableToIPC(flechette.tableFromArrays({ x: values }, options));
  const theirs = (extraction) => flechette.tableFromIPC(bytes, extraction).getChild("x");
  const apache = arrow.tableFromIPC(bytes).getChild("x");
  return [
    apache,
    apache.slice(0, 1).concat(apache.slice(1, 1), apache.slice(1)),
    theirs(),
    ...EXTRACTION.map((option) => theirs({ [option]: true })),
  ];
}

describe("Arrow", () => {
  const { decimal, duration, time, timestamp, TimeUnit } = flechette;
  const { SECOND, MILLISECOND, MICROSECOND, NANOSECOND } = TimeUnit;
  const cents = [150n, -225n, null, 300n];
  const prices = [1.5, -2.25, NaN, 3];

  test.each([
    ...[32, 64, 128, 256].map((bits) => [`Decimal${bits}`, decimal(9, 2, bits), cents, prices]),
    ["a long decimal", decimal(70, 30, 256), [-(10n ** 65n), 10n ** 29n], [-1e35, 0.1]],
    ["a dictionary of decimals", flechette.dictionary(decimal(9, 2, 64)), cents, prices],
    ["Int64 beside a null", flechette.int64(), [2n ** 60n, null, -1n], [2 ** 60, NaN, -1]],
    ["Uint64", flechette.uint64(), [2n ** 63n, null], [2 ** 63, NaN]],
    ["a date", flechette.dateDay(), [864e5, null, -864e5], [864e5, NaN, -864e5]],
    ["a long date", flechette.dateMillisecond(), [864e5, null], [864e5, NaN]],
    ...[
      [SECOND, 1.5e6],
      [MILLISECOND, 1500],
      [MICROSECOND, 1.5],
      [NANOSECOND, 0.0015],
    ].flatMap(([unit, ms]) => [
      [`a timestamp in unit ${unit}`, timestamp(unit), [1500n, null, -1500n], [ms, NaN, -ms]],
      [`a duration in unit ${unit}`, duration(unit), [1500n, null, -1500n], [ms, NaN, -ms]],
      [`a time in unit ${unit}`, time(unit), [unit > MILLISECOND ? 1500n : 1500, null], [ms, NaN]],
    ]),
  ])("%s has its values in both libraries, under every option", (_, type, values, numbers) => {
    for (const column of arrowForms(values, type)) expect(read(column)).toEqual(numbers);
  });

  test("runs of decimals are scaled", () => {
    const type = flechette.runEndEncoded(flechette.int32(), decimal(9, 2, 64));
    const column = flechette.columnFromArray([150n, 150n, null, 300n], type, {
      useDecimalInt: true,
    });
    expect(read(column)).toEqual([1.5, 1.5, NaN, 3]);
  });

  test("decimals that are taken out of their column are refused by name", () => {
    const [column] = arrowForms([150n, -225n, 300n], decimal(9, 2));
    const table = new arrow.Table({ price: column });
    for (const x of [[...column], { price: [...column] }, table.toArray()])
      expect(() => fit(x, range(3))).toThrow("got a decimal of apache-arrow, which does not carry");
  });

  test("decimals keep their scale in a filtered Arquero table", () => {
    const [, , ...own] = arrowForms([1n, 150n, 300n], decimal(9, 2, 64));
    for (const x of own)
      expect(read(pick(aq.table({ x, k: [0, 1, 2] }).filter("d.k > 0"), "x"))).toEqual([1.5, 3]);
  });

  test("large integers are distinct levels", () => {
    const ids = [2n ** 60n + 1n, 2n ** 60n, null, 2n ** 60n + 2n];
    for (const type of [flechette.int64(), decimal(38, 0)]) {
      for (const x of arrowForms(ids, type)) {
        const model = fit(x, [1, 2, 3, 4], { basis: categorical(), missing: "omit" });
        expectDigits(model.predict([ids[3], ids[0], ids[1]]), [4, 1, 2], 14);
      }
    }
  });
});

describe("DuckDB", async () => {
  const connection = await (await DuckDBInstance.create()).connect();
  const query = (sql) => connection.runAndReadAll(sql);
  const noon = Date.UTC(2024, 2, 1, 12);

  test.each([
    ...[4, 9, 18, 38].map((width) => [`-2.25::DECIMAL(${width}, 2)`, -2.25]),
    ["DATE '2024-03-01'", Date.UTC(2024, 2, 1)],
    ["TIMESTAMP_S '2024-03-01 12:00:01'", noon + 1000],
    ["TIMESTAMP_MS '2024-03-01 12:00:00.25'", noon + 250],
    ["TIMESTAMP '2024-03-01 12:00:00.0005'", noon + 0.5],
    ["TIMESTAMP_NS '2024-03-01 12:00:00.0005'", noon + 0.5],
    ["TIMESTAMPTZ '2024-03-01 13:00:00+01'", noon],
    ["TIME '00:01:00.5'", 60_500],
    ["INTERVAL '1 day 2 seconds'", 86_402_000],
    ["5::HUGEINT", 5],
  ])("%s is read as %d", async (literal, number) => {
    const result = await query(`SELECT * FROM (VALUES (NULL), (${literal})) t(x)`);
    const forms = [
      result.getColumns()[0],
      result.getColumnsObject(),
      result.getRows(),
      result.getRowObjects(),
    ];
    for (const form of forms) expect(read(form)).toEqual([NaN, number]);
    expect(read(forms[0][1])).toEqual([number]);
  });

  test.each([
    ["INTERVAL 1 MONTH", "DuckDBIntervalValue with months"],
    ["[1, 2]", "x[0] must be a number, got an instance of DuckDBListValue"],
    ["DATE 'infinity'", "x[0] must be a finite number"],
    ["TIMESTAMP '-infinity'", "x[0] must be a finite number"],
  ])("%s is refused", async (literal, message) => {
    const [x] = (await query(`SELECT ${literal}`)).getColumns();
    expect(() => fit(x, [1])).toThrow(message);
  });

  test("a decimal is one predictor, or a level", async () => {
    const [x] = (await query("SELECT unnest([1.5, -2.25, 3])")).getColumns();
    expect([...fit(x, [3, -4.5, 6]).coefficients]).toEqual([0, 2]);
    expect(fit(x, range(3), { basis: categorical() }).predictors[0].levels).toEqual([
      -2.25, 1.5, 3,
    ]);
  });
});

describe("a strided array", () => {
  const rows = random.matrix(12, 5);
  const ours = ndarray(Float64Array.from(rows.flat()), [12, 5]);
  const theirs = np.array(rows);
  const part = rows
    .slice(2, 11)
    .map((row) => [row[3], row[1]])
    .reverse();

  test.each([
    ["of ndarray", ours, rows],
    ["of ndarray, from a later row", ours.lo(2, 0), rows.slice(2)],
    [
      "of ndarray, transposed",
      ndarray(Float64Array.from(transpose(rows).flat()), [5, 12]).transpose(1, 0),
      rows,
    ],
    ["of ndarray, cut and reversed", ours.hi(11, 4).lo(2, 1).step(-1, -2), part],
    ["of ndarray, over a plain array", ndarray(rows.flat(), [12, 5]), rows],
    ["of ndarray, with one dimension", ours.pick(null, 2).step(-1), transpose(rows)[2].reverse()],
    ["of numpy-ts", theirs, rows],
    ["of numpy-ts, transposed", np.array(transpose(rows)).T, rows],
    ["of numpy-ts, cut and reversed", theirs.slice("10:1:-1", "3:0:-2"), part],
    ["of numpy-ts, with one dimension", theirs.slice("3", ":"), rows[3]],
    ["as a literal", { data: rows.flat(), shape: [9, 2], strides: [-5, -2], offset: 53 }, part],
  ])("%s is its rows, as x and as y", async (_, array, plain) => {
    const other = random.vector(plain.length);
    const model = fit(plain, other);
    expect({ ...fit(array, other) }).toEqual({ ...model });
    expect({ ...fit(other, array) }).toEqual({ ...fit(other, plain) });
    expect(model.predict(array)).toEqual(model.predict(plain));
    expectDigits((await fitParallel(array, other)).coefficients, model.coefficients, 10);
  });

  test("serves as a named column, as weights and as a metric", () => {
    const [a, b] = transpose(rows);
    const [weights, metric] = [a.map(Math.abs), [2, 1, 1, 3]];
    const y = transpose([b, weights]);
    expect({
      ...fit({ a: ours.pick(null, 0) }, y, { weights: np.array(weights), metric: ndarray(metric) }),
    }).toEqual({ ...fit({ a }, y, { weights, metric }) });
  });

  test("serves as weight blocks", () => {
    const [x, y] = [random.vector(12), random.matrix(12, 2)];
    const blocks = x.map(() => random.semidefinite(2).flat());
    const plain = { ...fit(x, y, { weightBlocks: blocks }) };
    for (const weightBlocks of [np.array(blocks), ndarray(blocks.flat())])
      expect({ ...fit(x, y, { weightBlocks }) }).toEqual(plain);
  });

  test("is not mistaken for columns of the same names", () => {
    const { terms } = fit({ data: [1, 2], shape: [2, 1], stride: [1, 1] }, [1, 2]);
    expect(terms).toEqual(["(Intercept)", "data", "shape", "stride"]);
  });

  test.each([
    ["x must have 1 or 2 dimensions, got 3", np.zeros([2, 2, 2])],
    ["x must hold real numbers", np.zeros([2], "complex128")],
    ["Strides count entries, not bytes", { data: range(4), shape: [2, 2], strides: [16, 8] }],
    ["must lie within its 4 entries", { data: range(4), shape: [2], strides: [-1], offset: 0 }],
  ])("is refused if it is no real matrix within its data: %s", (message, x) => {
    expect(() => fit(x, [1, 2])).toThrow(message);
  });
});

describe("an instance of a class", () => {
  class Tensor {
    dims = [2];
    cpuData = Float32Array.of(1, 2);
  }
  class Series {
    _values = [1, 2];
  }
  class Grid {
    rows = 2;
    cells = [1, 2];
  }

  test.each([
    ["a Map", new Map([["a", [1, 2]]])],
    ["a Set", new Set([1, 2])],
    ["a Promise", Promise.resolve([1, 2])],
    ["an instance of Tensor", new Tensor()],
    ["an instance of Series", new Series()],
    ["an instance of Grid", new Grid()],
  ])("that is no known form gets the list of forms: %s", (got, x) => {
    const message = new RegExp(`^x must be an array, .* Arquero, .* named columns, got ${got}$`);
    expect(() => fit(x, [1, 2])).toThrow(message);
    expect(() => fit({ size: [1, 2] }, [1, 2]).predict({ size: x })).toThrow(`got ${got}`);
    expect(() => fit({ size: [1, 2] }, [1, 2]).predict(x)).toThrow(message);
    expect(() => pick(x, "a")).toThrow(`or named columns, got ${got}`);
  });

  test("that is a number or a container is not taken for a record", () => {
    class Money {
      cents = 150;
      valueOf() {
        return this.cents / 100;
      }
    }
    expect(() => fit([new Money()], [1])).toThrow(
      "x[0] must be a number, got an instance of Money",
    );
    for (const row of [ndarray([1, 2]), arrow.vectorFromArray([1, 2]), new Map()])
      expect(() => fit([row], [1])).toThrow(
        "x must be an array of numbers, of arrays or of records",
      );
  });

  test("may hold named columns, or be a record", () => {
    class Sample {
      constructor(dose) {
        this.dose = dose;
      }
    }
    const model = fit(new Sample([1, 2, 3]), [2, 3, 7]);
    expect({
      ...fit(
        [1, 2, 3].map((dose) => new Sample(dose)),
        [2, 3, 7],
      ),
    }).toEqual({ ...model });
    expect([...model.predict(new Sample(2))]).toEqual([4]);
  });
});

test("a table knows which of its columns hold dates", () => {
  const dated = (data) => {
    const table = readTable("x", data);
    const reversed = new Selection(
      table,
      range(table.cols).map((k) => ({ column: table.cols - 1 - k })),
    );
    const names = table.names.filter((_, k) => table.holdsDates(k));
    expect(
      table.names
        .toReversed()
        .filter((_, k) => reversed.holdsDates(k))
        .reverse(),
    ).toEqual(names);
    return names;
  };
  const bytes = arrow.tableToIPC(chunked);
  const filtered = aq.fromArrow(flechette.tableFromIPC(bytes)).filter("d.y > 0");
  for (const data of [
    chunked,
    flechette.tableFromIPC(bytes, { useBigIntTimestamp: true }),
    filtered,
  ])
    expect(dated(data)).toEqual(["when", "day"]);
  expect(dated(records)).toEqual(["day"]);
  expect(
    dated({
      late: [NaN, new Date(0)],
      day: [null, dateValue(1)],
      stamp: [timestampValue(1n), null],
      time: [timeValue(1n), null],
      span: arrowForms([1n, 2n], flechette.duration())[0],
      none: [null, null],
    }),
  ).toEqual(["late", "day", "stamp"]);
});

test("a row of an Arrow table is a record to predict at", () => {
  expect(expected.predict(whole.get(0))).toEqual(expected.predict([records[0]]));
});
