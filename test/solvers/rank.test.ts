import fc from "fast-check";
import { Accumulator, fit, linear, lstsq, NumericalError, polynomial } from "gramfit";
import { describe, expect, test } from "vitest";
import { expectClose, expectDigits } from "../support/expect.js";
import { dot, range, sum, toRows, transpose } from "../support/numbers.js";
import { exactFit, powers } from "../support/oracle.js";
import { Random } from "../support/random.js";

const typed = (n, f) => new Float64Array(n).map((_, j) => f(j));

describe.each([20, 5000, 1_000_000])("on %i rows", (n) => {
  const random = new Random(n);
  const y = typed(n, () => random.normal());
  const aliased = (x) => {
    const result = fit(x, y);
    expect(fit(x, y, { method: "qr" }).aliased).toEqual(result.aliased);
    expect(new Accumulator().add(x, y).solve().aliased).toEqual(result.aliased);
    return result.aliased;
  };

  test.each([1e-100, 1, 1e30])("°F depends on °C, in units of %s", (unit) => {
    const celsius = typed(n, () => Math.round(random.uniform(360, 380)) / 10);
    expect(aliased({ celsius, fahrenheit: celsius.map((c) => (c * 1.8 + 32) * unit) })).toEqual([
      2,
    ]);
  });

  test("epoch seconds depend on epoch milliseconds, in either order", () => {
    const ms = typed(n, (j) => 1.7e12 + 137 * j);
    const s = ms.map((value) => value / 1000);
    expect([aliased({ ms, s }), aliased({ s, ms })]).toEqual([[2], [2]]);
  });

  test("a duration depends on its start and end, although it is far smaller", () => {
    const start = typed(n, () => random.uniform(1.7e9, 1.8e9));
    const duration = typed(n, () => random.uniform(0, 60));
    expect(aliased({ start, end: start.map((t, j) => t + duration[j]), duration })).toEqual([3]);
  });

  test("the last of a full set of indicators is dependent", () => {
    const indicators = range(3).map((level) => [level, typed(n, (j) => Number(j % 3 === level))]);
    expect(aliased({ ...Object.fromEntries(indicators), z: y.toReversed() })).toEqual([3]);
  });

  test("an independent part of 1e-11 is kept", () => {
    const a = typed(n, () => random.normal());
    expect(aliased({ a, b: a.map((value) => value + 1e-11 * random.normal()) })).toEqual([]);
  });
});

describe('"drop"', () => {
  test("keeps the earlier columns of a, b, a + b", () => {
    const [a, b] = [
      [1, 2, 3, 5, 8],
      [2, 7, 1, 8, 2],
    ];
    const both = a.map((value, j) => value + b[j]);
    const result = fit(
      { a, b, both },
      both.map((value) => 1 + value),
    );
    expect(result).toMatchObject({ rank: 3, aliased: [3], residualDegreesOfFreedom: 2 });
    expect([...result.coefficients]).toEqual([1, 1, 1, 0]);
  });

  test.each([3, 10, 1000])("drops an x that is 0.1 in all %i rows", (n) => {
    const y = range(n).map((j) => j * j);
    for (const options of [{}, { method: "cholesky" }, { basis: polynomial(1) }]) {
      const result = fit(range(n).fill(0.1), y, options);
      expect(result.aliased).toEqual([1]);
      expectDigits(result.coefficients, [sum(y) / n, 0], 14);
      expect(result.rSquared).toBe(0);
    }
  });

  test("gives every statistic of the fit without the dependent columns", () => {
    fc.assert(
      fc.property(fc.nat(), fc.subarray([0, 1, 2, 3, 4], { minLength: 1 }), (seed, after) => {
        const random = new Random(seed);
        const kept = range(5).map(() => range(30).map(() => random.integer(-50, 50)));
        const y = random.vector(30);
        const columns = kept.flatMap((values, k) => {
          const c = range(k + 1).map(() => random.integer(-2, 2));
          const combination = values.map(
            (_, j) =>
              3 +
              dot(
                c,
                kept.map((other) => other[j]),
              ),
          );
          return after.includes(k) ? [values, combination] : [values];
        });
        const result = fit(transpose(columns), y);
        const expected = fit(transpose(kept), y);
        const dropped = after.map((k, before) => k + before + 2);
        const without = (values) => values.filter((_, i) => !dropped.includes(i));

        expect(result.aliased).toEqual(dropped);
        expectDigits(without(result.coefficients), expected.coefficients, 15);
        expectDigits(without(result.standardErrors), expected.standardErrors, 13);
        const covariance = toRows(result.covariance(), result.terms.length);
        expectClose(without(covariance).map(without), expected.covariance(), 1e-13);
        for (const k of dropped) {
          expect([result.coefficients[k], result.standardErrors[k], covariance[k][0]]).toEqual([
            0,
            NaN,
            NaN,
          ]);
        }
        for (const field of ["rSquared", "residualSumOfSquares", "residualDegreesOfFreedom"]) {
          expectDigits(result[field], expected[field], 12);
        }
      }),
    );
  });

  test("can drop the constant itself, when later columns were centred on it", () => {
    const random = new Random(1);
    const F = range(20).map((j) => [j % 2, 1 - (j % 2), 1, 500 + random.normal()]);
    const y = random.response(F, 1);
    const result = fit(F, y, { basis: linear() });
    const truth = exactFit(
      F.map((row) => row.toSpliced(2, 1)),
      y,
    );
    expect(result.aliased).toEqual([2]);
    expectDigits(result.coefficients, truth.coefficients.toSpliced(2, 0, 0), 15);
    expectDigits([...result.standardErrors].toSpliced(2, 1), truth.standardErrors, 12);
    expectDigits(result.predict([[0, 0, 0, 2]]), 2 * truth.coefficients[2], 11);
    expect(result.predict([[0, 0, 1, 2]])[0]).toBeNaN();
  });

  test("keeps as many powers as there are distinct x", () => {
    const result = fit([1, 2, 4, 1, 2, 4], [0, 3, 15, 2, 5, 17], { basis: polynomial(5) });
    expect(result.aliased).toEqual([3, 4, 5]);
    expect([...result.coefficients]).toEqual([0, 0, 1, 0, 0, 0]);
  });

  test("fits fewer rows than terms, and a model with no usable term", () => {
    expect([
      ...fit(
        [
          [1, 5, 2],
          [3, 1, 7],
        ],
        [1, 5],
      ).coefficients,
    ]).toEqual([-1, 2, 0, 0]);
    expect([...fit([3], [5]).coefficients]).toEqual([5, 0]);
    expect(lstsq([0, 0], [3, 4])).toMatchObject({ rank: 0, residualSumOfSquares: 25, rSquared: 0 });
  });
});

describe('"minimum-norm"', () => {
  test("solves an underdetermined system exactly", () => {
    expect([
      ...lstsq(
        [
          [1, 0, 1],
          [0, 1, 1],
        ],
        [3, 3],
      ).coefficients,
    ]).toEqual([1, 1, 2]);
  });

  test("matches the oracle in the caller's units, however they differ", () => {
    const shape = {
      n: fc.integer({ min: 1, max: 9 }),
      m: fc.integer({ min: 2, max: 7 }),
      spread: fc.constantFrom(0, 10, 40),
    };
    fc.assert(
      fc.property(fc.nat(), fc.record(shape), fc.boolean(), (seed, { n, m, spread }, constant) => {
        const random = new Random(seed);
        const integers = (rows, cols) =>
          range(rows).map(() => range(cols).map(() => random.integer(-4, 4)));
        const rank = random.integer(1, m - 1);
        const right = integers(m, rank);
        const units = range(m).map(() => 2 ** random.integer(-spread, spread));
        const x = integers(n, rank).map((row) => right.map((c, k) => dot(row, c) * units[k]));
        const y = random.vector(n);
        const F = constant ? x.map((row) => [1, ...row]) : x;
        const truth = exactFit(F, y, { shortest: true });
        const result = constant ? fit(x, y, { rankDeficient: "minimum-norm" }) : lstsq(x, y);
        expectClose(result.coefficients, truth.coefficients, 1e-14);
        truth.coefficients.forEach((value, i) => {
          const floor = 1e-20 * (truth.responseNorm / truth.columnNorms[i] || 0);
          expect(Math.abs(result.coefficients[i] - value)).toBeLessThanOrEqual(
            1e-10 * Math.abs(value) + floor,
          );
        });
      }),
    );
  });

  test("gives a tiny constant column its tiny share", () => {
    const F = [[-(2 ** -26), 2 ** 40, 2 ** -9, 9 * 2 ** 36, 2 ** 29, -5 * 2 ** -30, -3 * 2 ** -13]];
    const y = [1.1676041313062155];
    expectDigits(lstsq(F, y).coefficients, exactFit(F, y, { shortest: true }).coefficients, 7);
  });

  test("is not spoilt by a nearly dependent choice of leading columns", () => {
    const F = [
      [1, 1, 0, 2],
      [1, 1 + 1e-12, 1, -1],
    ];
    expectDigits(
      lstsq(F, [1, 2]).coefficients,
      exactFit(F, [1, 2], { shortest: true }).coefficients,
      15,
    );
  });

  test("counts the coefficients of the powers, not of the working family", () => {
    const [x, y] = [
      [2, 3, 7],
      [1, -1, 4],
    ];
    const result = fit(x, y, { basis: polynomial(5), rankDeficient: "minimum-norm" });
    const truth = exactFit(
      x.map((value) => powers(value, 5)),
      y,
      { shortest: true },
    );
    expectDigits(result.coefficients, truth.coefficients, 15);
    expectDigits(
      result.predict([5]),
      dot(
        truth.coefficients,
        range(6).map((k) => 5 ** k),
      ),
      12,
    );
  });

  test("shares a slope between seconds and milliseconds, leaving the intercept alone", () => {
    const ms = range(50).map((j) => 1.7e12 + 137 * j);
    const y = ms.map((_, j) => j + Math.sin(j));
    const [intercept, slope] = fit(ms, y).coefficients;
    const both = fit({ ms, s: ms.map((value) => value / 1000) }, y, {
      rankDeficient: "minimum-norm",
    });
    expectDigits(both.coefficients, [intercept, slope / (1 + 1e-6), slope / (1000 + 1e-3)], 9);
  });

  test("gives the standard errors of the pseudo-inverse, for each output", () => {
    const random = new Random(2);
    const x = random.vector(12);
    const Y = random.matrix(12, 2);
    const single = lstsq(x, Y);
    const twice = lstsq(
      x.map((value) => [value, 2 * value]),
      Y,
    );
    for (const field of ["coefficients", "standardErrors"]) {
      expectDigits(
        twice[field],
        [1, 2].map((share) => [...single[field]].map((value) => (value * share) / 5)),
        14,
      );
    }
  });
});

test('"error" names the first dependent column', () => {
  const call = () => fit({ a: [1, 2, 4], b: [2, 4, 8] }, [1, 2, 3], { rankDeficient: "error" });
  expect(call).toThrow(NumericalError);
  expect(call).toThrow('column 2 ("b") is zero or a combination of earlier columns');
});

describe("rankTolerance", () => {
  const random = new Random(3);
  const [a, e, y] = random.matrix(3, 200);

  test("moves the threshold", () => {
    const x = { a, b: a.map((value, j) => value + 1e-6 * e[j]) };
    expect(fit(x, y, { rankTolerance: 1e-5 }).aliased).toEqual([2]);
    expect(fit(x, y, { rankTolerance: 1e-8 }).aliased).toEqual([]);
  });

  test("of zero still drops a column on which refinement cannot converge", () => {
    const whole = (values) => values.map((value) => Math.round(1000 * value));
    const x = {
      a: whole(a),
      e: whole(e),
      both: whole(a).map((value, j) => 3 * value + whole(e)[j]),
    };
    const result = fit(x, y, { rankTolerance: 0 });
    expect(result.aliased).toEqual([3]);
    expect(result.coefficients).toEqual(fit(x, y).coefficients);
  });
});

test("powers of an x that varies only by rounding are dropped, like x itself", () => {
  const x = range(10).map((j) => (j % 2 ? 0.3 : 0.1 + 0.2));
  expect([...fit(x, range(10), { basis: polynomial(2) }).coefficients]).toEqual([4.5, 0, 0]);
});

test("the minimum-norm polynomial is within its error estimate, or is refused", () => {
  let delivered = 0;
  const places = fc.constantFrom([0, 1], [0, 1000], [10, 10], [2000, 1], [1.7e12, 864e5]);
  fc.assert(
    fc.property(
      places,
      fc.integer({ min: 1, max: 4 }),
      fc.nat(8),
      fc.boolean(),
      ([origin, step], values, extra, streamed) => {
        const x = [origin, ...range(values).map((j) => origin + j * step)];
        const y = x.map((_, j) => 1 + ((j * j) % 7));
        const options = { basis: polynomial(values + extra), rankDeficient: "minimum-norm" };
        const accumulator = x.reduce(
          (all, value, j) => all.add([value], [y[j]]),
          new Accumulator(options),
        );
        let result;
        try {
          result = streamed ? accumulator.solve() : fit(x, y, options);
        } catch (error) {
          expect(error.message).toContain("the shortest solution cannot be told");
          return;
        }
        const truth = exactFit(
          x.map((value) => powers(value, values + extra)),
          y,
          { shortest: true },
        );
        expectClose(
          result.coefficients,
          truth.coefficients,
          Math.max(1e-10, 10 * result.errorEstimate),
        );
        expectClose(result.predict(x), [1.5, 1.5, ...y.slice(2)], 1e-8);
        delivered++;
      },
    ),
  );
  expect(delivered).toBeGreaterThan(fc.readConfigureGlobal().numRuns / 2);
});
