// Every pass must give one state whether its rows are read at once, in parts, or on workers.
// These tests use the source, since passes are not public.

import { describe, expect, test } from "vitest";
import { pose, readArguments } from "../../bindings/api/options.js";
import { makeBatch } from "../../bindings/data/batch.js";
import { readTable } from "../../bindings/data/forms.js";
import { bspline, fit, Fit, fitNonlinear } from "../../bindings/index.js";
import { estimateOf } from "../../bindings/inference/predict.js";
import * as everything from "../../bindings/passes/generated/all.js";
import { ask, inTurn, Merger, runOn } from "../../bindings/passes/pass.js";
import { WorkerExecutor } from "../../bindings/runtime/workers/executor.js";
import { node } from "../../bindings/runtime/workers/node.js";
import { WorkerPool } from "../../bindings/runtime/workers/pool.js";
import { squaring } from "../../bindings/solvers/linear/standard-errors.js";
import { expectClose, expectDigits } from "../support/expect.js";
import { flatten, range } from "../support/numbers.js";

const n = 60_000;
const x = Float64Array.from(range(n), (i) => (i % 1000 === 7 ? NaN : Math.sin(i)));
const y = x.map((value, i) => Math.exp(value) + 0.1 * Math.sin(i * i));
const weights = x.map((_, i) => i % 4);
const folds = x.map((_, i) => i % 3);
const batchOf = (from, to) => ({
  ...makeBatch(readTable("x", x.slice(from, to)), readTable("y", y.slice(from, to)), {
    weights: weights.slice(from, to),
  }),
  extras: readTable("folds", folds.slice(from, to)),
});

/** A spline's design, and arguments for every pass over it. */
function prepare(knots) {
  const options = { basis: bspline({ knots, domain: [-1, 1] }), weights, missing: "omit" };
  const { design } = pose(readArguments("x", x, y, options));
  const solution = Fit.solutionOf(fit(x, y, options));
  const estimate = estimateOf(solution);
  const { preconditioner, working, varianceFactor } = estimate;
  const m = design.unknowns;
  const deleting = { ...estimate, ...squaring(solution, 2), method: "qr", scales: [1] };
  const feeding = { preconditioner, guess: null, sampled: false };
  const scoring = { preconditioner, working, sparse: design.storage === "sparse" };
  const partial = {
    nullVectors: Float64Array.from(range(m), (k) => Number(k === 1)),
    varianceFactor: varianceFactor.map((v) => 10 * v),
    selectedInverse: estimate.selectedInverse?.map((v) => 100 * v) ?? null,
  };
  // Jitter and the choice among too many rows go by a row's place in its part, so neither is asked for.
  const banding = {
    preconditioner,
    τ: 0.3,
    guide: { working, jitter: 0 },
    capacity: 500,
    radius: 0.05,
  };
  const shifted = Float64Array.of(...working.map((v) => 1.001 * v), 0.28);
  const checking = {
    capacity: n,
    candidate: { x: shifted, sizes: shifted.map(Math.abs), ray: null },
  };
  const args = {
    bracketPass: { brackets: [0.9, 1].map((low) => ({ low, high: low + 0.001 })) },
    nearestRowsPass: banding,
    crossedRowsPass: { ...banding, ...checking, slack: 0 },
    outlyingRowsPass: { preconditioner, ...checking },
    extremesPass: null,
    samplePass: null,
    gatherPass: null,
    statisticsPass: null,
    factorPass: { ...feeding, method: "cholesky" },
    describingFactorPass: { ...feeding, method: "cholesky" },
    residualsPass: {
      preconditioner,
      x: Float64Array.of(...working.map((v) => v / 2), ...range(m).fill(0)),
    },
    predictionPass: { ...estimate, withVariances: true },
    scatterPass: estimate,
    influencePass: deleting,
    diagnosisPass: deleting,
    squaredScoresPass: { ...squaring(solution, 1), method: "qr" },
    laggedScoresPass: { ...scoring, lags: 3 },
    clusteredScoresPass: { ...scoring, ways: 1 },
    valuesPass: { withInputs: true },
    workingRowsPass: { preconditioner },
    mallowsPass: { fences: [{ equation: 0, input: 0, centre: 0, radius: 0.5 }] },
    reweightingPass: {
      reference: preconditioner,
      estimate: working,
      rule: {
        sums: Object.values(everything.ROW).slice(0, 4),
        factorials: [[everything.ROW.y, everything.ROW.w]],
      },
    },
    partitionPass: { ...feeding, folds: 3, labelled: true },
    foldRowsPass: { preconditioner, folds: 3, labelled: true },
    holdOutPass: { folds: 3, labelled: true, fold: 1 },
    sumsAlongPass: {
      folds: 3,
      labelled: true,
      fold: 1,
      reference: preconditioner,
      estimates: [working],
      rule: { sums: [everything.ROW.w] },
    },
    scoringPass: { ...feeding, folds: 3, labelled: true, fits: [null, partial, null] },
  };
  return { design, args };
}

const DESIGNS = {
  dense: prepare([-0.5, 0, 0.5]),
  sparse: prepare(range(19).map((k) => k / 10 - 0.9)),
};

test.each(Object.keys(DESIGNS))("the %s design is stored so", (storage) => {
  expect(DESIGNS[storage].design.storage).toBe(storage);
});

/** Magnitudes, since the rows of a triangular factor may have either sign. */
function expectSameState(actual, expected) {
  if (expected === null || typeof expected !== "object") {
    if (typeof expected === "number") return expectSameState([actual], [expected]);
    return expect(actual).toBe(expected);
  }
  if (typeof expected[0] !== "number") {
    expect(Object.keys(actual)).toEqual(Object.keys(expected));
    for (const key of Object.keys(expected)) expectSameState(actual[key], expected[key]);
    return;
  }
  const gaps = (values) =>
    range(values.length)
      .filter((k) => !Number.isFinite(values[k]))
      .map((k) => `${k}: ${values[k]}`)
      .join();
  const sizes = (values) => flatten(values).filter(Number.isFinite).map(Math.abs);
  expect(actual.length).toBe(expected.length);
  expect(gaps(actual)).toBe(gaps(expected));
  expectClose(sizes(actual), sizes(expected), 1e-11);
}

const pool = new WorkerPool(node);
const passes = Object.entries(everything).filter(([, value]) => value.start && value.merge);

/** Some passes are for curves alone. This one is NaN at an x that only the later rows have. */
function prepareCurve() {
  const options = { start: { b: 1.1 }, missing: "omit" };
  const { preconditioner } = Fit.solutionOf(fitNonlinear("y ~ a * log(b + x)", { x, y }, options));
  const [tangent] = preconditioner.equations;
  tangent.place = { parameters: [0.999999999, 1] };
  return { design: preconditioner.design, args: { jacobianPass: { preconditioner } } };
}

const ALL = { ...DESIGNS, curve: prepareCurve() };
const cases = passes.flatMap((own) =>
  (own[0] in ALL.curve.args ? ["curve"] : Object.keys(DESIGNS)).map((kind) => [kind, ...own]),
);

describe.each(cases)("%s %s", (storage, name, pass) => {
  const { design, args } = ALL[storage];
  const request = { pass, args: args[name], reading: {} };
  const over = (from, to) => runOn(design, batchOf(from, to), ask(pass, request.args));

  test("gives the same in parts", () => {
    const merger = new Merger(request);
    const cuts = [0, 1, 2, 900, 31_001, n];
    cuts.slice(1).forEach((to, k) => merger.add(over(cuts[k], to)));
    expectSameState(merger.total(), over(0, n));
  });

  test("gives the same on workers", async () => {
    let parts = 0;
    const schedule = { threads: 2, report: () => parts++ };
    const shared = await new WorkerExecutor(pool, design, batchOf(0, n), schedule).answer(request);
    expect(parts).toBeGreaterThan(1);
    expectSameState(shared, over(0, n));
  });
});

test("a stage can make the weights from each row's values and extra columns", () => {
  const { design, args } = DESIGNS.dense;
  const stage = {
    name: "stage",
    start(reader) {
      const { tile } = reader;
      const own = reader.ownWeights();
      return {
        visit(rows) {
          for (let i = 0; i < rows; i++)
            own.set(0, i, own.get(0, i) * (tile.extras.get(0, i) + tile.y.get(0, i) ** 2));
        },
        finish: () => null,
      };
    },
  };
  const factorOf = (pass, batch) => runOn(design, batch, ask(pass, args.factorPass)).state;
  const reweighted = weights.map((w, i) => w * (folds[i] + y[i] ** 2) || 0);
  expectDigits(
    factorOf(inTurn(stage, everything.factorPass), batchOf(0, n))[1],
    factorOf(everything.factorPass, { ...batchOf(0, n), weights: readTable("w", reweighted) }),
    12,
  );
});
