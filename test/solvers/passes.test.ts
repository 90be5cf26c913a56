import { expect, test } from "vitest";
import { pose, readArguments } from "../../bindings/api/options.ts";
import { scoped } from "../../bindings/core/workspace.ts";
import { run, runPass } from "../../bindings/passes/pass.ts";
import { Reader } from "../../bindings/passes/tiles/reader.ts";
import { fitRows } from "../../bindings/solvers/linear/solve.ts";
import { binomial } from "../../bindings/solvers/reweighted/families/binomial.ts";
import { gamma } from "../../bindings/solvers/reweighted/families/gamma.ts";
import { huber } from "../../bindings/solvers/reweighted/losses/huber.ts";
import { Random } from "../support/random.js";

/** The names of the passes that a fit makes over all of so many rows. */
function wholePasses(rows, cols, draw, options, entries = {}) {
  const random = new Random(1);
  const data = new Float64Array(rows * cols).map(() => random.normal());
  Object.assign(data, entries);
  const y = new Float64Array(rows).map((_, i) => draw(0.3 + data[i * cols], random));
  const { design, batch, strategy } = pose(readArguments("x", { data, rows, cols }, y, options));
  const names = [];
  const answer = (request, reader) => {
    if (!request.reading.spans) names.push(request.pass.name);
    return runPass(request, reader);
  };
  scoped(() => run(fitRows(design, rows, strategy), new Reader(design, batch), answer));
  return names;
}

test("a large logistic fit reads all its rows three times", () => {
  const draw = (eta, random) => Number(random.uniform() < 1 / (1 + Math.exp(-eta)));
  expect(wholePasses(400_000, 8, draw, { family: binomial() })).toHaveLength(3);
});

test("a Huber fit finds each median in one pass", () => {
  const draw = (eta, random) => eta + random.normal() * (random.uniform() < 0.1 ? 10 : 1);
  const names = wholePasses(30_000, 4, draw, { loss: huber() });
  const isMedian = (name = "") => name.endsWith("bracket");
  expect(names.filter(isMedian).length).toBeGreaterThan(1);
  expect(names.filter((name, k) => isMedian(name) && isMedian(names[k - 1]))).toEqual([]);
});

test("a remote row that the sample misses costs a family few passes", () => {
  const draw = (eta, random) => -Math.exp(Math.min(eta, 3)) * Math.log(1 - random.uniform());
  const options = { family: gamma({ link: "log" }) };
  expect(wholePasses(20_000, 2, draw, options, { 1554: 1e9 }).length).toBeLessThan(30);
});
