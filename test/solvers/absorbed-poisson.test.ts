import { binomial, Fit, fit, gamma, huber, NumericalError, poisson } from "gramfit";
import { describe, expect, test } from "vitest";
import { LINKS, panel } from "../support/absorbed.js";
import { expectClose, expectEach } from "../support/expect.js";
import { range } from "../support/numbers.js";
import { Random } from "../support/random.js";

const family = poisson();
const TOLERANCE = 1e-9;

/** A panel of counts about so large, with an exposure, weights, and one more factor. */
function counts(seed, link = "mixed", scale = 8, shape = { rows: 240, a: 12, b: 6 }) {
  const random = new Random(seed);
  const { x } = panel(random, link, shape);
  const draw = (f) => x.a.map(() => f());
  const size = draw(() => random.uniform(1, 4));
  const mean = (i) => scale * size[i] * Math.exp(0.3 * x.u[i] + Math.cos(x.a[i]) - x.b[i] / 4);
  // The first row may be a bridge, which a zero would not hold.
  const y = size.map((_, i) => Math.floor(-mean(i) * Math.log(random.uniform())) + Number(i === 0));
  return {
    ...x,
    size,
    y,
    c: draw(() => random.integer(0, 3)),
    w: draw(() => random.uniform(0.2, 5)),
  };
}

const where = (data, keep) =>
  Object.fromEntries(
    Object.entries(data).map(([name, column]) => [name, column.filter((_, i) => keep(i))]),
  );

/** Fits the model, and compares it with that of some rows with the factors written out. */
function expectAsWrittenOut(terms, factors, data, options = {}, rows = data) {
  const own = fit(`y ~ ${terms} | ${factors.join(" + ")}`, data, { family, ...options });
  const written = factors.map((name) => `factor(${name})`).join(" + ");
  const whole = fit(`y ~ ${written} + ${terms}`, rows, { family, ...options });
  const last = (values) => values.slice(values.length - own.terms.length);
  const [coefficients, errors] = [last(whole.coefficients), last(whole.standardErrors)];
  coefficients.forEach((value, k) =>
    expect(Math.abs(own.coefficients[k] - value)).toBeLessThanOrEqual(
      TOLERANCE * Math.max(Math.abs(value), errors[k] || 0),
    ),
  );
  expectEach(own.standardErrors, errors, TOLERANCE);
  for (const key of ["deviance", "nullDeviance", "logLikelihood"])
    expectEach([own[key]], [whole[key]], TOLERANCE);
  for (const key of [
    "observations",
    "omitted",
    "residualDegreesOfFreedom",
    "effectiveDegreesOfFreedom",
  ])
    expect(own[key], key).toBe(whole[key]);
  return { own, whole };
}

/** The first factor's effects hold the intercept, and the second's start at zero. */
function expectEffects({ own, whole }) {
  const [a, b] = [own.effects.a, own.effects.b].map(({ values }) =>
    [...values].filter(Number.isFinite),
  );
  expect(b[0]).toBe(0);
  const contrasts = [a[0], ...a.slice(1).map((value) => value - a[0]), ...b.slice(1)];
  expectClose(contrasts, whole.coefficients.slice(0, contrasts.length), TOLERANCE);
}

describe("a Poisson fit with absorbed effects is that with the factors written out", () => {
  test.each(Object.keys(LINKS))("for levels that are linked as %s", (link) => {
    const fits = expectAsWrittenOut("u + v + offset(log(size))", ["a", "b"], counts(1, link), {
      weights: "w",
    });
    expect(fits.own.separated).toBe(0);
    if (link !== "apart") expectEffects(fits);
  });

  test.each([
    ["u + v", ["a"]],
    ["u + v", ["b", "a", "c"]],
    ["1 + offset(log(size))", ["a", "b"]],
    ["poly(u, 3) + v * factor(c)", ["a", "b"]],
    ["u + I(a / 3 + b) + v + I(u - v + a)", ["a", "b"]],
  ])("for %s beside %j", (terms, factors) => {
    expectAsWrittenOut(terms, factors, counts(2));
  });

  test.each([undefined, "hc1", { cluster: "c" }])(
    "for age, period and cohort, with standardErrors %j",
    (standardErrors) => {
      const data = counts(2, "mixed", 80, { rows: 400, a: 6, b: 5 });
      data.cohort = data.a.map((level, i) => level - data.b[i]);
      expectAsWrittenOut("u + v", ["a", "b", "cohort"], data, { standardErrors });
    },
  );

  test.each([1e-9, 1e9])("for a y that is multiplied by %d", (unit) => {
    const data = counts(3);
    data.y = data.y.map((value) => value * unit);
    expectEffects(expectAsWrittenOut("u + v", ["a", "b"], data));
  });

  test("for means that span ten orders of magnitude", () => {
    const data = counts(4);
    data.y = data.y.map((value, i) => value * 100 ** data.b[i]);
    expectEffects(expectAsWrittenOut("u + v", ["a", "b"], data));
  });

  test("for a bridge with a faint weight", () => {
    const data = counts(12, "bridge");
    data.w[0] = 1e-8;
    const { own, whole } = expectAsWrittenOut("u + v + I(b %% 2)", ["a", "b"], data, {
      weights: "w",
    });
    expect(own.aliased).toEqual([2]);
    expect(whole.aliased.length).toBe(1);
  });

  test.each(["hc0", "hc1", "known", { lags: 3 }])("with standardErrors %j", (standardErrors) => {
    expectAsWrittenOut("u + v + offset(log(size))", ["a", "b"], counts(5), {
      weights: "w",
      standardErrors,
    });
  });

  test("with missing values and weights of zero", () => {
    const data = counts(6);
    [data.u[3], data.size[10], data.a[20], data.y[30], data.w[40]] = [NaN, NaN, null, NaN, 0];
    const options = { weights: "w", missing: "omit" };
    const fits = expectAsWrittenOut("u + v + offset(log(size))", ["a", "b"], data, options);
    expect(fits.own.omitted).toBe(4);
    expectEffects(fits);
  });

  test("through the option absorb", () => {
    const { u, v, a, b, y } = counts(7);
    const { own } = expectAsWrittenOut("u + v", ["a", "b"], { u, v, a, b, y });
    expectEach(
      fit({ u, v }, y, { family, absorb: { a, b } }).coefficients,
      own.coefficients,
      1e-12,
    );
  });
});

test("has no score at any term or level, for more levels than a bucket holds", () => {
  const data = counts(8, "mixed", 20, { rows: 40_000, a: 9000, b: 5 });
  const { coefficients, effects } = fit("y ~ u + offset(log(size)) | a + b", data, { family });
  const [a, b] = [effects.a, effects.b].map(
    ({ levels, values }) => new Map(levels.map((level, k) => [level, values[k]])),
  );
  const means = data.u.map(
    (u, i) => data.size[i] * Math.exp(coefficients[0] * u + a.get(data.a[i]) + b.get(data.b[i])),
  );
  const sums = (values, by) =>
    values.reduce((all, value, i) => ((all[by[i]] += value), all), new Float64Array(9000));
  for (const by of [data.a, data.b]) expectEach(sums(means, by), sums(data.y, by), TOLERANCE);
  const moment = (values) => [values.reduce((sum, value, i) => sum + value * data.u[i], 0)];
  expectEach(moment(means), moment(data.y), 1e-12);
});

// From fixest's fepois, restarted at its own solution, with vcov_fix = FALSE. Level 4 has only zeros, and level 12 one row.
test.each([
  ["a", [0.1687465166382, 0.1026160510909]],
  ["g", [0.1953060793148, 0.1123105274064]],
  [
    ["a", "g"],
    [0.2149471303319, 0.03477546129863],
  ],
])("errors clustered by %j are those of fixest", (cluster, errors) => {
  const data = range(120).map((i) => {
    const a = i === 7 ? 12 : i % 12;
    const y = a === 4 ? 0 : (i ** 3 + 2 * i) % 11;
    const b = (i * i + Math.floor(i / 12)) % 7;
    return {
      a,
      b,
      y,
      g: i % 5,
      u: Math.sin(i),
      v: Math.cos(3 * i),
      size: 1 + (i % 4),
      w: 1 + (i % 3),
    };
  });
  const model = fit("y ~ u + v + offset(log(size)) | a + b", data, {
    family,
    weights: "w",
    standardErrors: { cluster },
  });
  expectEach(model.coefficients, [0.02413869936306, 0.1380011182156], TOLERANCE);
  expectEach(model.standardErrors, errors, TOLERANCE);
});

describe("zeros that the effects alone fit exactly", () => {
  test("are left out where they make up a level, whose effect is minus infinity", () => {
    const data = counts(9);
    const empty = (i) => data.a[i] === 3 || data.b[i] === 0;
    data.y = data.y.map((value, i) => (empty(i) ? 0 : value));
    const rest = where(data, (i) => !empty(i));
    const fits = expectAsWrittenOut(
      "u + v",
      ["a", "b"],
      data,
      { standardErrors: { lags: 2 } },
      rest,
    );
    const { own } = fits;
    expectEffects(fits);
    expect(own.separated).toBe(data.y.length - rest.y.length);
    expect([own.effects.a.values[3], own.effects.b.values[0]]).toEqual([-Infinity, -Infinity]);
    const restored = Fit.fromJSON(JSON.parse(JSON.stringify(own)));
    expect([restored.effects, restored.separated]).toEqual([own.effects, own.separated]);
  });

  /** Two halves, and for each pair of levels a zero that links them. */
  function halves(...links) {
    const data = counts(10, "apart");
    links.forEach(([a, b], k) => ([data.a[k], data.b[k], data.y[k]] = [a, b, 0]));
    return data;
  }

  test("are left out where they link two parts in one direction", () => {
    const data = halves([0, 1], [2, 3]);
    const { own } = expectAsWrittenOut(
      "u + v",
      ["a", "b"],
      data,
      {},
      where(data, (i) => i > 1),
    );
    expect(own.separated).toBe(2);
  });

  test("are only the links that lie on no cycle of parts", () => {
    // Each level of b is a part. Zeros lead from 0 to 1, 2 and back, and from 2 to 3 and 4.
    const data = counts(13);
    data.a = data.a.map((level, i) => 2 * data.b[i] + (level % 2));
    [
      [0, 1],
      [1, 2],
      [2, 0],
      [2, 3],
      [3, 4],
    ].forEach(([from, to], k) => ([data.a[k], data.b[k], data.y[k]] = [2 * from, to, 0]));
    const rest = where(data, (i) => i !== 3 && i !== 4);
    expect(expectAsWrittenOut("u + v", ["a", "b"], data, {}, rest).own.separated).toBe(2);
  });

  test("do not include those that link two parts in both directions", () => {
    const fits = expectAsWrittenOut("u + v", ["a", "b"], halves([0, 1], [3, 2]));
    expect(fits.own.separated).toBe(0);
    expectEffects(fits);
  });
});

describe("it refuses", () => {
  const data = counts(11);
  const flagged = (i) => i % 17 === 0;
  const y = data.y.map((value, i) => (flagged(i) ? 0 : value));

  test.each([
    ["a term", (i) => Number(flagged(i)), /separation.*: "s" fits 15 rows/],
    [
      "a term and the effects",
      (i) => flagged(i) + data.a[i] - 2 * data.b[i],
      /separation.*: "s" fits 15 rows/,
    ],
    [
      "two terms and the effects",
      (i) => flagged(i) + data.a[i] + data.v[i],
      /separation.*: "v", "s" together/,
    ],
  ])("separation by %s", (_, column, message) => {
    const call = () =>
      fit("y ~ u + v + s | a + b", { ...data, y, s: range(y.length).map(column) }, { family });
    expect(call).toThrow(NumericalError);
    expect(call).toThrow(message);
  });

  test("counts that are all zero", () => {
    expect(() => fit("y ~ u | a", { ...data, y: y.map(() => 0) }, { family })).toThrow(
      /separation: every count is 0/,
    );
  });

  test("a negative count, by its row", () => {
    expect(() => fit("y ~ u | a", { ...data, y: y.with(33, -1) }, { family })).toThrow(
      /\[33\] must be at least 0/,
    );
  });

  test.each([
    [{ family: binomial() }, "family binomial()"],
    [{ family: gamma() }, "family gamma()"],
    [{ loss: huber() }, "loss huber()"],
    [{ family, standardErrors: "hc3" }, 'standardErrors "hc3"'],
  ])("what it does not take, by name: %#", (options, name) => {
    expect(() => fit("y ~ u | a", data, options)).toThrow(`absorb cannot be combined with ${name}`);
  });
});
