// The lasso and the elastic net, by their optimality conditions and by cross-validation written out.

import * as g from "gramfit";
import { fitParallel } from "gramfit/parallel";
import { describe, expect, test } from "vitest";
import { expectClose } from "../support/expect.js";
import { dot, range } from "../support/numbers.js";
import { Random } from "../support/random.js";

const sum = (values) => values.reduce((total, own) => total + own, 0);
const logistic = (eta) => 1 / (1 + Math.exp(-eta));
const pick = (values, keeps) => values.filter((_, i) => keeps(i));

/** Correlated columns with means, of which a few matter. */
function problem(seed, n, m) {
  const random = new Random(seed);
  const X = range(n).map(() => {
    const common = random.normal();
    return range(m).map((k) => random.normal() + common + (k % 3));
  });
  const eta = X.map((row) => row[0] - 0.7 * row[1] + 0.4 * row[m - 1]);
  const y = eta.map((own) => 3 + own + random.normal());
  return { X, y, eta, random, weights: y.map(() => random.uniform(0.1, 3)) };
}

/** The most that any coefficient violates its condition, for standardised columns and as a share of y's deviation. */
function violation(fit, X, y, given = {}) {
  const { mix = 1, standardize = true, lower = -Infinity, upper = Infinity } = given;
  const { weights = y.map(() => 1), mean = (eta) => eta, intercept = true } = given;
  const average = (values) => dot(weights, values) / sum(weights);
  const centred = (values) =>
    ((m) => values.map((own) => own - m))(intercept ? average(values) : 0);
  const deviation = (values) => Math.sqrt(average(centred(values).map((own) => own * own)));
  const [constant, ...slopes] = intercept ? fit.coefficients : [0, ...fit.coefficients];
  const residuals = X.map((row, i) => y[i] - mean(constant + dot(row, slopes)));
  const worst = slopes.map((slope, j) => {
    const column = X.map((row) => row[j]);
    const scale = standardize ? deviation(column) : 1;
    const pull =
      average(centred(column).map((own, i) => own * residuals[i])) -
      fit.lambda * (1 - mix) * scale * (scale * slope);
    const l1 = fit.lambda * mix * scale;
    const up = slope < upper ? pull - (slope < 0 ? -l1 : l1) : 0;
    const down = slope > lower ? -pull - (slope > 0 ? -l1 : l1) : 0;
    return slope < lower || slope > upper ? Infinity : Math.max(up, down, 0) / deviation(column);
  });
  return Math.max(intercept ? Math.abs(average(residuals)) : 0, ...worst) / deviation(y);
}

/** The folds that the documentation defines. */
function foldOf(i, folds) {
  const turn = Math.floor(i / folds) * 0.6180339887498949;
  return (Math.floor(folds * (turn % 1)) + i) % folds;
}

describe("the minimum", () => {
  const shapes = [
    [40, 6],
    [6200, 4],
    [30, 29],
    [30, 30],
    [20, 70],
  ];
  test.each(shapes)("meets the optimality conditions on %i × %i", (n, m) => {
    const { X, y, weights } = problem(n + m, n, m);
    for (const lambda of [0, 1e-6, 0.02, 0.3, 50]) {
      for (const given of [
        { mix: 1 },
        { mix: 0.4, weights },
        { mix: 0, weights },
        { mix: 1, standardize: false, weights },
        { mix: 1, lower: 0 },
        { mix: 0.7, lower: -0.1, upper: 0.3 },
        { mix: 1, lower: 0.01, upper: 0.5 },
        { mix: 1, intercept: false },
      ]) {
        const { mix, standardize, lower, upper, intercept = true } = given;
        const fit = g.fit(X, y, {
          basis: intercept ? g.affine() : g.linear(),
          penalty: g.elasticNet(lambda, { mix, standardize }),
          weights: given.weights,
          bounds: { lower, upper },
        });
        expect(violation(fit, X, y, given), JSON.stringify([lambda, given])).toBeLessThan(1e-12);
        const held = range(m + 1).filter(
          (j) => j > 0 && [lower, upper].includes(fit.coefficients[j]),
        );
        if (lower !== undefined) expect(fit.active).toEqual(held);
      }
    }
  });

  test("keeps fewer terms than rows, and only the first of duplicated columns", () => {
    const { X, y } = problem(1, 15, 40);
    const twice = X.map((row) => [...row, ...row]);
    for (const lambda of [0.2, 1e-5]) {
      const fit = g.fit(twice, y, { penalty: g.lasso(lambda) });
      expect(violation(fit, twice, y)).toBeLessThan(1e-12);
      expect([...fit.coefficients.slice(41)]).toEqual(Array(40).fill(0));
      expect(fit.effectiveDegreesOfFreedom).toBe(fit.coefficients.filter(Boolean).length);
      expect(fit.effectiveDegreesOfFreedom).toBeLessThanOrEqual(15);
    }
  });

  test("is found among tied and dependent columns of small integers", () => {
    for (const seed of range(150)) {
      const random = new Random(seed);
      const [n, m] = [random.integer(3, 9), random.integer(2, 12)];
      const X = range(n).map((i) => range(m).map(() => (i < 2 ? i : random.integer(0, 1))));
      const y = range(n).map((i) => (i < 2 ? i : random.integer(-2, 2)));
      const given = { lower: seed % 2 ? -0.5 : undefined, upper: seed % 3 ? undefined : 1 };
      const fit = g.fit(X, y, {
        penalty: g.lasso([0, 1e-9, 0.125, 0.25][seed % 4]),
        bounds: given,
      });
      expect(violation(fit, X, y, given), `seed ${seed}`).toBeLessThan(1e-12);
    }
  });

  test.each([1e-150, 1e150])("follows x, y and the weights into units of %d", (unit) => {
    const { X, y, weights } = problem(2, 60, 5);
    const plain = g.fit(X, y, { penalty: g.lasso("cv", { rule: "1se" }), weights });
    const scaled = g.fit(
      X.map((row) => row.map((own, j) => (j % 2 ? own * unit : own))),
      y.map((own) => own * unit),
      { penalty: g.lasso("cv", { rule: "1se" }), weights: weights.map((own) => own / unit) },
    );
    expectClose([scaled.lambda / unit], [plain.lambda], 1e-12);
    const back = scaled.coefficients.map((own, j) => (j > 0 && j % 2 === 0 ? own : own / unit));
    expectClose(back, plain.coefficients, 1e-12);
  });

  test("loses no digits to a column far from zero, and gives a constant one 0", () => {
    const { X, y } = problem(3, 50, 3);
    const near = X.map((row) => row.map((own) => Math.round(own * 64)));
    const far = near.map(([a, b, c]) => [a + 1e12, b, c, 0.1]);
    for (const penalty of [g.lasso(0.05), g.lasso(0), g.elasticNet(0.1, { mix: 0 })]) {
      const { coefficients } = g.fit(far, y, { penalty });
      expectClose(
        coefficients.slice(1, 4),
        g.fit(near, y, { penalty }).coefficients.slice(1),
        1e-12,
      );
      expect(coefficients[4]).toBe(0);
    }
  });

  test("penalises the terms of factors, interactions and powers as if they were written out", () => {
    const { X, y } = problem(4, 600, 2);
    const [a, b] = [0, 1].map((j) => X.map((row) => row[j] + 5));
    const level = y.map((_, i) => (i * 7) % 40);
    const data = { y, a, b, k: level.map((own) => `k${own + 10}`) };
    const written = a.map((own, i) => [
      ...[own, b[i], own * own],
      ...range(39).map((k) => Number(level[i] === k + 1)),
      own * b[i],
    ]);
    for (const penalty of [g.lasso(0.03), g.lasso("cv")]) {
      const fit = g.fit("y ~ a * b + I(a^2) + k", data, { penalty });
      const plain = g.fit(written, y, { penalty });
      expectClose(fit.coefficients, plain.coefficients, 1e-10);
      expectClose(fit.predict(data), plain.predict(written), 1e-12);
    }
  });

  /** A wave on an x that is far from zero, so that its powers are nearly dependent. */
  function powers(centre, degree) {
    const random = new Random(12);
    const x = range(100).map(() => centre + random.normal());
    const y = x.map((own) => Math.sin(2 * own) + random.normal() / 10);
    const basis = g.polynomial(degree);
    return { x, y, under: (options) => g.fit(x, y, { basis, ...options }) };
  }

  test.each([
    [3, 12],
    [10, 8],
    [100, 5],
  ])("is least squares for a λ of 0, on powers of an x near %d up to %i", (centre, degree) => {
    const { under } = powers(centre, degree);
    const [fit, truth] = [under({ penalty: g.lasso(0) }), under({})];
    expectClose([fit.residualSumOfSquares], [truth.residualSumOfSquares], 1e-5);
    expectClose(fit.coefficients, truth.coefficients, fit.errorEstimate);
    expect(fit.errorEstimate).toBeLessThan(1e-3);
  });

  test.each([
    [10, 8],
    [10, 12],
    [100, 6],
    [100, 10],
  ])("has the least objective for tiny λ, on powers of an x near %d up to %i", (centre, degree) => {
    const { x, under } = powers(centre, degree);
    const deviations = range(degree + 1).map((k) => {
      const mean = sum(x.map((own) => own ** k)) / 100;
      return Math.sqrt(sum(x.map((own) => (own ** k - mean) ** 2)) / 100);
    });
    const fits = range(21).map((k) => under({ penalty: g.lasso(10 ** (k / 4 - 12)) }));
    for (const own of fits) {
      const objective = ({ residualSumOfSquares, coefficients }) =>
        residualSumOfSquares / 200 + own.lambda * dot(coefficients.map(Math.abs), deviations);
      expect(objective(own) / Math.min(...fits.map(objective))).toBeLessThan(1 + 1e-6);
      expect(own.errorEstimate).toBeLessThan(1e-3);
    }
  });

  test.each([
    [100, 10, {}],
    [100, 10, { bounds: { upper: { x: 0 } } }],
    [1e9, 3, {}],
  ])(
    "is refused beyond double precision, for an x near %d up to %i, %j",
    (centre, degree, rest) => {
      const fitting = () => powers(centre, degree).under({ penalty: g.lasso(0), ...rest });
      expect(fitting).toThrow(g.NumericalError);
      expect(fitting).toThrow("too nearly dependent");
    },
  );

  test("is found for a λ of 0 where columns repeat, or outnumber the rows", () => {
    const { X, y } = problem(13, 30, 4);
    const repeated = X.map((row) => [...row, row[0], row[1] - row[2]]);
    const penalty = g.lasso(0);
    expectClose(g.fit(repeated, y, { penalty }).predict(repeated), g.fit(X, y).predict(X), 1e-12);
    const wide = problem(13, 30, 70).X;
    expectClose(g.fit(wide, y, { penalty }).predict(wide), y, 1e-11);
  });

  test.each([
    ["y ~ c + k + w", 30],
    ["y ~ k + w + c", 30],
    ["y ~ w + c + k", 3000],
  ])("is found for a λ of 0 where Kelvin repeats Celsius but for rounding: %s", (formula, n) => {
    const random = new Random(14);
    const [c, w, y] = range(3).map(() => random.vector(n));
    const data = { c, k: c.map((own) => own + 273.15), w, y };
    const penalised = g.fit(formula, data, { penalty: g.lasso(0) });
    expectClose(penalised.predict(data), g.fit(formula, data).predict(data), 1e-10);
  });

  test("holds the intercept at a bound of its own", () => {
    const { X, y } = problem(5, 50, 4);
    const fit = g.fit(X, y, { penalty: g.lasso(0), bounds: { upper: { "(Intercept)": 0.3 } } });
    const shifted = y.map((own) => own - 0.3);
    expect([fit.coefficients[0], fit.active]).toEqual([0.3, [0]]);
    expectClose(fit.coefficients.slice(1), g.lstsq(X, shifted).coefficients, 1e-12);
    expectClose(
      fit.predict(X),
      X.map((row) => dot([1, ...row], fit.coefficients)),
      1e-13,
    );
  });
});

describe("cross-validation", () => {
  /** For each fold, the weighted mean loss of a fit to the others, and its weight. */
  function writtenOut(X, y, { weights, ...options }, folds, loss) {
    const each = range(folds).map((fold) => {
      const held = (i) => foldOf(i, folds) === fold;
      const [A, b, w] = [X, y, weights].map((own) => pick(own, (i) => !held(i)));
      const fitted = g.fit(A, b, { ...options, weights: w }).predict(X);
      const weight = sum(pick(weights, held));
      const losses = y.map((own, i) => weights[i] * loss(own, fitted[i]));
      return { weight, score: sum(pick(losses, held)) / weight };
    });
    const mean = (f) => sum(each.map((own) => own.weight * f(own.score))) / sum(weights);
    const score = mean((own) => own);
    return [score, Math.sqrt(mean((own) => (own - score) ** 2) / (folds - 1))];
  }

  test.each([
    [203, 8, 1, 10],
    [64, 5, 0.5, 4],
    [900, 6, 1, 10],
    [25, 40, 1, 5],
  ])("scores %i × %i with mix %d on %i folds as separate fits do", (n, m, mix, folds) => {
    const { X, y, weights } = problem(n, n, m);
    const under = (lambda, rest) => ({ penalty: g.elasticNet(lambda, { mix, ...rest }), weights });
    const { path, lambda, coefficients } = g.fit(X, y, under("cv", { folds }));
    const { lambdas, scores, standardErrors } = path;
    const rowOf = (k) => path.coefficients.slice(k * (m + 1), (k + 1) * (m + 1));
    for (const k of [0, 20, 99]) {
      const expected = writtenOut(X, y, under(lambdas[k]), folds, (a, b) => (a - b) ** 2);
      expectClose([scores[k], standardErrors[k]], expected, 1e-10);
      expectClose(rowOf(k), g.fit(X, y, under(lambdas[k])).coefficients, 1e-10);
    }
    expect([0, 1].map((k) => rowOf(k).slice(1).some(Boolean))).toEqual([false, true]);
    const best = scores.indexOf(Math.min(...scores));
    expect(lambda).toBe(lambdas[best]);
    expectClose(coefficients, rowOf(best), 1e-12);
    expect(g.fit(X, y, under("cv", { folds, rule: "1se" })).lambda).toBe(
      lambdas.find((_, k) => scores[k] <= scores[best] + standardErrors[best]),
    );
  });

  test("takes Gram matrices only where they keep their digits", () => {
    const { X, y, eta } = problem(11, 900, 4);
    const close = X.map(([a, b, ...rest]) => [a, a + 1e-7 * b, ...rest]);
    const exact = eta.map((own, i) => own + 1e-6 * y[i]);
    const methodFor = (A, b) => g.fit(A, b, { penalty: g.lasso("cv") }).method;
    expect([methodFor(X, y), methodFor(close, y), methodFor(X, exact)]).toEqual([
      "cholesky",
      "qr",
      "qr",
    ]);
  });

  test("scores a family by its deviance", () => {
    const { X, eta, random, weights } = problem(6, 90, 4);
    const y = eta.map((own) => Number(random.uniform() < logistic(own)));
    const options = { family: g.binomial(), weights };
    const fit = g.fit(X, y, { ...options, penalty: g.lasso("cv", { folds: 3 }) });
    expect(violation(fit, X, y, { weights, mean: logistic })).toBeLessThan(1e-10);
    const deviance = (own, mean) => -2 * Math.log(own ? mean : 1 - mean);
    for (const k of [0, 15, 99]) {
      const penalty = g.lasso(fit.path.lambdas[k]);
      const expected = writtenOut(X, y, { ...options, penalty }, 3, deviance);
      expectClose([fit.path.scores[k], fit.path.standardErrors[k]], expected, 1e-7);
    }
  });

  test("has the same folds on workers and in a stream, and where rows have no weight", async () => {
    const { X, y, weights: positive } = problem(7, 60_003, 6);
    const weights = positive.map((own, i) => (i % 11 ? own : 0));
    const penalty = g.lasso("cv");
    const [A, b, w] = [X, y, weights].map((own) => pick(own, (i) => weights[i] > 0));
    const { path } = g.fit(A, b, { penalty, weights: w });
    const batches = () =>
      range(9).map((k) => {
        const part = (own) => own.slice(7001 * k, 7001 * (k + 1));
        return { x: part(X), y: part(y), weights: part(weights) };
      });
    for (const fit of [
      g.fit(X, y, { penalty, weights }),
      await fitParallel(X, y, { penalty, weights, threads: 2 }),
      await g.fitStream(batches, { penalty }),
    ])
      expectClose(fit.path.standardErrors, path.standardErrors, 1e-10);
  });

  test("crossValidate() weighs the penalty by each training set", () => {
    const { X, y, weights } = problem(8, 80, 5);
    const options = { penalty: g.lasso(0.2), weights };
    const [score] = writtenOut(X, y, options, 10, (a, b) => (a - b) ** 2);
    const { meanSquaredError } = g.crossValidate(X, y, options);
    expectClose([meanSquaredError], [(score * sum(weights)) / 80], 1e-12);
  });
});

describe("with a family", () => {
  test.each([
    [200, 6],
    [25, 40],
  ])("meets the optimality conditions on %i × %i", (n, m) => {
    const { X, eta, random, weights } = problem(9, n, m);
    const cases = [
      [g.binomial(), logistic, eta.map((own) => Number(random.uniform() < logistic(own)))],
      // These are separated.
      [g.binomial(), logistic, X.map(([first]) => Number(first > 0))],
      [g.poisson(), Math.exp, eta.map((own) => Math.floor(Math.exp(own) * random.uniform(0, 9)))],
    ];
    for (const [family, mean, y] of cases) {
      for (const [lambda, mix, bounds] of [
        [0.05, 1],
        [1e-5, 1],
        [0.01, 0.5, { lower: 0, upper: 0.6 }],
        [0.01, 1, { lower: 0.2 }],
        [100, 1],
      ]) {
        const penalty = g.elasticNet(lambda, { mix });
        const fit = g.fit(X, y, { family, penalty, weights, bounds });
        expect(violation(fit, X, y, { mix, weights, mean, ...bounds })).toBeLessThan(1e-10);
        if (lambda === 100) expectClose([fit.deviance], [fit.nullDeviance], 1e-10);
      }
    }
  });
});

describe("a single event", () => {
  test.each([
    ["binomial", 0, 12],
    ["binomial", 1, 200],
    ["poisson", 0, 2000],
  ])(
    "is named as what stops cross-validation: %s, with %i in the other rows of %i",
    (name, usual, n) => {
      const y = range(n).map((i) => (i === 7 ? 1 - usual : usual));
      const options = { family: g[name](), penalty: g.lasso("cv") };
      expect(() => g.fit(problem(11, n, 6).X, y, options)).toThrow(
        /without fold 7 every y is the same/,
      );
    },
  );
});

describe("the fit", () => {
  const { X, y } = problem(10, 70, 6);

  test("has its own residuals, leverages and degrees of freedom, and no tests", () => {
    const penalty = g.elasticNet(0.2, { mix: 0.6 });
    const fit = g.fit(X, y, { penalty });
    const fitted = fit.predict(X);
    const squares = sum(y.map((own, i) => (own - fitted[i]) ** 2));
    const total = sum(y.map((own) => (own - sum(y) / 70) ** 2));
    expectClose([fit.residualSumOfSquares, fit.rSquared], [squares, 1 - squares / total], 1e-13);
    // The fit is linear in y, for as long as it keeps its terms.
    const leverage = y.map((_, i) => {
      const moved = y.map((own, k) => (k === i ? own + 1e-4 : own));
      return (g.fit(X, moved, { penalty }).predict([X[i]])[0] - fitted[i]) / 1e-4;
    });
    expectClose(g.diagnose(fit, X, y).leverage, leverage, 1e-8);
    expectClose([fit.effectiveDegreesOfFreedom], [sum(leverage)], 1e-8);
    const [summary, bands] = [g.summary(fit), g.intervals(fit, X)];
    for (const values of [
      fit.standardErrors,
      fit.covariance(),
      summary.pValues,
      bands.standardErrors,
      g.diagnose(fit, X, y).hc3StandardErrors,
    ])
      expect([...values].every(Number.isNaN)).toBe(true);
    expect(String(summary)).toContain("Elastic net with mix 0.6 and λ 0.2");
  });

  test("is stored with its path", () => {
    const fit = g.fit(X, y, { penalty: g.lasso("cv"), bounds: { lower: 0 } });
    const restored = g.Fit.fromJSON(JSON.stringify(fit));
    expect({ ...restored }).toEqual({ ...fit });
    expect(restored.predict(X)).toEqual(fit.predict(X));
    expect(String(g.summary(restored))).toContain("10-fold");
  });

  test("is the same from merged and stored accumulators, and for a group", () => {
    const penalty = g.lasso(0.1);
    const [first, second] = [0, 35].map((start) => {
      const accumulator = new g.Accumulator({ penalty });
      accumulator.add(X.slice(start, start + 35), y.slice(start, start + 35));
      return accumulator;
    });
    const group = g.fitMany(X, y, { penalty, offsets: [0, 35, 70] }).coefficients.slice(7);
    expectClose(group, second.solve().coefficients, 1e-12);
    const merged = g.Accumulator.deserialize(first.merge(second).serialize(), { penalty });
    expectClose(merged.solve().coefficients, g.fit(X, y, { penalty }).coefficients, 1e-12);
  });

  test("refuses to choose λ from rows that are read once, before it takes any", async () => {
    const penalty = g.lasso("cv");
    const batches = [{ x: X, y }].values();
    await expect(g.fitStream(batches, { penalty })).rejects.toThrow(/give λ as a number/);
    expect([...batches]).toHaveLength(1);
    expect(() => new g.Accumulator({ penalty })).toThrow(/give λ as a number/);
  });

  test("is NaN for a group or a window that is too small for its folds", () => {
    const penalty = g.lasso("cv");
    const fits = g.fitMany(X, y, { penalty, offsets: [0, 3, 70] });
    expect(fits.failed).toEqual([0]);
    const { coefficients } = g.fit(X.slice(3), y.slice(3), { penalty });
    expectClose(fits.coefficients.slice(7), coefficients, 1e-12);
    // Windows are full from the seventh row, and have a row for each fold from the tenth.
    const { rank } = g.fitRolling(X.slice(0, 11), y.slice(0, 11), { penalty, window: Infinity });
    expect(rank.findIndex((own) => own > 0)).toBe(9);
  });

  test.each([
    [() => g.lasso(-1), /λ of lasso\(\) must be a finite number of at least 0, or "cv", got -1/],
    [() => g.elasticNet(1), /mix must be a number from 0 to 1/],
    [() => g.lasso(1, { folds: 5 }), /folds applies only to lasso\("cv"\)/],
    [() => g.lasso("cv", { folds: 1 }), /folds must be an integer of at least 2/],
    [() => g.lasso("cv", { rule: "best" }), /rule must be one of "min", "1se"/],
    [() => g.fit(X, X, { penalty: g.lasso(1) }), /lasso\(\) takes one output, but y has 6/],
    [() => g.fit(X, y, { penalty: g.lasso("cv", { folds: 71 }) }), /gets none of the 70/],
    [
      () =>
        g.fit(
          X,
          y.map(() => 0),
          { penalty: g.lasso(1), family: g.poisson() },
        ),
      /every y is 0/,
    ],
    [() => g.crossValidate(X, y, { penalty: g.lasso("cv") }), /must divide the rows into folds/],
    [() => g.fit(X, y, { penalty: g.lasso(1), refine: true }), /combined with refine: true/],
    [
      () => g.fit(X, y, { penalty: g.lasso("cv"), rankDeficient: "error" }),
      /combined with rankDeficient "error"/,
    ],
  ])("is refused for bad input %#", (call, message) => {
    expect(call).toThrow(message);
  });
});
