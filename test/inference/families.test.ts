// What follows a generalised linear fit, against R's glm: see glm/values.R.

import { readFileSync } from "node:fs";
import {
  anova,
  binomial,
  bspline,
  contrast,
  crossValidate,
  diagnose,
  equation,
  Fit,
  fit,
  fitMany,
  gamma,
  intervals,
  invert,
  poisson,
  summary,
} from "gramfit";
import { fitManyParallel } from "gramfit/parallel";
import { describe, expect, test } from "vitest";
import { expectClose, expectEach } from "../support/expect.js";

const { data, newData, folds, cases } = JSON.parse(
  readFileSync(new URL("glm/values.json", import.meta.url), "utf8"),
);
const OPTIONS = {
  logit: { family: binomial(), weights: "t" },
  probit: { family: binomial({ link: "probit" }), weights: "t" },
  cloglog: { family: binomial({ link: "cloglog" }), weights: "t" },
  poisson: { family: poisson() },
  log: { family: gamma(), weights: "t" },
  inverse: { family: gamma({ link: "inverse" }) },
};
const TOLERANCE = 1e-7;

function expectFields(actual, expected) {
  for (const [field, values] of Object.entries(expected))
    expectEach(actual[field], values, TOLERANCE);
}

describe.each(Object.keys(OPTIONS))("%s", (name) => {
  const [expected, options] = [cases[name], OPTIONS[name]];
  const { formula } = expected;
  const weighting = { weights: options.weights };
  const fitted = fit(formula, data, options);
  // All of it is asked of the stored form, which is thereby shown to be whole.
  const model = Fit.fromJSON(JSON.stringify(fitted));

  test("is restored as it was stored", () => {
    expect(model).toEqual(fitted);
    expect(model.toJSON()).toEqual(fitted.toJSON());
  });

  test.each(["response", "link"])("predicts on the scale of the %s", (type) => {
    expectEach(model.predict(newData, { type }), expected[type].fit, TOLERANCE);
    expectFields(intervals(model, newData, { type }), expected[type]);
  });

  test("has no prediction bounds", () => {
    expect(intervals(model, newData)).not.toHaveProperty("predictionLower");
  });

  test("has R's summary", () => {
    const found = summary(model);
    expectFields(found, expected.summary);
    expectEach(found.likelihoodRatio.pValue, expected.nullPValue, TOLERANCE);
    expect([found.rSquared, found.adjustedRSquared, found.fStatistic]).toEqual([NaN, NaN, NaN]);
    expect(String(found)).toContain(model.dispersion === 1 ? "z value" : "t value");
    expect(String(found)).not.toMatch(/NA|R²/);
    expectEach(contrast(model, { x: 1 }).pValue, expected.summary.pValues[1], TOLERANCE);
    expectEach(model.covariance()[4], model.standardErrors[1] ** 2, 1e-14);
  });

  test("has R's analysis of deviance", () => {
    const table = anova(fit(formula.replace(" + g", ""), data, options), model);
    expect(table).toMatchObject({ test: "deviance", terms: ["g"] });
    expectFields(table, expected.anova);
  });

  test("has sequential Wald tests that add up to the joint one", () => {
    const table = anova(model);
    const statistics = model.dispersion === 1 ? table.chiSquared : table.fValues;
    const { fStatistic } = contrast(model, [{ x: 1 }, { "g=b": 1 }]);
    expectEach(statistics[0] + statistics[1], 2 * fStatistic, 1e-12);
    expectEach(table.pValues[1], expected.summary.pValues[2], TOLERANCE);
    expect(String(table)).toContain("Sequential Wald tests");
  });

  test("has R's diagnostics, and refuses other data", () => {
    expectFields(diagnose(model, data, weighting), expected.diagnose);
    const other = { ...data, x: data.x.with(3, data.x[3] + 1e-3) };
    expect(() => diagnose(model, other, weighting)).toThrow("The fit had the deviance");
  });

  test("cross-validates as R's refits do", () => {
    expectFields(crossValidate(formula, data, { ...options, folds }), expected.crossValidate);
  });

  const mixed = name === "poisson" ? [{ x: 2, t: 1 }] : [];
  test.each([{ x: 1 }, { x: 2 }, { x: 3 }, ...mixed])("has the derivative %o", (by) => {
    const h = 1e-5;
    const [below, above] = [-h, h].map((step) =>
      model.predict(
        { ...newData, x: newData.x.map((x) => x + step) },
        { derivative: { ...by, x: by.x - 1 } },
      ),
    );
    const differences = above.map((value, i) => (value - below[i]) / (2 * h));
    expectClose(model.predict(newData, { derivative: by }), differences, 1e-8);
  });

  const curve = fit(`${formula.split(" ")[0]} ~ x`, data, options);

  test("inverts its confidence band", () => {
    const [y] = curve.predict({ x: [2.5] });
    const { x, lower, upper, standardErrors } = invert(curve, [y, -1], { level: 0.5 });
    expectEach(x, [2.5, NaN], 1e-12);
    const band = intervals(curve, { x: [lower[0], upper[0], 2.5] }, { level: 0.5 });
    const [slope] = curve.predict({ x: [2.5] }, { derivative: 1 });
    const [first, second] = slope > 0 ? ["Upper", "Lower"] : ["Lower", "Upper"];
    expectEach([band[`confidence${first}`][0], band[`confidence${second}`][1]], [y, y], 1e-10);
    expectEach(standardErrors[0], band.standardErrors[2] / Math.abs(slope), 1e-10);
    expect(() => invert(curve, y, { interval: "prediction" })).toThrow("no prediction band");
  });

  test("writes its equation through the link", () => {
    const [eta] = curve.predict({ x: [2.5] }, { type: "link" });
    const [mean] = curve.predict({ x: [2.5] });
    const evaluate = new Function("x", "exp", "expm1", "pnorm", `return ${equation(curve)}`);
    const pnorm = (z) => (expectEach(z, eta, 1e-12), mean);
    expectEach(evaluate(2.5, Math.exp, Math.expm1, pnorm), mean, 1e-12);
  });
});

test("bounds stay in the family's range far from the data", () => {
  const far = { x: [-1e4, -30, 30, 1e4] };
  for (const name of ["logit", "probit", "cloglog"]) {
    const band = intervals(fit("share ~ x", data, OPTIONS[name]), far);
    band.fit.forEach((mean, i) => {
      const ordered = [0, band.confidenceLower[i], mean, band.confidenceUpper[i], 1];
      expect(ordered.toSorted((a, b) => a - b)).toEqual(ordered);
      expect(band.standardErrors[i]).toBeGreaterThanOrEqual(0);
    });
  }
});

test("under the inverse link, only a positive η has a mean", () => {
  const model = fit("amount ~ x", data, OPTIONS.inverse);
  const [a, b] = model.coefficients;
  const rows = { x: [(0.01 - a) / b, (-0.01 - a) / b] };
  const [linear, band] = ["link", "response"].map((type) => intervals(model, rows, { type }));
  expectEach(band.fit, [100, NaN], 1e-10);
  expect([...band.confidenceUpper]).toEqual([Infinity, Infinity]);
  expectEach(
    band.confidenceLower,
    linear.confidenceUpper.map((eta) => 1 / eta),
    1e-15,
  );
});

test("inverts a probit far into its tail", () => {
  const model = fit("share ~ x", data, OPTIONS.probit);
  const x = [-40, -5, 3, 6];
  expectEach(invert(model, model.predict({ x }), { domain: [-50, 50] }).x, x, 1e-11);
});

test("diagnostics keep the places of rows that are omitted or have no weight", () => {
  const more = {
    x: [NaN, 2, 2, ...data.x],
    g: ["a", "b", "b", ...data.g],
    t: [1, NaN, 5, ...data.t],
    count: [1, 1, 4, ...data.count],
    w: [1, 1, 0, ...data.x.map(() => 1)],
  };
  const model = fit(cases.poisson.formula, more, {
    family: poisson(),
    weights: "w",
    missing: "omit",
  });
  const found = diagnose(model, more, { weights: "w" });
  const [mean] = model.predict({ x: [2], g: ["b"], t: [5] });
  for (const [field, values] of Object.entries(cases.poisson.diagnose)) {
    const third = { fitted: mean, residuals: 4 - mean }[field] ?? 0;
    expectEach(found[field], [NaN, NaN, third, ...values], TOLERANCE);
  }
});

test("a saturated fit has leverages of 1, and no Cook's distance", () => {
  const cells = { g: ["a", "b", "c"], y: [3, 1e9, 7] };
  const found = diagnose(fit("y ~ g", cells, { family: poisson() }), cells);
  expectEach(found.leverage, [1, 1, 1], 1e-7);
  expectEach(found.cooksDistance, [NaN, NaN, NaN], 0);
});

test("under a sandwich, fits are compared by Wald's test", () => {
  const options = { family: poisson(), standardErrors: "hc1" };
  const [small, large] = ["count ~ x", "count ~ x + g"].map((own) => fit(own, data, options));
  const { pValues, likelihoodRatio } = summary(large);
  expect(anova(small, large).test).toBe("Wald");
  expectEach(anova(small, large).pValues, pValues[2], 1e-12);
  expectEach(anova(large).pValues[1], pValues[2], 1e-12);
  expect(likelihoodRatio.pValue).toBeNaN();
});

test("anova refuses fits by other criteria, or of another y", () => {
  const small = fit("count ~ x", data, OPTIONS.poisson);
  expect(() => anova(small, fit("count ~ x + g", data))).toThrow(/poisson.*least squares/);
  expect(() => anova(small, fit("t ~ x + g", data, OPTIONS.poisson))).toThrow("their y differ");
  const [logit, probit] = [OPTIONS.logit, OPTIONS.probit].map((own) => fit("share ~ x", data, own));
  expect(() => anova(logit, probit)).toThrow(/logit.*probit/);
});

test("every fold has the knots and the domain of all the rows", () => {
  const options = { family: poisson(), folds };
  const basis = bspline({ degree: 1, knots: 1 });
  const [{ knots, domain }] = fit(data.x, data.count, { basis }).learned;
  const fixed = bspline({ degree: 1, knots, domain });
  expectEach(
    crossValidate(data.x, data.count, { ...options, basis }).foldDeviances,
    crossValidate(data.x, data.count, { ...options, basis: fixed }).foldDeviances,
    1e-9,
  );
});

test.each([fitMany, fitManyParallel])("%o gives whole fits, and lists deviances", async (call) => {
  const formula = "count ~ x + offset(log(t))";
  const fits = await call(formula, data, { family: poisson(), by: "g" });
  const weights = data.g.map((g) => Number(g === "b"));
  const alone = fit(formula, data, { family: poisson(), weights });
  expectEach(fits.deviance[1], alone.deviance, 1e-10);
  expect(fits).not.toHaveProperty("objective");
  expectFields(intervals(fits.get("b"), newData), intervals(alone, newData));
  expectEach(summary(fits.get("b")).aic, summary(alone).aic, 1e-10);
});
