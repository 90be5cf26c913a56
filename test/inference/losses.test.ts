// What follows a fit by a loss, against each figure's definition.

import * as gramfit from "gramfit";
import { anova, bspline, contrast, crossValidate, diagnose, Fit, fit, fitMany } from "gramfit";
import { equation, huber, intervals, invert, polynomial, summary } from "gramfit";
import { describe, expect, test } from "vitest";
import { expectClose, expectEach } from "../support/expect.js";

const n = 41;
const column = (value) => Array.from({ length: n }, (_, i) => value(i));
const sum = (values) => values.reduce((a, b) => a + b, 0);
const data = {
  x: column((i) => i / 4),
  z: column((i) => Math.cos(3 * i)),
  y: column((i) => 1 + i / 2 + Math.sin(i * i) + (i % 10 === 3 ? 25 : 0)),
  w: column((i) => 1 + (i % 3) / 2),
};

/** Each has any arguments, the loss of a residual r of weight w at the scale s, and any weight ω at t = √w·|r|/s. */
const LOSSES = {
  huber: {
    rho: (r, w, s, d = Math.abs(r) * Math.sqrt(w), psi = Math.min(d, 1.345 * s)) =>
      psi * (d - psi / 2),
    omega: (t) => Math.min(1, 1.345 / t),
  },
  bisquare: {
    rho: (r, w, s, c = 4.685061 * s) =>
      ((c * c) / 6) * (1 - Math.max(1 - (w * r * r) / (c * c), 0) ** 3),
    omega: (t) => Math.max(1 - (t / 4.685061) ** 2, 0) ** 2,
  },
  quantile: { args: [0.3], rho: (r, w) => w * r * (0.3 - (r < 0)) },
  absolute: { rho: (r, w) => w * Math.abs(r) },
  minimax: { rho: (r, w) => w * Math.abs(r) },
};

describe.each(Object.keys(LOSSES).filter((name) => name in gramfit))("%s", (name) => {
  const { args = [], rho, omega } = LOSSES[name];
  const options = { loss: gramfit[name](...args), weights: "w" };
  const fitted = fit("y ~ x + z", data, options);
  const model = Fit.fromJSON(JSON.stringify(fitted));
  const residualsOf = (own) => own.predict(data).map((value, i) => data.y[i] - value);

  test("is restored as it was stored", () => {
    expect(model).toEqual(fitted);
    expect(model.toJSON()).toEqual(fitted.toJSON());
  });

  test("has a summary with no figure of least squares", () => {
    const found = summary(model);
    for (const field of ["rSquared", "adjustedRSquared", "fStatistic", "fPValue", "aic", "bic"])
      expect(found[field]).toBeNaN();
    expect([found.objective, found.scale]).toEqual([model.objective, model.scale]);
    expect(String(found)).toContain(`Loss ${name}(`);
    expect(String(found)).not.toMatch(/R²|AIC|HC0/);
  });

  test("has confidence bounds from its own covariance, and no others", () => {
    const [row, covariance] = [[1, 3, -2], model.covariance()];
    const variance = sum(covariance.map((own, at) => own * row[at % 3] * row[Math.floor(at / 3)]));
    const band = intervals(model, { x: [3], z: [-2] });
    expectEach(band.standardErrors, Math.sqrt(variance), 1e-12);
    expectEach(band.confidenceLower, contrast(model, row).confidenceLower, 1e-12);
    expect(Number.isNaN(variance)).toBe(name === "minimax");
    expect(band).not.toHaveProperty("predictionLower");
    expect(() => intervals(model, data, { weights: "w" })).toThrow("prediction bounds");
  });

  test("tests added terms by Wald's statistic", () => {
    const table = anova(fit("y ~ x", data, options), model);
    expect(table).toMatchObject({ test: "Wald", terms: ["z"] });
    expectEach(table.pValues, summary(model).pValues[2], 1e-12);
    expectEach(anova(model).pValues[1], summary(model).pValues[2], 1e-12);
    expect(() => anova(fit("y ~ I(x^2)", data, options), model)).toThrow("it lacks");
  });

  test("inverts its confidence band", () => {
    const line = fit("y ~ x", data, options);
    const [y] = line.predict({ x: [5] });
    const { x, lower } = invert(line, y);
    expectEach(x, 5, 1e-12);
    if (name === "minimax") expect(lower[0]).toBeNaN();
    else expectEach(intervals(line, { x: lower }).confidenceUpper, y, 1e-10);
  });

  test("gives each row's residual and weight, and refuses other data", () => {
    const found = diagnose(model, data, { weights: "w" });
    const r = residualsOf(model);
    expectClose(found.residuals, r, 1e-13);
    if (omega) {
      const t = r.map((own, i) => (Math.abs(own) * Math.sqrt(data.w[i])) / model.scale);
      expectClose(found.weights, t.map(omega), 1e-12);
    } else expect(found).not.toHaveProperty("weights");
    expect([...found.leverage, ...found.cooksDistance, found.press].every(isNaN)).toBe(true);
    const other = { ...data, y: data.y.map((own) => own * 1.001) };
    expect(() => diagnose(model, other, { weights: "w" })).toThrow("The fit had the objective");
  });

  test("cross-validates as refits do", () => {
    const folds = column((i) => i % 3);
    const [squares, losses] = [[], []];
    for (const fold of [0, 1, 2]) {
      const weights = data.w.map((w, i) => (folds[i] === fold ? 0 : w));
      const own = fit("y ~ x + z", data, { ...options, weights });
      const held = [...residualsOf(own).entries()].filter(([i]) => folds[i] === fold);
      const shares = held.map(([i, r]) => rho(r, data.w[i], own.scale));
      squares.push(...held.map(([i, r]) => data.w[i] * r * r));
      losses.push(name === "minimax" ? Math.max(...shares) : sum(shares) / held.length);
    }
    const found = crossValidate("y ~ x + z", data, { ...options, folds });
    expectEach(found.meanSquaredError, sum(squares) / n, 1e-8);
    expectEach(found.foldLosses, losses, 1e-8);
  });

  test("is listed by fitMany", () => {
    const fits = fitMany("y ~ x + z", data, { ...options, offsets: [0, n] });
    expectEach(fits.objective, model.objective, 1e-10);
    expect(fits.scale?.[0]).toBe(fits.get(0).scale);
  });
});

test("the folds are those of least squares, and a row that no other fold can predict is counted", () => {
  const rows = column((i) => i).flatMap((i) => column((j) => ({ i, j })));
  const many = {
    x: rows.map(({ i, j }) => (j === 7 ? NaN : i)),
    g: rows.map(({ i, j }) => (i + j === 0 ? "rare" : "abc"[j % 3])),
    y: rows.map(({ i, j }) => i + Math.sin(i * j)),
  };
  // So large a k leaves every residual its square.
  const [plain, robust] = [undefined, huber(1e6)].map((loss) =>
    crossValidate("y ~ x + g", many, { loss, missing: "omit", folds: 7 }),
  );
  expect([robust.inestimable, robust.foldSizes]).toEqual([1, plain.foldSizes]);
  expectEach(robust.foldErrors, plain.foldErrors, 1e-9);
  expectEach(robust.meanLoss, plain.meanSquaredError / 2, 1e-9);
});

test("at a scale of 0, the rows that fit exactly have all the weight", () => {
  const x = column((i) => i / 7);
  const y = x.map((own, i) => (i === 9 ? 100 : 3 + 2 * own));
  const model = fit(x, y, { loss: huber() });
  expect([...diagnose(model, x, y).weights]).toEqual(column((i) => Number(i !== 9)));
  expect(() => diagnose(model, x, data.y)).toThrow("exactly");
});

test("pooled outputs are weighted by their whitened distance", () => {
  const y = column((i) => [data.y[i], data.z[i]]);
  const metric = [
    [1, 0],
    [0, 4],
  ];
  const model = fit(data.x, y, { loss: huber(), metric });
  const { weights, residuals } = diagnose(model, data.x, y);
  // The estimating equation of each output's intercept.
  for (const output of [0, 1])
    expect(sum(weights.map((w, i) => w * residuals[2 * i + output]))).toBeCloseTo(0, 7);
  expect(weights[3]).toBeLessThan(0.2);
});

test("splines whose terms agree only in name are not compared", () => {
  const [small, large] = [1, 2].map((knots) =>
    fit(data.x, data.y, { loss: huber(), basis: bspline({ knots }) }),
  );
  expect(() => anova(small, large)).toThrow("knots or domains differ");
});

test.each([0, 1e6])("the equation of x about %d is centred only if it must be", (centre) => {
  const x = data.x.map((own) => own + centre);
  const model = fit(x, data.y, { loss: huber(), basis: polynomial(2) });
  const text = equation(model);
  const evaluate = new Function("x", `return ${text.replaceAll("^", "**")}`);
  expectClose(x.map(evaluate), model.predict(x), 1e-12);
  expect(text.includes("(x - ")).toBe(centre > 0);
});
