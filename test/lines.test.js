// The short way to a straight line, and fitMany.

import fc from "fast-check";
import { diagnose, fit, fitMany, intervals, polynomial, summary } from "gramfit";
import { describe, expect, test } from "vitest";
import { expectClose, expectDigits, expectPromise, expectResidual } from "./support/expect.js";
import { FORMS, problemOf, subset } from "./support/forms.js";
import { range, worst } from "./support/numbers.js";
import { exactFit, promisedErrors } from "./support/oracle.js";
import { Random } from "./support/random.js";

const lines = fc
  .record({
    seed: fc.nat(),
    n: fc.integer({ min: 3, max: 40 }),
    origin: fc.constantFrom(0, 50, -1e6, 1.7e12),
    slope: fc.constantFrom(0, 1e-9, 2, 0.1),
    intercept: fc.constantFrom(0, 1, 1e9),
    noise: fc.constantFrom(0, 1e-12, 1e-5, 1, 1e4),
    order: fc.constantFrom("even", "scattered", "outlying"),
    weighting: fc.constantFrom(0, 0, 1, 12),
    unit: fc.constantFrom(1, 1, 1, 2 ** -140, 2 ** 600),
  })
  .map(({ seed, n, origin, slope, intercept, noise, order, weighting, unit }) => {
    const random = new Random(seed);
    const x = range(n).map(
      (j) =>
        origin +
        (order === "even"
          ? j
          : 9 * random.normal() * (order === "outlying" && j === n >> 1 ? 1e6 : 1)),
    );
    const y = x.map((value) => unit * (intercept + slope * value + noise * random.normal()));
    const weights = weighting
      ? x.map(() => 10 ** random.uniform(-weighting, weighting))
      : undefined;
    return {
      x,
      y,
      weights,
      truth: exactFit(
        x.map((value) => [1, value]),
        y,
        { weights },
      ),
    };
  })
  .filter(({ truth }) => truth.inverseNorm < 1e13);

const runs = { numRuns: 25 * fc.readConfigureGlobal().numRuns };
const isMeasurable = (truth) => truth.residualNorm > 1e-20 * truth.responseNorm;

test("a line is right to the last digits", () => {
  fc.assert(
    fc.property(lines, ({ x, y, weights, truth }) => {
      const result = fit(x, y, { weights });
      expect(result.refined).toBe(true);
      expectPromise(result, truth);
      if (!isMeasurable(truth)) return;
      expectResidual(result.residualStandardDeviation, truth);
      expectDigits(result.standardErrors, truth.standardErrors, 10);
    }),
    runs,
  );
});

test("a line among many keeps the promise", () => {
  fc.assert(
    fc.property(lines, ({ x, y, weights, truth }) => {
      const among = (values) => values && [7, ...values, 1, 2];
      const found = fitMany(among(x), among(y), {
        weights: among(weights),
        offsets: [0, 1, x.length + 1, x.length + 3],
      });
      expect(worst(promisedErrors(found.coefficients.slice(2, 4), truth))).toBeLessThanOrEqual(
        1e-10,
      );
      if (!isMeasurable(truth)) return;
      expectResidual(found.residualStandardDeviation[1], truth);
      expectDigits(found.standardErrors.slice(2, 4), truth.standardErrors, 10);
    }),
    runs,
  );
});

test("a line that went the short way has everything that any fit has", () => {
  const random = new Random(1);
  const x = { t: range(31).map((j) => 1.7e12 + j + random.uniform()) };
  const [y, weights] = [random.vector(31), range(31).map((j) => j + 1)];
  const [short, long] = [{}, { method: "qr", refine: true }].map((options) =>
    fit(x, y, { weights, ...options }),
  );
  expect([short.method, short.terms, Object.keys(short)]).toEqual([
    "cholesky",
    long.terms,
    Object.keys(long),
  ]);
  short.coefficients.fill(0);
  const answers = (result) => {
    const { tValues, aic, fPValue } = summary(result);
    return [
      ...tValues,
      aic,
      fPValue,
      ...result.covariance(),
      ...intervals(result, x).confidenceUpper,
      ...diagnose(result, x, y, { weights }).leverage,
    ];
  };
  expectDigits(answers(short), answers(long), 12);
});

describe("fitMany", () => {
  test.each(FORMS)("is fit on each range: %s", (form) => {
    const problem = problemOf(form, new Random(1), 50);
    const offsets = [0, 20, 31, 50];
    const found = fitMany(...subset(problem, () => true, { offsets }));
    const fits = range(3).map((g) =>
      fit(...subset(problem, (j) => j >= offsets[g] && j < offsets[g + 1])),
    );
    expect(found).toMatchObject({ groups: 3, terms: fits[0].terms, degenerate: [] });
    for (const field of [
      "coefficients",
      "standardErrors",
      "rank",
      "observations",
      "residualSumOfSquares",
      "rSquared",
    ]) {
      expectDigits(
        found[field],
        fits.flatMap((result) => (result[field].length ? [...result[field]] : result[field])),
        13,
      );
    }
  });

  test("takes groups of any size, and any number of them", () => {
    const random = new Random(2);
    const sizes = [...range(300).map(() => random.integer(3, 9)), 9000, 1999, 2000, 2001, 5];
    const offsets = sizes.reduce((all, size) => [...all, all.at(-1) + size], [0]);
    const [x, y] = random.matrix(2, offsets.at(-1));
    const found = fitMany(Float64Array.from(x), y, {
      offsets: BigInt64Array.from(offsets, BigInt),
      basis: polynomial(1),
    });
    sizes.forEach((_, g) => {
      const expected = fit(...[x, y].map((values) => values.slice(offsets[g], offsets[g + 1])));
      expectClose(found.coefficients.slice(2 * g, 2 * g + 2), expected.coefficients, 1e-10);
      expectDigits(found.rSquared[g], expected.rSquared, 9);
    });
  });

  test("flags a degenerate group, and fits the rest", () => {
    const x = [4, 4, 4, 1, 2, 3, 5, 1, null, 3];
    const y = [1, 2, 3, 2, 3, 7, 9, 1, 1, 5];
    const options = {
      offsets: [0, 3, 3, 6, 7, 10],
      missing: "omit",
      weights: x.map((_, j) => Number(j !== 6)),
    };
    const found = fitMany(x, y, options);
    expect(found.degenerate).toEqual([0, 1, 3]);
    expect([...found.rank]).toEqual([1, 0, 2, 0, 2]);
    expect([...found.coefficients]).toEqual([2, 0, NaN, NaN, -1, 2.5, NaN, NaN, -1, 2]);
    expect([...fitMany(x, y, { ...options, rankDeficient: "error" }).rank]).toEqual([
      0, 0, 2, 0, 2,
    ]);
  });

  test.each([
    [{}, "offsets must be an array"],
    [{ offsets: [0, 3, 2] }, "offsets[2] must be an integer from 3 to 6"],
    [{ offsets: [0, 7] }, "offsets[1] must be an integer from 0 to 6"],
    [{ offsets: [0, 3] }, "end at 6, as x has 6 rows, but run from 0 to 3 and leave out 3 rows"],
    [{ offsets: [1, 3, 6] }, "run from 1 to 6 and leave out 1 row"],
    [{ offsets: [0] }, "leave out 6 rows"],
    [{ offsets: [0, 3, 6] }, "y[4] must be a finite number"],
    [
      { offsets: [0, 3, 6], weights: [1, -1, 1, 1, 1, 1] },
      "weights[1] must be finite and non-negative",
    ],
  ])("refuses %j", (options, message) => {
    expect(() => fitMany(range(6), [1, 2, 4, 1, NaN, 3], options)).toThrow(message);
  });
});

test("a line predicts to the last digits, even where that is far below its standard errors", () => {
  const weights = [1e12, 1e12, 1e-12, 1e-12];
  expectDigits(
    fit([0, 0.1, 0, 0.1], [0, 0, 1e-13, 1e-13], { weights }).predict([0, 0.1]),
    [1e-37, 1e-37],
    14,
  );
});
