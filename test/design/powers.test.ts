import { Accumulator, anova, equation, Fit, fit } from "gramfit";
import { fitParallel } from "gramfit/parallel";
import { describe, expect, test } from "vitest";
import { translate } from "../support/equation.js";
import { expectClose, expectEach, expectPromise } from "../support/expect.js";
import { range } from "../support/numbers.js";
import { exactFit } from "../support/oracle.js";
import { Random } from "../support/random.js";
import { termValue } from "../support/terms.js";

const [HOUR, DAYS, YEAR] = [36e5, 3 * 864e5, 365 * 864e5];

/** In order of time. Few bits keep the oracle quick, and k has enough levels to be held sparse. */
function sample(span, n = 120) {
  const random = new Random(n);
  return range(n).map((i) => ({
    t: 1.7e12 + Math.round((span * i) / n),
    x: random.integer(0, 9),
    g: "abc"[random.integer(0, 2)],
    k: `k${i % 12}`,
    y: Math.round(64 * Math.sin((4 * i) / n) + 8 * random.normal()) / 64,
  }));
}

function truthOf(terms, rows) {
  const F = rows.map((row) => terms.map((name) => termValue(name, row)));
  return exactFit(
    F,
    rows.map(({ y }) => y),
  );
}

const orders = (terms) =>
  terms.length < 2
    ? [terms]
    : terms.flatMap((own) => orders(terms.filter((t) => t !== own)).map((rest) => [own, ...rest]));

/** Each beside the same model with its powers rising. */
const REORDERED = [
  ["I(t^2) + t", "t + I(t^2)"],
  ["I(t^3) + I(t^2) + t", "t + I(t^2) + I(t^3)"],
  ["I(t^2) + x + I(t^4) + t + I(t^3)", "x + t + I(t^2) + I(t^3) + I(t^4)"],
  ["g * (I(t^2) + t)", "g * (t + I(t^2))"],
  ["(I(t^2) + t) * x", "(t + I(t^2)) * x"],
  ["g / (I(t^2) + t)", "g / (t + I(t^2))"],
  ["0 + g + I(t^3) + t + I(t^2)", "0 + g + t + I(t^2) + I(t^3)"],
  ["k + I(t^3) + I(t^2) + t", "k + t + I(t^2) + I(t^3)"],
];

describe("the coefficients of powers of a timestamp are exact", () => {
  test.each([HOUR, DAYS, YEAR])("in every order, over %i ms", (span) => {
    const rows = sample(span, 40);
    for (const terms of orders(["t", "I(t^2)", "I(t^3)", "x"])) {
      const model = fit(`y ~ ${terms.join(" + ")}`, rows);
      expect(model.terms.slice(1)).toEqual(terms);
      expectPromise(model, truthOf(model.terms, rows));
    }
  });

  test.each([
    ...REORDERED.map(([right]) => right),
    "I(t^2) + t * g",
    "I(t^3) + I(t^2) + t * g",
    "0 + t + I(t^2) + g",
    "0 + I(t^2) + g + t",
    "0 + poly(t, 2, raw = TRUE) + g",
    "0 + I(t^3) + t + I(t^2)",
    "t + I(t^3)",
  ])("in y ~ %s", (right) => {
    const rows = sample(DAYS);
    const model = fit(`y ~ ${right}`, rows);
    expectPromise(model, truthOf(model.terms, rows));
  });

  test("on many rows, and on workers", async () => {
    const [formula, rows] = ["y ~ I(t^3) + I(t^2) + t", sample(DAYS, 7000)];
    const model = fit(formula, rows);
    const truth = truthOf(model.terms, rows);
    expectPromise(model, truth);
    expectPromise(await fitParallel(formula, rows), truth);
  });

  test.each(["t + I(t * t) + I(t * t * t)", "t + I((t) * t) + I(t^2 * t)"])(
    "in y ~ %s",
    (right) => {
      const rows = sample(DAYS);
      expectPromise(fit(`y ~ ${right}`, rows), truthOf(["(Intercept)", "t", "t^2", "t^3"], rows));
    },
  );

  test("beside fixed effects", () => {
    const rows = sample(DAYS);
    const { coefficients } = truthOf(["t^3", "t^2", "t", "g=a", "g=b", "g=c"], rows);
    const model = fit("y ~ I(t^3) + I(t^2) + t | g", rows);
    expectEach(model.coefficients, coefficients.slice(0, 3), 1e-10);
  });
});

describe.each(REORDERED)("y ~ %s", (right, rising) => {
  const rows = sample(DAYS);
  const [model, same] = [right, rising].map((own) => fit(`y ~ ${own}`, rows));

  test("predicts as with rising powers, also when stored or written down", () => {
    const restored = Fit.fromJSON(JSON.stringify(model));
    for (const options of [{}, { derivative: { t: 1 } }, { derivative: { t: 2 } }]) {
      for (const own of [model, restored])
        expectClose(own.predict(rows, options), same.predict(rows, options), 1e-12);
    }
    expectClose(rows.map(translate(equation(model))), same.predict(rows), 1e-12);
  });

  test("streams from a first row on", () => {
    const sums = new Accumulator({ formula: `y ~ ${right}` }).add(rows.slice(0, 1));
    for (let at = 1; at < rows.length; at += 20) sums.add(rows.slice(at, at + 20));
    expectEach(sums.solve().coefficients, model.coefficients, 1e-10);
  });

  test("is analysed in the order written", () => {
    const { degreesOfFreedom, sumsOfSquares } = anova(model);
    let end = Number(model.terms[0] === "(Intercept)");
    const left = () => truthOf(model.terms.slice(0, end), rows).residualSumOfSquares;
    const expected = Array.from(degreesOfFreedom, (size) => {
      const before = left();
      end += size;
      return before - left();
    });
    expectClose(sumsOfSquares, expected, 1e-12);
  });
});

test.each([
  ["I(t^2) + t", [1, 2], "t"],
  ["I(t^2) + t", [-1, 1], "I(t^2)"],
  ["I(t^3) + I(t^2) + t", [-1, 0, 1], "t"],
  ["I(t^2) + z + t", [1, 2, 3, 5], "z"],
  ["t + I(t * t) + I(t^2)", [1, 2, 3, 5], "I(t^2)"],
])("in y ~ %s with t among %j, the term that earlier ones explain is %s", (right, values, term) => {
  const rows = sample(DAYS, 24).map(({ y }, i) => {
    const t = values[i % values.length];
    return { t, z: t * t, y };
  });
  const model = fit(`y ~ ${right}`, rows);
  expect(model.aliased.map((k) => model.terms[k])).toEqual([term]);
  const kept = model.terms.filter((own) => own !== term);
  expectClose(
    model.coefficients.filter((_, k) => model.terms[k] !== term),
    truthOf(
      kept.map((own) => own.replace("t * t", "t^2")),
      rows,
    ).coefficients,
    1e-13,
  );
});

test("a dependent term changes nothing in the analysis of falling powers", () => {
  const rows = sample(DAYS).map((row) => ({ ...row, copy: row.x }));
  const [own, plain] = ["x + copy", "x"].map(
    (rest) => anova(fit(`y ~ I(t^3) + I(t^2) + t + ${rest}`, rows)).sumsOfSquares,
  );
  expectEach(own, plain, 1e-12);
});
