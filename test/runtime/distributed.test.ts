import { deserialize, serialize } from "node:v8";
import * as gramfit from "gramfit";
import { fitDistributed, mergeParts, reducePart } from "gramfit/distributed";
import { describe, expect, test } from "vitest";
import { expectClose } from "../support/expect.js";
import { Random } from "../support/random.js";

const { fit, fitNonlinear, fitStream } = gramfit;

/** Sorted, so that no part is like another, and some levels occur only in the last. */
function makeData(n) {
  const random = new Random(19);
  const column = (value) => Array.from({ length: n }, (_, i) => value(i));
  const x = column((i) => (4 * (i + random.uniform())) / n);
  const z = column(() => random.normal());
  const g = column((i) => (i > 0.95 * n ? "a" : ["d", "c", "b"][i < n / 3 ? 0 : i % 3]));
  const y = column((i) => Math.sin(x[i]) + z[i] / 2 + Number(g[i] === "c") + random.normal());
  return {
    x,
    z,
    g,
    y,
    when: column((i) => new Date(1.7e12 + 1000 * i)),
    gappy: column((i) => (i < n / 3 || i % 7 === 0 ? null : g[i])),
    w: column((i) => (i % 11 ? random.uniform(0.5, 2) : 0)),
    firm: column((i) => `f${(i * i) % 97}`),
    year: column((i) => Math.floor((40 * i) / n)),
    won: column((i) => y[i] > 0.5),
    count: column((i) => Math.floor(Math.exp(y[i] / 2))),
    decay: column((i) => 3 * Math.exp(-0.8 * x[i]) + 1 + 0.1 * random.normal()),
  };
}

const slice = (data, from, to) =>
  Object.fromEntries(Object.entries(data).map(([name, own]) => [name, own.slice(from, to)]));

/** Parts of unequal sizes, each in two batches. Three are empty, and one has a single row. */
function split(data) {
  const n = data.x.length;
  const ends = [0, 0, 1, 0.3 * n, 0.3 * n, 0.9 * n, n, n].map(Math.floor);
  return ends.slice(1).map((end, k) => {
    const middle = (ends[k] + end) >> 1;
    return end > ends[k] ? [slice(data, ends[k], middle), slice(data, middle, end)] : [];
  });
}

const copy = (value) => deserialize(serialize(value));

const reduce = (job, parts, k) =>
  reducePart(job, { part: k + 1, of: parts.length }, () => parts[k]);

/** Everything crosses as a copy. One part comes twice, some are merged early, and the order is wrong. */
function runnerFor(parts, jobs = []) {
  return async (given) => {
    const job = copy(given);
    jobs.push(job);
    const states = [];
    for (const k of parts.keys()) states.push(copy(await reduce(job, parts, k)));
    const early = copy(mergeParts(job, states.slice(1, 4)));
    return [...states.slice(4).reverse(), states[2], early, states[0], states.at(-1)];
  };
}

/** A minimum that is found by its values, as a smoother's λ is, has only half the digits. */
const MODELS = {
  "factors and products": ["y ~ x * g + z"],
  "powers of timestamps": ["y ~ poly(when, 3) + z"],
  "learned scales": ["y ~ scale(x) + I(z - mean(z))"],
  "knots at quantiles": ["y ~ bs(x, df = 12) + g"],
  "several outputs": ["cbind(y, decay) ~ x + g"],
  weights: ["y ~ x + g", { weights: "w" }],
  "a column that starts with no value": ["y ~ x + gappy", { missing: "omit" }],
  "a chosen reference": ['y ~ z + relevel(g, ref = "b")'],
  "a reference that some parts have no level for": [
    'y ~ relevel(gappy, ref = "b")',
    { missing: "omit" },
  ],
  "a dependent term": ["y ~ x + z + I(x + z)"],
  "robust errors": ["y ~ x + g", { standardErrors: "hc3" }],
  "clustered errors": ["y ~ x + z", { standardErrors: { cluster: ["firm", "year"] } }],
  "lagged errors": ["y ~ x + z", { standardErrors: { lags: 5 } }],
  ridge: ["y ~ x + z + g", { ridge: 3 }],
  bounds: ["y ~ x + z", { bounds: { lower: 0 } }],
  "the lasso by cross-validation": [
    "y ~ x + z + g",
    { penalty: gramfit.lasso("cv"), weights: "w" },
  ],
  smoothing: ["y ~ bs(x, df = 20) + z", { penalty: gramfit.roughness() }, 1e-5],
  "Huber's loss": ["y ~ x + g", { loss: gramfit.huber() }],
  bisquare: ["y ~ x + z", { loss: gramfit.bisquare() }, 1e-6],
  "a quantile": ["y ~ x + z", { loss: gramfit.quantile(0.9), weights: "w" }],
  minimax: ["y ~ x + z", { loss: gramfit.minimax() }],
  "a logistic model": ["won ~ bs(x, df = 5) + g", { family: gramfit.binomial() }],
  "counts with an offset and clusters": [
    "count ~ z + offset(x / 4)",
    { family: gramfit.poisson(), standardErrors: { cluster: "firm" } },
  ],
  "a family under the lasso": [
    "won ~ x + z",
    { family: gramfit.binomial(), penalty: gramfit.lasso(0.01) },
  ],
  "a nonlinear formula": ["decay ~ a * exp(-k * x) + c", { start: { k: 1 } }],
  "a ready-made curve": ["decay ~ x", { model: gramfit.exponential() }],
  "a robust curve": ["decay ~ a * exp(-k * x) + c", { start: { k: 1 }, loss: gramfit.huber() }],
};

const finite = (values) => [...values].map((value) => (Number.isNaN(value) ? -1 : value));

describe.each([600, 20_000])("%i rows in parts", (n) => {
  const data = makeData(n);
  const parts = split(data);

  test.each(Object.keys(MODELS))("give the fit in memory, with %s", async (name) => {
    const [formula, options = {}, tolerance = 1e-9] = MODELS[name];
    const whole = (options.start || options.model ? fitNonlinear : fit)(formula, data, options);
    const streamed = await fitStream(() => parts.flat(), { ...options, formula });
    const spread = await fitDistributed(runnerFor(parts), { ...options, formula });
    for (const own of [streamed, gramfit.Fit.fromJSON(JSON.parse(JSON.stringify(spread)))]) {
      for (const key of ["terms", "predictors", "observations", "omitted", "rank"])
        expect(own[key]).toEqual(whole[key]);
      expectClose(own.coefficients, whole.coefficients, tolerance);
      expectClose(finite(own.standardErrors), finite(whole.standardErrors), tolerance);
      const some = slice(data, n - 13, n - 9);
      expectClose(finite(own.predict(some)), finite(whole.predict(some)), tolerance);
    }
  });
});

describe("a distributed fit", () => {
  const data = makeData(600);
  const fitParts = (parts, options, jobs) =>
    fitDistributed(runnerFor(parts, jobs), { formula: "y ~ x", ...options });

  test("reads a sample only once, however many steps it takes on it", async () => {
    const jobs = [];
    const options = { formula: "won ~ x + z", family: gramfit.binomial() };
    await fitParts(split(makeData(40_000)), options, jobs);
    expect(jobs.length).toBeLessThan(12);
  });

  test("names the first fault in the data, and its part", async () => {
    const x = data.x.with(200, Infinity).with(590, NaN);
    await expect(fitParts(split({ ...data, x }))).rejects.toThrow(
      /^part 5: batch 0: .*20.*Infinity/,
    );
  });

  test("refuses a column whose kind differs between parts", async () => {
    const parts = split(data).with(6, [{ x: ["one"], y: [1] }]);
    await expect(fitParts(parts)).rejects.toThrow(
      'column "x" holds numbers in one part, and strings in another',
    );
  });

  test("refuses a reference that no part has", async () => {
    await expect(fitParts(split(data), { formula: 'y ~ relevel(g, ref = "e")' })).rejects.toThrow(
      'g has no level "e"',
    );
  });

  test("refuses parts that are all empty", async () => {
    await expect(fitParts(split(data).map(() => []))).rejects.toThrow("at least 1 row");
  });

  test("refuses a part whose rows change", async () => {
    let rows = 600;
    const run = async (job) => [
      await reducePart(job, { part: 1, of: 1 }, () => [slice(data, 0, rows--)]),
    ];
    await expect(fitDistributed(run, { formula: "y ~ x" })).rejects.toThrow(
      "part 1: the source must give the same rows",
    );
  });

  test.each([1, 4, 7])("refuses states without part %i", async (lost) => {
    const parts = split(data);
    const run = async (job) =>
      (await Promise.all(parts.map((_, k) => reduce(job, parts, k)))).toSpliced(lost - 1, 1);
    await expect(fitDistributed(run, { formula: "y ~ x" })).rejects.toThrow(
      `the state of part ${lost} is missing`,
    );
  });

  test("refuses the state of an earlier job, and one that overlaps another", async () => {
    const [jobs, parts] = [[], split(data)];
    await fitParts(parts, {}, jobs);
    const states = await Promise.all(parts.map((_, k) => reduce(jobs[1], parts, k)));
    expect(() => mergeParts(jobs[2], states)).toThrow("from another job");
    const overlapping = [states.slice(0, 3), states.slice(2)].map((own) =>
      mergeParts(jobs[1], own),
    );
    expect(() => mergeParts(jobs[1], overlapping)).toThrow("part 3 has been merged into two");
  });

  test("refuses rows that are divided anew between jobs", async () => {
    const run = (job) => runnerFor([...split(data), ...Array(job.round).fill([])])(job);
    await expect(fitDistributed(run, { formula: "y ~ x" })).rejects.toThrow("in 7 and in 8");
  });

  test("passes on a failure to read a part, which may be retried", async () => {
    const failure = new TypeError("fetch failed");
    const run = async (job) => [
      await reducePart(job, { part: 1, of: 1 }, () => {
        throw failure;
      }),
    ];
    await expect(fitDistributed(run, { formula: "y ~ x" })).rejects.toBe(failure);
  });

  test("refuses a model that is code", async () => {
    await expect(fitParts(split(data), { model: () => 1, start: { a: 1 } })).rejects.toThrow(
      "code cannot be sent",
    );
  });
});

describe("a stream that can be read again", () => {
  const { x, decay: y } = makeData(600);
  const batches = [0, 300].map((at) => ({ x: x.slice(at, at + 300), y: y.slice(at, at + 300) }));

  test("fits a callback to (x, y)", async () => {
    const options = { model: ([t], { a, k }) => a * Math.exp(-k * t), start: { a: 1, k: 1 } };
    const streamed = await fitStream(() => batches, options);
    expectClose(streamed.coefficients, fitNonlinear(x, y, options).coefficients, 1e-8);
  });

  test("refuses a loss with several outputs", async () => {
    const two = () => [{ x, y: { y, x } }];
    await expect(fitStream(two, { loss: gramfit.huber() })).rejects.toThrow("several outputs");
  });

  test("is what a nonlinear model needs", async () => {
    await expect(fitStream(batches, { model: gramfit.exponential() })).rejects.toThrow(
      "needs a function",
    );
  });
});
