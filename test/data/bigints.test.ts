import fc from "fast-check";
import {
  Accumulator,
  categorical,
  crossValidate,
  fit,
  fitMany,
  fourier,
  NumericalError,
  polynomial,
  selectDegree,
} from "gramfit";
import { fitParallel } from "gramfit/parallel";
import { expect, test } from "vitest";
import { expectDigits, expectResidual } from "../support/expect.js";
import { range, worst } from "../support/numbers.js";
import { exactFit, promisedErrors } from "../support/oracle.js";
import { Random } from "../support/random.js";

const EPOCH = 1_700_000_000_000_000_000n;
const REFUSAL = "has bigints that a double misses";
const steps = range(10);
const close = steps.map((j) => EPOCH + 100_000n * BigInt(j));

test.each([
  ["a line", () => fit(close, steps)],
  ["a typed column", () => fit({ t: BigInt64Array.from(close) }, steps)],
  [
    "records",
    () =>
      fit(
        close.map((t) => ({ t })),
        steps,
      ),
  ],
  ["y", () => fit(steps, close)],
  ["a polynomial", () => fit(close, steps, { basis: polynomial(2) })],
  [
    "values that all round to one",
    () =>
      fit(
        steps.map((j) => EPOCH + BigInt(j)),
        steps,
      ),
  ],
  ["selectDegree", () => selectDegree(close, steps, { maxDegree: 2 })],
  ["crossValidate", () => crossValidate(close, steps, { folds: 2 })],
  ["workers", () => fitParallel(close, steps)],
  [
    "a stream that was stored",
    () => {
      const all = steps.reduce((sum, j) => sum.add([close[j]], [j]), new Accumulator());
      return new Accumulator().merge(Accumulator.deserialize(all.serialize())).solve();
    },
  ],
  [
    "a wave that is short beside their range",
    () => {
      const t = steps.map((j) => EPOCH + 3_000_000_000_012_345n * BigInt(j));
      return fit(t, steps.map(Math.sin), { basis: fourier({ period: 1e6, harmonics: 1 }) });
    },
  ],
])("bigints whose rounding would spoil the fit are refused: %s", async (_, call) => {
  await expect(async () => call()).rejects.toThrow(REFUSAL);
});

test("fitMany gives such a group no fit", () => {
  const fits = fitMany([1n, 2n, 3n, ...close], [2, 3, 7, ...steps], { offsets: [0, 3, 13] });
  expect([...fits.coefficients]).toEqual([-1, 2.5, NaN, NaN]);
  expect(fits.degenerate).toEqual([1]);
});

test("a model whose levels are rounded ids predicts for the bigints themselves", () => {
  const ids = [EPOCH + 1n, EPOCH + 100_001n];
  const model = fit([...ids, ...ids].map(Number), [1, 5, 3, 7], { basis: categorical() });
  expect([...model.predict(ids)]).toEqual([2, 6]);
});

test("a year of daily nanosecond timestamps is fitted", () => {
  const t = range(365).map((j) => 86_400_000_000_123n * BigInt(j));
  const y = t.map((_, j) => j + 0.01 * Math.sin(j * j));
  const result = fit(
    t.map((value) => EPOCH + value),
    y,
  );
  const truth = exactFit(
    t.map((n) => [1, { n: EPOCH + n, e: 0 }]),
    y,
  );
  expectDigits(result.coefficients, truth.coefficients, 10);
  expectResidual(result.residualStandardDeviation, truth);
});

test("bigints that doubles hold are fitted exactly, however large", () => {
  const t = steps.map((j) => EPOCH + 102_400n * BigInt(j));
  expect(fit(t, steps).coefficients[1]).toBe(1 / 102_400);
  expectDigits(
    fit(
      close.map((value) => value - EPOCH),
      steps,
    ).coefficients[1],
    1e-5,
    15,
  );
});

test("a fit to rounded bigints keeps the promise for the bigints themselves, or is refused", () => {
  const outcomes = new Set();
  fc.assert(
    fc.property(
      fc.nat(),
      fc.integer({ min: 5, max: 17 }),
      fc.constantFrom(1e-6, 1, 100),
      (seed, digits, noise) => {
        const random = new Random(seed);
        const shares = range(40).map(() => random.uniform());
        const t = shares.map(
          (u) => EPOCH + BigInt(Math.round(u * 10 ** digits)) + BigInt(random.integer(0, 999)),
        );
        const y = shares.map((u) => u + noise * random.normal());
        let result;
        try {
          result = fit(t, y);
        } catch (error) {
          expect(error).toBeInstanceOf(NumericalError);
          // A year of nanoseconds, with ordinary noise, must not be refused.
          expect(digits >= 16 && noise >= 1).toBe(false);
          return void outcomes.add("refused");
        }
        const truth = exactFit(
          t.map((n) => [1, { n, e: 0 }]),
          y,
        );
        expect(worst(promisedErrors(result.coefficients, truth))).toBeLessThanOrEqual(
          result.errorEstimate,
        );
        expect(result.errorEstimate).toBeLessThanOrEqual(1e-10);
        expectResidual(result.residualStandardDeviation, truth);
        outcomes.add("fitted");
      },
    ),
  );
  expect(outcomes.size).toBe(2);
});
