import { Accumulator, fit, linear } from "gramfit";
import { describe, expect, test } from "vitest";
import { expectEach } from "../support/expect.js";
import { range } from "../support/numbers.js";
import { Random } from "../support/random.js";

const N = 20_000;

/** No sample takes this row. */
const UNSEEN = 101;

const CASES = {
  "independent columns": (r) => ({ row: () => [r.normal(), 1e6 + r.normal()] }),
  "nearly dependent columns": (r) => ({ row: (i) => [i, i + r.normal()] }),
  "a nearly exact fit": (r) => ({ row: () => r.vector(2), noise: 1e-7 }),
  "a constant among the columns": (r) => ({ row: () => [r.normal(), 3], basis: linear() }),
  "a constant with one exception": (r) => ({
    row: (i) => [r.normal(), i === UNSEEN ? 4 : 3],
    basis: linear(),
  }),
  "a rare indicator": (r) => ({ row: (i) => [r.normal(), Number(i === UNSEEN)] }),
  "one row that makes columns alike": (r) => ({
    row: (i) => (i === UNSEEN ? [1e6, 1e6] : r.vector(2)),
  }),
  "one heavy row far from the rest": (r) => ({
    row: (i) => (i === UNSEEN ? [1e3, -50] : r.vector(2)),
    weights: range(N).map((i) => (i === UNSEEN ? 1e14 : 1)),
  }),
};

describe("a large batch, of which only a sample is seen in advance", () => {
  test.each(Object.keys(CASES))("keeps the accuracy of Householder's method: %s", (name) => {
    const random = new Random(1);
    const { row, noise = 1, basis, weights } = CASES[name](random);
    const x = range(N).map(row);
    const y = x.map(([a, b]) => 7 + 2 * a - 3 * b + noise * random.normal());
    const expected = fit(x, y, { basis, weights, refine: true });
    const inBatchesOf = (size) => {
      const accumulator = new Accumulator({ basis });
      for (let at = 0; at < N; at += size) {
        const part = (column) => column?.slice(at, at + size);
        accumulator.add(part(x), part(y), { weights: part(weights) });
      }
      return accumulator.solve();
    };
    for (const found of [N, N / 2].map(inBatchesOf)) {
      expect(found).toMatchObject({ method: "qr", aliased: [], observations: N });
      expected.coefficients.forEach((value, k) => {
        const scale = Math.max(Math.abs(value), expected.standardErrors[k]);
        expect(Math.abs(found.coefficients[k] - value) / scale).toBeLessThanOrEqual(
          found.errorEstimate,
        );
      });
      expect(found.errorEstimate).toBeLessThanOrEqual(2 * inBatchesOf(1000).errorEstimate);
      const growth = 1 / Math.sqrt(1 - Math.min(expected.rSquared, 1 - 1e-16));
      expectEach(found.residualSumOfSquares, expected.residualSumOfSquares, 4e-15 * growth);
    }
  });

  test("leaves only rounding in the residual of an exact fit", () => {
    const x = range(N).map((i) => [i % 101, i % 37]);
    const found = new Accumulator()
      .add(
        x,
        x.map(([a, b]) => 7 + 2 * a - 3 * b),
      )
      .solve();
    expectEach(found.coefficients, [7, 2, -3], 1e-14);
    expect(found.residualStandardDeviation).toBeLessThanOrEqual(1e-13);
  });

  test("is refused for its first fault, and changes nothing", () => {
    const x = new Random(2).vector(N);
    const y = x.map((value, i) => (i === UNSEEN || i === N - 1 ? NaN : value));
    const accumulator = new Accumulator().add([1, 2], [2, 3]);
    expect(() => accumulator.add(x, y)).toThrow(`y[${UNSEEN}]`);
    expect(() => accumulator.add(y.slice(0, -1), x.slice(0, -1))).toThrow(`x[${UNSEEN}]`);
    expect(accumulator.solve().observations).toBe(2);
  });
});
