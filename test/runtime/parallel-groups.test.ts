import { bspline, categorical, custom, fitMany, polynomial } from "gramfit";
import { fitManyParallel } from "gramfit/parallel";
import { expect, test } from "vitest";
import { expectClose } from "../support/expect.js";
import { FORMS, problemOf, subset } from "../support/forms.js";
import { range } from "../support/numbers.js";
import { Random } from "../support/random.js";

// Three parts. Group 1500 is singular.
const by = range(2100 * 12).map((j) => j % 2100);
const [draws, y] = new Random(1).matrix(2, by.length);
const x = draws.map((value, j) => (by[j] === 1500 ? 1 : value));

test.each([
  ["lines", x, {}],
  ["quadratics with weights", x, { basis: polynomial(2), weights: draws.map(Math.abs) }],
  ["splines that learn", x, { basis: bspline({ knots: 1, degree: 1 }) }],
  ["factors", by.map((_, j) => "abc"[Math.floor(j / 2100) % 3]), { basis: categorical() }],
])(
  "workers share groups of %s, with one result for any number of threads",
  async (_, x, options) => {
    const [one, two] = await Promise.all(
      [1, 2].map((threads) => fitManyParallel(x, y, { ...options, by, threads })),
    );
    const here = fitMany(x, y, { ...options, by });
    expect({ ...two }).toEqual({ ...one });
    expect(two).toMatchObject({ keys: here.keys, rank: here.rank, degenerate: here.degenerate });
    expectClose(two.coefficients, here.coefficients, 1e-10);
    for (const g of [0, 1500, 2099])
      expectClose(two.get(g).predict([x[g]]), here.get(g).predict([x[g]]), 1e-10);
  },
);

test.each(FORMS)("workers fit groups under a penalty: %s", async (form) => {
  const args = subset(problemOf(form, new Random(1), 50), () => true, {
    offsets: [0, 20, 20, 50],
    ridge: 1,
  });
  const [there, here] = [await fitManyParallel(...args), fitMany(...args)];
  expect({ ...there }).toEqual({ ...here });
  expect(there.get(2).covariance()).toEqual(here.get(2).covariance());
});

test("bigints that cannot be rounded without loss have no fit there either", async () => {
  const times = range(20).map((j) => 2n ** 60n + BigInt(j * 1001));
  const fits = await fitManyParallel(times, y.slice(0, 20), { offsets: [0, 10, 20] });
  expect([...fits.rank]).toEqual([0, 0]);
});

test("progress is reported in order, and a signal stops the work", async () => {
  const rows = [];
  await fitManyParallel(x, y, { by, onProgress: (progress) => rows.push(progress.rows) });
  expect(rows).toEqual([1024, 2048, 2100].map((groups) => 12 * groups));
  const stop = new AbortController();
  const options = { by, signal: stop.signal, onProgress: () => stop.abort(new Error("enough")) };
  await expect(fitManyParallel(x, y, options)).rejects.toThrow("enough");
});

test("a fault is named as the caller wrote it, and callbacks are refused", async () => {
  const holed = y.map((value, j) => (j === 4000 ? NaN : value));
  await expect(fitManyParallel(x, holed, { by })).rejects.toThrow(
    "y[4000] must be a finite number",
  );
  await expect(fitManyParallel(x, y, { by, basis: custom([(t) => t]) })).rejects.toThrow(
    "use fitMany()",
  );
});
