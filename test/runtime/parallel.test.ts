import { deepStrictEqual } from "node:assert";
import { Worker } from "node:worker_threads";
import { custom, fit, linear, NumericalError } from "gramfit";
import { fitParallel, WorkerError } from "gramfit/parallel";
import { afterEach, describe, expect, test, vi } from "vitest";
import { expectPromise, expectResidual } from "../support/expect.js";
import { flatMatrix, range, transpose } from "../support/numbers.js";
import { exactFit } from "../support/oracle.js";
import { Random } from "../support/random.js";
import { runScript } from "../support/script.js";
import { expectSameFit, PROBLEMS } from "../support/streams.js";

const workers = [];
process.on("worker", (worker) => workers.push(worker));
afterEach(() => vi.restoreAllMocks());

function repeat(values, copies, Memory = ArrayBuffer) {
  const result = new Float64Array(new Memory(8 * values.length * copies));
  for (let k = 0; k < copies; k++) result.set(values, k * values.length);
  return result;
}

/** Enough rows for ten parts: a few distinct ones, repeated, so that the oracle stays quick. */
function large({ condition = 10, noise = 1, Memory } = {}) {
  const [random, copies] = [new Random(5), 25_000];
  const F = random.conditioned(37, 4, condition);
  const y = random.response(F, noise);
  const weights = F.map(() => random.uniform(0.1, 10));
  return {
    x: { data: repeat(F.flat(), copies, Memory), rows: 37 * copies, cols: 4 },
    y: repeat(y, copies, Memory),
    options: { basis: linear(), weights: repeat(weights, copies, Memory), threads: 2 },
    truth: exactFit(F, y, { weights, copies }),
  };
}

describe("the results of fitParallel", () => {
  test.each([
    [1, 1],
    [1e5, 1e-9],
    [1e11, 1],
  ])("keep the promise at condition %d and noise %d", async (condition, noise) => {
    const { x, y, options, truth } = large({ condition, noise });
    const result = await fitParallel(x, y, options);
    expectPromise(result, truth);
    expectResidual(result.residualStandardDeviation, truth);
  });

  test.each(Object.keys(PROBLEMS))("are those of fit: %s", async (name) => {
    const { data, options } = PROBLEMS[name](new Random(1), 150_000);
    const { x, y, ...weighting } = data;
    expectSameFit(await fitParallel(x, y, { ...options, ...weighting }), data, options, 1e-10);
  });

  test("depend on neither the threads, the kind of memory nor other fits", async () => {
    const results = await Promise.all(
      [1, 2, 3, 5].map((threads) => {
        const { x, y, options } = large({
          condition: 1e7,
          Memory: threads > 2 ? SharedArrayBuffer : ArrayBuffer,
        });
        return fitParallel(x, y, { ...options, threads });
      }),
    );
    expect(new Set(results.map((result) => JSON.stringify(result))).size).toBe(1);
  });

  test("are the same for every form of data, which stays untouched", async () => {
    const rows = new Random(3).matrix(200_000, 2).map((row) => row.map(Math.fround));
    const [a, b] = transpose(rows);
    const y = a.map((value, j) => (j % 1000 ? value + Math.sin(j) : null));
    const flat = flatMatrix(rows);
    const forms = [
      rows,
      flat,
      flatMatrix(rows, Float32Array),
      { x1: a, x2: Float32Array.from(b) },
      { ...flat, data: Float64Array.from([...a, ...b]), order: "column-major" },
    ];
    for (const x of forms) {
      expectSameFit(
        await fitParallel(x, y, { missing: "omit" }),
        { x, y },
        { missing: "omit" },
        1e-10,
      );
    }
    deepStrictEqual(flat, flatMatrix(rows));
  });

  test("include the smallest problems", async () => {
    expect([...(await fitParallel([1, 2, 3], [2, 3, 7])).coefficients]).toEqual([-1, 2.5]);
  });
});

test.each([
  [SharedArrayBuffer, false],
  [ArrayBuffer, true],
])("input in %o is copied to workers only if it is not shared (%s)", async (Memory, copied) => {
  const { x, y, options } = large({ Memory });
  const post = vi.spyOn(Worker.prototype, "postMessage");
  await fitParallel(x, y, options);
  const jobs = post.mock.calls.map(([message]) => message.a[0]).filter((job) => job.x);
  expect(jobs.length).toBeGreaterThan(2);
  for (const job of jobs) {
    expect(job.x.runs[0].buffer !== x.data.buffer).toBe(copied);
    expect(job.y.runs[0].buffer !== y.buffer).toBe(copied);
  }
});

test("progress rises to the last row in each pass", async () => {
  const { x, y, options } = large({ condition: 1e9 });
  const seen = [];
  await fitParallel(x, y, { ...options, onProgress: (progress) => seen.push(progress) });
  const passes = seen.at(-1).pass;
  expect(passes).toBeGreaterThan(2);
  const done = seen.map(({ pass, rows, totalRows }) => pass - 1 + rows / totalRows);
  expect(done.every((value, k) => value > (done[k - 1] ?? 0))).toBe(true);
  expect(done.filter(Number.isInteger)).toEqual(range(passes).map((k) => k + 1));
});

describe("a fit that ends early leaves the pool usable", () => {
  const { x, y, options, truth } = large();
  afterEach(async () => expectPromise(await fitParallel(x, y, options), truth));

  test("when aborted beforehand", async () => {
    await expect(fitParallel(x, y, { ...options, signal: AbortSignal.abort("no") })).rejects.toBe(
      "no",
    );
  });

  test("when aborted midway", async () => {
    const controller = new AbortController();
    const onProgress = vi.fn(() => controller.abort("enough"));
    await expect(
      fitParallel(x, y, { ...options, signal: controller.signal, onProgress }),
    ).rejects.toBe("enough");
    await fitParallel(x, y, options);
    expect(onProgress).toHaveBeenCalledTimes(1);
  });

  test("when onProgress throws", async () => {
    const onProgress = () => {
      throw new Error("no display");
    };
    await expect(fitParallel(x, y, { ...options, onProgress })).rejects.toThrow("no display");
  });

  test("when its workers die", async () => {
    let deaths;
    const onProgress = () => (deaths ??= workers.map((worker) => worker.terminate()));
    await expect(fitParallel(x, y, { ...options, onProgress })).rejects.toThrow(WorkerError);
    await Promise.all(deaths);
  });

  test("after a bad value, which is named as fit names it", async () => {
    const bad = y.with(700_001, NaN).with(900_000, Infinity);
    await expect(fitParallel(x, bad, options)).rejects.toThrow("y[700001] must be a finite number");
    const text = Array.from(y).with(500_001, "5");
    await expect(fitParallel(x, text, options)).rejects.toThrow(
      'y[500001] must be a number, got "5"',
    );
  });

  test("after dependent columns", async () => {
    await expect(fitParallel({ a: y, b: y }, y, { rankDeficient: "error" })).rejects.toThrow(
      NumericalError,
    );
  });
});

test("workers are reused", async () => {
  const { x, y, options } = large();
  await fitParallel(x, y, options);
  const started = workers.length;
  await fitParallel(x, y, options);
  expect(started).toBeGreaterThan(1);
  expect(workers.length).toBe(started);
});

test("workers keep Node alive until the answer, and no longer", () => {
  const script = `
    import { fitParallel } from "gramfit/parallel";
    const x = new Float64Array(2e6).map((_, j) => Math.sin(j));
    fitParallel(x, x, { threads: 2 }).then(({ rank }) => console.log(String(rank)));`;
  // The preload would fail in a worker.
  expect(runScript(script, ["--import", "data:text/javascript,process.chdir('.')"])).toBe("2\n");
});

test.each([
  [{ basis: custom([() => 1]) }, "Compute its terms as columns"],
  [{ threads: 0 }, "threads must be an integer of at least 1"],
  [{ threads: 1e6 }, "threads is limited to 128"],
  [{ thread: 2 }, 'unknown option "thread"'],
])("%o is refused", async (options, message) => {
  await expect(fitParallel([1, 2], [1, 2], options)).rejects.toThrow(message);
});

test("fit can run while a parallel fit waits", async () => {
  const { x, y, options, truth } = large({ condition: 1e9 });
  const other = new Random(1).matrix(300, 100);
  expectPromise(
    await fitParallel(x, y, { ...options, onProgress: () => fit(other, range(300)) }),
    truth,
  );
});
