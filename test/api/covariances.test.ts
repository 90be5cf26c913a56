import { Accumulator, crossValidate, diagnose, fit, fitMany, fitStream } from "gramfit";
import { fitParallel } from "gramfit/parallel";
import { expect, test } from "vitest";
import { divide, exact, multiply, negate, ratio, subtract } from "../support/dyadic.js";
import { expectEach, expectPromise } from "../support/expect.js";
import { range } from "../support/numbers.js";
import { exactFit, exactSystem } from "../support/oracle.js";
import { Random } from "../support/random.js";

/** Of a symmetric 2×2 matrix, to 300 bits. */
function inverse([[a, b], [, c]]) {
  const [p, q, r] = [a, b, c].map(exact);
  const determinant = subtract(multiply(p, r), multiply(q, q));
  return [
    [r, negate(q)],
    [negate(q), p],
  ].map((row) => row.map((own) => divide(own, determinant)));
}

/** Errors whose correlation leaves this share of each variance. */
function problem(n, share) {
  const random = new Random(n);
  const x = random.vector(n);
  const covariances = x.map(() => {
    const [u, v] = [random.uniform(1, 2), 1e3 * random.uniform(1, 2)];
    const both = Math.sign(random.normal()) * u * v * Math.sqrt(1 - share);
    return [
      [u * u, both],
      [both, v * v],
    ];
  });
  const y = x.map((own, i) => {
    const [[first, both], [, second]] = covariances[i];
    const error = Math.sqrt(first) * random.normal();
    return [
      1 + own + error,
      2 - own + (both / first) * error + Math.sqrt(second * share) * random.normal(),
    ];
  });
  return { x, y, covariances };
}

test.each([0.5, 1e-4, 1e-8, 2e-12])(
  "keeps the promise where an output has %s of its variance to itself",
  (share) => {
    const { x, y, covariances } = problem(40, share);
    const observations = x.map((own, i) => ({
      F: [
        [1, 0, own, 0],
        [0, 1, 0, own],
      ],
      y: y[i],
      W: inverse(covariances[i]),
    }));
    const result = fit(x, y, { covariances });
    expect(result.residualDegreesOfFreedom).toBe(76);
    expectPromise(result, exactSystem(observations, { dimensions: 80 }));

    const repeat = (rows) => range(500).flatMap(() => rows);
    const large = fit(repeat(x), repeat(y), { covariances: repeat(covariances) });
    const copies = observations.map((own) => ({ ...own, copies: 500 }));
    expectPromise(large, exactSystem(copies, { dimensions: 40_000 }));
  },
);

test("inverts blocks of any size, as one flat array too", () => {
  const random = new Random(2);
  const [x, y] = [random.vector(20), random.matrix(20, 5)];
  const covariances = x.map(() => random.semidefinite(5));
  const weightBlocks = covariances.map((own) =>
    own.map(
      (_, k) =>
        exactFit(
          own,
          own.map((_, j) => Number(j === k)),
        ).coefficients,
    ),
  );
  const result = fit(x, y, { covariances: Float64Array.from(covariances.flat(2)) });
  expectEach(result.coefficients, fit(x, y, { weightBlocks }).coefficients, 1e-11);
});

const { x, y, covariances } = problem(60, 0.3);
const weightBlocks = covariances.map((own) =>
  inverse(own).map((row) => row.map((entry) => ratio(entry))),
);

test("are taken wherever weight blocks are", async () => {
  const by = x.map((_, i) => i % 2);
  const calls = [
    (options) => fit(x, y, { ...options, weights: by, standardErrors: "known" }).standardErrors,
    (options) => fitMany(x, y, { ...options, by }).coefficients,
    (options) => crossValidate(x, y, options).meanSquaredError,
    (options) => diagnose(fit(x, y, options), x, y, options).leverage,
    (options) => new Accumulator().add(x, y, options).solve().coefficients,
    async (options) => (await fitStream(() => [{ x, y, ...options }])).coefficients,
    async (options) => (await fitParallel(x, y, { ...options, threads: 2 })).coefficients,
  ];
  for (const call of calls)
    expectEach(await call({ covariances }), await call({ weightBlocks }), 1e-11);
});

test("an infinite variance leaves its output out", () => {
  const partly = y.with(3, [y[3][0], NaN]);
  const result = fit(x, partly, {
    covariances: covariances.with(3, [
      [4, NaN],
      [NaN, Infinity],
    ]),
  });
  const expected = fit(x, partly, {
    weightBlocks: weightBlocks.with(3, [
      [0.25, 0],
      [0, 0],
    ]),
  });
  expectEach(result.coefficients, expected.coefficients, 1e-12);
  expect(result.residualDegreesOfFreedom).toBe(115);
});

test("one with a missing entry is a missing value", () => {
  const options = {
    covariances: covariances.with(3, [
      [1, null],
      [null, 1],
    ]),
  };
  expect(() => fit(x, y, options)).toThrow(/covariances\[3\] .*missing: "omit"/);
  expect(fit(x, y, { ...options, missing: "omit" }).omitted).toBe(1);
});

test.each([
  [
    "singular",
    [
      [1, 3],
      [3, 9],
    ],
  ],
  [
    "singular to rounding",
    [
      [0.1, 0.1 * 0.7],
      [0.1 * 0.7, 0.1 * 0.7 * 0.7],
    ],
  ],
  [
    "zero",
    [
      [0, 0],
      [0, 0],
    ],
  ],
  [
    "indefinite",
    [
      [1, 2],
      [2, 1],
    ],
  ],
  [
    "negative",
    [
      [-1, 0],
      [0, -1],
    ],
  ],
  [
    "asymmetric",
    [
      [1, 0.1],
      [0.2, 1],
    ],
  ],
  [
    "infinite off the diagonal",
    [
      [1, Infinity],
      [Infinity, 1],
    ],
  ],
])("one that is %s is refused, unless its row has no weight", (_, block) => {
  const options = { covariances: covariances.with(7, block) };
  expect(() => fit(x, y, options)).toThrow(
    /^covariances\[7\] must be symmetric and positive definite/,
  );
  expect(fit(x, y, { ...options, weights: x.map((_, i) => Number(i !== 7)) }).observations).toBe(
    59,
  );
});

test("are refused beside weight blocks or a metric", () => {
  expect(() => fit(x, y, { covariances, weightBlocks })).toThrow(
    /either weightBlocks or covariances/,
  );
  expect(() => fit(x, y, { covariances, metric: covariances[0] })).toThrow(/either metric or/);
});
