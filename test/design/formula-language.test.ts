import { Accumulator, fit, fitMany, fitStream } from "gramfit";
import { describe, expect, test } from "vitest";
import { expectClose } from "../support/expect.js";
import { range } from "../support/numbers.js";
import { Random } from "../support/random.js";

const random = new Random(1);
const column = (f) => range(240).map(f);
const data = {
  y: column(() => random.normal()),
  x: column(() => random.uniform(1, 3)),
  z: column(() => random.normal()),
  a: column(() => "pqr"[random.integer(0, 2)]),
  b: column(() => "kl"[random.integer(0, 1)]),
  on: column(() => random.uniform() < 0.5),
  k: column(() => 2 * random.integer(2, 4)),
};

describe("terms", () => {
  test.each([
    ["1", "1"],
    ["x + z - 1", "x z"],
    ["-1 + x", "x"],
    ["0 + x + 1", "1 x"],
    ["x:z + x", "1 x x*z"],
    ["x * b", "1 x b=l x*b=l"],
    ["x:b", "1 x*b=k x*b=l"],
    ["b / x", "1 b=l b=k*x b=l*x"],
    ["x %in% b + b", "1 b=l x*b=k x*b=l"],
    ["a * b", "1 a=q a=r b=l a=q*b=l a=r*b=l"],
    ["b:a - 1", "b=k*a=p b=l*a=p b=k*a=q b=l*a=q b=k*a=r b=l*a=r"],
    ["0 + x + b + a", "x b=k b=l a=q a=r"],
    ["(x + z + b)^2 - x:z", "1 x z b=l x*b=l z*b=l"],
    [". - a - k", "1 x z b=l on=true"],
    ["factor(k)", "1 k=6 k=8"],
    ["factor(k, levels = c(8, 6, 4))", "1 k=6 k=4"],
    ['relevel(factor(k), ref = "6")', "1 k=4 k=8"],
    ['factor(a, ref = "r")', "1 a=p a=q"],
    ["(z>0) + I( x^2 )", "1 z > 0=true I(x^2)"],
    ['ifelse(z > 0, "up", "down")', '1 ifelse(z > 0, "up", "down")=up'],
    ["poly(x, 2) + poly(z, degree = 2, raw = TRUE)", "1 p1(x) p2(x) z z^2"],
    ["bs(log(x), df = 4) + ns(z, 2)", "1 B1(log(x)) B2(log(x)) B3(log(x)) B4(log(x)) N1(z) N2(z)"],
    ["fourier(x, period = 2)", "1 cos(2π x/2) sin(2π x/2)"],
  ])("y ~ %s has %s", (right, terms) => {
    expect(fit(`y ~ ${right}`, data).terms.join(" ").replace("(Intercept)", "1")).toBe(terms);
  });

  test("any name works in backticks, and none is run", () => {
    const names = [
      "a b",
      "it`s",
      "\\",
      "",
      ".",
      "TRUE",
      "__proto__",
      "1",
      "log(x)",
      "process.exit()",
      "é\n☃",
    ];
    const odd = Object.fromEntries([
      ["y", data.y],
      ...names.map((name) => [name, column(() => random.normal())]),
    ]);
    const quoted = names.map((name) => `\`${name.replace(/[`\\]/g, "\\$&")}\``);
    const model = fit(`y ~ ${quoted.join(" + ")}`, odd);
    expect(model.terms.slice(1)).toEqual(names);
    const rows = data.y.map((_, i) => names.map((name) => odd[name][i]));
    expectClose(model.coefficients, fit(rows, data.y).coefficients, 1e-15);
  });

  test("a column comes before a constant of the same name", () => {
    const slope = (columns) => fit("y ~ I(pi * x)", columns).coefficients[1];
    expect(slope({ ...data, pi: column(() => 1) }) / slope(data)).toBeCloseTo(Math.PI, 12);
  });
});

describe("expressions", () => {
  const rows = data.y.map((_, i) =>
    Object.fromEntries(Object.keys(data).map((key) => [key, data[key][i]])),
  );
  test.each([
    ["-x^2", ({ x }) => -(x ** 2)],
    ["2^-x^2", ({ x }) => 2 ** -(x ** 2)],
    ["x - z - 1 + x / 2 * z", ({ x, z }) => x - z - 1 + (x / 2) * z],
    ["3 * x %% 2 + z %/% 1", ({ x, z }) => 3 * (x % 2) + Math.floor(z)],
    ["x * (!z > 0 & x >= 2 | on)", ({ x, z, on }) => x * ((!(z > 0) && x >= 2) || on)],
    [
      'x * (a == "q") + ("l" != b) + (a <= "p") + (b < a)',
      ({ x, a, b }) => x * (a === "q") + (b !== "l") + (a <= "p") + (b < a),
    ],
    ["z + a %in% c('p', 'r') + k %in% c(4, 6)", ({ z, a, k }) => z + (a !== "q") + (k < 8)],
    [
      "ifelse(z > 0, log(z), sin(pi * z))",
      ({ z }) => (z > 0 ? Math.log(z) : Math.sin(Math.PI * z)),
    ],
    ["pmin(x, 2, z + 2) + pmax(z, 0)", ({ x, z }) => Math.min(x, 2, z + 2) + Math.max(z, 0)],
    [
      "log(x, base = 2) + round(z, 1) + .5e1",
      ({ x, z }) => Math.log2(x) + Math.round(10 * z) / 10 + 5,
    ],
    ["x - min(x) + max(z)", ({ x }) => x - Math.min(...data.x) + Math.max(...data.z)],
    ["scale(x, 2, 4)", ({ x }) => (x - 2) / 4],
  ])("%s", (text, f) => {
    expectClose(
      fit(`y ~ I(${text})`, rows).coefficients,
      fit(rows.map(f), data.y).coefficients,
      1e-12,
    );
  });

  test("rounding, logarithms and lists are as exact as R's", () => {
    const levels = (text, x) =>
      fit(`y ~ factor(${text})`, { x, y: x.map((_, k) => k) })
        .terms.slice(1)
        .map((term) => Number(term.split("=")[1]));
    expect(levels("round(x, 1)", [-9, -0.25, 0.15, 0.25, 0.35, 0.45, 0.65, 2.5])).toEqual([
      -0.2, 0.1, 0.2, 0.3, 0.4, 0.7, 2.5,
    ]);
    expect(levels("round(x, -5)", [0, 123456, 250000])).toEqual([1e5, 2e5]);
    expect(levels("log(x, 10)", [1, 1e3, 1e6])).toEqual([3, 6]);
    const model = fit('y ~ (g %in% c("a"))', { g: ["a", "b", null], y: [1, 2, 6] });
    expectClose(model.coefficients, [4, -3], 1e-15);
  });

  test("dates can be levels", () => {
    const day = [1, 2, 1, 2].map((k) => new Date(1000 * k));
    expect(fit("y ~ factor(day)", { day, y: [1, 3, 6, 8] }).terms[1]).toBe("day=2000");
  });

  test("a date is compared with its text", () => {
    const day = [1, 2, 3, 4].map((k) => new Date(Date.UTC(2024, 0, k)));
    const model = fit('y ~ I(day >= "2024-01-03")', { day, y: [1, 3, 6, 8] });
    expectClose(model.coefficients, [2, 5], 1e-15);
  });
});

describe("errors", () => {
  test("show their place, and the nearest column", () => {
    expect(() => fit("y ~ log(carta) + x", { ...data, carat: data.x })).toThrow(
      'data has no column "carta". Did you mean carat?\n  y ~ log(carta) + x\n          ^^^^^',
    );
  });

  test.each([
    ["y ~ x + x^2", "write I(x^2)"],
    ["y ~ x * x", "write I(x * x)"],
    ["y ~ 2 * x", "write I(2 * x)"],
    ["y ~ x / 2", "write I(x/2)"],
    ["y ~ (x + 1)^2", "the only numbers"],
    ["y ~ z + x > 2", "write I(z + x > 2)"],
    ["y ~ x + (1 | a)", "no random effects"],
    ["y ~ x + y", "the response cannot be a term"],
    ["y ~ x - w", 'no column "w"'],
    ["y ~ x + pi", "is a constant"],
    ['y ~ relevel(factor(on), "yes")', "has no level"],
    ["y ~ x | a^b", "a level for each pair"],
    ['y ~ x | factor(a, ref = "q")', "has no reference"],
    ["y ~ 0", "no terms"],
    ["y + x", "has one ~"],
    ["y ~ x ~ z", "has one ~"],
    ["y ~ x +", "its end where a name or a number should be"],
    ["y ~ x z", "goes in backticks"],
    ["y ~ log(x", "a comma or )"],
    ["y ~ `x", "never closes"],
    ["y ~ lgo(x)", "no function lgo(). Did you mean log?"],
    ["y ~ constructor(x)", "no function"],
    ["y ~ log(a)", "a must be a number"],
    ["a ~ x", "a must be a number"],
    ["y ~ I(a == 1)", "compares text with a number"],
    ["y ~ I(0 < x < 2)", "do not chain"],
    ["y ~ max(x, 2)", "pmax()"],
    ["y ~ log(bs(x))", "bs() cannot be used here"],
    ["y ~ x:offset(z)", "an offset can only be added"],
    ["y ~ bs(x, df = 2)", "df must be an integer of at least 3"],
    ["y ~ bs(x, intercept = TRUE)", "no place for this argument"],
    ["y ~ poly(x, z)", "z must be a constant"],
    ["y ~ poly(k, 3) - 1", "more than 3 distinct values"],
    ["y ~ fourier(x)", "needs period"],
    ['y ~ factor(a, ref = "s")', 'a has no level "s"'],
    ["y ~ scale(0 * x)", "does not vary"],
  ])("%s", (formula, message) => {
    expect(() => fit(formula, data)).toThrow(message);
  });

  test("refuse a period on dates that was surely not meant in milliseconds", () => {
    const columns = { t: [1, 2, 4, 7, 9].map((ms) => new Date(ms)), y: [1, 2, 3, 4, 5] };
    expect(() => fit("y ~ fourier(t, 365.25)", columns)).toThrow("write 365.25 * 86400000");
    expect(fit("y ~ fourier(as.numeric(t), 20)", columns).rank).toBe(3);
  });

  test("name the term and the row of a value that is not finite, which is not a missing one", () => {
    const columns = { x: [1, 2, 0, 4, -1], y: [1, 2, 3, 4, 5] };
    for (const missing of ["error", "omit"]) {
      expect(() => fit("y ~ log(x)", columns, { missing })).toThrow(
        "log(x) at row 2 of data must be a finite number, got -Infinity",
      );
      expect(() => fit("sqrt(x) ~ y", columns, { missing })).toThrow(
        "sqrt(x) at row 4 of data must be a finite number, got NaN",
      );
    }
    expect(fit("y ~ log(x)", columns, { weights: [1, 1, 0, 1, 0] }).observations).toBe(3);
  });

  test("refuse a stray word among numbers, wherever it is", () => {
    const y = [1, 2, 4, 3];
    expect(() => fit("y ~ x", { x: ["n/a", 1, 2, 3], y })).toThrow("both text and numbers");
    expect(() => fit("y ~ x", { x: [1, 2, "n/a", 3], y })).toThrow("data.x[2] must be a number");
  });

  test("name the argument that is of the wrong form", () => {
    expect(() => fit("y ~ x", [[1, 2]])).toThrow("a formula needs data as records");
    expect(() => fit("y ~ x", { x: [1, 2], y: [1] })).toThrow("data.x must have 1 row like data.y");
    expect(() => fit("y ~ x", data, { basis: {} })).toThrow("either a formula or a basis");
    expect(() => fit("y ~ x", data, { weights: "w" })).toThrow('no column "w"');
  });
});

describe("limits", () => {
  const sum = (n) =>
    range(n)
      .map((k) => `x${k}`)
      .join("+");
  test.each([
    [`x${" ".repeat(100_000)}`, "the limit is 100,000 characters"],
    [`${"(".repeat(5000)}x`, "nested more than 100 deep"],
    [`${"-".repeat(5000)}x`, "nested more than 100 deep"],
    [`I(x${"+x".repeat(20_000)})`, "200 operations"],
    [`offset(x${"+x".repeat(20_000)})`, "200 operations"],
    [sum(4000).replaceAll("+", ":"), "limited to 32 variables"],
    [`(${sum(60)})^60`, "limited to 4,096 terms"],
    [sum(60).replaceAll("+", "*"), "limited to 4,096 terms"],
    [`(${sum(2000)}):(${sum(2000)})`, "products of terms"],
  ])("refuse formula %# before it is expanded", (right, message) => {
    expect(() => fit(`y ~ ${right}`, data)).toThrow(message);
  });

  test("allow a long sum", () => {
    expect(fit(`y ~ x${"+z".repeat(40_000)}`, data).terms).toHaveLength(3);
  });

  test("any text gives a fit, or an error that says what is wrong", () => {
    const pieces =
      "x z a on k y . 0 1 2 .5 pi + + + - : * / ^ ( ( ) ) , , = ~ | & ! == < %in% %% ` \" 'p' \\ $ I( log( bs( poly( factor( ifelse( scale( offset( c( cbind( df ref".split(
        " ",
      );
    const starts = [
      "y ~ x * a + log( z + 9 )",
      "y ~ poly( x , 2 ) : a - 1",
      "y ~ ifelse( a == 'p' , x , z ) + offset( z )",
    ];
    let fits = 0;
    for (let run = 0; run < 4000; run++) {
      const tokens = starts[run % starts.length].split(" ");
      for (let edits = random.integer(1, 3); edits > 0; edits--)
        tokens.splice(
          random.integer(0, tokens.length),
          random.integer(0, 1),
          pieces[random.integer(0, pieces.length - 1)],
        );
      const formula = tokens.join(" ");
      try {
        fits += Number(fit(formula, data).coefficients.every(Number.isFinite));
      } catch (error) {
        expect(error.name, `${formula}: ${error.message}`).toMatch(/^(Range|Numerical)Error$/);
        expect(error.message, formula).not.toMatch(/undefined|call stack/);
      }
    }
    expect(fits).toBeGreaterThan(100);
  });
});

test("a raw polynomial in an expression names its powers with brackets", () => {
  const { terms } = fit("y ~ poly(x - 1, 2, raw = TRUE)", { x: [1, 2, 3, 5], y: [1, 3, 2, 7] });
  expect(terms).toEqual(["(Intercept)", "(x - 1)", "(x - 1)^2"]);
});

test("a term keeps its name beside its powers", () => {
  expect(fit("y ~ I(x - 1) + I((x - 1)^3)", data).terms[1]).toBe("I(x - 1)");
  expect(fit("y ~ 0 + I((x - 1)^2) + I(x - 1)", data).terms[1]).toBe("I(x - 1)");
});

describe("dates as text", () => {
  const times = range(30).map((day) => new Date(Date.UTC(2024, 0, day + 1)).toISOString());
  const recordsOf = (dates) => dates.map((date, i) => ({ date, x: data.x[i], y: data.y[i] }));
  const refusal = /date holds dates as text.*new Date\(\).*factor\(date\)/;

  test.each([10, 24])(
    "of %i characters are refused where most rows have their own",
    async (end) => {
      const dates = times.map((own) => own.slice(0, end));
      for (const rows of [recordsOf(dates), recordsOf([...dates, ...dates.slice(1)])]) {
        for (const formula of ["y ~ date", "y ~ .", "y ~ x:date"]) {
          expect(() => fit(formula, rows)).toThrow(refusal);
          expect(() => new Accumulator({ formula }).add(rows).solve()).toThrow(refusal);
          await expect(fitStream(() => [rows], { formula })).rejects.toThrow(refusal);
        }
      }
    },
  );

  test("are fitted by either remedy", () => {
    const rows = recordsOf(times);
    expect(fit("y ~ factor(date)", rows).rank).toBe(30);
    const dated = rows.map((row) => ({ ...row, date: new Date(row.date) }));
    expect(fit("y ~ date", dated).terms).toEqual(["(Intercept)", "date"]);
  });

  test("are daily effects in a panel, but not in each of its units", () => {
    const panel = recordsOf([...times, ...times]).map((row, i) => ({ ...row, unit: i < 30 }));
    expect(fit("y ~ x + date", panel).coefficients).toEqual(
      fit("y ~ x + factor(date)", panel).coefficients,
    );
    expect(() => fitMany("y ~ date", panel, { by: "unit" })).toThrow(refusal);
  });

  test("are counted in each group, where the groups have different ones", () => {
    const rows = range(90).map((i) => {
      const site = Math.floor(i / 6);
      return { site, date: times[site + (i % 3)], y: Math.sin(i) };
    });
    const [plain, told] = ["y ~ date", "y ~ factor(date)"].map((formula) =>
      fitMany(formula, rows, { by: "site" }),
    );
    expect(plain.coefficients).toEqual(told.coefficients);
  });

  test("are the only text that may not have a level for each row", () => {
    expect(fit("y ~ g", { g: ["a", "b", "c"], y: [1, 2, 4] }).rank).toBe(3);
    expect(fit("y ~ g", { g: ["1001-15", "1001-16", "1002-15"], y: [1, 2, 4] }).rank).toBe(3);
  });
});
