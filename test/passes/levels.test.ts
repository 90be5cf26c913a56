import { Dictionary, Int32, Utf8, vectorFromArray } from "apache-arrow";
import { Accumulator, affine, categorical, concat, fit, on } from "gramfit";
import { describe, expect, test } from "vitest";
import { readTable } from "../../bindings/data/forms.js";
import { mergeLevels, positionsIn } from "../../bindings/data/levels.js";
import { range } from "../support/numbers.js";
import { Random } from "../support/random.js";

const basis = concat(on("t", affine()), on("g", categorical()));
const levelsOf = (model) => model.predictors[1].levels;

/** Long enough for discovery to stop early, or to miss what comes last. */
const ROWS = 20_000;
const table = () => ({
  t: range(ROWS).map(Math.sin),
  g: range(ROWS).map((i) => i % 3),
  y: range(ROWS).map(Math.cos),
});

describe("the order of levels", () => {
  const ORDERED = [
    ...[-1e9, -129, "-128", -1, 0, 0.5, 1, true, "2", "2.0", 10, "1e3", 2 ** 31],
    ...["9007199254740992", "9007199254740993", "10000000000000000", "10000000000000001"],
    ...["", " ", "B", "a", "a10", "a2"],
  ];

  test.each([
    ["mixed levels", ORDERED],
    ["integers", range(300).map((k) => 2 * k - 100)],
  ])("of %s does not depend on the batches that bring them", (_, ordered) => {
    const random = new Random(1);
    for (let trial = 0; trial < 20; trial++) {
      const batches = [[], [], []];
      for (const level of ordered) {
        const batch = batches[random.integer(0, 2)];
        for (let twice = 0; twice < 2; twice++)
          batch.splice(random.integer(0, batch.length), 0, level);
      }
      expect(batches.reduce((sorted, more) => mergeLevels(sorted, more), [])).toEqual(ordered);
    }
  });

  test("keeps a number and its text as they came, once each", () => {
    expect(mergeLevels([], ["4", 4, "4", 3])).toEqual([3, "4", 4]);
    expect(mergeLevels([4], ["4"])).toEqual([4, "4"]);
  });

  test("holds for 200,000 levels", () => {
    const all = range(200_000).map(String);
    const [even, odd] = [0, 1].map((rest) => all.filter((_, k) => k % 2 === rest));
    const merged = mergeLevels(even, odd.reverse());
    const positionOf = positionsIn(merged);
    expect(all.findIndex((level, k) => merged[k] !== level || positionOf(level) !== k)).toBe(-1);
  });
});

test.each([Array, Float64Array, Float32Array, Int32Array, Int8Array, Uint16Array])(
  "numbers of any size get one code each in %o",
  (Type) => {
    const random = new Random(2);
    const odd = [-0, -128, -129, 0.5, NaN, 2 ** 31, -(2 ** 31), 2 ** 32 + 1, 79_871, 79_872];
    const cells = Type.from(range(5000), (i) =>
      i % 7 === 0 ? odd[(i / 7) % odd.length] : random.integer(-200, 400),
    );
    const { codes, values } = readTable("x", cells).coded(0).read(3000, 2000).read(0, 5000);
    expect(Array.from(codes, (code) => values[code] + 0)).toEqual(Array.from(cells, (v) => v + 0));
    expect(values.length - 1).toBe(new Set(cells).size);
  },
);

test("runs of text, numbers and missing values may follow one another", () => {
  const cells = [1, 1, "1", "1", "1", "a", "a", "a", null, undefined, 1, 1n, true];
  const { codes } = readTable("x", cells).coded(0).read(0, cells.length);
  expect([...codes]).toEqual([1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 1, 1, 5]);
});

describe("discovery", () => {
  test.each([{}, { missing: "omit" }, { weights: range(ROWS).fill(2) }])(
    "finds a level in the last row (%#)",
    (options) => {
      const { t, g, y } = table();
      g[ROWS - 1] = -1;
      expect(levelsOf(fit({ t, g }, y, { basis, ...options }))).toEqual([-1, 0, 1, 2]);
    },
  );

  test("takes a level only from a row that counts", () => {
    const { t, g, y } = table();
    const weights = range(ROWS).fill(1);
    [g[1], weights[1], g[2], y[2], g[3], t[3], g[ROWS - 1]] = [7, 0, 8, NaN, 9, null, 9];
    const options = { basis, weights, missing: "omit" };
    expect(levelsOf(fit({ t, g }, y, options))).toEqual([0, 1, 2, 9]);
  });

  test("passes over the entries of a dictionary that no row uses", () => {
    const type = new Dictionary(new Utf8(), new Int32());
    const g = vectorFromArray(["unused", "b", null, "a", "b", "a"], type).slice(1);
    const model = fit({ t: [1, 2, 3, 4, 6], g }, [1, 2, 3, 5, 4], { basis, missing: "omit" });
    expect(levelsOf(model)).toEqual(["a", "b"]);
  });

  test.each([
    ["y", NaN, "g", Infinity, /^y\[9000\] must be a finite number/],
    ["g", Infinity, "y", NaN, /^x\.g\[9000\] must be a string, a finite number or a boolean/],
    ["g", null, "t", NaN, /^x\.g\[9000\] must be a string, a finite number or a boolean/],
    ["t", NaN, "y", Infinity, /^x\.t\[9000\] must be a finite number/],
  ])("leaves %s = %s to be named before a later %s = %s", (first, bad, second, worse, message) => {
    const data = table();
    [data[first][9000], data[second][15_000]] = [bad, worse];
    const { t, g, y } = data;
    expect(() => fit({ t, g }, y, { basis })).toThrow(message);
    expect(() => new Accumulator({ basis }).add({ t, g }, y)).toThrow(message);
  });

  test("leaves a fault in y to be named before a later row of the wrong length", () => {
    const { g, y } = table();
    const x = g.map((level) => [level]);
    [y[10], x[15_000]] = [NaN, [1, 2]];
    expect(() => fit(x, y, { basis: categorical() })).toThrow(/^y\[10\]/);
  });
});
