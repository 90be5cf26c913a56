import { readFileSync } from "node:fs";
import {
  Accumulator,
  affine,
  bspline,
  categorical,
  concat,
  diagnose,
  Fit,
  fit,
  fitMany,
  fitStream,
  intervals,
  linear,
  on,
  polynomial,
  tensor,
} from "gramfit";
import { fitParallel } from "gramfit/parallel";
import { describe, expect, test } from "vitest";
import { expectClose, expectEach, expectPromise, expectResidual } from "../support/expect.js";
import { dot, range, sum, worst } from "../support/numbers.js";
import { promisedErrors } from "../support/oracle.js";
import { Random } from "../support/random.js";
import { A, B, DESIGNS, G, H, isSparse, K, repeated, sparseProblem } from "../support/sparse.js";
import { batchesOf } from "../support/streams.js";

function batches({ x, y, weights }, largest) {
  const random = new Random(1);
  return batchesOf({ x, y, ...(weights && { weights }) }, () => random.integer(1, largest));
}

const accumulate = (basis, some) =>
  some.reduce((all, { x, y, weights }) => all.add(x, y, { weights }), new Accumulator({ basis }));

/** What rows that are read only once can give. */
function expectStable(result, truth) {
  expect(isSparse(result)).toBe(true);
  expect(result.aliased).toEqual(truth.aliased);
  const error = worst(promisedErrors(result.coefficients, truth));
  expect(error).toBeLessThanOrEqual(result.errorEstimate + 2 * Number.EPSILON);
  expect(error).toBeLessThan(1e-10);
  expectResidual(result.residualStandardDeviation, truth);
  expectEach(result.standardErrors, truth.standardErrors, 1e-10);
}

describe.each([
  ["a spline and covariates", ["sorted rows", "weights", "covariates far from zero"]],
  ["covariates around a spline", ["empty last spans"]],
  ["a surface", ["an empty corner"]],
  ["a line for each level", ["singletons", "huge units"]],
  ["two factors, the smaller first", ["nested factors", "weights"]],
])("%s with %j", (design, twists) => {
  const small = sparseProblem(DESIGNS[design], twists, 1);
  const problem = repeated(small, 45);
  const { x, y, weights, basis, truth } = problem;

  test("is accumulated in batches of any size", () => {
    expectStable(accumulate(basis, batches(small, 9)).solve(), small.truth);
    expectStable(accumulate(basis, batches(problem, 2000)).solve(), truth);
  });

  test("is fitted from a stream, read once or more", async () => {
    const all = batches(problem, 2000);
    expectStable(await fitStream(all, { basis }), truth);
    const reread = await fitStream(() => all, { basis });
    expect(isSparse(reread)).toBe(true);
    expectPromise(reread, truth);
  });

  test("is fitted by workers, whatever their number", async () => {
    const large = repeated(small, 300);
    const options = { basis, weights: large.weights };
    const result = await fitParallel(large.x, large.y, { ...options, threads: 2 });
    expect(isSparse(result)).toBe(true);
    expectPromise(result, large.truth);
    const alone = await fitParallel(large.x, large.y, { ...options, threads: 1 });
    expect(alone.coefficients).toEqual(result.coefficients);
  });

  test("comes back exactly from JSON", () => {
    const model = fit(x, y, { basis, weights });
    const restored = Fit.fromJSON(JSON.stringify(model));
    expect(isSparse(restored)).toBe(true);
    expect({ ...restored }).toStrictEqual({ ...model });
    expect(JSON.stringify(restored)).toBe(JSON.stringify(model));
    expect(restored.covariance()).toEqual(model.covariance());
    expect(intervals(restored, small.x)).toEqual(intervals(model, small.x));
    expect(diagnose(restored, x, y, { weights })).toEqual(diagnose(model, x, y, { weights }));
  });
});

const open = (column) => on(column, categorical());
const covariate = (column) => on(column, linear());
const curve = on(
  0,
  bspline({ degree: 2, knots: range(7).map((k) => (k + 1) / 8), domain: [0, 1] }),
);

describe.each(
  Object.entries({
    "a factor": open(G),
    "covariates and a factor": concat(covariate(A), covariate(B), open(G)),
    "a line for each level": tensor(open(G), on(A, polynomial(1))),
    "slopes and their factor": concat(tensor(covariate(A), open(G)), open(G), covariate(B)),
    "two factors": concat(open(G), open(H)),
    "crossed factors": tensor(open(K), open(H)),
    "a curve for each level": tensor(open(K), curve),
  }),
)("levels that are found along the way: %s", (design, basis) => {
  const { x, y, truth } = sparseProblem(DESIGNS[design], [], 2, 300);
  // Each new level is a new reference.
  const falling = range(300).sort((i, j) => x[j][G] - x[i][G] || x[j][K] - x[i][K]);
  const all = batches({ x: falling.map((j) => x[j]), y: falling.map((j) => y[j]) }, 25);

  test("give the fit that listing them does, however often it is solved and stored", () => {
    const last = all.reduce((accumulator, batch) => {
      accumulator.add(batch.x, batch.y).solve();
      return Accumulator.deserialize(accumulator.serialize());
    }, new Accumulator({ basis }));
    expectStable(last.solve(), truth);
  });

  test("are merged in any order", () => {
    const thirds = range(3).map((k) =>
      all.filter((_, at) => Math.floor((3 * at) / all.length) === k),
    );
    for (const order of ["012", "210", "102"]) {
      const parts = [...order].map((k) => accumulate(basis, thirds[k]));
      expectStable(parts.reduce((a, b) => a.merge(b)).solve(), truth);
    }
  });
});

test.each(range(4))(
  "cells that stay empty as the reference changes spoil no prediction, seed %i",
  (seed) => {
    const problem = sparseProblem(DESIGNS["crossed factors"], ["graded weights"], seed, 70);
    const weights = problem.weights.map((weight) => weight ** 0.1);
    const { x, y } = problem;
    const result = accumulate(tensor(open(K), open(H)), batches({ x, y, weights }, 5)).solve();
    expect(isSparse(result)).toBe(true);
    const cells = range(33).map((k) => Object.assign(x[0].slice(), { [K]: k % 3, [H]: k % 11 }));
    const means = cells.map((cell) => {
      const own = weights.map((w, j) => (x[j][K] === cell[K] && x[j][H] === cell[H] ? w : 0));
      return dot(own, y) / sum(own);
    });
    expect(means.some(Number.isNaN)).toBe(true);
    expectEach(result.predict(cells), means, 1e-10);
  },
);

test("a dense state of version 1 merges with a sparse one, either way round", () => {
  const basis = concat(on("t", linear()), on("g", categorical()));
  const stored = () =>
    Accumulator.deserialize(readFileSync("test/stored/accumulator-1-concat.bin"));
  const random = new Random(1);
  const x = {
    t: range(90).map(() => random.uniform(990, 1010)),
    g: range(90).map((j) => "ABCDEFGHIJKLMNOPQRSTUVWXYZabcd"[j % 30]),
  };
  const y = random.vector(90);
  const sparse = () => new Accumulator({ basis }).add(x, y);
  expect(isSparse(sparse().solve())).toBe(true);
  const expected = stored().add(x, y).solve();
  expect(expected.toJSON().model.storage).toBe("dense");
  for (const merged of [stored().merge(sparse()), sparse().merge(stored())]) {
    for (const field of ["coefficients", "standardErrors", "residualSumOfSquares"])
      expectEach(merged.solve()[field], expected[field], 1e-10);
  }
});

test("fitMany gives each group its own rank and fit", () => {
  const groups = [["plain rows"], ["an empty reference"], ["a column constant within levels"]].map(
    (twists, k) => repeated(sparseProblem(DESIGNS["a factor and covariates"], twists, k), 7),
  );
  const [x, y] = ["x", "y"].map((field) => groups.flatMap((group) => group[field]));
  const result = fitMany(x, y, { basis: groups[0].basis, offsets: [0, 1050, 2100, 3150] });
  expect([...result.rank]).toEqual([16, 15, 15]);
  groups.forEach(({ x, y, basis, truth }, k) => {
    expect(isSparse(fit(x, y, { basis }))).toBe(true);
    const own = (values) => values.slice(16 * k, 16 * k + 16);
    expect(worst(promisedErrors(own(result.coefficients), truth))).toBeLessThan(1e-10);
    expectEach(own(result.standardErrors), truth.standardErrors, 1e-10);
  });
});

test("rows that come one at a time, each few with a new level, give the fit of them all", () => {
  const g = range(9000).map((j) => (Math.floor(j / 3) * 7919) % 3001);
  const y = g.map((level, j) => level + (j % 3));
  const accumulator = new Accumulator({ basis: categorical() });
  g.forEach((level, j) => {
    accumulator.add([level], [y[j]]);
    if (j === 4000) expect(() => accumulator.add([-1, {}], [0, 0])).toThrow("x[1] must be");
    if (j === 5000) accumulator.merge(new Accumulator({ basis: categorical() }).add([0], [1]));
  });
  const [result, whole] = [
    accumulator.solve(),
    fit([...g, 0], [...y, 1], { basis: categorical() }),
  ];
  expect(result.terms).toEqual(whole.terms);
  expect(result.observations).toBe(9001);
  expectClose(result.coefficients, whole.coefficients, 1e-13);
});

test("a factor that outgrows a spline and changes its reference leaves dependent terms dependent", () => {
  const spline = on("t", bspline({ knots: range(7).map((k) => (k + 1) / 8), domain: [0, 1] }));
  for (let seed = 1; seed <= 12; seed++) {
    const random = new Random(seed);
    const partner = [null, affine(), bspline({ degree: 1, knots: [0.5], domain: [0, 1] })][
      seed % 3
    ];
    const factor = partner
      ? tensor(on("g", categorical()), on("u", partner))
      : on("g", categorical());
    const basis = concat(factor, spline, on("c", linear()));
    // In half the cases the reference changes twice while the spline is still the larger.
    const early = seed > 6 ? [[21], [20, 21], [19, 20, 21]] : [[20, 21, 22]];
    const batches = [...early, range(30).slice(10), range(30)].map((levels) => {
      const g = range(600).map((i) => levels[i % levels.length]);
      const [t, u, y, weights] = range(4).map(() => g.map(() => random.uniform()));
      return { g, t, u, c: g.map((level) => (level * level) % 11), y, weights };
    });
    const accumulator = new Accumulator({ basis });
    for (const { y, weights, ...x } of batches) accumulator.add(x, y, { weights });
    const [g, t, u, c, y, weights] = (["g", "t", "u", "c", "y", "weights"] as const).map((name) =>
      batches.flatMap((batch) => batch[name]),
    );
    const [streamed, whole] = [accumulator.solve(), fit({ g, t, u, c }, y, { basis, weights })];
    expect(streamed.aliased).toEqual([whole.terms.indexOf("c")]);
    whole.coefficients.forEach((value, k) =>
      expect(streamed.coefficients[k]).toBeCloseTo(value, 11),
    );
  }
});

test("a former reference with a single row, and so no slope, spoils no other level", () => {
  const knots = range(7).map((k) => (k + 1) / 8);
  const basis = concat(
    on("t", bspline({ knots, domain: [0, 1] })),
    tensor(on("u", affine()), on("g", categorical())),
  );
  for (let seed = 1; seed <= 40; seed++) {
    const random = new Random(seed);
    const g = [20, 21, 21, 21, 22, 22, 22].concat(range(200).map((i) => i % 23));
    const [t, u, y, weights] = range(4).map(() => g.map(() => random.uniform()));
    const accumulator = new Accumulator({ basis });
    for (const rows of [range(7), range(207).slice(7)]) {
      const of = (column) => rows.map((i) => column[i]);
      accumulator.add({ g: of(g), t: of(t), u: of(u) }, of(y), { weights: of(weights) });
    }
    const { residualSumOfSquares } = fit({ g, t, u }, y, { basis, weights });
    expect(accumulator.solve().residualSumOfSquares).toBeCloseTo(residualSumOfSquares, 11);
  }
});
