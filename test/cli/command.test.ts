import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import {
  Accumulator,
  affine,
  categorical,
  concat,
  Fit,
  fit,
  intervals,
  on,
  pick,
  polynomial,
  summary,
} from "gramfit";
import Papa from "papaparse";
import { afterAll, describe, expect, test } from "vitest";
import { expectDigits } from "../support/expect.js";
import { range } from "../support/numbers.js";
import { Random } from "../support/random.js";

const cwd = mkdtempSync(join(tmpdir(), "gramfit-"));
afterAll(() => rmSync(cwd, { recursive: true }));

const command = resolve("dist/esm/cli.js");
const gramfit = (args, input) =>
  spawnSync(process.execPath, [command, ...args.split(" ")], { cwd, input, encoding: "utf8" });
const shell = (line) =>
  spawnSync("sh", ["-c", `gramfit() { "${process.execPath}" "${command}" "$@"; }; ${line}`], {
    cwd,
    encoding: "utf8",
  });
const json = (args, input) => JSON.parse(gramfit(`${args} --json`, input).stdout);

// Enough rows for many batches. The level that sorts first comes last.
const random = new Random(1);
const rows = range(9000).map((j) => ({
  a: j === 5 ? null : random.normal(),
  b: random.uniform(1, 2),
  cut: j > 8500 ? "Fair" : ["Very Good", "Ideal"][j % 2],
  u: random.normal() + j / 1e4,
  v: random.normal(),
}));
const text = `a,b,cut,u,v\n${rows.map((row) => Object.values(row).join()).join("\n")}\n`;
writeFileSync(join(cwd, "data.csv"), text);
const cut = on("cut", categorical({ levels: ["Fair", "Ideal", "Very Good"] }));

test.each([
  ["--y u --x a,b", "u", { basis: on(["a", "b"], affine()) }],
  [
    "--y u,v --x a --x b --degree 2 --factor cut",
    ["u", "v"],
    { basis: concat(on(["a", "b"], polynomial(2)), cut) },
  ],
  ["--y u --factor cut --weights b", "u", { basis: cut, weights: pick(rows, "b") }],
  [
    "--y u --x a,cut --factor cut --ridge 30",
    "u",
    { basis: concat(on("a", affine()), cut), ridge: 30 },
  ],
])("%s gives the library's fit", (args, y, options) => {
  const expected = fit(rows, pick(rows, y), { ...options, missing: "omit" });
  const found = json(`data.csv ${args}`);
  expect(found).toMatchObject({
    terms: expected.terms,
    observations: expected.observations,
    omitted: expected.omitted,
  });
  expect(found.coefficients).toHaveLength(expected.terms.length);
  for (const field of ["coefficients", "standardErrors"])
    expectDigits(found[field], expected[field], 10);
});

test("predict knows whether the library fitted a model to dates or to numbers", () => {
  const days = ["2020-01-01", "2020-01-02", "2020-01-04"].map((text) => new Date(text));
  const late = new Accumulator({ missing: "omit" })
    .add({ t: [null] }, [0])
    .add({ t: days }, [1, 2, 4]);
  const models = [
    fit({ t: days }, [1, 2, 4]),
    fit({ t: days }, [1, 2, 4], { basis: polynomial(1) }),
    Accumulator.deserialize(late.serialize()).solve(),
  ];
  for (const model of models) {
    expect(model.toJSON().dates).toEqual(["t"]);
    writeFileSync(join(cwd, "dated.json"), JSON.stringify(Fit.fromJSON(model.toJSON())));
    const { stdout } = gramfit("predict dated.json -", "t\n2020-01-11\n");
    expectDigits(Number(stdout.split("\n")[1]), 11, 12);
    expect(gramfit("predict dated.json -", "t\n2030\n").stderr).toContain("fitted to dates");
  }
  writeFileSync(join(cwd, "years.json"), JSON.stringify(fit({ t: [2020, 2021, 2023] }, [1, 2, 4])));
  expect(gramfit("predict years.json -", "t\n2030-01-01\n").stderr).toContain("fitted to numbers");
});

test("the command prints the summary, from standard input too, and nothing else", () => {
  const expected = summary(
    fit(rows, pick(rows, "u"), { basis: concat(on("a", affine()), cut), missing: "omit" }),
  );
  expect(gramfit("- --y u --x a --factor cut", text)).toMatchObject({
    status: 0,
    stderr: "",
    stdout: `${expected}\nReference level of cut: "Fair"\n`,
  });
  expect(String(expected)).toContain("1 row omitted");
});

test("the command chooses a ridge penalty", () => {
  expect(json("data.csv --y v --x a,b --ridge gcv").ridge).toBeGreaterThan(0);
});

describe("a saved model", () => {
  gramfit("data.csv --y u,v --x a --factor cut --save model.json");
  const model = fit(rows, pick(rows, ["u", "v"]), {
    basis: concat(on("a", affine()), cut),
    missing: "omit",
  });

  test("predicts a line for each row, with columns matched by name", () => {
    const [header, first, missing, last] = gramfit(
      "predict model.json -",
      "Cut;A\nIdeal;2\nFair;\n\nFair;-1\n",
    )
      .stdout.trimEnd()
      .split("\n");
    expect([header, missing]).toEqual(["u,v", "NA,NA"]);
    expectDigits(
      `${first},${last}`.split(",").map(Number),
      model.predict({ a: [2, -1], cut: ["Ideal", "Fair"] }),
      10,
    );
    expect(gramfit("predict model.json data.csv").stdout.split("\n")).toHaveLength(9002);
  });

  test("refuses a level that it has not seen", () => {
    expect(gramfit("predict model.json -", "a,cut\n1,Poor\n").stderr).toContain(
      'line 2, column "cut": "Poor" is not a level of the model',
    );
  });

  test("does not take a year for milliseconds, or a date for a number", () => {
    gramfit("- --y y --x a --save dates.json", "a,y\n2020-01-01,2\n2021-01-01,3\n2022-01-01,7\n");
    expect(gramfit("predict dates.json -", "a\n2023\n").stderr).toContain(
      "the model was fitted to dates",
    );
    expect(gramfit("predict dates.json -", "a\n2023-01-01\n").stdout).toMatch(/^y\n8\.99/);
    expect(gramfit("predict model.json -", "a,cut\n2023-01-01,Fair\n").stderr).toContain(
      "fitted to numbers",
    );
  });

  test("keeps a name from becoming a formula", () => {
    gramfit("- --y =cmd --x a --save formula.json", "a,=cmd\n1,1\n2,3\n");
    expect(gramfit("predict formula.json data.csv").stdout).toMatch(/^"'=cmd"\n/);
  });

  test("is not written over the data", () => {
    expect(gramfit("data.csv --y u --x a --save ./data.csv").stderr).toContain(
      "would overwrite the data",
    );
    expect(readFileSync(join(cwd, "data.csv"), "utf8")).toBe(text);
  });

  test.each([
    ["gramfit - --y u --x a --save data.csv < data.csv", "that standard input reads"],
    ["gramfit /dev/stdin --y u --x a --save data.csv < data.csv", "would overwrite the data"],
    ["cat data.csv | gramfit - --y u --x a --save data.csv", "may be the data in the pipe"],
    [
      "ln -sf data.csv link; gramfit model.json data.csv --y u --x a --save link",
      "would overwrite the data",
    ],
    ["gramfit predict model.json data.csv >> data.csv", "would be written into data.csv"],
  ])("%s leaves the data as they were", (line, message) => {
    expect(shell(line)).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
    expect(readFileSync(join(cwd, "data.csv"), "utf8")).toBe(text);
  });

  test("that cannot be written is still printed", () => {
    expect(gramfit("data.csv --y u --x a --save nowhere/model.json")).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("(Intercept)"),
      stderr: expect.stringContaining("cannot write nowhere/model.json"),
    });
  });

  test("stays whole if its successor cannot be written", () => {
    const save = "cat data.csv | gramfit - --y u,v --x a,b --degree 5 --save kept.json";
    expect([shell(save).status, shell(save).status]).toEqual([0, 0]);
    const before = readFileSync(join(cwd, "kept.json"), "utf8");
    expect(shell(`ulimit -f 4; ${save} --ridge 1`).status).not.toBe(0);
    expect(readFileSync(join(cwd, "kept.json"), "utf8")).toBe(before);
    expect(readdirSync(cwd).filter((name) => name.startsWith("kept"))).toEqual(["kept.json"]);
  });
});

describe("predict", () => {
  const rowsOf = (args, input) =>
    Papa.parse(gramfit(`predict ${args}`, input).stdout.trimEnd(), { delimiter: "," }).data;
  const last = (args, input) => Number(rowsOf(args, input).at(-1).at(-1));
  gramfit("- --y y --x x --save line.json", "x,y\n1,2\n2,3\n3,7\n");

  test("gives a line for an empty row too", () => {
    expect(gramfit("predict line.json -", 'x\n1.0\n""\n3.0\n').stdout).toBe("y\n1.5\nNA\n6.5\n");
    expect(gramfit("predict line.json -", "id,x\na,1\n,\nTotal,3\n").stdout).toBe(
      "y\n1.5\nNA\n6.5\n",
    );
  });

  test("keeps columns as text, and lets none become a formula", () => {
    const input = 'id,x,note\n007,1,"a, b"\n-5,,"=1+1\nx"\nNA,3,-1+2\n';
    expect(rowsOf("line.json - --keep id,note", input)).toEqual([
      ["id", "note", "y"],
      ["007", "a, b", "1.5"],
      ["-5", "'=1+1\nx", "NA"],
      ["NA", "'-1+2", "6.5"],
    ]);
    writeFileSync(join(cwd, "odd.json"), JSON.stringify(fit({ x: [1, 2] }, { "=1+1\nz": [1, 2] })));
    expect(rowsOf("odd.json -", "x\n1\n")[0]).toEqual(["'=1+1\nz"]);
  });

  test("prints a derivative in place of the values", () => {
    gramfit("- --y y --x x --degree 2 --save square.json", "x,y\n1,1\n2,4\n3,9\n");
    expect(rowsOf("square.json - --derivative x", "x\nNA\n")).toEqual([["y_derivative"], ["NA"]]);
    expectDigits(last("square.json - --derivative x", "x\n5\n"), 10, 14);
    expectDigits(last("square.json - --derivative x,x", "x\n5\n"), 2, 14);
    const complaint = (flags) => gramfit(`predict square.json - ${flags}`, "x\n5\n").stderr;
    expect(complaint("--derivative z")).toContain('no derivative by "z"');
    expect(complaint("--derivative x --intervals")).toContain("cannot be used with");
  });

  test("adds the library's intervals", () => {
    const [header, row, missing] = rowsOf("line.json - --intervals --level 0.9", "x\n4\nNA\n");
    const { standardErrors: _, ...expected } = intervals(fit([1, 2, 3], [2, 3, 7]), [4], {
      level: 0.9,
    });
    expect(header.join()).toBe(
      "y,y_confidence_lower,y_confidence_upper,y_prediction_lower,y_prediction_upper",
    );
    expectDigits(
      row.map(Number),
      Object.values(expected).map(([value]) => value),
      13,
    );
    expect(missing).toEqual(Array(5).fill("NA"));
  });

  test("reads a file as the fit did", () => {
    writeFileSync(join(cwd, "marks.csv"), "x:y\nx:y\n1.000,5:1\n2.000,5:2\n?:9\n3.000,5:3\n");
    gramfit(
      "marks.csv --y y --x x --delimiter : --skip 1 --decimal , --thousands . --na ? --save marks.json",
    );
    expectDigits(last("marks.json marks.csv"), 3, 13);
    writeFileSync(join(cwd, "stock.csv"), "id;x\na;?\nb;4.000\n");
    expectDigits(last("marks.json stock.csv"), 3.9995, 13);
    expectDigits(last("marks.json stock.csv --decimal ."), 0.0035, 11);

    gramfit("- --y y --x t --save days.json", "t,y\n01/01/2024,1\n02/01/2024,2\n13/01/2024,13\n");
    expectDigits(last("days.json -", "t\n01/02/2024\n"), 32, 12);
    gramfit("- --y y --factor c --na-level keep --save lands.json", "c,y\nNA,1\nZA,5\nNA,3\n");
    expect(last("lands.json -", "c\nNA\n")).toBe(2);
  });
});

test.each([
  ["nowhere.csv --y u --x a", "", "cannot read nowhere.csv: there is no such file"],
  [". --y u --x a", "", "cannot read .: it is a folder"],
  ["data.csv --y u --x c", "", 'there is no column "c". The columns are "a", "b", "cut", "u", "v"'],
  ["data.csv --y u --x cut", "", 'line 2, column "cut": "Very Good" is not a number'],
  ["data.csv --y u --x a --weights v", "", "is negative, which a weight cannot be"],
  ["data.csv --y u --factor b", "", "has 9,000 levels in 9,000 rows"],
  ["data.csv --x a", "", "--y COLUMN"],
  ["data.csv --y u", "", "--x COLUMNS"],
  ["data.csv --y u --x a --degree 1.5", "", "must be a whole number"],
  ["data.csv --y u --x a --ridge -1", "", "a number of at least 0, or gcv"],
  ["data.csv --y u --x a --fast", "", "unknown option"],
  ["- --y u --x a", "a;u\n1,500;2\n", "Use --decimal , if the comma is the decimal mark."],
  ["- --y u --x a", "a,u\n03/04/2025,2\n", "Use --dates dmy if the day comes first."],
  ["- --y u --x a", "a,u\n", "no rows below its header"],
  ["- --y u --x a", "a,u\n1,NA\n", "every row has a missing value"],
  ["predict data.csv data.csv", "", "data.csv is not a model that --save wrote"],
])("%s fails with a message and no stack", (args, input, message) => {
  const { status, stdout, stderr } = gramfit(args, input);
  expect([status, stdout]).toEqual([1, ""]);
  expect(stderr).toContain(message);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test("--help has examples", () => {
  expect(gramfit("--help")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("gramfit predict model.json"),
  });
});

test("a terminal is shown the progress", () => {
  const terminal = "data:text/javascript,Object.assign(process.stderr,{isTTY:true,columns:80})";
  const { stderr } = spawnSync(
    process.execPath,
    ["--import", terminal, command, "data.csv", "--y", "u", "--x", "a"],
    { cwd, encoding: "utf8" },
  );
  expect(stderr).toMatch(/\d+% of 1 MB/);
});

const reference = process.env.GRAMFIT_REFERENCE;

describe.skipIf(!reference)("real files (skipped unless GRAMFIT_REFERENCE is set)", () => {
  const fitFile = (name, args) => json(`- ${args}`, readFileSync(join(reference, "data", name)));

  test.each([1, 2, 3, 4, 5])(
    "Wampler%i has the digits of fit, held in memory or read again",
    (k) => {
      const set = JSON.parse(readFileSync(join(reference, `nist/Wampler${k}.json`), "utf8"));
      const [x, y] = [set.x.flat().map(Number), set.y.map(Number)];
      writeFileSync(
        join(cwd, "nist.csv"),
        `x,y\n${x.map((value, j) => `${value},${y[j]}\n`).join("")}`,
      );
      for (const memory of ["", " --memory 0"]) {
        const { coefficients } = json(`nist.csv --y y --x x --degree 5${memory}`);
        expectDigits(coefficients, fit(x, y, { basis: polynomial(5) }).coefficients, 15);
      }
    },
  );

  test("diamonds give R's coefficients", () => {
    const { coefficients } = fitFile("diamonds.csv", "--y price --x carat,depth,table");
    expectDigits(coefficients, [13003.4405242, 7858.77050994, -151.236346886, -104.472780159], 11);
  });

  test("storms and daily CO₂ give R's coefficients", () => {
    expectDigits(
      fitFile("storms.csv", "--y wind,pressure --x lat --factor status").rSquared,
      [0.7588751190479, 0.6314460294461],
      11,
    );
    expectDigits(
      fitFile("co2-mauna-loa-daily.csv", "--y value --x date --degree 2").coefficients,
      [325.3894082145, 3.334667967668e-11, 1.370669393657e-23],
      11,
    );
  });
});
