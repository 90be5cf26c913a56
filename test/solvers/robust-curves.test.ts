import {
  binomial,
  bisquare,
  exponential,
  fit,
  fitMany,
  fitNonlinear,
  gaussian,
  huber,
  logistic,
  lstsq,
  NumericalError,
  quantile,
} from "gramfit";
import { fitParallel } from "gramfit/parallel";
import { describe, expect, test } from "vitest";
import { expectEach } from "../support/expect.js";
import { range } from "../support/numbers.js";
import { Random } from "../support/random.js";
import { expectNear, expectSameFit, omega } from "../support/robust.js";

const DECAY = "y ~ a * exp(-k * t) + c";
const decay = (t) => 5 * Math.exp(-0.7 * t) + 1;
const start = { k: 1, a: 1, c: 0 };

/** Every sixth row is far above the curve. */
function spoiled(f, n, size = 20, seed = n) {
  const random = new Random(seed);
  const t = range(n).map((i) => (8 * i) / n);
  const y = t.map(
    (v, i) => f(v) + 0.05 * random.normal() + (i % 6 === 2 ? size * random.uniform(0.2, 1) : 0),
  );
  return { t, y, w: t.map(() => random.uniform(0.5, 2)) };
}

describe.each([
  ["huber", huber()],
  ["bisquare", bisquare()],
])("%s", (name, loss) => {
  /** Least squares with the weights that the residuals give changes nothing. */
  function expectEstimate(model, data, options = {}) {
    const own = options.weights ?? data.y.map(() => 1);
    const distances = model
      .predict(data)
      .map((v, i) => Math.abs(data.y[i] - v) * Math.sqrt(own[i]));
    const weights = distances.map((d, i) => own[i] * omega[name](d / model.scale));
    expectSameFit(model, fitNonlinear(DECAY, data, { start, ...options, weights }));
    const [sorted, n] = [distances.sort(), distances.length];
    if (name === "huber")
      expectEach(model.scale, (sorted[(n - 1) >> 1] + sorted[n >> 1]) / 2 / 0.6745, 1e-9);
  }

  test.each([
    [15, 20],
    [100, 20],
    [100, 1e12],
    [20_000, 20],
  ])("%i rows with outliers of %d meet its equations", (n, size) => {
    const data = spoiled(decay, n, size);
    for (const options of [{}, { weights: data.w }]) {
      const model = fitNonlinear(DECAY, data, { start, loss, ...options });
      expectNear(model, [0.7, 5, 1], 0.25);
      expectEstimate(model, data, options);
    }
  });

  test("a curve that is a line has the figures of the linear fit", () => {
    const data = spoiled((t) => 1 + 2 * t, 60);
    const line = fit("y ~ t", data, { loss, weights: "w" });
    const curve = fitNonlinear("y ~ a + b * t", data, {
      start: { a: 0, b: 0 },
      loss,
      weights: "w",
    });
    expectSameFit(curve, line);
    expectEach(
      [curve.scale, curve.objective, ...curve.standardErrors],
      [line.scale, line.objective, ...line.standardErrors],
      1e-8,
    );
    expect([curve.residualSumOfSquares, curve.rSquared]).toEqual([NaN, NaN]);
  });

  test.each([
    ["exponential", exponential(), decay],
    ["logistic", logistic(), (t) => 4 / (1 + Math.exp(-2 * (t - 3)))],
    ["gaussian", gaussian(), (t) => 1 + 3 * Math.exp(-((t - 5) ** 2))],
  ])("the ready-made %s finds its own start among outliers", (_, model, f) => {
    const { t, y } = spoiled(f, 120, 100);
    const errors = fitNonlinear(t, y, { model, loss })
      .predict(t)
      .map((v, i) => Math.abs(v - f(t[i])));
    expect(Math.max(...errors)).toBeLessThan(0.15);
  });

  test("a callback gives the fit of its formula, in any units", () => {
    const data = spoiled(decay, 60);
    const expected = fitNonlinear(DECAY, data, { start, loss });
    const model = ([t], { k, a, c }) => a * Math.exp(-k * t) + c;
    expectSameFit(fitNonlinear(data.t, data.y, { model, start, loss }), expected);
    const tiny = { t: data.t.map((v) => v * 1e9), y: data.y.map((v) => v * 1e-200) };
    const scaled = fitNonlinear(DECAY, tiny, { start: { k: 1e-9, a: 1e-200, c: 0 }, loss });
    for (const field of ["coefficients", "standardErrors"])
      expectEach(
        scaled[field].map((v, j) => v * (j ? 1e200 : 1e9)),
        expected[field],
        1e-8,
      );
  });

  test("it keeps to bounds", () => {
    const data = spoiled(decay, 60);
    const bounds = { upper: { c: 0.9 } };
    const model = fitNonlinear(DECAY, data, { start, loss, bounds });
    expect([model.coefficients[2], model.standardErrors[2]]).toEqual([0.9, NaN]);
    expectEstimate(model, data, { bounds });
  });

  test("if most rows fit exactly, the scale is 0", () => {
    const t = range(20).map((i) => i / 4);
    const model = fitNonlinear(
      DECAY,
      { t, y: t.map((v, i) => (i % 7 === 3 ? 50 : decay(v))) },
      { start, loss },
    );
    expectEach(model.coefficients, [0.7, 5, 1], 1e-13);
    expect(model.scale).toBe(0);
  });

  test("it registers clouds by an angle and a shift", () => {
    const random = new Random(1);
    const x = random.matrix(100, 2);
    const model = ([u, v], { angle, dx, dy }) => [
      u * Math.cos(angle) - v * Math.sin(angle) + dx,
      u * Math.sin(angle) + v * Math.cos(angle) + dy,
    ];
    const y = x.map((point, i) =>
      model(point, { angle: 0.9, dx: 5, dy: -3 }).map(
        (v) => v + 0.01 * random.normal() + (i % 4 ? 0 : 9 * random.normal()),
      ),
    );
    const options = { model, start: { angle: 0, dx: 0, dy: 0 }, loss };
    expectNear(fitNonlinear(x, y, options), [0.9, 5, -3], 0.01);
    // Blocks that see only the first output leave the fit of that alone.
    const first = { model: ([u, v], { a, b }) => [a * u + b * v, 0], start: { a: 0, b: 0 }, loss };
    const centred = y.map(([a, b]) => [a - 5, b]);
    const blocked = fitNonlinear(x, centred, {
      ...first,
      weightBlocks: x.map(() => [
        [1, 0],
        [0, 0],
      ]),
    });
    expectSameFit(
      blocked,
      lstsq(
        x,
        centred.map(([a]) => a),
        { loss },
      ),
    );
  });

  test("groups and workers give the same fits", async () => {
    const data = spoiled(decay, 30_000);
    expectEstimate(await fitParallel(DECAY, data, { start, loss, threads: 2 }), data);
    const [a, b] = [spoiled(decay, 30), spoiled(decay, 45)];
    const both = { t: [...a.t, ...b.t], y: [...a.y, ...b.y] };
    expectEstimate(fitMany(DECAY, both, { start, loss, offsets: [0, 30, 75] }).get(1), b);
  });

  test("no convergence is an error that has the parameters", () => {
    const data = spoiled(decay, 40);
    expect(() => fitNonlinear(DECAY, data, { start, loss, onIteration: () => false })).toThrow(
      /onIteration stopped the fit at k = /,
    );
    expect(() => fitNonlinear(DECAY, data, { start, loss, maxIterations: 3 })).toThrow(
      /no minimum was found in 3 iterations/,
    );
    const line = { t: data.t, y: data.t.map((v, i) => (i === 5 ? 30 : 2 * v)) };
    expect(() => fitNonlinear(DECAY, line, { start, loss })).toThrow(NumericalError);
  });
});

test("a family, another loss and other standard errors are refused by name", () => {
  const data = spoiled(decay, 20);
  expect(() => fitNonlinear(DECAY, data, { start, family: binomial() })).toThrow(/family/);
  expect(() => fitNonlinear(DECAY, data, { start, loss: quantile(0.5) })).toThrow(
    /loss quantile\(\) cannot be combined with a nonlinear model/,
  );
  expect(() => fitNonlinear(DECAY, data, { start, loss: huber(), standardErrors: "hc1" })).toThrow(
    /loss cannot be combined with standardErrors/,
  );
});
