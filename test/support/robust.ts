// The definitions of the robust losses, written plainly.

import { expect } from "vitest";

/** The weight of a row whose distance is t scales. */
export const omega = {
  huber: (t) => Math.min(1, 1.345 / t),
  bisquare: (t) => Math.max(1 - (t / 4.685061) ** 2, 0) ** 2,
};

/** Σρ/(n − p), which is ½ at the M-scale. */
export const outlyingShare = (scaled, p) =>
  scaled.reduce((sum, t) => sum + 1 - Math.max(1 - (t / 1.54764) ** 2, 0) ** 3, 0) /
  (scaled.length - p);

/** Each coefficient agrees, relative to the larger of itself and its standard error. */
export function expectSameFit(model, other, tolerance = 1e-9) {
  model.coefficients.forEach((own, j) => {
    const size = Math.max(Math.abs(own), model.standardErrors[j] || 0, Number.MIN_VALUE);
    expect(Math.abs(own - other.coefficients[j]) / size).toBeLessThan(tolerance);
  });
}

export function expectNear({ coefficients }, truth, distance) {
  truth.forEach((own, j) => expect(Math.abs(coefficients[j] - own)).toBeLessThan(distance));
}

/** Two columns, of which y is the first with Cauchy noise. Rounding it makes ties. */
export function heavyTailed(random, rows, tied) {
  const x = random.matrix(rows, 2);
  const y = x.map(([a]) => a + random.normal() / random.normal());
  return { x, y: tied ? y.map(Math.round) : y };
}
