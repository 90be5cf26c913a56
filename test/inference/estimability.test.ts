import fc from "fast-check";
import {
  Accumulator,
  blockDesign,
  bspline,
  categorical,
  concat,
  crossValidate,
  diagnose,
  Fit,
  fit,
  fourier,
  intervals,
  linear,
  on,
  polynomial,
  tensor,
} from "gramfit";
import { fitParallel } from "gramfit/parallel";
import { describe, expect, test } from "vitest";
import { expectClose, expectDigits } from "../support/expect.js";
import { dot, range, sum } from "../support/numbers.js";
import { Random } from "../support/random.js";

const gaps = (values) => Array.from(values, Number.isNaN);
const stored = (model) => Fit.fromJSON(JSON.stringify(model));

describe("a row outside the span of the fitted rows is NaN", () => {
  const [g, y] = [[..."aabb"], [1, 2, 11, 12]];

  test.each([[..."abc"], [..."cab"], [..."acb"]])(
    "for a level without rows, among %s, %s, %s",
    async (...levels) => {
      const options = { basis: categorical({ levels }) };
      const models = [
        fit(g, y, options),
        fit(g, y, { ...options, method: "qr" }),
        stored(fit(g, y, options)),
        new Accumulator(options).add(g, y).solve(),
        await fitParallel(g, y, options),
      ];
      for (const model of models) {
        const [a, b, c] = model.predict([..."abc"]);
        expectDigits([a, b], [1.5, 11.5], 14);
        expect(c).toBeNaN();
      }
    },
  );

  test("for an empty cell, in every field of its intervals", () => {
    const basis = tensor(on("f", categorical()), on("h", categorical()));
    const model = fit({ f: [..."aaaabb"], h: [..."uuvvuu"] }, [1, 2, 5, 6, 11, 12], { basis });
    for (const own of [model, stored(model)]) {
      const bounds = intervals(own, { f: [..."aabb"], h: [..."uvuv"] });
      expect(Object.keys(bounds)).toHaveLength(6);
      for (const values of Object.values(bounds))
        expect(gaps(values)).toEqual([false, false, false, true]);
      expectDigits(bounds.fit.subarray(0, 3), [1.5, 5.5, 11.5], 14);
    }
  });

  test.each([0, 0.1, 1e-30, 1.7e12])("away from an x that was always %s", (x) => {
    const model = fit([x, x, x], [1, 2, 6]);
    expect([...model.predict([x, x * (1 + 1e-9) + 1e-200, 2 * x + 1])]).toEqual([3, NaN, NaN]);
  });

  test("between the only x that a polynomial or a spline saw", () => {
    const x = [1, 2, 4, 1, 2, 4];
    for (const basis of [polynomial(5), bspline({ knots: [1.5, 3] })]) {
      const values = fit(x, [0, 3, 15, 2, 5, 17], { basis }).predict([1, 2, 4, 3, 1.001]);
      expectDigits(values.subarray(0, 3), [1, 4, 16], 13);
      expect(gaps(values.subarray(3))).toEqual([true, true]);
    }
  });

  test("between the zeros at which a wave was sampled", () => {
    const x = range(48).map((j) => 2000 + j / 12);
    const model = fit(x, x.map(Math.sin), { basis: fourier({ period: 1, harmonics: 6 }) });
    expect(gaps(model.predict([2001, 2030 + 5 / 12, 2001 + 1 / 24]))).toEqual([false, false, true]);
  });

  test("for a duration that is not its end less its start", () => {
    const random = new Random(1);
    const draw = (n) => {
      const start = range(n).map(() => random.uniform(1.7e9, 1.8e9));
      const duration = range(n).map(() => random.uniform(0, 60));
      return { start, end: start.map((t, j) => t + duration[j]), duration };
    };
    const [model, fresh] = [fit(draw(5000), random.vector(5000)), draw(2000)];
    expect(gaps(model.predict(fresh))).not.toContain(true);
    const late = { ...fresh, duration: fresh.duration.map((value) => value + 0.1) };
    expect(gaps(model.predict(late))).not.toContain(false);
  });

  test("only in the outputs that depend on what was never observed", () => {
    const options = {
      basis: blockDesign({ outputs: 2 }),
      weightBlocks: range(3).map(() => [1, 0, 0, 0]),
    };
    const model = fit(
      range(3).map(() => [1, 0, 0, 1]),
      [
        [1, NaN],
        [2, NaN],
        [6, NaN],
      ],
      options,
    );
    expect([...model.predict([[1, 0, 0, 1]])]).toEqual([3, NaN]);
  });

  test("in diagnose, if it had no weight", () => {
    const options = { weights: [1, 1, 1, 1, 0] };
    const data = [
      [...g, "c"],
      [...y, 5],
    ];
    const model = fit(...data, { basis: categorical({ levels: [..."abc"] }), ...options });
    expect(gaps(diagnose(model, ...data, options).fitted)).toEqual([
      false,
      false,
      false,
      false,
      true,
    ]);
  });
});

test("rows get their values if and only if they obey the dependences to rounding, in any units", () => {
  const cases = fc.record({
    seed: fc.nat(),
    n: fc.constantFrom(2, 12, 300, 8000),
    offset: fc.constantFrom(0, 1, 1e6),
    route: fc.constantFrom("auto", "qr", "stream"),
    constant: fc.boolean(),
  });
  fc.assert(
    fc.property(cases, ({ seed, n, offset, route, constant }) => {
      const random = new Random(seed);
      const [rank, extra] = [random.integer(1, Math.min(4, n - 1)), random.integer(1, 3)];
      const mixes = range(rank + extra).map(() => random.vector(rank));
      const units = mixes.map(() => 10 ** random.integer(-20, 20));
      const draw = (rows, spread) =>
        random.matrix(rows, rank).map((z) => {
          const own = z.map((value) => offset + spread * value);
          const row = mixes.map((mix, k) => (k < rank ? own[k] : dot(mix, own)) * units[k]);
          return constant ? [...row, 7] : row;
        });
      const [x, y] = [draw(n, 1), random.vector(n)];
      const options = { basis: linear(), method: route === "stream" ? "qr" : route };
      const weights = y.map(() => 10 ** random.uniform(-3, 3));
      const model = stored(
        route === "stream"
          ? new Accumulator(options).add(x, y, { weights }).solve()
          : fit(x, y, { ...options, weights }),
      );
      fc.pre(model.aliased.length === extra);

      expect(gaps(model.predict([...x, ...draw(50, 100)]))).not.toContain(true);
      const k = random.integer(rank, rank + extra - 1);
      const moved = x
        .slice(0, 50)
        .map((row) => row.with(k, row[k] + 1e-6 * (1 + offset) * units[k]));
      expect(gaps(model.predict(moved))).not.toContain(false);
    }),
  );
});

test.each([1.7e9, 1.7e12])(
  "dropping a power of a time near %s leaves the fitted values alone",
  (origin) => {
    const ms = range(20).map((j) => origin + j);
    const [x, y] = [{ s: ms.map((t) => t / 1000), ms }, ms.map((_, j) => j + Math.sin(j * j))];
    const model = stored(fit(x, y, { basis: concat(on("s", linear()), on("ms", polynomial(2))) }));
    const expected = fit(ms, y, { basis: polynomial(2) });
    expect(model.aliased).toEqual([2]);
    for (const field of ["fit", "standardErrors"])
      expectClose(intervals(model, x)[field], intervals(expected, ms)[field], 1e-4);
    expectDigits(
      sum([...diagnose(model, x, y).residuals].map((r) => r * r)),
      model.residualSumOfSquares,
      9,
    );
  },
);

test.each([1e20, 9.969209968386869e36])(
  "a fill value of %s leaves the predictions for other rows alone",
  (fill) => {
    const model = fit([1, 2, 3, 4, fill], [12.1, 13.9, 16.2, 17.8, fill]);
    expectDigits(stored(model).predict([1, 4, fill]), [13.5, 16.5, fill], 14);
  },
);

test("every fitted row gets its value under a loose rank tolerance", () => {
  const a = range(1000).map((j) => Math.sin(j));
  const x = { a, b: a.map((value, j) => value + (j === 77 ? 1e-4 : 0)) };
  const model = fit(x, a, { rankTolerance: 1e-5 });
  expect(model.aliased).toEqual([2]);
  expect(gaps(model.predict(x))).not.toContain(true);
  expect(model.predict({ a: [0], b: [0.01] })[0]).toBeNaN();
});

test.each([{ rankDeficient: "minimum-norm" }, { ridge: 1 }, { ridge: "gcv" }])(
  "%o gives every row a value",
  (options) => {
    const basis = categorical({ levels: [..."abc"] });
    const model = stored(fit([..."aabb"], [1, 2, 11, 12], { basis, ...options }));
    expect(gaps(model.predict([..."abc"]))).not.toContain(true);
    expect(gaps(fit([2, 2, 2], [1, 2, 6], options).predict([5]))).toEqual([false]);
  },
);

describe("crossValidate leaves out and counts the rows that the other folds cannot predict", () => {
  test.each(["aaabbbc", "zzzbbbc", "bbbccca"])("whatever the levels are called: %s", (levels) => {
    const result = crossValidate([...levels], [1, 2, 3, 11, 12, 13, 30], {
      basis: categorical(),
      folds: 7,
    });
    expectDigits(result.meanSquaredError, 1.5, 13);
    expect(result.inestimable).toBe(1);
    expect(gaps(result.foldErrors)).toEqual([false, false, false, false, false, false, true]);
  });

  test("as fitting and predicting each fold does", () => {
    fc.assert(
      fc.property(fc.nat(), fc.constantFrom(30, 2000), (seed, n) => {
        const random = new Random(seed);
        const level = () =>
          random.uniform() < 8 / n ? random.integer(3, 9) : random.integer(0, 2);
        const rows = range(n).map((j) => ({
          g: level(),
          t: random.normal(),
          y: random.normal(),
          w: j % 11 === 3 ? 0 : random.uniform(0.5, 2),
          fold: j % 4,
        }));
        const basis = concat(on("g", categorical({ levels: range(10) })), on("t", linear()));
        const fitTo = (call, own, options) =>
          call(
            own,
            own.map(({ y }) => y),
            { basis, weights: own.map(({ w }) => w), ...options },
          );
        const squares = range(4).map((fold) => {
          const held = rows.filter((row) => row.fold === fold && row.w > 0);
          const training = rows.filter((row) => row.fold !== fold && row.w > 0);
          const values = fitTo(fit, training).predict(held);
          expect(gaps(values)).toEqual(held.map(({ g }) => !training.some((row) => row.g === g)));
          return held.map(({ y, w }, j) => w * (y - values[j]) ** 2);
        });
        const mean = (values) => sum(values) / values.length;
        const scored = squares.map((own) => own.filter(Number.isFinite));

        const result = fitTo(crossValidate, rows, { folds: rows.map(({ fold }) => fold) });
        expect(result.inestimable).toBe(squares.flat().length - scored.flat().length);
        expectDigits(result.meanSquaredError, mean(scored.flat()), 11);
        expectClose(result.foldErrors, scored.map(mean), 1e-11);
      }),
    );
  });
});
