import fc from "fast-check";
import { diagnose, fit, fitMany, intervals, summary } from "gramfit";
import { expect, test } from "vitest";
import { expectDigits, expectPromise, expectResidual } from "../support/expect.js";
import { range, worst } from "../support/numbers.js";
import { exactFit, promisedErrors } from "../support/oracle.js";
import { Random } from "../support/random.js";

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

test("a line from fitMany keeps the promised accuracy", () => {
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

test("a small line has every field and method of any other fit", () => {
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

test("a line predicts to the last digits, even where that is far below its standard errors", () => {
  const weights = [1e12, 1e12, 1e-12, 1e-12];
  expectDigits(
    fit([0, 0.1, 0, 0.1], [0, 0, 1e-13, 1e-13], { weights }).predict([0, 0.1]),
    [1e-37, 1e-37],
    14,
  );
});
