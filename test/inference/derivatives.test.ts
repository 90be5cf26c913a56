import {
  affine,
  bspline,
  categorical,
  concat,
  custom,
  Fit,
  fit,
  fourier,
  linear,
  on,
  orthogonal,
  perOutput,
  polynomial,
  tensor,
} from "gramfit";
import { describe, expect, test } from "vitest";
import * as defined from "../support/bases.js";
import { exact, multiply, subtract, ZERO } from "../support/dyadic.js";
import { expectClose } from "../support/expect.js";
import { range } from "../support/numbers.js";
import { exactFit } from "../support/oracle.js";
import { Random } from "../support/random.js";

/** Steps for the columns of `mixedRows`: tiny beside their spread, and exact on the grid of the rows below. */
const STEPS = [2 ** -8, 2 ** -32, null, 2 ** -32];

/** Central differences of terms of 300 bits, which err by about the square of the step. */
function differentiate(terms, [k, ...rest]) {
  if (k === undefined) return terms;
  const [inner, h] = [differentiate(terms, rest), STEPS[k]];
  return (row) => {
    const [ahead, behind] = [h, -h].map((step) => inner(row.with(k, row[k] + step)));
    return ahead.map((term, j) => multiply(subtract(term, behind[j]), exact(0.5 / h)));
  };
}

/** The exact fit's values at some rows of terms. Each is a further row, with a term of its own to absorb it. */
function exactValues(F, y, rows) {
  const own = (j) => rows.map((_, k) => (k === j ? exact(-1) : ZERO));
  const all = [
    ...F.map((row) => [...row, ...own(-1)]),
    ...rows.map((row, j) => [...row, ...own(j)]),
  ];
  return exactFit(all, [...y, ...rows.map(() => 0)]).coefficients.slice(F[0].length);
}

const waves = defined.on(3, defined.fourier(5.3, 1));
const CASES = {
  ...defined.DEFINED,
  "a predictor times itself": defined.tensor(
    waves,
    defined.on(3, defined.natural([0.1], [-0.9, 1.1])),
  ),
  "a sum times a line": defined.tensor(
    defined.concat(waves, defined.on(1, defined.linear()), defined.on(3, defined.linear())),
    defined.on(3, defined.linear()),
  ),
};
delete CASES.categorical;

test.each(Object.entries(CASES))(
  "%s has the derivatives of the exact fit",
  (_, { basis, terms }) => {
    const random = new Random(4);
    const x = defined.mixedRows(random, 45);
    const y = x.map(([t, a, , b]) => Math.sin(t / 1e8) + a * b + random.normal());
    const result = fit(x, y, { basis });
    const onGrid = (value) => Math.round(value * 2 ** 20) / 2 ** 20;
    const at = defined
      .mixedRows(random, 4)
      .map(([t, a, level], j) => [t, onGrid(a), level, onGrid([-1.4, -0.2, 0.7, 1.6][j])]);
    const read = [0, 1, 3].filter((k) =>
      result.predictors.some(({ name }) => name === `x${k + 1}`),
    );
    const mixed = read.length > 1 ? [read, [...read, read[0]]] : [];
    const orders = [...read.flatMap((k) => [[k], [k, k], [k, k, k]]), ...mixed];
    const truth = exactValues(
      x.map(terms),
      y,
      orders.flatMap((by) => at.map(differentiate(terms, by))),
    );
    orders.forEach((by, j) => {
      const derivative = Object.fromEntries(
        by.map((k) => [`x${k + 1}`, by.filter((own) => own === k).length]),
      );
      const [actual, expected] = [
        result.predict(at, { derivative }),
        truth.slice(4 * j, 4 * j + 4),
      ];
      // What the differences leave of a derivative that is zero is far below any that is not.
      if (expected.every((value) => Math.abs(value) < 1e-50))
        expect([...actual]).toEqual([0, 0, 0, 0]);
      else expectClose(actual, expected, Math.max(1e-10, 1e-14 * result.conditionNumber));
    });
  },
);

describe("derivatives in closed form", () => {
  const x = range(40).map((j) => j / 4 - 3);
  const at = [-3, 0.3, 6.75, 9];

  test.each([
    ["polynomial", polynomial(3)],
    ["orthogonal", orthogonal(3)],
    ["bspline", bspline({ knots: 4 })],
    ["a sparse bspline", bspline({ knots: 20 })],
    ["a polynomial in one column twice", on([0, 0], polynomial(3))],
  ])("%s gives those of a cubic, and zero beyond", (_, basis) => {
    const result = fit(
      x,
      x.map((t) => t ** 3 - 2 * t + 7),
      { basis },
    );
    [(t) => t ** 3 - 2 * t + 7, (t) => 3 * t * t - 2, (t) => 6 * t, () => 6].forEach(
      (f, derivative) => expectClose(result.predict(at, { derivative }), at.map(f), 1e-11),
    );
    expect([...result.predict(at, { derivative: 4 })]).toEqual([0, 0, 0, 0]);
    expect(Fit.fromJSON(result.toJSON()).predict(at, { derivative: "x" })).toEqual(
      result.predict(at, { derivative: 1 }),
    );
  });

  test("a product of waves follows Leibniz's rule to a high order", () => {
    const basis = tensor(
      ...[1, 3].map((k) => fourier({ period: (2 * Math.PI) / k, harmonics: 1 })),
    );
    const result = fit(
      x,
      x.map((t) => Math.sin(4 * t + 1)),
      { basis },
    );
    for (const derivative of [1, 2, 3, 4, 5, 30]) {
      const expected = at.map(
        (t) => 4 ** derivative * Math.sin(4 * t + 1 + (derivative * Math.PI) / 2),
      );
      expectClose(result.predict(at, { derivative }), expected, 1e-12);
    }
  });

  test("a derivative that vanishes has no sign", () => {
    const falling = fit(
      x,
      x.map((t) => -100 - t),
      { basis: polynomial(1) },
    );
    expect(falling.predict(1, { derivative: 2 })[0]).toBe(0);
  });

  test("dates count in milliseconds, and their powers do not cancel", () => {
    const dates = range(20).map((j) => new Date(1.7e12 + 1000 * j));
    const result = fit(
      dates,
      range(20).map((j) => j ** 4),
      { basis: polynomial(4) },
    );
    expectClose(result.predict(dates[10], { derivative: 1 }), [4], 1e-13);
  });

  test("each output has its own, with shared terms or not", () => {
    const y = { up: x.map((t) => 1e9 + t * t), down: x.map((t) => 5 - 3 * t) };
    for (const options of [
      { basis: polynomial(2) },
      {
        basis: polynomial(2),
        metric: [
          [2, 1],
          [1, 2],
        ],
      },
      { basis: perOutput([polynomial(2), affine()]) },
    ])
      expectClose(fit(x, y, options).predict([1, 4], { derivative: 1 }), [2, -3, 8, -3], 1e-7);
  });

  test("those of plain columns are their coefficients, even for a constant column or beside a huge row", () => {
    const y = x.map((t) => 100 + 3 * t + Math.sin(t));
    for (const [columns, values] of [
      [{ t: x, two: x.map(() => 2) }, y],
      [{ t: [...x, 1e30], two: [...x, 0].map(() => 2) }, [...y, 3e30]],
    ]) {
      const result = fit(columns, values, { basis: linear() });
      expectClose(
        result.predict({ t: 1, two: 5 }, { derivative: "t" }),
        [result.coefficients[0]],
        1e-13,
      );
    }
    const result = fit({ t: x, two: x.map(() => 2) }, y, { basis: linear() });
    expectClose(
      result.predict({ t: 1, two: 5 }, { derivative: "two" }),
      [result.coefficients[1]],
      1e-13,
    );
  });
});

describe("sparse models", () => {
  const random = new Random(2);
  const rows = (n) => ({
    a: range(n).map(() => random.uniform(0, 1)),
    b: range(n).map(() => random.uniform(0, 1)),
    g: range(n).map((j) => j % 12),
  });
  const [x, at] = [rows(3000), rows(1001)];
  const y = x.a.map((a, j) => Math.sin(5 * a * x.b[j]) + x.g[j] * a + random.normal());
  const spline = (name, knots, natural) => on(name, bspline({ knots, natural }));
  const factor = on("g", categorical());

  test.each([
    ["a surface", tensor(spline("a", 7), spline("b", 8, true))],
    [
      "a curve for each level",
      concat(on("b", polynomial(2)), tensor(factor, spline("a", 4, true))),
    ],
    [
      "a varying slope",
      concat(
        factor,
        on("b", linear()),
        tensor(spline("a", 25), on("a", fourier({ period: 0.05, harmonics: 1 }))),
      ),
    ],
  ])("%s agrees with the same model held dense", (_, basis) => {
    const [sparse, dense] = [basis, perOutput([basis])].map((basis) => fit(x, y, { basis }));
    expect([sparse, dense].map((own) => own.toJSON().model.storage)).toEqual(["sparse", "dense"]);
    for (const derivative of ["a", "b", { a: 2 }, { a: 1, b: 1 }])
      expectClose(sparse.predict(at, { derivative }), dense.predict(at, { derivative }), 1e-9);
  });

  test("ten thousand levels each have their slope", () => {
    const g = range(30_000).map((j) => j % 10_000);
    const t = g.map((_, j) => Math.floor(j / 10_000));
    const result = fit(
      { g, t },
      t.map((t, j) => 1 + g[j] * t),
      { basis: tensor(factor, on("t", affine())) },
    );
    expectClose(result.predict({ g, t }, { derivative: 1 }), g, 1e-13);
  });
});

describe("a derivative is NaN", () => {
  test.each([3, 200])("but not where a line repeats part of a spline with %i knots", (knots) => {
    const x = range(2000).map((j) => j / 1999);
    const y = x.map((t) => Math.sin(9 * t));
    const spline = bspline({ knots, natural: true });
    const [alone, both] = [spline, concat(affine(), spline)].map((basis) => fit(x, y, { basis }));
    expect(both.aliased).toHaveLength(1);
    for (const derivative of [1, 2])
      expectClose(both.predict(x, { derivative }), alone.predict(x, { derivative }), 1e-8);
  });

  test("for a row with a missing value", () => {
    const result = fit([1, 2, 3], [2, 4, 6], { missing: "omit" });
    expect([...result.predict([NaN, 1], { derivative: 2 })]).toEqual([NaN, 0]);
  });

  test.each([3, 60])("for the slope of a level with one point, among %i levels", (levels) => {
    const g = range(3 * levels).map((j) => j % levels);
    const t = g.map((level, j) => (level === 1 ? 4.1 : j / 7));
    const basis = tensor(on("g", categorical()), on("t", affine()));
    const result = fit(
      { g, t },
      t.map((t, j) => g[j] * t),
      { basis },
    );
    const at = { g: [1, 2], t: [4.1, 4.1] };
    expectClose(result.predict(at), [4.1, 8.2], 1e-12);
    expect([...result.predict(at, { derivative: 1 })]).toEqual([NaN, expect.closeTo(2, 11)]);
  });

  test.each([3, 60])("but not where only the value is unknown, among %i levels", (count) => {
    const g = range(3 * count).map((j) => j % count);
    const t = g.map((_, j) => j / 7);
    const basis = concat(
      on("g", categorical({ levels: range(count + 1) })),
      on("t", polynomial(2)),
    );
    const result = fit(
      { g, t },
      t.map((t, j) => g[j] + t * t),
      { basis },
    );
    expect(result.predict({ g: count, t: 2 })[0]).toBeNaN();
    expectClose(result.predict({ g: count, t: 2 }, { derivative: 1 }), [4], 1e-12);
  });
});

describe("asking for a derivative", () => {
  const x = {
    a: range(20),
    b: range(20).map(Math.sin),
    c: range(20).map(Math.cos),
    g: range(20).map((j) => j % 2),
  };
  const basis = concat(
    on(["a", "b"], affine()),
    on("g", categorical()),
    on("c", custom([([c]) => c ** 3])),
  );
  const result = fit(
    x,
    x.b.map((b) => 7 * b),
    { basis },
  );

  test("passes over factors and callbacks that read other predictors", () => {
    expectClose(result.predict(x, { derivative: "b" }), Array(20).fill(7), 1e-13);
    expect(result.predict(x, { derivative: 0 })).toEqual(result.predict(x));
  });

  test.each([
    ["g", 'no derivative by "g": it is a factor'],
    ["z", `no derivative by "z": the model's predictors are`],
    [{ c: 1 }, 'no derivative by "c": a callback'],
    [1, "must name a predictor"],
    [{ a: 1.5 }, "must be an integer of at least 0, got 1.5"],
    [{ a: 1e9 }, "is limited to 100"],
    [["a"], "must be an order, a predictor's name or { name: order }, got an array"],
  ])("refuses %j", (derivative, message) => {
    expect(() => result.predict(x, { derivative })).toThrow(message);
  });

  test("refuses an option that is misspelt", () => {
    expect(() => result.predict(x, { deriv: 1 })).toThrow('unknown option "deriv"');
  });
});
