import fc from "fast-check";
import { Accumulator, diagnose, Fit, fit, polynomial } from "gramfit";
import { describe, expect, test } from "vitest";
import { expectDigits } from "../support/expect.js";
import { range, sum } from "../support/numbers.js";
import { Random } from "../support/random.js";
import { PROBLEMS } from "../support/streams.js";

const REFUSAL = "diagnose() needs the rows and the weights";

describe("diagnose refuses", () => {
  const random = new Random(1);
  const n = 500;
  const [a, b] = random.matrix(2, n);
  const x = { a, b, twice: a.map((value) => 2 * value) };
  const y = a.map((value) => 100 + value + random.normal());
  const weights = a.map(() => random.uniform(1, 2));
  const nudged = (values) => values.with(123, values[123] + 1e-3);

  describe.each([{}, { ridge: 5 }, { method: "qr" }, { rankDeficient: "minimum-norm" }])(
    "under %o",
    (options) => {
      const model = Fit.fromJSON(JSON.stringify(fit(x, y, { weights, ...options })));
      test.each([
        ["one other y", x, nudged(y), weights],
        ["a shifted y", x, y.map((value) => value + 1e-6), weights],
        ["y in another order", x, y.toReversed(), weights],
        ["one other x", { ...x, b: nudged(b) }, y, weights],
        ["one other x in a dependent column", { ...x, twice: nudged(x.twice) }, y, weights],
        ["swapped columns", { ...x, a: b, b: a }, y, weights],
        ["weights in another order", x, y, weights.toReversed()],
      ])("%s", (_, x, y, weights) => {
        expect(() => diagnose(model, x, y, { weights })).toThrow(REFUSAL);
      });
    },
  );

  test("another y for a small line", () => {
    expect(() => diagnose(fit([1, 2, 3], [2, 3, 7]), [1, 2, 3], [2, 4, 7])).toThrow("y differs");
  });

  test("other residuals of a nearly exact fit", () => {
    const noisy = (size) => a.map((value, j) => value + size * b[j]);
    expect(() => diagnose(fit(a, noisy(1e-12)), a, noisy(3e-12))).toThrow("other residuals");
  });
});

describe("diagnose accepts the data of a fit", () => {
  const routes = {
    auto: (x, y, options, weighting) => fit(x, y, { ...options, ...weighting }),
    qr: (x, y, options, weighting) => fit(x, y, { ...options, ...weighting, method: "qr" }),
    stream: (x, y, options, weighting) => new Accumulator(options).add(x, y, weighting).solve(),
  };

  test.each(Object.keys(PROBLEMS))("by every route: %s", (name) => {
    for (const n of [40, 9000]) {
      const { data, options } = PROBLEMS[name](new Random(n), n);
      const { x, y, ...weighting } = data;
      for (const route of Object.values(routes)) {
        const model = route(x, y, options, weighting);
        expect(diagnose(model, x, y, weighting).leverage).toHaveLength(n);
      }
    }
  });

  test("in any order, however hard the problem", () => {
    const cases = fc.record({
      seed: fc.nat(),
      n: fc.constantFrom(12, 300, 7000),
      degree: fc.constantFrom(0, 1, 6),
      offset: fc.constantFrom(0, 1.7e12),
      noise: fc.constantFrom(0, 1e-12, 1e-5, 1),
      ridge: fc.constantFrom(0, 0, 1e-3),
      batches: fc.constantFrom(0, 0, 12),
      method: fc.constantFrom("auto", "auto", "qr", "cholesky"),
    });
    fc.assert(
      fc.property(cases, ({ seed, n, degree, offset, noise, ridge, batches, method }) => {
        fc.pre(offset === 0 || (ridge === 0 && method !== "cholesky"));
        const random = new Random(seed);
        const x = range(n).map((j) => offset + j + random.uniform());
        const y = x.map((value) => 1e3 + (value - offset) / 3 + noise * random.normal());
        const options = { ridge, method, ...(degree > 0 && { basis: polynomial(degree) }) };
        const part = (values, k) => values.slice((k * n) / batches, ((k + 1) * n) / batches);
        const model = batches
          ? range(batches)
              .reduce((all, k) => all.add(part(x, k), part(y, k)), new Accumulator(options))
              .solve()
          : fit(x, y, options);
        const { leverage } = diagnose(model, x.toReversed(), y.toReversed());
        expectDigits(sum([...leverage]), model.effectiveDegreesOfFreedom, 6);
      }),
    );
  });
});
