import fc from "fast-check";
import {
  Accumulator,
  affine,
  blockDesign,
  custom,
  fit,
  linear,
  perOutput,
  polynomial,
} from "gramfit";
import { describe, expect, test } from "vitest";
import { expectClose, expectDigits } from "../support/expect.js";
import { range, transpose } from "../support/numbers.js";
import { Random } from "../support/random.js";
import { runScript } from "../support/script.js";
import { batchesOf, expectSameFit, PROBLEMS } from "../support/streams.js";

describe.each(["auto", "cholesky"])("method %s", (method) => {
  test.each(Object.keys(PROBLEMS))("batches of any size give the one-shot fit: %s", (name) => {
    fc.assert(
      fc.property(fc.nat(), fc.constantFrom(2, 40, 3000), (seed, largest) => {
        const random = new Random(seed);
        const { data, options } = PROBLEMS[name](random, largest === 2 ? 150 : 6000);
        const accumulator = new Accumulator({ ...options, method });
        for (const { x, y, ...weighting } of batchesOf(data, () => random.integer(0, largest))) {
          accumulator.add(x, y, weighting);
        }
        expectSameFit(accumulator.solve(), data, options, method === "auto" ? 1e-11 : 1e-8);
      }),
      { numRuns: Math.ceil(fc.readConfigureGlobal().numRuns / 8) },
    );
  });
});

test("an accumulator updates by Householder QR by default, and stays usable after solving", () => {
  const accumulator = new Accumulator();
  const first = accumulator.add([1, 2], [2, 3]).solve();
  expect(accumulator.add([3], [7])).toBe(accumulator);
  expectDigits(accumulator.solve().coefficients, [-1, 2.5], 14);
  expectDigits(first.predict([3]), 4, 14);
  expect(first).toMatchObject({ method: "qr", refined: false, observations: 2 });
});

test("rounding errors do not pile up over many one-row batches", () => {
  const accumulator = new Accumulator();
  for (let j = 0; j < 30_000; j++) {
    const celsius = 36 + (j % 7) / 10;
    accumulator.add([[celsius, celsius * 1.8 + 32]], [3 * celsius + (j % 2 ? 1 : -1)]);
  }
  const result = accumulator.solve();
  expect(result.aliased).toEqual([2]);
  const celsius = range(30_000).map((j) => 36 + (j % 7) / 10);
  const expected = fit(
    celsius,
    celsius.map((c, j) => 3 * c + (j % 2 ? 1 : -1)),
    { refine: true },
  );
  expectDigits(result.coefficients[1], expected.coefficients[1], 14);
});

test("named columns of x and y are matched by name in every batch", () => {
  const [a, b, u, v] = new Random(1).matrix(4, 20);
  const half = (values, k) => values.slice(10 * k, 10 * k + 10);
  const result = new Accumulator()
    .add({ a: half(a, 0), b: half(b, 0) }, { u: half(u, 0), v: half(v, 0) })
    .add({ b: half(b, 1), a: half(a, 1) }, { v: half(v, 1), u: half(u, 1) })
    .solve();
  expectClose(result.coefficients, fit({ a, b }, { u, v }).coefficients, 1e-14);
});

test("a refused batch changes nothing", () => {
  const random = new Random(2);
  const x = random.matrix(9000, 2);
  const y = random.response(x, 1);
  let calls = Infinity;
  const fragile = ([a]) => {
    if (calls-- === 0) throw new Error("tired");
    return a;
  };
  const accumulator = new Accumulator({ basis: custom([() => 1, fragile]) });
  expect(() => accumulator.add([1, NaN], [1, 2])).toThrow("x[1]");
  const before = { ...accumulator.add(x, y).solve() };

  expect(() => accumulator.add(x, y.with(8999, NaN))).toThrow("y[8999]");
  expect(() => accumulator.add([1], [1])).toThrow("x must have 2 columns, got 1");
  expect(() => accumulator.add(x, transpose([y, y]))).toThrow("y must have 1 column, got 2");
  expect(() => accumulator.add(x, y, { weightBlocks: y })).toThrow(
    "must come with the first batch",
  );
  expect(() => accumulator.add(x, y, { basis: affine() })).toThrow('unknown option "basis"');
  calls = 16_000;
  expect(() => accumulator.add(x, y)).toThrow("tired");
  expect({ ...accumulator.solve() }).toEqual(before);
});

test("accumulators can be interleaved", () => {
  const bases = [linear(), polynomial(3), perOutput([affine()]), blockDesign({ outputs: 1 })];
  const [together, apart] = [0, 1].map(() => bases.map((basis) => new Accumulator({ basis })));
  const batches = range(5).map((seed) => new Random(seed).matrix(2, 700));
  for (const [x, y] of batches) for (const accumulator of together) accumulator.add(x, y);
  for (const accumulator of apart) for (const [x, y] of batches) accumulator.add(x, y);
  together.forEach((accumulator, k) =>
    expect({ ...accumulator.solve() }).toEqual({ ...apart[k].solve() }),
  );
});

test("outputs is checked, and decides the form of the statistics", () => {
  const y = [[2], [3], [7]];
  expect(new Accumulator({ outputs: 1 }).add([1, 2, 3], y).solve().rSquared).toBeTypeOf("number");
  expect(() => new Accumulator({ outputs: 2 }).add([1, 2, 3], y)).toThrow(
    "y must have 2 columns, as outputs says, got 1",
  );
});

test("an accumulator refuses what it cannot do, with the reason", () => {
  expect(() => new Accumulator().add([], []).solve()).toThrow("none has been added");
  expect(() => new Accumulator({ refine: true })).toThrow("needs to read the data again");
  expect(() => new Accumulator({ weights: [1] })).toThrow("it comes with each batch");
});

test("a dropped accumulator leaks nothing", () => {
  const script = `
    import { Accumulator } from "gramfit";
    const x = { data: new Float64Array(6400).map(Math.random), rows: 100, cols: 64 };
    const used = async (accumulators) => {
      while (accumulators--) new Accumulator().add(x, x.data.subarray(0, 100));
      for (let k = 0; k < 3; k++) await new Promise((resolve) => setTimeout(resolve, 10, gc()));
      const { heapUsed, external } = process.memoryUsage();
      return heapUsed + external;
    };
    const before = await used(100);
    console.log((await used(1000)) - before);`;
  // Their states come to 35 MB.
  expect(Number(runScript(script, ["--expose-gc"]))).toBeLessThan(2e6);
});

test("weights may leap across the whole range of a double", () => {
  const accumulator = new Accumulator().add([1, 2], [1, 3], { weights: [1e-300, 1e-300] });
  for (const x of [3, 4, 6]) accumulator.add([x], [x * x], { weights: [1e300] });
  expectDigits(accumulator.solve().coefficients, [-135 / 7, 64 / 7], 14);
});
