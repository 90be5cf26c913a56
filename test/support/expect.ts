import { expect } from "vitest";
import { correctDigits, flatten, worst } from "./numbers.js";
import { promisedErrors } from "./oracle.js";

export function expectDigits(actual, expected, digits) {
  expect(correctDigits(flatten(actual), flatten(expected))).toBeGreaterThanOrEqual(digits);
}

/** Agreement relative to the largest expected entry. */
export function expectClose(actual, expected, tolerance) {
  const [a, b] = [flatten(actual), flatten(expected)];
  expect(a.length).toBe(b.length);
  const error = worst(b.map((value, k) => Math.abs(a[k] - value)));
  expect(error).toBeLessThanOrEqual(tolerance * worst(b.map(Math.abs)));
}

/** All that docs/accuracy.md promises of a default fit, given the oracle's answer. */
export function expectPromise(result, truth, coefficients = result.coefficients) {
  expect(result.aliased).toEqual(truth.aliased ?? []);
  const error = worst(promisedErrors(coefficients, truth));
  expect(error).toBeLessThanOrEqual(result.refined ? 1e-15 : 1e-10);
  // Both the result and the oracle's answer were rounded to doubles.
  expect(error).toBeLessThanOrEqual(result.errorEstimate + 2 * Number.EPSILON);
  expect(result.errorEstimate).toBeLessThanOrEqual(1e-10);
}

/** The residual sum of squares to 10 digits, judged through s, which cannot overflow. */
export function expectResidual(deviation, truth) {
  const expected = truth.residualNorm / Math.sqrt(truth.residualDegreesOfFreedom);
  expect(Math.abs(deviation - expected)).toBeLessThanOrEqual(5e-11 * expected);
}

/** Agreement of each entry relative to its own size, with NaN in the same places. */
export function expectEach(actual, expected, tolerance) {
  const [a, b] = [flatten(actual), flatten(expected)];
  expect(a.map(Number.isNaN)).toEqual(b.map(Number.isNaN));
  const errors = b.map((value, k) => Math.abs((a[k] - value) / value) || 0);
  expect(worst(errors)).toBeLessThanOrEqual(tolerance);
}
