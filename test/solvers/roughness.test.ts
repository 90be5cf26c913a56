import {
  Accumulator,
  anova,
  binomial,
  bspline,
  contrast,
  crossValidate,
  diagnose,
  Fit,
  fit,
  fitMany,
  fitRolling,
  gamma,
  intervals,
  on,
  poisson,
  roughness,
  summary,
  tensor,
} from "gramfit";
import { fitManyParallel, fitParallel } from "gramfit/parallel";
import { describe, expect, test } from "vitest";
import { expectClose } from "../support/expect.js";
import { column, dot, range, sum, transpose } from "../support/numbers.js";
import { Random } from "../support/random.js";

/** A derivative of the clamped B-splines on some breaks, by Cox and de Boor's recurrence. */
function splinesAt(breaks, degree, x, order = 0) {
  const t = [...range(degree).fill(breaks[0]), ...breaks, ...range(degree).fill(breaks.at(-1))];
  const value = (i, p, r) => {
    if (p === 0) return Number(t[i] <= x && x < t[i + 1]);
    const [left, right] = [i, i + 1].map((j) =>
      t[j + p] > t[j] ? value(j, p - 1, r - 1) / (t[j + p] - t[j]) : 0,
    );
    return r > 0 ? p * (left - right) : (x - t[i]) * left + (t[i + p + 1] - x) * right;
  };
  return range(breaks.length + degree - 1).map((i) => value(i, degree, order));
}

const gram = (rows, weights = rows.map(() => 1)) => {
  const columns = transpose(rows);
  return columns.map((a) => {
    const weighted = a.map((own, i) => own * weights[i]);
    return columns.map((b) => dot(weighted, b));
  });
};

/** The integrals of products of a derivative, by Gauss's rule of four points. */
function integrals(breaks, degree, order) {
  const rule = [-1, 1].flatMap((side) =>
    [-1, 1].map((outer) => [
      side * Math.sqrt(3 / 7 + ((outer * 2) / 7) * Math.sqrt(6 / 5)),
      (18 - outer * Math.sqrt(30)) / 36,
    ]),
  );
  const nodes = breaks.slice(1).flatMap((high, k) => {
    const half = (high - breaks[k]) / 2;
    return rule.map(([u, weight]) => [high - half + u * half, weight * half]);
  });
  return gram(
    nodes.map(([x]) => splinesAt(breaks, degree, x, order)),
    column(nodes, 1),
  );
}

const apply = (matrix, x) => matrix.map((row) => dot(row, x));
const scaled = (factor, matrix) => matrix.map((row) => row.map((own) => factor * own));
const added = (a, b) => a.map((row, i) => row.map((own, j) => own + b[i][j]));
const outer = (a, b) => a.flatMap((left) => b.map((right) => left * right));
const kronecker = (a, b) => a.flatMap((left) => b.map((right) => outer(left, right)));

function inverse(matrix) {
  const rows = matrix.map((row, i) => [...row, ...row.map((_, j) => Number(i === j))]);
  for (const p of rows.keys()) {
    const pivot = rows[p].map((own) => own / rows[p][p]);
    for (const i of rows.keys())
      rows[i] = i === p ? pivot : rows[i].map((own, j) => own - rows[i][p] * pivot[j]);
  }
  return rows.map((row) => row.slice(matrix.length));
}

/** The penalised fit by dense algebra. */
function dense(F, y, S, w = y.map(() => 1)) {
  const C = inverse(added(gram(F, w), S));
  const weighted = y.map((own, i) => own * w[i]);
  const coefficients = apply(C, apply(transpose(F), weighted));
  const fitted = apply(F, coefficients);
  const variances = F.map((row) => dot(row, apply(C, row)));
  const trace = dot(variances, w);
  const rss = sum(y.map((own, i) => w[i] * (own - fitted[i]) ** 2));
  const variance = rss / (y.length - trace);
  return { C, coefficients, fitted, variances, trace, rss, variance };
}

function expectDense(result, x, truth) {
  expectClose(result.predict(x), truth.fitted, 1e-10);
  expectClose(result.effectiveDegreesOfFreedom, truth.trace, 1e-10);
  expectClose(result.residualSumOfSquares, truth.rss, 1e-10);
  const errors = truth.variances.map((own) => Math.sqrt(own * truth.variance));
  expectClose(intervals(result, x).standardErrors, errors, 1e-10);
}

const gcvOf = ({ observations: n, residualSumOfSquares: rss, effectiveDegreesOfFreedom: trace }) =>
  (n * rss) / (n - trace) ** 2;

const random = new Random(18);
const n = 240;
const [x, z, w] = [0, 0, 0.5].map((low) => range(n).map(() => random.uniform(low, 3)));
const g = range(n).map((i) => "abc"[i % 3]);
const signal = x.map((own, i) => Math.sin(2 * own) + 0.4 * Math.cos(2 * z[i]));
const y = signal.map((own) => own + 0.2 * random.normal());
const data = { x, z, w, g, y };

const breaksOf = (count) => range(count + 2).map((k) => 3 * (k / (count + 1)) ** 1.2);
const basisOf = (breaks, degree = 3) =>
  bspline({ knots: breaks.slice(1, -1), domain: [0, 3], degree });
const termOf = (name, breaks) =>
  `bs(${name}, knots = c(${breaks.slice(1, -1)}), Boundary.knots = c(0, 3))`;
const breaks = breaksOf(20);
const basis = basisOf(breaks);
const F = x.map((own) => splinesAt(breaks, 3, own));
const S = integrals(breaks, 3, 2);

describe("a given λ", () => {
  test.each([
    [2, 3],
    [20, 3],
    [20, 2],
    [12, 5],
  ])("agrees with dense algebra on %i knots of degree %i", (count, degree) => {
    const own = breaksOf(count);
    const rows = x.map((value) => splinesAt(own, degree, value));
    const truth = dense(rows, y, scaled(0.3, integrals(own, degree, 2)), w);
    const options = { basis: basisOf(own, degree), weights: w, penalty: roughness(0.3) };
    const result = fit(x, y, options);
    expectDense(result, x, truth);
    expectClose(result.coefficients, truth.coefficients, 1e-10);
    expectClose(result.covariance(), scaled(truth.variance, truth.C), 1e-10);
    const mean = dot(w, y) / sum(w);
    const total = sum(y.map((value, i) => w[i] * (value - mean) ** 2));
    expectClose(result.rSquared, 1 - truth.rss / total, 1e-10);
    const leverage = truth.variances.map((value, i) => value * w[i]);
    expectClose(diagnose(result, x, y, { weights: w }).leverage, leverage, 1e-10);
    const slopes = x.map((value) => dot(splinesAt(own, degree, value, 1), truth.coefficients));
    expectClose(result.predict(x, { derivative: 1 }), slopes, 1e-10);
  });

  test("with a knot at each x, natural splines give the same curve as cubic ones", () => {
    const sites = range(30).map((k) => k + Math.sin(k) / 3);
    const [natural, cubic] = [true, false].map((natural) => {
      const own = bspline({ knots: sites.slice(1, -1), natural });
      return fit(sites, y.slice(0, 30), { basis: own, penalty: roughness(2) });
    });
    expectClose(natural.predict(x), cubic.predict(x), 1e-11);
    expectClose(natural.effectiveDegreesOfFreedom, cubic.effectiveDegreesOfFreedom, 1e-11);
  });

  test("penalises each spline of an additive model by its own λ, and no other term", () => {
    const other = breaksOf(5);
    const rows = F.map((row, i) => [...row, ...splinesAt(other, 3, z[i]).slice(1), w[i]]);
    const placed = (matrix, first, skip) =>
      rows[0].map((_, i) =>
        rows[0].map((_, j) =>
          Math.min(i, j) < first ? 0 : (matrix[i - first + skip]?.[j - first + skip] ?? 0),
        ),
      );
    const second = placed(integrals(other, 3, 2), S.length, 1);
    const truth = dense(rows, y, added(scaled(0.1, placed(S, 0, 0)), scaled(4, second)));
    const formula = `y ~ ${termOf("x", breaks)} + ${termOf("z", other)} + w`;
    expectDense(fit(formula, data, { penalty: roughness([0.1, 4]) }), data, truth);
  });

  test("averages a surface's roughness over its other predictor", () => {
    const [a, b] = [breaksOf(4), breaksOf(2)];
    const rows = x.map((own, i) => outer(splinesAt(a, 3, own), splinesAt(b, 3, z[i])));
    const truth = dense(
      rows,
      y,
      added(
        scaled(0.2 / 3, kronecker(integrals(a, 3, 2), integrals(b, 3, 0))),
        scaled(5 / 3, kronecker(integrals(a, 3, 0), integrals(b, 3, 2))),
      ),
    );
    const penalty = roughness([0.2, 5]);
    const surface = tensor(on("x", basisOf(a)), on("z", basisOf(b)));
    expectDense(fit({ x, z }, y, { basis: surface, penalty }), { x, z }, truth);
    expectDense(fit(`y ~ ${termOf("x", a)} * ${termOf("z", b)}`, data, { penalty }), data, truth);
  });

  test("gives each level of a factor the curve that it would have alone", () => {
    const each = fitMany(x, y, { basis, by: g, penalty: roughness(0.1) });
    const expected = x.map((own, i) => each.get(g[i]).predict([own])[0]);
    for (const formula of [`y ~ ${termOf("x", breaks)} * g`, `y ~ g + ${termOf("x", breaks)}:g`])
      expectClose(fit(formula, data, { penalty: roughness(0.3) }).predict(data), expected, 1e-10);
  });

  test.each([5, 30])("drops a line that a spline of %i terms already has", (df) => {
    const penalty = roughness(0.01);
    const alone = fit(`y ~ bs(x, df = ${df})`, data, { penalty });
    for (const terms of [`bs(x, df = ${df}) + x`, `x + bs(x, df = ${df})`]) {
      const both = fit(`y ~ ${terms}`, data, { penalty });
      expect(both.aliased).toEqual([df + 1]);
      expectClose(both.predict(data), alone.predict(data), 1e-10);
      expectClose(both.effectiveDegreesOfFreedom, alone.effectiveDegreesOfFreedom, 1e-10);
    }
  });

  test("runs from least squares to a straight line", () => {
    const under = (lambda) => fit(x, y, { basis, penalty: roughness(lambda) }).predict(x);
    expectClose(under(0), fit(x, y, { basis }).predict(x), 1e-11);
    expectClose(under(1e300), fit(x, y).predict(x), 1e-10);
  });

  test("fits several outputs as it does each", () => {
    const options = { basis, penalty: roughness(0.2) };
    const outputs = [y, z.map((own) => 1e6 * own)];
    const both = fit(x, transpose(outputs), options);
    outputs.forEach((own, v) => {
      const alone = fit(x, own, options);
      for (const field of ["coefficients", "standardErrors"]) {
        const values = both[field].filter((_, at) => at % 2 === v);
        expectClose(values, alone[field], 1e-10);
      }
    });
  });
});

describe("the choice of λ", () => {
  const penalty = roughness();
  const steps = range(200).map((j) => j / 2);
  const line = steps.map((own, j) => own + 4 * Math.sin(j * j));

  test("finds a straight line under noise", () => {
    const result = fit(steps, line, { basis: bspline({ knots: 30 }), penalty });
    expect(result.effectiveDegreesOfFreedom).toBeCloseTo(2, 3);
  });

  // The figures are those of mgcv 1.9's gam.
  test("bridges a gap in the data", () => {
    const kept = (_, j) => steps[j] < 70 || steps[j] > 80;
    const knots = range(49).map((k) => 2 * k + 2);
    const result = fit(steps.filter(kept), line.filter(kept), {
      basis: bspline({ knots }),
      penalty,
    });
    expect(result.aliased).toEqual([]);
    expect(result.predict([75])[0]).toBeCloseTo(74.4733, 3);
    expect(result.effectiveDegreesOfFreedom).toBeCloseTo(3.9906, 3);
  });

  test.each(["bs", "ns"])("smooths %s() on tied values, whose quantiles repeat", (name) => {
    const rounded = { x: steps.map((own) => Math.round(own / 12)), y: line };
    const formula = `y ~ ${name}(x, df = 30)`;
    const between = { x: [0.5, 3.25, 7.5] };
    expect(fit(formula, rounded, { penalty }).aliased).toEqual([]);
    const straight = fit(formula, rounded, { penalty: roughness(1e30) });
    expectClose(straight.predict(between), fit("y ~ x", rounded).predict(between), 1e-10);
  });

  test("minimises GCV in each predictor, and can be passed back", () => {
    const formula = "y ~ bs(x, df = 15) + ns(z, df = 10) + g";
    const chosen = fit(formula, data, { penalty });
    const under = (lambdas) => fit(formula, data, { penalty: roughness(lambdas) });
    expectClose(under(chosen.lambdas).coefficients, chosen.coefficients, 1e-12);
    for (const k of [0, 1]) {
      for (const factor of [1e-3, 0.97, 1.03, 1e3]) {
        const moved = chosen.lambdas.map((own, j) => (j === k ? factor * own : own));
        expect(gcvOf(under(moved))).toBeGreaterThan(gcvOf(chosen));
      }
    }
  });

  test("does not depend on the units of x, y or the weights", () => {
    const days = x.map((own) => Math.round(1000 * own));
    const options = { basis: bspline({ knots: 15 }), penalty };
    const plain = fit(days, y, options);
    const dates = days.map((day) => new Date(1.7e12 + 864e5 * day));
    for (const [other, unit] of [
      [dates, 864e5],
      [days.map((day) => 1e-40 * day), 1e-40],
      [days.map((day) => 1.7e12 + day), 1],
    ]) {
      const large = y.map((own) => 1e30 * own);
      const result = fit(other, large, { ...options, weights: y.map(() => 1e-9) });
      expectClose(result.lambdas[0] / (1e-9 * unit ** 3), plain.lambdas[0], 1e-4);
      const fitted = result.predict(other).map((own) => own / 1e30);
      expectClose(fitted, plain.predict(days), 1e-6);
    }
  });

  test("passes over minima near interpolation, unless there is no noise", () => {
    const draws = new Random(3);
    const options = { basis: bspline({ knots: 28, natural: true }), penalty };
    let spurious = 0;
    for (let run = 0; run < 40; run++) {
      const sites = range(30).map(() => draws.uniform());
      const noisy = sites.map((own) => Math.sin(6 * own) + 0.3 * draws.normal());
      const chosen = fit(sites, noisy, options);
      expect(chosen.effectiveDegreesOfFreedom).toBeLessThan(30 / 1.4);
      const rough = fit(sites, noisy, { ...options, penalty: roughness(1e-13) });
      spurious += Number(gcvOf(rough) < gcvOf(chosen));
    }
    expect(spurious).toBeGreaterThan(3);
    const sites = range(30).map((k) => (k * Math.PI) / 29);
    const exact = sites.map((own) => Math.sin(5 * own));
    expect(fit(sites, exact, options).effectiveDegreesOfFreedom).toBeGreaterThan(27);
  });

  test("gives the same curve with 5,000 knots as with 300, on far fewer rows", () => {
    const [few, many] = [300, 5000].map((count) => {
      const knots = range(count).map((k) => (3 * (k + 1)) / (count + 1));
      return fit(x, y, { basis: bspline({ knots, domain: [0, 3] }), penalty });
    });
    expect(many.aliased).toEqual([]);
    expectClose(many.effectiveDegreesOfFreedom, few.effectiveDegreesOfFreedom, 1e-4);
    expectClose(intervals(many, z).confidenceUpper, intervals(few, z).confidenceUpper, 1e-4);
  });
});

describe("with a family", () => {
  const draws = new Random(5);
  const cases = [
    {
      name: "binomial",
      family: binomial(),
      y: signal.map((own) => Number(draws.uniform() < 1 / (1 + Math.exp(-2 * own)))),
      variance: (mean) => mean * (1 - mean),
      slope: (mean) => mean * (1 - mean),
    },
    {
      name: "poisson",
      family: poisson(),
      y: signal.map((own) => Math.floor((-3 * Math.exp(own) * Math.log(draws.uniform()) ** 3) / 6)),
      variance: (mean) => mean,
      slope: (mean) => mean,
    },
    {
      name: "gamma",
      family: gamma(),
      y: signal.map((own) => -Math.exp(own) * Math.log(draws.uniform() * draws.uniform())),
      variance: (mean) => mean ** 2,
      slope: (mean) => mean,
    },
  ];

  test.each(cases)(
    "$name: the score balances the penalty",
    ({ name, family, y, variance, slope }) => {
      const result = fit(x, y, { basis, family, penalty: roughness(0.5) });
      const means = [...result.predict(x)];
      const scores = means.map((mean, i) => ((y[i] - mean) * slope(mean)) / variance(mean));
      expectClose(
        apply(transpose(F), scores),
        apply(scaled(0.5, S), [...result.coefficients]),
        1e-8,
      );

      const weights = means.map((mean) => slope(mean) ** 2 / variance(mean));
      const { C, trace } = dense(F, y, scaled(0.5, S), weights);
      const pearson = sum(means.map((mean, i) => (y[i] - mean) ** 2 / variance(mean)));
      const dispersion = name === "gamma" ? pearson / (n - trace) : 1;
      expectClose(result.effectiveDegreesOfFreedom, trace, 1e-7);
      expectClose(result.dispersion, dispersion, 1e-7);
      expectClose(result.covariance(), scaled(dispersion, C), 1e-7);
      expectClose(result.nullDeviance, fit(x, y, { family }).nullDeviance, 1e-10);
    },
  );

  test.each(cases)("$name: λ is near the least score", ({ name, family, y }) => {
    const scoreOf = ({ deviance, effectiveDegreesOfFreedom: trace }) =>
      name === "gamma" ? deviance / (n - trace) ** 2 : deviance + 2 * trace;
    const chosen = fit(x, y, { basis, family, penalty: roughness() });
    for (const factor of [0.01, 0.5, 2, 100]) {
      const penalty = roughness(factor * chosen.lambdas[0]);
      expect(scoreOf(fit(x, y, { basis, family, penalty }))).toBeGreaterThan(scoreOf(chosen));
    }
  });

  describe.each(["gcv", 1e-3, 1, 1e30])("separation under λ = %s", (lambda) => {
    const t = range(200).map((j) => j / 20);
    const [z, g] = [t.map((_, j) => Math.sin(j * j)), t.map((_, j) => "abc"[j % 3])];
    const run = (rest, y, family = binomial()) =>
      fit(`y ~ bs(t, df = 12) ${rest}`, { t, z, g, y }, { family, penalty: roughness(lambda) });
    const where = (values, holds) => values.map((own) => Number(holds(own)));

    test("is an error along what is not penalised", () => {
      const [late, high] = [where(t, (own) => own > 5), where(z, (own) => own > 0)];
      const noneInB = high.map((own, j) => (g[j] === "b" ? 0 : own));
      expect(() => run("", late)).toThrow(/separation/);
      expect(() => run("+ z", high)).toThrow(/separation/);
      expect(() => run("+ g", noneInB)).toThrow(/separation.* fits 67 rows/);
      expect(() => run("+ g", noneInB, poisson())).toThrow(/separation.* fits 67 rows/);
      expect(() => run("* g", noneInB, poisson())).toThrow(/separation.* 67 rows/);
    });

    test("is held back where it needs a bend", () => {
      const middle = where(t, (own) => own > 3 && own < 7);
      expectClose(sum([...run("", middle).predict({ t })]), sum(middle), 1e-8);
    });
  });

  test("separation names its term when there are more knots than rows", () => {
    const t = range(200);
    const data = { t, g: t.map((j) => "abc"[j % 3]), y: t.map((j) => (j % 3 === 1 ? 0 : j % 5)) };
    const options = { family: poisson(), penalty: roughness() };
    expect(() => fit("y ~ bs(t, df = 400) + g", data, options)).toThrow(/separation: "g=b" fits/);
  });

  test.each([
    ["a step overshoots by hundreds of decades", 20, 20],
    ["λ falls outside the range of the next search", 40, 90],
  ])("counts that leap from none to thousands are fitted, though %s", (_, slope, n) => {
    const t = range(n).map((j) => Math.tan(1.5 * Math.sin(j * j)));
    const y = t.map((own) => Math.round(Math.exp(Math.min(slope * own, 9))));
    const result = fit("y ~ bs(t, df = 8)", { t, y }, { family: poisson(), penalty: roughness() });
    // Straight lines are not penalised, so the fit matches the counts' sum and first moment.
    const moments = (own) => [sum(own), sum(own.map((count, j) => count * t[j]))];
    expectClose(moments([...result.predict({ t })]), moments(y), 1e-8);
  });

  test.each(cases)("$name: a heavy penalty gives the straight model", ({ family, y }) => {
    const result = fit(x, y, { basis: bspline({ knots: 400 }), family, penalty: roughness(1e30) });
    expectClose(result.predict(x), fit(x, y, { family }).predict(x), 1e-7);
  });
});

describe("other calls", () => {
  const options = { basis, penalty: roughness() };
  const whole = fit(x, y, options);

  test("merged and stored accumulators, and workers, give the same fit", async () => {
    const [first, second] = [new Accumulator(options), new Accumulator(options)];
    first.add(x.slice(0, 90), y.slice(0, 90));
    second.add(x.slice(90), y.slice(90));
    const bytes = first.merge(second).serialize();
    expect(() => Accumulator.deserialize(bytes)).toThrow(/penalty must be given again/);
    const restored = Accumulator.deserialize(bytes, { penalty: options.penalty });
    for (const other of [restored.solve(), await fitParallel(x, y, options)])
      expectClose(other.coefficients, whole.coefficients, 1e-7);
  });

  test("rolling windows are smoothed", () => {
    const { coefficients } = fitRolling(x, y, { ...options, window: n - 4 });
    const last = fit(x.slice(4), y.slice(4), options).coefficients;
    expectClose(coefficients.slice(-last.length), last, 1e-7);
  });

  test("cross-validation chooses λ within each fold", () => {
    const folds = range(n).map((i) => i % 3);
    const errors = range(3).map((fold) => {
      const part = (values, held) => values.filter((_, i) => (folds[i] === fold) === held);
      const predicted = fit(part(x, false), part(y, false), options).predict(part(x, true));
      return sum(part(y, true).map((own, i) => (own - predicted[i]) ** 2)) / (n / 3);
    });
    expectClose(crossValidate(x, y, { ...options, folds }).foldErrors, errors, 1e-7);
  });

  test("a stored fit keeps its bands and its λ, and has no tests", () => {
    const restored = Fit.fromJSON(JSON.parse(JSON.stringify(whole)));
    expect(restored.lambdas).toEqual(whole.lambdas);
    expect(intervals(restored, z)).toEqual(intervals(whole, z));
    expect(intervals(restored, z).confidenceLower.every(Number.isFinite)).toBe(true);
    const table = summary(restored);
    const difference = contrast(restored, { "B1(x)": 1, "B2(x)": -1 });
    expect([...table.pValues, table.fStatistic, difference.pValue].every(Number.isNaN)).toBe(true);
    expect(String(table)).toMatch(/Roughness λ [\d.]+, chosen by GCV/);
    expect(() => anova(restored)).toThrow(/without a penalty/);
  });

  test("refusals name their cause", async () => {
    const { penalty } = options;
    for (const lambda of [-1, NaN, Infinity, "cv", [], [1, "gcv"], null])
      expect(() => roughness(lambda)).toThrow(/roughness\(\) takes a finite λ/);
    expect(() => fit(x, y, { penalty })).toThrow(/needs a spline/);
    expect(() => fit(x, y, { basis: basisOf(breaks, 1), penalty })).toThrow(/degree 2 or more/);
    expect(() => fit("y ~ bs(x, df = 5) * w", data, { penalty })).toThrow(/multiply only a factor/);
    expect(() => fit(x, y, { basis, penalty: roughness([1, 2]) })).toThrow(/2 values of λ/);
    expect(() => fit(x, y, { ...options, refine: true })).toThrow(/refine/);
    expect(() => fit(x, y, { ...options, bounds: { lower: 0 } })).toThrow(/with bounds/);
    expect(() => fit(x, y, { ...options, metric: [[1]] })).toThrow(/with metric/);
    expect(() => new Accumulator({ ...options, halfLife: 9 })).toThrow(/halfLife/);
    await expect(fitManyParallel(x, y, { ...options, by: g })).rejects.toThrow(/penalty/);
  });
});
