import { Accumulator, fit, NumericalError } from "gramfit";
import { describe, expect, test } from "vitest";
import { concat, tensor } from "../support/bases.js";
import {
  expectClose,
  expectDigits,
  expectEach,
  expectPromise,
  expectResidual,
} from "../support/expect.js";
import { column, range, transpose, worst } from "../support/numbers.js";
import { exactFit, exactSystem, promisedErrors } from "../support/oracle.js";
import { Random } from "../support/random.js";
import { rankedFit } from "../support/ranked.js";
import {
  A,
  DESIGNS,
  factor,
  G,
  H,
  isSparse,
  K,
  repeated,
  sparseProblem,
  spline,
  T,
} from "../support/sparse.js";

function sparseFit({ x, y, basis, weights }, options) {
  const result = fit(x, y, { basis, weights, ...options });
  expect(isSparse(result)).toBe(true);
  return result;
}

function expectBounded(result, truth) {
  expect(result.aliased).toEqual(truth.aliased);
  const error = worst(promisedErrors(result.coefficients, truth));
  expect(error).toBeLessThanOrEqual(result.errorEstimate + 2 * Number.EPSILON);
}

/** The promise by default, and a true `errorEstimate` without refinement. */
function expectRight(problem) {
  const { truth } = problem;
  const result = sparseFit(problem);
  expectPromise(result, truth);
  expectResidual(result.residualStandardDeviation, truth);
  const tolerance = Math.max(1e-10, 1e-14 * result.conditionNumber);
  expectEach(result.standardErrors, truth.standardErrors, tolerance);

  const unrefined = sparseFit(problem, { method: "qr" });
  expectBounded(unrefined, truth);
  expectResidual(unrefined.residualStandardDeviation, truth);
  return result;
}

/** Once too few rows for a pilot, and once enough. */
function expectRightAtBothSizes(design, twists, seed = 1) {
  const problem = sparseProblem(DESIGNS[design], twists, seed);
  return [7, 45].map((copies) => expectRight(repeated(problem, copies)))[0];
}

test("the oracle that knows rank agrees with the exact one", () => {
  const { F, y, weights, truth } = sparseProblem(
    DESIGNS["a factor and covariates"],
    ["graded weights", "a column constant within levels"],
    1,
  );
  const isKept = (_, k) => k !== 14;
  const kept = F.map((row) => row.filter(isKept));
  const expected = exactFit(kept, y, { weights });
  expect(truth.aliased).toEqual([14]);
  expect(() => exactFit(F, y, { weights })).toThrow("column 14 is exactly dependent");
  for (const field of ["coefficients", "standardErrors"])
    expectDigits(truth[field].filter(isKept), expected[field], 15);
  expectDigits(truth.residualNorm, expected.residualNorm, 15);
});

describe.each(Object.keys(DESIGNS))("%s", (design) => {
  test("keeps the promise on weighted rows in no order", () => {
    expectRightAtBothSizes(design, ["weights"]);
  });

  test("keeps it for weights from 1e-12 to 1e12, and values far from zero", () => {
    for (const twists of [["graded weights"], ["covariates far from zero", "y far from zero"]])
      expectRight(repeated(sparseProblem(DESIGNS[design], twists, 2), 7));
  });
});

describe("drops the columns that depend on earlier ones in the caller's order", () => {
  test.each([
    ["a spline", "empty spans", [8]],
    ["a spline", "empty first spans", [0, 1, 2, 3]],
    ["a spline", "empty last spans", [13, 14, 15, 16]],
    ["a line and a spline", "empty first spans"],
    ["a broken line", "spans with too few points"],
    ["a spline and covariates", "a column that the spline spans", [17]],
    ["covariates around a spline", "a column that the spline spans", [16]],
    ["a surface", "an empty corner"],
    ["a curve for each level", "empty last spans"],
    ["a factor", "an empty level", [5]],
    ["a factor", "an empty reference", [13]],
    ["a line for each level", "an empty reference", [26, 27]],
    ["crossed factors", "empty cells"],
    ["crossed factors", "empty reference cells"],
    ["a line for each level", "singletons"],
    ["a factor for each power", "singletons"],
    ["a factor and its slopes", "singletons"],
    ["slopes and their factor", "singletons"],
    ["two factors", "nested factors", range(10).map((k) => 14 + k)],
    ["two factors, the smaller first", "nested factors"],
    ["two factors", "disconnected factors"],
    ["a factor and covariates", "a column constant within levels", [14]],
    ["covariates and a factor", "a column constant within levels", [15]],
    ["a factor and covariates", "a column in two units", [15]],
    ["covariates and a factor", "a column in two units", [2]],
  ])("%s with %s", (design, twist, expected) => {
    const { aliased } = expectRightAtBothSizes(design, [twist]);
    expect(aliased.length).toBeGreaterThan(0);
    if (expected) expect(aliased).toEqual(expected);
  });

  // With many other seeds some column lies on the edge of the tolerance, where the scale of its rounding decides.
  test.each([1, 3, 4, 43])(
    "also where few points leave others nearly dependent, seed %i",
    (seed) => {
      const design = concat(tensor(factor(K), spline(T, 4, 16)), factor(H));
      const problem = repeated(sparseProblem(design, [], seed, 45), 5);
      expect(sparseFit(problem).aliased).toEqual(problem.truth.aliased);
    },
  );

  test("or names the first of them in an error", () => {
    const problem = repeated(sparseProblem(DESIGNS["two factors"], ["nested factors"], 1), 7);
    expect(() => sparseFit(problem, { rankDeficient: "error" })).toThrow(
      expect.objectContaining({ name: "NumericalError", column: 14 }),
    );
  });
});

test.each([
  ["a spline", "sorted rows"],
  ["a spline", "a light reference"],
  ["a factor and covariates", "a light reference"],
  ["two factors", "weights graded by level"],
  ["a factor and covariates", "a column nearly constant within levels"],
  ["covariates and a factor", "a column nearly constant within levels"],
  ["a factor and covariates", "levels far apart"],
  ["a spline and covariates", "huge units"],
  ["a line for each level", "huge units"],
  ["covariates and a factor", "tiny units"],
  ["a varying slope", "tiny units"],
])("keeps every term of %s with %s", (design, twist) => {
  expect(expectRightAtBothSizes(design, [twist]).aliased).toEqual([]);
});

test.each([
  ["covariates around a spline", "empty last spans"],
  ["a varying slope", "empty last spans"],
  ["covariates and a factor", "a column in two units"],
])("is right for y far from zero, even if the constant is dropped: %s with %s", (design, twist) => {
  expectRightAtBothSizes(design, [twist, "y far from zero"]);
});

test.each(["a spline and covariates", "a line for each level", "two factors"])(
  "finds a residual that is only the rounding of y: %s",
  (design) => {
    const problem = sparseProblem(DESIGNS[design], [], 3);
    expectRight(repeated({ ...problem, y: problem.F.map(problem.truth.value) }, 45));
  },
);

test("finds an exact fit, and its coefficients of zero", () => {
  const problem = sparseProblem(DESIGNS["a factor and covariates"], [], 3);
  const { truth, ...data } = repeated({ ...problem, y: problem.x.map((row) => row[G] % 3) }, 45);
  const result = sparseFit(data);
  expect(truth.coefficients).toEqual([...range(14).map((k) => k % 3), 0, 0]);
  expect(worst(promisedErrors(result.coefficients, truth))).toBeLessThanOrEqual(1e-10);
  expect(result.residualSumOfSquares).toBe(0);
});

test.each(["a spline and covariates", "a factor and covariates"])(
  "keeps the promise when repeated values make all rounding errors lean one way: %s",
  (design) => {
    const { x, y, F, basis } = sparseProblem(DESIGNS[design], [], 4, 50);
    const copies = 8000;
    const long = (values) => new Float64Array(50 * copies).map((_, j) => values[j % 50]);
    const data = new Float64Array(50 * copies * 7).map((_, at) => x[((at / 7) | 0) % 50][at % 7]);
    const truth = rankedFit(F, y, { copies });
    expectRight({ x: { data, rows: 50 * copies, cols: 7 }, y: long(y), basis, truth });
  },
);

describe("several outputs", () => {
  const problem = sparseProblem(DESIGNS["a factor and covariates"], ["weights"], 5);
  const random = new Random(5);
  const outputs = [problem.y, problem.x.map((row) => 1e6 + row[A] + 1e-3 * random.normal())];
  const data = { ...repeated(problem, 45), y: range(45).flatMap(() => transpose(outputs)) };
  const truths = outputs.map((y) => rankedFit(problem.F, y, { ...problem, copies: 45 }));
  const ofOutput = (values, v) => values.filter((_, at) => at % 2 === v);

  test("are each fitted as if alone", () => {
    const result = sparseFit(data);
    truths.forEach((truth, v) => {
      expectPromise(result, truth, ofOutput(result.coefficients, v));
      expectResidual(result.residualStandardDeviation[v], truth);
      expectEach(ofOutput(result.standardErrors, v), truth.standardErrors, 1e-10);
    });
  });

  test("are pooled by a metric", () => {
    const W = random.semidefinite(2);
    const { x, F, basis } = sparseProblem(DESIGNS["a factor"], [], 5, 60);
    const y = random.matrix(60, 2);
    const truth = exactSystem(
      F.map((row, j) => ({
        F: [0, 1].map((o) => row.flatMap((term) => (o ? [0, term] : [term, 0]))),
        y: y[j],
        W,
        copies: 20,
      })),
    );
    const [manyX, manyY] = [x, y].map((rows) => range(20).flatMap(() => rows));
    const result = sparseFit({ x: manyX, y: manyY, basis }, { metric: W });
    expectPromise(result, truth);
    expectResidual(result.residualStandardDeviation, truth);
    expectEach(result.standardErrors, truth.standardErrors, 1e-10);
  });
});

test("leaves out rows with a missing place, level, covariate, response or weight", () => {
  const problem = repeated(sparseProblem(DESIGNS["a spline and a factor"], ["weights"], 6), 45);
  const [x, y, weights] = [problem.x, problem.y, problem.weights].map((rows) => rows.slice());
  range(500).forEach((k) => {
    const spoiled = [...x[0], 1, 1];
    spoiled[[T, G + 1, A, 7, 8][k % 5]] = k % 2 ? NaN : null;
    [x, y, weights].forEach((rows, at) =>
      rows.splice(13 * k, 0, at ? spoiled[6 + at] : spoiled.slice(0, 7)),
    );
  });
  const result = sparseFit({ ...problem, x, y, weights }, { missing: "omit" });
  expect(result.omitted).toBe(500);
  expectPromise(result, problem.truth);
  expectResidual(result.residualStandardDeviation, problem.truth);
});

describe("Cholesky's method", () => {
  test.each([
    ["a spline and covariates", "empty spans"],
    ["two factors", "weights"],
    ["a surface", "y far from zero"],
  ])("bounds its error for %s with %s", (design, twist) => {
    const problem = repeated(sparseProblem(DESIGNS[design], [twist], 7), 45);
    const result = sparseFit(problem, { method: "cholesky" });
    expect(result.method).toBe("cholesky");
    expectBounded(result, problem.truth);
    expect(result.errorEstimate).toBeLessThan(1e-6);
    expectPromise(sparseFit(problem, { method: "cholesky", refine: true }), problem.truth);
  });

  test("refuses a column that it cannot tell from the levels", () => {
    const twists = ["a column nearly constant within levels"];
    const problem = repeated(sparseProblem(DESIGNS["a factor and covariates"], twists, 7), 7);
    expect(() => sparseFit(problem, { method: "cholesky" })).toThrow(NumericalError);
  });
});

describe("a dense solve from the sparse sums", () => {
  const twists = ["an empty reference", "an empty level"];
  const small = sparseProblem(DESIGNS["a factor and covariates"], twists, 8);
  const { x, y, basis } = repeated(small, 45);

  test("gives the shortest solution", () => {
    const result = fit(x, y, { basis, rankDeficient: "minimum-norm" });
    expect(result.toJSON().model.storage).toBe("sparse");
    const truth = exactFit(small.F, small.y, { shortest: true });
    const errors = truth.coefficients.map((value, k) => Math.abs(result.coefficients[k] - value));
    expect(worst(errors)).toBeLessThan(1e-14);
  });

  test.each(range(8))("loses nothing after splines that are nearly dependent, seed %i", (seed) => {
    const design = concat(factor(K), spline(T, 5, 40));
    const { x, y, F, basis } = sparseProblem(design, [], seed, 42);
    const result = new Accumulator({ basis, ridge: 1 }).add(x, y).solve();
    expect(result.toJSON().model.storage).toBe("sparse");
    const m = F[0].length;
    const penalty = range(m - 1).map((k) => range(m).map((i) => Number(i === k + 1)));
    const truth = rankedFit([...F, ...penalty], [...y, ...column(penalty, 0)]);
    expectClose(result.coefficients, truth.coefficients, 1e-12);
  });

  test("gives the ridge fit, which is that with a row for each penalised term", () => {
    const result = fit(x, y, { basis, ridge: 45 * 4 });
    expect(result.toJSON().model.storage).toBe("sparse");
    const penalty = range(15).map((k) => range(16).map((i) => (i === k + 1 ? 2 : 0)));
    const truth = exactFit([...small.F, ...penalty], [...small.y, ...column(penalty, 0)]);
    const errors = truth.coefficients.map((value, k) => Math.abs(result.coefficients[k] - value));
    expect(worst(errors)).toBeLessThan(1e-12);
  });
});
