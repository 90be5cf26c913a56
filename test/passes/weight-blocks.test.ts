import { blockDesign, fit, linear } from "gramfit";
import { describe, expect, test } from "vitest";
import { repeated } from "../support/blocks.js";
import { expectClose, expectDigits } from "../support/expect.js";
import { column, dot, flatMatrix, range, sum, toRows } from "../support/numbers.js";
import { exactSystem } from "../support/oracle.js";
import { Random } from "../support/random.js";

describe("weightBlocks", () => {
  const random = new Random(2);
  const x = random.vector(40);
  const y = x.map((value) => [1 + value + random.normal(), 2 - value + random.normal()]);
  const blocks = x.map(() => random.semidefinite(2));

  test("may be nested or flat", () => {
    const expected = fit(x, y, { weightBlocks: blocks }).coefficients;
    const rows = blocks.map((block) => block.flat());
    for (const weightBlocks of [
      rows,
      rows.flat(),
      Float64Array.from(rows.flat()),
      flatMatrix(rows),
    ]) {
      expect(fit(x, y, { weightBlocks }).coefficients).toEqual(expected);
    }
  });

  test("need be symmetric only to rounding, in any units", () => {
    const units = [1e-60, 1e60];
    const weightBlocks = blocks.map((block) =>
      block.map((row, a) =>
        row.map((entry, b) => (entry / units[a] / units[b]) * (a < b ? 1 + 1e-15 : 1)),
      ),
    );
    const result = fit(
      x,
      y.map((row) => row.map((value, o) => value * units[o])),
      { weightBlocks },
    );
    const expected = fit(x, y, { weightBlocks: blocks }).coefficients.map(
      (value, at) => value * units[at % 2],
    );
    expectDigits(result.coefficients, expected, 13);
  });

  test.each([NaN, 1e300])(
    "with a zero diagonal entry ignore that output's value of %s",
    (filler) => {
      const seen = (j, o) => (j + o) % 3 > 0;
      const weightBlocks = x.map((_, j) => [
        [Number(seen(j, 0)), 0],
        [0, Number(seen(j, 1))],
      ]);
      const holed = y.map((row, j) => row.map((value, o) => (seen(j, o) ? value : filler)));
      const alone = range(2).map((o) =>
        fit(x, column(y, o), { weights: x.map((_, j) => Number(seen(j, o))) }),
      );
      const design = x.map((t, j) =>
        repeated([1, t], 2).flatMap((row, o) => (seen(j, o) ? row : row.fill(filler))),
      );
      for (const result of [
        fit(x, holed, { weightBlocks }),
        fit(design, holed, { weightBlocks, basis: blockDesign({ outputs: 2 }) }),
      ]) {
        range(2).forEach((o) =>
          expectDigits(column(toRows(result.coefficients, 2), o), alone[o].coefficients, 15),
        );
        expect(result.residualDegreesOfFreedom).toBe(
          sum(column(alone, "residualDegreesOfFreedom")),
        );
      }
    },
  );

  test("that never see one direction leave its unknowns aliased", () => {
    const result = fit(x, y, {
      weightBlocks: x.map(() => [
        [1, -1],
        [-1, 1],
      ]),
    });
    const [intercept, slope] = fit(
      x,
      y.map(([a, b]) => a - b),
    ).coefficients;
    expect(result).toMatchObject({ aliased: [1, 3], residualDegreesOfFreedom: 38 });
    expectDigits(result.coefficients, [intercept, 0, slope, 0], 14);
  });
});

describe("projectors I − vvᵀ, whose diagonal is left by cancellation", () => {
  const projector = (v, weight = 1) =>
    v.map((a, i) => v.map((b, j) => weight * (Number(i === j) - a * b)));
  const meet = (points, weightBlocks) =>
    fit(
      points.map(() => []),
      points,
      { weightBlocks },
    );

  test.each([0.1, 1e-4, 1e-8, 3e-9, Math.PI, 0])(
    "have rank 1 in the plane, at an angle of %d",
    (angle) => {
      const directions = [angle, 1, 2].map((a) => [Math.cos(a), Math.sin(a)]);
      const points = [
        [1, 2],
        [3, 1],
        [0, 5],
      ];
      const result = meet(
        points,
        directions.map((v) => projector(v)),
      );
      const normals = directions.map(([c, s]) => [-s, c]);
      const expected = fit(
        normals,
        normals.map((normal, j) => dot(normal, points[j])),
        { basis: linear() },
      );
      for (const field of ["coefficients", "standardErrors", "residualDegreesOfFreedom"])
        expectDigits(result[field], expected[field], 13);
    },
  );

  test.each([2, 3, 4])("are never refused or miscounted in %i dimensions", (q) => {
    const random = new Random(q);
    const directions = range(20_000).map(() => random.orthonormal(1, q)[0]);
    const points = random.matrix(20_000, q);
    expect(
      meet(
        points,
        directions.map((v) => projector(v)),
      ).residualDegreesOfFreedom,
    ).toBe(20_000 * (q - 1) - q);
    expect(
      meet(
        points,
        directions.map((v) => projector(v, 3.7)),
      ).rank,
    ).toBe(q);
  });

  test("do not make an indefinite block in mixed units acceptable", () => {
    for (const small of [1e-4, 1e-8, 1e-12]) {
      expect(() => meet([[1, 2]], [[small, 1.001, 1.001, 1 / small]])).toThrow(
        "positive semidefinite",
      );
    }
  });
});

describe("blocks whose moderate pivots compound", () => {
  const tridiagonal = (diagonal, beside) =>
    diagonal.map((entry, a) =>
      diagonal.map((_, b) => (a === b ? entry : Math.abs(a - b) === 1 ? beside : 0)),
    );

  test.each([
    [4, 25.3],
    [6, 8.3],
    [6, 25.3],
  ])("keep the promise, for q = %i and a ratio of %d", (q, c) => {
    const W = tridiagonal(
      range(q).map((a) => 1.21 + (a ? c * c : 0)),
      1.1 * c,
    );
    const weak = range(q).map((a) => 1e7 * (-1.1 / c) ** a);
    const x = range(4).map((i) =>
      weak.map((value, a) => Math.sin(7 * i + a * a) + (i + 1) * value),
    );
    const y = range(4).map((i) => weak.map((value, a) => Math.cos(i * a) + (4 - i) * value));
    const repeat = (rows) => range(2000).flatMap(() => rows);
    const result = fit(repeat(x), repeat(y), {
      basis: blockDesign({ outputs: q }),
      weightBlocks: repeat(x.map(() => W)),
    });
    const truth = exactSystem(
      x.map((row, i) => ({ F: row.map((value) => [value]), y: y[i], W, copies: 2000 })),
    );
    expectClose(result.coefficients, truth.coefficients, 1e-10);
    // The last block is singular to rounding, so the oracle's degrees of freedom do not apply.
    expectDigits(result.residualSumOfSquares, truth.residualSumOfSquares, 10);
  });

  test("are recognised as singular", () => {
    const W = tridiagonal([28, ...Array(5).fill(10136), 10108], 532);
    const [x, y] = range(2).map((seed) => new Random(seed).matrix(4, 7));
    expect(
      fit(x, y, { basis: blockDesign({ outputs: 7 }), weightBlocks: x.map(() => W) })
        .residualDegreesOfFreedom,
    ).toBe(4 * 6 - 1);
  });
});

test("of several faults in many rows, the first is reported", () => {
  const random = new Random(1);
  const [x, y] = [random.matrix(9000, 2), random.matrix(9000, 2)];
  const weightBlocks = x.map((_, j) => [j === 5307 ? -1 : 1, 0, 0, 1]);
  x[1975][1] = NaN;
  expect(() => fit(x, y, { basis: blockDesign({ outputs: 2 }), weightBlocks })).toThrow(
    "x[1975][1]",
  );
});
