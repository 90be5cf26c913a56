import { tableFromJSON, tableToIPC } from "apache-arrow";
import {
  affine,
  asDates,
  fit,
  fitMany,
  fitNonlinear,
  fitRolling,
  formulaColumns,
  huber,
  lasso,
  poisson,
} from "gramfit";
import { fitFiles } from "gramfit/files";
import Papa from "papaparse";
import { expect, test } from "vitest";
import { Rows } from "../../bindings/files/rows.js";
import { Sample } from "../../bindings/files/sample.js";
import { solve } from "../../bindings/files/solve.js";
import { expectDigits } from "../support/expect.js";
import { range } from "../support/numbers.js";
import { Random } from "../support/random.js";

const random = new Random(1);
// The first file has no value in `late` or `since`.
const rows = range(3000).map((j) => {
  const [x, day] = [random.uniform(1, 3), new Date(Date.UTC(2020, 0, j))];
  const [late, since] = j < 1000 ? [null, null] : ["uv"[j % 2], day];
  const y = 5 * Math.exp(-x) + 1 + random.normal() / 10;
  const k = [4, 6, 10][j % 3];
  return {
    id: `n${j}`,
    "my x": x,
    x,
    g: "bca"[Math.floor(j / 1000)],
    k,
    ok: j % 5 > 2,
    day,
    late,
    since,
    y,
    n: j % 4,
  };
});
const bytes = (own) => Buffer.from(`${Papa.unparse(own)}\n`);
const files = [rows.slice(0, 1000), rows.slice(1000)].map(bytes);

const ROUTES = {
  "held in memory": (options) => fitFiles(files, options),
  "read again": (options) => fitFiles(files, { ...options, memory: 0 }),
  "from streams": (options) =>
    fitFiles(
      files.map((own) => [own].values()),
      { ...options, memory: 0 },
    ),
};

const MODELS = [
  ["log(y) ~ `my x` * g + factor(k) + ok", {}],
  ['y ~ day + (since > "2025-01-01") + late', {}],
  ["y ~ . - id - `my x` - since - late", {}],
  ["y ~ bs(x, df = 5) + scale(k)", { weights: "k" }],
  ["y ~ x + k", { standardErrors: { cluster: "k" } }],
  ["y ~ x | g", {}],
  ["y ~ x + g", { loss: huber() }],
  ["n ~ x + offset(log(k))", { family: poisson() }],
  ["y ~ x + k", { penalty: lasso("cv") }],
  ["y ~ a * exp(-r * x) + c", { start: { r: 1 }, bounds: { lower: { c: 1.1 } } }],
];

test.each(MODELS.flatMap((own) => Object.keys(ROUTES).map((route) => [own[0], route, own[1]])))(
  "%s, %s, is the fit of the same rows",
  async (formula, route, options) => {
    const expected = (options.start ? fitNonlinear : fit)(formula, rows, {
      ...options,
      missing: "omit",
    });
    const found = await ROUTES[route]({ formula, ...options });
    expect(found).toMatchObject({ terms: expected.terms, omitted: expected.omitted });
    expectDigits(found.coefficients, expected.coefficients, 10);
    expect(found.toJSON().dates).toEqual(expected.toJSON().dates);
  },
);

test.each([{ formula: "y ~ x" }, { y: "y", x: "x", basis: affine() }])(
  "%j fits groups and windows",
  async (model) => {
    const groups = await fitFiles(files, { ...model, by: "g", memory: 0 });
    expect(groups.keys).toEqual(["a", "b", "c"]);
    expect(groups.coefficients).toEqual(fitMany("y ~ x", rows, { by: "g" }).coefficients);
    const rolling = { window: 30 * 86_400_000, time: "day", by: "k" };
    const windows = await fitFiles(files, { ...model, ...rolling });
    expect(windows.coefficients).toEqual(fitRolling("y ~ x", rows, rolling).coefficients);
  },
);

test("columns that the formula leaves out are not read, and . takes no column twice", async () => {
  const file = Buffer.from("Y,x,note\n1,1,5\n3,2,oops\n4,3,6\n");
  for (const formula of ["y ~ x", "y ~ . - note"])
    expect((await fitFiles(file, { formula })).terms).toEqual(["(Intercept)", "x"]);
  await expect(fitFiles(file, { formula: "y ~ ." })).rejects.toThrow('line 3, column "note"');
  expect((await fitFiles(file, { formula: "y ~ factor(note)" })).rank).toBe(3);
});

test.each(Object.keys(ROUTES))("a value that the model refuses has its row, %s", async (route) => {
  const formula = "y ~ log(abs(day - 1750377600000))";
  await expect(ROUTES[route]({ formula })).rejects.toThrow("at data row 1,999 must be a finite");
});

test("an abort ends a fit whose stream is stuck", async () => {
  const controller = new AbortController();
  async function* stuck() {
    yield files[0];
    controller.abort(new Error("enough"));
    await new Promise(() => {});
  }
  const call = fitFiles(stuck(), { formula: "y ~ x", signal: controller.signal });
  await expect(call).rejects.toThrow("enough");
});

test("a sample has rows whole, and from every part", () => {
  const sample = new Sample(1000);
  for (const part of range(10).map((k) => range(5000).map((j) => 5000 * k + j)))
    sample.add([Float64Array.from(part), part.map(String)]);
  const [numbers, texts] = sample.cells;
  expect(Array.from(numbers, String)).toEqual(texts);
  const counts = range(10).map((k) => numbers.filter((j) => Math.floor(j / 5000) === k).length);
  expect(counts.filter((count) => Math.abs(count - 100) > 35)).toEqual([]);
});

test.each([
  [
    "y ~ pi * x + factor(k) + offset(o) | g",
    {},
    { y: "value", x: "value", k: "factor", o: "value", g: "absorbed" },
  ],
  ["y ~ x + factor(x)", {}, { y: "value", x: "value" }],
  ["y ~ . - id", { columns: ["id", "T", "y"] }, { y: "value", T: "value", id: "removed" }],
  ["y ~ a * t^k", { columns: ["k", "t"], start: { k: 1 } }, { y: "value", t: "value" }],
])("the columns of %s are listed with their roles", (formula, options, expected) => {
  const found = formulaColumns(formula, options).map(({ name, role }) => [name, role]);
  expect(Object.fromEntries(found)).toEqual(expected);
});

test("milliseconds that are marked as dates compare with a date", () => {
  const t = asDates(Float64Array.of(0, 1, 1e8, 2e8));
  expectDigits(fit('y ~ (t > "1970-01-02")', { t, y: [1, 1, 4, 4] }).coefficients, [1, 3], 15);
});

test("Arrow's and JSON's own booleans, dates and strings are read as those of text are", async () => {
  const typed = rows.map(({ y, g, k, ok, day }) => ({ y, g, k, ok, day }));
  const formula = 'y ~ g + factor(k) + ok + day + (day > "2024-01-01")';
  const expected = fit(formula, typed);
  for (const file of [tableToIPC(tableFromJSON(typed)), Buffer.from(JSON.stringify(typed))]) {
    const found = await fitFiles(file, { formula });
    expect(found.terms).toEqual(expected.terms);
    expect(found.coefficients).toEqual(expected.coefficients);
  }
});

test.each([
  [0, "512"],
  [2 ** 30, "1,024"],
])("with a memory of %d, groups are refused once they pass %s MiB", async (memory, limit) => {
  // One batch of 64 MiB, over and over.
  const batch = [new Float64Array(2 ** 23)];
  let batches = 0;
  const table = {
    dates: [],
    async *read() {
      while (++batches < 100) yield batch;
    },
  };
  const rows = new Rows(table, null, [{ name: "y", kind: "number" }]);
  await expect(solve({ options: { by: "y" }, rows, memory })).rejects.toThrow(
    `groups need all the rows in memory, and the used columns pass the limit of ${limit} MiB`,
  );
  expect(batches).toBe(Math.max(memory / 2 ** 26, 8) + 1);
});
