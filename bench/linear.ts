// Linear least squares: an entry for each feature and interface.

import { regressionLinear } from "d3-regression";
import * as g from "gramfit";
import { cholesky, gram, qr } from "gramfit/linalg";
import { fitManyParallel, fitParallel } from "gramfit/parallel";
import { range, toRows } from "../test/support/numbers.js";
import {
  baseline,
  type Case,
  type Draw,
  entry,
  js,
  type Peer,
  python,
  R,
  type Work,
  yardstick,
} from "./contest.js";
import { batchesOf, columnsOf, curve, type Plane, plane, rowOf, shared, vector } from "./data.js";

type Batch = { x: g.Data; y: Float64Array };
type Way = (data: Plane) => Work | Promise<Work>;

const basis = g.linear();
const fitting = (x: g.Data, y: g.Data, options: g.FitOptions = { basis }): Work => {
  return () => g.fit(x, y, options).coefficients;
};
const plainFit = ({ X, y }: Plane): Peer => baseline(yardstick("plain fit", fitting(X, y)));
const numpy = (data: Plane): Peer => python("NumPy lstsq", data, "lstsq(X, y)[0]");
const knots = (count: number): number[] => range(count).map((k) => (2 * k + 2) / (count + 1) - 1);
const clamped = (count: number): Float64Array =>
  Float64Array.from([-1, -1, -1, -1, ...knots(count), 1, 1, 1, 1]);
const cubic = (count: number): g.ScalarBasis => g.bspline({ knots: knots(count), domain: [-1, 1] });

const dense = (name: string, sizes: string, kind = {}): Case =>
  entry(name, sizes, (draw) => {
    const data = plane(draw, kind);
    return [() => g.lstsq(data.X, data.y).coefficients, numpy(data)];
  });

const polynomial = (name: string, sizes: string, degree?: number): Case =>
  entry(name, sizes, (draw) => {
    const [{ x, y }, m] = [curve(draw), degree ?? draw.m];
    const peer = python("NumPy polyfit", { x, y }, `np.polyfit(x, y, ${m})[::-1]`);
    return [() => g.fit(x, y, { basis: g.polynomial(m) }).coefficients, peer];
  });

const spline = (name: string, sizes: string, sorted: boolean): Case =>
  entry(name, sizes, (draw) => {
    const [{ x, y }, { m }] = [curve(draw, { sorted }), draw];
    const t = clamped(m);
    const points = sorted ? "x, y" : "x[i := x.argsort()], y[i]";
    const code = `scipy.interpolate.make_lsq_spline(${points}, t, method="norm-eq").c`;
    const peer = python("SciPy make_lsq_spline", { x, y, t }, code);
    return [fitting(x, y, { basis: cubic(m) }), peer];
  });

/** Three columns, and a factor that shifts y. */
function grouped({ n, m, random }: Draw): [Record<string, Float64Array>, Float64Array] {
  const [{ X, y }, level] = [plane({ n, m: 3, random }), vector(n, () => random.integer(1, m))];
  return [{ ...columnsOf(X), level }, y.map((value, i) => value + Math.sin(level[i]))];
}

/** Standard errors for a panel in no order, with ten rows to a firm. */
const robust = (
  name: string,
  sizes: string,
  standardErrors: g.StandardErrors,
  vcov: string,
): Case =>
  entry(name, sizes, (draw) => {
    const [{ X, y }, { n, random }] = [plane(draw), draw];
    const [firm, year] = [n / 10, 50].map((count) => vector(n, () => random.integer(1, count)));
    const x = columnsOf(X);
    const [data, formula] = [{ ...x, y, firm, year }, `y ~ ${Object.keys(x).join(" + ")}`];
    const code = `library(fixest); d <- data.frame(${Object.keys(data)}); d$firm <- as.integer(firm); d$year <- as.integer(year)
      se(feols(${formula}, d, vcov = ${vcov}))`;
    return [
      () => g.fit(formula, data, { standardErrors }).standardErrors,
      baseline(yardstick("classical errors", () => g.fit(formula, data).standardErrors)),
      R("fixest feols", data, code),
    ];
  });

/**
 * Three columns, n/10 workers and m firms, and perhaps 20 years. That share of the rows is at any firm, and the
 * rest at their worker's own.
 */
const absorbed = (
  name: string,
  sizes: string,
  moving: number,
  { years = false, counts = false } = {},
): Case =>
  entry(`absorb, ${name}`, sizes, ({ n, m, random }) => {
    const [{ X, y }, homes] = [
      plane({ n, m: 3, random }),
      vector(n / 10, () => random.integer(1, m)),
    ];
    const worker = vector(n, () => random.integer(0, homes.length - 1));
    const firm = worker.map((own) =>
      random.uniform() < moving ? random.integer(1, m) : homes[own],
    );
    const factors = {
      worker,
      firm,
      ...(years && { year: vector(n, () => random.integer(1, 20)) }),
    };
    // Counts are geometric, and so more dispersed than Poisson's, as real ones are.
    const outcome = (value: number, effect: number): number =>
      counts
        ? Math.floor(-Math.log(1 - random.uniform()) * Math.exp(value / 4 + effect))
        : value + effect;
    const data = {
      ...columnsOf(X),
      ...factors,
      y: y.map((value, i) => outcome(value, Math.sin(worker[i]) + Math.cos(firm[i]))),
    };
    const names = Object.keys(factors);
    const formula = `y ~ x0 + x1 + x2 | ${names.join(" + ")}`;
    const [peer, family] = counts ? ["fepois", g.poisson()] : ["feols"];
    const code = `library(fixest); d <- data.frame(y, x0, x1, x2, ${names.map((own) => `${own} = as.integer(${own})`)})
      f <- ${peer}(${formula}, d, cluster = ~worker, notes = FALSE); c(coef(f), se(f))`;
    const work: Work = () => {
      const { coefficients, standardErrors } = g.fit(formula, data, {
        family,
        standardErrors: { cluster: "worker" },
      });
      return [...coefficients, ...standardErrors];
    };
    // It stops once the effects change by less than 1e-6, and fepois takes its errors from the weights of the step before.
    return [work, { ...R(`fixest ${peer}`, data, code), digits: counts ? 4 : 6 }];
  });

/** The plain fit by another way in. */
const through = (name: string, sizes: string, way: Way): Case =>
  entry(name, sizes, async (draw) => {
    const data = plane(draw);
    return [await way(data), baseline(js("plain fit", fitting(data.X, data.y)))];
  });

const accumulator = (name: string, sizes: string, rows: number): Case =>
  through(`Accumulator, ${name}`, sizes, (data) => {
    const batches = batchesOf(data, rows);
    const add = (sum: g.Accumulator, { x, y }: Batch): g.Accumulator => sum.add(x, y);
    return () => batches.reduce(add, new g.Accumulator({ basis })).solve().coefficients;
  });

const parallel: Way = ({ X, y }) => {
  return async () => (await fitParallel(X, y, { basis, threads: 2 })).coefficients;
};

/** A formula beside the same model as bases. Its columns are x0, x1, x2, `level` and y. */
const formula = (text: string, sizes: string, bases: g.ScalarBasis): Case =>
  entry(`formula ${text}`, sizes, (draw) => {
    const [x, y] = grouped(draw);
    const data = { ...x, y };
    // The terms are in another order, so the answers are compared by their residuals.
    const asBases: Work = () => [g.fit(x, y, { basis: bases }).residualSumOfSquares];
    return [
      () => [g.fit(text, data).residualSumOfSquares],
      baseline(js("the same as bases", asBases)),
    ];
  });

const [plain, levels] = [g.affine(), g.on("level", g.categorical())];

export const LINEAR: Case[] = [
  entry("dense", "1e6x4>12 1e6x16>13 2e5x64>9.4 5e4x256>3.3", async (draw) => {
    const [{ X, y }, { numpyTsNormal }] = [plane(draw), await import("./npm.js")];
    const normal = python("NumPy X.T @ X", { X, y }, "solve(X.T @ X, X.T @ y)");
    const npm = js("numpy-ts X.T @ X", () => numpyTsNormal(X, y));
    return [fitting(X, y), numpy({ X, y }), normal, npm];
  }),
  dense("lstsq", "100x5>1.5 1000x10>2 5000x500>1.7 1000x1000>1.2"),
  dense("minimum norm", "20x100 200x1000>1"),
  dense("condition 4,000", "1000x4 1e6x16>4", { condition: 4000 }),
  dense("exact fit", "1000x4 1e6x16>4", { noise: 0 }),
  entry("line", "100>1.2 1e6", (draw) => {
    const [{ x, y }, line] = [curve(draw), regressionLinear()];
    const pairs = Array.from(x, (value, i): [number, number] => [value, y[i]]);
    const terms = ({ a, b }: { a: number; b: number }): number[] => [b, a];
    return [() => g.fit(x, y).coefficients, js("d3-regression", () => terms(line(pairs)))];
  }),
  polynomial("quadratic", "50>3 1e6", 2),
  polynomial("polynomial", "200x5 1e6x10"),
  spline("spline, sorted", "1000x10 1e6x50>3 1e7x50 1e6x500 1e6x2000>8 1e7x2000 1e6x2e4", true),
  spline("spline, unsorted", "1000x10 1e6x50>3 1e6x2000>8", false),
  entry("spline surface", "2000x8 2e5x20>10 2e6x20 2e5x63", (draw) => {
    const [{ x: a, y: u }, { x: b, y: v }, count] = [curve(draw), curve(draw), draw.m - 4];
    const [y, t] = [u.map((value, i) => value * v[i]), Float64Array.from(knots(count))];
    const basis = g.tensor(g.on("a", cubic(count)), g.on("b", cubic(count)));
    const code =
      "scipy.interpolate.LSQBivariateSpline(a, b, y, t, t, bbox=[-1, 1] * 2).get_coeffs()";
    const peer = python("SciPy LSQBivariateSpline", { a, b, y, t }, code);
    return [fitting({ a, b }, y, { basis }), peer];
  }),
  entry("factor and 3 columns", "1000x10 1e5x100 1e6x1000>5 1e7x1000 1e6x1e4 2e6x2e5", (draw) => {
    const [x, y] = grouped(draw);
    const basis = g.concat(g.on([0, 1, 2], g.affine()), g.on("level", g.categorical()));
    const code = `library(fixest); d <- data.frame(y, x0, x1, x2, g = as.integer(level))
      f <- feols(y ~ x0 + x1 + x2 | g, d, fixef.rm = "none"); e <- fixef(f)$g; c(e[1], coef(f), e[-1] - e[1])`;
    return [fitting(x, y, { basis }), R("fixest feols", { ...x, y }, code)];
  }),
  entry("absorb, one factor", "1e6x1000 2e6x2e5", (draw) => {
    const [x, y] = grouped(draw);
    const data = { ...x, y };
    const code = `library(fixest); d <- data.frame(y, x0, x1, x2, g = as.integer(level))
      coef(feols(y ~ x0 + x1 + x2 | g, d, vcov = "iid", notes = FALSE))`;
    const work: Work = () => g.fit("y ~ x0 + x1 + x2 | level", data).coefficients;
    return [work, R("fixest feols", data, code)];
  }),
  absorbed("levels mix freely", "1000x10 1e6x1000>2 4e6x1e5", 1),
  absorbed("5% of rows link", "1e6x1000>2", 0.05),
  absorbed("three factors", "1e6x1000", 0.05, { years: true }),
  absorbed("Poisson, levels mix freely", "1000x10 1e6x1000>1", 1, { counts: true }),
  absorbed("Poisson, 5% of rows link", "1e6x1000>1", 0.05, { counts: true }),
  entry("slope for each level", "1e6x1000", (draw) => {
    const [{ x0, level }, y] = grouped(draw);
    const basis = g.tensor(g.on("x0", g.affine()), g.on("level", g.categorical()));
    const code = `library(fixest); d <- data.frame(y, x0, g = as.integer(level))
      e <- fixef(feols(y ~ 1 | g[x0], d)); unlist(lapply(e, function(v) c(v[1], v[-1] - v[1])))`;
    return [fitting({ x0, level }, y, { basis }), R("fixest feols", { x0, level, y }, code)];
  }),
  formula("y ~ x0 + x1 + x2", "100 1e6>0.91", g.on([0, 1, 2], plain)),
  formula("y ~ poly(x0, 5)", "100 1e6>0.91", g.on(0, g.orthogonal(5))),
  formula(
    "y ~ bs(x0, df = 50) + x1",
    "1000 1e6>0.91",
    g.concat(g.on(1, plain), g.on(0, g.bspline({ knots: 47 }))),
  ),
  formula(
    "y ~ x0 * factor(level) + x1",
    "1000x5 1e6x5>0.91 1e6x1000>0.91",
    g.concat(g.tensor(g.on(0, plain), levels), g.on(1, plain)),
  ),
  entry("formula with logarithms", "100 1e6>0.91", (draw) => {
    const [a, b, y] = range(3).map(() => vector(draw.n, () => draw.random.uniform(1, 9)));
    const logs = (values: Float64Array): Float64Array => {
      const own = new Float64Array(values.length);
      for (let i = 0; i < own.length; i++) own[i] = Math.log(values[i]);
      return own;
    };
    return [
      () => g.fit("log(y) ~ log(a) + b", { a, b, y }).coefficients,
      baseline(js("Math.log, then fit", () => g.fit({ a: logs(a), b }, logs(y)).coefficients)),
      python(
        "NumPy lstsq",
        { a, b, y },
        "lstsq(np.c_[np.ones(len(a)), np.log(a), b], np.log(y))[0]",
      ),
    ];
  }),
  entry("spline, predict", "1000x10 1e6x2000", (draw) => {
    const { x, y } = curve(draw);
    const model = g.fit(x, y, { basis: cubic(draw.m) });
    const data = { x, t: clamped(draw.m), c: model.coefficients };
    const peer = python("SciPy BSpline", data, "scipy.interpolate.BSpline(t, c, 3)(x)");
    return [() => model.predict(x), peer];
  }),
  entry("weights and a constant", "1000x4 1e6x16>0.83", (draw) => {
    const [data, weights] = [plane(draw), vector(draw.n, () => draw.random.uniform(0.5, 2))];
    const code = "lstsq(np.c_[(s := np.sqrt(weights)), s[:, None] * X], s * y)[0]";
    const peer = python("NumPy lstsq", { ...data, weights }, code);
    return [fitting(data.X, data.y, { weights }), plainFit(data), peer];
  }),
  entry("20 outputs", "1000x4 2e5x16", ({ n, m, random }) => {
    const { X, y } = plane({ n, m, random });
    const data = vector(20 * n, (at) => y[Math.floor(at / 20)] + random.uniform(-1, 1));
    const Y = { data, rows: n, cols: 20 };
    return [fitting(X, Y), python("NumPy lstsq", { X, Y }, "lstsq(X, Y)[0]")];
  }),
  entry("3 × 3 weight blocks", "300x4 1e5x16", ({ n, m, random }) => {
    const { X, y } = plane({ n: 3 * n, m, random });
    const W = Float64Array.from(range(n).flatMap(() => random.semidefinite(3, 8).flat()));
    const [A, b] = [X.data, y].map((data) => ({ data, rows: n, cols: data.length / n }));
    const code = `A, b, W = (array.reshape(${n}, 3, -1) for array in (X, y, W))
      lstsq(((U := cholesky(W).mT) @ A).reshape(X.shape), (U @ b).ravel())[0]`;
    const options = { basis: g.blockDesign({ outputs: 3 }), weightBlocks: W };
    return [fitting(A, b, options), python("NumPy lstsq", { X, y, W }, code)];
  }),
  entry('ridge: "gcv"', "500x10 5000x500>8", (draw) => {
    const data = plane(draw, { noise: Math.sqrt(draw.m) });
    const code = `from sklearn.linear_model import RidgeCV
      RidgeCV(np.logspace(-1, 3, 20), fit_intercept=False).fit(X, y).coef_`;
    return [
      fitting(data.X, data.y, { basis, ridge: "gcv" }),
      // It minimises the leave-one-out error on a grid, so its penalty is only near ours.
      { ...python("scikit-learn RidgeCV", data, code), digits: 1 },
      // The minimum is flat, so a search finds only the first digits of the penalty.
      { ...python("SciPy X.T @ X and eigh", data, "gcv_ridge(X, y)"), digits: 5 },
    ];
  }),
  entry("1% of rows missing", "1000x4 1e6x2>0.67 1e6x16>0.67", (draw) => {
    const data = plane(draw);
    const [X, y] = [data.X, data.y.map((value) => (draw.random.uniform() < 0.01 ? NaN : value))];
    const peer = python("NumPy lstsq", { X, y }, "lstsq(X[i := ~np.isnan(X.sum(1) + y)], y[i])[0]");
    return [fitting(X, y, { basis, missing: "omit" }), plainFit(data), peer];
  }),
  entry("fitMany, 3 terms", "100x20 1e4x100>1.5", ({ n, m, random }) => {
    const [{ X, y }, offsets] = [plane({ n: n * m, m: 3, random }), range(n + 1).map((k) => k * m)];
    const code = `A, b = X.reshape(-1, ${m}, 3), y.reshape(-1, ${m}, 1)
      solve(A.mT @ A, A.mT @ b)`;
    const peer = python("NumPy batched X.T @ X", { X, y }, code);
    return [() => g.fitMany(X, y, { basis, offsets }).coefficients, peer];
  }),
  entry("fitRolling, window 250", "2000x4 5e5x4>2", (draw) => {
    const { X, y } = plane(draw);
    const peer = python("NumPy running sums", { X, y }, "rolling(X, y, 250)");
    const full = 249 * draw.m;
    return [() => g.fitRolling(X, y, { basis, window: 250 }).coefficients.subarray(full), peer];
  }),
  entry("fitMany, 3 terms, by shuffled keys", "1e4x100", ({ n, m, random }) => {
    const { X, y } = plane({ n: n * m, m: 3, random });
    const by = vector(n * m, (i) => i % n);
    for (let i = by.length - 1; i > 0; i--) {
      const j = random.integer(0, i);
      [by[i], by[j]] = [by[j], by[i]];
    }
    const code = `by = by.astype(int); sums = lambda v: np.bincount(by, v)
      gram = lambda: np.array([[sums(X[:, i] * X[:, j]) for i in range(3)] for j in range(3)]).T
      solve(gram(), np.array([sums(X[:, i] * y) for i in range(3)]).T[..., None])`;
    const sorted = `by = by.astype(np.int16); fit = lambda A, b: solve(A.mT @ A, A.mT @ b)
      fit(X.take(i := by.argsort(kind="stable"), 0).reshape(-1, ${m}, 3), y[i].reshape(-1, ${m}, 1))`;
    return [
      () => g.fitMany(X, y, { basis, by }).coefficients,
      python("NumPy bincount", { X, y, by }, code),
      python("NumPy argsort, batched", { X, y, by }, sorted),
    ];
  }),
  entry("fitMany, quadratic", "1e4x100", ({ n, m, random }) => {
    const [{ x, y }, offsets] = [curve({ n: n * m, m, random }), range(n + 1).map((k) => k * m)];
    const code = `t, b = x.reshape(-1, ${m}), y.reshape(-1, ${m}, 1)
      solve((A := np.stack([np.ones_like(t), t, t * t], 1)) @ A.mT, A @ b)`;
    const peer = python("NumPy batched X.T @ X", { x, y }, code);
    return [() => g.fitMany(x, y, { basis: g.polynomial(2), offsets }).coefficients, peer];
  }),
  entry("predict", "1000x4 1e6x16", (draw) => {
    const { X, y } = plane(draw);
    const model = g.fit(X, y, { basis });
    return [() => model.predict(X), python("NumPy X @ b", { X, b: model.coefficients }, "X @ b")];
  }),
  entry("intervals", "1000x4 1e6x2>0.2 1e6x16>0.2", (draw) => {
    const data = plane(draw);
    const model = g.fit(data.X, data.y, { basis });
    const code = `b, rss = lstsq(X, y)[:2]; df = ${draw.n - draw.m}
      C = scipy.stats.t.ppf(0.975, df) ** 2 * rss / df * inv(X.T @ X)
      X @ b + np.sqrt(np.einsum("ij,ij->i", X @ C, X))`;
    const peer = python("NumPy, one bound", data, code);
    return [() => g.intervals(model, data.X).confidenceUpper, plainFit(data), peer];
  }),
  entry("diagnose", "1000x4 1e6x2>0.25 1e6x16>0.25", (draw) => {
    const { X, y } = plane(draw);
    const model = g.fit(X, y, { basis });
    const code = `b, C = lstsq(X, y)[0], inv(X.T @ X)
      np.sqrt(((y - X @ b) / (1 - np.einsum("ij,ij->i", Z := X @ C, X))) ** 2 @ Z**2)`;
    const peer = python("NumPy, HC3 alone", { X, y }, code);
    return [() => g.diagnose(model, X, y).hc3StandardErrors, plainFit({ X, y }), peer];
  }),
  robust("HC1 errors", "1000x4 1e6x4 1e6x16", "hc1", '"hetero"'),
  robust("clustered errors", "1000x4 1e6x4 1e6x16", { cluster: "firm" }, "~firm"),
  robust("two-way errors", "1e6x4", { cluster: ["firm", "year"] }, "~firm + year"),
  entry("crossValidate", "1000x4 1e6x16", (draw) => {
    const [{ X, y }, folds] = [plane(draw), vector(draw.n, (i) => i % 10)];
    const peer = python("NumPy X.T @ X by fold", { X, y }, "fold_errors(X, y, 10)");
    return [() => g.crossValidate(X, y, { basis, folds }).foldErrors, peer];
  }),
  entry("selectDegree", "200x8 1e6x15", (draw) => {
    const { x, y } = curve(draw);
    const peer = python("NumPy qr", { x, y }, `degree_scores(x, y, ${draw.m})`);
    return [() => g.selectDegree(x, y, { maxDegree: draw.m, criterion: "gcv" }).scores, peer];
  }),
  entry("linalg gram and cholesky", "1000x4 2e4x256", (draw) => {
    const { X } = plane(draw);
    return [() => cholesky(gram(X).gram).L, python("NumPy cholesky", { X }, "cholesky(X.T @ X)")];
  }),
  entry("linalg qr", "1000x4 5e4x64", (draw) => {
    const [{ X }, code] = [plane(draw), '(T := qr(X, "r")) * np.sign(T.diagonal())[:, None]'];
    return [() => qr(X).R, python("NumPy qr", { X }, code)];
  }),
  through("named typed arrays", "1000x4 1e6x16", ({ X, y }) => fitting(columnsOf(X), y)),
  through("arrays of rows", "1000x4 2e5x16", ({ X, y }) => fitting(toRows(X.data, X.cols), y)),
  through("Arrow table", "1000x4 1e6x16", async ({ X, y }) =>
    fitting((await import("apache-arrow")).tableFromArrays(columnsOf(X)), y),
  ),
  entry("records", "1000x4 1e6x2>0.83 2e5x16>0.83", ({ n, m, random }) => {
    const [{ X, y }, names] = [plane({ n, m, random }), range(m).map((k) => `x${k}`)];
    const records = range(n).map((i) =>
      Object.fromEntries(names.map((name, k) => [name, rowOf(X, i)[k]])),
    );
    const copyAndFit: Work = () => {
      const data = new Float64Array(n * m);
      for (let i = 0; i < n; i++)
        for (let k = 0; k < m; k++) data[k * n + i] = records[i][names[k]];
      return g.fit({ data, rows: n, cols: m, order: "column-major" }, y, { basis }).coefficients;
    };
    return [fitting(records, y), baseline(js("copy to columns, then fit", copyAndFit))];
  }),
  accumulator("one batch", "1000x4 1e6x2>0.5 1e6x16>0.5", 1e9),
  accumulator("batches of 1,000", "1e4x4 1e6x16", 1000),
  { ...accumulator("a row at a time", "1000x4 1e4x16", 1), aim: "2.8 µs a row" },
  through("fitStream", "1000x4 1e6x16", (data) => {
    return async () => (await g.fitStream(batchesOf(data, 1e4), { basis })).coefficients;
  }),
  through("fitParallel", "1000x4 4e5x64", parallel),
  through("fitParallel, shared input", "1000x4 4e5x64", (data) => parallel(shared(data))),
  entry("fitManyParallel, 16 terms", "100x100 4000x100", ({ n, m, random }) => {
    const [{ X, y }, offsets] = [
      plane({ n: n * m, m: 16, random }),
      range(n + 1).map((k) => k * m),
    ];
    return [
      async () => (await fitManyParallel(X, y, { basis, offsets, threads: 2 })).coefficients,
      baseline(js("fitMany", () => g.fitMany(X, y, { basis, offsets }).coefficients)),
    ];
  }),
];
