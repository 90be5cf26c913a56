import { readFileSync } from "node:fs";
import fc from "fast-check";
import {
  Accumulator,
  bspline,
  categorical,
  concat,
  crossValidate,
  custom,
  Fit,
  fit,
  fourier,
  linear,
  on,
  polynomial,
  tensor,
} from "gramfit";
import { describe, expect, test } from "vitest";
import { expectDigits } from "../support/expect.js";
import { range, transpose, worst } from "../support/numbers.js";
import { exactFit, promisedErrors } from "../support/oracle.js";
import { Random } from "../support/random.js";
import { batchesOf, expectSameFit } from "../support/streams.js";

const basis = linear();
const t = range(5).map((i) => 1.7e12 + i);
const y = [1, 3.1, 4.9, 7.2, 9];

function expectAccurate(result, truth) {
  const error = worst(promisedErrors(result.coefficients, truth));
  expect(error).toBeLessThanOrEqual(Math.min(1e-11, result.errorEstimate + 2 * Number.EPSILON));
  expectDigits(result.standardErrors, truth.standardErrors, 9);
}

test.each(["qr", "cholesky"])("a constant may follow a timestamp, by %s", (method) => {
  const F = t.map((value) => [value, 1]);
  const truth = exactFit(F, y);
  expectAccurate(fit(F, y, { basis, method }), truth);
  expectAccurate(new Accumulator({ basis, method }).add(F, y).solve(), truth);
  const callbacks = custom([([value]) => value, () => 1]);
  expectAccurate(new Accumulator({ basis: callbacks, method }).add(t, y).solve(), truth);
});

describe.each([
  ["a factor", () => on("g", categorical())],
  ["a spline", () => on("u", bspline({ knots: [1], domain: [0, 2], degree: 1 }))],
  ["a polynomial", () => on("u", polynomial(2))],
])("a timestamp may come before %s in concat", (_, later) => {
  const random = new Random(1);
  const x = {
    t: range(30).map((j) => 1.7e12 + j),
    g: range(30).map((j) => "cab"[j % 3]),
    u: range(30).map(() => random.uniform(0, 2)),
  };
  const y = x.t.map((_, j) => j + random.normal());
  const early = concat(on("t", linear()), later());

  test.each([
    ["alone", early],
    ["within concat", concat(concat(on("t", linear())), later())],
    ["within tensor", tensor(on("u", fourier({ period: 1, harmonics: 1 })), early)],
  ])("and the fit is accurate: %s", (_, basis) => {
    const stream = new Accumulator({ basis });
    for (const batch of batchesOf({ ...x, y }, () => 2)) stream.add(batch, batch.y);
    const restored = Accumulator.deserialize(stream.serialize());
    for (const result of [restored.solve(), fit(x, y, { basis, method: "qr" })])
      expectSameFit(result, { x, y }, { basis }, 1e-10);
  });

  test("and is kept in place of the constant if it is constant itself", () => {
    const result = fit({ ...x, t: x.t.map(() => 5) }, y, { basis: early });
    expect(result.aliased).toHaveLength(1);
    expect(result.aliased[0]).toBeGreaterThan(0);
    expectDigits(
      result.residualSumOfSquares,
      fit(x, y, { basis: later() }).residualSumOfSquares,
      13,
    );
  });
});

test("a model and a state of version 1 open with terms before the constant of a concat", () => {
  const x = { t: [1001, 1002, 1004, 1007, 1008], g: [..."abaab"] };
  const expected = fit(x, y, { basis: concat(on("t", linear()), on("g", categorical())) });
  const state = Accumulator.deserialize(readFileSync("test/stored/accumulator-1-concat.bin"));
  const model = Fit.fromJSON(readFileSync("test/stored/fit-1-concat.json", "utf8"));
  for (const opened of [model, state.solve(), state.add(x, y).solve()]) {
    expectDigits(opened.coefficients, expected.coefficients, 11);
    expectDigits(opened.predict(x), expected.predict(x), 11);
  }
});

test("the place of the constant matters to no batch, merge or stored state", () => {
  const names = fc.shuffledSubarray(["one", "t", "u", "late"], { minLength: 4 });
  const methods = fc.constantFrom("qr", "cholesky");
  fc.assert(
    fc.property(fc.nat(), names, names, methods, (seed, mine, theirs, method) => {
      const random = new Random(seed);
      const rows = range(40);
      const columns = {
        one: rows.map(() => 3),
        t: rows.map((j) => 1.7e12 + j),
        u: rows.map(() => -5e8 + random.normal()),
        late: rows.map((j) => 1e9 + (j < 25 ? 0 : random.normal())),
      };
      const y = rows.map((j) => j + random.normal());
      const fill = (order, start, end) => {
        let accumulator = new Accumulator({ basis, method });
        for (let to; start < end; start = to) {
          to = Math.min(end, start + random.integer(1, 6));
          const x = Object.fromEntries(order.map((name) => [name, columns[name].slice(start, to)]));
          accumulator.add(x, y.slice(start, to));
          if (random.uniform() < 0.3)
            accumulator = Accumulator.deserialize(accumulator.serialize());
        }
        return accumulator;
      };
      const cut = random.integer(1, 39);
      expectAccurate(
        fill(mine, 0, cut)
          .merge(fill(theirs, cut, 40))
          .solve(),
        exactFit(transpose(mine.map((name) => columns[name])), y),
      );
    }),
  );
});

test("rank is still decided in the caller's order", () => {
  const [even, one] = [t.map((_, j) => j % 2), t.map(() => 1)];
  const z = [3, 1, 4, 1, 5];
  const cases = [
    [[even, even.map((value) => 1 - value), one, z], 2],
    [[z, z.map((value) => value + 10), one], 2],
    [[z, z.map((value) => 3 * value), one], 1],
    [[t, t, one], 1],
  ];
  for (const [columns, dropped] of cases) {
    const { coefficients } = exactFit(transpose(columns.toSpliced(dropped, 1)), y);
    const F = transpose(columns);
    for (const result of [fit(F, y, { basis }), new Accumulator({ basis }).add(F, y).solve()]) {
      expect(result.aliased).toEqual([dropped]);
      expectDigits(result.coefficients, coefficients.toSpliced(dropped, 0, 0), 12);
    }
  }
});

test("cross-validation scores dependent columns before a constant as it does without them", () => {
  const random = new Random(1);
  const F = range(30).map((j) => [j % 2, 1 - (j % 2), 1, 50 + random.normal()]);
  const y = random.response(F, 1);
  const score = (x) => crossValidate(x, y, { basis, folds: 3 }).meanSquaredError;
  expectDigits(score(F), score(F.map((row) => row.toSpliced(2, 1))), 10);
});

test("a state of version 1 takes more rows, and its error estimate covers the digits that it had lost", () => {
  const open = () =>
    Accumulator.deserialize(readFileSync("test/stored/accumulator-1-late-constant.bin"));
  const rows = (times) => times.map((value) => [value, 1]);
  const [more, next] = [rows([1.7e12 + 5, 1.7e12 + 6]), [11.1, 12.8]];
  const other = () => new Accumulator({ basis }).add(more, next);
  const truth = exactFit([...rows(t), ...more], [...y, ...next]);
  for (const all of [open().add(more, next), open().merge(other()), other().merge(open())]) {
    const { coefficients, errorEstimate } = all.solve();
    expectDigits(coefficients, truth.coefficients, 4);
    expect(worst(promisedErrors(coefficients, truth))).toBeLessThanOrEqual(errorEstimate);
    expect(errorEstimate).toBeLessThan(0.1);
  }
});

test("a model of version 1 predicts with its columns uncentred", () => {
  const model = Fit.fromJSON(JSON.parse(readFileSync("test/stored/fit-1-late-constant.json")));
  expectDigits(model.predict([[1.7e12 + 2, 1]]), 5.04, 3);
});
