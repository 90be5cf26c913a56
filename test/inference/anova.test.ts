import {
  Accumulator,
  affine,
  anova,
  bspline,
  categorical,
  concat,
  Fit,
  fit,
  linear,
  lstsq,
  on,
  polynomial,
  summary,
  tensor,
} from "gramfit";
import { describe, expect, test } from "vitest";
import { expectEach } from "../support/expect.js";
import { range, sum } from "../support/numbers.js";
import { powers } from "../support/oracle.js";
import { Random } from "../support/random.js";
import { rankedFit } from "../support/ranked.js";
import { readReference } from "../support/reference.js";
import { DESIGNS, sparseProblem } from "../support/sparse.js";

const folder = process.env.GRAMFIT_REFERENCE;

test.skipIf(!folder)("agrees with R", () => {
  const cases = readReference(folder, "models").filter(({ expected }) => expected.anova);
  expect(cases.length).toBeGreaterThan(0);
  for (const { formula, data, options, expected, tolerance } of cases) {
    const table = anova(Fit.fromJSON(JSON.stringify(fit(formula, data, options))));
    for (const [field, values] of Object.entries(expected.anova))
      expectEach(table[field], values, tolerance);
  }
});

/** Each row against the oracle's fits to the leading terms, which end where the degrees of freedom say. */
function expectSequential(result, F, y, weights, tolerance) {
  const table = anova(result);
  const kept = range(F[0].length).filter((k) => !result.aliased.includes(k));
  const left = (rank) =>
    rankedFit(
      F.map((row) => kept.slice(0, rank).map((k) => row[k])),
      y,
      { weights },
    ).residualSumOfSquares;
  let rank = Number(result.terms[0] === "(Intercept)");
  let before = left(rank);
  const expected = Array.from(
    table.degreesOfFreedom,
    (df) => before - (before = left((rank += df))),
  );
  expect(rank).toBe(result.rank);
  expectEach(table.sumsOfSquares, expected, tolerance);
  return table;
}

test.each([
  ["a spline and covariates", "weights"],
  ["covariates around a spline", "plain rows"],
  ["covariates around a spline", "empty last spans"],
  ["a line and a spline", "a column that the spline spans"],
  ["a factor and covariates", "an empty reference"],
  ["a factor and covariates", "covariates far from zero"],
  ["covariates and a factor", "a column constant within levels"],
  ["covariates and a factor", "a column in two units"],
  ["a parabola and a factor", "y far from zero"],
  ["a factor for each power", "singletons"],
  ["slopes and their factor", "weights"],
  ["two factors", "nested factors"],
  ["two factors, the smaller first", "disconnected factors"],
  ["a spline and a factor", "empty first spans"],
  ["crossed factors", "empty reference cells"],
  ["a varying slope", "plain rows"],
])("%s with %s has the sums of its nested fits, held sparse or dense", (design, twist) => {
  const { x, y, F, weights, basis } = sparseProblem(DESIGNS[design], [twist], 1, 100);
  const table = expectSequential(fit(x, y, { basis, weights, method: "qr" }), F, y, weights, 1e-8);
  // Blocks make any design dense.
  const dense = anova(fit(x, y, { basis, weightBlocks: weights ?? y.map(() => 1) }));
  expect(dense.terms).toEqual(table.terms);
  expectEach(dense.sumsOfSquares, table.sumsOfSquares, 1e-8);
});

const random = new Random(1);
const n = 60;
const data = {
  a: random.vector(n),
  b: random.vector(n),
  t: range(n).map((i) => 1990 + i / 2),
  g: range(n).map((i) => "pqr"[i % 3]),
  w: range(n).map(() => random.uniform(0.5, 2)),
};
data.y = data.a.map((a, i) => 10 + a + (i % 3) * data.b[i] + random.normal());
data.z = data.y.map((y) => 1e100 * (y + random.normal()));
const { a, b, t, g, w, y, z } = data;

test("keeps its digits on raw powers of years", () => {
  const F = t.map((value) => powers(value, 4));
  const table = expectSequential(fit(t, y, { basis: polynomial(4) }), F, y, undefined, 1e-10);
  expect(table.terms).toEqual(["x", "x^2", "x^3", "x^4"]);
});

test.each([
  ["no constant", (i) => [a[i], b[i]]],
  ["a constant that comes later", (i) => [a[i] + 5, 2, b[i]]],
  ["a later constant and a repeated column", (i) => [a[i] + 5, 2, b[i], b[i]]],
  ["a constant that is aliased", (i) => [i % 2, 1 - (i % 2), 1, b[i]]],
])("starts from zero with %s", (_, row) => {
  const F = range(n).map(row);
  expectSequential(fit(F, y, { basis: linear(), weights: w }), F, y, w, 1e-11);
});

test.each([
  "y ~ 0 + a + g",
  "y ~ 0 + g:a + g",
  "y ~ a:g + b",
  "y ~ g * a * b",
  "y ~ 0 + bs(t, df = 5) + g:a",
])("the rows of %s are comparisons of formulas", (formula) => {
  const table = anova(fit(formula, data));
  const start = formula.includes("0 +") ? "y ~ 0" : "y ~ 1";
  const left = range(table.terms.length).map(
    (k) => fit([start, ...table.terms.slice(0, k + 1)].join(" + "), data).residualSumOfSquares,
  );
  const total = sum(y.map((own) => (own - (start === "y ~ 1" ? sum(y) / n : 0)) ** 2));
  expectEach(
    table.sumsOfSquares,
    left.map((own, k) => (left[k - 1] ?? total) - own),
    1e-10,
  );
});

test("without a formula, takes a factor's levels and a spline's functions together", () => {
  const factor = on("g", categorical());
  const basis = concat(
    on("a", affine()),
    factor,
    on("t", bspline({ knots: 2 })),
    tensor(factor, on("b", linear())),
  );
  const table = anova(fit({ a, b, t, g }, y, { basis }));
  expect(table.terms).toEqual(["a", "g", "B(t)", "b", "g*b"]);
  expect([...table.degreesOfFreedom]).toEqual([1, 2, 5, 1, 2]);
});

test("is the same for a stream, and for each of several outputs", () => {
  const [first, second] = ["y", "z"].map((name) => anova(fit(`${name} ~ a + g * b`, data)));
  const both = anova(new Accumulator({ formula: "cbind(y, z) ~ a + g * b" }).add(data).solve());
  for (const field of ["sumsOfSquares", "fValues", "pValues"])
    expectEach(
      both[field],
      range(4).map((k) => [first[field][k], second[field][k]]),
      1e-10,
    );
  expect(String(both)).toMatch(
    /^Output y\n +Df +Sum Sq +Mean Sq +F value +Pr\(>F\)\na +1 [^]*\nResiduals +53 [^]*Output z/,
  );
});

test("pools outputs under a metric as under blocks", () => {
  const metric = [
    [2, 0.5],
    [0.5, 1],
  ];
  const [pooled, blocked] = [{ metric }, { weightBlocks: y.map(() => metric) }].map((options) =>
    anova(fit({ a, b }, { y, w }, options)),
  );
  expect([...pooled.degreesOfFreedom, ...blocked.degreesOfFreedom]).toEqual([2, 2, 2, 2]);
  expectEach(pooled.fValues, blocked.fValues, 1e-11);
  const small = fit({ a }, { y, w }, { metric });
  expectEach(anova(small, fit({ a, b }, { y, w }, { metric })).fValues, pooled.fValues[1], 1e-11);
});

test.each([
  "a + b",
  "t + poly(a, 2) + factor(b > 0)",
  "poly(position, 3, raw = TRUE) + a",
  "a:g + b",
])("absorbed effects come before %s, and have no row", (terms) => {
  const rows = { ...data, h: t.map((_, i) => i % 7), position: t.map((_, i) => i + (i % 7)) };
  const [absorbed, written] = [`y ~ ${terms} | h`, `y ~ factor(h) + ${terms}`].map((formula) =>
    anova(fit(formula, rows, { weights: "w" })),
  );
  expect(absorbed.terms).toEqual(written.terms.slice(1));
  expectEach(absorbed.fValues, written.fValues.slice(1), 1e-10);
  expect(anova(fit("y ~ 1 | h", rows)).terms).toEqual([]);
});

test("a power that the absorbed effects explain leaves the next one its own sum", () => {
  const rows = { y, worker: t.map((_, i) => i % 6), year: t.map((_, i) => Math.floor(i / 6)) };
  const age = rows.worker.map((worker, i) => 20 + worker ** 2 + rows.year[i]);
  const { worker, year } = rows;
  const result = fit({ age, worker, year }, y, {
    basis: polynomial(3),
    absorb: ["worker", "year"],
  });
  const written = fit("y ~ factor(worker) + factor(year) + I(age^2) + I(age^3)", { ...rows, age });
  expectEach(anova(result).fValues, anova(written).fValues.slice(2), 1e-10);
});

test("gives sums but no F under a sandwich, and χ² for a known variance", () => {
  const [classical, robust, known] = ["classical", "hc1", "known"].map((standardErrors) =>
    fit("y ~ a + b", data, { standardErrors }),
  );
  expectEach(anova(robust).sumsOfSquares, anova(classical).sumsOfSquares, 1e-12);
  for (const table of [anova(robust), anova(fit("y ~ a", data), robust)]) {
    expect([...table.fValues, ...table.pValues].every(Number.isNaN)).toBe(true);
    expect(String(table)).toMatch(/use contrast\(\)/);
  }
  expectEach(anova(known).pValues[1], summary(known).pValues[2], 1e-12);
});

test("refuses a penalty and the shortest of several solutions", () => {
  expect(() => anova(fit(a, y, { ridge: 1 }))).toThrow(/without ridge/);
  expect(() => anova(lstsq({ a, again: a }, y))).toThrow(/rankDeficient: "drop"/);
});

describe("of two fits", () => {
  const large = fit("y ~ a + g * b", data, { weights: "w" });
  const compare = (formula, options, rows = data) =>
    anova(fit(formula, rows, { weights: "w", ...options }), large);

  test("tests the further terms together", () => {
    const [table, { sumsOfSquares }] = [compare("y ~ a + g"), anova(large)];
    expect(table).toMatchObject({ terms: ["b + g:b"], residualDegreesOfFreedom: 53 });
    const squares = sumsOfSquares[2] + sumsOfSquares[3];
    expectEach(table.fValues, squares / 3 / large.residualStandardDeviation ** 2, 1e-11);
    expectEach(compare("y ~ 1").pValues, summary(large).fPValue, 1e-10);
    expect(compare("y ~ offset(a) + g * b").degreesOfFreedom[0]).toBe(1);
  });

  test("names the absorbed factors that the larger adds", () => {
    const [own, truth] = ["y ~ a | g", "y ~ a + g"].map((larger) =>
      anova(fit("y ~ a", data), fit(larger, data)),
    );
    expect(own.terms).toEqual(["g"]);
    expectEach(own.fValues, truth.fValues, 1e-11);
  });

  test.each(["I(9 * y) ~ offset(a)", "I(9 * y) ~ 0 + a"])("refuses another y in %s", (formula) => {
    expect(() => compare(formula)).toThrow(/their y differ/);
  });

  test("refuses what it would ignore", () => {
    expect(() => compare("y ~ a", { standardErrors: "hc1" })).toThrow(/the smaller has "hc1"/);
    expect(() => anova(large, large, large)).toThrow(/1 or 2 fits, got 3/);
  });

  test("refuses other rows, and models that cannot be nested", () => {
    expect(() => compare("y ~ a", { missing: "omit" }, { ...data, a: a.with(0, NaN) })).toThrow(
      /59 observations/,
    );
    expect(() => compare("y ~ a", { weights: undefined })).toThrow(/weights differ/);
    expect(() => compare("z ~ a")).toThrow(/their y differ/);
    expect(() => compare("y ~ a * g * b")).toThrow(/smaller model first/);
    expect(() => anova(fit(a, y), fit({ t, w }, y))).toThrow(/nested/);
    expect(() => anova(fit(a, y), fit({ a, b }, { y, z }))).toThrow(/outputs differ/);
  });
});
