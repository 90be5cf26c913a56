import fc from "fast-check";
import { Accumulator, fit, fitMany, NumericalError, polynomial } from "gramfit";
import { fitParallel } from "gramfit/parallel";
import { expect, test } from "vitest";
import { expectDigits, expectPromise } from "../support/expect.js";
import { dot, range, worst } from "../support/numbers.js";
import { exactFit, powers, promisedErrors } from "../support/oracle.js";
import { Random } from "../support/random.js";

/** What netCDF writes in place of a missing float. */
const FILL = 9.969209968386869e36;

const withOnes = (x) => x.map((row) => [1, row].flat());

test.each([1e17, 1e25, FILL, 1e140])(
  "a row at %s leaves the other rows their effect on the fit",
  (far) => {
    const [x, y] = [
      [1, 2, 3, 4, far],
      [12.1, 13.9, 16.2, 17.8, far],
    ];
    const truth = exactFit(withOnes(x), y);
    const result = fit(x, y);
    expectPromise(result, truth);
    expectDigits(result.standardErrors, truth.standardErrors, 12);
    expectDigits(fitMany(x, y, { offsets: [0, 5] }).coefficients, truth.coefficients, 14);
  },
);

test("the coefficients survive a row at 1e300, on one thread or several", async () => {
  const [x, y] = [range(20_000), range(20_000).map((j) => 12 + j + Math.sin(j))];
  x[7] = y[7] = 1e300;
  const truth = exactFit(withOnes(x), y);
  expectPromise(fit(x, y), truth);
  expectPromise(await fitParallel(x, y, { threads: 2 }), truth);
});

test("an exact fit has exact zeros and no residual, however its rows differ in size", () => {
  for (const far of [5, 2 ** 60, 2 ** 300]) {
    const y = [1, 2, 3, 4, far];
    const result = fit(
      y.map((value) => 3 * value),
      y,
    );
    expect([...result.coefficients, result.residualSumOfSquares]).toEqual([0, 1 / 3, 0]);
    expect(result.errorEstimate).toBeLessThan(1e-15);
  }
});

const problems = fc.record({
  seed: fc.nat(),
  n: fc.constantFrom(4, 5, 12, 300),
  m: fc.constantFrom(1, 1, 2, 4),
  noise: fc.constantFrom(0, 1e-15, 1e-8, 1),
  outlier: fc.constantFrom("none", "x", "y", "both", "both", "both"),
  decades: fc.oneof(fc.integer({ min: -40, max: 40 }), fc.integer({ min: -300, max: 300 })),
  whole: fc.boolean(),
  weighted: fc.boolean(),
});

function generate({ seed, n, m, noise, outlier, decades, whole, weighted }) {
  const random = new Random(seed);
  const draw = () => (whole ? random.integer(-99, 99) : random.normal());
  const x = range(n + m - 1).map(() => range(m).map(draw));
  const beta = range(m + 1).map(() => (random.uniform() < 0.3 ? 0 : draw()));
  const at = random.integer(0, n - 1);
  const far = random.uniform(1, 2) * 10 ** decades;
  if (outlier === "both") x[at][0] = far;
  const y = withOnes(x).map((row) => dot(row, beta) + noise * random.normal());
  if (outlier === "x") x[at][0] = far;
  if (outlier === "y") y[at] = far;
  return { x, y, weights: weighted ? y.map(() => 10 ** random.uniform(-3, 3)) : undefined };
}

const streamed =
  (method) =>
  (x, y, { weights }) =>
    x
      .reduce(
        (all, row, j) => all.add([row], [y[j]], { weights: weights && [weights[j]] }),
        new Accumulator({ method }),
      )
      .solve();

function expectHonest(solve, truth) {
  let result;
  try {
    result = solve();
  } catch (error) {
    expect(error).toBeInstanceOf(NumericalError);
    expect(error.message).toContain("Cholesky cannot give 6 digits");
    return;
  }
  expect(worst(promisedErrors(result.coefficients, truth))).toBeLessThanOrEqual(
    result.errorEstimate + 2 * Number.EPSILON,
  );
}

test.each([
  ["the default", fit],
  ["QR", (x, y, options) => fit(x, y, { ...options, method: "qr" })],
  ["Cholesky", (x, y, options) => fit(x, y, { ...options, method: "cholesky" })],
  ["no refinement", (x, y, options) => fit(x, y, { ...options, refine: false })],
  ["an accumulator", streamed("qr")],
  ["an accumulator with Cholesky", streamed("cholesky")],
])("errorEstimate never understates, by %s", (_, solve) => {
  fc.assert(
    fc.property(problems, (problem) => {
      const { x, y, weights } = generate(problem);
      expectHonest(() => solve(x, y, { weights }), exactFit(withOnes(x), y, { weights }));
    }),
  );
});

test("errorEstimate never understates for a polynomial", () => {
  fc.assert(
    fc.property(problems, fc.integer({ min: 1, max: 2 }), (problem, degree) => {
      const { x, y, weights } = generate({ ...problem, m: 1 });
      const result = fit(x, y, { weights, basis: polynomial(degree) });
      fc.pre(result.aliased.length === 0);
      const F = x.map(([value]) => powers(value, degree));
      expectHonest(() => result, exactFit(F, y, { weights }));
    }),
  );
});

test("fit and fitMany keep the promised accuracy with outliers up to 1e±120", () => {
  fc.assert(
    fc.property(problems, (problem) => {
      const { x, y, weights } = generate({ ...problem, decades: problem.decades % 120 });
      const truth = exactFit(withOnes(x), y, { weights });
      expectPromise(fit(x, y, { weights }), truth);
      const { coefficients } = fitMany(x, y, { weights, offsets: [0, y.length] });
      expect(worst(promisedErrors(coefficients, truth))).toBeLessThanOrEqual(1e-10);
    }),
  );
});
