import fc from "fast-check";
import { crossValidate, custom, fit, polynomial, selectDegree } from "gramfit";
import { fitParallel } from "gramfit/parallel";
import { expect, test } from "vitest";
import { expectClose, expectDigits, expectPromise, expectResidual } from "../support/expect.js";
import { range, worst } from "../support/numbers.js";
import { exactFit, powers, promisedErrors } from "../support/oracle.js";
import { Random } from "../support/random.js";

/** Just enough rows for a pilot. */
const n = 6400;
const rows = range(n);

/** Which rows a pilot reads, as a callback sees before any pass over all of them. */
const sampled = new Set();
fit(rows, rows.map(Math.sin), {
  basis: custom([([t]) => (sampled.size < 1024 && sampled.add(t), t)]),
});

/** Columns of which a sample says little. */
const SHAPES = {
  spike(random) {
    const [at, height] = [random.integer(0, n - 1), 10 ** random.uniform(0, 9)];
    return rows.map((j) => (j === at ? height : random.normal()));
  },
  tail(random) {
    const [at, width] = [random.uniform(0, n), random.uniform(1, 8)];
    return rows.map((j) => Math.exp(-(((j - at) / width) ** 2) / 2));
  },
  step(random) {
    const [at, floor] = [random.integer(40, n - 200), 10 ** -random.uniform(0, 60)];
    return rows.map((j) => (j >= at && j < at + 50 ? 1 : floor * random.uniform(1, 2)));
  },
  drift(random) {
    const rate = random.uniform(-200, 200);
    return rows.map((j) => Math.exp((rate * j) / n));
  },
  stride(random) {
    const factor = 10 ** random.uniform(-40, 9);
    return rows.map((j) => random.uniform(1, 2) * (sampled.has(j) ? factor : 1));
  },
  plain: (random) => random.vector(n),
};

const shapes = fc.constantFrom(...Object.keys(SHAPES));
const problems = fc
  .tuple(fc.nat(), shapes, shapes, fc.option(shapes, { freq: 2 }))
  .map(([seed, ofX, ofY, ofWeights]) => {
    const random = new Random(seed);
    const x = SHAPES[ofX](random);
    const y = SHAPES[ofY](random).map((value, j) => value + 5 * x[j] + 0.01 * random.normal());
    const weights = ofWeights
      ? SHAPES[ofWeights](random).map((value) => Math.min(Math.abs(value), 1e12) + 1e-12)
      : undefined;
    return { x, y, weights, [fc.toStringMethod]: () => `${[seed, ofX, ofY, ofWeights]}` };
  });

test("the pilot reads a proper sample of the rows", () => {
  expect([sampled.has(0), sampled.has(100), sampled.has(n - 1)]).toEqual([true, false, true]);
});

test("a peak of which the sample sees only the far tail is fitted like any other", async () => {
  const t = range(10_000);
  const peak = t.map((value) => Math.exp(-(((value - 5139) / 5) ** 2) / 2));
  const y = t.map((value, j) => 1 + value / 1000 + 5 * peak[j] + 0.01 * Math.sin(value ** 2));
  const truth = exactFit(
    t.map((value, j) => [1, value, peak[j]]),
    y,
  );
  for (const method of ["auto", "qr", "cholesky"])
    expectPromise(fit({ t, peak }, y, { method }), truth);
  expectPromise(await fitParallel({ t, peak }, y), truth);
});

test.each(Object.keys(SHAPES))(
  "too few rows for a pilot are not misled by the sample of a %s",
  (shape) => {
    for (const seed of range(4)) {
      const random = new Random(seed);
      const x = SHAPES[shape](random).slice(0, 5000);
      const y = x.map((value) => 1 + 5 * value + random.normal());
      expectPromise(
        fit(x, y),
        exactFit(
          x.map((value) => [1, value]),
          y,
        ),
      );
    }
  },
);

test("no sample changes the outcome of a fit, by any method", () => {
  fc.assert(
    fc.property(problems, fc.boolean(), ({ x, y, weights }, asPowers) => {
      const options = { weights, basis: asPowers ? polynomial(1) : undefined };
      const truth = exactFit(
        x.map((value) => powers(value, 1)),
        y,
        { weights },
      );
      const result = fit(x, y, options);
      expect(result.aliased).toEqual([]);
      expect(worst(promisedErrors(result.coefficients, truth))).toBeLessThanOrEqual(1e-10);
      if (truth.residualNorm > 1e-20 * truth.responseNorm)
        expectResidual(result.residualStandardDeviation, truth);
      expectDigits(result.covariance({ scaled: false }), truth.unscaledCovariance, 8);

      for (const method of ["qr", "cholesky"]) {
        const { coefficients, errorEstimate } = fit(x, y, { ...options, method });
        expect(worst(promisedErrors(coefficients, truth))).toBeLessThanOrEqual(
          errorEstimate + 2 * Number.EPSILON,
        );
        // Each term is right to nearly all the digits of y, however small the term is itself.
        coefficients.forEach((value, i) =>
          expect(Math.abs(value - truth.coefficients[i]) * truth.columnNorms[i]).toBeLessThan(
            1e-11 * truth.responseNorm * truth.inverseNorm,
          ),
        );
      }
    }),
  );
});

test("the order of the rows, which decides the sample, changes no selection", () => {
  const random = new Random(1);
  const order = rows.map((j) => [random.uniform(), j]).sort(([a], [b]) => a - b);
  const shuffled = (values) => values && order.map(([, j]) => values[j]);
  fc.assert(
    fc.property(problems, ({ x, y, weights }) => {
      const folds = rows.map((j) => j % 4);
      const [first, second] = [(values) => values, shuffled].map((arrange) => {
        const given = [arrange(x), arrange(y)];
        const options = { weights: arrange(weights) };
        return {
          whole: fit(...given, options),
          score: crossValidate(...given, { ...options, folds: arrange(folds) }).meanSquaredError,
          selection: selectDegree(...given, { ...options, maxDegree: 1 }),
        };
      });
      // Triangles know a residual only to the rounding of y.
      fc.pre(first.whole.rSquared < 1 - 1e-10);
      expectDigits(first.score, second.score, 7);
      expectClose(first.selection.scores, second.selection.scores, 1e-9);
      expect(first.selection.degree).toBe(second.selection.degree);
    }),
  );
});

test("powers of an x that varies only by rounding are dropped, though the sample sees no variation", () => {
  const x = rows.map((j) => (j === 100 ? 0.1 + 0.2 : 0.3));
  expect(fit(x, rows, { basis: polynomial(1) }).aliased).toEqual([1]);
});
