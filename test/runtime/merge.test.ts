import fc from "fast-check";
import { Accumulator, affine, custom, fit, linear, polynomial } from "gramfit";
import { describe, expect, test } from "vitest";
import { expectDigits } from "../support/expect.js";
import { range } from "../support/numbers.js";
import { Random } from "../support/random.js";
import { batchesOf, expectSameFit, PROBLEMS } from "../support/streams.js";

describe.each(["auto", "cholesky"])("method %s", (method) => {
  const tolerance = method === "auto" ? 1e-11 : 1e-8;

  test.each(Object.keys(PROBLEMS))("parts merged in any order, some through bytes: %s", (name) => {
    fc.assert(
      fc.property(fc.nat(), fc.constantFrom(3, 300), (seed, largest) => {
        const random = new Random(seed);
        const { data, options } = PROBLEMS[name](random, largest === 3 ? 100 : 1500);
        const parts = batchesOf(data, () => random.integer(0, largest)).map(
          ({ x, y, ...weighting }) => new Accumulator({ ...options, method }).add(x, y, weighting),
        );
        const pick = () => parts.splice(random.integer(0, parts.length - 1), 1)[0];
        while (parts.length > 1) {
          const merged = pick().merge(pick());
          parts.push(
            random.integer(0, 1) ? merged : Accumulator.deserialize(merged.serialize(), options),
          );
        }
        expectSameFit(parts[0].solve(), data, options, tolerance);
      }),
      { numRuns: Math.ceil(fc.readConfigureGlobal().numRuns / 8) },
    );
  });

  test.each([
    ["affine", affine()],
    ["linear", linear()],
  ])("named columns are matched by name under %s", (name, basis) => {
    const [a, b, u, v] = new Random(1)
      .matrix(4, 40)
      .map((values, k) => values.map((value, j) => value + k * j));
    const data = { a, one: range(40).map((j) => (name === "linear" ? 2 : Math.sin(j))), b, u, v };
    const part = (start, names) =>
      Object.fromEntries(names.map((name) => [name, data[name].slice(start, start + 20)]));
    const merged = new Accumulator({ basis, method })
      .add(part(0, ["a", "one", "b"]), part(0, ["u", "v"]))
      .merge(
        new Accumulator({ basis, method }).add(part(20, ["b", "a", "one"]), part(20, ["v", "u"])),
      );
    expectSameFit(
      merged.solve(),
      { x: { a, one: data.one, b }, y: { u, v } },
      { basis },
      tolerance,
    );
  });
});

test("the other accumulator stays as it was, and both can go on", () => {
  const mine = new Accumulator().add([1], [2]);
  const theirs = new Accumulator().add([2, 3], [3, 7]);
  const before = theirs.serialize();
  expect(mine.merge(theirs)).toBe(mine);
  expectDigits(mine.solve().coefficients, [-1, 2.5], 14);
  expect(mine.add([4], [1]).merge(mine).solve().observations).toBe(8);
  expect(theirs.serialize()).toEqual(before);
});

const [x, y] = [
  [1, 2, 4],
  [2, 3, 7],
];
const filled = (options, ...data) => new Accumulator(options).add(...(data.length ? data : [x, y]));

test.each([
  [
    "the basis affine(), the other polynomial(degree: 2)",
    filled(),
    filled({ basis: polynomial(2) }),
  ],
  [
    "the basis affine(), the other linear()",
    new Accumulator(),
    new Accumulator({ basis: linear() }),
  ],
  ["the metric [1], the other [2]", filled({ metric: [[1]] }), filled({ metric: [[2]] })],
  ['the method "qr", the other "cholesky"', filled(), filled({ method: "cholesky" })],
  ['in x "a", the other "b"', filled({}, { a: x }, y), filled({}, { b: x }, y)],
  ['in y 1 unnamed column, the other "u", "v"', filled(), filled({}, x, { u: y, v: y })],
  ["weightBlocks", filled(), filled({}, x, y, { weightBlocks: y })],
  [
    "their callbacks give different values",
    filled({ basis: custom([([t]) => t]) }),
    filled({ basis: custom([([t]) => t * t]) }),
  ],
  ["merge() needs an Accumulator", filled(), {}],
])("different models are refused, and nothing changes: %s", (message, mine, theirs) => {
  const before = mine.serialize();
  expect(() => mine.merge(theirs)).toThrow(message);
  expect(mine.serialize()).toEqual(before);
});

test("no digits are lost to a constant that came last in the other accumulator", () => {
  const t = range(40).map((j) => 1.7e12 + j + Math.sin(j));
  const [one, y] = [Array(20).fill(1), range(40).map((j) => Math.cos(j * j) + j / 10)];
  const merged = filled({ basis: linear() }, { one, t: t.slice(0, 20) }, y.slice(0, 20))
    .merge(filled({ basis: linear() }, { t: t.slice(20), one }, y.slice(20)))
    .solve();
  expectDigits(merged.coefficients, fit(t, y).coefficients, 13);
});
