import { fit, legendre, orthogonal, polynomial, selectDegree, summary } from "gramfit";
import { describe, expect, test } from "vitest";
import { expectDigits } from "../support/expect.js";
import { FORMS, problemOf } from "../support/forms.js";
import { range, sum } from "../support/numbers.js";
import { Random } from "../support/random.js";

const flat = (statistic) => (typeof statistic === "number" ? [statistic] : [...statistic]);

describe("selectDegree", () => {
  function scoreOf(result, criterion) {
    if (criterion === "aic" || criterion === "bic") return sum(flat(summary(result)[criterion]));
    const freedom = result.residualDegreesOfFreedom;
    const n = freedom + result.coefficients.length / flat(result.rSquared).length;
    if (criterion === "bicc") {
      const extra = Math.log(n) * (n - freedom + 1) * (n / freedom - 1);
      return sum(flat(summary(result).bic).map((bic) => bic + extra));
    }
    const scores = flat(result.residualSumOfSquares).map((squares) => (n * squares) / freedom ** 2);
    return Math.exp(sum(scores.map(Math.log)) / scores.length);
  }

  function expectAsSeparateFits(x, y, options, maxDegree, criterion, family = polynomial) {
    const {
      degree,
      fit: chosen,
      scores,
    } = selectDegree(x, y, { ...options, maxDegree, criterion, family });
    const fits = range(maxDegree + 1).map((k) => fit(x, y, { ...options, basis: family(k) }));
    const expected = fits.map((result) => scoreOf(result, criterion ?? "bicc"));
    expectDigits(scores, expected, 10);
    expect(degree).toBe(expected.indexOf(Math.min(...expected)));
    expect(chosen.terms).toEqual(fits[degree].terms);
    for (const field of ["coefficients", "standardErrors", "rSquared"])
      expectDigits(chosen[field], flat(fits[degree][field]), 9);
    return degree;
  }

  describe.each([undefined, "aic", "bic", "gcv"])("by %s", (criterion) => {
    test.each(FORMS.slice(0, 4))("scores as separate fits do: %s", (form) => {
      const { x, y, model, weighting } = problemOf(form, new Random(1), 60);
      expectAsSeparateFits(x, y, { metric: model.metric, ...weighting }, 6, criterion);
    });
  });

  test.each([polynomial, legendre, orthogonal])(
    "finds a cubic in many timestamps, as %o",
    (family) => {
      const random = new Random(2);
      const t = range(20_000).map((j) => 1.7e12 + 6e4 * j);
      const y = t.map((_, j) => (j / 1e4 - 0.7) ** 3 + 0.1 * random.normal());
      expect(expectAsSeparateFits(t, y, {}, 15, "bic", family)).toBe(3);
    },
  );

  test("counts total degree for several predictors", () => {
    const random = new Random(3);
    const x = random.matrix(200, 2);
    expect(
      expectAsSeparateFits(
        x,
        x.map(([a, b]) => a * b + 0.1 * random.normal()),
        {},
        4,
      ),
    ).toBe(2);
  });

  test("takes the lowest degree that fits exactly", () => {
    const x = range(50).map((j) => j / 7);
    for (const degree of range(4)) {
      expect(
        selectDegree(
          x,
          x.map((value) => 3 + value ** degree),
          { maxDegree: 12, criterion: "aic" },
        ).degree,
      ).toBe(degree);
    }
  });

  describe("with no criterion named", () => {
    const degrees = (runs, x, curve, maxDegree, criterion) => {
      const random = new Random(x.length);
      const noisy = (value) =>
        Array.isArray(value) ? value.map(noisy) : value + 0.1 * random.normal();
      return range(runs).map(
        () => selectDegree(x, noisy(x.map(curve)), { maxDegree, criterion }).degree,
      );
    };
    const share = (values, holds) => values.filter(holds).length / values.length;

    test.each([6, 7, 8, 10, 14, 25])("seldom bends a line through %i points", (n) => {
      for (const [x, line] of [
        [range(n), (t) => t],
        [range(n).map((j) => Math.max(j, 1)), (t) => t],
        [range(n), (t) => [t, -t]],
      ]) {
        expect(share(degrees(300, x, line, n), (degree) => degree > 3)).toBeLessThan(0.05);
      }
    });

    test("seldom bends a plane, where degree 4 nearly interpolates", () => {
      const found = degrees(200, new Random(1).matrix(16, 2), ([a, b]) => a - b, 5);
      expect(share(found, (degree) => degree > 3)).toBeLessThan(0.05);
    });

    test("finds a cubic in ten points", () => {
      const found = degrees(200, range(10), (t) => (t / 3 - 1.5) ** 3, 9);
      expect(share(found, (degree) => degree === 3)).toBeGreaterThan(0.9);
    });

    test("agrees with BIC on many points", () => {
      const by = (criterion) => degrees(40, range(2000), (t) => Math.sin(t / 400), 9, criterion);
      expect(by(undefined)).toEqual(by("bic"));
    });

    test.each(range(9))("takes an exact degree %i with one point to spare", (degree) => {
      const x = range(degree + 2);
      const y = x.map((t) => 3 + t ** degree);
      expect(selectDegree(x, y, { maxDegree: 12 }).degree).toBe(degree);
    });
  });

  test("never takes a degree that leaves no freedom, or adds nothing", () => {
    expect([...selectDegree([1, 2, 3], [2, 3, 7], { maxDegree: 4 }).scores.slice(2)]).toEqual([
      Infinity,
      Infinity,
      Infinity,
    ]);
    expect(selectDegree([0, 1, 0, 1, 0], [0, 9, 1, 8, 0], { maxDegree: 4 }).degree).toBe(1);
  });

  test.each([
    [{}, "maxDegree must be an integer"],
    [{ maxDegree: 2, criterion: "cp" }, 'criterion must be one of "aic", "bic", "gcv"'],
    [{ maxDegree: 2, family: 3 }, "family must be polynomial"],
    [{ maxDegree: 2, basis: polynomial(1) }, 'unknown option "basis"'],
  ])("refuses %j", (options, message) =>
    expect(() => selectDegree([1], [1], options)).toThrow(message),
  );
});
