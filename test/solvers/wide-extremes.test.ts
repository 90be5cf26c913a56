import { Accumulator, fit, linear, lstsq, NumericalError } from "gramfit";
import { describe, expect, test } from "vitest";
import { expectDigits, expectEach } from "../support/expect.js";
import { norm, range, transpose } from "../support/numbers.js";
import { exactFit } from "../support/oracle.js";
import { Random } from "../support/random.js";

const shortest = (F, y, weights) => exactFit(F, y, { weights, shortest: true }).coefficients;

/** Two rows that are `rowGap` apart, with the first two columns `columnGap` apart, in these units. */
function pair(random, { rowGap = 1, columnGap = 1, offset = 0, units }) {
  const [a, b] = random.matrix(2, units.length);
  return [a, a.map((value, k) => value + rowGap * b[k])].map((row) =>
    units.map((unit, k) => unit * (offset + (k === 1 ? row[0] + columnGap * row[1] : row[k]))),
  );
}

describe("a wide fit by null vectors", () => {
  test.each([
    [2 ** 37, 2 ** 37, 1],
    [1, 1, 2 ** -50],
  ])("gives a later column its part in an earlier one, in units of %d, %d and %d", (...units) => {
    for (const seed of range(4)) {
      const random = new Random(seed);
      const F = pair(random, { rowGap: 1e-11, columnGap: 1e-5, units });
      const y = random.vector(2);
      expectDigits(lstsq(F, y).coefficients, shortest(F, y), 14);
    }
  });

  test.each([
    { rowGap: 1e-11, columnGap: 1e-5, units: [1, 1, 1] },
    { rowGap: 1e-8, units: [1, 2 ** 50, 1, 1] },
    { columnGap: 1e-10, units: [1, 1, 1, 2 ** -70] },
    { columnGap: 1e-10, offset: 1e6, units: [1, 2 ** 20, 1] },
  ])("is within its error estimate, or is refused, for %j", (shape) => {
    let delivered = 0;
    for (const seed of range(6)) {
      const random = new Random(seed);
      const F = pair(random, shape);
      const weights = F.map(() => 10 ** random.uniform(-10, 10));
      const y = seed % 2 ? random.vector(2) : F.map((row) => row[1]);
      const truth = shortest(F, y, weights);
      const options = { basis: linear(), rankDeficient: "minimum-norm" };
      delivered += countHonest(() => fit(F, y, { ...options, weights }), truth);
      countHonest(() => new Accumulator(options).add(F, y).solve(), truth);
    }
    expect(delivered).toBeGreaterThan(3);
  });

  /** Returns 1 if there was a result, and 0 for a refusal. */
  function countHonest(solve, truth) {
    let result;
    try {
      result = solve();
    } catch (error) {
      expect(error).toBeInstanceOf(NumericalError);
      return 0;
    }
    if (result.rank < 2) return 0;
    const errors = truth.map((value, k) => Math.abs(result.coefficients[k] / value - 1));
    expect(Math.max(...errors)).toBeLessThanOrEqual(result.errorEstimate + Number.EPSILON);
    return 1;
  }
});

test.each([
  [{ rowGap: 1e-4, columnGap: 1e-10, units: [1, 2 ** 20, 1, 1] }, [0, 1, 1]],
  [{ offset: 1e6, units: [1, 1, 2 ** 70, 1] }, [0, 1]],
])("rotated rows have the variances of the pseudo-inverse, for %j in rows %j", (shape, order) => {
  for (const seed of range(3)) {
    const random = new Random(seed);
    const rows = pair(random, shape);
    const F = order.map((i) => rows[i]);
    const y = random.vector(F.length);
    const result = lstsq(F, y);
    expectDigits(result.coefficients, shortest(F, y), 10);
    const inverse = F.map((_, i) =>
      shortest(
        F,
        F.map((_, j) => Number(i === j)),
      ),
    );
    const covariance = result.covariance({ scaled: false });
    expectEach(
      shape.units.map((_, k, { length }) => covariance[k * (length + 1)]),
      transpose(inverse).map((row) => norm(row) ** 2),
      1e-9,
    );
  }
});
