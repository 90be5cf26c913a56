// categorical() without a list of levels.

import fc from "fast-check";
import {
  Accumulator,
  affine,
  categorical,
  concat,
  Fit,
  fit,
  on,
  perOutput,
  polynomial,
  tensor,
} from "gramfit";
import { fitParallel } from "gramfit/parallel";
import { describe, expect, test } from "vitest";
import { expectClose } from "../support/expect.js";
import { range } from "../support/numbers.js";
import { Random } from "../support/random.js";
import { batchesOf } from "../support/streams.js";

const MODELS = {
  "two factors and a curve": (a, b) => concat(on(2, polynomial(2)), on(0, a), on(1, b)),
  "a line for each level": (a) => tensor(on(0, a), on(2, affine())),
  "every pair of levels, one of them empty": (a, b) => tensor(on(0, a), on(1, b)),
  "a factor for each output": (a, b) => perOutput([on(0, a), concat(on(2, affine()), on(1, b))]),
};

describe.each(Object.entries(MODELS))("%s", (_, make) => {
  test("is as if the levels were listed in order, however they arrive", async () => {
    await fc.assert(
      fc.asyncProperty(fc.nat(), fc.constantFrom(1, 40), async (seed, size) => {
        const random = new Random(seed);
        // Levels come late, and the first in order comes last. "b" never meets 10.
        const x = range(120)
          .map((j) => ["dbca"[random.integer(0, j / 30) % 4], [10, 9, 200][j % 3], 1.7e12 + j])
          .filter(([a, b]) => a !== "b" || b !== 10);
        const y = x.map(() => random.vector(2));
        const levels = [0, 1].map((k) =>
          [...new Set(x.map((row) => row[k]))].sort((a, b) => (a > b ? 1 : -1)),
        );
        const expected = fit(x, y, {
          basis: make(...levels.map((own) => categorical({ levels: own }))),
        });

        const options = { basis: make(categorical(), categorical()) };
        const batches = batchesOf({ x, y }, () => random.integer(1, size));
        const added = batches.reduce(
          (all, batch) => all.add(batch.x, batch.y),
          new Accumulator(options),
        );
        const parts = batches.map((batch) =>
          Accumulator.deserialize(new Accumulator(options).add(batch.x, batch.y).serialize()),
        );
        const merged = parts.reduce((all, part) => all.merge(part));
        for (const result of [
          fit(x, y, options),
          await fitParallel(x, y, options),
          added.solve(),
          Fit.fromJSON(JSON.stringify(merged.solve())),
        ]) {
          for (const field of ["terms", "aliased", "predictors"])
            expect(result[field], field).toEqual(expected[field]);
          expectClose(result.predict(x), expected.predict(x), 1e-11);
          expectClose(result.residualSumOfSquares, expected.residualSumOfSquares, 1e-12);
        }
      }),
      { numRuns: Math.ceil(fc.readConfigureGlobal().numRuns / 8) },
    );
  });
});

test("a Cholesky accumulator takes new levels in later batches", () => {
  const accumulator = new Accumulator({ basis: categorical(), method: "cholesky" });
  const result = accumulator.add(["m", "z", "m"], [1, 5, 3]).add(["a"], [10]).solve();
  expectClose(result.coefficients, [10, -8, -5], 1e-13);
});

test("a level that occurs only in rows that are left out is no level", () => {
  const result = fit(["a", "b", "c", "d", "c", null], [null, 1, 2, 3, 4, 5], {
    basis: categorical(),
    missing: "omit",
    weights: [1, 1, 1, 0, 1, 1],
  });
  expect(result).toMatchObject({
    predictors: [{ name: "x", levels: ["b", "c"] }],
    omitted: 2,
    aliased: [],
  });
  expect(() => result.predict(["a"])).toThrow('x[0] must be one of the levels "b", "c", got "a"');
});

test("numbers sort by value, also as text, and before other text", () => {
  const x = ["b", "10", "B", "9", "-1"];
  expect(fit(x, range(5), { basis: categorical() }).predictors[0].levels).toEqual([
    "-1",
    "9",
    "10",
    "B",
    "b",
  ]);
});

test("a refused batch adds no level, and too many are refused", () => {
  const accumulator = new Accumulator({ basis: categorical() }).add(["a", "b"], [1, 2]);
  expect(() => accumulator.add(["c", {}], [1, 2])).toThrow(
    "x[1] must be a string, a finite number or a boolean",
  );
  expect(() => accumulator.add(range(6e5), range(6e5))).toThrow("the limit is 500,000 terms");
  expect(accumulator.solve().terms).toEqual(["(Intercept)", "x=b"]);
});

describe("bigints beyond 2⁵³", () => {
  const ids = [
    -(2n ** 60n) - 1n,
    -(2n ** 60n),
    7n,
    2n ** 53n,
    2n ** 53n + 1n,
    10n ** 18n - 1n,
    10n ** 18n,
  ];
  const y = range(ids.length).map((j) => j * j + 1);

  test.each([
    ["listed", categorical({ levels: ids })],
    ["discovered", categorical()],
  ])("are distinct levels when %s, also once stored", async (_, basis) => {
    const parts = ids.map((id, j) =>
      Accumulator.deserialize(new Accumulator({ basis }).add([id], [y[j]]).serialize()),
    );
    for (const model of [
      fit(ids.toReversed(), y.toReversed(), { basis }),
      await fitParallel(BigInt64Array.from(ids), y, { basis }),
      parts.reduceRight((all, part) => all.merge(part)).solve(),
    ]) {
      const stored = Fit.fromJSON(JSON.stringify(model));
      expect(stored.terms.slice(1)).toEqual(ids.slice(1).map((id) => `x=${id}`));
      expectClose(stored.predict(ids), y, 1e-13);
      expect(() => stored.predict([2n ** 53n + 2n])).toThrow("must be one of the levels");
      // This number may be what is left of either of two levels.
      expect(() => stored.predict([2 ** 53])).toThrow("must be one of the levels");
    }
  });

  test("match a number only if they equal it", () => {
    const model = fit([1, 2 ** 53], [3, 5], { basis: categorical() });
    expectClose(model.predict([1n, 2n ** 53n]), [3, 5], 1e-14);
    const basis = categorical({ levels: [1, 2 ** 53] });
    expect(() => fit([1n, 2n ** 53n + 1n], [3, 5], { basis })).toThrow("must be one of the levels");
  });
});
