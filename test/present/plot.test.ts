import { tableFromArrays } from "apache-arrow";
import {
  bisquare,
  bspline,
  exponential,
  Fit,
  fit,
  fitNonlinear,
  intervals,
  lasso,
  modelFrame,
  poisson,
  quantile,
  roughness,
} from "gramfit";
import { plotFit } from "gramfit/present";
import { expect, test } from "vitest";
import { range } from "../support/numbers.js";
import { Random } from "../support/random.js";

const random = new Random(1);
const x = range(60).map((k) => 1 + k / 6);
const data = {
  x,
  z: random.vector(60),
  g: range(60).map((k) => "abc"[k % 3]),
  y: x.map((own) => Math.exp(0.3 * own + 0.1 * random.normal())),
  n: x.map((own) => random.integer(0, 2 * own)),
};

const all = (text, pattern) => [...text.matchAll(pattern)].map((match) => match.slice(1));
const numbers = (text) => text.match(/-?[\d.]+/g).map(Number);
const pairs = (d) => all(d, /(-?[\d.]+) (-?[\d.]+)/g).map((pair) => pair.map(Number));

/** Each panel as a reader sees it: its marks are measured against its grid lines and their labels. */
function read(svg) {
  return all(svg, /<g transform="translate\((.*?)<\/svg>/g).map(([panel]) => {
    const labelsAt = (anchor) =>
      all(new RegExp(`text-anchor="${anchor}">(.*?)</g>`).exec(panel)[1], /">(.*?)</g).flat();
    const [across, up] = [labelsAt("middle"), labelsAt("end")];
    const title = across.pop();
    const grid = /d="(.*?)"/.exec(panel)[1];
    const measure = (labels, pattern) => {
      const at = all(grid, pattern).map(Number);
      const values = labels.map((label) => Number(label.replaceAll("−", "-")));
      const unit = (values.at(-1) - values[0]) / (at.at(-1) - at[0]);
      return { unit: Math.abs(unit), of: (pixel) => values[0] + unit * (pixel - at[0]) };
    };
    const [h, v] = [measure(across, /M([\d.]+) 0v/g), measure(up, /M0 ([\d.]+)h/g)];
    const paths = (pattern) =>
      all(panel, pattern).map(([d]) => pairs(d).map(([a, b]) => [h.of(a), v.of(b)]));
    return {
      title,
      across,
      up,
      pixel: [h.unit, v.unit],
      dots: paths(/d="([^"]*h\.01)"/g).flat(),
      lines: paths(/d="([^"]*)" stroke="[^"]*" stroke-width/g),
      bands: paths(/d="([^"]*z)"/g),
    };
  });
}

function expectDots({ dots, pixel }, xs, ys, within = 0.2) {
  xs.forEach((own, row) => {
    const distances = dots.map(([a, b]) =>
      Math.hypot((a - own) / pixel[0], (b - ys[row]) / pixel[1]),
    );
    expect(Math.min(...distances)).toBeLessThan(within);
  });
}

test("points, curve, band and residuals lie where the axes say, on the scale of the response", () => {
  const model = fit("log(y) ~ sqrt(x)", data);
  const [top, bottom] = read(plotFit(model, data, { level: 0.99 }));
  const [observed, fitted] = [data.y.map(Math.log), model.predict(data)];
  expectDots(top, x, observed);
  expectDots(
    bottom,
    x,
    observed.map((own, row) => own - fitted[row]),
  );
  const distance = ([a, b], field) =>
    Math.abs(intervals(model, { x: a }, { level: 0.99 })[field][0] - b) / top.pixel[1];
  expect(top.lines[0].length).toBeGreaterThan(5);
  for (const point of top.lines[0]) expect(distance(point, "fit")).toBeLessThan(0.2);
  const nearest = top.bands[0].map((point) =>
    ["confidenceLower", "confidenceUpper"].findIndex((field) => distance(point, field) < 0.2),
  );
  expect(nearest.join("")).toMatch(/^0+1+$/);
});

test.each([
  ["a family", () => fit("n ~ x", data, { family: poisson() }), 1, 1],
  ["a robust fit", () => fit("y ~ x", data, { loss: bisquare() }), 1, 1],
  ["a quantile", () => fit("y ~ x", data, { loss: quantile(0.8) }), 1, 1],
  ["a curve", () => fitNonlinear("y ~ x", data, { model: exponential() }), 1, 1],
  [
    "a smoother",
    () => fit(x, data.y, { basis: bspline({ knots: 9 }), penalty: roughness() }),
    1,
    1,
  ],
  ["the lasso", () => fit("y ~ x + I(x^2)", data, { penalty: lasso(0.1) }), 1, 0],
  ["a factor", () => fit("y ~ x * g", data), 3, 3],
  ["an absorbed factor", () => fit("y ~ x | g", data), 3, 0],
  ["a stored model", () => Fit.fromJSON(JSON.stringify(fit("y ~ ns(x, 3)", data))), 1, 1],
])("%s is drawn against x", (_, make, lines, bands) => {
  const model = make();
  const [top] = read(plotFit(model, data));
  expect([top.title, top.lines.length, top.bands.length]).toEqual(["x", lines, bands]);
  expectDots(top, x, data[model.outputs[0]]);
});

test.each([
  "y ~ x + z",
  "y ~ g",
  "y ~ x + z | g",
  "y ~ x + offset(z)",
  "y ~ x + factor(n)",
  'y ~ (g == "a")',
])("%s is drawn as observed against fitted", (formula) => {
  const model = fit(formula, data);
  const [top] = read(plotFit(model, data));
  expect(top.title).toBe("fitted y");
  expectDots(top, [...model.predict(data)], data.y);
});

test("several outputs are drawn in turn, or one by name", () => {
  const model = fit("cbind(y, root = sqrt(n)) ~ x", data);
  const panels = read(plotFit(model, data));
  expect(panels).toHaveLength(4);
  expectDots(panels[2], x, data.n.map(Math.sqrt));
  for (const [a, b] of panels[2].lines[0]) expect(model.predict({ x: a })[1]).toBeCloseTo(b, 2);
  expect(read(plotFit(model, data, { output: "root" }))).toEqual(panels.slice(2));
});

test("every form of the data gives the same plot", () => {
  const model = fit("y ~ x + g", data);
  const records = x.map((own, row) => ({ x: own, g: data.g[row], y: data.y[row] }));
  for (const form of [records, tableFromArrays(data)])
    expect(plotFit(model, form)).toBe(plotFit(model, data));
  const rows = x.map((own, row) => [own, data.z[row]]);
  const expected = plotFit(fit("y ~ x + z", data), data);
  expect(plotFit(fit(rows, data.y), { x: rows, y: data.y })).toBe(expected);
  expect(plotFit(fit({ x, z: data.z }, { y: data.y }), data)).toBe(expected);
});

test("rows that are missing or have no weight are left out, with their levels", () => {
  const extra = { x: [50, null, 70, null], g: ["d", "a", "e", "f"], y: [null, 900, 900, 900] };
  const whole = Object.fromEntries(
    Object.keys(extra).map((key) => [key, [...data[key], ...extra[key]]]),
  );
  whole.w = whole.g.map((level) => Number(level !== "e"));
  const model = fit("y ~ x + g", whole, { missing: "omit", weights: "w" });
  expect(plotFit(model, whole, { weights: "w" })).toBe(plotFit(fit("y ~ x + g", data), data));
  expect(modelFrame(model, whole, { weights: "w" }).levels("g").slice(58)).toEqual([
    "b",
    "c",
    "a",
    "f",
  ]);
});

test("a model without values between its rows is traced through them", () => {
  const apart = { x: x.map((own, row) => (row % 2 ? own : -own)), y: data.y };
  const [top] = read(plotFit(fit("y ~ sqrt(x^2 - 1)", apart), apart));
  expect(top.lines[0].length).toBeGreaterThan(5);
});

test("half a million rows make a small file that shows a lone outlier", () => {
  const many = { x: new Float64Array(500_000).map(() => random.uniform()) };
  many.y = many.x.map((own, row) => (row === 77 ? 9 : own + random.uniform(-1, 1)));
  const svg = plotFit(fit("y ~ x", many), many);
  expect(svg.length).toBeLessThan(30_000);
  expectDots(read(svg)[0], [many.x[77]], [9], 2.5);
});

test.each([
  [20 * 365 * 86_400_000, /^20\d\d$/],
  [400 * 86_400_000, /^202\d-\d\d$/],
  [9 * 86_400_000, /^2023-11-\d\d$/],
  [3_600_000, /^2\d:\d\d$/],
  [30_000, /^22:13:\d\d$/],
])("dates that span %d ms get labels like %s", (span, pattern) => {
  const t = x.map((_, row) => Math.round(1.7e12 + (span * row) / 59));
  const [dated, plain] = [t.map((own) => new Date(own)), t].map((t) => ({ t, y: data.y }));
  const svg = plotFit(fit("y ~ t", dated), dated, { width: 340 });
  const [{ across }] = read(svg);
  expect(across.length).toBeGreaterThan(1);
  for (const label of across) expect(label).toMatch(pattern);
  expect(plotFit(fit("y ~ t", plain), plain, { width: 340, dates: ["t"] })).toBe(svg);
});

test.each([
  [0, 1e-300],
  [0, 1e300],
  [1.7e12, 1],
  [-5e6, 1e5],
  [1, 1e-9],
])("labels at %d in steps of %d differ, and have room at 340 px", (shift, step) => {
  const own = {
    x: x.map((value) => shift + step * value),
    y: data.y.map((value) => shift + step * value),
  };
  const svg = plotFit(fit("y ~ x", own), own, { width: 340 });
  expect(svg).not.toMatch(/NaN|Infinity/);
  for (const { across, up } of read(svg)) {
    for (const labels of [across, up])
      expect(new Set(labels).size).toBe(Math.max(2, labels.length));
    expect(across.join("  ").length).toBeLessThan(45);
  }
  expect(numbers(/viewBox="(.*?)"/.exec(svg)[1])[2]).toBe(340);
});

test("one row, a constant y and a model without predictors are drawn", () => {
  for (const [formula, own] of [
    ["y ~ x", { x: [1], y: [2] }],
    ["y ~ x", { x, y: x.map(() => 0) }],
    ["y ~ 1", data],
  ]) {
    const svg = plotFit(fit(formula, own), own);
    expect(svg).not.toMatch(/NaN|Infinity/);
    expect(read(svg)[0].dots).toHaveLength(own.y.length);
  }
});

test("names stay text, and screen readers get a title and a description", () => {
  const name = '<b a="&">\u0001';
  const own = { [name]: x, g: data.g.map((level) => `</text>${level}`), y: data.y };
  const svg = plotFit(fit(`y ~ \`${name}\` + g`, own), own);
  expect(svg).toMatch(/^<svg [^>]*role="img"/);
  expect(svg).toContain("<title>y against &#60;b a=&#34;&#38;&#34;&#62;\uFFFD</title>");
  expect(svg).toContain(
    "<desc>60 points, with a fitted curve for each g and its 95% confidence band.",
  );
  expect(svg).not.toMatch(/<b |<\/text>a|\p{Cc}/u);
});

test("bad options and data are refused by name", () => {
  const model = fit("y ~ x", data);
  expect(() => plotFit(model, data, { width: 10 })).toThrow("width must be from 280");
  expect(() => plotFit(model, data, { height: 10 })).toThrow('no option "height"');
  expect(() => plotFit(model, data, { output: "z" })).toThrow('output must be one of ["y"]');
  expect(() => plotFit(model, { x })).toThrow('"y"');
  expect(() => plotFit(model, { x, y: [1] })).toThrow("60 rows");
  expect(() => plotFit(model, { x: [], y: [] })).toThrow("nothing to plot");
});
