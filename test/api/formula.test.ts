import { tableFromArrays } from "apache-arrow";
import {
  Accumulator,
  affine,
  bspline,
  categorical,
  concat,
  crossValidate,
  diagnose,
  Fit,
  fit,
  fitMany,
  fitRolling,
  fitStream,
  fourier,
  intervals,
  on,
  polynomial,
  selectDegree,
} from "gramfit";
import { fitManyParallel, fitParallel } from "gramfit/parallel";
import { describe, expect, test } from "vitest";
import { expectClose, expectPromise } from "../support/expect.js";
import { dot, range } from "../support/numbers.js";
import { exactFit } from "../support/oracle.js";
import { Random } from "../support/random.js";
import { termValue } from "../support/terms.js";

function sample(n, seed = 1) {
  const random = new Random(seed);
  return range(n).map((i) => {
    const [x, z, g] = [random.uniform(1, 4), random.normal(), `g${random.integer(10, 29)}`];
    const y = x * z + Number(g.slice(1)) / 9 + random.normal();
    return {
      x,
      z,
      g,
      h: "abc"[random.integer(0, 2)],
      t: 1.7e12 + 6e4 * i,
      w: random.uniform(0.5, 2),
      y,
    };
  });
}
const rows = sample(900);
const pluck = (records, name) => records.map((row) => row[name]);
const columnsOf = (records) =>
  Object.fromEntries(Object.keys(records[0]).map((name) => [name, pluck(records, name)]));
const batches = (records, size = 100) =>
  range(Math.ceil(records.length / size)).map((k) => records.slice(size * k, size * (k + 1)));

const MODELS = [
  "t * z",
  "t + z + I(t^2) + I(t^3)",
  "(t + I(t^2)) * h",
  "poly(t, 2, raw = TRUE) * z",
  "(x + t + h)^2",
  "t * g + z",
  "(x + z) * g + h",
  "g / x",
  "0 + h + t + I(t^2) + I(t^3)",
  "0 + g + poly(t, 2, raw = TRUE)",
  "h / (t + I(t^2))",
  "g / t",
  "g:h - 1",
  "g * h",
  "0 + g + h + x",
  "x + x:g",
  "g + h + g:h:z",
];

describe("accuracy", () => {
  // Few bits and few levels keep the oracle quick. These are still enough levels to be held sparse.
  const round = (value) => Math.round(4 * value) / 4;
  const coarse = rows
    .filter(({ g, h }) => g < "g24" && h < "c")
    .map(({ x, z, w, y, ...rest }) => ({
      ...rest,
      x: round(x),
      z: round(z),
      w: round(w),
      y: round(y),
    }));

  test.each(MODELS)("y ~ %s keeps the promise against its exact columns", (right) => {
    const model = fit(`y ~ ${right}`, coarse, { weights: "w" });
    const F = coarse.map((row) => model.terms.map((name) => termValue(name, row)));
    expectPromise(model, exactFit(F, pluck(coarse, "y"), { weights: pluck(coarse, "w") }));
  });

  test("an empty cell is the term that is dropped", () => {
    const some = rows.filter(({ g, h }) => !(g === "g10" && h === "a"));
    const model = fit("y ~ g:h - 1", some);
    expect(model.aliased.map((k) => model.terms[k])).toEqual(["g=g10*h=a"]);
    expect(model.predict({ g: "g10", h: "a" })).toEqual(Float64Array.of(NaN));
  });

  test.each([
    ["h", "b", 300],
    ["h", "b", 9000],
    ["g", "g11", 300],
    ["g", "g11", 9000],
  ])("a slope is dropped where x is zero throughout %s=%s, on %i rows", (by, level, n) => {
    const [formula, weights] = [`y ~ ${by} * x`, "w"];
    for (let seed = 0; seed < 8; seed++) {
      const some = sample(n, seed).map((row) => ({ ...row, x: row[by] === level ? 0 : row.x + 2 }));
      const squares = fitMany("y ~ x", some, { by, weights }).residualSumOfSquares.reduce(
        (a, b) => a + b,
      );
      const sums = new Accumulator({ formula, weights });
      for (const batch of batches(some, n / 3)) sums.add(batch);
      for (const model of [fit(formula, some, { weights }), sums.solve()]) {
        expect(model.aliased.map((k) => model.terms[k])).toEqual([`${by}=${level}*x`]);
        expectClose(model.residualSumOfSquares, squares, 1e-10);
      }
    }
  });

  test("a factor of thousands of levels stays sparse", () => {
    const many = sample(30_000).map((row, i) => ({ ...row, g: i % 5000 }));
    const basis = concat(on(["x", "z"], affine()), on("g", categorical()));
    expectClose(
      fit("y ~ x + z + factor(g)", many).coefficients,
      fit(many, pluck(many, "y"), { basis }).coefficients,
      1e-10,
    );
  });

  test("splines and waves are those of the bases", () => {
    const basis = concat(
      on("x", affine()),
      on("z", bspline({ knots: 3 })),
      on("w", bspline({ knots: [1, 1.5], natural: true })),
      on("t", fourier({ period: 864e5, harmonics: 2 })),
    );
    const model = fit(
      "y ~ x + bs(z, df = 6) + ns(w, knots = c(1, 1.5)) + fourier(t, 24 * 36e5, 2)",
      rows,
    );
    expectClose(model.coefficients, fit(rows, pluck(rows, "y"), { basis }).coefficients, 1e-10);
  });
});

describe("transforms", () => {
  test("learn once, and predict replays them", () => {
    const model = fit("y ~ scale(x)", { x: [1, 2, 3, 4, 5, 6], y: [2, 1, 4, 3, 6, 9] });
    expectClose(model.coefficients, [25 / 6, 1.4 * Math.sqrt(3.5)], 1e-15);
    for (const own of [model, Fit.fromJSON(JSON.stringify(model))])
      expectClose(own.predict({ x: 7 }), 136 / 15, 1e-15);
  });

  test.each([
    ["poly(t, 4)", {}],
    ["poly(t, 4)", { weights: "w" }],
    ["poly(t, 4) - 1", {}],
  ])("%s with %j has columns that are orthonormal without weights", (right, options) => {
    const model = fit(`y ~ ${right}`, rows, options);
    const [intercept, ...slopes] =
      model.terms.length > 4 ? model.coefficients : [0, ...model.coefficients];
    const curve = model.predict(rows).map((value) => value - intercept);
    expectClose(dot(curve, curve), dot(slopes, slopes), 1e-12);
    expect(Math.abs(curve.reduce((a, b) => a + b))).toBeLessThan(1e-10);
  });

  test("put knots at the quantiles even where those are tied, and move any off the ends", () => {
    const x = [0, 0, 0, 0, 0, 0, 4, 8, 8, 8, 8, 8, 9, 10, 11, 12];
    const { learned } = fit("y ~ bs(x, df = 7)", { x, y: x.map(Math.sin) });
    expect(learned[0].knots).toEqual([0.5, 4, 8, 9]);
  });

  test("an offset is taken from y, and added to all that is predicted", () => {
    const model = fit("y ~ x + offset(2 * z) + offset(w)", rows);
    const shifts = rows.map(({ z, w }) => 2 * z + w);
    const plain = fit(
      pluck(rows, "x"),
      rows.map(({ y }, i) => y - shifts[i]),
    );
    const shifted = (values) => values.map((value, i) => value + shifts[i]);
    expectClose(model.predict(rows), shifted(plain.predict(pluck(rows, "x"))), 1e-14);
    expectClose(diagnose(model, rows).fitted, model.predict(rows), 1e-14);
    const [own, other] = [intervals(model, rows), intervals(plain, pluck(rows, "x"))];
    expectClose(own.predictionUpper, shifted(other.predictionUpper), 1e-14);
    expectClose(own.standardErrors, other.standardErrors, 1e-14);
    expect(() => model.predict({ x: 1, z: NaN, w: 1 })).toThrow(
      "offset(2 * z) + offset(w) at row 0",
    );
  });

  test("derivatives are by the data's columns", () => {
    const model = fit("y ~ log(x) * z + I(log(x)^2) + g + offset(x^3)", rows);
    const c = (name) => model.coefficients[model.terms.indexOf(name)];
    const [linear, square, joint] = ["log(x)", "I(log(x)^2)", "log(x)*z"].map(c);
    const slope = ({ x, z }) => (linear + joint * z + 2 * square * Math.log(x)) / x;
    expectClose(
      model.predict(rows, { derivative: "x" }),
      rows.map((row) => slope(row) + 3 * row.x ** 2),
      1e-13,
    );
    expectClose(
      model.predict(rows, { derivative: { x: 2 } }),
      rows.map((row) => (2 * square) / row.x ** 2 - slope(row) / row.x + 6 * row.x),
      1e-13,
    );
    expectClose(
      model.predict(rows, { derivative: { x: 1, z: 1 } }),
      rows.map(({ x }) => joint / x),
      1e-13,
    );
    expect(() => model.predict(rows, { derivative: "g" })).toThrow("it is a factor");
  });
});

describe("every call", () => {
  const formula = "log(x) ~ z * h + sqrt(w)";
  const whole = fit(formula, rows);

  test("reads any named data, and only the columns that it names", () => {
    const columns = columnsOf(rows);
    for (const data of [{ ...columns, junk: [{}] }, tableFromArrays(columns)])
      expect(fit(formula, data).coefficients).toEqual(whole.coefficients);
    expect(whole.predictors).toEqual([
      { name: "z" },
      { name: "h", levels: ["a", "b", "c"] },
      { name: "w" },
    ]);
    expect(whole.outputs).toEqual(["log(x)"]);
    expect(typeof whole.rSquared).toBe("number");
    expectClose(
      fit("y ~ 1", rows).predict([{ any: 1 }, { any: 2 }]),
      [0, 0].fill(
        dot(
          pluck(rows, "y"),
          rows.map(() => 1 / 900),
        ),
      ),
      1e-14,
    );
  });

  test("omits a row that lacks a value that it needs", () => {
    const gaps = rows.map((row, i) =>
      i % 9 ? row : { ...row, [["x", "h", "w"][(i / 9) % 3]]: null },
    );
    expect(() => fit(formula, gaps)).toThrow('missing: "omit"');
    const model = fit(formula, gaps, { missing: "omit" });
    expect(model.omitted).toBe(100);
    expectClose(
      model.coefficients,
      fit(
        formula,
        rows.filter((_, i) => i % 9),
      ).coefficients,
      1e-13,
    );
    expect(fit("y ~ ifelse(is.na(w), 0, w) + is.na(h)", gaps).observations).toBe(900);
  });

  test("absorbs the factors after |, or those that absorb names", () => {
    const written = fit("y ~ x:h + g + h", rows).predict(rows);
    expectClose(fit("y ~ x:h | g + h", rows).predict(rows), written, 1e-10);
    expectClose(fit("y ~ x:h | g", rows, { absorb: "h" }).predict(rows), written, 1e-10);
    expectClose(fit("y ~ x:h", rows, { absorb: ["g", "h"] }).predict(rows), written, 1e-10);
    expect(() => fit("y ~ x", rows, { absorb: pluck(rows, "g") })).toThrow("must name columns");
  });

  test("takes several responses", () => {
    const both = fit("cbind(y, size = log(x)) ~ z * h + sqrt(w)", rows);
    expect(both.outputs).toEqual(["y", "size"]);
    expectClose(
      both.coefficients.filter((_, k) => k % 2),
      whole.coefficients,
      1e-13,
    );
  });

  test("fits groups and windows", async () => {
    const own = rows.filter(({ g }) => g === "g12");
    const groups = fitMany(formula, rows, { by: "g", weights: "w" });
    expectClose(
      groups.get("g12").predict(own),
      fit(formula, own, { weights: "w" }).predict(own),
      1e-10,
    );
    expectClose(
      (await fitManyParallel(formula, rows, { by: "g", weights: "w", threads: 2 }))
        .get("g12")
        .predict(own),
      groups.get("g12").predict(own),
      1e-10,
    );
    expect(fitMany("y ~ . - t", rows, { by: ["g", "h"] }).terms).toEqual([
      "(Intercept)",
      "x",
      "z",
      "w",
    ]);
    const windows = fitRolling(formula, rows, { window: 100 * 6e4, time: "t" });
    expectClose(
      windows.coefficients.slice(-whole.terms.length),
      fit(formula, rows.slice(-100)).coefficients,
      1e-10,
    );
  });

  test("validates and chooses a degree", () => {
    const [x, y] = [rows.map((row) => Math.log(row.x)), pluck(rows, "y")];
    const folds = rows.map((_, i) => i % 3);
    expect(
      crossValidate("y ~ log(x)", { ...columnsOf(rows), folds }, { folds: "folds" })
        .meanSquaredError,
    ).toBeCloseTo(crossValidate(x, y, { folds }).meanSquaredError, 12);
    const best = selectDegree(
      "z ~ log(x)",
      rows.map((row) => ({ ...row, z: row.z + 9 * Math.log(row.x) ** 2 })),
      { maxDegree: 5 },
    );
    const z = rows.map((row, i) => row.z + 9 * x[i] ** 2);
    expectClose(
      Fit.fromJSON(best.fit.toJSON()).predict(rows),
      fit(x, z, { basis: polynomial(2) }).predict(x),
      1e-12,
    );
    expect(() => selectDegree("y ~ x * z", rows, { maxDegree: 2 })).toThrow("plain sum of numbers");
    expect(diagnose(whole, "log(x)~z*h+sqrt(w)", rows).leverage).toEqual(
      diagnose(whole, rows).leverage,
    );
    expect(() => diagnose(whole, "y ~ z", rows)).toThrow("but the fit had the formula");
  });

  test("goes to workers", async () => {
    const text = "y ~ scale(z) * g + bs(log(x), df = 6) + poly(w, 2)";
    expectClose(
      (await fitParallel(text, rows, { threads: 2 })).predict(rows),
      fit(text, rows).predict(rows),
      1e-10,
    );
  });

  test("refuses a stored formula that has been changed", () => {
    const json = whole.toJSON();
    expect(() =>
      Fit.fromJSON({ ...json, formula: { ...json.formula, text: "log(x) ~ z" } }),
    ).toThrow("damaged");
  });
});

describe("streams", () => {
  // Each batch brings levels that sort before the earlier ones.
  const falling = rows.toSorted((a, b) => (b.g + b.h).localeCompare(a.g + a.h));

  test.each([
    "log(x) * g + h",
    "(x + I(x^2) + h)^2",
    "g:h - 1",
    "x + x:g",
    'factor(g, ref = "g15") / (t + I(t^2))',
    "0 + g + t",
    '0 + h + factor(g, ref = "g15")',
  ])("y ~ %s is stored, merged and grown", (right) => {
    const options = { formula: `y ~ ${right}`, weights: "w" };
    const parts = [new Accumulator(options), new Accumulator(options)];
    batches(falling, 30).forEach((batch, k) => parts[Number(k >= 12)].add(batch));
    const [first, second] = parts.map((own) => Accumulator.deserialize(own.serialize()));
    const all = new Accumulator(options)
      .merge(first)
      .merge(new Accumulator(options))
      .merge(second)
      .add([])
      .add(rows.slice(0, 9));
    const expected = fit(options.formula, [...rows, ...rows.slice(0, 9)], { weights: "w" });
    expect(all.solve().terms).toEqual(expected.terms);
    expectClose(all.solve().coefficients, expected.coefficients, 1e-10);
    expectClose(all.solve().predict(rows), expected.predict(rows), 1e-10);
  });

  test("one reading serves poly, and refuses what must see all the rows first", async () => {
    const formula = "y ~ poly(x, 3) * h";
    expectClose(
      (await fitStream(batches(rows), { formula })).coefficients,
      fit(formula, rows).coefficients,
      1e-10,
    );
    for (const right of ["scale(x)", "bs(x, df = 5)", "0 + g + h"])
      await expect(fitStream(batches(rows), { formula: `y ~ ${right}` })).rejects.toThrow(
        "see all the data first",
      );
  });

  test.each([{ title: "a run" }, { notes: [] }])(
    "fields that are never read may come before the columns: %j",
    async (others) => {
      const columns = { x: [1, 2, 3, 4], y: [1, 2, 4, 8], g: ["a", "a", "b", "b"] };
      const data = { ...others, ...columns };
      const streamed = await fitStream([data], { formula: "y ~ x" });
      expectClose(streamed.coefficients, [-2, 2.3], 1e-12);
      expectClose(fitMany("y ~ x", data, { by: ["g"] }).coefficients, [0, 1, -8, 4], 1e-12);
    },
  );

  test("a source that can be read again serves every formula", async () => {
    const formula = "scale(y) ~ 0 + g + h + poly(z, 3) + bs(scale(x), df = 5)";
    const model = await fitStream(() => [[], ...batches(falling)], { formula, weights: "w" });
    expectClose(model.coefficients, fit(formula, rows, { weights: "w" }).coefficients, 1e-10);
  });

  test("a formula that reads no predictor takes rows one by one", () => {
    const sums = new Accumulator({ formula: "y ~ 1" }).add([{ y: 1 }]).add([{ y: 4 }]);
    expectClose(sums.solve().coefficients, [2.5], 1e-15);
  });

  test.each(["g / h / x - 1", "g / z"])(
    "y ~ %s finds a reference level's empty column",
    async (right) => {
      const some = falling
        .filter(({ g, h }) => g !== "g12" || h !== "a")
        .map((row) => ({ ...row, z: row.g === "g10" ? 0 : row.z + 3 }));
      const formula = `y ~ ${right.replace("h", 'factor(h, ref = "a")').replace(/^g/, 'factor(g, ref = "g10")')}`;
      for (const model of [fit(formula, some), await fitStream(batches(some, 50), { formula })])
        expect(model.aliased.map((k) => model.terms[k])).toEqual(
          right === "g / z" ? ["g=g10*z"] : ["g=g12*h=c", "g=g12*h=a*x"],
        );
    },
  );

  test("a column that has had no value yet is of no kind", async () => {
    const [options, blank] = [{ formula: "y ~ x + h", missing: "omit" }, [{ x: 1, y: 1, h: null }]];
    const expected = fit(options.formula, rows).coefficients;
    for (const model of [
      await fitStream([blank, blank, rows], options),
      await fitStream(() => [blank, blank, rows], options),
    ]) {
      expect(model.omitted).toBe(2);
      expectClose(model.coefficients, expected, 1e-12);
    }
  });

  test("a refused batch fixes nothing, and other formulas do not merge", () => {
    const sums = new Accumulator({ formula: "y ~ h" });
    expect(() => sums.add([{ y: NaN, h: 1 }])).toThrow("data[0].y");
    expect(sums.add(rows).solve().terms).toHaveLength(3);
    expect(() => sums.merge(new Accumulator({ formula: "x ~ h" }).add(rows))).toThrow(
      "cannot merge different models",
    );
    expect(() => new Accumulator({ weights: "w" })).toThrow("beside a formula");
  });
});
