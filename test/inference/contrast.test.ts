import { anova, contrast, Fit, fit, intervals, polynomial, summary } from "gramfit";
import { expect, test } from "vitest";
import { expectEach } from "../support/expect.js";
import { range } from "../support/numbers.js";
import { powers } from "../support/oracle.js";
import { Random } from "../support/random.js";
import { rankedFit } from "../support/ranked.js";
import { unitRows } from "../support/sandwich.js";
import { DESIGNS, sparseProblem } from "../support/sparse.js";

const random = new Random(1);
const [a, b, noise, other] = random.matrix(4, 50);
const g = range(50).map((i) => "pqr"[i % 3]);
const y = a.map((own, i) => 3 + own + (i % 3) / 2 + noise[i]);
const data = { a, b, g, y, other };
const model = fit("y ~ a + b + g", data);

test("of one term is its row of the summary", () => {
  const [found, table] = [
    contrast(model, { b: 1 }, { level: 0.9 }),
    summary(model, { level: 0.9 }),
  ];
  const fields = {
    estimate: "coefficients",
    standardError: "standardErrors",
    tValue: "tValues",
    pValue: "pValues",
    confidenceLower: "confidenceLower",
    confidenceUpper: "confidenceUpper",
  };
  for (const [own, theirs] of Object.entries(fields))
    expectEach(found[own], table[theirs][2], 1e-13);
  expect(found.degreesOfFreedom).toBe(45);
});

test("of two levels is a coefficient under another reference", () => {
  const found = contrast(Fit.fromJSON(JSON.stringify(model)), { "g=r": 1, "g=q": -1 });
  const table = summary(fit('y ~ a + b + factor(g, ref = "q")', data));
  expectEach([found.estimate, found.pValue], [table.coefficients[4], table.pValues[4]], 1e-12);
});

test("several are tested as anova tests the terms, and against any values", () => {
  const joint = contrast(model, [{ "g=q": 1 }, { "g=r": 2, "g=q": 1 }]);
  const table = anova(model);
  expectEach([joint.fStatistic, joint.fPValue], [table.fValues[2], table.pValues[2]], 1e-12);
  expect(joint.fDegreesOfFreedom).toEqual([2, 45]);
  const restricted = anova(fit("y ~ offset(a - 0.5 * b) + g", data), model);
  const { fStatistic } = contrast(model, [{ a: 1 }, { b: 1 }], { equals: [1, -0.5] });
  expectEach(fStatistic, restricted.fValues, 1e-11);
});

test("keeps the digits that the covariance of raw powers loses", () => {
  const t = range(50).map((i) => 1990 + i);
  const result = fit(t, y, { basis: polynomial(4) });
  const truth = rankedFit(
    t.map((own) => powers(own, 4)),
    y,
  );
  const rows = [
    range(5).map((k) => 2011 ** k),
    range(5).map((k) => k * 2011 ** (k - 1)),
    ...unitRows(5),
  ];
  for (const row of rows) {
    const { estimate, standardError } = contrast(result, row);
    expectEach([estimate, standardError], [truth.value(row), truth.standardError(row)], 1e-12);
  }
  const joint = contrast(result, unitRows(5).slice(2)).fStatistic;
  expectEach(joint, anova(fit(t, y), result).fValues, 1e-10);
});

test("holds in extreme units", () => {
  const huge = fit(
    { a: a.map((own) => own * 1e-200), b },
    y.map((own) => own * 1e-90),
  );
  const [found, expected] = [
    contrast(huge, { a: 1e-200, b: 1 }),
    contrast(fit({ a, b }, y), { a: 1, b: 1 }),
  ];
  expectEach([found.estimate * 1e90, found.pValue], [expected.estimate, expected.pValue], 1e-12);
});

test("is NaN if it depends on which aliased term was dropped", () => {
  const result = fit({ a, b, sum: a.map((own, i) => own + b[i]) }, y);
  const joint = contrast(result, [{ a: 1 }, { a: 1, sum: 1 }]);
  const without = fit({ a, b }, y);
  expectEach(joint.estimates, [NaN, without.coefficients[1]], 1e-12);
  expectEach(joint.standardErrors, [NaN, without.standardErrors[1]], 1e-12);
  expect([joint.fStatistic, contrast(result, { sum: 1 }).pValue]).toEqual([NaN, NaN]);
});

test("of a sparse design knows what nested factors let it estimate", () => {
  const { x, y, basis, truth } = sparseProblem(DESIGNS["two factors"], ["nested factors"], 1);
  const result = fit(x, y, { basis, method: "qr" });
  const row = result.terms.map((term) => Number(["(Intercept)", "x3=1", "x4=3"].includes(term)));
  const { estimate, standardError } = contrast(result, row);
  expectEach([estimate, standardError], [truth.value(row), truth.standardError(row)], 1e-12);
  expect(contrast(result, { "x3=1": 1 }).estimate).toBeNaN();
});

test.each([
  ["separate outputs", {}],
  [
    "a metric",
    {
      metric: [
        [2, 1],
        [1, 3],
      ],
    },
  ],
  ["blocks", { weightBlocks: y.map(() => random.semidefinite(2)) }],
  [
    "blocks and clusters",
    {
      weightBlocks: y.map(() => random.semidefinite(2)),
      standardErrors: { cluster: range(50).map((i) => i % 8) },
    },
  ],
])("has an entry for each output under %s", (_, options) => {
  const result = fit({ a, b }, { y, other }, options);
  const [found, expected] = [contrast(result, [1, 2, -3]), intervals(result, { a: 2, b: -3 })];
  expectEach(found.estimate, expected.fit, 1e-12);
  expectEach(found.confidenceUpper, expected.confidenceUpper, 1e-12);
});

test("is the same with effects absorbed as written out", () => {
  const [absorbed, written] = [fit("y ~ a + b | g", data), model].map((own) =>
    contrast(own, [{ a: 1, b: -1 }, { b: 2 }]),
  );
  for (const field of ["confidenceLower", "pValues", "fPValue"])
    expectEach(absorbed[field], written[field], 1e-11);
  const level = g.map((own) => Number(own === "p") + 0.1);
  expect(contrast(fit("y ~ a + level | g", { ...data, level }), { level: 1 }).estimate).toBeNaN();
});

test("under ridge has an error, but no test", () => {
  const result = fit({ a, b }, y, { ridge: 3 });
  const { estimate, standardError, pValue, confidenceLower } = contrast(result, { a: 1 });
  expectEach(
    [estimate, standardError, pValue, confidenceLower],
    [result.coefficients[1], result.standardErrors[1], NaN, NaN],
    1e-12,
  );
});

test.each([
  [{ c: 1 }, /no term "c"; it has "\(Intercept\)", "a"/],
  [{ a: "1" }, /terms\["a"\] must be a finite number/],
  [[1, 2], /must have 5 numbers, one for each term, got 2/],
  [{ a: 0 }, /a factor other than 0/],
  ["a", /must be \{ name: factor \}/],
  [[{ a: 1 }, { b: 1 }, { a: 0.1, b: 0.3 }], /terms\[2\] is a combination of earlier contrasts/],
])("refuses %j", (terms, message) => {
  expect(() => contrast(model, terms)).toThrow(message);
});
