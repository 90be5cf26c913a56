// Walks the table of docs/api.md that says what combines with what.

import { readFileSync } from "node:fs";
import * as gramfit from "gramfit";
import { Accumulator, crossValidate, fitMany, fitNonlinear, fitStream } from "gramfit";
import * as lean from "gramfit/lean";
import { fitManyParallel, fitParallel } from "gramfit/parallel";
import { describe, expect, test } from "vitest";

const page = readFileSync(new URL("../../docs/api.md", import.meta.url), "utf8");
const [[, ...columns], , ...rows] = page
  .split("## What combines with what")[1]
  .match(/(^\|.*\n)+/m)[0]
  .trim()
  .split("\n")
  .map((line) => line.split("|").slice(1, -1))
  .map((cells) => cells.map((cell) => cell.replaceAll("`", "").trim()));

const column = (value) => Array.from({ length: 60 }, (_, i) => value(i));
const x = column((i) => i / 60);
// In the range of every family.
const y = column((i) => 0.3 + (i / 100) ** 2 + Math.sin(i * i) / 5);
const g = column((i) => i % 2);
const pairs = column((i) => [y[i], y[59 - i]]);
const metric = [
  [2, 1],
  [1, 2],
];

// A spline, so that it can be smoothed, with all that a stream must know in advance.
const basis = gramfit.bspline({ knots: [0.5], domain: [0, 1] });
const SPLINE = "bs(x, knots = 0.5, Boundary.knots = c(0, 1))";

const FEATURES = {
  huber: { loss: gramfit.huber() },
  bisquare: { loss: gramfit.bisquare() },
  quantile: { loss: gramfit.quantile(0.7) },
  absolute: { loss: gramfit.absolute() },
  minimax: { loss: gramfit.minimax() },
  binomial: { family: gramfit.binomial() },
  gamma: { family: gramfit.gamma() },
  poisson: { family: gramfit.poisson() },
  bounds: { bounds: { upper: 0.1 } },
  constraints: { constraints: [{ terms: [0, 0, 0, 0, 1], equals: 0 }] },
  ridge: { ridge: 1 },
  roughness: { penalty: gramfit.roughness(1) },
  lasso: { penalty: gramfit.lasso(0.01) },
  elasticNet: { penalty: gramfit.elasticNet(0.01, { mix: 0.5 }) },
  absorb: { absorb: column((i) => i % 3) },
  nonlinear: { model: gramfit.exponential({ baseline: false }) },
};

const withBasis = (options) => (options.model ? options : { basis, ...options });

function fit(outputs, { model, ...options }) {
  if (!model) return gramfit.fit(x, outputs, { basis, ...options });
  if (outputs !== pairs) return fitNonlinear(x, outputs, { model, ...options });
  const data = { x, y, z: y.toReversed() };
  const formula = "cbind(y, z) ~ cbind(a * exp(k * x), b * exp(-k * x))";
  return fitNonlinear(formula, data, { start: { k: 1 }, ...options });
}

/** A row of the table that is an option: its call, and the names by which an error may know it. */
const option = (more, outputs = y, names = Object.keys(more)) => [
  (own) => fit(outputs, { ...own, ...more }),
  names,
];

const ROWS = {
  "weights, missing": option({ weights: column((i) => i % 4), missing: "omit" }, y.with(5, NaN)),
  "an offset": [
    ({ absorb, ...own }) =>
      gramfit.fit(
        `y ~ ${SPLINE} + offset(g / 10)${absorb ? " | absorb" : ""}`,
        { x, y, g, ...FEATURES.absorb },
        own,
      ),
  ],
  "several outputs": option({}, pairs, ["one output"]),
  metric: option({ metric }, pairs, ["metric", "one output"]),
  weightBlocks: option({ weightBlocks: column(() => metric) }, pairs, [
    "weightBlocks",
    "one output",
  ]),
  '"known" errors': option({ standardErrors: "known" }),
  "sandwich errors": option({ standardErrors: { cluster: column((i) => i % 7) } }),
  '"minimum-norm"': option({ rankDeficient: "minimum-norm" }),
  '"cholesky"': option({ method: "cholesky" }),
  "refine: true": option({ refine: true }),
  huber: option(FEATURES.huber),
  quantile: option(FEATURES.quantile),
  binomial: option(FEATURES.binomial),
  poisson: option(FEATURES.poisson),
  bounds: option({ bounds: { lower: 0 } }),
  ridge: option(FEATURES.ridge),
  absorb: option(FEATURES.absorb),
  fitMany: [(own) => fitMany(x, y, { ...withBasis(own), by: g }).get(1)],
  fitRolling: [(own) => gramfit.fitRolling(x, y, { ...withBasis(own), window: 55 })],
  fitParallel: [(own) => fitParallel(x, y, withBasis(own))],
  fitManyParallel: [
    async (own) => (await fitManyParallel(x, y, { ...withBasis(own), by: g })).get(1),
  ],
  "a stream read again": [(own) => fitStream(() => [{ x, y }], withBasis(own))],
  "a stream read once": [(own) => fitStream([{ x, y }], withBasis(own))],
  Accumulator: [(own) => new Accumulator(withBasis(own)).add(x, y).solve()],
  crossValidate: [(own) => crossValidate(x, y, { ...withBasis(own), folds: 3 })],
  selectDegree: [(own) => gramfit.selectDegree(x, y, { ...own, maxDegree: 3 })],
  "gramfit/lean": [(own) => lean.fit(x, y, withBasis(own))],
};

const features = columns.flatMap((names, k) => names.split(" ").map((name) => [name, k + 1]));

test("the table has a row for each of these calls, and a column for each feature", () => {
  expect(rows.map(([label]) => label)).toEqual(Object.keys(ROWS));
  expect(features.map(([name]) => name)).toEqual(Object.keys(FEATURES));
});

/** Of a fit, of the last window, or of a cross-validation. */
const figureOf = (result) =>
  result.coefficients?.at(-1) ?? result.meanLoss ?? result.meanDeviance ?? result.meanSquaredError;

describe.each(features)("%s", (name, k) => {
  const own = FEATURES[name];
  const cells = rows.map((row) => [row[0], row[k]]).filter(([, answer]) => answer);

  test.each(cells)("with %s: %s", async (label, answer) => {
    const [call, names = []] = ROWS[label];
    if (answer === "no") {
      const refusal = await (async () => call(own))().catch((error) => error);
      expect(refusal.name).toBe(
        name === "ridge" && label === "sandwich errors" ? "RangeError" : "TypeError",
      );
      return expect(refusal.message).toMatch(RegExp([...Object.keys(own), ...names].join("|")));
    }
    expect(answer).toBe("yes");
    // Another result than without the option shows that it was heeded.
    const [heeded, plain] = [figureOf(await call(own)), figureOf(await call({}))];
    expect(Math.abs(heeded - plain)).toBeGreaterThan(1e-8);
  });
});
