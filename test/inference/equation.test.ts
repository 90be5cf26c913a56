import { readFileSync } from "node:fs";
import fc from "fast-check";
import {
  Accumulator,
  affine,
  blockDesign,
  bspline,
  categorical,
  chebyshev,
  concat,
  custom,
  equation,
  Fit,
  fit,
  fourier,
  legendre,
  linear,
  on,
  orthogonal,
  perOutput,
  polynomial,
  tensor,
} from "gramfit";
import { describe, expect, test } from "vitest";
import { DEFINED, mixedRows } from "../support/bases.ts";
import { translate } from "../support/equation.js";
import { range, transpose, worst } from "../support/numbers.js";
import { Random } from "../support/random.js";

/** The text's largest error on some named columns, and a lower bound on the range of the predictions. */
function compare(model, columns, output = 0, x = columns) {
  const text = equation(model, { output });
  const evaluate = translate(text);
  const entries = Object.entries(columns);
  const fitted = [...model.predict(x)].filter((_, k) => k % model.outputs.length === output);
  const errors = fitted.map((value, i) =>
    Math.abs(value - evaluate(Object.fromEntries(entries.map(([name, own]) => [name, own[i]])))),
  );
  const spread = worst(fitted.map((value) => Math.abs(value - fitted[0])));
  return { text, error: worst(errors), spread };
}

/** Also after the model has been stored. */
function expectFaithful(model, columns, output = 0, x = columns) {
  const { text, error, spread } = compare(model, columns, output, x);
  expect(error / spread).toBeLessThan(1e-12);
  expect(equation(Fit.fromJSON(JSON.stringify(model)), { output })).toBe(text);
  return text;
}

const T = 1.7e12;
const DAY = 864e5;

describe("reads as a person would write it", () => {
  const x = range(48).map((k) => k / 4);
  const z = x.map((_, k) => 50 + ((k * 7) % 11));
  const g = x.map((_, k) => "abc"[k % 3]);
  const of = (f, basis, columns = { x }) =>
    equation(
      fit(
        columns,
        x.map((value, k) => f(value, z[k], k % 3)),
        { basis },
      ),
    );

  test.each([
    ["2.5 + 3*x", (x) => 2.5 + 3 * x],
    ["0", () => 0],
    ["-4.2", () => -4.2],
    ["-x", (x) => -x, linear()],
    ["0.1 + 0.3*x - 0.7*x^2", (x) => 0.1 + 0.3 * x - 0.7 * x * x, polynomial(3)],
    ["1 - x^2", (x) => 1 - x * x, orthogonal(2)],
    ["1 - x + 0.5*x*z", (x, z) => 1 - x + 0.5 * x * z, polynomial(2), { x, z }],
    ["2*one + x", (x) => 2 + x, linear(), { one: x.map(() => 1), x }],
    ["ifelse(x < 4, 4 - x, x - 4)", (x) => Math.abs(x - 4), bspline({ degree: 1, knots: [4] })],
    [
      "1 + 3*sin(2*pi*x/7)",
      (x) => 1 + 3 * Math.sin((2 * Math.PI * x) / 7),
      fourier({ period: 7, harmonics: 2 }),
    ],
    [
      '1 + x + x*(`my g` == "b") + 2*x*(`my g` == "c")',
      (x, _, level) => 1 + x * (1 + level),
      tensor(on("x", affine()), on("my g", categorical())),
      { x, "my g": g },
    ],
  ])("%s", (text, f, basis, columns) => {
    expect(of(f, basis, columns)).toBe(text);
  });

  test("and centres only the predictor that needs it", () => {
    const t = x.map((value) => T + 1024 * value);
    expect(of((x, z) => x / 2 + 2 * z, affine(), { t, z })).toMatch(
      /^[\d.]+ \+ 0.00048828125\*\(t - 17\d+\) \+ 2\*z$/,
    );
  });
});

describe("gives what predict does", () => {
  const random = new Random(1);
  const [t, a, g, b] = transpose(mixedRows(random, 400));
  const y = t.map((_, i) => Math.sin(i / 40) + b[i] + random.normal());

  const { "fourier on a sliver of its period": sliver, ...conditioned } = DEFINED;

  test("as nearly as it is known, where the working columns themselves cancel", () => {
    const model = fit({ t, a }, y, { basis: sliver.basis });
    const size = worst([...model.coefficients].map(Math.abs));
    expect(compare(model, { t, a }).error).toBeLessThan(16 * Number.EPSILON * size);
  });

  test.each(Object.entries(conditioned))("%s", (_, { basis }) => {
    const columns = { t, a, g, b };
    expectFaithful(fit(columns, y, { basis }), columns);
    expectFaithful(fit(columns, y, { basis, ridge: 0.5, weights: a }), columns);
  });

  test.each([
    ["degree 12", on("t", polynomial(12))],
    ["degree 60", on("t", orthogonal(60))],
    ["two high degrees", tensor(on("t", chebyshev(11)), on("a", legendre(9)))],
    ["a spline of degree 9", on("t", bspline({ degree: 9, knots: 5 }))],
    ["a spline with many knots", on("t", bspline({ knots: 150 }))],
    ["knots at the ends", on("a", bspline({ knots: [99, 100, 102], domain: [99, 102] }))],
    [
      "a surface",
      tensor(on("t", bspline({ knots: 3 })), on("a", bspline({ knots: 2, natural: true }))),
    ],
    [
      "two splines and a factor",
      concat(
        on("t", bspline({ knots: 4 })),
        tensor(on("g", categorical()), on("a", bspline({ knots: 2 }))),
      ),
    ],
    [
      "dropped terms",
      concat(on("t", polynomial(2)), on(["t", "a"], linear()), on("a", bspline({ knots: 2 }))),
    ],
    ["a short period", on("t", fourier({ period: 0.37, harmonics: 5 }))],
    ["a constant among the columns", on(["t", "three", "a"], linear())],
  ])("%s", (_, basis) => {
    const columns = { t, a, g, three: t.map(() => 3) };
    expectFaithful(fit(columns, y, { basis }), columns);
  });

  test.each([1e-200, 1e-20, 1e40, 1e200])("for numbers near %d", (scale) => {
    const columns = { x: a.map((value) => value * scale) };
    for (const basis of [affine(), legendre(4), bspline({ knots: 2, natural: true })])
      expectFaithful(
        fit(
          columns,
          y.map((value) => value * scale),
          { basis },
        ),
        columns,
      );
  });

  test("for any origin, degree and signal", () => {
    const makers = [polynomial, chebyshev, (k) => bspline({ degree: k % 8, knots: 3 }), affine];
    fc.assert(
      fc.property(fc.nat(), (seed) => {
        const random = new Random(seed);
        const [u, v] = range(2).map(() => range(300).map(() => random.uniform(-1, 1)));
        const moved = (values, origin = random.normal() * 10 ** random.uniform(-1, 6)) =>
          values.map((value) => origin + value);
        const columns = { u: moved(u), v: moved(v) };
        const noise = 10 ** random.uniform(-14, 1);
        const y = u.map((value, i) => Math.exp(value) * v[i] + value + noise * random.normal());
        const any = (name, most) => on(name, makers[random.integer(0, 3)](random.integer(1, most)));
        const basis =
          seed % 2 ? concat(any("u", 25), any("v", 25)) : tensor(any("u", 4), any("v", 4));
        expectFaithful(fit(columns, y, { basis }), columns);
      }),
    );
  });

  test("on an outlying row, and beyond the data", () => {
    const x = b.map((value, i) => (i === 7 ? 300 : value));
    expectFaithful(
      fit(
        { x },
        x.map((value, i) => value + 1e-9 * y[i]),
        { basis: polynomial(3) },
      ),
      { x },
    );
    const wider = { b: b.map((value) => 1.5 * value) };
    for (const basis of [
      polynomial(16),
      bspline({ knots: 3 }),
      bspline({ knots: 3, natural: true }),
    ])
      expectFaithful(fit({ b }, y, { basis }), wider);
  });

  test("for a stream whose first batch is narrow", () => {
    const x = range(4000).map((k) => (k < 100 ? k / 100 : k * 25.1));
    const values = x.map((value) => Math.sin(value) + value / 1e5);
    const basis = concat(polynomial(2), fourier({ period: 6.28, harmonics: 2 }));
    const accumulator = new Accumulator({ basis });
    accumulator.add(x.slice(0, 100), values.slice(0, 100));
    accumulator.add(x.slice(100), values.slice(100));
    expectFaithful(accumulator.solve(), { x });
  });

  test("for many levels beside a timestamp, and levels of any type", () => {
    const id = range(3000).map((i) => i % 1000);
    const columns = {
      id,
      t: id.map(() => T + random.uniform(0, 20 * DAY)),
      "a`b": id.map((_, i) => ['say "x"', "\\", "z"][i % 3]),
      flag: id.map(() => random.uniform() < 0.5),
    };
    const basis = concat(
      on("t", affine()),
      ...["id", "a`b", "flag"].map((name) => on(name, categorical())),
    );
    const y = columns.t.map((value) => (value - T) / DAY + random.normal());
    expect(expectFaithful(fit(columns, y, { basis }), columns)).toContain("(flag == TRUE)");
  });

  test("for a column named pi", () => {
    expectFaithful(fit({ pi: b }, y, { basis: fourier({ period: 9, harmonics: 1 }) }), { pi: b });
  });

  test("for each of several outputs", () => {
    const [columns, both] = [
      { t, a },
      { y, b },
    ];
    const weightBlocks = y.map(() => [
      [2, 1],
      [1, 3],
    ]);
    for (const options of [
      { basis: polynomial(2) },
      { basis: polynomial(2), weightBlocks },
      { basis: perOutput([on("t", polynomial(3)), on("a", bspline({ knots: 1 }))]) },
      { basis: blockDesign({ outputs: 2 }) },
    ]) {
      const model = fit(columns, both, options);
      expectFaithful(model, columns, 0);
      expect(equation(model, { output: "b" })).toBe(expectFaithful(model, columns, 1));
    }
  });

  test("with absorbed effects, under weights and for several outputs", () => {
    const columns = { t, b, g };
    const weights = a.map((value) => 1e30 * value);
    const model = fit(columns, { y, a }, { absorb: ["g"], weights });
    expect(expectFaithful(model, columns, 0)).toMatch(/\d\*b . .*\(g == "b"\)/);
    expectFaithful(model, columns, 1);
  });

  test.each(["fit-1", "fit-1-concat", "fit-1-late-constant"])("for the stored model %s", (name) => {
    const model = Fit.fromJSON(readFileSync(`test/stored/${name}.json`, "utf8"));
    const column = ({ name, levels }) => [
      name,
      range(20).map((i) => levels?.[i % levels.length] ?? random.uniform(0, 5)),
    ];
    const columns = Object.fromEntries(model.predictors.map(column));
    expectFaithful(
      model,
      columns,
      0,
      "x1" in columns ? transpose(Object.values(columns)) : columns,
    );
  });

  test.each([
    "y ~ log(a) * g + I(b^2)",
    "y ~ a:g - 1",
    "y ~ g + t:g",
    "y ~ g + a:b:g",
    "y ~ poly(t, 3) + scale(a) + offset(2 * b)",
    "y ~ ns(t, df = 4) * g + bs(a, df = 5)",
    "y ~ t + poly(a, 3) | g",
    "y ~ bs(a, df = 5) + b | g + up",
    "y ~ 1 | g",
    "y ~ g:bs(a, df = 4)",
    "y ~ fourier(t, period = 86400000, harmonics = 2) + factor(g, ref = 'b')",
    "y ~ I(b > 0) + pmax(a - 100, 0) + I(g == 'a'):b",
    "y ~ ifelse(b > 0, 'up', 'down')",
  ])("%s", (formula) => {
    const columns = { t, a, g: g.map(String), b, up: b.map((value) => value > 0) };
    expectFaithful(fit(formula, { ...columns, y }), columns);
  });

  test.each([
    "y ~ poly(t, 1)",
    "y ~ poly(t, 3) * g",
    "y ~ b + poly(t, 10) + poly(log(a), 4)",
    "y ~ poly(b, 25)",
    "y ~ poly(exp(b), 6)",
    "y ~ poly(a, 3) + poly(a, 2):g",
    "y ~ poly(b, 8):a - 1",
  ])("%s stays short under weights", (formula) => {
    const columns = { t, a, g: g.map(String), b };
    const model = fit(formula, { ...columns, y }, { weights: t.map((_, k) => 1 + (k % 3)) });
    expect(expectFaithful(model, columns).length).toBeLessThan(80 * model.terms.length);
  });

  test("poly() reads as plain powers where a row is omitted", () => {
    const x = range(12);
    const y = x.map((own) => (own === 4 ? NaN : 1 - 2 * own + 3 * own ** 2));
    expect(equation(fit("y ~ poly(x, 2)", { x, y }, { missing: "omit" }))).toBe("1 - 2*x + 3*x^2");
  });
});

test("refuses what it cannot write", () => {
  const x = range(30);
  expect(() => equation({})).toThrow("expected a Fit");
  expect(() => equation(fit(x, x, { basis: custom([([x]) => x]) }))).toThrow("custom()");
  const two = fit(x, { u: x, v: x });
  expect(() => equation(two)).toThrow('needs { output }: one of "u", "v"');
  expect(() => equation(two, { output: 2 })).toThrow("got 2");
  const many = range(20_000);
  const long = fit(many, many.map(Math.sin), { basis: bspline({ knots: 6000 }) });
  expect(() => equation(long)).toThrow("limited to 20,000 terms");
});
