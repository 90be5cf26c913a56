import { crossValidate, diagnose, fit, intervals } from "gramfit";
import { describe, expect, test } from "vitest";
import { expectClose, expectDigits, expectEach } from "../support/expect.js";
import { range, sum, transpose, worst } from "../support/numbers.js";
import { Random } from "../support/random.js";
import { rankedFit } from "../support/ranked.js";
import { DESIGNS, isSparse, randomRows, repeated, sparseProblem } from "../support/sparse.js";

function fitted(design, twists, copies = 7) {
  const problem = repeated(sparseProblem(DESIGNS[design], twists, 1), copies);
  const { x, y, basis, weights } = problem;
  const result = fit(x, y, { basis, weights });
  expect(isSparse(result)).toBe(true);
  return { ...problem, result };
}

const firstRows = (values) => values.slice(0, 150);

describe.each([
  ["a spline and covariates", "weights"],
  ["a line and a spline", "empty first spans"],
  ["a spline", "empty last spans"],
  ["a surface", "an empty corner"],
  ["a curve for each level", "empty spans"],
  ["a factor", "an empty reference"],
  ["a factor and covariates", "an empty level"],
  ["covariates and a factor", "a column constant within levels"],
  ["a line for each level", "singletons"],
  ["a factor and its slopes", "weights"],
  ["two factors", "nested factors"],
  ["two factors, the smaller first", "disconnected factors"],
  ["crossed factors", "empty reference cells"],
])("%s with %s", (design, twist) => {
  const { x, y, weights, terms, truth, result } = fitted(design, [twist]);
  const tolerance = Math.max(1e-10, 1e-14 * result.conditionNumber);

  test("has the oracle's covariance", () => {
    const m = result.terms.length;
    const actual = result.covariance({ scaled: false });
    const expected = truth.unscaledCovariance;
    const kept = range(m).filter((k) => !truth.aliased.includes(k));
    const errors = kept.flatMap((i) =>
      kept.map(
        (j) =>
          Math.abs(actual[i * m + j] - expected[i * m + j]) /
          Math.sqrt(expected[i * (m + 1)] * expected[j * (m + 1)]),
      ),
    );
    expect(worst(errors)).toBeLessThan(tolerance);
  });

  test("gives values and their standard errors, or NaN exactly where a dependence is broken", () => {
    const rows = [...x.slice(0, 30), ...randomRows(new Random(2), 70)];
    const F = rows.map(terms);
    const breaches = F.map(truth.breach);
    expect(breaches.some((breach) => breach > 1e-30)).toBe(truth.aliased.length > 0);
    const expected = (of) => F.map((row, j) => (breaches[j] > 1e-30 ? NaN : of(row)));
    const bounds = intervals(result, rows);
    expectEach(result.predict(rows), expected(truth.value), 100 * tolerance);
    expect(bounds.fit).toEqual(result.predict(rows));
    expectEach(bounds.standardErrors, expected(truth.standardError), tolerance);
  });

  test("has the oracle's diagnostics", () => {
    const [actual, expected] = [diagnose(result, x, y, { weights }), truth.diagnose()];
    expectEach(firstRows(actual.leverage), expected.leverage, tolerance);
    expectClose(firstRows(actual.cooksDistance), expected.cooksDistance, tolerance);
    expectEach(actual.press, expected.press, tolerance);
    // A term that its rows fit exactly has a robust error of zero, but for rounding.
    const errors = expected.hc3StandardErrors.map(
      (value, k) => Math.abs(actual.hc3StandardErrors[k] - value) / truth.standardErrors[k],
    );
    expect(errors.flatMap((error, k) => (Number.isNaN(error) ? k : []))).toEqual(truth.aliased);
    expect(worst(errors.filter(Boolean))).toBeLessThan(tolerance);
  });
});

// The squared moves of a row 1e12 times lighter than the rest are 1e-24 of theirs, and are summed to 32 digits.
test.each([
  ["a factor and covariates", "a light reference", 1e-4],
  ["a factor and a spline", "a light reference", 1e-4],
  ["two factors", "weights graded by level", 1e-4],
  ["a line for each level", "graded weights", 1e-9],
])("robust errors hold beside light rows: %s with %s", (design, twist, tolerance) => {
  const { x, y, weights, truth, result } = fitted(design, [twist]);
  const { hc3StandardErrors } = diagnose(result, x, y, { weights });
  expectEach(hc3StandardErrors, truth.diagnose().hc3StandardErrors, tolerance);
});

test("each of several outputs has its own diagnostics", () => {
  const { x, y, basis, truth } = fitted("a spline and a factor", []);
  const both = transpose([y, y.map((value) => 7 - 1000 * value)]);
  const actual = diagnose(fit(x, both, { basis }), x, both);
  const { press, hc3StandardErrors } = truth.diagnose();
  expectEach(actual.press, [press, 1e6 * press], 1e-10);
  const expected = hc3StandardErrors.flatMap((value) => [value, 1000 * value]);
  expectEach(actual.hc3StandardErrors, expected, 1e-10);
});

test("the only row of a level has leverage 1, and no Cook's distance", () => {
  const { x, y, basis, truth } = sparseProblem(DESIGNS["a factor"], ["singletons"], 1, 900);
  const result = fit(x, y, { basis });
  expect(isSparse(result)).toBe(true);
  const [actual, expected] = [diagnose(result, x, y), truth.diagnose()];
  expectDigits(actual.leverage.slice(0, 3), [1, 1, 1], 12);
  expectEach(actual.cooksDistance, expected.cooksDistance, 1e-8);
  expect([actual.press, ...actual.hc3StandardErrors].every(Number.isNaN)).toBe(true);
});

test.each([
  ["a spline and covariates", "weights", false],
  ["a surface", "plain rows", false],
  ["two factors", "nested factors", false],
  ["a factor and covariates", "singletons", true],
  ["a line for each level", "singletons", true],
])("crossValidate scores %s with %s like a fit without each fold", (design, twist, lonely) => {
  const { x, y, F, basis, weights } = sparseProblem(DESIGNS[design], [twist], 3, 450);
  expect(fit(x, y, { basis }).toJSON().model.storage).toBe("sparse");
  const folds = x.map((_, j) => j % 3);
  const weightOf = (j) => weights?.[j] ?? 1;
  let inestimable = 0;
  const foldErrors = range(3).map((fold) => {
    const truth = rankedFit(F, y, { weights: folds.map((k, j) => (k === fold ? 0 : weightOf(j))) });
    const held = range(450).filter((j) => folds[j] === fold && weightOf(j) > 0);
    const scored = held.filter((j) => truth.breach(F[j]) < 1e-30);
    inestimable += held.length - scored.length;
    return sum(scored.map((j) => weightOf(j) * (y[j] - truth.value(F[j])) ** 2)) / scored.length;
  });
  const actual = crossValidate(x, y, { basis, weights, folds });
  expect(inestimable > 0).toBe(lonely);
  expect(actual.inestimable).toBe(inestimable);
  expectEach(actual.foldErrors, foldErrors, 1e-10);
});
