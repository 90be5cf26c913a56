import fc from "fast-check";
import { Accumulator, affine, custom, Fit, fit, intervals, linear, lstsq } from "gramfit";
import { qr } from "gramfit/linalg";
import { fitParallel } from "gramfit/parallel";
import { describe, expect, test } from "vitest";
import { expectClose, expectDigits, expectEach } from "../support/expect.js";
import { dot, norm, range, transpose } from "../support/numbers.js";
import { exactFit, exactResidual, promisedErrors } from "../support/oracle.js";
import { Random } from "../support/random.js";

const diagonal = (matrix, m) => range(m).map((k) => matrix[k * (m + 1)]);
const unit = (n, k) => range(n).map((i) => Number(i === k));

/** A basis of the columns themselves, and how often it has read each row. */
function counting(m, n) {
  let calls = 0;
  const basis = custom(range(m).map((k) => (row) => ((calls += Number(k === 0)), row[k])));
  return { basis, readings: () => Math.floor(calls / n) };
}

describe("fewer rows than columns", () => {
  test("give the exact shortest solution, and the variances of the pseudo-inverse", () => {
    const shape = fc.record({
      n: fc.integer({ min: 1, max: 3 }),
      spread: fc.constantFrom(0, 8),
      offset: fc.constantFrom(0, 100),
      intercept: fc.boolean(),
    });
    fc.assert(
      fc.property(fc.nat(), shape, (seed, { n, spread, offset, intercept }) => {
        const random = new Random(seed);
        const units = range(5).map(() => 2 ** random.integer(-spread, spread));
        const x = random.matrix(n, 5).map((row) => row.map((v, k) => (v + offset) * units[k]));
        const F = intercept ? x.map((row) => [1, ...row]) : x;
        const [y, weights] = [random.vector(n), range(n).map(() => 10 ** random.uniform(-3, 3))];
        const result = lstsq(x, y, { basis: intercept ? affine() : linear(), weights });
        const shortest = (y) => exactFit(F, y, { shortest: true }).coefficients;

        expectDigits(result.coefficients, shortest(y), 15);
        const inverse = transpose(range(n).map((i) => shortest(unit(n, i))));
        const variances = inverse.map((row) => norm(row.map((v, i) => v / weights[i] ** 0.5)) ** 2);
        expectEach(diagonal(result.covariance({ scaled: false }), F[0].length), variances, 1e-9);
        expect(result).toMatchObject({ rank: n, residualSumOfSquares: 0, refined: true });
      }),
      { numRuns: 25 },
    );
  });

  test.each([1e-150, 1e-9, 1e9, 1e20])("share with an intercept beside units of %d", (size) => {
    const x = new Random(1).matrix(2, 4).map((row) => row.map((value) => (value + 3) * size));
    const F = x.map((row) => [1, ...row]);
    const { coefficients } = fit(x, [5, 7], { rankDeficient: "minimum-norm" });
    expectDigits(coefficients, exactFit(F, [5, 7], { shortest: true }).coefficients, 10);
  });

  test("are read once, and name the dependent columns in order", () => {
    const random = new Random(2);
    const F = random.matrix(70, 1000).map((row) => [row[0], 0, 2 * row[0], ...row.slice(3)]);
    const y = random.vector(70);
    const { basis, readings } = counting(1000, 70);
    const result = lstsq(F, y, { basis });
    expect(readings()).toBe(1);
    expect(result.aliased).toEqual([1, 2, ...range(1000).slice(72)]);
    const [first, empty, twice] = result.coefficients;
    expect([empty, twice]).toEqual([0, 2 * first]);
    expect(norm(exactResidual(F, [...result.coefficients], y))).toBeLessThan(1e-15 * norm(y));
  });

  test.each([1e-7, 1e-9])("need no second reading if two are only %d apart", (gap) => {
    const random = new Random(9);
    const [a, b, c] = random.matrix(3, 6);
    const F = [a, a.map((value, k) => value + gap * b[k]), c];
    const [y, weights] = [random.vector(3), [1, 4, 9]];
    const { basis, readings } = counting(6, 3);
    const result = lstsq(F, y, { basis, weights });
    expect(readings()).toBe(1);
    const shortest = (y) => exactFit(F, y, { shortest: true }).coefficients;
    expectDigits(result.coefficients, shortest(y), 15);
    const inverse = transpose(range(3).map((i) => shortest(unit(3, i))));
    const variances = inverse.map((row) => norm(row.map((v, i) => v / weights[i] ** 0.5)) ** 2);
    expectEach(diagonal(result.covariance({ scaled: false }), 6), variances, 1e-10);
  });

  test("keep the mean of a repeated row", () => {
    const F = new Random(3).matrix(2, 5);
    const result = lstsq([...F, F[0]], [1, 5, 3]);
    expectDigits(result.coefficients, lstsq(F, [2, 5]).coefficients, 15);
    expectDigits(result.residualSumOfSquares, 2, 15);
  });

  test.each([
    ["a repeated row", 1, ([a, b, c]) => [a, b, a, c]],
    ["an empty row", 1, ([a, b, c]) => [a.map(() => 0), a, b, c]],
    ["centred columns", 1, ([a, b, c]) => [a, b, c, a.map((v, k) => -v - b[k] - c[k])]],
    ["a column 2³⁷ times the rest", 2 ** 37, (rows) => rows],
    ["both that and a repeated row", 2 ** 37, ([a, b, c]) => [a, b, c, b]],
  ])("need no second reading for %s", (_, unit, arrange) => {
    const random = new Random(10);
    const F = arrange(range(3).map(() => range(5).map(() => random.integer(-99, 99))));
    for (const row of F) row[4] *= unit;
    const [y, weights] = [random.vector(F.length), F.map(() => random.uniform(1, 9))];
    const { basis, readings } = counting(5, F.length);
    const result = lstsq(F, y, { basis, weights });
    expect(readings()).toBe(1);
    expect(result).toMatchObject({ aliased: [3, 4], residualDegreesOfFreedom: F.length - 3 });

    const shortest = (y) => exactFit(F, y, { weights, shortest: true });
    const truth = shortest(y);
    expectDigits(result.coefficients, truth.coefficients, 15);
    const inverse = transpose(
      F.map((_, i) => shortest(y.map((_, j) => Number(i === j))).coefficients),
    );
    const variances = inverse.map((row) => norm(row.map((v, i) => v / weights[i] ** 0.5)) ** 2);
    expectEach(diagonal(result.covariance({ scaled: false }), 5), variances, 1e-12);
    if (F.length === 3) return;
    expectDigits(result.residualSumOfSquares, truth.residualSumOfSquares, 14);
    const errors = variances.map((own) => Math.sqrt(own * truth.residualSumOfSquares));
    expectEach(result.standardErrors, errors, 1e-12);
  });

  test.each(["classical", "hc1"])(
    "that are dependent have the %s statistics of a fit by null vectors",
    (standardErrors) => {
      const random = new Random(11);
      const rows = random.matrix(5, 80).map((row) => row.map((value) => value + 3));
      const [x, y] = [[...rows, ...rows, ...rows], random.matrix(15, 2)];
      const options = { rankDeficient: "minimum-norm", standardErrors };
      const [result, other] = [fit(x, y, options), fit(x, y, { ...options, refine: false })];
      expect(result.aliased).toEqual(other.aliased);
      for (const field of ["coefficients", "standardErrors", "rSquared", "residualSumOfSquares"])
        expectClose(result[field], other[field], 1e-11);
      const stored = Fit.fromJSON(JSON.stringify(result));
      expectClose(stored.covariance(), other.covariance(), 1e-11);
      expectClose(
        intervals(stored, rows).standardErrors,
        intervals(other, rows).standardErrors,
        1e-11,
      );
    },
  );

  test("leave no residual where a repeated row agrees", () => {
    const F = new Random(3).matrix(2, 5);
    const result = lstsq([...F, F[0]], [0.1, 5, 0.1]);
    expectDigits(result.coefficients, lstsq(F, [0.1, 5]).coefficients, 15);
    expect(result).toMatchObject({ residualSumOfSquares: 0, rSquared: 1 });
  });

  test("fit several outputs, on workers too, and are stored whole", async () => {
    const random = new Random(4);
    const [x, y, other] = [random.matrix(12, 40), random.matrix(12, 2), random.matrix(3, 40)];
    const options = { rankDeficient: "minimum-norm" };
    const result = fit(x, y, options);
    const each = transpose(y).map((own) => [...fit(x, own, options).coefficients]);
    expect([...result.coefficients]).toEqual(transpose(each).flat());
    expectClose(result.predict(x), y, 1e-14);
    expect((await fitParallel(x, y, options)).coefficients).toEqual(result.coefficients);

    const stored = Fit.fromJSON(JSON.parse(JSON.stringify(result)));
    expect(stored.predict(other)).toEqual(result.predict(other));
    expect(stored.covariance({ scaled: false })).toEqual(result.covariance({ scaled: false }));
  });

  test("are stored with a covariance factor that does not tell one row from another", () => {
    const random = new Random(8);
    const [F, y] = [random.matrix(3, 7), random.vector(3)];
    const [a, b, c] = F;
    // A rotation keeps the sums of products, and so the model.
    const rotated = [
      c,
      ...[1, -1].map((sign) => a.map((v, k) => (v + sign * b[k]) * Math.SQRT1_2)),
    ];
    const stored = (rows) => JSON.parse(JSON.stringify(lstsq(rows, y))).covarianceFactor;
    expectClose(stored(F).map(Math.abs), stored(rotated).map(Math.abs), 1e-13);
  });
});

test.each([0, 1000])("many dependent columns about %d share as their copies do", (offset) => {
  // The terms a·x, b·x and c·x together act as one, which is √(a² + b² + c²) times x.
  const [random, shares, length] = [new Random(5), [1, 2, -2], 3];
  const x = random.matrix(400, 12).map((row) => row.map((value) => value + offset));
  const y = random.response(x, 1);
  const copies = x.map((row) => shares.flatMap((share) => row.map((value) => share * value)));
  const result = fit(copies, y, { rankDeficient: "minimum-norm" });
  const plain = fit(x, y, { refine: true });
  const shared = ([first, ...rest], f = (value) => value) => [
    first,
    ...shares.flatMap((share) => rest.map((value) => f((share * value) / length ** 2))),
  ];
  expectDigits(result.coefficients, shared(plain.coefficients), 14);
  expectDigits(result.standardErrors, shared(plain.standardErrors, Math.abs), 10);
  expectDigits(result.residualSumOfSquares, plain.residualSumOfSquares, 14);
  expect(result.rank).toBe(13);
  expect(result.errorEstimate).toBeLessThanOrEqual(1e-10);
});

test("errorEstimate counts the least term of a shortest solution", () => {
  const F = [[0.001, 1e20, 0.7]];
  const { coefficients, errorEstimate } = lstsq(F, [1]);
  const errors = promisedErrors(coefficients, exactFit(F, [1], { shortest: true }));
  expect(Math.max(...errors)).toBeLessThanOrEqual(Math.min(errorEstimate + Number.EPSILON, 1e-10));
});

describe("the covariance of a shortest solution", () => {
  /** That of the exact pseudo-inverse, each entry to 12 digits of the product of its deviations. */
  function expectCovariance(result, F) {
    const shortest = (y) => exactFit(F, y, { shortest: true }).coefficients;
    const inverse = transpose(F.map((_, i) => shortest(unit(F.length, i))));
    const products = inverse.flatMap((a) => inverse.map((b) => [dot(a, b), norm(a) * norm(b)]));
    for (const model of [result, Fit.fromJSON(JSON.stringify(result))]) {
      model.covariance({ scaled: false }).forEach((value, k) => {
        expect(Math.abs(value - products[k][0])).toBeLessThanOrEqual(1e-12 * products[k][1]);
      });
    }
  }

  test.each([
    [1e-4, 1e5],
    [1e5, 1e-4],
    [-1e-4, 1e5],
    [1e-20, -1e20],
    [1, 3e4, -7e4],
  ])("holds for the single row %d, %d", (...row) => {
    expectCovariance(lstsq([row], [1]), [row]);
  });

  test.each([1, 1e4, 1e9, 1e15])("holds for an intercept beside units of %d", (size) => {
    const options = { rankDeficient: "minimum-norm" };
    const rows = new Random(1).matrix(2, 3).map((row) => row.map((value) => (value + 3) * size));
    for (const x of [rows, [...rows, ...rows, rows[0]]]) {
      const [y, F] = [range(x.length), x.map((row) => [1, ...row])];
      expectCovariance(fit(x, y, options), F);
      expectCovariance(new Accumulator(options).add(x, y).solve(), F);
    }
  });

  test("has the signs of a negative constant, as has that of the only solution", () => {
    const F = [1, 2, 4].map((x) => [-1, x]);
    expectCovariance(lstsq(F, [1, 2, 2]), F);
  });
});

describe("many columns", () => {
  test.each([101, 130])("of which there are %d have the inverse as their covariance", (m) => {
    const random = new Random(m);
    const F = random.matrix(m + 2, m);
    const covariance = lstsq(F, random.vector(m + 2)).covariance({ scaled: false });
    const columns = transpose(F);
    const gram = columns.map((a) => columns.map((b) => dot(a, b)));
    const product = range(m).map((i) => gram.map((row) => dot(row, covariance.subarray(i * m))));
    expectClose(
      product,
      range(m).map((i) => unit(m, i)),
      1e-11,
    );
  });

  test("keep their light rows beside a far heavier one, wherever it is", () => {
    const random = new Random(6);
    const F = random.matrix(120, 120);
    const logDeterminant = (rows) =>
      diagonal(qr(rows).R, 120).reduce((sum, pivot) => sum + Math.log2(pivot), 0);
    for (const heavy of [0, 60, 119]) {
      const rows = F.map((row, i) => row.map((value) => (i === heavy ? value * 2 ** 30 : value)));
      expect(Math.abs(logDeterminant(rows) - 30 - logDeterminant(F))).toBeLessThan(1e-11);
    }
  });

  test("have the λ with the lowest cross-validation score, and the exact ridge solution", () => {
    const random = new Random(7);
    const x = random.conditioned(150, 70, 30);
    const y = random.response(x, 3);
    const score = (own) => own.residualSumOfSquares / own.residualDegreesOfFreedom ** 2;
    const best = fit(x, y, { ridge: "gcv" });
    for (const factor of [0.999, 1.001])
      expect(score(best)).toBeLessThan(score(fit(x, y, { ridge: best.ridge * factor })));

    const rows = [...x.map((row) => [1, ...row]), ...range(70).map((k) => unit(71, k + 1))];
    const weights = range(220).map((i) => (i < 150 ? 1 : best.ridge));
    const stacked = lstsq(rows, [...y, ...range(70).fill(0)], { weights });
    expectClose(best.coefficients, stacked.coefficients, 1e-13);
    // With A⁻¹ the stacked covariance, the sandwich is A⁻¹ − λ·A⁻¹PA⁻¹.
    const inverse = stacked.covariance({ scaled: false });
    const sandwich = diagonal(inverse, 71).map(
      (own, k) => own - best.ridge * norm(inverse.subarray(71 * k + 1, 71 * k + 71)) ** 2,
    );
    expectDigits(diagonal(best.covariance({ scaled: false }), 71), sandwich, 11);
  });
});
