// The example page, as a visitor uses it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { gzipSync } from "node:zlib";
import { tableFromArrays, tableToIPC } from "@uwdata/flechette";
import * as gramfit from "gramfit";
import Papa from "papaparse";
import * as vite from "vite";
import { translate } from "../support/equation.js";
import { parquet, workbook } from "../support/files.js";
import { correctDigits, range, worst } from "../support/numbers.js";
import { root } from "../support/package.js";
import { csv, file, readPlot, source, visit } from "../support/page.js";
import { Random } from "../support/random.js";

const { Fit, fit, fitNonlinear } = gramfit;
const random = new Random(1);
const DAY = 864e5;
const PHONE = { viewport: { width: 390, height: 700 } };

const asFile = (name, records) => file(name, `${Papa.unparse(records)}\n`);
const expectDigits = (actual, expected, digits = 6) =>
  assert.ok(
    actual.length === expected.length && correctDigits(actual, expected) > digits,
    `${actual} is not ${expected}`,
  );

const trial = range(120).map((j) => {
  const [dose, age, drug, site] = [
    random.uniform(1, 9),
    random.uniform(20, 70),
    "abc"[j % 3],
    j % 4,
  ];
  const effect = Math.exp(
    1 + 0.5 * Math.log(dose) + 0.01 * age + 0.2 * (j % 3) + 0.05 * random.normal(),
  );
  return { dose, effect, age, drug, site, cured: effect + 2 * random.normal() > 11 ? "yes" : "no" };
});
const trialFile = asFile("trial.csv", trial);

const x = range(1e6).map(() => Number(random.uniform(-2, 3).toFixed(5)));
const y = x.map((value) => Number((1 + 2 * value - 0.5 * value ** 3 + random.normal()).toFixed(4)));
const large = file(
  "large.csv",
  csv(
    "t,note,height",
    x.map((value, j) => `${value},row ${j},${y[j]}`),
  ),
);

describe("models", () => {
  test("the pickers write a formula with several predictors and factors, and observed is drawn against fitted", async (context) => {
    const visitor = await visit(context);
    await visitor.upload(trialFile);
    assert.equal(await visitor.formula(), "effect ~ dose");
    await visitor.pick("How to take Response (y)", "log");
    await visitor.pick("How to take Predictor (x)", "log");
    for (const id of ["x2", "x3", "x4"]) {
      await visitor.press("Add a predictor");
      assert.equal(await visitor.focused(), id);
    }
    await visitor.pick("How to take Predictor 4", "category");
    const formula = "log(effect) ~ log(dose) + age + drug + factor(site)";
    assert.equal(await visitor.formula(), formula);
    assert.deepEqual(await visitor.column(1), fit(formula, trial).terms);
    expectDigits(await visitor.estimates(), fit(formula, trial).coefficients);
    assert.equal((await readPlot(visitor)).xTitle, "fitted log(effect)");

    await visitor.press("Remove Predictor 4");
    assert.equal(await visitor.focused(), "x3");
    await visitor.press("Remove Predictor 2");
    await visitor.page.getByLabel("A curve of its own").check();
    await visitor.rest();
    assert.equal(await visitor.formula(), "log(effect) ~ log(dose) * drug");
    assert.equal((await readPlot(visitor)).lines.length, 3);
  });

  test("a typed formula is fitted, a slip in it is marked, and unknown names can become parameters", async (context) => {
    const visitor = await visit(context);
    await visitor.upload(trialFile);
    for (const formula of [
      "sqrt(effect) ~ poly(dose, 2) * drug + I(age > 40)",
      "effect ~ .",
      "effect ~ drug",
      "effect ~ 1",
      "effect ~ dose | drug",
    ]) {
      await visitor.type("Formula", formula);
      await visitor.expectFit(120);
      expectDigits(await visitor.estimates(), fit(formula, trial).coefficients);
      const fitted = (await visitor.downloadRows("Download predictions")).map((row) =>
        Number(row[Object.keys(row)[6]]),
      );
      expectDigits(fitted, fit(formula, trial).predict(trial), 12);
    }
    await visitor.type("Formula", "effect ~ dose + agee");
    await visitor.expectProblem(/no column "agee". The columns are .*"age"/);
    await visitor.type("Formula", "effect ~ dose + lg(age)");
    assert.match(await visitor.text("#problem mark"), /^lg/);

    await visitor.type("Formula", "effect ~ dose^2");
    await visitor.expectProblem(/write I\(dose\^2\)/);
    assert.equal(await visitor.button("parameter").count(), 0);

    await visitor.type("Formula", "effect = a * dose^b");
    assert.equal(await visitor.formula(), "effect ~ a * dose^b");
    await visitor.press("Fit a and b as parameters");
    await visitor.expectProblem(/give a first guess: b =/);
    await visitor.press("Start from b = 1");
    assert.equal(await visitor.control("First guesses").inputValue(), "b = 1");
    await visitor.type("First guesses", "b = 2");
    const expected = fitNonlinear("effect ~ a * dose^b", trial, { start: { b: 2 } });
    expectDigits(await visitor.estimates(), expected.coefficients);
  });

  test("each ready-made curve finds its parameters, and its formula can be taken over", async (context) => {
    const visitor = await visit(context);
    const curves = {
      exponential: [[5, -0.4, 2], (t) => 5 * Math.exp(-0.4 * t) + 2],
      power: [[3, 1.5], (t) => 3 * t ** 1.5],
      logistic: [[1, 9, 5, 0.8], (t) => 1 + 8 / (1 + Math.exp((5 - t) / 0.8))],
      doseResponse: [[2, 90, 3, 2], (t) => 2 + 88 / (1 + (3 / t) ** 2)],
      michaelisMenten: [[12, 2], (t) => (12 * t) / (2 + t)],
      gaussian: [[4, 6, 1.5, 1], (t) => 4 * Math.exp(-(((t - 6) / 1.5) ** 2) / 2) + 1],
      sinusoid: [[2, 4, 1, 7], (t) => 2 * Math.sin((2 * Math.PI * t) / 4 + 1) + 7],
    };
    for (const [shape, [parameters, curve]] of Object.entries(curves)) {
      const rows = range(60).map((j) => [(j + 1) / 6, curve((j + 1) / 6) + 1e-6 * random.normal()]);
      // The column has the name of a parameter.
      await visitor.upload(file("curve.csv", csv("a,y", rows)));
      await visitor.pick("Shape", shape);
      expectDigits((await visitor.estimates()).slice(0, parameters.length), parameters, 4);
      await visitor.type("Formula", `${await visitor.formula()} + 0`);
      assert.equal(await visitor.control("Shape").inputValue(), "equation");
      expectDigits(await visitor.estimates(), parameters, 4);
    }
  });

  test("methods, weights and smoothing give the library's fits, and a pair that cannot be has a way out", async (context) => {
    const visitor = await visit(context);
    await visitor.upload(trialFile);
    const methods = {
      huber: { loss: gramfit.huber() },
      bisquare: { loss: gramfit.bisquare() },
      poisson: { family: gramfit.poisson() },
      median: { loss: gramfit.absolute() },
    };
    for (const [method, options] of Object.entries(methods)) {
      await visitor.pick("Method", method);
      expectDigits(await visitor.estimates(), fit("effect ~ dose", trial, options).coefficients);
    }
    await visitor.pick("Shape", "smooth");
    await visitor.expectProblem(/smooth curve cannot be fitted by a robust method/);
    await visitor.press("Use least squares");
    await visitor.pick("Weights", "age");
    await visitor.press("Show all 41 terms");
    const smooth = fit(await visitor.formula(), trial, {
      penalty: gramfit.roughness(),
      weights: "age",
    });
    expectDigits(await visitor.estimates(), smooth.coefficients);

    await visitor.pick("Weights", "");
    await visitor.pick("Shape", "line");
    await visitor.pick("Response (y)", "cured");

    expectDigits(
      await visitor.estimates(),
      fit('as.numeric(cured == "yes") ~ dose', trial, { family: gramfit.binomial() }).coefficients,
    );
    await visitor.page.getByText("The chance that cured is yes = 0.").waitFor();
  });

  test("the formula follows the pickers, also while it has the focus", async (context) => {
    const visitor = await visit(context);
    await visitor.upload(trialFile);
    await visitor.type("Formula", "effect ~ age");
    await visitor.pick("Shape", "line");
    assert.equal(await visitor.focused(), "formula");
    assert.equal(await visitor.formula(), "effect ~ dose");
  });

  test("a choice that makes no model is explained in the page's words, with a way out", async (context) => {
    const visitor = await visit(context);
    const rows = range(36).map((j) => [
      j,
      100 + j + 10 * Math.sin((j * Math.PI) / 6),
      `n${j}`,
      2 - j,
    ]);
    await visitor.upload(file("months.csv", csv("t,sales,name,my w", rows)));
    const wayOut = async (problem, offer) => {
      await visitor.expectProblem(problem);
      await visitor.press(offer);
      await visitor.expectFit(36);
    };
    await visitor.press("Add a predictor");
    await wayOut(/^name is different in nearly every row/, "Remove the predictor name");
    await visitor.pick("Shape", "seasons");
    await wayOut(/^t spans only 35, which is less than the period of 365.25/, "Repeat every 12");
    assert.match(await visitor.text("#figures"), /R²\s1\s/);
    await visitor.pick("Weights", "my w");
    await wayOut(/^The weight in row 4 of the data must be/, "Use no weights");
    await visitor.pick("Shape", "line");
    await visitor.pick("Method", "binomial");
    await wayOut(
      /^"sales" in row 1 of the data must be from 0 to 1 for a logistic fit, got 100/,
      "Use least squares",
    );
    await visitor.pick("Response (y)", "t");
    await wayOut(/^t is chosen twice/, "Predict t from sales");

    await visitor.upload(
      file(
        "line.csv",
        csv(
          "x,y",
          range(20).map((j) => [j, 2 * j + (j % 2)]),
        ),
      ),
    );
    await visitor.pick("Shape", "gaussian");
    await visitor.expectProblem(/^The data do not seem to have the shape “Peak/);
    await visitor.upload(file("two.csv", "x,y\n1,2\n2,5\n"));
    assert.match(await visitor.text("#advice"), /no more rows than terms/);
  });

  test("of choices made in quick succession, the last is the one shown", async (context) => {
    const visitor = await visit(context);
    await visitor.page.setInputFiles("#file", large);
    await visitor.page.setInputFiles("#file", trialFile);
    await visitor.control("Predictor (x)").selectOption("age");
    await visitor.page.evaluate(() => {
      for (const [id, value] of [
        ["shape", "smooth"],
        ["method", "huber"],
        ["shape", "line"],
        ["x1", "dose"],
      ])
        Object.assign(document.getElementById(id), { value }).dispatchEvent(new Event("change"));
    });
    await visitor.rest();
    await visitor.expectFit(120);
    expectDigits(
      await visitor.estimates(),
      fit("effect ~ dose", trial, { loss: gramfit.huber() }).coefficients,
    );
  });

  test("a million rows get advice, the right coefficients and a small plot", async (context) => {
    const visitor = await visit(context);
    await visitor.upload(large);
    await visitor.press("Use a cubic");
    await visitor.expectFit(1e6);
    const expected = fit(x, y, { basis: gramfit.polynomial(3) });
    assert.deepEqual(await visitor.column(1), ["(Intercept)", "t", "t^2", "t^3"]);
    expectDigits(await visitor.estimates(), expected.coefficients);
    expectDigits((await visitor.column(3)).map(Number), expected.standardErrors, 2);
    assert.ok((await visitor.page.innerHTML("#plot")).length < 300_000);
  });
});

describe("what is shown", () => {
  async function expectEquationToBeThePlot(visitor) {
    const [left, right] = (await visitor.text("#equation")).split(/ = (.*)/s);
    const evaluate = translate(right);
    const parse = (cell) =>
      /^\d{4}-\d\d-/.test(cell)
        ? Date.parse(cell)
        : Number.isNaN(Number(cell))
          ? cell
          : Number(cell);
    const fitted = `${left.replaceAll("`", "")}_fitted`;
    const rows = (await visitor.downloadRows("Download predictions"))
      .filter((row) => row[fitted] !== "")
      .map((row) =>
        Object.fromEntries(Object.entries(row).map(([name, cell]) => [name, parse(cell)])),
      );
    const values = rows.map(evaluate);
    const spread = Math.max(...values) - Math.min(...values);
    assert.ok(worst(rows.map((row, j) => Math.abs(row[fitted] - values[j]))) < 1e-11 * spread);

    const { across, down, lines, dots, xTitle } = await readPlot(visitor);
    if (xTitle.startsWith("fitted")) {
      const sorted = (pixels) => pixels.sort((a, b) => a - b);
      const drawn = sorted(dots.map(([at]) => at));
      assert.equal(drawn.length, values.length);
      return assert.ok(
        worst(sorted(values.map(across)).map((at, j) => Math.abs(at - drawn[j]))) < 0.3,
      );
    }
    // The curve spans the data, and its corners are rounded to a tenth of a pixel.
    const [name, [line]] = [xTitle.replace(/ \(.*/, ""), lines];
    const [low, high] = [Math.min, Math.max].map((end) => end(...rows.map((row) => row[name])));
    const height = (at) =>
      down(
        evaluate({
          [name]: low + ((high - low) * (at - line[0][0])) / (line.at(-1)[0] - line[0][0]),
        }),
      );
    const misses = line.map(
      ([at, drawn]) => Math.abs(drawn - height(at)) - Math.abs(height(at + 0.1) - height(at - 0.1)),
    );
    assert.ok(worst(misses) < 0.3, `${left} misses its curve by ${worst(misses)} pixels`);
  }

  test("for every sample, the equation gives the predictions and the drawn curve", async (context) => {
    const visitor = await visit(context);
    const titles = await visitor.page.locator("#sample option:not([hidden])").allTextContents();
    assert.ok(titles.length >= 5);
    for (const label of titles) {
      await visitor.pick("Sample", { label });
      await expectEquationToBeThePlot(visitor);
      await visitor.pick("Shape", "polynomial");
      for (const degree of ["2", "10"]) {
        await visitor.page.getByRole("slider").fill(degree);
        await visitor.rest();
        await expectEquationToBeThePlot(visitor);
      }
    }
    await visitor.pick("Sample", { label: "CO₂ at Mauna Loa" });
    await visitor.page.getByRole("slider").fill("10");
    await visitor.pick("Weights", "adjusted CO2");
    assert.match(await visitor.formula(), /poly\(Date, 10\)/);
    await expectEquationToBeThePlot(visitor);
  });

  test("slopes, rates and places on dates are in units that a person would choose", async (context) => {
    const visitor = await visit(context);
    assert.equal((await visitor.column(1))[1], "Date (per year)");
    assert.match((await visitor.column(2))[1], /^1\.07\d+$/);
    assert.match(await visitor.text("#equation"), / \+ 1\.07\d+\*\(Date\/31557600000\) /);

    const days = (curve) =>
      csv(
        "day,y",
        range(40).map((j) => [new Date(Date.UTC(2024, 0, 1) + j * DAY).toJSON(), curve(j)]),
      );
    await visitor.upload(
      file(
        "growth.csv",
        days((j) => 3 * Math.exp(0.1 * j) + 1),
      ),
    );
    await visitor.pick("Shape", "exponential");
    assert.deepEqual(
      [(await visitor.column(1))[1], (await visitor.column(2))[1]],
      ["k (per day)", "0.1000000"],
    );
    await expectEquationToBeThePlot(visitor);
    await visitor.upload(
      file(
        "peak.csv",
        days((j) => 1 + 5 * Math.exp(-(((j - 19) / 4) ** 2) / 2)),
      ),
    );
    await visitor.pick("Shape", "gaussian");
    assert.deepEqual((await visitor.column(2)).slice(1, 3), ["2024-01-20", "4.000000"]);
    assert.equal((await visitor.column(1))[2], "width (days)");
  });

  test("the first guess takes a date as x and no empty column, and where a date stays in milliseconds the page says so", async (context) => {
    const visitor = await visit(context);
    const rows = range(20).map((j) => [
      3 * j,
      new Date(Date.UTC(2024, 0, 1 + j)).toJSON().slice(0, 10),
    ]);
    const nested = rows.map(([sales, day]) => ({ sales, day, tags: { a: 1 } }));
    await visitor.upload(file("later.json", JSON.stringify(nested)));
    assert.equal(await visitor.formula(), "sales ~ day");
    assert.match(await visitor.text("#columns"), /day\s+dates\s+2024-01-01.*tags\s+nested values/s);
    await visitor.upload(file("gap.csv", "a,b,c\n1,,2\n2,,5\n3,,6\n"));
    assert.equal(await visitor.formula(), "c ~ a");
    await visitor.upload(file("later.csv", csv("sales,day", rows)));
    assert.equal(await visitor.formula(), "sales ~ day");
    assert.match(await visitor.text("#columns"), /sales\s+numbers.*day\s+dates/s);
    assert.doesNotMatch(await visitor.text("#table-notes"), /millisecond/);
    await visitor.pick("Shape", "equation");
    await visitor.type("Formula", "sales ~ a + b * day");
    expectDigits((await visitor.estimates()).slice(1), [3 / DAY]);
    assert.match(
      await visitor.text("#table-notes"),
      /per millisecond\. day \/ 86400000 counts in days/,
    );
    await visitor.type("Formula", "day ~ a + b * sales");
    await visitor.type("At sales", "6");
    await visitor.page.getByText("day = 2024-01-03.").waitFor();
    assert.match(await visitor.text("#table-notes"), /^day counts in milliseconds/);
  });

  test("the typical miss is in the units of y whatever those of the weights, and rows without weight are counted", async (context) => {
    const visitor = await visit(context);
    const rows = trial.map(({ dose, effect }, j) => ({ dose, effect, w: j < 4 ? 0 : 1e6 }));
    await visitor.upload(asFile("weighted.csv", rows));
    await visitor.pick("Weights", "w");
    const miss = async () => [Number(await visitor.text("#figures div:last-child dd"))];
    expectDigits(await miss(), [fit("effect ~ dose", rows.slice(4)).residualStandardDeviation], 3);
    assert.equal(await visitor.text("#data-notes"), "Left out for a weight of zero: 4 rows.");
    await visitor.pick("Method", "huber");
    expectDigits(
      await miss(),
      [fit("effect ~ dose", rows.slice(4), { loss: gramfit.huber() }).scale],
      3,
    );
  });

  test("advice is in words, and leads from a polynomial that strays to a smooth curve that does not", async (context) => {
    const visitor = await visit(context);
    // As with the prices of diamonds, y levels off where a few large x lie far from the rest.
    const rows = range(40_000).map((j) => {
      const size = j === 0 ? 5 : 0.2 + Math.min(2.4, Math.exp(0.6 * random.normal()) / 2);
      return [size, (18_000 / (1 + (1.4 / size) ** 3)) * Math.exp(0.1 * random.normal())];
    });
    await visitor.upload(file("stones.csv", csv("size,price", rows)));
    await visitor.pick("Shape", "polynomial");
    await visitor.page.getByRole("slider").fill("3");
    await visitor.rest();
    assert.match(
      await visitor.text("#advice"),
      /^This fit reaches -[\d,]+, although price lies between/,
    );
    await visitor.page.getByRole("slider").fill("10");
    await visitor.rest();
    await visitor.press("Use a smooth curve");
    assert.match(
      await visitor.text("#advice"),
      /^No straight line, low polynomial or smooth curve fits clearly better/,
    );
    const curve = translate((await visitor.text("#equation")).replace("price = ", ""));
    assert.ok(range(48).every((k) => curve({ size: 0.3 + k / 10 }) > 0));
    assert.doesNotMatch(await visitor.text("body"), /BIC/);

    await visitor.upload(
      file(
        "line.csv",
        csv(
          "x,y",
          range(200).map((j) => [j, j + random.normal()]),
        ),
      ),
    );
    await visitor.pick("Shape", "polynomial");
    assert.match(
      await visitor.text("#advice"),
      /^A straight line fits about as well, and is simpler/,
    );
  });

  test("one value is predicted with its intervals, in the response's own units", async (context) => {
    const visitor = await visit(context);
    await visitor.upload(trialFile);
    await visitor.type("Formula", "log(effect) ~ dose + drug");
    await visitor.pick("At drug", "c");
    await visitor.type("At dose", "12");
    await visitor.page.getByText("This dose is outside the data").waitFor();
    const found = gramfit.intervals(fit("log(effect) ~ dose + drug", trial), {
      dose: 12,
      drug: "c",
    });
    const expected = [
      found.fit,
      found.confidenceLower,
      found.confidenceUpper,
      found.predictionLower,
      found.predictionUpper,
    ];
    expectDigits(
      (await visitor.text("#prediction")).match(/\d+\.\d+/g).map(Number),
      expected.map(([own]) => Math.exp(own)),
      5,
    );
  });

  test("the race says what it times, against whom and whether they agree, and goes when the model changes", async (context) => {
    const visitor = await visit(context);
    await visitor.press("Run the race");
    const section = await visitor.page
      .getByRole("region", { name: "Speed on this machine" })
      .innerText();
    assert.match(section, /does not time your model.*ml-matrix, a matrix library/s);
    assert.match(section, /CO2 as a polynomial of degree 7 in Date, on 300,000 rows/);
    assert.deepEqual(await visitor.page.locator("#times tbody th").allTextContents(), [
      "gramfit",
      "ml-matrix",
      "plain loop",
    ]);
    const [, ...digits] = await visitor.page.locator("#times td:last-child").allTextContents();
    assert.ok(
      digits.every((own) => parseInt(own) >= 9),
      String(digits),
    );
    await visitor.pick("Response (y)", "adjusted CO2");
    assert.equal(await visitor.text("#times"), "");
  });
});

describe("what is taken away", () => {
  test("the equation and the table are copied and downloaded whole, and the plot as SVG and PNG", async (context) => {
    const visitor = await visit(context, { permissions: ["clipboard-read", "clipboard-write"] });
    const clipboard = () => visitor.page.evaluate(() => navigator.clipboard.readText());
    await visitor.upload(trialFile);
    const expected = fit("effect ~ dose", trial);
    await visitor.press("Copy the equation");
    assert.equal(await clipboard(), await visitor.text("#equation"));
    assert.equal(await visitor.downloadText("Download the equation"), `${await clipboard()}\n`);
    assert.equal(await visitor.text("#status"), "Downloaded trial-equation.txt.");

    const table = await visitor.downloadRows("Download the table");
    expectDigits(
      table.map((row) => Number(row.Estimate)),
      expected.coefficients,
      13,
    );
    expectDigits(
      table.map((row) => Number(row["Std. error"])),
      expected.standardErrors,
      12,
    );
    await visitor.press("Copy the table");
    assert.deepEqual(
      Papa.parse((await clipboard()).slice(0, -1), { header: true, delimiter: "\t" }).data,
      table,
    );

    assert.match(
      await visitor.downloadText("Download SVG"),
      /^<svg xmlns=.*<title>effect against dose</s,
    );
    const png = readFileSync(await visitor.download("Download PNG"));
    assert.deepEqual([png.toString("latin1", 1, 4), png.readUInt32BE(16)], ["PNG", 1800]);
  });

  test("the model opens in the library and the command, which repeat the downloaded predictions", async (context) => {
    const visitor = await visit(context);
    const rows = range(12).map(
      (j) => `r${j};${j + 1}/02/2024;${j === 11 ? "z" : "ab"[j % 2]};${j > 9 ? "" : `${j * j},5`}`,
    );
    const path = file("sales.csv", csv("id;day;shop;sales", rows));
    await visitor.upload(path);
    await visitor.press("the day comes first");
    await visitor.type("Formula", "sales ~ day + shop");
    await visitor.expectFit(10);
    const predictions = await visitor.downloadRows("Download predictions");
    assert.deepEqual(
      predictions.map(({ id }) => id),
      range(12).map((j) => `r${j}`),
    );
    assert.equal(Number(predictions[0].sales_residual), 0.5 - Number(predictions[0].sales_fitted));
    // A row without y is predicted, unless no fitted row has its level.
    assert.equal(predictions.pop().sales_fitted, "");
    const fitted = predictions.map((row) => Number(row.sales_fitted));

    const model = await visitor.download("Download model");
    const records = predictions.map(({ day, shop }) => ({ day: new Date(day), shop }));
    expectDigits(Fit.fromJSON(readFileSync(model, "utf8")).predict(records), fitted, 12);
    const known = file("known.csv", csv("id;day;shop;sales", rows.slice(0, -1)));
    const printed = execFileSync(
      process.execPath,
      [join(root, "dist/esm/cli.js"), "predict", model, known],
      { encoding: "utf8" },
    );
    expectDigits(printed.trim().split("\n").slice(1).map(Number), fitted, 12);
  });

  test("names and cells stay text, in the page and in every download", async (context) => {
    const visitor = await visit(context);
    const [tag, formula] = ["<img src=x onerror=alert(1)>", "=1+`a\\`"];
    const records = range(12).map((j) => ({
      [tag]: j,
      [formula]: 2 * j + (j % 3),
      "@kind": ["</svg><b>", "=cmd()"][j % 2],
      note: "-2+3",
    }));
    await visitor.upload(asFile("<i>.csv", records));
    await visitor.press("Add a predictor");
    await visitor.expectFit(12);
    assert.deepEqual(await visitor.column(1), ["(Intercept)", tag, "@kind==cmd()"]);
    assert.equal(await visitor.page.locator("img, b, i").count(), 0);
    assert.doesNotMatch(await visitor.downloadText("Download SVG"), /<img|<b>/);
    assert.equal((await visitor.downloadRows("Download the table"))[2].Term, "'@kind==cmd()");
    const [, row] = await visitor.downloadRows("Download predictions");
    assert.deepEqual(Object.keys(row).slice(0, 5), [
      tag,
      `'${formula}`,
      "'@kind",
      "note",
      `'${formula}_fitted`,
    ]);
    assert.deepEqual([row["'@kind"], row.note], ["'=cmd()", "'-2+3"]);
    await visitor.type("Formula", `${await visitor.formula()} - 1`);
    await visitor.expectFit(12);
  });
});

describe("files", () => {
  const squares = (count) => range(count).map((x) => [x, x * x]);

  test("every format opens, as do several files, a drop and a paste", async (context) => {
    const visitor = await visit(context);
    const formats = {
      "a.gz": (n) => gzipSync(csv("x,y", squares(n))),
      "a.parquet": (n) =>
        parquet(
          `SELECT i AS x, i * i AS y, 'k' || (i % 2) AS g, [i] AS list FROM range(${n}) AS r(i)`,
        ),
      "a.arrow": (n) => tableToIPC(tableFromArrays({ x: range(n), y: range(n) }), {}),
      "a.json": (n) => JSON.stringify(squares(n).map(([x, y]) => ({ x, y }))),
      "a.ndjson": (n) =>
        squares(n)
          .map(([x, y]) => JSON.stringify({ x, y }))
          .join("\n"),
      "a.xlsx": (n) => workbook({ A: [["x", "y"], ...squares(n)] }),
    };
    let rows = 20;
    for (const [name, write] of Object.entries(formats)) {
      await visitor.upload(file(name, await write(++rows)));
      await visitor.expectFit(rows);
      const predictions = await visitor.downloadRows("Download predictions");
      assert.equal(predictions.length, rows);
      assert.equal("g" in predictions[0], name === "a.parquet");
    }
    await visitor.upload(
      file("b.csv", csv("x,y", squares(5))),
      file("c.csv", csv("x,y", squares(6))),
    );
    await visitor.expectFit(11);

    await visitor.page.evaluate(
      (text) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], "dropped.csv"));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
      },
      csv("x,y", squares(7)),
    );
    await visitor.rest();
    await visitor.expectFit(7);
    await visitor.page.evaluate(() => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", "x\ty\n1\t2\n2\t5\n3\t5");
      document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    });
    await visitor.rest();
    await visitor.expectFit(3);
  });

  test("columns with € or % are fitted and named, in either encoding, and no column is left off the lists", async (context) => {
    const visitor = await visit(context);
    const text = csv(
      "share;price;size",
      range(8).map((j) => `${j},5 %;${3 * j + 2},50 €;${j + 1}k`),
    );
    const expectUnits = async () => {
      expectDigits(await visitor.estimates(), [1, 3]);
      assert.equal(
        await visitor.text("#data-notes"),
        "price is in €. share is in %, so 2% counts as 2.",
      );
    };
    await visitor.upload(file("units.csv", text));
    await expectUnits();
    assert.deepEqual(await visitor.page.locator("#y option").allTextContents(), [
      "share",
      "price",
      "size",
    ]);
    await visitor.pick("Response (y)", "size");
    await visitor.press("Read it as numbers");
    await visitor.expectProblem(/column "size": "1k"/);

    await visitor.upload(file("older.csv", Buffer.from(text.replaceAll("€", "\x80"), "latin1")));
    await visitor.press("saved on Windows");
    await expectUnits();
  });

  test("every question has a way forward, keeps the focus, and can be answered again", async (context) => {
    const visitor = await visit(context);
    await visitor.upload(file("doubts.csv", "x;y\n1;2,000\n2;3,000\n3;7,000\n4;1x2\n5;12x4\n"));
    await visitor.expectProblem(/^Line 5, column "y": "1x2"/);
    await visitor.press("missing value");
    assert.equal(await visitor.focused(), 'Read it as if "12x4" means a missing value');
    await visitor.page.keyboard.press("Enter");
    await visitor.rest();
    assert.equal(await visitor.focused(), "Read it as if the comma is the decimal mark");
    await visitor.press("commas separate thousands");
    assert.equal(await visitor.focused(), "status");
    expectDigits(await visitor.estimates(), [-1000, 2500]);
    assert.match(await visitor.text("#data-notes"), /missing value: 2 rows/);

    await visitor.page.getByText("How the file is read").click();
    assert.equal(await visitor.control("Thousands").inputValue(), ",");
    await visitor.pick("Thousands", "");
    await visitor.press("the comma is the decimal mark");
    expectDigits(await visitor.estimates(), [-1, 2.5]);

    const answers = [
      [csv("0,0", squares(6)), "has no header", 7],
      [
        csv(
          "v,v,w",
          range(6).map((j) => [j, j * j, 1]),
        ),
        "were named 1, 2",
        6,
      ],
      [`${csv("x,y", squares(9))}Total,204\n`, "it is one", 9],
      [workbook({ A: [["x", "y"], ...squares(9)], B: [["x", "y"], ...squares(25)] }), 'in "B"', 25],
    ];
    for (const [content, answer, rows] of answers) {
      await visitor.upload(file("question", content));
      await visitor.press(answer);
      await visitor.expectFit(rows);
    }
    await visitor.upload(file("bare.csv", "x,y\n"));
    await visitor.expectProblem(/a header, but no rows/);
    await visitor.upload(file("one.csv", "y\n1\n2\n"));
    await visitor.expectProblem(/needs two named columns/);
    await visitor.press("Change how the file is read");
    assert.equal(await visitor.focused(), "reading-header");
  });

  test("the page's guess at the columns is made again when the file is read in another way", async (context) => {
    const visitor = await visit(context);
    await visitor.upload(
      file(
        "gaps.csv",
        csv(
          "x,y",
          range(20).map((j) => [j, j < 15 ? "unread" : 2 * j]),
        ),
      ),
    );
    assert.equal(await visitor.formula(), "x ~ y");
    await visitor.page.getByText("How the file is read").click();
    await visitor.type("Missing, as in n/a; -99", "unread");
    await visitor.expectFit(5);
    assert.equal(await visitor.formula(), "y ~ x");
  });

  test("a sample that fails to download leaves no fit under its name, and can be tried again", async (context) => {
    const visitor = await visit(context);
    visitor.offline = true;
    for (const [label, fail] of [
      ["Global temperature", (route) => route.abort()],
      ["Penguins", (route) => route.fulfill({ status: 404, body: "x,y\n1,2\n" })],
    ]) {
      await visitor.page.route(/global-temp|penguins/, fail, { times: 1 });
      await visitor.pick("Sample", { label });
      await visitor.expectProblem(new RegExp(`${label}” could not be downloaded`));
      assert.equal(
        await visitor.page.locator("#results, #model, #preview").filter({ visible: true }).count(),
        0,
      );
      await visitor.press("Try again");
      await visitor.expectFit(label === "Penguins" ? 342 : 144);
    }
  });
});

describe("on a phone and by keyboard", () => {
  /** From within the page, since the work might end before a click from outside arrived. */
  const cancelWhile = ({ page }, doing) =>
    page.evaluate(
      (doing) =>
        new Promise((resolve) => {
          const [progress, cancel, status] = ["progress", "cancel", "status"].map((id) =>
            document.getElementById(id),
          );
          new MutationObserver((_, observer) => {
            if (status.textContent !== `${doing}…` || (doing !== "Fitting" && !progress.value))
              return;
            observer.disconnect();
            const boxes = [progress, cancel].map((own) => own.getBoundingClientRect());
            cancel.focus();
            setTimeout(() =>
              resolve(
                cancel.click() ??
                  boxes.every(
                    ({ top, bottom, width }) => top >= 0 && bottom <= innerHeight && width > 0,
                  ),
              ),
            );
          }).observe(status.parentNode, { subtree: true, attributes: true, childList: true });
        }),
      doing,
    );

  test("progress is on the screen wherever that is scrolled to, and what is cancelled can be tried again", async (context) => {
    const visitor = await visit(context, PHONE);
    const reading = cancelWhile(visitor, "Reading the file");
    await visitor.upload(large);
    assert.equal(await reading, true);
    assert.equal(await visitor.text("#status"), "Cancelled.");
    assert.equal(await visitor.page.locator("#results").isVisible(), false);
    assert.equal(await visitor.focused(), "retry");
    await visitor.press("Try again");
    await visitor.expectFit(1e6);

    await visitor.page.locator("#columns").scrollIntoViewIfNeeded();
    const fitting = cancelWhile(visitor, "Fitting");
    await visitor.pick("Method", "huber");
    assert.equal(await fitting, true);
    assert.equal(await visitor.page.locator("#results[inert]").count(), 1);
    await visitor.press("Try again");
    expectDigits(await visitor.estimates(), fit(x, y, { loss: gramfit.huber() }).coefficients);
  });

  test("no number is cut or broken, and nothing scrolls sideways", async (context) => {
    const visitor = await visit(context, PHONE);
    const expectWhole = async () => {
      const faults = await visitor.page.evaluate(() =>
        [...document.querySelectorAll(".figures td, #equation span, dd")].flatMap((cell) => {
          const text = new Range();
          text.selectNodeContents(cell);
          const [lines, box] = [text.getClientRects(), cell.getBoundingClientRect()];
          return lines.length === 1 && lines[0].right <= Math.min(innerWidth, box.right + 0.5)
            ? []
            : cell.textContent;
        }),
      );
      assert.deepEqual(faults, []);
      assert.ok(
        await visitor.page.evaluate(() => document.documentElement.scrollWidth <= innerWidth),
      );
    };
    await visitor.page.getByRole("link", { name: "See the fit" }).click();
    assert.ok((await visitor.page.locator("#plot").boundingBox()).y < 350);
    await visitor.press("Run the race");
    await expectWhole();
    await visitor.pick("Sample", { label: "Hours in Seattle" });
    await visitor.pick("Shape", "gaussian");
    await expectWhole();
    await visitor.upload(
      file(
        "tiny.csv",
        csv(
          `${"long_name_".repeat(9)},y`,
          range(9).map((j) => [j * 1e60, -1e-70 * j * j]),
        ),
      ),
    );
    await expectWhole();
    await visitor.page.setViewportSize({ width: 900, height: 700 });
    await visitor.page.waitForFunction(
      () => document.querySelector("#plot svg").getAttribute("width") > 400,
    );
    await expectWhole();
  });

  test("Tab reaches every control, each has a name, and the arrow keys change the fit", async (context) => {
    const visitor = await visit(context, PHONE);
    const { page } = visitor;
    await page.getByText("How the file is read").press("Enter");
    await page.locator("#choose").focus();
    const controls = page
      .locator("button, input, select, textarea, summary")
      .filter({ visible: true });
    await controls.evaluateAll((all) => {
      window.unreached = new Set(all.slice(1));
      addEventListener("focusin", ({ target }) => window.unreached.delete(target));
    });
    for (let presses = (await controls.count()) + 5; presses > 0; presses--)
      await page.keyboard.press("Tab");
    assert.deepEqual(await page.evaluate(() => [...window.unreached].map(({ id }) => id)), []);
    assert.doesNotMatch(
      await page.locator("body").ariaSnapshot(),
      /- (button|combobox|textbox|slider|spinbutton|checkbox)(:|$)/m,
    );

    await page.getByRole("slider").press("ArrowRight");
    await visitor.rest();
    assert.match(await visitor.formula(), /poly\(Date, 3/);
    assert.equal(await visitor.focused(), "degree");
  });
});

test("the development server shows the page too", async (context) => {
  const dev = await vite.createServer({
    root: source,
    logLevel: "error",
    cacheDir: join(root, "build/vite"),
    server: { host: "127.0.0.1", port: 0 },
  });
  await dev.listen();
  try {
    await visit(context, { url: dev.resolvedUrls.local[0] });
  } finally {
    context.after(() => dev.close());
  }
});
