import { bisquare, bspline, fit, fitMany, huber, lstsq, polynomial, vector } from "gramfit";
import { fitManyParallel, fitParallel } from "gramfit/parallel";
import { describe, expect, test } from "vitest";
import { expectEach } from "../support/expect.js";
import { range } from "../support/numbers.js";
import { Random } from "../support/random.js";
import { expectNear, expectSameFit, heavyTailed, omega, outlyingShare } from "../support/robust.js";

const loss = bisquare();

/** The plane 1 + Σ x, with a share of the rows moved so far in x that they would level it. */
function contaminated(n, columns, share, distance = 10, seed = n) {
  const random = new Random(seed);
  const x = random.matrix(n, columns);
  const y = x.map((row) => row.reduce((sum, v) => sum + v, 1 + 0.1 * random.normal()));
  for (let i = 0; i < n; i++)
    if ((i * 0.618034) % 1 < share) x[i] = x[i].map((v) => distance * (1 + v / 10));
  return { x, y, weights: x.map(() => random.uniform(0.5, 2)) };
}

const distancesOf = (model, x, y, weights) =>
  model.predict(x).map((own, i) => Math.abs(y[i] - own) * Math.sqrt(weights?.[i] ?? 1));

/** Least squares with the weights that the residuals give changes nothing. */
function expectEstimate(model, x, y, { weights, basis } = {}) {
  const final = distancesOf(model, x, y, weights).map(
    (d, i) => (weights?.[i] ?? 1) * omega.bisquare(d / model.scale),
  );
  expectSameFit(model, fit(x, y, { basis, weights: final }));
}

test.each([12, 100, 897, 40_000])("%i rows meet the equations of the M-step", (n) => {
  const { x, y, weights } = contaminated(n, 2, 0.2);
  expectEstimate(fit(x, y, { loss }), x, y);
  expectEstimate(fit(x, y, { loss, weights }), x, y, { weights });
});

test("so do many small, heavy-tailed and tied samples", () => {
  const random = new Random(1);
  for (let trial = 0; trial < 200; trial++) {
    const { x, y } = heavyTailed(random, random.integer(7, 40), trial % 2 === 0);
    const model = fit(x, y, { loss });
    if (model.scale > 0) expectEstimate(model, x, y);
    else
      expect(distancesOf(model, x, y).filter((d) => d < 1e-12).length).toBeGreaterThanOrEqual(
        (x.length + 3) / 2,
      );
  }
});

test.each([21, 60, 3000])("the scale of %i rows is the least that any slope gives", (n) => {
  const { x, y } = contaminated(n, 1, 0.3);
  const { scale } = lstsq(x, y, { loss });
  const shareAt = (slope) =>
    outlyingShare(
      y.map((v, i) => Math.abs(v - slope * x[i][0]) / scale),
      1,
    );
  let best = 0;
  for (let width = 4; width > 1e-8; width /= 20)
    best = range(201)
      .map((k) => best + (width * (k - 100)) / 100)
      .map((b) => [shareAt(b), b])
      .sort((a, b) => a[0] - b[0])[0][1];
  expectEach(shareAt(best), 0.5, 1e-10);
});

test.each([
  [100, 1],
  [100, 4],
  [5000, 8],
  [1000, 25],
])("%i rows of %i columns resist 40% of bad leverage points of any size", (n, columns) => {
  const fits = [20, 1e6, 1e20, 1e250].map((distance) => {
    const { x, y } = contaminated(n, columns, 0.4, distance);
    return fit(x, y, { loss });
  });
  expectNear(fits[0], range(columns + 1).fill(1), 0.1);
  for (const model of fits) expectSameFit(model, fits[0]);
});

test("so does a polynomial", () => {
  const { x, y } = contaminated(300, 1, 0.3, 1e9);
  const model = fit(x, y, { loss, basis: polynomial(3) });
  expectNear(model, [1, 1, 0, 0], 0.1);
  expectEstimate(model, x, y, { basis: polynomial(3) });
});

test("units do not matter", () => {
  const { x, y, weights } = contaminated(60, 2, 0.3);
  const plain = fit(x, y, { loss, weights });
  for (const [ofX, ofY, ofWeights] of [
    [1e-9, 1e-9, 1],
    [1e100, 1e200, 1e-30],
    [3e-5, 1e-200, 1e30],
  ]) {
    const options = { loss, weights: weights.map((w) => w * ofWeights) };
    const model = fit(
      x.map((row) => row.map((v) => v * ofX)),
      y.map((v) => v * ofY),
      options,
    );
    const restored = (values) => values.map((own, j) => (own / ofY) * (j ? ofX : 1));
    expectEach(restored(model.coefficients), plain.coefficients, 1e-9);
    expectEach(restored(model.standardErrors), plain.standardErrors, 1e-9);
    expectEach(model.scale / ofY / Math.sqrt(ofWeights), plain.scale, 1e-9);
  }
});

test.each([
  [(v) => (v < 10 ? 3 + 2 * v : 100), [3, 2]],
  [(v) => (v < 7 ? 3 + 2 * v : v ** 3), [3, 2]],
  [(v) => 3 + 2 * v, [3, 2]],
  [() => 0, [0, 0]],
  [(v) => (v < 9 ? 7 : 1e300), [7, 0]],
])("if most rows fit exactly, the scale is 0 and the fit is theirs (%#)", (f, expected) => {
  const x = range(10).map((i) => i + 1);
  const model = fit(x, x.map(f), { loss });
  expect([...model.coefficients, model.scale]).toEqual([...expected, 0]);
});

test("missing values, weightless rows and a dependent column change nothing", () => {
  const { x, y } = contaminated(80, 2, 0.3);
  const plain = fit(x, y, { loss });
  const padded = range(8000).map((i) =>
    i % 100 ? [[i, 1], i % 2 ? NaN : 5, i % 2] : [x[i / 100], y[i / 100], 1],
  );
  const [rows, values, weights] = range(3).map((k) => padded.map((own) => own[k]));
  expectSameFit(fit(rows, values, { loss, weights, missing: "omit" }), plain);
  const wide = fit(
    x.map(([a, b]) => [a, b, 2 * a]),
    y,
    { loss },
  );
  expectEach(wide.coefficients.slice(0, 3), plain.coefficients, 1e-9);
  expect(wide.rank).toBe(3);
});

test.each([
  [200, 6],
  [20_000, 8],
  [6000, 300],
])("%i rows with %i levels, some of them rare, resist leverage points", (n, levels) => {
  const { x, y } = contaminated(n, 1, 0.2, 1e3);
  // Level 0 has only two rows, and they are far apart.
  const codes = range(n).map((i) => (i === 1 || i === 3 ? 0 : 1 + (i % (levels - 1))));
  const data = {
    a: x.flat(),
    g: codes.map((code) => `g${code}`),
    y: y.map((v, i) => v + (codes[i] % 7) + (i === 3 ? 50 : 0)),
  };
  const model = fit("y ~ a + g", data, { loss });
  expect(model.rank).toBe(levels + 1);
  const distances = distancesOf(model, data, data.y);
  expect(distances.filter((d, i) => d > 0.5 && data.a[i] < 100).length).toBe(1);
  expectSameFit(
    model,
    fit("y ~ a + g", data, { weights: distances.map((d) => omega.bisquare(d / model.scale)) }),
  );
});

test("a spline of many terms ignores a quarter of the rows", () => {
  const random = new Random(2);
  const x = range(8000).map(() => random.uniform(-1, 1));
  const y = x.map((v, i) => Math.sin(9 * v) + 0.05 * random.normal() + (i % 4 ? 0 : 5));
  const basis = bspline({ knots: range(79).map((k) => k / 40 - 0.975), domain: [-1, 1] });
  const model = fit(x, y, { loss, basis });
  expectEstimate(model, x, y, { basis });
  expect(
    Math.max(
      ...distancesOf(
        model,
        x,
        x.map((v) => Math.sin(9 * v)),
      ),
    ),
  ).toBeLessThan(0.1);
});

test("every run, workers and groups give the same fits", async () => {
  const { x, y } = contaminated(40_000, 11, 0.3);
  const model = fit(x, y, { loss });
  expect(fit(x, y, { loss }).coefficients).toEqual(model.coefficients);
  expectSameFit(await fitParallel(x, y, { loss, threads: 2 }), model);
  const [some, options] = [[x.slice(0, 500), y.slice(0, 500)], { loss, offsets: [0, 200, 500] }];
  const second = fit(x.slice(200, 500), y.slice(200, 500), { loss });
  expectSameFit(fitMany(...some, options).get(1), second);
  expectSameFit((await fitManyParallel(...some, { ...options, threads: 2 })).get(1), second);
});

describe.each([
  ["huber", huber()],
  ["bisquare", loss],
])("%s on pooled outputs", (name, loss) => {
  const truth = [0.8, 0.6, 5, -3];
  const rowsOf = ([u, v]) => [
    [u, -v, 1, 0],
    [v, u, 0, 1],
  ];
  const similarity = vector({
    outputs: 2,
    size: 4,
    evaluate: (p, out) => out.set([p[0], -p[1], 1, 0, p[1], p[0], 0, 1]),
  });
  const moved = (c, point) =>
    rowsOf(point).map((row) => row.reduce((sum, v, j) => sum + v * c[j], 0));

  /** Points that are turned and shifted, with noise of deviation 0.1. Every fifth is matched wrongly. */
  function clouds(n, random, wrong = 20) {
    const x = random.matrix(n, 2);
    const y = x.map((point, i) =>
      moved(truth, point).map(
        (v) => v + 0.1 * random.normal() + (i % 5 ? 0 : wrong * random.uniform()),
      ),
    );
    return { x, y };
  }

  /** What the reported scale of two outputs is to the one that the loss is applied with. */
  const cutoff = { huber: Math.sqrt(2 * Math.LN2) / 0.6745, bisquare: 2.660803 / 1.54764 }[name];

  test.each([20, 1e12])("registers clouds with matches that are wrong by %d", (wrong) => {
    const { x, y } = clouds(400, new Random(3), wrong);
    const model = fit(x, y, { loss, basis: similarity });
    expectNear(model, truth, 0.1);
    const distances = x.map((point, i) =>
      Math.hypot(...moved(model.coefficients, point).map((v, k) => v - y[i][k])),
    );
    const weights = distances.map((d) => omega[name](d / model.scale / cutoff));
    // The bisquare's constant for two outputs is published to seven digits.
    expectSameFit(model, fit(x, y, { basis: similarity, weights }), name === "huber" ? 1e-9 : 1e-6);
  });

  test("a metric, blocks and covariances whiten alike", () => {
    const { x, y } = clouds(150, new Random(4));
    const white = fit(
      x,
      y.map(([a, b]) => [2 * a + b, b]),
      {
        loss,
        metric: [
          [1, 0],
          [0, 1],
        ],
      },
    );
    const metric = [
      [4, 2],
      [2, 2],
    ];
    const covariance = [
      [0.5, -0.5],
      [-0.5, 1],
    ];
    for (const options of [
      { metric },
      { weightBlocks: x.map(() => metric) },
      { covariances: x.map(() => covariance) },
    ]) {
      const model = fit(x, y, { loss, ...options });
      expectEach(model.scale, white.scale, 1e-9);
      for (const j of [1, 3, 5]) {
        expectEach(model.coefficients[j], white.coefficients[j], 1e-8);
        expectEach(model.standardErrors[j], white.standardErrors[j], 1e-8);
      }
    }
  });

  test("blocks of rank 1, as from points to planes, give the fit of one output", () => {
    const random = new Random(5);
    const { x, y } = clouds(200, random);
    const normals = x.map(() => random.vector(2));
    const along = (i, [a, b]) => normals[i][0] * a + normals[i][1] * b;
    const rows = x.map((point, i) =>
      range(4).map((j) =>
        along(
          i,
          rowsOf(point).map((row) => row[j]),
        ),
      ),
    );
    const scalar = lstsq(
      rows,
      y.map((own, i) => along(i, own)),
      { loss },
    );
    const weightBlocks = normals.map((own) => own.map((a) => own.map((b) => a * b)));
    const model = fit(x, y, { loss, basis: similarity, weightBlocks });
    expectSameFit(model, scalar);
    expectEach(model.scale, scalar.scale, 1e-9);
  });

  test("the scale is the deviation of normal outputs, and standard errors match the scatter of the estimates", () => {
    const random = new Random(6);
    const mean = (values) => values.reduce((sum, v) => sum + v) / values.length;
    for (const wrong of [0, 20]) {
      const fits = range(200).map(() => {
        const { x, y } = clouds(150, random, wrong);
        return fit(x, y, { loss, basis: similarity });
      });
      if (!wrong) expectEach(mean(fits.map(({ scale }) => scale)), 0.1, 0.02);
      const squares = fits.flatMap((own) =>
        [0, 1].map((j) => ((own.coefficients[j] - truth[j]) / own.standardErrors[j]) ** 2),
      );
      // The root mean square of 400 normal numbers has a deviation of 0.035.
      expectEach(Math.sqrt(mean(squares)), 1, 0.12);
    }
  });
});
