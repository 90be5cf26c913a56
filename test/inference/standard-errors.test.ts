import {
  Accumulator,
  categorical,
  contrast,
  crossValidate,
  diagnose,
  Fit,
  fit,
  fitMany,
  fitRolling,
  fitStream,
  intervals,
  linear,
  lstsq,
  polynomial,
  selectDegree,
  summary,
} from "gramfit";
import { fitFiles } from "gramfit/files";
import { fitManyParallel, fitParallel } from "gramfit/parallel";
import { describe, expect, test } from "vitest";
import { exact, ratio } from "../support/dyadic.js";
import { expectClose, expectEach } from "../support/expect.js";
import { column, range, toRows } from "../support/numbers.js";
import { powers } from "../support/oracle.js";
import { Random } from "../support/random.js";
import { rankedFit } from "../support/ranked.js";
import { readReference } from "../support/reference.js";
import { rootsOfDiagonal, sandwich, unitRows, waldF } from "../support/sandwich.js";
import { DESIGNS, isSparse, sparseProblem } from "../support/sparse.js";

const restored = (result) => Fit.fromJSON(JSON.stringify(result));

function estimators(n) {
  const random = new Random(n);
  const firm = range(n).map(() => `firm ${random.integer(1, 60)}`);
  const year = range(n).map(() => random.integer(1980, 2019));
  return {
    hc0: "hc0",
    hc1: "hc1",
    hc2: "hc2",
    hc3: "hc3",
    lags: { lags: 5 },
    "one clustering": { cluster: [firm] },
    "few clusters": { cluster: [year.map((own) => own % 7)] },
    "two clusterings": { cluster: [firm, year] },
  };
}

function noisy(n, seed = 1) {
  const random = new Random(seed);
  const x = random.matrix(n, 3);
  const y = x.map(([a, b]) => 1 + a - 0.2 * b + (1 + a * a) * random.normal());
  const weights = x.map(() => random.integer(0, 5) * random.uniform());
  return { x, y, weights, F: x.map((row) => [1, ...row]) };
}

/** The errors, the covariance and the intervals of a restored fit, against the definitions. */
function expectSandwich(result, { x, F, truth }, standardErrors, tolerance) {
  const m = F[0].length;
  const kept = (k) => !truth.aliased.includes(k);
  const expected = sandwich(truth, unitRows(m), standardErrors);
  const errors = rootsOfDiagonal(expected).map((error, k) => (kept(k) ? error : NaN));
  expectEach(result.standardErrors, errors, tolerance);

  const again = restored(result);
  expect(again.standardErrors).toEqual(result.standardErrors);
  const sizes = expected.map((row, k) => (kept(k) ? Math.sqrt(Math.abs(row[k])) : NaN));
  const scaled = (matrix) =>
    matrix.flatMap((row, a) => row.map((entry, b) => 2 + entry / sizes[a] / sizes[b]));
  expectEach(scaled(toRows(again.covariance(), m)), scaled(expected), tolerance);

  const rows = truth
    .influences([])
    .slice(0, 4)
    .map(({ row }) => row);
  expectEach(
    intervals(
      again,
      rows.map((row) => x[row]),
    ).standardErrors,
    rootsOfDiagonal(
      sandwich(
        truth,
        rows.map((row) => F[row]),
        standardErrors,
      ),
    ),
    tolerance,
  );
}

const folder = process.env.GRAMFIT_REFERENCE;

test.skipIf(!folder)("agrees with R's sandwich and fixest", async () => {
  const cases = readReference(folder, "models").filter(({ topic }) => topic === "errors");
  expect(cases.length).toBe(4);
  for (const { formula, data, options, expected, tolerance } of cases) {
    const result = fit(formula, data, options);
    const streamed = await fitStream(() => [data], { formula, ...options });
    expectEach(streamed.standardErrors, expected.standardErrors, tolerance);
    expectEach(result.coefficients, expected.coefficients, tolerance);
    expectEach(result.standardErrors, expected.standardErrors, tolerance);
    expectEach(summary(result).pValues, expected.pValues, tolerance);
  }
});

const SPARSE = [
  ["a spline and covariates", "weights"],
  ["a factor and covariates", "an empty reference"],
  ["two factors", "nested factors"],
].map(([design, twist]) => [design, twist, sparseProblem(DESIGNS[design], [twist], 1)]);

describe.each(Object.keys(estimators(1)))("%s", (name) => {
  const { x, y, weights, F } = noisy(1200);
  const standardErrors = estimators(1200)[name];
  const truth = rankedFit(F, y, { weights });
  const result = fit(x, y, { weights, standardErrors });
  const few = noisy(150);
  const ofFew = estimators(150)[name];

  test("follows its definition, with weights of which some are zero", () => {
    expectSandwich(result, { x, F, truth }, standardErrors, 1e-12);
  });

  test("gives Wald's tests, overall and of contrasts", () => {
    const slopes = unitRows(4).slice(1);
    const f = waldF(truth.coefficients.slice(1), sandwich(truth, slopes, standardErrors));
    expectEach(summary(result).fStatistic, f, 1e-11);
    const rows = [
      [0, 1, -1, 0],
      [2, 0, 0, 3],
    ];
    const expected = sandwich(truth, rows, standardErrors);
    const joint = contrast(result, rows);
    expectEach(joint.standardErrors, rootsOfDiagonal(expected), 1e-12);
    expectEach(joint.fStatistic, waldF(rows.map(truth.value), expected), 1e-11);
  });

  test("treats each output as a fit of its own, in any units", () => {
    const other = y.map((value, i) => 1e150 * (value + Math.sin(i)));
    const both = fit(x, { y, other }, { weights: weights.map((w) => w * 1e-80), standardErrors });
    const second = fit(x, other, { weights, standardErrors });
    const pairs = (of) => Array.from(of(result), (value, k) => [value, of(second)[k]]);
    expectEach(
      both.standardErrors,
      pairs((own) => own.standardErrors),
      1e-12,
    );
    expectEach(both.covariance(), [...result.covariance(), ...second.covariance()], 1e-10);
    expectEach(
      summary(both).fStatistic,
      pairs((own) => [summary(own).fStatistic]),
      1e-11,
    );
    const at = (own) => intervals(own, x.slice(0, 2)).confidenceUpper;
    expectEach(at(both), pairs(at), 1e-12);
  });

  test("keeps its digits on raw powers of years", () => {
    const t = few.x.map(([a]) => 2000 + 5 * a);
    const F = t.map((value) => powers(value, 5));
    const own = fit(t, few.y, { basis: polynomial(5), standardErrors: ofFew });
    expectSandwich(own, { x: t, F, truth: rankedFit(F, few.y) }, ofFew, 1e-10);
  });

  test("loses no more than the condition number to nearly dependent columns", () => {
    const x = new Random(2).conditioned(150, 4, 1e6);
    const own = fit(x, few.y, { basis: linear(), standardErrors: ofFew });
    expectSandwich(own, { x, F: x, truth: rankedFit(x, few.y) }, ofFew, 1e-8);
  });

  test("leaves out aliased terms", () => {
    const x = few.x.map(([a, b]) => [a, 2 * a, b]);
    const F = x.map((row) => [1, ...row]);
    const own = fit(x, few.y, { standardErrors: ofFew });
    expectSandwich(own, { x, F, truth: rankedFit(F, few.y) }, ofFew, 1e-12);
    const without = fit(
      x.map(([a, , b]) => [a, b]),
      few.y,
      { standardErrors: ofFew },
    );
    expectEach(summary(own).fStatistic, summary(without).fStatistic, 1e-11);
    // The shortest solution shares a's slope out as 1 to 2.
    const shortest = fit(x, few.y, { rankDeficient: "minimum-norm", standardErrors: ofFew });
    const [one, a, b] = without.standardErrors;
    expectEach(shortest.standardErrors, [one, a / 5, (2 * a) / 5, b], 1e-12);
  });

  test.each(SPARSE)("holds for %s with %s", (_, __, problem) => {
    const { x, y, basis, weights } = problem;
    const own = fit(x, y, { basis, weights, standardErrors: ofFew });
    expect(isSparse(own)).toBe(true);
    expectSandwich(own, problem, ofFew, 1e-10);
    const rows = problem.F.slice(0, 2).map((row) => row.map((own) => ratio(exact(own))));
    const expected = rootsOfDiagonal(sandwich(problem.truth, rows, ofFew));
    expectEach(contrast(own, rows).standardErrors, expected, 1e-10);
  });

  const labels = Object.fromEntries((standardErrors.cluster ?? []).map((own, k) => [`c${k}`, own]));
  const named = standardErrors.cluster ? { cluster: Object.keys(labels) } : standardErrors;
  const columns = { ...labels, a: column(x, 0), b: column(x, 1), c: column(x, 2) };
  const mapped = (change) =>
    Object.fromEntries(Object.entries(columns).map(([key, own]) => [key, change(own)]));

  test("is the same from a stream of uneven batches", async () => {
    const cuts = [0, 1, 3, 4, 40, 1100, 1102, 1200];
    const batches = cuts.slice(1).map((end, k) => {
      const cut = (own) => own.slice(cuts[k], end);
      return { x: mapped(cut), y: cut(y), weights: cut(weights) };
    });
    const streamed = await fitStream(() => batches, { standardErrors: named });
    expect(streamed.terms).toEqual(["(Intercept)", "a", "b", "c"]);
    expectEach(streamed.standardErrors, result.standardErrors, 1e-12);
  });

  test("is the same on workers", async () => {
    const repeat = (own) => Array.from({ length: 60_000 }, (_, i) => own[i % 1199]);
    const given = [mapped(repeat), repeat(y), { weights: repeat(weights), standardErrors: named }];
    const shared = await fitParallel(given[0], given[1], { ...given[2], threads: 2 });
    expectEach(shared.standardErrors, fit(...given).standardErrors, 1e-11);
  });

  test("is that of fit in each group and window", async () => {
    const alone = (keep) => {
      const cut = (own) => own.filter((_, i) => keep(i));
      return fit(mapped(cut), cut(y), { standardErrors: named }).standardErrors;
    };
    const options = { by: y.map((_, i) => i % 3), standardErrors: named };
    const groups = fitMany(columns, y, options);
    expectEach(
      groups.standardErrors,
      range(3).flatMap((g) => [...alone((i) => i % 3 === g)]),
      1e-12,
    );
    const shared = await fitManyParallel(columns, y, { ...options, threads: 2 });
    expect(shared.get(1).covariance()).toEqual(groups.get(1).covariance());
    const windows = fitRolling(columns, y, { window: 1195, standardErrors: named });
    expectEach(
      windows.standardErrors.slice(-4),
      alone((i) => i >= 5),
      1e-12,
    );
  });
});

describe("clusters", () => {
  const { x, y } = noisy(40);
  const codes = y.map((_, i) => i % 5);
  const errorsWith = (cluster, options) => fit(x, y, { ...options, standardErrors: { cluster } });
  const expected = errorsWith(codes).standardErrors;

  test.each([
    ["text", (code) => `firm ${code}`],
    ["dates", (code) => new Date(2020, code)],
    ["bigints that round alike", (code) => 2n ** 60n + BigInt(code)],
    ["fractions", (code) => code / 7 - 0.3],
  ])("may be labelled by %s", (_, label) => {
    expect(errorsWith(codes.map(label)).standardErrors).toEqual(expected);
  });

  test("stay with their rows, and count only if they have an observation", () => {
    const cluster = [null, "weightless", "incomplete", ...codes];
    const result = fit([x[0], x[1], [NaN, 0, 0], ...x], [1, 2, 3, ...y], {
      weights: cluster.map((label) => Number(label !== "weightless")),
      missing: "omit",
      standardErrors: { cluster },
    });
    expectEach(result.standardErrors, expected, 1e-13);
    expect(result.omitted).toBe(2);
    expect(summary(result)).toMatchObject({
      estimator: "cluster",
      clusters: [5],
      fDegreesOfFreedom: [3, 4],
    });
  });

  test("in shared memory are not taken for predictors by workers", async () => {
    const share = (values) => {
      const own = new Float64Array(new SharedArrayBuffer(8 * 40_000));
      own.forEach((_, i) => (own[i] = values[i % 39]));
      return own;
    };
    const given = [{ firm: share(codes), a: share(column(x, 0)) }, share(y)];
    const standardErrors = { cluster: "firm" };
    const shared = await fitParallel(...given, { standardErrors, threads: 2 });
    expectEach(shared.standardErrors, fit(...given, { standardErrors }).standardErrors, 1e-11);
  });

  test("are read from a file, also where they are a factor", async () => {
    const data = { y, a: column(x, 0), firm: codes.map((code) => `f${code}`) };
    const file = new Blob([
      ["y,a,firm", ...y.map((own, i) => [own, data.a[i], data.firm[i]])].join("\n"),
    ]);
    const standardErrors = { cluster: "firm" };
    for (const factors of [[], ["firm"]]) {
      const result = await fitFiles(file, { y: "y", x: "a", factors, standardErrors });
      const direct = fit(["y ~ a", ...factors].join(" + "), data, { standardErrors });
      expectEach(result.standardErrors, direct.standardErrors, 1e-12);
    }
  });

  test("give NaN if there is only one", () => {
    const result = errorsWith(codes.map(() => "all"));
    expect([...result.standardErrors, ...restored(result).covariance()].every(Number.isNaN)).toBe(
      true,
    );
    expect(String(summary(result))).toMatch(/in 1 cluster\nThey need at least 2/);
  });

  test("that are no more than the tested terms give no F", () => {
    expect(summary(errorsWith(codes.map((code) => code % 3))).fStatistic).toBeNaN();
  });

  test("in two ways give NaN for a negative variance, which covariance() shows", () => {
    const cluster = { a: [0, 0, 1, 1], b: [0, 1, 0, 1] };
    const result = fit([1, 1, 1, 1], [1, -1, -1, 1], {
      basis: linear(),
      standardErrors: { cluster },
    });
    expect(result.standardErrors[0]).toBeNaN();
    expectClose(result.covariance(), [-0.5], 1e-14);
    expect(summary(result).fStatistic).toBeNaN();
    expect(String(summary(result))).toMatch(
      /by a in 2 clusters and by b in 2 clusters\n.*negative/,
    );
  });

  test.each([
    [[1, 2], /cluster must have 40 rows like x, got 2/],
    [codes.with(7, null), /cluster\[7\] must be a string.*got null.*missing: "omit"/],
    [codes.with(7, Infinity), /cluster\[7\] must be a string/],
    [[codes, codes, codes], /1 or 2 columns, got 3/],
    ["firm", /cluster must be a column of keys/],
  ])("are refused if malformed (%#)", (cluster, message) => {
    expect(() => errorsWith(cluster)).toThrow(message);
  });
});

describe("known", () => {
  const { x, y, weights } = noisy(30);
  const classical = fit(x, y, { weights });
  const result = restored(fit(x, y, { weights, standardErrors: "known" }));
  const s = classical.residualStandardDeviation;

  test("leaves out s, and tests by the normal distribution", () => {
    expectEach(result.covariance(), classical.covariance({ scaled: false }), 1e-12);
    const table = summary(result);
    expectEach(
      table.standardErrors,
      classical.standardErrors.map((own) => own / s),
      1e-13,
    );
    expectEach(
      table.confidenceUpper[1] - table.coefficients[1],
      1.959963984540054 * table.standardErrors[1],
      1e-13,
    );
    expectEach(table.fStatistic, summary(classical).fStatistic * s * s, 1e-12);
    expect(String(table)).toMatch(/z value +Pr\(>\|z\|\)[^]*χ² [\d.]+ on 3 degrees/);
    const { estimate, standardError } = contrast(result, [0, 1, 0, 0]);
    const { pValue } = contrast(result, [0, 1, 0, 0], { equals: estimate - 3 * standardError });
    expectEach(pValue, 0.002699796063260207, 1e-12);
  });

  test("gives a new observation the variance that its weight says", () => {
    const {
      fit: value,
      standardErrors,
      predictionUpper,
    } = intervals(result, [x[0]], { weights: [4] });
    expectEach(
      predictionUpper[0] - value[0],
      1.959963984540054 * Math.hypot(standardErrors[0], 0.5),
      1e-13,
    );
  });

  test("needs no degree of freedom", () => {
    expectEach(
      fit([0, 1], [3, 5], { standardErrors: "known" }).standardErrors,
      [1, Math.SQRT2],
      1e-14,
    );
    expectEach(
      lstsq([[3, 4]], [1], { standardErrors: "known" }).standardErrors,
      [0.12, 0.16],
      1e-14,
    );
  });

  test("is kept by an accumulator", () => {
    const bytes = new Accumulator({ standardErrors: "known" }).add(x, y, { weights }).serialize();
    expectEach(Accumulator.deserialize(bytes).solve().standardErrors, result.standardErrors, 1e-12);
  });
});

test("a leverage of 1 leaves HC2 and HC3 undefined, and the summary says so", () => {
  const given = [
    [0, 0, 0, 1],
    [1, 2, 4, 8],
  ];
  for (const standardErrors of ["hc2", "hc3"]) {
    const result = fit(...given, { standardErrors });
    expect([...result.standardErrors]).toEqual([NaN, NaN]);
    expect(String(summary(restored(result)))).toMatch(/leverage 1/);
  }
  expect(fit(...given, { standardErrors: "hc1" }).standardErrors.every(Number.isFinite)).toBe(true);
});

test("an error keeps its digits beside residuals that are 1e7 times larger", () => {
  const random = new Random(3);
  const x = range(200).map((i) => [1, i % 2]);
  const y = x.map(([, treated]) => (treated ? 1e7 : 1) * random.normal());
  const expected = rootsOfDiagonal(sandwich(rankedFit(x, y), unitRows(2), "hc1"));
  expectEach(lstsq(x, y, { standardErrors: "hc1" }).standardErrors, expected, 1e-8);
});

test("coupled outputs are one observation", () => {
  const { x } = noisy(50);
  const random = new Random(4);
  const y = random.matrix(50, 2);
  const weightBlocks = y.map(() => random.semidefinite(2));
  const errorsBy = (standardErrors) => fit(x, y, { weightBlocks, standardErrors }).standardErrors;
  const { hc3StandardErrors } = diagnose(fit(x, y, { weightBlocks }), x, y, { weightBlocks });
  expectEach(errorsBy("hc3"), hc3StandardErrors, 1e-12);
  const factor = Math.sqrt(((50 / 49) * 99) / 92);
  expectEach(
    errorsBy({ cluster: range(50) }),
    errorsBy("hc0").map((own) => own * factor),
    1e-12,
  );
  expect(() => errorsBy("hc2")).toThrow(/"hc2" needs outputs that are not coupled/);
});

test("a factor with thousands of levels has the errors of its levels' means", () => {
  const random = new Random(5);
  const levels = 5000;
  const g = range(4 * levels).map((i) => i % levels);
  const y = random.vector(g.length);
  const residuals = range(levels).map((k) => {
    const own = range(4).map((j) => y[k + j * levels]);
    return own.map((value) => value - (own[0] + own[1] + own[2] + own[3]) / 4);
  });
  const basis = categorical();
  const robust = fit(g, y, { basis, standardErrors: "hc0" });
  const variances = residuals.map((own) => Math.hypot(...own) ** 2 / 16);
  expectEach(intervals(robust, range(levels)).standardErrors, variances.map(Math.sqrt), 1e-10);
  const means = robust.predict(range(levels));
  const centre = fit(
    means.map(() => 1),
    means,
    { basis: linear(), weights: variances.map((own) => 1 / own) },
  );
  expectEach(summary(robust).fStatistic, centre.residualSumOfSquares / (levels - 1), 1e-10);

  const cluster = g.map((_, i) => Math.floor(i / levels));
  const factor = Math.sqrt(((4 / 3) * (g.length - 1)) / (3 * levels));
  const differences = residuals.map((own, k) =>
    own.map((e, j) => e - (k > 0 ? residuals[0][j] : 0)),
  );
  const { standardErrors } = fit(g, y, { basis, standardErrors: { cluster } });
  expectEach(
    standardErrors,
    differences.map((own) => (factor * Math.hypot(...own)) / 4),
    1e-10,
  );
});

test("selectDegree gives its fit those errors", () => {
  const { x, y } = noisy(60);
  const [t, standardErrors] = [column(x, 0), { cluster: y.map((_, i) => i % 9) }];
  const { degree, fit: chosen } = selectDegree(t, y, { maxDegree: 4, standardErrors });
  const direct = fit(t, y, { basis: polynomial(degree), standardErrors });
  expectEach(chosen.standardErrors, direct.standardErrors, 1e-12);
});

test("what cannot give them refuses by name", async () => {
  const { x, y } = noisy(30);
  const refuses = (options, message) => expect(() => fit(x, y, options)).toThrow(message);
  for (const standardErrors of ["HC1", "robust", 1, {}, { lags: 1, cluster: y }])
    refuses({ standardErrors }, /standardErrors must be one of "classical"/);
  refuses({ standardErrors: { lag: 2 } }, /unknown option "lag" in standardErrors/);
  refuses({ standardErrors: { lags: 1.5 } }, /lags must be an integer/);
  refuses({ standardErrors: { lags: 1e12 } }, /lags need a state/);
  refuses({ standardErrors: "hc1", ridge: 1 }, /under ridge, standardErrors/);
  expect(() => crossValidate(x, y, { standardErrors: "hc1" })).toThrow(
    /standardErrors in crossValidate/,
  );
  expect(() => new Accumulator({ standardErrors: "known", halfLife: 5 })).toThrow(/halfLife/);
  await expect(fitStream([{ x, y }], { standardErrors: "hc1" })).rejects.toThrow(
    /read the data again/,
  );
  await expect(fitStream(() => [{ x, y }], { standardErrors: { cluster: y } })).rejects.toThrow(
    /must name 1 or 2 columns/,
  );
});

describe("diagnose, after rows were omitted for a missing cluster label,", () => {
  const { x, y } = noisy(40);
  const [a, firm] = [column(x, 0), range(40).map((i) => (i % 9 ? `firm ${i % 6}` : null))];
  const labelled = (values) => values.filter((_, i) => firm[i]);
  const rest = [{ a: labelled(a) }, labelled(y)];
  const truth = diagnose(fit(...rest), ...rest);
  const options = { missing: "omit", standardErrors: { cluster: "firm" } };

  test.each([
    ["x", [{ firm, a }, y]],
    ["a formula's data", ["y ~ a", { y, a, firm }]],
  ])("finds the labels in %s", (_, args) => {
    const own = diagnose(restored(fit(...args, options)), ...args);
    for (const key of ["fitted", "leverage", "cooksDistance"]) {
      expectEach(labelled(own[key]), truth[key], 1e-11);
      expect(own[key].filter(Number.isNaN)).toHaveLength(5);
    }
  });

  test("takes the other rows alone", () => {
    const result = fit({ a }, y, { ...options, standardErrors: { cluster: firm } });
    expectEach(diagnose(result, ...rest).leverage, truth.leverage, 1e-11);
    expect(() => diagnose(result, { a }, y)).toThrow(/35 observations, 5 omitted/);
  });
});
