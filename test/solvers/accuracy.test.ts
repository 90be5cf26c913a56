// The accuracy of default fits, against the exact oracle.

import fc from "fast-check";
import { affine, fit, linear, NumericalError, polynomial } from "gramfit";
import { describe, expect, test } from "vitest";
import { expectClose, expectDigits, expectPromise, expectResidual } from "../support/expect.js";
import { flatMatrix, range, worst } from "../support/numbers.js";
import { exactFit, powers, promisedErrors } from "../support/oracle.js";
import { Random } from "../support/random.js";

const between = (min, max) => fc.integer({ min, max });
const noise = fc.constantFrom(0, 1e-10, 1e-5, 0.01, 1, 1e6);

/** Small enough to be refined, too large for that, and large enough for a pilot fit. */
const copies = fc.constantFrom(1, 100, 1000);

const repeat = (values, times) => values && range(times).flatMap(() => values);

/** Fits `times` copies of some rows, which has the same solution and lets rounding errors add up. */
function check({ x, F = x, y, weights, basis = linear(), times = 1, Type }) {
  const truth = exactFit(F, y, { weights, copies: times });
  fc.pre(truth.inverseNorm < 2e12);
  const result = fit(flatMatrix(repeat(x, times), Type), repeat(y, times), {
    basis,
    weights: repeat(weights, times),
  });
  expectPromise(result, truth);
  expectResidual(result.residualStandardDeviation, truth);
  return { result, truth };
}

const property = (record, body) =>
  fc.assert(
    fc.property(
      fc.record({ seed: fc.nat(), ...record }),
      (given) => void body(new Random(given.seed), given),
    ),
  );

describe("a default fit keeps the promised accuracy", () => {
  test("for condition numbers from 1 to 1e12, with any size of residual", () => {
    property(
      { m: between(1, 8), digits: between(0, 12), noise, times: copies },
      (random, { m, digits, noise, times }) => {
        const x = random.conditioned(37, m, 10 ** digits);
        const { result, truth } = check({ x, y: random.response(x, noise), times });
        if (times === 1) expect(result.refined).toBe(true);
        expectDigits(result.standardErrors, truth.standardErrors, Math.min(10, 14 - digits));
      },
    );
  });

  test("when a large residual is orthogonal to ill-conditioned columns", () => {
    property(
      { m: between(2, 6), digits: between(4, 12), times: copies },
      (random, { m, digits, times }) => {
        const half = random.conditioned(15, m, 10 ** digits);
        const fitted = random.response(half, 0);
        const residual = random.vector(15);
        const y = [1, -1].flatMap((sign) =>
          fitted.map((value, j) => value + sign * 100 * residual[j]),
        );
        check({ x: [...half, ...half], y, times });
      },
    );
  });

  test("for weights from 1e-12 to 1e12, in any order", () => {
    const order = fc.constantFrom("random", "rising", "falling", "few heavy");
    property(
      { m: between(1, 5), order, noise, times: copies },
      (random, { m, order, noise, times }) => {
        const x = random.matrix(30, m).map((row) => row.map((value) => value + 10));
        const weights = x.map(
          (_, j) =>
            10 ** (order === "few heavy" ? (j % 17 === 9 ? 12 : -12) : random.uniform(-12, 12)),
        );
        if (order === "rising") weights.sort((a, b) => a - b);
        if (order === "falling") weights.sort((a, b) => b - a);
        const F = x.map((row) => [1, ...row]);
        check({ x: F, y: random.response(F, noise), weights, times });
      },
    );
  });

  test("for values near 1e±200", () => {
    const unit = fc.constantFrom(1e-200, 1e200);
    property(
      {
        unit,
        weight: fc.constantFrom(1e-250, 1, 1e200),
        digits: between(0, 9),
        noise,
        times: copies,
      },
      (random, { unit, weight, digits, noise, times }) => {
        const plain = random.conditioned(25, 4, 10 ** digits);
        const x = plain.map((row) => row.map((value, k) => value * (k % 2 ? unit : 1)));
        const y = random.response(plain, noise).map((value) => value * unit);
        const weights = y.map(() => random.uniform(1, 2) * (weight > 1 === unit > 1 ? 1 : weight));
        check({ x, y, weights, times });
      },
    );
  });

  test("for Float32 input", () => {
    property(
      { m: between(1, 6), digits: between(0, 7), noise, times: copies },
      (random, { m, digits, noise, times }) => {
        const x = random.conditioned(33, m, 10 ** digits).map((row) => row.map(Math.fround));
        check({ x, y: random.response(x, noise).map(Math.fround), times, Type: Float32Array });
      },
    );
  });

  test("for columns far from zero", () => {
    property(
      { m: between(1, 4), digits: between(0, 11), noise, times: copies },
      (random, { m, digits, noise, times }) => {
        const centred = random.matrix(21, m);
        const x = centred.map((row) => row.map((value, k) => value + (k + 1) * 10 ** digits));
        check({
          x,
          F: x.map((row) => [1, ...row]),
          y: random.response(centred, noise),
          basis: affine(),
          times,
        });
      },
    );
  });

  test("for polynomials, whose powers are never rounded", () => {
    const centre = fc.constantFrom(0, 3, 2000, 1.7e12);
    property(
      { degree: between(1, 9), centre, noise, times: copies },
      (random, { degree, centre, noise, times }) => {
        const t = range(29).map(() => random.uniform(-1, 1));
        const x = t.map((value) => centre + value * (centre > 1e6 ? 1e9 : 1));
        const y = random.response(
          t.map((value) => range(degree + 1).map((k) => value ** k)),
          noise,
        );
        const truth = exactFit(
          x.map((value) => powers(value, degree)),
          y,
          { copies: times },
        );
        const result = fit(repeat(x, times), repeat(y, times), { basis: polynomial(degree) });
        expectPromise(result, truth);
        expectResidual(result.residualStandardDeviation, truth);
        expectDigits(result.standardErrors, truth.standardErrors, 10);
      },
    );
  });

  test("for a calibration curve over six decades, with relative errors", () => {
    const random = new Random(1);
    const x = range(40).map((j) => 10 ** (j / 6.5));
    const y = x.map(
      (value) => (1 + value + value ** 2 + value ** 3) * (1 + 0.01 * random.normal()),
    );
    const weights = y.map((value) => value ** -2);
    const truth = exactFit(
      x.map((value) => powers(value, 3)),
      y,
      { weights },
    );
    expectPromise(fit(x, y, { basis: polynomial(3), weights }), truth);
  });

  test("for three million rows", () => {
    const random = new Random(1);
    const rows = random.matrix(7, 2).map(([a, b]) => [0.1 + a, 1000 + b]);
    for (const level of [1, 1e-9]) {
      const values = random.response(rows, level);
      const n = 7 * 430_000;
      const data = new Float64Array(2 * n).map((_, at) => rows[(at >> 1) % 7][at & 1]);
      const result = fit(
        { data, rows: n, cols: 2 },
        new Float64Array(n).map((_, j) => values[j % 7]),
      );
      const truth = exactFit(
        rows.map((row) => [1, ...row]),
        values,
        { copies: n / 7 },
      );
      expectPromise(result, truth);
      expectResidual(result.residualStandardDeviation, truth);
    }
  });
});

describe("an unrepresentative pilot sample", () => {
  const n = 8000;
  const hidden = 77;
  const random = new Random(1);
  const base = random.matrix(n, 2);
  const y = random.response(base, 0.1);
  const cases = {
    "a column that is constant but for one row": {
      x: base.map((row, j) => [j === hidden ? 2 : 1, ...row]),
    },
    "a column that is zero but for one row": {
      x: base.map((row, j) => [...row, Number(j === hidden)]),
    },
    "a column that is zero but for one tiny value": {
      x: base.map((row, j) => [...row, j === hidden ? 1e-200 : 0]),
    },
    "one huge value": { x: base.with(hidden, [1e200, 1]) },
    "one huge output": { x: base, y: y.with(hidden, 1e200) },
    "an output that is zero but for one tiny value": {
      x: base,
      y: y.map((_, j) => (j === hidden ? 1e-200 : 0)),
    },
    "one row that holds all the weight": {
      x: base.map(([a, b], j) => [1, j === hidden ? 1e-9 : 1e6 + a, b]),
      weights: y.map((_, j) => (j === hidden ? 1e12 : 1e-12)),
    },
    "weight on only a few rows": {
      x: base,
      weights: y.map((_, j) => Number(j >= hidden && j < hidden + 9)),
    },
  };
  test.each(Object.entries(cases))("costs no accuracy: %s", (_, given) => {
    check({ y, ...given });
  });
});

describe("auto", () => {
  const random = new Random(2);
  const route = (x, y) => {
    const { method, refined } = fit(x, y);
    return { method, refined };
  };

  test.each([3000, 20_000])("takes the cheapest route that keeps the promise on %i rows", (n) => {
    const easy = random.matrix(n, 5).map((row) => row.map((value) => value + 1e3));
    const hard = random.conditioned(n, 5, 1e9);
    expect(route(easy, random.response(easy, 1))).toEqual({ method: "cholesky", refined: false });
    expect(route(easy, random.response(easy, 1e-9))).toEqual({ method: "cholesky", refined: true });
    expect(route(hard, random.response(hard, 1))).toEqual({ method: "qr", refined: true });
  });

  test("needs no second pass for a close fit to many rows", () => {
    const x = random.matrix(20_000, 5);
    expect(
      route(
        x,
        random.response(x, 1e-3).map((value) => value + 1),
      ),
    ).toEqual({ method: "cholesky", refined: false });
  });

  test("refines a large problem to the last digits when asked", () => {
    const x = random.matrix(8000, 3);
    const y = random.response(x, 1);
    const result = fit(x, y, { basis: linear(), refine: true });
    expect(result.refined).toBe(true);
    expectDigits(result.coefficients, exactFit(x, y).coefficients, 15);
  });
});

test.each(["auto", "qr", "cholesky"])(
  "%s has 10 digits of the residual when R² is 1 − 1e-20",
  (method) => {
    const random = new Random(3);
    const x = random.matrix(7000, 3);
    const y = random.response(x, 1e-10);
    const { residualSumOfSquares } = fit(x, y, { basis: linear(), method });
    expectDigits(residualSumOfSquares, exactFit(x, y).residualSumOfSquares, 10);
  },
);

describe("forced Cholesky", () => {
  test("gives 6 digits or throws", () => {
    property({ digits: between(0, 12), noise }, (random, { digits, noise }) => {
      const x = random.conditioned(50, 4, 10 ** digits);
      const y = random.response(x, noise);
      let result;
      try {
        result = fit(x, y, { basis: linear(), method: "cholesky" });
      } catch (error) {
        expect(error).toBeInstanceOf(NumericalError);
        expect(digits).toBeGreaterThan(3);
        return;
      }
      expect(worst(promisedErrors(result.coefficients, exactFit(x, y)))).toBeLessThan(1e-6);
    });
  });

  test.each([0, 1e-6])("names a column whose independent part is %s", (part) => {
    const random = new Random(4);
    const [a, b, e, d] = random.matrix(4, 50);
    const c = a.map((value, j) => value + b[j] + part * e[j]);
    expect(() => fit({ a, b, c, d }, e, { method: "cholesky" })).toThrow(
      /column 3 \("c"\) is nearly a combination/,
    );
  });

  test("reaches further with refinement", () => {
    const random = new Random(5);
    const x = random.conditioned(50, 4, 1e6);
    const y = random.response(x, 1);
    const result = fit(x, y, { basis: linear(), method: "cholesky", refine: true });
    expectDigits(result.coefficients, exactFit(x, y).coefficients, 15);
  });
});

describe("timestamps", () => {
  test("a millisecond apart give the exact slope", () => {
    const line = fit(
      range(10).map((i) => 1.7e12 + i),
      range(10).map((i) => 5 + 2 * i),
    );
    expect([...line.coefficients]).toEqual([5 - 3.4e12, 2]);
    expect(line).toMatchObject({ rank: 2, residualSumOfSquares: 0, rSquared: 1 });
  });

  test("a day apart carry a cubic that predicts its own data", () => {
    const x = range(21).map((i) => 1.7e12 + 86_400_000 * i);
    const y = range(21).map((i) => (i - 10) ** 3);
    expectClose(fit(x, y, { basis: polynomial(3) }).predict(x), y, 1e-15);
  });
});

describe("exact answers are exact", () => {
  test.each([3, 1000, 20_000])("a constant y on %i rows has slope 0 and no R²", (n) => {
    const line = fit(new Random(n).vector(n), range(n).fill(0.1));
    expect([...line.coefficients]).toEqual([0.1, 0]);
    expect(line).toMatchObject({ residualSumOfSquares: 0, rSquared: NaN });
  });

  test("two points leave no degree of freedom", () => {
    const line = fit([1, 4], [2, 3]);
    expect([...line.coefficients]).toEqual([5 / 3, 1 / 3]);
    expect([...line.standardErrors]).toEqual([NaN, NaN]);
    expect(line).toMatchObject({ residualSumOfSquares: 0, residualStandardDeviation: NaN });
  });

  test("absent terms get zero", () => {
    const x = range(12).map((i) => i + 3);
    const result = fit(
      x,
      x.map((value) => 7 * value * value),
      { basis: polynomial(4) },
    );
    expect([...result.coefficients]).toEqual([0, 0, 7, 0, 0]);
  });

  test("a tiny coefficient is not mistaken for an absent one", () => {
    expect([
      ...fit(
        [
          [1, 0],
          [0, 1],
        ],
        [1e40, 1],
        { basis: linear() },
      ).coefficients,
    ]).toEqual([1e40, 1]);
  });
});

test.each([1, 1000, 36e5])("surplus powers of timestamps %d apart get exactly zero", (step) => {
  const x = range(21).map((j) => 1.7e12 + step * j);
  const [y, weights] = [range(21).map((j) => 5 + 2 * j), range(21).map((j) => j + 1)];
  const truth = exactFit(
    x.map((value) => powers(value, 6)),
    y,
    { weights },
  );
  expectPromise(fit(x, y, { basis: polynomial(6), weights }), truth);
});
