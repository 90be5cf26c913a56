import { expect, test } from "vitest";
import { exact, multiply, ratio, rootRatio } from "../support/dyadic.js";
import { exactFit, exactSystem, powers } from "../support/oracle.js";

test("doubles survive the round trip, from the smallest to the largest", () => {
  for (const x of [0, 1, -0.1, 1 / 3, 1e-300, 5e-324, -1.7e308]) expect(ratio(exact(x))).toBe(x);
  expect(rootRatio(multiply(exact(2 ** 900), exact(2 ** 900)))).toBe(2 ** 900);
});

test("a line through three points matches the hand calculation", () => {
  const truth = exactFit(
    [
      [1, 1],
      [1, 2],
      [1, 3],
    ],
    [2, 3, 7],
  );
  expect(truth.coefficients).toEqual([-1, 2.5]);
  expect(truth.residualSumOfSquares).toBe(1.5);
  expect(truth.unscaledCovariance).toEqual([7 / 3, -1, -1, 0.5]);
  expect(truth.standardErrors).toEqual([Math.sqrt(3.5), Math.sqrt(0.75)]);
});

test("powers are not rounded", () => {
  const x = [0, 1, 2, 3].map((k) => 2 ** 40 + k);
  const truth = exactFit(
    x.map((value) => powers(value, 2)),
    [0, 1, 4, 9],
  );
  expect(truth.coefficients).toEqual([2 ** 80, -(2 ** 41), 1]);
});

test("a block weighs its outputs together", () => {
  // β = 1ᵀWy / 1ᵀW1 = (3·1 + 4·8)/7
  const truth = exactSystem([
    {
      F: [[1], [1]],
      y: [1, 8],
      W: [
        [2, 1],
        [1, 3],
      ],
    },
  ]);
  expect(truth.coefficients).toEqual([5]);
});

test("the shortest solution is found", () => {
  expect(exactFit([[3, 4]], [25], { shortest: true }).coefficients).toEqual([3, 4]);
});
