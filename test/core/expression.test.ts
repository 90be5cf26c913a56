import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { differentiate } from "../../bindings/core/expression/derivative.ts";
import {
  apply,
  input,
  inputsOf,
  number,
  reduce,
} from "../../bindings/core/expression/expression.ts";
import { print } from "../../bindings/core/expression/print.ts";
import { Tape } from "../../bindings/core/expression/tape.ts";
import { TILE_ROWS } from "../../bindings/core/panel.ts";
import { scoped, upload, view } from "../../bindings/core/workspace.ts";
import * as truth from "../support/elementary.ts";
import { range, worst } from "../support/numbers.js";
import { Random } from "../support/random.js";

const [x, y, z] = range(3).map(input);
const text = (e) => print(e, (index) => "xyz"[index]);
const RUNS = 20 * fc.readConfigureGlobal().numRuns;

/** Each output on all rows of some columns. */
function evaluateAll(outputs, columns) {
  const tape = new Tape(outputs);
  const results = outputs.map(() => []);
  for (let start = 0; start < columns[0].length; start += TILE_ROWS) {
    scoped(() => {
      const tile = columns.map((column) => column.slice(start, start + TILE_ROWS));
      const out = outputs.map(() => upload(tile[0]));
      const inputs = tape.inputs.map((index) => upload(tile[index]));
      tape.evaluate(tile[0].length, inputs, out);
      out.forEach((at, k) => results[k].push(...view(at, tile[0].length)));
    });
  }
  return results;
}

const evaluate = (e, ...columns) => evaluateAll([e], columns)[0];

describe("accuracy", () => {
  const random = new Random(1);
  const draw = (...makers) => makers.flatMap((make) => range(RUNS).map(make));
  const anySize = (low, high) => random.uniform(1, 2) * 2 ** random.integer(low, high);
  const errorOf = (op, ...columns) =>
    worst(
      evaluate(apply(op, ...[x, y].slice(0, columns.length)), ...columns).map((value, i) =>
        truth.ulps(value, truth[op](...columns.map((column) => column[i]))),
      ),
    );

  test("exp is within 2 ulp, down to subnormal results", () => {
    const xs = draw(
      () => random.uniform(-1, 1),
      () => random.uniform(-750, 712),
      () => random.uniform(-747, -706),
      () => random.normal() * anySize(-60, 0),
    );
    expect(errorOf("exp", xs)).toBeLessThan(2);
  });

  test("log is within 2 ulp, next to 1 and for subnormal arguments", () => {
    const xs = draw(
      () => random.uniform(0.3, 3),
      () => anySize(-1074, 1023),
      () => 1 + random.uniform(-1, 1) * anySize(-50, -2),
    );
    expect(errorOf("log", xs)).toBeLessThan(2);
  });

  test("a power is within 2 ulp, however large the exponent", () => {
    const xs = draw(
      () => random.uniform(0.3, 3),
      () => anySize(-1074, 1023),
      () => 1 + random.uniform(-1, 1) * anySize(-40, -2),
    );
    const ys = xs.map((base) => (random.uniform(-740, 709) * anySize(-7, -1)) / Math.log(base));
    expect(errorOf("power", xs, ys)).toBeLessThan(2);
  });

  test.each(["sin", "cos"])("%s is within 4 ulp, near its zeros and far from the origin", (op) => {
    const xs = draw(
      () => random.uniform(-10, 10),
      () => anySize(-40, 60),
      () => anySize(20, 1023),
      () => (Math.round(anySize(0, 24)) * Math.PI) / 2 + anySize(-60, 0),
    );
    expect(errorOf(op, xs)).toBeLessThan(4);
  });

  test.each([-6, -3, -1, 0.5, 2, 3, 6, 7])("x^%d takes no more than a rounding a factor", (n) => {
    const xs = draw(() => anySize(-20, 20));
    const errors = evaluate(apply("power", x, number(n)), xs).map((value, i) =>
      truth.ulps(value, truth.power(xs[i], n)),
    );
    expect(worst(errors)).toBeLessThan(Math.abs(n) + 1e-9);
  });
});

describe("special values are R's", () => {
  const [NA, Inf] = [NaN, Infinity];
  // Each case is the arguments and then the result.
  // prettier-ignore
  const cases = {
    exp: [[0, 1], [NA, NA], [Inf, Inf], [-Inf, 0], [710, Inf], [-746, 0], [-745, 5e-324], [5e-324, 1], [-1e300, 0]],
    log: [[1, 0], [NA, NA], [Inf, Inf], [-Inf, NA], [0, -Inf], [-0, -Inf], [-1, NA], [-5e-324, NA]],
    sin: [[0, 0], [Inf, NA], [NA, NA], [5e-324, 5e-324]],
    cos: [[0, 1], [Math.PI, -1], [-Inf, NA]],
    log10: [[1000, 3]],
    power: [
      [NA, 0, NA], [1, NA, NA], [1, Inf, 1], [0, 0, 1], [Inf, 0, 1], [0, 2.5, 0], [0, -1, Inf], [-2, 3, -8],
      [-8, 1 / 3, NA], [-Inf, 0.5, NA], [-Inf, 3, -Inf], [-2, Inf, NA], [0.5, Inf, 0], [2, 1e300, Inf],
      [2, -1e300, 0], [Inf, -Inf, 0], [2, 10, 1024], [10, 2, 100], [10, 15, 1e15], [9, 0.5, 3],
    ],
    modulo: [[7, 3, 1], [-7, 3, 2], [7, -3, -2], [6, -3, 0], [1, 0, NA], [5, Inf, 5], [-5, Inf, Inf], [Inf, 2, NA]],
    quotient: [[7, 2, 3], [-7, 2, -4], [1, 0.1, 9], [1, 0, Inf], [0, 0, NA], [-5, Inf, -1], [Inf, 2, Inf]],
    less: [[1, 2, 1], [2, 2, 0], [NA, 2, NA], [2, NA, NA]],
    lessEqual: [[2, 2, 1], [3, 2, 0], [Inf, Inf, 1], [NA, 2, NA]],
    equal: [[0, -0, 1], [1, 2, 0], [NA, NA, NA]],
    notEqual: [[1, 1, 0], [1, 2, 1], [1, NA, NA]],
    and: [[2, -1, 1], [1, 0, 0], [NA, 0, 0], [0, NA, 0], [NA, 1, NA], [1, NA, NA]],
    or: [[0, 0, 0], [0, -2, 1], [NA, 3, 1], [3, NA, 1], [NA, 0, NA], [0, NA, NA]],
    not: [[0, 1], [2, 0], [NA, NA]],
    ifelse: [[2, 5, NA, 5], [0, Inf, 6, 6], [NA, 5, 5, NA]],
    pmin: [[1, 2, 1], [NA, 2, NA], [2, NA, NA]],
    pmax: [[1, 2, 2], [NA, 2, NA], [2, NA, NA]],
    isNaN: [[NA, 1], [Inf, 0]],
    round: [[0.5, 0], [1.5, 2], [2.5, 2], [-3.5, -4]],
    floor: [[-1.5, -2]],
    ceiling: [[-1.5, -1]],
    trunc: [[-1.5, -1], [1.5, 1]],
    sign: [[-3, -1], [0, 0], [NA, NA]],
    atan2: [[1, 0, Math.PI / 2]],
  };

  test.each(Object.entries(cases))("%s", (op, rows) => {
    const columns = range(rows[0].length).map((k) => rows.map((row) => row[k]));
    const expected = columns.pop();
    expect(evaluate(apply(op, ...range(columns.length).map(input)), ...columns)).toEqual(expected);
    const constants = rows.map((row) => apply(op, ...row.slice(0, -1).map(number)));
    expect(evaluateAll(constants, [[0]]).flat()).toEqual(expected);
  });
});

describe("a tape", () => {
  test.each([0, 1, 2, 7, 895, 896])("writes exactly %i entries, and keeps its inputs", (rows) => {
    const tape = new Tape([apply("log", z), z, number(4), apply("log", z), apply("add", z, x)]);
    expect(tape.inputs).toEqual([0, 2]);
    scoped(() => {
      const data = range(rows).map((i) => i % 2);
      const inputs = [0, 1].map(() => upload([9, ...data, 9]) + 8);
      const outputs = range(5).map(() => upload(range(rows + 2).fill(9)) + 8);
      tape.evaluate(rows, inputs, outputs);
      const [logs, fours] = [data.map(Math.log), data.map(() => 4)];
      const expected = [data, data, logs, data, fours, logs, data.map((value) => 2 * value)];
      expect([...inputs, ...outputs].map((at) => [...view(at - 8, rows + 2)])).toEqual(
        expected.map((values) => [9, ...values, 9]),
      );
    });
  });

  test("gives each of many outputs what it would have alone", () => {
    const random = new Random(2);
    const ops = ["add", "subtract", "multiply", "pmax", "atan2", "power"];
    const columns = range(3).map(() => range(9).map(() => random.uniform(0.5, 2)));
    const nodes = [x, y, z, number(2), number(0.3)];
    const any = (list) => list[random.integer(0, list.length - 1)];
    while (nodes.length < 120) nodes.push(apply(any(ops), any(nodes), any(nodes)));
    const stepwise = reduce(nodes, (node, args) => {
      if (!node.args) return node.op === "input" ? columns[node.index] : range(9).fill(node.value);
      const second = node.args[1].op === "number" ? node.args[1] : y;
      return evaluate(apply(node.op, x, second), ...args);
    });
    const wanted = (_, k) => k % 3 === 0;
    expect(evaluateAll(nodes.filter(wanted), columns)).toEqual(stepwise.filter(wanted));
  });

  test("takes time by the nodes of a graph, and no stack by its depth", () => {
    const doubled = range(200).reduce((e) => apply("add", e, e), apply("multiply", x, z));
    expect(inputsOf(doubled)).toEqual([0, 2]);
    expect(evaluate(differentiate(doubled, 0), [1], [1], [3])).toEqual([3 * 2 ** 200]);
    const long = range(20_000).reduce((e) => apply("add", e, x), x);
    expect(evaluate(long, [2])).toEqual([40_002]);
    expect(text(long)).toHaveLength(80_001);
  });
});

describe("derivatives", () => {
  const unary = `negate abs sign sqrt floor exp expm1 log log1p log2 log10 sin cos tan asin acos atan
    sinh cosh tanh asinh acosh atanh`;
  const binary = "add subtract multiply divide power modulo quotient pmin pmax atan2 less";
  const product = apply("multiply", x, y);
  const cases = [
    ...unary.split(/\s+/).map((op) => apply(op, op === "acosh" ? apply("exp", product) : product)),
    ...binary.split(" ").map((op) => apply(op, apply("sin", x), product)),
    apply("power", product, number(3)),
    apply("ifelse", apply("less", x, y), product, apply("exp", x)),
  ];

  test.each(cases.map((e) => [text(e), e]))("of %s agree with differences", (_, e) => {
    const [xs, ys, h] = [[0.3, 0.45, 0.7], [0.6, 1.3, 0.4], 2 ** -18];
    const at = (shift) =>
      evaluate(
        e,
        xs.map((value) => value + shift),
        ys,
      );
    evaluate(differentiate(e, 0), xs, ys).forEach((slope, i) =>
      expect(slope).toBeCloseTo((at(h)[i] - at(-h)[i]) / (2 * h), 8),
    );
    expect(differentiate(e, 2)).toEqual(number(0));
  });

  test("have no zeros or ones", () => {
    const decay = apply("multiply", y, apply("exp", apply("multiply", apply("negate", z), x)));
    expect(text(differentiate(decay, 1))).toBe("exp(-z*x)");
    expect(text(differentiate(decay, 2))).toBe("y*(exp(-z*x)*-x)");
    expect(text(differentiate(apply("power", x, number(2)), 0))).toBe("2*x");
    expect(differentiate(apply("floor", x), 0)).toEqual(number(0));
  });

  test("by a parameter are zero on a row that it does not affect", () => {
    const hill = apply("power", apply("divide", x, y), z);
    const slopes = [differentiate(hill, 1), differentiate(hill, 2)];
    slopes.push(differentiate(apply("sqrt", apply("multiply", x, y)), 1));
    expect(evaluateAll(slopes, [[0], [2], [0.5]]).flat()).toEqual([0, 0, 0]);
  });

  test("keep their digits for large arguments", () => {
    const slope = (e, value) => evaluate(differentiate(e, 0), [value], [value])[0];
    expect(slope(apply("tanh", x), 30) / (4 * Math.exp(-60))).toBeCloseTo(1, 14);
    expect(slope(apply("asinh", x), 1e200) * 1e200).toBeCloseTo(1, 14);
    expect(slope(apply("atan2", x, y), 1e200) * 2e200).toBeCloseTo(1, 14);
  });
});

test("prints the parentheses that R needs", () => {
  const build = (e) =>
    Array.isArray(e)
      ? apply(e[0], ...e.slice(1).map(build))
      : typeof e === "number"
        ? number(e)
        : e;
  // prettier-ignore
  const cases = {
    "-x^2": ["negate", ["power", x, 2]],
    "(-x)^2": ["power", ["negate", x], 2],
    "(-2)^x": ["power", -2, x],
    "x^-y*z": ["multiply", ["power", x, ["negate", y]], z],
    "x^y^z": ["power", x, ["power", y, z]],
    "(x^y)^z": ["power", ["power", x, y], z],
    "x - y - z": ["subtract", ["subtract", x, y], z],
    "x + (y + z)": ["add", x, ["add", y, z]],
    "x/(y*z)": ["divide", x, ["multiply", y, z]],
    "x*y%%z": ["multiply", x, ["modulo", y, z]],
    "(x*y)%/%z": ["quotient", ["multiply", x, y], z],
    "-(x%%y)": ["negate", ["modulo", x, y]],
    "(x < y) == z": ["equal", ["less", x, y], z],
    "x < -1": ["less", x, -1],
    "x >= 3": ["lessEqual", 3, x],
    "!x == y & z | x": ["or", ["and", ["not", ["equal", x, y]], z], x],
    "(!x)*(y | z)": ["multiply", ["not", x], ["or", y, z]],
    "ifelse(is.na(x), Inf, NaN)": ["ifelse", ["isNaN", x], Infinity, NaN],
    "pmax(0.30000000000000004, 1e21*5e-324)": ["pmax", 0.1 + 0.2, ["multiply", 1e21, 5e-324]],
  };
  expect(Object.values(cases).map((e) => text(build(e)))).toEqual(Object.keys(cases));
});
