// Quantile and minimax fits, against every vertex of small problems and the optimality conditions of large ones.

import {
  absolute,
  affine,
  categorical,
  Fit,
  fit,
  fitMany,
  linear,
  minimax,
  polynomial,
  quantile,
} from "gramfit";
import { fitParallel } from "gramfit/parallel";
import { describe, expect, test } from "vitest";
import { ratio } from "../support/dyadic.js";
import { expectClose, expectDigits, expectEach } from "../support/expect.js";
import { dot, range, sum, transpose, worst } from "../support/numbers.js";
import { Random } from "../support/random.js";
import { DESIGNS, sparseProblem } from "../support/sparse.js";

const slope = (r, τ) => τ - Number(r < 0);
const residualsOf = (A, y, x) => A.map((a, i) => y[i] - dot(a, x));
const checkLoss = (r, w, τ) => sum(r.map((own, i) => w[i] * own * slope(own, τ)));
const largest = (r, w) => worst(r.map((own, i) => w[i] * Math.abs(own)));

/** Gauss and Jordan's elimination. Null if the matrix is singular. */
function solve(A, b) {
  const rows = A.map((row, i) => [...row, b[i]]);
  for (const k of range(b.length)) {
    rows.push(...rows.splice(k).sort((p, q) => Math.abs(q[k]) - Math.abs(p[k])));
    if (Math.abs(rows[k][k]) < 1e-11) return null;
    const pivot = rows[k].map((value) => value / rows[k][k]);
    rows.forEach((row, i) => (rows[i] = row.map((value, j) => value - row[k] * pivot[j])));
    rows[k] = pivot;
  }
  return rows.map((row) => row.at(-1));
}

const subsets = (n, size) =>
  size === 0 ? [[]] : range(n).flatMap((last) => subsets(last, size - 1).map((s) => [...s, last]));

/** The least value of a function over the solutions of every square subsystem. */
const overVertices = (A, y, f) =>
  subsets(A.length, A[0].length)
    .map((rows) => solve(...[A, y].map((all) => rows.map((i) => all[i]))))
    .reduce((least, x) => (x ? Math.min(least, f(x)) : least), Infinity);

/** The rows of weighted residuals ±r = t/w, in the unknowns x and t. */
const bounding = (A, y, w) => [
  [1, -1].flatMap((sign) => A.map((a, i) => [...a, sign / w[i]])),
  [...y, ...y],
];

describe.each([
  ["distinct values", (random) => random.normal()],
  ["ties and duplicates", (random) => random.integer(0, 2)],
  ["ties that rounding breaks", (random) => random.integer(1, 3) / 10],
])("with %s", (_, draw) => {
  const problems = range(40)
    .map((seed) => {
      const random = new Random(seed);
      const [n, m] = [random.integer(4, 9), random.integer(1, 3)];
      const A = range(n).map(() => range(m).map((k) => (k < seed % 2 ? 1 : draw(random))));
      const weights = A.map(() => (seed % 3 ? 1 : random.integer(1, 4)));
      return { A, y: A.map(() => draw(random)), weights, τ: [0.5, 0.25, 0.9, 0.01][seed % 4] };
    })
    .filter(({ A, y }) => fit(A, y, { basis: linear() }).aliased.length === 0);

  test("a quantile fit is the best of all vertices", () => {
    for (const { A, y, weights, τ } of problems) {
      const found = fit(A, y, { basis: linear(), weights, loss: quantile(τ) });
      const loss = (x) => checkLoss(residualsOf(A, y, x), weights, τ);
      const r = residualsOf(A, y, found.coefficients);
      expect(loss(found.coefficients)).toBeCloseTo(overVertices(A, y, loss), 12);
      expect(found.objective).toBeCloseTo(loss(found.coefficients), 12);
      expect(r.filter((own) => Math.abs(own) < 1e-13).length).toBeGreaterThanOrEqual(A[0].length);
    }
  });

  test("a minimax fit is the best of all vertices", () => {
    for (const { A, y, weights } of problems) {
      const found = fit(A, y, { basis: linear(), weights, loss: minimax() });
      const loss = (x) => largest(residualsOf(A, y, x), weights);
      expect(loss(found.coefficients)).toBeCloseTo(
        overVertices(...bounding(A, y, weights), loss),
        12,
      );
      expect(found.objective).toBeCloseTo(loss(found.coefficients), 12);
      expect([...found.standardErrors]).toEqual(A[0].map(() => NaN));
    }
  });
});

/** The rows that a quantile fit goes through must balance the others, with slopes between τ − 1 and τ. */
function expectBalanced(A, y, w, τ, { coefficients, objective }) {
  const r = residualsOf(A, y, coefficients);
  const basis = range(y.length).filter((i) => Math.abs(r[i]) < 1e-11);
  expect(basis).toHaveLength(coefficients.length);
  const slopes = r.map((own, i) => (Math.abs(own) < 1e-11 ? 0 : w[i] * slope(own, τ)));
  const score = transpose(A).map((column) => -dot(column, slopes));
  const multipliers = solve(transpose(basis.map((i) => A[i].map((a) => a * w[i]))), score);
  expect(worst(multipliers.map((own) => Math.abs(own - τ + 0.5)))).toBeLessThan(0.5 + 1e-9);
  expectDigits(objective, checkLoss(r, w, τ), 12);
}

/** Zero must be a convex combination of the signed rows that are furthest from a minimax fit. */
function expectLevelled(A, y, w, { coefficients, objective }) {
  const r = residualsOf(A, y, coefficients);
  expectDigits(objective, largest(r, w), 11);
  const extreme = range(y.length).filter((i) => w[i] * Math.abs(r[i]) > objective * (1 - 1e-11));
  expect(extreme).toHaveLength(coefficients.length + 1);
  const signed = extreme.map((i) => [...A[i].map((a) => a * Math.sign(r[i])), 1]);
  const shares = solve(transpose(signed), [...coefficients.map(() => 0), 1]);
  expect(Math.min(...shares)).toBeGreaterThan(-1e-12);
}

describe("many rows", () => {
  const n = 20_000;
  const random = new Random(1);
  const x = range(n).map((i) => i / n);
  // Sorted, with some levels so rare that a sample misses them, and each with noise of its own size.
  const g = range(n).map((i) => (i % 1999 === 1000 ? 24 + (i % 3) : Math.floor(24 * x[i])));
  const y = x.map((own, i) => Math.sin(9 * own) + random.normal() * 3 ** (g[i] % 4));
  const [u, v] = [x.map(() => random.normal()), x.map(() => Math.exp(2 * random.normal()))];
  const uneven = x.map(() => Math.exp(random.normal()));
  const ones = x.map(() => 1);
  const data = { x, g, y, u, v };
  const plane = x.map((own, i) => [1, own, u[i], v[i]]);
  const levels = g.map((own, i) => [1, ...range(26).map((k) => Number(own === k + 1)), u[i]]);

  describe.each([
    ["equal", ones],
    ["uneven", uneven],
  ])("with %s weights", (_, weights) => {
    test.each([0.001, 0.5, 0.9])("quantile %d meets its optimality conditions", (τ) => {
      const options = { weights, loss: quantile(τ) };
      expectBalanced(plane, y, weights, τ, fit("y ~ x + u + v", data, options));
      expectBalanced(levels, y, weights, τ, fit("y ~ factor(g) + u", data, options));
    });

    test("minimax meets its optimality conditions", () => {
      expectLevelled(plane, y, weights, fit("y ~ x + u + v", data, { weights, loss: minimax() }));
    });
  });

  const ofLevel = (values, level) => values.filter((_, i) => g[i] === level).sort((a, b) => a - b);

  test("a factor with heavy ties gets each level's own quantile and range", () => {
    const counts = y.map((own) => Math.round(own / 3));
    const byLevel = range(27).map((level) => ofLevel(counts, level));
    const fitted = (loss) => fit(g, counts, { basis: categorical(), loss });
    const τ = Math.SQRT1_2;
    expectClose(
      fitted(quantile(τ)).predict(range(27)),
      byLevel.map((own) => own[Math.floor(τ * own.length)]),
      1e-15,
    );
    expect(fitted(minimax()).objective).toBe(
      worst(byLevel.map((own) => (own.at(-1) - own[0]) / 2)),
    );
  });

  test("most rows on a plane give that plane", () => {
    const spoilt = x.map((own, i) => 3 + 2 * own - u[i] + (i % 5 ? 0 : y[i]));
    const found = fit("y ~ x + u", { x, u, y: spoilt }, { loss: absolute() });
    expectDigits(found.coefficients, [3, 2, -1], 14);
    expect([...found.standardErrors]).toEqual([NaN, NaN, NaN]);
  });

  test.each([30, n])("the size of outliers among %d rows changes nothing", (rows) => {
    const withOutliers = (size) =>
      fit(
        u.slice(0, rows),
        range(rows).map((i) => (i % 13 === 3 ? size * (-1) ** i : 1e-9 * y[i])),
        {
          basis: affine(),
          loss: quantile(0.6),
        },
      );
    const [mild, wild] = [1, 1e305].map(withOutliers);
    expectDigits(wild.coefficients, mild.coefficients, 14);
    expectDigits(wild.standardErrors, mild.standardErrors, 10);
  });

  test.each([
    ["quantile", quantile(0.8)],
    ["minimax", minimax()],
  ])("%s is the same on workers, in groups and in any units", async (_, loss) => {
    const options = { weights: uneven, loss };
    const alone = fit("y ~ x + u", data, options);
    const shared = await fitParallel("y ~ x + u", data, { ...options, threads: 2 });
    expectDigits(shared.coefficients, alone.coefficients, 13);
    expectEach(shared.standardErrors, alone.standardErrors, 1e-10);

    const groups = fitMany("y ~ x + u", data, { ...options, offsets: [0, 50, n] });
    const rest = { x: x.slice(50), u: u.slice(50), y: y.slice(50) };
    const second = fit("y ~ x + u", rest, { loss, weights: uneven.slice(50) });
    expectDigits(groups.coefficients.slice(3), second.coefficients, 13);

    const times = (values, factor) => Array.from(values, (value) => value * factor);
    for (const unit of [1e-150, 1e150]) {
      const own = { x: times(x, unit), u: times(u, unit), y: times(y, unit) };
      const scaled = fit("y ~ x + u", own, { loss, weights: times(uneven, unit) });
      const back = (values) => values.map((value, k) => (k ? value : value / unit));
      expectDigits(back(scaled.coefficients), alone.coefficients, 12);
      expectEach(back(scaled.standardErrors), alone.standardErrors, 1e-10);
      expectDigits(scaled.objective / unit / unit, alone.objective, 12);
    }
  });
});

test.each([
  ["a spline", "empty first spans"],
  ["a spline and covariates", "a column in two units"],
  ["a line and a spline", "a column that the spline spans"],
  ["a factor and covariates", "an empty reference"],
  ["a factor and covariates", "graded weights"],
  ["covariates and a factor", "a column constant within levels"],
  ["two factors", "disconnected factors"],
  ["a line for each level", "singletons"],
  ["a curve for each level", "spans with too few points"],
  ["a surface", "an empty corner"],
])("%s with %s drops the terms of least squares, and fits as the others do", (design, twist) => {
  const problem = sparseProblem(DESIGNS[design], [twist], 5);
  const { x, basis, weights = x.map(() => 1) } = problem;
  const F = problem.F.map((row) => row.map((value) => ratio(value)));
  const { aliased } = fit(x, problem.y, { basis, weights });
  const kept = F.map((row) => row.filter((_, k) => !aliased.includes(k)));
  for (const y of [problem.y, problem.y.map((own) => Math.round(own / 2))]) {
    for (const [loss, measure] of [
      [quantile(0.3), (r) => checkLoss(r, weights, 0.3)],
      [minimax(), (r) => largest(r, weights)],
    ]) {
      const found = fit(x, y, { basis, weights, loss });
      const { objective } = fit(kept, y, { basis: linear(), weights, loss });
      expect(found.aliased).toEqual(aliased);
      expectDigits(found.objective, objective, 10);
      // A heavy row magnifies the rounding of the coefficients.
      const terms = F.map((row) => sum(row.map((a, k) => Math.abs(a * found.coefficients[k]))));
      const excess = measure(residualsOf(F, y, found.coefficients)) - found.objective;
      expect(Math.abs(excess)).toBeLessThanOrEqual(30 * Number.EPSILON * measure(terms));
    }
  }
});

test.each([
  ["without weights", () => 1, 2],
  ["with weights", (random) => random.uniform(1, 5), 2],
  ["of a sparse design", (random) => random.uniform(1, 5), 20],
])("standard errors %s are Powell's", (_, weigh, levels) => {
  const [random, n] = [new Random(3), 1001];
  const g = range(n).map((i) => i % levels);
  const [y, w] = [g.map((own) => own + random.normal() ** 3), g.map(() => weigh(random))];
  const found = fit(g, y, { basis: categorical(), weights: w, loss: absolute() });
  const r = Array.from(found.predict(g), (fitted, i) => w[i] * (y[i] - fitted));
  // Φ⁻¹(½ + b) − Φ⁻¹(½ − b) for Hall and Sheather's b at this n, from R. The tails are long, so IQR/1.34 < sd.
  const sorted = r.toSorted((a, b) => a - b);
  const h = (0.491817365780536 * (sorted[750] - sorted[250])) / 1.34;
  const density = (i) => Math.exp(-((r[i] / h) ** 2) / 2) / Math.sqrt(2 * Math.PI) / h;
  const variances = range(levels).map((level) => {
    const own = range(n).filter((i) => g[i] === level);
    return sum(own.map((i) => w[i] ** 2)) / 4 / sum(own.map((i) => w[i] ** 2 * density(i))) ** 2;
  });
  const expected = variances.map((own, k) => Math.sqrt(k ? own + variances[0] : own));
  expectDigits(found.standardErrors, expected, 10);
});

test("a median line does not depend on units", () => {
  const x = range(10).map((i) => i + 1);
  const y = [5.1, 6.8, 9.3, 10.9, 13.2, 14.7, 17.1, 19.2, 20.8, 60].map((own) => own * 1e-9);
  const found = fit(x, y, { basis: affine(), loss: absolute() });
  expectDigits(found.coefficients, [3.1e-9, 2e-9], 14);
  expectDigits(found.objective, 38.5e-9, 13);
});

test("minimax levels the error of a power as Chebyshev's polynomial does", () => {
  const x = range(6001).map((i) => Math.cos((Math.PI * i) / 6000));
  const found = fit(
    x,
    x.map((own) => own ** 6),
    { basis: polynomial(5), loss: minimax() },
  );
  expectClose(found.coefficients, [1 / 32, 0, -18 / 32, 0, 48 / 32, 0], 1e-13);
  expectDigits(found.objective, 1 / 32, 13);
});

test("a fit keeps its objective and its errors when it is stored", () => {
  const random = new Random(2);
  const found = fit(random.vector(40), random.vector(40), { basis: affine(), loss: quantile(0.4) });
  const { objective, standardErrors } = Fit.fromJSON(JSON.stringify(found));
  expect([objective, standardErrors]).toEqual([found.objective, found.standardErrors]);
});

test("refuses an outlier that a centred term must fit, if it leaves the other rows no digits", () => {
  const x = range(50).map((i) => [Math.sin(i), Number(i === 7)]);
  const y = range(50).map((i) => (i === 7 ? 1e30 : Math.cos(i)));
  expect(() => fit(x, y, { basis: affine(), loss: absolute() })).toThrow(/lost to rounding/);
});

test.each([0, 1, NaN, "0.5", undefined])("refuses a τ of %s", (τ) => {
  expect(() => quantile(τ)).toThrow(/τ must be a number above 0 and below 1/);
});
