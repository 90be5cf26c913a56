// Walks the table of docs/api.md that says what a loss or a family combines with.

import { readFileSync } from "node:fs";
import * as gramfit from "gramfit";
import { Accumulator, crossValidate, fit, fitMany, lstsq } from "gramfit";
import * as lean from "gramfit/lean";
import { fitManyParallel, fitParallel } from "gramfit/parallel";
import { describe, expect, test } from "vitest";

const page = readFileSync(new URL("../../docs/api.md", import.meta.url), "utf8");
const [[, ...columns], , ...rows] = page
  .split("### Options combine, or the pair is refused by name")[1]
  .match(/(^\|.*\n)+/m)[0]
  .trim()
  .split("\n")
  .map((line) => line.split("|").slice(1, -1))
  .map((cells) => cells.map((cell) => cell.replaceAll("`", "").trim()));

const column = (value) => Array.from({ length: 60 }, (_, i) => value(i));
const x = column((i) => i / 60);
// In the range of every family.
const y = column((i) => 0.3 + i / 200 + Math.sin(i * i) / 5);
const g = column((i) => i % 2);
const pairs = column((i) => [y[i], y[59 - i]]);
const metric = [
  [2, 1],
  [1, 2],
];
const fitWith =
  (more, outputs = y) =>
  (own) =>
    fit(x, outputs, { ...own, ...more });

const CALLS = {
  "a formula, with an offset": (own) => fit("y ~ x + offset(g / 10)", { x, y, g }, own),
  basis: fitWith({ basis: gramfit.bspline({ knots: 2 }) }),
  weights: fitWith({ weights: column((i) => i % 3) }),
  missing: fitWith({ missing: "omit" }, y.with(5, NaN)),
  rankDeficient: (own) =>
    fit({ x, twice: x.map((v) => 2 * v) }, y, { ...own, rankDeficient: "minimum-norm" }),
  metric: fitWith({ metric }, pairs),
  weightBlocks: fitWith({ weightBlocks: column(() => metric) }, pairs),
  "several separate outputs": fitWith({}, pairs),
  standardErrors: fitWith({ standardErrors: { cluster: column((i) => i % 7) } }),
  absorb: fitWith({ absorb: g }),
  ridge: fitWith({ ridge: 1 }),
  'method: "cholesky"': fitWith({ method: "cholesky" }),
  "refine: true": fitWith({ refine: true }),
  lstsq: (own) =>
    lstsq(
      column((i) => [1, x[i]]),
      y,
      own,
    ),
  fitParallel: (own) => fitParallel(x, y, own),
  fitMany: (own) => fitMany(x, y, { ...own, by: g }).get(1),
  fitManyParallel: async (own) => (await fitManyParallel(x, y, { ...own, by: g })).get(1),
  crossValidate: (own) => crossValidate(x, y, { ...own, folds: 3 }),
  fitNonlinear: (own) =>
    gramfit.fitNonlinear("y ~ a * exp(k * x)", { x, y }, { ...own, start: { k: 1 } }),
  fitStream: (own) => gramfit.fitStream([{ x, y }], own),
  Accumulator: (own) => new Accumulator(own),
  fitRolling: (own) => gramfit.fitRolling(x, y, { ...own, window: 20 }),
  selectDegree: (own) => gramfit.selectDegree(x, y, { ...own, maxDegree: 3 }),
  "gramfit/lean": (own) => lean.fit(x, y, own),
};

test("the table has a row for each of these calls", () => {
  expect(rows.map(([label]) => label)).toEqual(Object.keys(CALLS));
});

const criteria = columns.flatMap((names, k) => names.split(", ").map((name) => [name, k + 1]));

describe.each(criteria.filter(([name]) => name in gramfit))("%s", (name, k) => {
  const criterion = name === "quantile" ? gramfit.quantile(0.7) : gramfit[name]();
  const { option } = criterion;

  test.each(rows.map((row) => [row[0], row[k]]))("with %s: %s", async (label, answer) => {
    const call = async () => CALLS[label]({ [option]: criterion });
    if (answer === "no") {
      await expect(call()).rejects.toThrow(TypeError);
      return expect(call()).rejects.toThrow(option);
    }
    expect(answer).toBe("yes");
    // A figure that least squares does not have shows that the option was heeded.
    const { deviance, meanDeviance, objective, meanLoss } = await call();
    const figure = option === "family" ? (deviance ?? meanDeviance) : (objective ?? meanLoss);
    expect(figure).toBeGreaterThan(0);
  });
});

test("a loss and a family refuse each other", () => {
  const both = { loss: gramfit.huber(), family: gramfit.poisson() };
  expect(() => fit(x, y, both)).toThrow("loss cannot be combined with family");
});
