// Drives the example page, built as static files, in headless Chromium.

/* global document */

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after } from "node:test";
import Papa from "papaparse";
import * as vite from "vite";
import { launch, serve } from "./browser.js";
import { root, scratchFolder } from "./package.js";

export const source = join(root, "examples/page");
const folder = scratchFolder();
await vite.build({ root: source, logLevel: "warn", build: { outDir: join(folder, "site") } });
const [server, browser] = [await serve(join(folder, "site")), await launch()];
after(() => browser.close().then(server.close));

export function file(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

export const csv = (head, rows) => `${[head, ...rows].join("\n")}\n`;

/** A visitor, whose every act waits until the page is at rest. */
class Visitor {
  constructor(page) {
    this.page = page;
  }

  rest = () => this.page.locator("#progress").waitFor({ state: "hidden" });
  text = (selector) => this.page.locator(selector).innerText();
  control = (label) => this.page.getByLabel(label, { exact: true });
  button = (name) => this.page.getByRole("button", { name });
  formula = () => this.control("Formula").inputValue();
  focused = () =>
    this.page.evaluate(() => document.activeElement.id || document.activeElement.innerText);
  column = (k) => this.page.locator(`#coefficients tbody tr > :nth-child(${k})`).allTextContents();
  estimates = async () => (await this.column(2)).map(Number);

  async upload(...paths) {
    await this.page.setInputFiles("#file", paths);
    await this.rest();
  }

  async pick(label, option) {
    await this.control(label).selectOption(option);
    await this.rest();
  }

  async press(name) {
    await this.button(name).press("Enter");
    await this.rest();
  }

  async type(label, text) {
    await this.control(label).fill(text);
    await this.page.keyboard.press("Enter");
    await this.rest();
  }

  async download(name) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.press(name)]);
    return download.path();
  }

  async downloadText(name) {
    return readFileSync(await this.download(name), "utf8");
  }

  async downloadRows(name) {
    return Papa.parse(await this.downloadText(name), { header: true, skipEmptyLines: true }).data;
  }

  async expectFit(rows) {
    assert.equal(await this.text("#problem"), "");
    assert.match(
      await this.text("#status"),
      new RegExp(`^Fitted ${rows.toLocaleString("en")} rows`),
    );
  }

  async expectProblem(pattern) {
    assert.match(await this.text("#problem"), pattern);
    assert.equal(await this.page.locator("#results:visible:not([inert])").count(), 0);
  }
}

/** The page has fitted its first sample. It must raise no error, and ask nothing but its own server for anything. */
export async function visit(context, { url = server.url, ...options } = {}) {
  const page = await browser.newPage(options);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => {
    const refused = /^Failed to load resource/.test(message.text()) && visitor.offline;
    if (message.type() === "error" && !refused) faults.push(message.text());
  });
  page.on("request", (request) => {
    if (request.method() !== "GET" || !request.url().includes(new URL(url).host))
      faults.push(request.url());
  });
  context.after(() => page.close().then(() => assert.deepEqual(faults, [])));
  const visitor = new Visitor(page);
  await page.goto(url);
  await page.getByText("Fitted 741 rows").waitFor();
  return visitor;
}

/** The upper panel of the plot, read as a person would: in pixels, with the value that each axis's ticks give them. */
export async function readPlot({ page }) {
  const drawn = await page
    .locator("#plot > svg > g")
    .first()
    .evaluate((panel) => {
      const texts = (anchor) =>
        [...panel.querySelectorAll(`[text-anchor=${anchor}] text`)].map((text) => text.textContent);
      const paths = (selector) =>
        [...panel.querySelectorAll(selector)].map((path) => path.getAttribute("d"));
      return {
        grid: paths(":scope > path")[0],
        labels: { x: texts("middle"), y: texts("end") },
        lines: paths(":scope > svg > path[stroke]"),
        dots: paths(":scope > svg > g path").join(""),
      };
    });
  const pairs = (path) =>
    [...path.matchAll(/(-?[\d.]+) (-?[\d.]+)/g)].map(([, x, y]) => [Number(x), Number(y)]);
  const axis = (labels, pattern) => {
    const ticks = [...drawn.grid.matchAll(pattern)].map(([, at]) => Number(at));
    const [first, last] = [labels[0], labels[ticks.length - 1]].map((label) =>
      Number(label.replace("−", "-").replaceAll(",", "")),
    );
    return (value) => ticks[0] + ((ticks.at(-1) - ticks[0]) * (value - first)) / (last - first);
  };
  return {
    across: axis(drawn.labels.x, /M([\d.]+) 0v/g),
    down: axis(drawn.labels.y, /M0 ([\d.]+)h/g),
    lines: drawn.lines.map(pairs),
    dots: pairs(drawn.dots),
    xTitle: drawn.labels.x.at(-1),
  };
}
