// The example page, built as static files, in headless Chromium.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";
import { tableFromArrays, tableToIPC } from "@uwdata/flechette";
import { fit, polynomial } from "gramfit";
import * as vite from "vite";
import { launch, serve } from "../support/browser.js";
import { parquet, workbook } from "../support/files.js";
import { correctDigits, range } from "../support/numbers.js";
import { root, scratchFolder } from "../support/package.js";
import { Random } from "../support/random.js";

const folder = scratchFolder();
const source = join(root, "examples/page");
await vite.build({ root: source, logLevel: "warn", build: { outDir: join(folder, "site") } });
const [server, browser] = [await serve(join(folder, "site")), await launch()];
after(() => browser.close().then(server.close));

function file(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

const random = new Random(1);
const x = range(1e6).map(() => Number(random.uniform(-2, 3).toFixed(5)));
const y = x.map((value) => Number((1 + 2 * value - 0.5 * value ** 3 + random.normal()).toFixed(4)));
const large = file(
  "large.csv",
  `t,note,height\n${x.map((value, j) => `${value},row ${j},${y[j]}`).join("\n")}`,
);

const fitted = (page, rows) => page.getByRole("status").getByText(`Fitted ${rows} rows`).waitFor();
const column = (page, k) =>
  page.locator(`#coefficients tbody tr > :nth-child(${k})`).allTextContents();
const showsTerms = (page, terms) =>
  page.waitForFunction(
    (terms) => document.querySelectorAll("#coefficients tbody tr").length === terms,
    terms,
  );

/** A page with its first sample fitted. It must raise no error, and ask nothing but its own server for anything. */
async function open(context, options = {}, url = server.url) {
  const page = await browser.newPage(options);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on(
    "request",
    (request) =>
      (request.method() === "GET" && request.url().includes(new URL(url).host)) ||
      faults.push(request.url()),
  );
  context.after(() => page.close().then(() => assert.deepEqual(faults, [])));
  await page.goto(url);
  await fitted(page, 741);
  return page;
}

test("a million rows give the right coefficients, binned plots, and the degree that BIC picks", async (context) => {
  const page = await open(context);
  await page.getByLabel("Your file").setInputFiles(large);
  await fitted(page, "1,000,000");
  await page.getByLabel("Use degree 3, which BIC picks").click();
  await showsTerms(page, 4);

  const expected = fit(x, y, { basis: polynomial(3) });
  assert.deepEqual(await column(page, 1), ["(Intercept)", "t", "t^2", "t^3"]);
  assert.ok(correctDigits((await column(page, 2)).map(Number), expected.coefficients) > 6);
  assert.ok(correctDigits((await column(page, 3)).map(Number), expected.standardErrors) > 3);
  for (const plot of ["#curve", "#residuals"]) {
    const cells = await page.locator(`${plot} rect`).count();
    assert.ok(cells > 500 && cells < 5000, `${plot} has ${cells} cells`);
  }
});

test("reading shows its progress, and can be cancelled and begun again", async (context) => {
  const page = await open(context);
  await page.getByLabel("Your file").setInputFiles(large);
  await page.waitForFunction(() => {
    const cancel = document.getElementById("cancel");
    const reading = document.getElementById("status").textContent === "Reading the file…";
    return reading && document.getElementById("progress").value > 0 && (cancel.click(), true);
  });
  await page.getByText("Cancelled.").waitFor();
  assert.equal(await page.locator("#results").isVisible(), false);
  await page.getByRole("slider").fill("1");
  await fitted(page, "1,000,000");
});

test("a dropped file keeps its names as text, and its doubts are put to the visitor", async (context) => {
  const page = await open(context);
  const name = "<img src=x onerror=alert(1)>";
  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], "small.csv"));
    return transfer;
  }, `${name};y\n1;2,000\n2;3,000\n3;7,000\n4;NA\n`);
  await page.getByRole("slider").fill("1");
  await page.dispatchEvent("body", "drop", { dataTransfer });
  await page
    .getByRole("alert")
    .getByText('Line 2, column "y": "2,000" has a decimal comma')
    .waitFor();
  await page.getByRole("button", { name: "the comma is the decimal mark" }).click();
  await fitted(page, 3);
  assert.deepEqual(
    [await column(page, 1), await column(page, 2)],
    [
      ["(Intercept)", name],
      ["-1.000000", "2.500000"],
    ],
  );
  assert.equal(await page.locator("img").count(), 0);
  assert.match(await page.locator("#quality").textContent(), /left out for a missing value: 1/);
});

test("it opens every format, and asks which sheet of a workbook is meant", async (context) => {
  const page = await open(context);
  const rows = (count) => range(count).map((x) => [x, x * x]);
  const choose = (name, data) => page.getByLabel("Your file").setInputFiles(file(name, data));
  await choose("a.gz", Buffer.concat(["x,y\n", rows(21).join("\n")].map((text) => gzipSync(text))));
  await fitted(page, 21);
  await choose("a.parquet", await parquet("SELECT i AS x, i * i AS y FROM range(22) AS r(i)"));
  await fitted(page, 22);
  await choose("a.arrow", tableToIPC(tableFromArrays({ x: range(23), y: range(23) }), {}));
  await fitted(page, 23);
  await choose("a.json", JSON.stringify(rows(24).map(([x, y]) => ({ x, y }))));
  await fitted(page, 24);
  await choose("a.xlsx", workbook({ A: [["x", "y"], ...rows(9)], B: [["x", "y"], ...rows(25)] }));
  await page.getByRole("button", { name: 'the data are in "B"' }).click();
  await fitted(page, 25);
});

test("it works by keyboard at the width of a phone, with every basis and the race", async (context) => {
  const page = await open(context, { viewport: { width: 360, height: 700 } });
  const tabTo = async (id) => {
    for (let presses = 0; (await page.evaluate("document.activeElement.id")) !== id; presses++) {
      assert.ok(presses < 20, `Tab never reaches ${id}`);
      await page.keyboard.press("Tab");
    }
  };
  await tabTo("basis");
  for (const term of ["T2(Date)", "p2(Date)", "sin(4π Date/", "B10(Date)"]) {
    await page.keyboard.press("ArrowDown");
    await page.getByRole("rowheader", { name: term }).waitFor();
  }
  await tabTo("degree");
  await page.keyboard.press("ArrowRight");
  await showsTerms(page, 12);
  await tabTo("race");
  await page.keyboard.press("Enter");
  await page.getByRole("rowheader", { name: "plain loop" }).waitFor();
  assert.deepEqual(await page.locator("#times tbody th").allTextContents(), [
    "gramfit",
    "ml-matrix",
    "plain loop",
  ]);
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 360);
});

test("the development server shows it too", async (context) => {
  const dev = await vite.createServer({
    root: source,
    logLevel: "error",
    cacheDir: join(root, "build/vite"),
    server: { host: "127.0.0.1", port: 0 },
  });
  await dev.listen();
  try {
    await open(context, {}, dev.resolvedUrls.local[0]);
  } finally {
    context.after(() => dev.close());
  }
});
