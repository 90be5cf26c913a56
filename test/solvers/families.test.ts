import {
  binomial,
  bspline,
  categorical,
  fit,
  fitMany,
  gamma,
  NumericalError,
  orthogonal,
  poisson,
} from "gramfit";
import { fitManyParallel, fitParallel } from "gramfit/parallel";
import { describe, expect, test } from "vitest";
import { expectClose, expectEach } from "../support/expect.js";
import { dot, range } from "../support/numbers.js";
import { Random } from "../support/random.js";

/** Φ by its series, which is slow but plainly right. */
function pnorm(x) {
  let sum = 0;
  for (let term = x, k = 1; sum + term !== sum; term *= (x * x) / (k += 2)) sum += term;
  return 0.5 + (sum * Math.exp((-x * x) / 2)) / Math.sqrt(2 * Math.PI);
}

const bernoulli = {
  variance: (mu) => mu * (1 - mu),
  draw: (mu, random) => Number(random.uniform() < mu),
};
const positive = {
  variance: (mu) => mu * mu,
  draw: (mu, random) => (-mu * Math.log(random.uniform() * random.uniform())) / 2,
};
const exponential = { mean: Math.exp, slope: Math.exp };

function count(mu, random) {
  let k = 0;
  for (let product = random.uniform(); product > Math.exp(-mu); product *= random.uniform()) k++;
  return k;
}

const MODELS = {
  logit: {
    family: binomial(),
    mean: (e) => 1 / (1 + Math.exp(-e)),
    slope: (e) => 1 / (2 + 2 * Math.cosh(e)),
    ...bernoulli,
  },
  probit: {
    family: binomial({ link: "probit" }),
    mean: pnorm,
    slope: (e) => Math.exp((-e * e) / 2) / Math.sqrt(2 * Math.PI),
    ...bernoulli,
  },
  cloglog: {
    family: binomial({ link: "cloglog" }),
    mean: (e) => -Math.expm1(-Math.exp(e)),
    slope: (e) => Math.exp(e - Math.exp(e)),
    ...bernoulli,
  },
  poisson: { family: poisson(), ...exponential, variance: (mu) => mu, draw: count },
  "gamma, log": { family: gamma(), ...exponential, ...positive },
  "gamma, inverse": {
    family: gamma({ link: "inverse" }),
    mean: (e) => 1 / e,
    slope: (e) => -1 / (e * e),
    ...positive,
    level: 3,
  },
};

function simulate({ mean, draw, level = 0 }, n, seed = n) {
  const random = new Random(seed);
  const [a, b, o] = [1, 1, 0.3].map((size) => range(n).map(() => size * random.uniform(-1, 1)));
  const y = a.map((_, i) => draw(mean(level + 0.8 * a[i] - 0.5 * b[i] + o[i]), random));
  const w = a.map(() => random.integer(1, 3));
  return { a, b, o, y, w, g: a.map(() => random.integer(1, 12)) };
}

/** The linear fit on the working rows at some linear predictors. At the maximum it is the fit itself. */
function working({ mean, slope, variance }, eta, { y, w, o }, x, options = {}) {
  const z = eta.map((e, i) => e - (o?.[i] ?? 0) + (y[i] - mean(e)) / slope(e));
  const weights = eta.map((e, i) => ((w?.[i] ?? 1) * slope(e) ** 2) / variance(mean(e)));
  return fit(x, z, { weights, ...options });
}

const FORMULA = "y ~ a + b + offset(o)";
const predictors = ({ coefficients }, { a, b, o }) =>
  a.map((_, i) => dot(coefficients, [1, a[i], b[i]]) + o[i]);

describe.each(Object.entries(MODELS))("%s", (name, model) => {
  const { family } = model;
  const dispersed = name.startsWith("gamma");

  test.each([60, 3000, 40_000])(
    "on %i rows solves the score equations, with Fisher's errors",
    (n) => {
      const data = simulate(model, n);
      const found = fit(FORMULA, data, { family, weights: "w" });
      const standardErrors = dispersed ? "classical" : "known";
      const line = working(
        model,
        predictors(found, data),
        data,
        { a: data.a, b: data.b },
        { standardErrors },
      );
      found.coefficients.forEach((own, k) => {
        const size = Math.max(Math.abs(own), line.standardErrors[k]);
        expect(Math.abs(own - line.coefficients[k]) / size).toBeLessThan(1e-10);
      });
      expectEach(found.standardErrors, line.standardErrors, 1e-7);
      expect(found.errorEstimate).toBeLessThan(1e-9);
      expect([found.rSquared, found.residualSumOfSquares]).toEqual([NaN, NaN]);
    },
  );

  test.each(["", " + offset(o)"])("has the null deviance of y ~ 1%s", (offset) => {
    const data = simulate(model, 200);
    const [full, level] = ["a + b", "1"].map((terms) =>
      fit(`y ~ ${terms}${offset}`, data, { family, weights: "w" }),
    );
    expectEach(full.nullDeviance, level.deviance, 1e-11);
    expect(full.deviance).toBeLessThan(level.deviance);
  });

  test.each([-30, 2, 800])("keeps its null deviance if the offsets move by %d", (shift) => {
    const data = simulate(model, 200);
    const moved = { ...data, o: data.o.map((own) => own + shift) };
    const [found, level] = [
      fit(FORMULA, moved, { family }),
      fit("y ~ offset(o)", data, { family }),
    ];
    expectEach(found.nullDeviance, level.deviance, 1e-11);
  });

  test.each(["hc1", "hc3", { cluster: "g" }, { lags: 2 }])(
    "has the sandwich %j of its working rows",
    (standardErrors) => {
      const data = simulate(model, 300);
      const found = fit(FORMULA, data, { family, weights: "w", standardErrors });
      const own = standardErrors.cluster ? { cluster: data.g } : standardErrors;
      const line = working(
        model,
        predictors(found, data),
        data,
        { a: data.a, b: data.b },
        { standardErrors: own },
      );
      expectEach(found.standardErrors, line.standardErrors, 1e-7);
    },
  );

  test("does not depend on the units or the origin of x", () => {
    const data = simulate(model, 100);
    const a = data.a.map((v) => Math.round(v * 1024));
    const plain = fit("y ~ a + b", { ...data, a }, { family });
    const moved = { ...data, a: a.map((v) => v + 1.7e12), b: data.b.map((v) => v * 1e-150) };
    const [, slope, other] = fit("y ~ a + b", moved, { family }).coefficients;
    expectEach([slope, other * 1e-150], plain.coefficients.slice(1), 1e-10);
  });
});

describe("structure", () => {
  const model = MODELS.logit;
  const { family } = model;

  test.each([
    ["a spline", 4000, ({ a }) => a, bspline({ knots: 40 })],
    [
      "a factor",
      30_000,
      ({ g, b }) => g.map((own, i) => 8 * own + Math.floor(4 * b[i])),
      categorical(),
    ],
  ])("%s is fitted sparsely", (_, n, columnOf, basis) => {
    const data = simulate(model, n);
    const x = columnOf(data);
    const found = fit(x, data.y, { basis, family });
    const own =
      found.learned.length > 0
        ? bspline(found.learned.map(({ knots, domain }) => ({ knots, domain }))[0])
        : basis;
    const eta = [...found.predict(x, { type: "link" })];
    const line = working(model, eta, { y: data.y }, x, { basis: own, standardErrors: "known" });
    expect(found.toJSON().model.storage).toBe("sparse");
    expectClose(found.coefficients, line.coefficients, 1e-10);
    expectEach(found.standardErrors, line.standardErrors, 1e-7);
  });

  test("orthogonal polynomials are those of the caller's weights", () => {
    const { a, y } = simulate(model, 200);
    const basis = orthogonal(2);
    const found = fit(a, y, { basis, family });
    expectEach(
      fit(a, found.predict(a, { type: "link" }), { basis }).coefficients,
      found.coefficients,
      1e-10,
    );
  });

  test("a dependent term is dropped, and missing rows are left out", () => {
    const data = simulate(model, 200);
    const plain = fit(FORMULA, data, { family });
    const longer = Object.fromEntries(
      Object.entries(data).map(([key, own]) => [key, [...own, key === "o" ? NaN : 1]]),
    );
    const found = fit("y ~ a + b + I(a - b) + offset(o)", longer, { family, missing: "omit" });
    expect([found.aliased, found.omitted]).toEqual([[3], 1]);
    expectEach(found.coefficients, [...plain.coefficients, 0], 1e-11);
  });

  test("trials are the same as their rows one by one", () => {
    const [x, trials, successes] = [
      [1, 2, 3],
      [4, 5, 6],
      [1, 3, 5],
    ];
    const grouped = fit(
      x,
      successes.map((k, i) => k / trials[i]),
      { family, weights: trials },
    );
    const each = trials.flatMap((n, i) => range(n).map((j) => [x[i], Number(j < successes[i])]));
    const single = fit(
      each.map(([v]) => v),
      each.map(([, v]) => v),
      { family },
    );
    expectEach(grouped.coefficients, single.coefficients, 1e-12);
    expectEach(grouped.standardErrors, single.standardErrors, 1e-9);
    expectEach(grouped.logLikelihood - single.logLikelihood, Math.log(4 * 10 * 6), 1e-12);
  });

  test("workers and groups give the same fits", async () => {
    const data = simulate(MODELS.poisson, 150_000);
    const options = { family: poisson(), weights: "w" };
    const clustered = { ...options, standardErrors: { cluster: "g" } };
    const [here, there] = [
      fit(FORMULA, data, clustered),
      await fitParallel(FORMULA, data, clustered),
    ];
    for (const field of [
      "coefficients",
      "standardErrors",
      "deviance",
      "nullDeviance",
      "logLikelihood",
    ])
      expectEach(there[field], here[field], 1e-9);
    data.y[149_000] = -1;
    await expect(fitParallel(FORMULA, data, options)).rejects.toThrow(
      "data.y[149000] must be at least 0",
    );

    const few = simulate(MODELS.poisson, 600);
    const alone = fit(FORMULA, few, {
      ...options,
      weights: few.w.map((w, i) => w * (few.g[i] === 2)),
    });
    for (const fitter of [fitMany, fitManyParallel]) {
      const fits = await fitter(FORMULA, few, { ...options, by: "g" });
      expectEach(fits.coefficients.slice(3, 6), alone.coefficients, 1e-10);
    }
  });
});

describe("separation", () => {
  const x = range(10).map((i) => i + 1);
  const mixed = [0, 1, 0, 1, 1, 0, 1, 1, 1, 1];

  describe.each(["logit", "probit", "cloglog"])("under the %s link", (link) => {
    test.each([
      ["complete", "y ~ x", { x, y: x.map((v) => Number(v > 5)) }, '"x" fits 10 rows'],
      ["with a tie", "y ~ x", { x: [1, 2, 3, 3, 4, 5], y: [0, 0, 0, 1, 1, 1] }, '"x" fits 4 rows'],
      ["of a level", "y ~ x + g", { x, y: mixed, g: [..."aaaabbbccc"] }, '"g=c" fits 3 rows'],
      [
        "of the reference",
        "y ~ x + g",
        { x, y: mixed, g: [..."ccccbbbaaa"] },
        '"g=b", "g=c" together',
      ],
      ["of every row", "y ~ 1", { y: [1, 1, 1] }, '"(Intercept)" fits 3 rows'],
    ])("%s names its terms", (_, formula, data, message) => {
      const fitting = () => fit(formula, data, { family: binomial({ link }) });
      expect(fitting).toThrow(NumericalError);
      expect(fitting).toThrow(`separation: ${message}`);
    });
  });

  test.each([500, 60_000])("of one rare level among %i rows is found, for counts too", (n) => {
    for (const [name, outcome] of [
      ["logit", 1],
      ["poisson", 0],
    ]) {
      const data = simulate(MODELS[name], n);
      const g = data.a.map((_, i) => `L${i % (n > 1000 ? 60 : 5)}`);
      for (const i of [77, 201]) [g[i], data.y[i]] = ["rare", outcome];
      expect(() => fit("y ~ a + g", { ...data, g }, { family: MODELS[name].family })).toThrow(
        'separation: "g=rare" fits 2 rows',
      );
    }
  });

  test.each([200, 1e6, 1e12])("is not claimed for a far x of %d", (far) => {
    const { coefficients } = fit([1, 2, 3, 4, 5, 6, far], [0, 0, 1, 0, 1, 1, 1], {
      family: binomial(),
    });
    expectEach(coefficients, [-4.249097, 1.214028], 5e-7);
  });

  test("is not claimed where the outcomes overlap by 2e-8 of the range of x", () => {
    const near = [0.089, 0.095, 0.276, 0.429, 1.763, 3.346, 6.011, 11.594, 11.742];
    const y = near.map((own) => Number(own !== 0.095));
    const [all, some] = [
      fit([...near, 246_384], [...y, 1], { family: binomial() }),
      fit(near, y, { family: binomial() }),
    ];
    expectEach(all.coefficients, some.coefficients, 1e-9);
  });

  test("is found where a B-spline is next to nothing on some of its rows", () => {
    const x = [
      -9999, -1.42, -1.28, -1.27, -0.76, -0.34, -0.02, 0.05, 0.36, 0.47, 0.49, 0.59, 1.7, 1.75,
      1.81,
    ];
    const y = [0, 0, 0, 0, 0, 0, 0, 1, 5, 1, 5, 4, 719, 514, 633];
    expect(() => fit("y ~ bs(x, df = 5)", { x, y }, { family: poisson() })).toThrow("separation");
  });

  test("is found for one row in many, where large terms cancel on the others", () => {
    const random = new Random(15);
    const u = range(50_000).map((i) => (i * 7919) % 10_007);
    const v = u.map((own, i) => 3 * own + Number(i === 77));
    const y = u.map((_, i) => Number(i !== 77 && random.normal() > 0));
    const data = { a: random.vector(u.length), u, v, y };
    expect(() => fit("y ~ a + u + v", data, { family: binomial() })).toThrow(
      '"u", "v" together fit 1 row exactly',
    );
  });

  test("is not claimed where one row opposes a B-spline that is only 8e-10 there", () => {
    const x = [12, 12, 14, 16, 17, 26, 29, 38, 41, 49, 50, 54, 89, 188, 757];
    const y = [1, 0, 0, 1, 0, 0, 1, 1, 1, 0, 0, 1, 1, 1, 1];
    const under = (own) => fit("y ~ bs(x, df = 5)", { x, y: own }, { family: binomial() });
    expect(under(y).rank).toBe(6);
    expect(() => under(y.with(10, 1))).toThrow("separation");
  });

  test.each([1e-12, 1e-6, 1, 1e6, 1e12])("is found and named for a term in units of %d", (unit) => {
    const b = [2, 2, 1, 2, 3, 2, 1, 3, 2, 2, 2, 2];
    const y = [0, 1, 1, 1, 0, 0, 1, 1, 1, 0, 0, 1];
    for (const origin of [0, 5]) {
      const a = [-2, 0, 0, 2, -2, -2, 2, 0, 1, -1, 0, 2].map((own) => (own + origin) * unit);
      expect(() => fit({ a, b }, y, { family: binomial() })).toThrow(/separation: "a" fits 8 rows/);
    }
  });

  test.each([
    ["cloglog", 61],
    ["cloglog", 97],
    ["cloglog", 282],
    ["cloglog", 749],
    ["cloglog", 1239],
    ["probit", 1239],
    ["logit", 1469],
  ])("is found under %s among columns that span many decades, seed %i", (link, seed) => {
    const random = new Random(seed);
    const spread = () => Math.exp(4 * random.normal());
    // Either the sum of the columns parts all the rows, or the last is positive on some ones and zero elsewhere.
    const whole = seed % 2 === 0;
    const X = range([15, 50, 300][seed % 3]).map((i) =>
      whole ? [spread(), -spread(), spread()] : [...random.vector(2), i % 4 ? 0 : spread()],
    );
    const y = X.map(([a, b, c]) => Number(whole ? a + b + c > 1 : c > 0 || a > random.normal()));
    const shifted = X.map((row) => row.map((own) => own + 1000));
    expect(() => fit(shifted, y, { family: binomial({ link }) })).toThrow("separation");
  });

  test("is claimed exactly when a threshold parts the outcomes", () => {
    const random = new Random(8);
    for (let trial = 0; trial < 300; trial++) {
      const own = range(random.integer(3, 12)).map(() => Math.round(4 * random.normal() ** 3) / 4);
      const y = own.map((v) => Number(v + random.normal() > 0));
      const [zeros, ones] = [0, 1].map((outcome) => own.filter((_, i) => y[i] === outcome));
      if (new Set(own).size < 2) continue;
      const parted =
        Math.max(...zeros) <= Math.min(...ones) || Math.max(...ones) <= Math.min(...zeros);
      const family = Object.values(MODELS)[trial % 3].family;
      if (parted) expect(() => fit(own, y, { family })).toThrow("separation");
      else expect(fit(own, y, { family }).errorEstimate).toBeLessThan(1e-9);
    }
  });
});

test("a row far on the wrong side keeps its pull", () => {
  const { a, y } = simulate(MODELS.logit, 20_000);
  [a[0], y[0]] = [-300, 1];
  const [intercept, slope] = fit(a, y, { family: binomial(), method: "qr" }).coefficients;
  const residuals = y.map((own, i) => own - MODELS.logit.mean(intercept + slope * a[i]));
  expect(slope * a[0]).toBeLessThan(-100);
  expect(Math.abs(dot(residuals, a))).toBeLessThan(1e-8);
});

test.each([
  ["logit", 100, 1],
  ["probit", 12, 1],
  ["cloglog", 5, 1],
  ["poisson", -100, 0],
])("%s is not moved by far rows whose weights underflow", (name, nearest, outcome) => {
  const { family } = MODELS[name];
  const { a, y } = simulate(MODELS[name], 300);
  const { coefficients } = fit(a, y, { family });
  const far = range(200).map((i) => (nearest * 1.02 ** i) / coefficients[1]);
  const found = fit([...a, ...far], [...y, ...far.map(() => outcome)], { family });
  expectEach(found.coefficients, coefficients, 1e-9);
});

test.each(["poisson", "cloglog"])(
  "%s recovers from a start that misses a row by hundreds",
  (name) => {
    const model = MODELS[name];
    const { a, y } = simulate(model, 30_000);
    [a[29_943], y[29_943]] = [720, 0];
    const found = fit(a, y, { family: model.family });
    const eta = a.map((own) => dot(found.coefficients, [1, own]));
    expect(found.iterations).toBeLessThan(25);
    expectEach(found.coefficients, working(model, eta, { y }, a).coefficients, 1e-8);
  },
);

test.each([1e-100, 1e100])("y may be of size %d", (unit) => {
  const { a, y } = simulate(MODELS["gamma, inverse"], 50);
  for (const family of [gamma(), poisson(), gamma({ link: "inverse" })]) {
    const [plain, found] = [y, y.map((v) => v * unit)].map((own) => fit(a, own, { family }));
    const slope = found.coefficients[1] * (family === gamma({ link: "inverse" }) ? unit : 1);
    expectEach(slope, plain.coefficients[1], 1e-10);
  }
});

test.each([
  [{ family: binomial() }, [0, 1, 2], "y[2] must be from 0 to 1"],
  [{ family: poisson() }, [0, -1, 2], "y[1] must be at least 0"],
  [{ family: gamma() }, [0, 1, 2], "y[0] must be positive"],
  [{ family: "binomial" }, [0, 1, 0], "family must be one such as binomial()"],
  [{ loss: poisson() }, [0, 1, 0], "loss must be one such as huber()"],
  [
    { family: binomial() },
    [
      [0, 1],
      [1, 1],
      [2, 0],
    ],
    "with the trials as weights",
  ],
])("bad input %# is refused", (options, y, message) => {
  expect(() => fit([1, 2, 3], y, options)).toThrow(message);
});
