// Problems whose early rows say little about the later ones.

import { affine, fit, linear, perOutput, polynomial } from "gramfit";
import { expect } from "vitest";
import { expectClose, expectDigits } from "./expect.js";
import { range, transpose, worst } from "./numbers.js";

const times = (n) => range(n).map((j) => 1.7e12 + 60_000 * j);
const wave = (random, n) => range(n).map((j) => Math.sin((5 * j) / n) + 0.1 * random.normal());

export const PROBLEMS = {
  "a polynomial over sorted timestamps": (random, n) => ({
    data: { x: times(n), y: wave(random, n) },
    options: { basis: polynomial(8) },
  }),
  "a column that is zero until the last rows": (random, n) => ({
    data: {
      x: range(n).map((j) => [random.normal(), j < n - 2 ? 0 : 1e-180 * j]),
      y: wave(random, n),
    },
    options: {},
  }),
  "columns that only seem constant": (random, n) => ({
    data: {
      x: range(n).map((j) => [j < n / 3 ? 2 : 5, j < n / 2 ? 7 : 9, 0.3, 1e6 + j]),
      y: wave(random, n),
    },
    options: { basis: linear() },
  }),
  "a negative column that only seems constant": (random, n) => ({
    data: {
      x: range(n).map((j) => (j < n / 3 ? -1 : 1e-8 * random.uniform())),
      y: wave(random, n).map((value) => value + 2),
    },
    options: { basis: linear() },
  }),
  "values and weights that grow by many orders": (random, n) => {
    const x = range(n).map((j) => random.uniform(1, 2) * 1e30 ** (j / n));
    return {
      data: {
        x,
        y: x.map((v) => v * random.normal()),
        weights: x.map((v, j) => (j % 9 ? 1 / v : 0)),
      },
      options: {},
    };
  },
  "several outputs under a metric": (random, n) => ({
    data: {
      x: times(n),
      y: transpose([wave(random, n), wave(random, n).map((v, j) => v + j / 50)]),
    },
    options: { basis: polynomial(3), metric: random.semidefinite(2) },
  }),
  "blocks that see one output late": (random, n) => ({
    data: {
      x: times(n),
      y: transpose([wave(random, n), wave(random, n).map((v, j) => (j < n / 2 ? NaN : v + 100))]),
      weightBlocks: range(n).map((j) =>
        j < n / 2
          ? [
              [2, 0],
              [0, 0],
            ]
          : random.semidefinite(2),
      ),
    },
    options: { basis: perOutput([affine(), polynomial(3)]) },
  }),
};

/** Cuts data into consecutive batches, of as many rows as `size` says each time. */
export function batchesOf(data, size) {
  const batches = [];
  for (let start = 0, end; start < data.y.length; start = end) {
    end = start + size();
    batches.push(
      Object.fromEntries(
        Object.entries(data).map(([name, rows]) => [name, rows.slice(start, end)]),
      ),
    );
  }
  return batches;
}

/** Agreement with the refined fit to all the data, each coefficient relative to its size or standard error. */
export function expectSameFit(result, { x, y, ...weighting }, options, tolerance) {
  const expected = fit(x, y, { ...options, ...weighting, refine: true });
  for (const field of ["aliased", "terms", "observations", "omitted", "residualDegreesOfFreedom"]) {
    expect(result[field]).toEqual(expected[field]);
  }
  const errors = expected.coefficients.map(
    (value, i) =>
      Math.abs(result.coefficients[i] - value) /
      Math.max(Math.abs(value), expected.standardErrors[i]),
  );
  expect(worst(errors)).toBeLessThan(tolerance);
  for (const field of ["standardErrors", "residualSumOfSquares"]) {
    expectDigits(result[field], expected[field], -Math.log10(tolerance));
  }
  expectClose(result.predict(x), expected.predict(x), tolerance);
}
