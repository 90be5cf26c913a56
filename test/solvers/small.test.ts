import fc from "fast-check";
import * as gramfit from "gramfit";
import { describe, expect, test } from "vitest";
import { DEFINED, mixedRows, polynomial as definePolynomial } from "../support/bases.js";
import { expectClose, expectDigits, expectPromise, expectResidual } from "../support/expect.js";
import { range } from "../support/numbers.js";
import { exactFit } from "../support/oracle.js";
import { Random } from "../support/random.js";

const { custom, diagnose, Fit, fit, fitMany, intervals, lstsq, on, polynomial, summary } = gramfit;
// Waves on a sliver of their period are too nearly dependent for the short way.
const ORDINARY = Object.entries(DEFINED).filter(([name]) => !name.includes("sliver"));
const { numRuns } = fc.readConfigureGlobal();

/** How many times a call reads y. */
function readsOf(call, x, values, options) {
  let reads = 0;
  call(x, { rows: values.length, columns: 1, get: (row) => (reads++, values[row]) }, options);
  return reads / values.length;
}

/** The general solver reads it at least three times for a refined fit. */
const isShort = (...call) => readsOf(...call) < 3;

function expectLastDigits(result, truth) {
  expect(result.refined).toBe(true);
  expectPromise(result, truth);
  if (!(truth.residualNorm > 1e-20 * truth.responseNorm)) return;
  expectResidual(result.residualStandardDeviation, truth);
  const digits = truth.residualNorm > 1e-14 * truth.responseNorm ? 14 : 10;
  expectDigits(
    result.standardErrors,
    truth.standardErrors,
    digits - Math.log10(result.conditionNumber),
  );
}

function problem(seed, n, weighted) {
  const random = new Random(seed);
  const x = mixedRows(random, n);
  const y = x.map(([t, a, , b]) => Math.sin(t / 1e8) + a * b + random.normal());
  const weights = x.map((_, j) => (j === 3 ? 0 : random.uniform(0.1, 9)));
  return { x, y, weights: weighted ? weights : undefined };
}

describe.each(ORDINARY)("%s", (_, { basis, terms }) => {
  test("takes the short way to the last digits", () => {
    fc.assert(
      fc.property(fc.nat(), (seed) => {
        for (const [n, weighted] of [
          [56, false],
          [57, false],
          [56, true],
        ]) {
          const { x, y, weights } = problem(seed, n, weighted);
          expect(isShort(fit, x, y, { basis, weights })).toBe(true);
          expectLastDigits(fit(x, y, { basis, weights }), exactFit(x.map(terms), y, { weights }));
        }
      }),
      { numRuns: Math.ceil(numRuns / 40) },
    );
  });
});

const OTHERS = {
  "plain columns": on([0, 1, 3], gramfit.affine()),
  "no constant": on([1, 3], gramfit.linear()),
  orthogonal: on(1, gramfit.orthogonal(3)),
  "a learned domain": on(1, gramfit.legendre(3)),
  "learned knots": on(3, gramfit.bspline({ knots: 2 })),
  "discovered levels": on(2, gramfit.categorical()),
};

function expectSameAsGeneral(call, x, y, { basis, weights }) {
  expect(isShort(call, x, y, { basis, weights })).toBe(true);
  const short = call(x, y, { basis, weights });
  const long = call(x, y, { basis, weights, method: "qr", refine: true });
  for (const field of ["terms", "predictors", "outputs", "learned", "rank", "observations"])
    expect(short[field]).toEqual(long[field]);
  expect(Object.keys(structuredClone(short))).toEqual(Object.keys(long));
  expectDigits(short.conditionNumber, long.conditionNumber, 2);
  const answers = (result) => [
    result.coefficients,
    [result.rSquared, result.residualSumOfSquares, summary(result).aic],
    result.covariance(),
    result.predict(x),
    intervals(result, x).confidenceUpper,
    diagnose(result, x, y, { weights }).leverage.filter(Number.isFinite),
  ];
  const expected = answers(long);
  for (const result of [short, Fit.fromJSON(JSON.stringify(short))])
    answers(result).forEach((values, k) => expectClose(values, expected[k], 1e-11));
}

test.each([...Object.entries(OTHERS), ...ORDINARY.map(([k, v]) => [k, v.basis])])(
  "%s gives the general solver's fit, also once stored",
  (_, basis) => {
    for (const weighted of [false, true]) {
      const { x, y, weights } = problem(1, 61, weighted);
      expectSameAsGeneral(fit, x, y, { basis, weights });
    }
  },
);

test.each([0, 1, 2])("a constant input in column %i is the intercept", (k) => {
  const random = new Random(k);
  const F = random.matrix(31, 3).map((row) => row.map((value, j) => (j === k ? -3 : 50 + value)));
  expectSameAsGeneral(lstsq, F, random.vector(31), {});
});

test("plain columns have their last digits at any conditioning, offset, noise and weighting", () => {
  const cases = fc.record({
    seed: fc.nat(),
    n: fc.constantFrom(7, 8, 33, 100),
    m: fc.integer({ min: 1, max: 5 }),
    condition: fc.constantFrom(1, 1, 3, 10, 1e3, 1e5, 1e8),
    origin: fc.constantFrom(null, null, 0, 1e3),
    noise: fc.constantFrom(0, 1e-9, 1e-3, 1, 1, 1e6),
    weighting: fc.constantFrom(0, 0, 0, 1, 8),
    unit: fc.constantFrom(1, 1, 2 ** -120, 2 ** 150, 2 ** 400),
  });
  fc.assert(
    fc.property(cases, ({ seed, n, m, condition, origin, noise, weighting, unit }) => {
      const random = new Random(seed);
      const A = m > 1 ? random.conditioned(n, m, condition) : random.matrix(n, 1);
      const F = origin === null ? A : A.map((row) => [...row.map((value) => value + origin), 3]);
      const y = random.response(F, noise).map((value) => value * unit);
      const weights = weighting
        ? y.map(() => 10 ** random.uniform(-weighting, weighting))
        : undefined;
      const truth = exactFit(F, y, { weights });
      fc.pre(truth.inverseNorm < 1e11);
      expectLastDigits(lstsq(F, y, { weights }), truth);
    }),
    { numRuns: 5 * numRuns },
  );
});

test("long runs of repeated values keep the last digits", () => {
  const F = range(3000).map((j) => [1, j < 1000 ? 0.1 : 0.7, (j % 3) / 3]);
  const y = F.map(([, a, b], j) => a + b + (j % 1000 < 500 ? 0.3 : -0.3));
  expect(isShort(lstsq, F, y)).toBe(true);
  expectLastDigits(lstsq(F, y), exactFit(F, y));
});

test("an exact polynomial has exact coefficients and no residual", () => {
  const coefficients = fc.array(fc.integer({ min: -2, max: 2 }), { minLength: 2, maxLength: 5 });
  fc.assert(
    fc.property(coefficients, fc.integer({ min: -20, max: 5 }), (c, origin) => {
      fc.pre(c.some(Boolean));
      const x = range(19).map((j) => origin + j);
      const y = x.map((t) => c.reduceRight((sum, value) => sum * t + value));
      const options = { basis: polynomial(c.length - 1) };
      const result = fit(x, y, options);
      expect([...result.coefficients, result.residualSumOfSquares]).toEqual([...c, 0]);
      expect(isShort(fit, x, y, options)).toBe(true);
    }),
  );
});

test("a polynomial in timestamps has its last digits", () => {
  const random = new Random(1);
  const x = range(50).map((j) => [1.7e12 + 1000 * j]);
  const y = random.vector(50);
  const { basis, terms } = definePolynomial(3);
  expect(isShort(fit, x, y, { basis })).toBe(true);
  expectLastDigits(fit(x, y, { basis }), exactFit(x.map(terms), y));
});

const x = range(9);
const y = [1, 3, 2, 5, 4, 8, 6, 9, 7];

test.each([
  ["a dependent column", x.map((t) => [t, 1.8 * t + 32]), y, {}],
  ["an x that varies only by rounding", x.map((t) => 2 ** 52 + (t % 2)), y, {}],
  ["an extreme scale", x.map((t) => t * 1e200), y, {}],
  ["a rounded bigint", x.map((t) => BigInt(t) * 2n ** 60n + 1n), y, {}],
  ["a huge row that hides the rest", [1e37, ...x.slice(1)], [1e37, ...y.slice(1)], {}],
  ["a named method", x, y, { method: "qr", refine: true }],
  ["a penalty", x, y, { ridge: 1 }],
])("%s is left to the general solver", (_, x, y, options) => {
  expect(isShort(fit, x, y, options)).toBe(false);
});

test("a missing value takes the short way, and is counted", () => {
  const [holed, options] = [[NaN, ...x.slice(1)], { missing: "omit" }];
  expect(isShort(fit, holed, y, options)).toBe(true);
  const { coefficients } = fit(x.slice(1), y.slice(1));
  expect(fit(holed, y, options)).toMatchObject({ coefficients, observations: 8, omitted: 1 });
});

test("the method is Householder's where Cholesky's would lose digits of the errors", () => {
  const close = x.map((t, j) => [t, t + y[j] ** 2 / 1e4]);
  expect([fit(x, y).method, fit(close, y).method]).toEqual(["cholesky", "qr"]);
  expect(isShort(fit, close, y)).toBe(true);
});

test.each([
  ["plain columns", { basis: gramfit.affine() }, (t, j) => [t, y[j % 9] ** 2]],
  ["columns with no constant", { basis: gramfit.linear() }, (t, j) => [t, y[j % 9] ** 2]],
  ["a quadratic", { basis: polynomial(2) }, (t) => [t]],
])("groups of %s take the short way, and equal separate fits", (_, options, row) => {
  const random = new Random(3);
  const offsets = range(301).map((g) => 17 * g + (g % 2));
  const rows = random.vector(5100).map(row);
  const values = random.vector(5100);
  expect(readsOf(fitMany, rows, values, { ...options, offsets })).toBe(1);
  const each = range(300).map((g) =>
    fit(...[rows, values].map((all) => all.slice(offsets[g], offsets[g + 1])), options),
  );
  const [rough, refined] = ["auto", true].map((refine) =>
    fitMany(rows, values, { ...options, offsets, refine }),
  );
  for (const field of ["coefficients", "standardErrors"]) {
    const expected = each.flatMap((result) => [...result[field]]);
    expect([...refined[field]]).toEqual(expected);
    expectClose(rough[field], expected, 1e-13);
  }
});

test("designs that differ in anything are not confused", () => {
  const dates = x.map((t) => new Date(t));
  const calls = [
    () => fit(x, y),
    () => fit(x, y, { missing: "omit" }),
    () => fit(x, { y }),
    () =>
      fit(
        x,
        y.map((value) => [value]),
      ),
    () => fit({ a: x }, y),
    () => fit({ a: dates }, y),
    () => fit({ b: x }, y),
    () => fit(x, y, { basis: polynomial(2) }),
    () => fit(x, y, { basis: on(0, polynomial(2)) }),
    () => fit(x, y, { basis: on(0, polynomial(3)) }),
    () => fit(x, y, { basis: gramfit.chebyshev(2) }),
    () => fit(x, y, { basis: gramfit.chebyshev(2, { domain: [0, 9] }) }),
    () => fit(x, y, { basis: gramfit.bspline({ knots: 3 }) }),
    () => fit(x, y, { basis: gramfit.bspline({ knots: [3] }) }),
    () => fit(x, y, { basis: custom([([t]) => t]) }),
    () => fit(x, y, { basis: custom([([t]) => t * t]) }),
  ];
  const stored = calls.map((call) => JSON.stringify(call()));
  expect(new Set(stored).size).toBe(calls.length);
  expect(calls.toReversed().map((call) => JSON.stringify(call()))).toEqual(stored.toReversed());
});

test("changing a result changes no later one", () => {
  const first = fit({ a: x }, y);
  const before = structuredClone(first);
  for (const field of ["terms", "outputs", "predictors", "coefficients"]) first[field].fill(0);
  expect(structuredClone(fit({ a: x }, y))).toEqual(before);
  expect(Fit.fromJSON(first.toJSON()).coefficients).toEqual(before.coefficients);
});

describe("agrees with the general solver", () => {
  const y = [1, 3, 2, 5, 4, 8, 6, 9, 7];

  test("on which column diagnose finds changed, whatever the columns' scales", () => {
    const t = range(9).map((i) => 1.7e12 + i * 30 * 864e5);
    const z = range(9).map((i) => (i * i) % 7);
    const far = y.map((value) => value + 1e9);
    const changed = { t, z: z.map((value) => 1.001 * value) };
    expect(() => diagnose(fit({ t, z }, far), changed, far)).toThrow('column 2 ("z")');
  });

  test("on the rank at a tolerance of zero", () => {
    const x = range(9).map((i) => 2 ** 52 + (i % 2));
    const general = fit(x, y, { rankTolerance: 0, method: "qr", refine: true });
    expect(fit(x, y, { rankTolerance: 0 }).aliased).toEqual(general.aliased);
  });
});

test("plain columns take the short way somewhat beyond 10,000 entries", () => {
  const random = new Random(5);
  const x = range(2400).map(() => range(9).map((k) => 10 ** k * (3 + random.normal())));
  const y = x.map((row) => row[0] + row[8] / 1e8 + random.normal());
  expect(isShort(fit, x, y)).toBe(true);
  expectLastDigits(
    fit(x, y),
    exactFit(
      x.map((row) => [1, ...row]),
      y,
    ),
  );
});
