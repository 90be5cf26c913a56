import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import * as library from "gramfit";
import Papa from "papaparse";
import { afterAll, describe, expect, test } from "vitest";
import { expectDigits } from "../support/expect.js";
import { range } from "../support/numbers.js";
import { Random } from "../support/random.js";

const { binomial, bspline, exponential, fit, fitMany, fitNonlinear, fitRolling, on } = library;

const cwd = mkdtempSync(join(tmpdir(), "gramfit-"));
afterAll(() => rmSync(cwd, { recursive: true }));

const command = resolve("dist/esm/cli.js");
const gramfit = (args, input) =>
  spawnSync(process.execPath, [command, ...args], { cwd, input, encoding: "utf8" });
const parse = ({ stdout }) => Papa.parse(stdout.trim(), { header: true }).data;
const column = (table, name) => table.map((row) => Number(row[name]));

const DAY = 86_400_000;
const random = new Random(1);
const rows = range(200).map((j) => {
  const [a, day] = [random.uniform(1, 3), new Date(Date.UTC(2020, 0, 1) + 7 * j * DAY)];
  const y = 5 * Math.exp(-a) + j / 50 + random.normal() / 10;
  return { a, g: ["=p", "q"][j % 2], ok: random.normal() > a - 2, day, y };
});
const text = `${Papa.unparse(rows)}\n`;
writeFileSync(join(cwd, "data.csv"), text);
const decay = "y ~ u * exp(-k * a) + c";

test.each([
  [["log(y) ~ a * g + ok"], () => fit("log(y) ~ a * g + ok", rows)],
  [['y ~ (g == "q") + (day > "2021-06-01")'], ([formula]) => fit(formula, rows)],
  [["y ~ a | g"], () => fit("y ~ a | g", rows)],
  [["ok ~ a", "--family", "binomial"], () => fit("ok ~ a", rows, { family: binomial() })],
  [[decay, "--start", "k=1"], () => fitNonlinear(decay, rows, { start: { k: 1 } })],
  [
    ["y ~ a", "--curve", "exponential"],
    () => fitNonlinear("y ~ a", rows, { model: exponential() }),
  ],
  [
    ["--y", "y", "--x", "a", "--knots", "3", "--monotone", "decreasing"],
    () =>
      fit(rows, library.pick(rows, "y"), {
        basis: on("a", bspline({ knots: 3, monotone: "decreasing" })),
      }),
  ],
])("%j gives the library's fit, and once saved its predictions", (args, call) => {
  const expected = call(args);
  const found = JSON.parse(gramfit(["data.csv", ...args, "--json", "--save", "m.json"]).stdout);
  expect(found.terms).toEqual(expected.terms);
  expect(found.coefficients).toEqual([...expected.coefficients]);
  const predicted = parse(gramfit(["predict", "m.json", "data.csv"]));
  expect(column(predicted, found.outputs[0])).toEqual([...expected.predict(rows)]);
});

test("groups are CSV with a row each, whose keys stay text and whose slopes name their unit", () => {
  const table = parse(gramfit(["data.csv", "y ~ day", "--by", "g"]));
  const { coefficients } = fitMany("y ~ day", rows, { by: "g" });
  expect(table.map(({ g }) => g)).toEqual(["'=p", "q"]);
  const slopes = [1, 3].map((k) => coefficients[k] * 365.25 * DAY);
  expectDigits(column(table, "day (per year)"), slopes, 15);
});

test("a term that a group says nothing about is NA, and a group without a fit is reported", () => {
  const input = "k,x,y\na,1,1\na,2,3\nb,1,1\nb,1,2\nc,1,\n";
  const run = gramfit(["-", "y ~ x", "--by", "k"], input);
  expect(parse(run).map(({ x }) => x)).toEqual(["2", "NA", "NA"]);
  expect(run.stderr).toContain("no fit for 1 of 3 groups");
});

test("windows are CSV with a line for each row", () => {
  const run = gramfit(["data.csv", "y ~ a", "--window", "10w", "--time", "day"]);
  const table = parse(run);
  expect(run.stderr).toBe("");
  const { coefficients } = fitRolling("y ~ a", rows, { window: 70 * DAY, time: "day" });
  expect(column(table, "a")).toEqual(rows.map((_, j) => coefficients[2 * j + 1]));
  expect(table[0]).toMatchObject({ row: "1", day: "2020-01-01T00:00:00.000Z", a: "NA" });
});

describe("a slope on a date", () => {
  const slope = fit("y ~ day", rows).coefficients[1];

  test.each([
    [[], "year", 365.25 * DAY],
    [["--per", "day"], "day", DAY],
  ])("with %j is printed per %s", (flags, unit, length) => {
    const { stdout } = gramfit(["data.csv", "y ~ day", ...flags]);
    const [, printed] = new RegExp(`^day \\(per ${unit}\\) +(\\S+)`, "m").exec(stdout);
    expectDigits([Number(printed)], [slope * length], 5);
  });

  test("stays per millisecond in JSON", () => {
    const { stdout } = gramfit(["data.csv", "y ~ day", "--json"]);
    expect(JSON.parse(stdout).coefficients[1]).toBe(slope);
  });

  test("of a ready-made curve is also said in words", () => {
    const doubling = range(9).map((j) => `2024-01-0${j + 1},${2 ** j}\n`);
    const run = gramfit(["-", "y ~ t", "--curve", "exponential"], `t,y\n${doubling.join("")}`);
    expect(run.stdout).toContain("k is 0.693147 per day");
  });

  test("of a ready-made curve has a unit for each group too", () => {
    const lines = range(18).map(
      (j) => `${j % 2},2024-01-0${(j >> 1) + 1},${(2 + (j % 2)) ** (j >> 1)}\n`,
    );
    const args = ["-", "y ~ t", "--curve", "exponential", "--by", "g"];
    const table = parse(gramfit(args, `g,t,y\n${lines.join("")}`));
    expectDigits(column(table, "k (per day)"), [Math.log(2), Math.log(3)], 12);
  });
});

test("--plot draws rows that are held, or says that it draws a sample", () => {
  expect(gramfit(["data.csv", "y ~ day + g", "--plot", "fit.svg"]).stderr).toBe("");
  expect(readFileSync(join(cwd, "fit.svg"), "utf8")).toContain("y against day");
  const long = `x,y\n${range(30_000)
    .map((j) => `${j},${j % 7}\n`)
    .join("")}`;
  const run = gramfit(["-", "y ~ x", "--memory", "0", "--plot", "fit.svg"], long);
  expect(run.stderr).toContain("a sample of 20,000 of the 30,000 rows");
  expect(readFileSync(join(cwd, "fit.svg"), "utf8")).toContain("y against x");
});

test.each([
  [["data.csv", "y ~ a", "--plot", "./data.csv"], "--plot would overwrite the data"],
  [["-", "y ~ a", "--plot", "data.csv"], "which is not a plot"],
  [["data.csv", "y ~ a", "--plot", "out", "--save", "./out"], "would both write"],
  [["data.csv", "y ~ a", "--window", "30", "--time", "day"], "give --window a unit"],
  [["--save", "data.csv", "other.csv", "y ~ a"], "which is not a model"],
  [["data.csv", "y ~ a", "--window", "1", "--time", "a"], "is earlier than data row"],
  [["data.csv", decay, "--nonlinear"], "give --start k=…"],
])("%j is refused, and leaves the data as they were", (args, message) => {
  const { status, stdout, stderr } = gramfit(args, text);
  expect({ status, stdout }).toEqual({ status: 1, stdout: "" });
  expect(stderr).toContain(message);
  expect(readFileSync(join(cwd, "data.csv"), "utf8")).toBe(text);
});

test("--json has numbers for one output, and no test of a term that a constraint fixes", () => {
  const args = ["data.csv", "--y", "y", "--x", "a", "--constraint", "a >= 3", "--json"];
  expect(JSON.parse(gramfit(args).stdout)).toMatchObject({
    coefficients: [expect.any(Number), 3],
    pValues: [expect.any(Number), null],
    rSquared: expect.any(Number),
  });
});
