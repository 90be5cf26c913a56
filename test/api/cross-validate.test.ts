import { bspline, crossValidate, custom, diagnose, fit, fourier } from "gramfit";
import { describe, expect, test } from "vitest";
import { expectClose, expectDigits } from "../support/expect.js";
import { FORMS, problemOf, squaresOf, subset } from "../support/forms.js";
import { range, sum, transpose } from "../support/numbers.js";
import { Random } from "../support/random.js";

describe("crossValidate", () => {
  /** The rule in docs/api.md. */
  const foldOf = (j, k) => (j + Math.floor(k * ((Math.floor(j / k) * 0.6180339887498949) % 1))) % k;

  function expectAsRefits(problem, folds, labels, options) {
    const sums = range(Math.max(...labels) + 1).map((fold) => {
      const trained = fit(...subset(problem, (j) => labels[j] !== fold, options));
      const held = range(labels.length).filter((j) => labels[j] === fold);
      return [
        held.length,
        transpose(held.map((j) => squaresOf(problem, j, trained.predict([problem.x[j]])))).map(sum),
      ];
    });
    const found = crossValidate(...subset(problem, () => true, { ...options, folds }));
    expect([...found.foldSizes]).toEqual(sums.map(([size]) => size));
    expectDigits(
      found.foldErrors,
      sums.map(([size, own]) => own.map((squares) => squares / size)),
      9,
    );
    expectDigits(
      found.meanSquaredError,
      transpose(sums.map(([, own]) => own)).map((own) => sum(own) / labels.length),
      10,
    );
  }

  describe.each(FORMS)("%s", (form) => {
    test.each([
      [41, 2, {}],
      [41, 7, { ridge: 3 }],
      [7001, 10, {}],
    ])("%i rows in %i folds with %j are as refits", (n, k, options) => {
      expectAsRefits(
        problemOf(form, new Random(1), n),
        k,
        range(n).map((j) => foldOf(j, k)),
        options,
      );
    });
  });

  test("takes the caller's own folds, and chooses λ within each", () => {
    const labels = range(900).map((j) => (j < 700 ? 0 : 1 + (j % 2)));
    expectAsRefits(problemOf("one output", new Random(2), 900), labels, labels, {});
    expectAsRefits(
      problemOf("one output", new Random(2), 30),
      3,
      range(30).map((j) => foldOf(j, 3)),
      { ridge: "gcv" },
    );
  });

  test("counts the ranks of singular blocks when it chooses λ", () => {
    const problem = problemOf("blocks", new Random(7), 24);
    problem.observations.forEach((observation, j) => {
      observation.W = problem.weighting.weightBlocks[j] = [
        [j % 2, 0],
        [0, 1 - (j % 2)],
      ];
    });
    problem.weighting.weights = undefined;
    expectAsRefits(
      problem,
      3,
      range(24).map((j) => foldOf(j, 3)),
      { ridge: "gcv" },
    );
  });

  test("with a fold for each row gives press", () => {
    const { x, y, model, weighting } = problemOf("one output", new Random(3), 200);
    const options = { ...model, ...weighting };
    expectDigits(
      crossValidate(x, y, { ...options, folds: 200 }).meanSquaredError,
      diagnose(fit(x, y, options), x, y, weighting).press / 200,
      12,
    );
  });

  test("is not misled by sorted rows, nor by a period equal to the number of folds", () => {
    const random = new Random(4);
    const t = range(2400);
    const y = t.map((j) => 5 * Math.sin(j / 300) + random.normal());
    expectClose(crossValidate(t, y, { basis: bspline({ knots: 20 }) }).meanSquaredError, 1, 0.1);
    const monthly = t.map((j) => 9 * (j % 12) + random.normal());
    expectClose(
      crossValidate(t, monthly, { basis: fourier({ period: 12, harmonics: 6 }), folds: 12 })
        .meanSquaredError,
      1,
      0.1,
    );
  });

  test("treats a row without weight as absent", () => {
    const [x, y] = new Random(5).matrix(2, 30);
    const weights = x.map((_, j) => Number(j !== 4));
    expectDigits(
      crossValidate(x, y, { weights }).foldErrors,
      crossValidate(x.toSpliced(4, 1), y.toSpliced(4, 1)).foldErrors,
      13,
    );
  });

  test("reads the data about once", () => {
    let calls = 0;
    const [x, y] = new Random(6).matrix(2, 50_000);
    crossValidate(x, y, { basis: custom([() => 1, ([value]) => (calls++, value)]), folds: 25 });
    expect(calls).toBeLessThan(1.1 * 50_000);
  });

  test.each([
    [{ folds: 1 }, "the number of folds must be an integer of at least 2"],
    [{ folds: 4 }, "more folds than the 3 rows"],
    [{ folds: 3, weights: [1, 0, 1] }, "fold 2 of 3 gets none of the 2 observations"],
    [{ folds: [0, 1] }, "folds must have 3 rows like x"],
    [{ folds: [0, 1, 0.5] }, "folds[2] must be an integer"],
    [{ folds: 2, method: "cholesky" }, 'must be one of "auto", "qr"'],
  ])("refuses %j", (options, message) =>
    expect(() => crossValidate([1, 2, 3], [2, 3, 7], options)).toThrow(message),
  );
});
