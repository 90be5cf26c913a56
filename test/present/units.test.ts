import { inspect } from "node:util";
import { affine, fit, fitNonlinear, perOutput, poisson, polynomial, summary } from "gramfit";
import { summaryInUnits, timeUnit } from "gramfit/present";
import { expect, test } from "vitest";
import { range } from "../support/numbers.js";
import { Random } from "../support/random.js";

const DAY = 86_400_000;
const YEAR = 365.25 * DAY;

const random = new Random(1);
const years = range(90).map((k) => k / 3 - 5);
const days = years.map(() => random.integer(0, 40));
const others = {
  x: random.vector(90),
  "x*t": random.vector(90),
  g: range(90).map((k) => ["a", "b*t", "c("][k % 3]),
  y: years.map((t) => 2 + t + random.normal()),
  n: years.map(() => random.integer(0, 9)),
};
const dated = {
  ...others,
  t: years.map((t) => new Date(Math.round(t * YEAR))),
  "sold on": days.map((d) => new Date(d * DAY)),
};
const counted = { ...others, t: years, "sold on": days };
const spans = { t: 30 * YEAR, "sold on": 40 * DAY };

function expectSameTable(actual, expected) {
  for (const field of [
    "coefficients",
    "standardErrors",
    "confidenceLower",
    "confidenceUpper",
    "tValues",
  ])
    expected[field].forEach((value, k) => expect(actual[field][k] / value).toBeCloseTo(1, 9));
}

test.each([
  [0, "second"],
  [119_000, "second"],
  [120_000, "minute"],
  [47 * 3_600_000, "hour"],
  [2 * DAY, "day"],
  [700 * DAY, "day"],
  [62 * YEAR, "year"],
])("a span of %d ms counts by the %s", (span, name) => expect(timeUnit(span).name).toBe(name));

test.each([
  ["y ~ t", ["", "per year"]],
  ["y ~ t + I(t^2) + I(t^3)", ["", "per year", "per year²", "per year³"]],
  ["y ~ poly(t, 2, raw = TRUE)", ["", "per year", "per year²"]],
  ["y ~ poly(t - mean(t), 3, raw = TRUE)", ["", "per year", "per year²", "per year³"]],
  ["y ~ x:poly(I(t - min(t)), 2, raw = TRUE)", ["", "per year", "per year²"]],
  ["y ~ g * t", ["", "", "", "per year", "per year", "per year"]],
  ["y ~ t * `sold on`", ["", "per year", "per day", "per year per day"]],
  ["y ~ `x*t` + I(x * t^2) + I(`sold on`^2)", ["", "", "per year²", "per day²"]],
  ["y ~ I(t - min(t)) + I((t - mean(t))^2)", ["", "per year", "per year²"]],
  ["y ~ as.numeric(t) + exp(x * x):t", ["", "per year", "per year"]],
  ["y ~ poly(t, 2) + bs(`sold on`, 3) + scale(t):x", ["", "", "", "", "", "", ""]],
  ["cbind(y, n) ~ x + t", ["", "", "per year"]],
  ["y ~ t | g", ["per year"]],
])("%s has the table of a fit to the same dates as years and days", (formula, units) => {
  const table = summaryInUnits(fit(formula, dated), spans, { level: 0.9 });
  expect(table.units).toEqual(units);
  expectSameTable(table, summary(fit(formula, counted), { level: 0.9 }));
});

test("bases, families and sandwiches get the units too", () => {
  for (const [y, options] of [
    [(data) => data.y, { basis: polynomial(2), standardErrors: "hc1" }],
    [(data) => data.n, { family: poisson() }],
    [({ y, n }) => ({ y, n }), { basis: perOutput([affine(), polynomial(2)]) }],
  ]) {
    const [a, b] = [dated, counted].map((data) => fit({ t: data.t, x: data.x }, y(data), options));
    expectSameTable(summaryInUnits(a, spans), summary(b));
  }
});

test("terms in which a date has lost its unit, and parameters of curves, stay as they are", () => {
  for (const model of [
    fit("y ~ I(t / 86400000) + fourier(t, 1e10) + sqrt(abs(t)) + I(x + t * x)", dated),
    fitNonlinear("y ~ a + b * t", dated, { start: { a: 1, b: 0 } }),
  ]) {
    const table = summaryInUnits(model, spans);
    expect(table.coefficients).toEqual(model.coefficients);
    expect(String(table)).toBe(
      `${summary(model)}\nDates in t count as milliseconds since 1970, in UTC`,
    );
  }
});

test("the text has the slope with its unit, and the fit is unchanged", () => {
  const model = fit("y ~ t", { t: dated.t, y: years.map((t) => 300 + 1.07 * t) });
  const table = summaryInUnits(model, spans);
  expect(String(table)).toMatch(/^t \(per year\) +1\.07000 /m);
  expect(String(table)).toContain("Dates in t count as years of 365.25 days since 1970");
  expect(inspect(table)).toBe(String(table));
  expect(table.terms).toEqual(model.terms);
  expect(model.coefficients[1] * YEAR).toBeCloseTo(1.07, 12);
});

test("without dates it prints as the summary does, and a span must be a number", () => {
  const model = fit("y ~ t", counted);
  expect(String(summaryInUnits(model, {}))).toBe(String(summary(model)));
  expect(() => summaryInUnits(model, { t: NaN })).toThrow('the span of "t" must be a number');
});
