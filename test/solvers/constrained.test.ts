import * as gramfit from "gramfit";
import { Accumulator, bspline, concat, Fit, fit, intervals, lstsq, on, summary } from "gramfit";
import * as lean from "gramfit/lean";
import { fitManyParallel, fitParallel } from "gramfit/parallel";
import { describe, expect, test } from "vitest";
import { expectClose, expectEach } from "../support/expect.js";
import { dot, norm, range } from "../support/numbers.js";
import { Random } from "../support/random.js";

const RUNS = Number(process.env.GRAMFIT_TEST_RUNS ?? 100);
const bounds = { lower: 0 };
const columnOf = (rows, k) => rows.map((row) => row[k]);
const axis = (m, k) => range(m).map((j) => Number(j === k));

/** A bound on the distance of a vector from the cone of some others. Any non-negative weights prove one, wherever they come from. */
function distanceFromCone(vector, generators) {
  if (generators.length === 0) return norm(vector);
  const rows = vector.map((_, i) => columnOf(generators, i));
  const weights = [...lstsq(rows, vector, { bounds }).coefficients].map((own) => Math.max(own, 0));
  return norm(vector.map((own, i) => own - dot(rows[i], weights)));
}

/** Karush, Kuhn and Tucker's conditions: c is feasible, and the gradient is in the cone of the active normals. */
function expectOptimal(F, y, { bounds: { lower, upper }, constraints = [] }, c) {
  const m = c.length;
  const rows = [
    ...range(m).map((k) => ({ terms: axis(m, k), lower: lower[k], upper: upper[k] })),
    ...constraints,
  ];
  const normals = [];
  for (const { terms, equals, lower = equals ?? -Infinity, upper = equals ?? Infinity } of rows) {
    const [value, slack] = [dot(terms, c), 1e-13 * norm(terms) * (1 + norm(c))];
    expect(Math.min(value - lower, upper - value)).toBeGreaterThanOrEqual(-slack);
    if (value - lower <= slack) normals.push(terms);
    if (upper - value <= slack) normals.push(terms.map((own) => -own));
  }
  const residual = F.map((row, i) => dot(row, c) - y[i]);
  const gradient = range(m).map((k) => dot(columnOf(F, k), residual));
  const size = norm(F.flat());
  const tolerance = 1e-12 * size * (size * norm(c) + norm(y));
  expect(distanceFromCone(gradient, normals)).toBeLessThanOrEqual(tolerance);
}

/** Limits around a point of small integers, of which many pass through it, so that vertices are degenerate. */
function limitsFor(random, m, count) {
  const point = range(m).map(() => random.integer(-1, 1));
  const gap = () => [0, 0, 1, Infinity, Infinity][random.integer(0, 4)];
  const constraints = range(count).map(() => {
    const terms = range(m).map(() => random.integer(-2, 2));
    terms[random.integer(0, m - 1)] ||= 1;
    const value = dot(terms, point);
    return { terms, lower: value - gap(), upper: value + gap() };
  });
  const [lower, upper] = [-1, 1].map((sign) => point.map((own) => own + sign * gap()));
  return { bounds: { lower, upper }, constraints };
}

const DESIGNS = {
  tall: (random, m) => random.matrix(30, m),
  "ill-conditioned": (random, m) => random.conditioned(30, m, 1e9),
  wide: (random, m) => random.matrix(Math.ceil(m / 2), m),
  "rank-deficient": (random, m) => {
    const mixing = range(m).map(() => range(3).map(() => random.integer(-1, 1)));
    return random.matrix(20, 3).map((row) => mixing.map((own) => dot(own, row)));
  },
  "small-integer": (random, m) => range(m).map(() => range(m).map(() => random.integer(0, 1))),
};

describe.each(Object.keys(DESIGNS))("on %s designs", (kind) => {
  const problem = (seed) => {
    const random = new Random(seed);
    const m = random.integer(2, 9);
    const F = DESIGNS[kind](random, m);
    const exact = range(m).map(() => random.integer(-1, 1));
    const y = seed % 3 ? random.response(F, 1) : F.map((row) => dot(row, exact));
    return { random, F, y, options: limitsFor(random, m, seed % 2 ? 0 : random.integer(1, 2 * m)) };
  };

  test("the optimality conditions hold, and exactly the coefficients at a bound are active", () => {
    for (const seed of range(RUNS)) {
      const { F, y, options } = problem(seed);
      const { coefficients, standardErrors, active } = lstsq(F, y, options);
      const c = [...coefficients];
      expectOptimal(F, y, options, c);
      const { lower, upper } = options.bounds;
      expect(c.every((own, k) => own >= lower[k] && own <= upper[k])).toBe(true);
      expect(active).toEqual(range(c.length).filter((k) => [lower[k], upper[k]].includes(c[k])));
      expect(active.every((k) => Number.isNaN(standardErrors[k]))).toBe(true);
    }
  });

  test("they hold in any units", () => {
    for (const seed of range(RUNS)) {
      const { random, F, y, options } = problem(seed);
      const units = F[0].map(() => 2 ** random.integer(-200, 200));
      const over = (values) => values.map((own, k) => own / units[k]);
      const times = (values) => Array.from(values, (own, k) => own * units[k]);
      const { coefficients } = lstsq(F.map(times), y, {
        bounds: { lower: over(options.bounds.lower), upper: over(options.bounds.upper) },
        constraints: options.constraints.map((own) => ({ ...own, terms: times(own.terms) })),
      });
      expectOptimal(F, y, options, times(coefficients));
    }
  });

  test("a constraint that contradicts the sum of two others is refused", () => {
    for (const seed of range(RUNS)) {
      const { random, F, y } = problem(seed);
      const [a, b] = random.matrix(2, F[0].length);
      const constraints = [
        { terms: a, lower: 1 },
        { terms: b, lower: 1 },
        { terms: a.map((own, k) => own + b[k]), upper: 1 },
      ];
      expect(() => lstsq(F, y, { constraints })).toThrow(
        "cannot all hold: constraints[0], constraints[1], constraints[2]",
      );
    }
  });
});

test.each([1, 1e-150, 1e150])("a non-negative fit has its exact zero in units of %d", (unit) => {
  const F = [
    [1, 2, 1],
    [2, 1, 0],
    [0, 1, 3],
    [1, 1, 1],
  ].map(([a, b, c]) => [a * unit, b / unit, c]);
  const { coefficients, active } = lstsq(F, [1, 5, 1, 2], { bounds: { lower: -0 } });
  expectEach(coefficients, [131 / 62 / unit, 0, 10 / 62], 1e-14);
  expect(coefficients[1]).toBe(0);
  expect(active).toEqual([1]);
});

describe("the report is that of the fit with the active constraints as equalities", () => {
  const random = new Random(1);
  const x = random.matrix(40, 4).map((row) => row.map((own) => own + 50));
  const y = x.map((row) => 3 + dot(row, [2, -1, 1, 0.5]) + random.normal());
  const constraints = [
    { terms: { x3: 1, x4: -1 }, upper: 0 },
    { terms: { x1: 1 }, upper: 9 },
  ];
  const found = fit(x, y, { bounds, constraints });
  const substitute = ([a, , c, d]) => [a, c + d];
  const reduced = fit(x.map(substitute), y);
  const expand = ([i, a, c], held) => [i, a, held, c, c];

  test.each([
    ["as fitted", found],
    ["as stored", Fit.fromJSON(JSON.stringify(found))],
  ])("%s", (_, model) => {
    expect([model.active, model.activeConstraints]).toEqual([[2], [0]]);
    expectEach(model.coefficients, expand(reduced.coefficients, 0), 1e-11);
    expectEach(model.standardErrors, expand(reduced.standardErrors, NaN), 1e-12);
    for (const key of ["rank", "residualDegreesOfFreedom", "residualSumOfSquares", "rSquared"])
      expectEach(model[key], reduced[key], 1e-12);
    const rows = range(3).map((i) => expand(reduced.covariance().slice(3 * i), NaN));
    expectEach(model.covariance(), expand(rows, Array(5).fill(NaN)), 1e-11);
    expectEach(summary(model).pValues, expand(summary(reduced).pValues, NaN), 1e-9);
    expectEach(summary(model).aic, summary(reduced).aic, 1e-12);
    expect(String(summary(model))).toMatch(/x2 .* held/);
    const fresh = random.matrix(3, 4);
    for (const [key, values] of Object.entries(intervals(reduced, fresh.map(substitute))))
      expectEach(intervals(model, fresh)[key], values, 1e-11);
    const { leverage } = gramfit.diagnose(reduced, x.map(substitute), y);
    expectEach(gramfit.diagnose(model, x, y).leverage, leverage, 1e-11);
  });

  test("anova tests them against the free fit, and has no sequence", () => {
    const { fValues } = gramfit.anova(found, fit(x, y));
    expectEach(fValues, gramfit.anova(reduced, fit(x, y)).fValues, 1e-10);
    expect(() => gramfit.anova(found)).toThrow("under bounds or constraints");
  });
});

test("a sum of decays is found among far more of them than the data can tell apart", () => {
  const random = new Random(6);
  const rates = range(80).map((j) => 10 ** (j / 20 - 2));
  const F = range(200).map((i) => rates.map((rate) => Math.exp((-rate * i) / 20)));
  const y = F.map((row) => row[26] + row[40] + 1e-4 * random.normal());
  const { coefficients, errorEstimate } = lstsq(F, y, { bounds });
  const limits = { lower: rates.map(() => 0), upper: rates.map(() => Infinity) };
  expectOptimal(F, y, { bounds: limits }, [...coefficients]);
  expect(errorEstimate).toBeLessThan(1e-6);
});

test("a bound applies to a raw power of an x far from zero", () => {
  const x = range(30).map((i) => 2000 + i);
  const y = x.map((own, i) => own - (i * i) / 50 + Math.sin(i * i));
  const bounded = fit(x, y, { basis: gramfit.polynomial(2), bounds: { lower: { "x^2": 0 } } });
  expectEach(bounded.coefficients, [...fit(x, y).coefficients, 0], 1e-11);
  const origin = fit(x, y, { bounds: { upper: { "(Intercept)": 0 } } });
  expectEach(origin.predict(x), lstsq(x, y).predict(x), 1e-13);
});

test("a dependent term at no bound is dropped, and rows that break the dependence have no value", () => {
  const x = range(9).map((i) => [i, Math.sin(i), 2 * i]);
  const y = x.map(([a, b]) => a - b);
  const model = fit(x, y, { bounds: { lower: { x2: 0 } } });
  expect([model.aliased, model.active]).toEqual([[3], [2]]);
  expect([...model.predict([x[4], [1, 0, 0]])].map(Number.isNaN)).toEqual([false, true]);
});

test("a dependence that holds only to the rounding of a large offset is still one", () => {
  const random = new Random(7);
  for (let run = 0; run < 20; run++) {
    const x = random.matrix(30, 3).map(([z, a, b]) => [z, 1e6 + a, 1e6 + b, 1e6 + a + (1e6 + b)]);
    const y = x.map(([z, a]) => a - 1e6 - z + random.normal());
    const model = fit(x, y, { bounds: { lower: { x1: 0 } } });
    expect([model.active, model.aliased]).toEqual([[1], [4]]);
    expectClose(
      model.predict(x),
      fit(
        x.map((row) => row.slice(1, 3)),
        y,
      ).predict(x.map((row) => row.slice(1, 3))),
      1e-8,
    );
  }
});

test("the bounds of a nonlinear model still combine with a loss", () => {
  const x = range(20);
  const data = { x, y: x.map((own) => Math.sin(own * own) - own) };
  const options = { bounds: { lower: { b: 0 } }, loss: gramfit.huber() };
  expect(gramfit.fitNonlinear("y ~ a + b * x", data, options).active).toEqual([1]);
});

test.each([1, 1e-7])("many rows with noise %d keep the digits of QR", (noise) => {
  const random = new Random(2);
  const x = random.matrix(7000, 4);
  const y = x.map((row) => dot(row, [1, 2, -noise, 3]) + noise * random.normal());
  const reduced = fit(
    x.map(([a, b, , d]) => [a, b, d]),
    y,
  );
  const model = fit(x, y, { bounds });
  expect(model.active).toEqual([3]);
  expectClose(model.coefficients, [...reduced.coefficients].toSpliced(3, 0, 0), 1e-12);
  // The rounding of y is this share of the residual.
  expectEach(model.residualSumOfSquares, reduced.residualSumOfSquares, 1e-14 / noise);
});

describe("several outputs", () => {
  const random = new Random(3);
  const F = random.matrix(25, 4);
  const Y = random.matrix(25, 30);
  const options = { bounds, constraints: [{ terms: [1, 1, 1, 1], equals: 1 }] };

  test("are each fitted as if alone", () => {
    const all = Fit.fromJSON(JSON.stringify(lstsq(F, Y, options)));
    const each = range(30).map((v) => lstsq(F, columnOf(Y, v), options));
    for (const key of ["coefficients", "standardErrors"])
      expectEach(
        all[key],
        range(4).map((k) => each.map((own) => own[key][k])),
        1e-11,
      );
    expectEach(
      all.rSquared,
      each.map((own) => own.rSquared),
      1e-11,
    );
    expect(all.active).toEqual(range(120).filter((at) => all.coefficients[at] === 0));
    expectClose(
      all.predict([F[0]]),
      each.map((own) => own.predict([F[0]])[0]),
      1e-13,
    );
    expect(all.residualDegreesOfFreedom).toBeNaN();
    for (const call of [() => all.covariance(), () => summary(all), () => intervals(all, F)])
      expect(call).toThrow("active for every output");
  });

  test("under a metric are fitted together", () => {
    const pairs = Y.map((row) => row.slice(0, 2));
    // The metric is LLᵀ, for Lᵀ with rows (1, 2) and (0, 1).
    const metric = [
      [1, 2],
      [2, 5],
    ];
    const whitened = F.flatMap((row) => [
      row.flatMap((f) => [f, 2 * f]),
      row.flatMap((f) => [0, f]),
    ]);
    const expected = lstsq(
      whitened,
      pairs.flatMap(([a, b]) => [a + 2 * b, b]),
      { bounds },
    );
    const model = lstsq(F, pairs, { bounds, metric });
    expectEach(model.coefficients, expected.coefficients, 1e-11);
    expectEach(model.standardErrors, expected.standardErrors, 1e-11);
    expect(model.active).toEqual(expected.active);
  });
});

describe("every call heeds them", () => {
  const random = new Random(4);
  const x = random.matrix(60, 3);
  const y = x.map((row) => dot(row, [1, -1, 2]) + random.normal() / 4);
  const options = {
    bounds: { lower: Float64Array.of(-Infinity, 0, 0, 0) },
    constraints: [{ terms: { x1: 1, x3: 1 }, equals: 1 }],
  };
  const part = (from, to) => new Accumulator(options).add(x.slice(from, to), y.slice(from, to));
  const grouped = { ...options, offsets: [0, 60] };

  test.each(
    Object.entries({
      fitParallel: () => fitParallel(x, y, options),
      fitMany: () => gramfit.fitMany(x, y, grouped),
      fitManyParallel: () => fitManyParallel(x, y, grouped),
      fitStream: () => gramfit.fitStream([{ x, y }], options),
      "fitStream, read again": () => gramfit.fitStream(() => [{ x, y }], options),
      Accumulator: () => Accumulator.deserialize(part(0, 20).serialize()).merge(part(20)).solve(),
      fitRolling: () => {
        const { coefficients, degenerate } = gramfit.fitRolling(x, y, {
          ...options,
          window: Infinity,
        });
        expect(degenerate).toEqual([]);
        return { coefficients: coefficients.slice(-4) };
      },
    }),
  )("%s", async (_, call) => {
    expectEach((await call()).coefficients, fit(x, y, options).coefficients, 1e-11);
  });

  test("crossValidate", () => {
    const folds = range(60).map((i) => i % 3);
    const errors = range(3).map((fold) => {
      const weights = folds.map((own) => Number(own !== fold));
      const fitted = fit(x, y, { ...options, weights }).predict(x);
      return norm(y.map((own, i) => (1 - weights[i]) * (own - fitted[i]))) ** 2 / 20;
    });
    expectEach(gramfit.crossValidate(x, y, { ...options, folds }).foldErrors, errors, 1e-11);
  });
});

describe("a monotone spline", () => {
  const x = range(400).map((i) => i / 399);
  const wavy = x.map((own) => own + Math.sin(20 * own) / 5);
  const leastStep = (values) => Math.min(...values.slice(1).map((own, i) => own - values[i]));

  test.each([[[1, 2, 3]], [[0.5, 1, 1.5, 2, 3]]])(
    "fits a blank of zero beside splines with no data: %j",
    (knots) => {
      const basis = bspline({ degree: 1, knots, monotone: "increasing" });
      const curve = fit([0, 2, 3, 4], [0, 3, 2, 6], { basis });
      expectClose(curve.predict([0, 2, 3, 4]), [0, 2.5, 2.5, 6], 1e-14);
      expect(curve.rank).toBe(3);
      expect(curve.errorEstimate).toBeLessThan(1e-10);
    },
  );

  test.each([{ knots: 8 }, { knots: 8, natural: true }, { knots: 60 }, { knots: 9, degree: 1 }])(
    "only rises or only falls with %o",
    (options) => {
      const rising = fit(x, wavy, { basis: bspline({ ...options, monotone: "increasing" }) });
      expect(leastStep(rising.predict(x))).toBeGreaterThan(-1e-14);
      expect(rising.rSquared).toBeGreaterThan(0.85);
      const basis = bspline({ ...options, monotone: "decreasing" });
      const falling = fit(
        x,
        wavy.map((own) => -own),
        { basis },
      );
      const restored = Fit.fromJSON(JSON.stringify(falling));
      expectClose(
        restored.predict(x),
        rising.predict(x).map((own) => -own),
        1e-12,
      );
    },
  );

  test("is the same after another constant", () => {
    const basis = bspline({ knots: 8, monotone: "increasing" });
    const data = { z: x.map((_, i) => Math.sin(i * i)), x };
    const y = wavy.map((own, i) => Math.abs(own - 0.4) + data.z[i]);
    const [first, second] = [
      concat(on("x", basis), on("z", gramfit.linear())),
      concat(on("z", gramfit.affine()), on("x", basis)),
    ].map((own) => fit(data, y, { basis: own }).predict({ x, z: x.map(() => 0) }));
    expect(leastStep(second)).toBeGreaterThan(-1e-14);
    expectClose(second, first, 1e-12);
  });
});

describe("refuses", () => {
  const x = new Random(5).matrix(10, 3);
  const y = range(10);
  const monotone = bspline({ knots: 1, monotone: "increasing" });

  test.each([
    [
      {
        bounds,
        constraints: [
          { terms: { x2: 1 }, upper: 5 },
          { terms: { x1: 1, x3: 2 }, equals: -1 },
        ],
      },
      'these cannot all hold: the bounds of "x1", the bounds of "x3", constraints[1]',
    ],
    [{ constraints: {} }, "constraints must be a list"],
    [{ constraints: [{ terms: { z: 1 }, equals: 1 }] }, 'no term "z"'],
    [{ constraints: [{ terms: { x1: 1 } }] }, "constraints[0] must have either equals"],
    [{ constraints: [{ terms: { x1: 1 }, lower: NaN }] }, "constraints[0].lower must be a finite"],
    [{ constraints: [{ terms: { x1: 1 }, lower: 2, upper: 1 }] }, "constraints[0] cannot hold"],
    [{ bounds, ridge: 1 }, "bounds cannot be combined with ridge"],
    [{ bounds, loss: gramfit.huber() }, "bounds cannot be combined with loss"],
    [{ bounds, family: gramfit.poisson() }, "bounds cannot be combined with family"],
    [{ bounds, standardErrors: "hc1" }, "bounds cannot be combined with standardErrors"],
    [{ bounds, refine: true }, "bounds cannot be combined with refine"],
    [{ bounds, rankDeficient: "minimum-norm" }, "bounds cannot be combined with rankDeficient"],
    [{ bounds, absorb: y.map((own) => own % 2) }, "absorb cannot be combined with bounds"],
    [{ basis: on(0, monotone), ridge: 1 }, "monotone cannot be combined with ridge"],
    [{ basis: gramfit.tensor(on(0, monotone), on(1, monotone)) }, "a product of bases"],
  ])("case %#", (options, message) => {
    expect(() => fit(x, y, options)).toThrow(message);
  });

  test("them in gramfit/lean", () => {
    for (const options of [{ bounds }, { constraints: [] }, { basis: monotone }])
      expect(() => lean.fit(y, y, options)).toThrow('import from "gramfit"');
  });
});
