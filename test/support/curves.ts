import { NumericalError } from "gramfit";
import { expect } from "vitest";
import { dot, norm, range } from "./numbers.js";
import { Random } from "./random.js";

/** y = 5·exp(−0.7t) + 1, with noise. */
export function decay(n, noise = 0.05, seed = n) {
  const random = new Random(seed);
  const t = range(n).map((i) => (6 * i) / (n - 1));
  return { t, y: t.map((v) => 5 * Math.exp(-0.7 * v) + 1 + noise * random.normal()) };
}

/** The optimality conditions for a·exp(−kt) + c, with derivatives written out by hand. */
export function expectMinimum(model, { t, y }, { lower = [], upper = [] } = {}) {
  const { a, k, c } = Object.fromEntries(
    model.terms.map((name, j) => [name, model.coefficients[j]]),
  );
  const e = t.map((v) => Math.exp(-k * v));
  const residuals = y.map((v, i) => v - a * e[i] - c);
  const columns = { a: e, k: e.map((v, i) => -a * t[i] * v), c: e.map(() => 1) };
  model.terms.forEach((name, j) => {
    const cosine = dot(columns[name], residuals) / (norm(columns[name]) * norm(residuals));
    if (model.coefficients[j] !== upper[j]) expect(cosine).toBeLessThan(1e-11);
    if (model.coefficients[j] !== lower[j]) expect(cosine).toBeGreaterThan(-1e-11);
    expect(model.coefficients[j] < lower[j] || model.coefficients[j] > upper[j]).toBe(false);
  });
  expect(model.residualSumOfSquares / dot(residuals, residuals)).toBeCloseTo(1, 11);
}

/** The `NumericalError` that some work throws, if it does. */
export function failureOf(work) {
  try {
    work();
  } catch (error) {
    if (error instanceof NumericalError) return error;
    throw error;
  }
  return undefined;
}
