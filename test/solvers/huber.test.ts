import { bspline, categorical, fit, fitMany, huber, lstsq } from "gramfit";
import { fitParallel } from "gramfit/parallel";
import { expect, test } from "vitest";
import { expectEach } from "../support/expect.js";
import { range } from "../support/numbers.js";
import { Random } from "../support/random.js";
import { heavyTailed } from "../support/robust.js";

const loss = huber();

/** A tenth of the rows are far above the plane. */
function contaminated(n, seed = n) {
  const random = new Random(seed);
  const x = random.matrix(n, 2);
  const noise = () => random.normal() + (random.uniform() < 0.1 ? 30 * random.uniform() : 0);
  return {
    x,
    y: x.map(([a, b]) => 1 + 2 * a - b + noise()),
    weights: x.map(() => random.uniform(0.5, 2)),
  };
}

/** The scale is that of the residuals, and least squares with the weights that those give changes nothing. */
function expectEstimate(model, x, y, { weights = y.map(() => 1), basis, k = 1.345 } = {}) {
  const distances = model.predict(x).map((own, i) => Math.abs(y[i] - own) * Math.sqrt(weights[i]));
  const sorted = distances.slice().sort();
  const median = (sorted[(y.length - 1) >> 1] + sorted[y.length >> 1]) / 2;
  expectEach(model.scale, median / 0.6745, 1e-9);
  const line = fit(x, y, {
    basis,
    weights: distances.map((d, i) => weights[i] * Math.min(1, (k * model.scale) / d)),
  });
  model.coefficients.forEach((own, j) => {
    const size = Math.max(Math.abs(own), model.standardErrors[j]);
    expect(Math.abs(own - line.coefficients[j]) / size).toBeLessThan(1e-9);
  });
}

test.each([7, 100, 1025, 5000, 70_000])("%i rows meet Huber's equations", (n) => {
  const { x, y, weights } = contaminated(n);
  expectEstimate(fit(x, y, { loss }), x, y);
  expectEstimate(fit(x, y, { loss: huber(0.7), weights }), x, y, { weights, k: 0.7 });
});

test("so do many small, heavy-tailed and tied samples", () => {
  const random = new Random(1);
  for (let trial = 0; trial < 200; trial++) {
    const { x, y } = heavyTailed(random, random.integer(9, 40), trial % 2 === 0);
    const model = fit(x, y, { loss });
    if (model.scale > 0) expectEstimate(model, x, y);
    else
      expect(
        model.predict(x).filter((own, i) => Math.abs(own - y[i]) < 1e-12).length,
      ).toBeGreaterThan(x.length / 2);
  }
});

test.each([
  [
    "a spline",
    ([a]) => Math.tanh(a),
    bspline({ knots: range(39).map((k) => k / 20 - 0.95), domain: [-1, 1] }),
  ],
  ["a factor", ([a]) => Math.floor(1e4 * a) % 60, categorical()],
])("so does %s", (_, columnOf, basis) => {
  const { x, y } = contaminated(6000);
  expectEstimate(fit(x.map(columnOf), y, { loss, basis }), x.map(columnOf), y, { basis });
});

test("samples with few rows to spare converge", () => {
  const random = new Random(7);
  for (let trial = 0; trial < 150; trial++) {
    const x = random.matrix(random.integer(6, 11), 4);
    const y = x.map(([a]) => a + random.normal() / random.normal());
    const model = fit(x, y, { loss });
    if (model.scale > 0) expectEstimate(model, x, y);
  }
});

test("small tied samples give a solution, or a scale of exactly 0", () => {
  const random = new Random(2);
  for (let trial = 0; trial < 400; trial++) {
    const x = Array.from({ length: random.integer(4, 8) }, (_, i) => [random.integer(0, 3), i % 2]);
    const y = x.map(() => random.integer(0, 5));
    const { scale } = fit(x, y, { loss });
    expect(scale === 0 || scale > 1e-6, JSON.stringify([x, y])).toBe(true);
  }
  const tied = { x: [3, 3, 0, 3, 1], f: [..."bbabc"], y: [4, 2, 4, 2, 4] };
  expect(fit("y ~ x + f", tied, { loss }).scale).toBe(0);
  const flat = { x: [0, 2, 0, 0, 1, 2], f: [..."cbaaaa"], y: [2, 2, 2, 5, 2, 2] };
  expect([...fit("y ~ x + f", flat, { loss }).coefficients]).toEqual([2, 0, 0, 0]);
  // Any value between the two rows of level c is a minimum.
  const spare = { x: [3, 1, 3, 2], f: [..."cbcb"], y: [4, 1, 3, 4] };
  expect(fit("y ~ x + f", spare, { loss }).predict({ x: 3, f: "c" })[0]).toBeCloseTo(3.5, 6);
});

test("a large k gives least squares, standard errors included", () => {
  const { x, y, weights } = contaminated(50);
  const [robust, plain] = [{ loss: huber(1e6) }, {}].map((options) =>
    lstsq(x, y, { weights, ...options }),
  );
  expectEach(robust.coefficients, plain.coefficients, 1e-12);
  expectEach(robust.standardErrors, plain.standardErrors, 1e-12);
});

test("neither units nor the size of an outlier matter", () => {
  const { x, y } = contaminated(60);
  y[5] = 1e3;
  const plain = fit(x, y, { loss });
  for (const [unit, outlier] of [
    [1e-200, 1e3],
    [1e200, 1e3],
    [1, 1e300],
  ]) {
    const model = fit(
      x,
      y.map((own, i) => unit * (i === 5 ? outlier : own)),
      { loss, method: "qr" },
    );
    expectEach(
      model.coefficients.map((own) => own / unit),
      plain.coefficients,
      1e-9,
    );
    expectEach(
      model.standardErrors.map((own) => own / unit),
      plain.standardErrors,
      1e-9,
    );
  }
});

test.each([
  [(v) => (v < 10 ? 3 + 2 * v : 100), [3, 2]],
  [(v) => 3 + 2 * v, [3, 2]],
  [() => 0, [0, 0]],
  [() => 7, [7, 0]],
])("if most rows fit exactly, the scale is 0 and the fit is theirs (%#)", (f, expected) => {
  const x = range(10).map((i) => i + 1);
  const model = fit(x, x.map(f), { loss });
  expect([...model.coefficients, model.scale]).toEqual([...expected, 0]);
});

test("workers and groups give the same fits", async () => {
  const { x, y } = contaminated(120_000);
  expectEstimate(await fitParallel(x, y, { loss, threads: 2 }), x, y);
  const fits = fitMany(x, y, { loss, offsets: [0, 30, 120_000] });
  expectEstimate(fits.get(0), x.slice(0, 30), y.slice(0, 30));
  expectEstimate(fits.get(1), x.slice(30), y.slice(30));
});

test("an exact fit keeps a level that has none of the exact rows", () => {
  const x = [1, 2, 3, 4, 5, 6, 7, 8, 2, 4];
  const f = x.map((_, i) => (i < 8 ? "a" : "b"));
  const y = [5, 7, 9, 11, 13, 15, 17, 19, 107, 113];
  const { coefficients, scale, rank } = fit("y ~ x + f", { x, f, y }, { loss: huber() });
  expect([scale, rank]).toEqual([0, 3]);
  expect(coefficients[0]).toBeCloseTo(3, 11);
  expect(coefficients[1]).toBeCloseTo(2, 11);
  // Anywhere between its two rows is a minimum.
  expect(Math.abs(coefficients[2] - 101)).toBeLessThanOrEqual(1);
});

test("an exact fit is found beside rare levels and vast outliers, whose loss hides theirs", () => {
  for (const seed of range(12)) {
    const random = new Random(seed);
    const x = range(600).map(() => random.normal());
    const f = x.map((_, i) => (i < 12 ? `rare ${i % 4}` : "usual"));
    const noise = (i) => (i % 50 === 49 ? 1e6 : random.uniform() < 0.4 ? random.normal() : 0);
    const y = x.map((own, i) => 3 + 2 * own + noise(i));
    const weights = x.map(() => Math.exp(random.normal()));
    const model = fit("y ~ x + f", { x, f, y }, { loss, weights });
    expect(model.scale).toBeLessThan(1e-8);
    expectEach(model.predict({ x: [0, 1], f: ["usual", "usual"] }), [3, 5], 1e-9);
  }
});

test.each([5000, 9000, 30_000])("%i precise rows meet the equations beside a remote one", (n) => {
  const random = new Random(n);
  const x = random.matrix(n, 2);
  const y = x.map(([a, b]) => 1 + 2 * a - b + 1e-9 * random.normal());
  x[1234][1] = 1e6;
  expectEstimate(fit(x, y, { loss }), x, y);
});

/** Up to half the rows miss a plane, by anything from 1e-3 to 1e12. */
function mostlyExact(seed) {
  const random = new Random(seed);
  const [n, m] = [[9, 14, 30, 80][seed % 4], random.integer(1, 4)];
  const [share, size] = [random.uniform(0.2, 0.5), 10 ** random.uniform(-3, 12)];
  const x = random
    .matrix(n, m)
    .map((row) => (seed % 3 ? row : row.map((own) => Math.exp(2 * own))));
  const miss = () => (random.uniform() < share ? size * Math.abs(random.normal()) : 0);
  return { x, y: x.map((row) => row.reduce((sum, own, k) => sum + (k - 2) * own, 3) + miss()) };
}

test.each([9, 43, 52, 62, 172, 186, 268, 418, ...range(24).map((k) => 5000 + k)])(
  "rows that mostly lie on a plane give it or meet the equations, seed %i",
  (seed) => {
    const { x, y } = mostlyExact(seed);
    const model = fit(x, y, { loss });
    if (model.scale > 0) expectEstimate(model, x, y);
    else model.coefficients.forEach((own, k) => expect(own).toBeCloseTo(k ? k - 3 : 3, 10));
  },
);
