import { inspect } from "node:util";
import {
  affine,
  bspline,
  Fit,
  fit,
  linear,
  on,
  perOutput,
  polynomial,
  summary,
  tensor,
} from "gramfit";
import { expect, test } from "vitest";
import { formatSummary } from "../../bindings/inference/summary-text.js";
import { range } from "../support/numbers.js";
import { Random } from "../support/random.js";

test("the summary prints as a table that flags aliased terms and omitted rows", () => {
  const a = [1, 2, 3, 4, 5, 6];
  const table = summary(
    fit({ a, "twice\u001b[2J": a.map((value) => 2 * value) }, [2, 4.5, null, 8, 10.5, 11.5], {
      missing: "omit",
    }),
  );
  expect(inspect(table)).toBe(String(table));
  expect(`\n${table}`).toMatchInlineSnapshot(`
    "
                  Estimate  Std. error  t value  Pr(>|t|)
    (Intercept)   0.372093      0.4373   0.8508     0.457
    a              1.92442      0.1080    17.82  0.000385  ***
    twice\\x1b[2J         0          NA       NA        NA  aliased

    Residual standard error 0.4479 on 3 degrees of freedom
    R² 0.9906, adjusted 0.9875
    F 317.6 on 1 and 3 degrees of freedom, p-value 0.000385
    AIC 9.60258, BIC 8.43090

    5 observations; 1 row omitted for missing values
    1 term aliased: zero or a combination of earlier terms
    Significance: *** p < 0.001, ** p < 0.01, * p < 0.05, . p < 0.1"
  `);
  expect(JSON.parse(JSON.stringify(table)).terms).toHaveLength(3);
});

test("a summary says when R² is uncentred", () => {
  const [x, y] = [range(9), new Random(1).matrix(9, 2)];
  const ones = x.map((value) => [value, 1]);
  for (const [result, centred, note] of [
    [fit(x, y), true, /adjusted \S+\n/],
    [fit(ones, y, { basis: linear() }), true, /adjusted \S+\n/],
    [fit(x, y, { basis: linear() }), false, "(uncentred, as the model has no constant)"],
    [
      fit(x, y, { basis: perOutput([polynomial(1), linear()]) }),
      false,
      "uncentred for the outputs",
    ],
  ]) {
    expect(summary(result).centred).toBe(centred);
    expect(String(summary(result))).toMatch(note);
  }
});

test("a huge table shows the ends of each factor or spline, and every other term", () => {
  const small = fit([1, 2, 3, 4], [2, 4.5, 6, 8]);
  const terms = ["(Intercept)"].concat(
    range(200_000).map((k) => `g=${k}`),
    range(12).map((k) => `x${k}`),
    range(50).map((k) => `B${k}(t)`),
  );
  const ones = new Float64Array(terms.length).fill(1);
  const columns = { coefficients: ones, standardErrors: ones, tValues: ones, pValues: ones };
  const text = formatSummary({ ...summary(small), terms, ...columns }, Fit.solutionOf(small));
  const lines = text.split("\n\n")[0].split("\n").slice(1);
  expect(lines.map((line) => line.split("  ")[0])).toEqual([
    ...terms.slice(0, 6),
    "… 199,990 more terms",
    ...terms.slice(199_996, 200_018),
    "… 40 more terms",
    ...terms.slice(-5),
  ]);
});

test("a huge table abridges natural splines, and products whose terms alternate", () => {
  const t = range(20_000);
  const x = { t, a: t.map((k) => k % 3) };
  const basis = tensor(on("t", bspline({ knots: 2100, natural: true })), on("a", affine()));
  const result = fit(x, t.map(Math.sin), { basis });
  const lines = String(summary(result)).split("\n\n")[0].split("\n").slice(1);
  expect(lines.map((line) => line.split("  ")[0])).toEqual([
    ...result.terms.slice(0, 10),
    "… 4,184 more terms",
    ...result.terms.slice(-10),
  ]);
});
