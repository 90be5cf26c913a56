import { Dictionary, Int32, Utf8, vectorFromArray } from "apache-arrow";
import { expect, test } from "vitest";
import { readTable } from "../../bindings/data/forms.js";
import { categorical, fit } from "gramfit";

const decoded = ({ codes, values }) => Array.from(codes, (code) => values[code]);

test("a cell is read once, however many passes a fit makes", () => {
  const levels = Array.from({ length: 5000 }, (_, i) => "abc"[i % 3]);
  let reads = 0;
  const x = {
    rows: levels.length,
    columns: 1,
    get(row) {
      // The first row also tells whether the column holds dates.
      if (row > 0) reads++;
      return levels[row];
    },
  };
  const y = levels.map((level, i) => level.charCodeAt(0) + Math.sin(i));
  const { coefficients } = fit(x, y, { basis: categorical(), refine: true });
  expect(reads).toBe(levels.length - 1);
  expect(coefficients).toEqual(fit(levels, y, { basis: categorical(), refine: true }).coefficients);
});

test.each([
  [255, 1],
  [256, 2],
  [65535, 2],
  [65536, 4],
])("%i distinct values take %i bytes a row", (distinct, bytes) => {
  const cells = Array.from({ length: distinct + 300 }, (_, i) => `v${i % distinct}`);
  const coded = readTable("x", cells).coded(0).read(0, cells.length);
  expect(coded.codes.BYTES_PER_ELEMENT).toBe(bytes);
  expect(decoded(coded)).toEqual(cells);
});

test("codes only the rows that are asked for", () => {
  const coded = readTable("x", ["a", "b", "c", "b"]).coded(0);
  expect([...coded.read(2, 2).codes]).toEqual([0, 0, 1, 2]);
  expect([...coded.read(0, 4).codes]).toEqual([3, 2, 1, 2]);
});

test("codes Arrow chunks that have different dictionaries and nulls", () => {
  const chunks = [
    ["b", null, "a"],
    ["a", "c", "b", null],
  ];
  const [first, second] = chunks.map((cells) =>
    vectorFromArray(cells, new Dictionary(new Utf8(), new Int32())),
  );
  const coded = readTable("x", first.concat(second)).coded(0).read(0, 7);
  expect(decoded(coded)).toEqual(["b", NaN, "a", "a", "c", "b", NaN]);
  expect(coded.codes[0]).toBe(coded.codes[5]);
});

test("ignores any number of levels in rows without weight", () => {
  const x = Array.from({ length: 70_000 }, (_, i) =>
    i % 10_000 ? `id${i}` : "ab"[(i / 10_000) % 2],
  );
  const weights = x.map((level) => Number(level.length === 1));
  const y = x.map((level) => (level === "a" ? 1 : 3));
  const { terms, coefficients } = fit(x, y, { basis: categorical(), weights });
  expect(terms).toEqual(["(Intercept)", "x=b"]);
  expect([...coefficients]).toEqual([1, 2]);
});
