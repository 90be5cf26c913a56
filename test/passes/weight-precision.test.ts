// Weights are judged at the precision that their numbers have.

import { fit, linear } from "gramfit";
import { cholesky } from "gramfit/linalg";
import { fitParallel } from "gramfit/parallel";
import { describe, expect, test } from "vitest";
import { expectClose, expectDigits } from "../support/expect.js";
import { dot, range } from "../support/numbers.js";
import { Random } from "../support/random.js";

const f = Math.fround;
const same = (value) => value;
const outer = (v, entry) => v.flatMap((a, i) => v.map((b, j) => entry(a, b, Number(i === j))));
const nothing = (points) => points.map(() => []);
const meet = (points, weightBlocks) => fit(nothing(points), points, { weightBlocks });

/** The sum of the ranks of some blocks, read from a fit in which one more block sees every direction. */
function rankOf(blocks) {
  const q = Math.sqrt(blocks[0].length);
  const all = [...blocks, outer(range(q), (a, b, one) => one)];
  return meet(new Random(1).matrix(all.length, q), all).residualDegreesOfFreedom;
}

/** A unit vector, often very near an axis, with every step of its making rounded. */
function direction(random, q, round) {
  const tilt = 10 ** -random.integer(0, 9);
  const axis = random.integer(0, q - 1);
  const v = random.vector(q).map((entry, k) => round(k === axis ? entry : entry * tilt));
  const squares = v.reduce((sum, entry) => round(sum + round(entry * entry)), 0);
  return v.map((entry) => round(entry * round(1 / round(Math.sqrt(squares)))));
}

// How each step is rounded, how the direction's are, and how the result is.
const ARITHMETICS = {
  doubles: [same, same, same],
  floats: [f, f, f],
  "doubles rounded to floats": [same, same, f],
  "doubles from floats, rounded to floats": [same, f, f],
};

describe.each(Object.entries(ARITHMETICS))("in %s", (_, [step, given, last]) => {
  test.each([2, 3, 4])("multiples of n nᵀ and I − n nᵀ have their rank, for q = %i", (q) => {
    const random = new Random(q);
    const count = 2000;
    for (const weight of [() => 1, () => 3.7, () => step(10 ** random.uniform(-9, 9))]) {
      const blocks = (entry) =>
        range(count).map(() => {
          const w = weight();
          return outer(direction(random, q, given), (...args) => last(entry(w, ...args)));
        });
      expect(rankOf(blocks((w, a, b) => step(w * a) * b))).toBe(count);
      expect(rankOf(blocks((w, a, b, one) => w * step(one - step(a * b))))).toBe(count * (q - 1));
    }
    const subtracted = range(count).map(() => {
      const w = step(random.uniform(0.1, 99));
      const v = direction(random, q, given);
      return outer(v, (a, b, one) => last(w * one - step(step(w * a) * b)));
    });
    expect(rankOf(subtracted)).toBe(count * (q - 1));
  });
});

test.each([
  [[0.36, 0.48, 0.48, 0.64].map(f), 1],
  [[0.1, 0.3, 0.3, 0.9].map(f), 1],
  [[1, 0, 0, -(2 ** -22)], 1],
  [[1, 1, 1, 1 + 2 ** -22], 2],
  [[1, 0, 0, 2 ** -23], 2],
  [[1, 0, 0, 2 ** -52], 2],
  [[1e7, 3000, 3000, 1], 2],
  [[10_000, 9999, 9999, 9999], 2],
  [[4181, 6765, 6765, 10_946], 2],
  [[1_000_001, 1e6, 1e6, 1_000_001], 2],
  [[0.3, 0, 0, 1e-8].map(f), 2],
  [[0.3, 2e-5, 2e-5, 1e-8].map(f), 2],
  [[0.3, 1e-9, 1e-9, 7e-17], 2],
  [[0.36, 0.48, 0.48, 0.64 + 1e-8], 2],
])("the block %j has rank %i", (block, rank) => expect(rankOf([block])).toBe(rank));

test.each([[[1e6, 0, 0, -1]], [[1, 1, 1, 1 - 2 ** -14]], [[0.1, 0.3, 0.3, 0.899].map(f)]])(
  "the block %j is indefinite by more than rounding",
  (block) => expect(() => rankOf([block])).toThrow("positive semidefinite"),
);

describe("normals in single precision", () => {
  const random = new Random(5);
  const normals = range(300).map(() => random.orthonormal(1, 3)[0]);
  const rows = normals.map((normal) => outer(normal, (a, b) => f(a * b)));
  const flat = Float32Array.from(rows.flat());
  // Far along their planes and close across them, so that the blocks' rounding would swamp the residuals.
  const points = normals.map((normal) => {
    const v = random.vector(3).map((entry) => 10 * entry);
    const across = 1e-3 * random.normal() - dot(v, normal);
    return v.map((entry, k) => k + entry + across * normal[k]);
  });
  const result = meet(points, flat);

  test("give the fit to the distances from the planes", () => {
    const distances = normals.map((normal, j) => dot(normal, points[j]));
    const expected = fit(normals, distances, { basis: linear() });
    expect(result).toMatchObject({ residualDegreesOfFreedom: 297, refined: true });
    expectClose(result.coefficients, expected.coefficients, 1e-6);
    expectDigits(result.standardErrors, expected.standardErrors, 3);
  });

  test("give the same in every container", () => {
    for (const blocks of [
      rows,
      rows.map((row) => Float32Array.from(row)),
      { data: flat, rows: 300, cols: 9 },
    ]) {
      expect(meet(points, blocks).standardErrors).toEqual(result.standardErrors);
    }
  });

  test("give the same on worker threads", async () => {
    const repeat = (values) => range(1000).flatMap(() => values);
    const [x, y] = [repeat(nothing(points)), repeat(points)];
    const weightBlocks = Float32Array.from(repeat(rows).flat());
    const parallel = await fitParallel(x, y, { weightBlocks, threads: 2 });
    expect(parallel.residualDegreesOfFreedom).toBe(300_000 - 3);
    expectClose(parallel.coefficients, result.coefficients, 1e-10);
    expectDigits(parallel.residualSumOfSquares, 1000 * result.residualSumOfSquares, 9);
  });
});

describe("a whole matrix in single precision", () => {
  const [x, y] = [range(9), new Random(1).matrix(9, 2)];

  test("need be symmetric only to that precision", () => {
    const metric = Float32Array.of(2, 0.3, 0.3000001, 1);
    expectDigits(cholesky(metric).L, cholesky([2, 0.3, 0.3, 1]).L, 6);
    const expected = fit(x, y, { metric: [2, 0.3, 0.3, 1] }).standardErrors;
    expectDigits(fit(x, y, { metric }).standardErrors, expected, 6);
    expectDigits(fit(x, y, { weightBlocks: x.map(() => metric) }).standardErrors, expected, 6);
  });

  test("is no metric if it is singular to that precision", () => {
    const metric = Float32Array.of(0.36, 0.48, 0.48, 0.64);
    expect(() => fit(x, y, { metric })).toThrow("singular to the single precision");
    expect(fit(x, y, { metric: [1, 1, 1, 1 + 2 ** -22] }).residualDegreesOfFreedom).toBe(14);
  });
});
