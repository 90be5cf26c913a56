import { Readable } from "node:stream";
import { bspline, categorical, concat, fit, fitStream, on } from "gramfit";
import { describe, expect, test } from "vitest";
import { expectDigits } from "../support/expect.js";
import { range } from "../support/numbers.js";
import { Random } from "../support/random.js";
import { batchesOf, expectSameFit, PROBLEMS } from "../support/streams.js";

const SOURCES = {
  "an array": (batches) => batches,
  "a generator": function* (batches) {
    yield* batches;
  },
  "an async generator": async function* (batches) {
    yield* batches;
  },
  "a ReadableStream": (batches) => ReadableStream.from(batches),
  "a Node stream": (batches) => Readable.from(batches),
};

const LINE = { x: [1, 2, 3], y: [2, 3, 7] };

test.each(Object.keys(SOURCES))("%s gives the one-shot fit", async (source) => {
  for (const problem of Object.values(PROBLEMS)) {
    const random = new Random(1);
    const { data, options } = problem(random, 900);
    const batches = batchesOf(data, () => random.integer(0, 90));
    const result = await fitStream(SOURCES[source](batches), options);
    expect(result.method).toBe("qr");
    expectSameFit(result, data, options, 1e-11);
  }
});

test("a batch's arrays may be reused", async () => {
  function* reusing() {
    const batch = { x: new Float64Array(1), y: new Float64Array(1) };
    for (let j = 0; j < 3; j++) {
      [batch.x[0], batch.y[0]] = [LINE.x[j], LINE.y[j]];
      yield batch;
    }
  }
  expectDigits((await fitStream(reusing())).coefficients, [-1, 2.5], 14);
});

test("progress counts rows and batches", async () => {
  const seen = [];
  await fitStream([LINE, { x: [], y: [] }, LINE], {
    onProgress: (progress) => seen.push(progress),
  });
  expect(seen).toEqual([
    { rows: 3, batches: 1 },
    { rows: 3, batches: 2 },
    { rows: 6, batches: 3 },
  ]);
});

describe("abort", () => {
  test("stops an endless source that never waits, and closes it", async () => {
    let closed = false;
    function* endless() {
      try {
        for (;;) yield LINE;
      } finally {
        closed = true;
      }
    }
    await expect(fitStream(endless(), { signal: AbortSignal.timeout(5) })).rejects.toMatchObject({
      name: "TimeoutError",
    });
    expect(closed).toBe(true);
  });

  test("does not wait for a source that is stuck", async () => {
    const controller = new AbortController();
    let cancelled;
    const stream = new ReadableStream({ cancel: (reason) => void (cancelled = reason) });
    const pending = fitStream(stream, { signal: controller.signal });
    controller.abort("enough");
    await expect(pending).rejects.toBe("enough");
    expect([cancelled, stream.locked]).toEqual(["enough", false]);
  });

  test("destroys a Node stream that is stuck", async () => {
    const stream = new Readable({ objectMode: true, read() {} });
    await expect(fitStream(stream, { signal: AbortSignal.timeout(5) })).rejects.toThrow();
    expect(stream.destroyed).toBe(true);
  });

  test("reads nothing if it comes beforehand", async () => {
    const batches = [LINE].values();
    await expect(fitStream(batches, { signal: AbortSignal.abort("no") })).rejects.toBe("no");
    expect([...batches]).toEqual([LINE]);
  });
});

test.each([
  ["batch 1: x[1] must be a finite number", [LINE, { x: [1, NaN], y: [1, 2] }], {}],
  ['unknown option "weight" in batch 0', [{ ...LINE, weight: [1] }], {}],
  ["batch 0 must be an object, got null", [null], {}],
  ["a fit needs at least 1 row", [], {}],
  ["batches must be an iterable", LINE, {}],
  ["signal must be an AbortSignal", [LINE], { signal: true }],
  ["onProgress must be a function", [LINE], { onProgress: 1 }],
  ["it comes with each batch", [LINE], { weights: [1, 1, 1] }],
])("bad input is rejected with its cause: %s", async (message, batches, options) => {
  await expect(fitStream(batches, options)).rejects.toThrow(message);
});

test("a source's own error arrives unchanged", async () => {
  const error = new RangeError("the disk is on fire");
  async function* failing() {
    yield LINE;
    throw error;
  }
  await expect(fitStream(failing())).rejects.toBe(error);
});

describe("a function that gives the batches", () => {
  const counted = (batches) => {
    const open = () => (open.calls++, batches);
    open.calls = 0;
    return open;
  };

  test.each(Object.keys(PROBLEMS))("gives the digits of fit: %s", async (name) => {
    const random = new Random(1);
    const { data, options } = PROBLEMS[name](random, 200);
    const { x, y, ...weighting } = data;
    const batches = batchesOf(data, () => random.integer(1, 40));
    const result = await fitStream(() => batches, options);
    expect(result.refined).toBe(true);
    expectDigits(result.coefficients, fit(x, y, { ...options, ...weighting }).coefficients, 15);
  });

  test("is called once for easy data, and again for an exact fit", async () => {
    const random = new Random(2);
    const x = range(20_000).map(() => random.integer(-999, 999));
    const source = (f) => counted(batchesOf({ x, y: x.map(f) }, () => 3000));
    const [noisy, exact] = [source((t) => 5 + t + 100 * random.normal()), source((t) => 3 * t)];
    await fitStream(noisy);
    expect(noisy.calls).toBe(1);
    expect([...(await fitStream(exact)).coefficients]).toEqual([0, 3]);
    expect(exact.calls).toBeGreaterThan(1);
  });

  test.each([300, 20_000])(
    "lets a spline choose its knots from %i rows, beside levels that come late",
    async (n) => {
      const random = new Random(n);
      const x = range(n).map((j) => ({ t: random.normal(), g: j > 0.9 * n ? "a" : "bc"[j % 2] }));
      const y = x.map(({ t }) => Math.sin(t) + random.normal());
      const basis = concat(on("t", bspline({ knots: 4 })), on("g", categorical()));
      const result = await fitStream(() => batchesOf({ x, y }, () => 77), { basis, refine: true });
      const expected = fit(x, y, { basis, refine: true });
      expect(result.learned).toEqual(expected.learned);
      expectDigits(result.coefficients, expected.coefficients, 15);
    },
  );

  test("must give the same rows each time", async () => {
    const once = [{ x: [1, 2, 3], y: [2, 3, 7] }].values();
    await expect(fitStream(() => once)).rejects.toThrow("gave 3 rows and then 0");
    await expect(fitStream(() => [])).rejects.toThrow("at least 1 row");
  });
});
