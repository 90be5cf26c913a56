import { openFiles } from "gramfit/files";
import { expect, test } from "vitest";
import { range } from "../support/numbers.js";

const bytes = (text) => new TextEncoder().encode(text);
const csv = (cells) => bytes(`y,v\n${cells.map((cell, j) => `${j % 7},${cell}`).join("\n")}\n`);
const ndjson = (cells) => bytes(cells.map((v, y) => JSON.stringify({ y, v })).join("\n"));

async function read(sources, options) {
  const table = await openFiles(sources, { expect: ["y", "v"], ...options });
  const values = [];
  const requests = ["y", "v"].map((name) => ({ name, kind: "auto" }));
  for await (const [, v] of table.read(requests)) values.push(...v);
  return values;
}

test.each([
  ["numbers", ["1.5", "NA", "-2"], [1.5, NaN, -2]],
  ["amounts", ["$1.50", "$2.25", "$9.00"], [1.5, 2.25, 9]],
  ["dates", ["1970-01-02", "1970-01-01"], [86_400_000, 0]],
  ["words", ["b", "", "a"], ["b", null, "a"]],
  ["words and a number", ["a", "b", "c", "1"], ["a", "b", "c", "1"]],
  ["ranks", ["1st", "2nd", "3rd", "Crew"], ["1st", "2nd", "3rd", "Crew"]],
  ["booleans", ["TRUE", "false", "NA", "True"], [true, false, null, true]],
])("a column of %s is read as that, in text and in records", async (_, cells, expected) => {
  expect(await read(csv(cells))).toEqual(expected);
  expect(await read(ndjson(cells))).toEqual(expected);
});

const numbers = range(20_000).map((j) => `${j}.25`);

test.each([
  ["the first row", ["oops", ...numbers], 2],
  ["the last row", [...numbers, "oops"], 20_002],
  ["one of two rows", ["1.5", "oops"], 3],
  ["the first 500 rows", [...range(500).map(() => "oops"), ...numbers], 2],
  ["most rows", [...range(500).map(() => "oops"), "1.5", "2.5"], 2],
])("a word among numbers, in %s, is an error that names its line", async (_, cells, line) => {
  await expect(read(csv(cells))).rejects.toThrow(`line ${line}, column "v": "oops" is not a num`);
});

test("a word among numbers is an error in whichever file it is", async () => {
  const [words, values] = [csv(["oops", "oops"]), csv(["1.5", "2.5"])];
  await expect(read([values, words])).rejects.toThrow('file 2: line 2, column "v": "oops"');
  await expect(read([words, values])).rejects.toThrow('line 2 of file 1, column "v": "oops"');
});

test("a word for a missing value does not make a factor", async () => {
  expect(await read(csv(["n/a", "n/a", "2"]), { na: ["n/a"] })).toEqual([NaN, NaN, 2]);
});

test("a column that starts empty is judged by its first values, also in a later file", async () => {
  const gap = range(30_000).map(() => "");
  expect((await read(csv([...gap, "a", "b"]))).slice(-3)).toEqual([null, "a", "b"]);
  expect(await read([csv(["", ""]), csv(["a", "b"])])).toEqual([NaN, NaN, "a", "b"]);
});

test("levels that are nearly the same are questioned across files", async () => {
  await expect(read([csv(["Good", "x"]), csv(["good", "x"])])).rejects.toThrow("nearly the level");
});

test("a late word among booleans is an error", async () => {
  const cells = [...range(200).map((j) => j % 2 === 0), "maybe"];
  await expect(read(csv(cells))).rejects.toThrow('line 202, column "v": "maybe" is in a column of');
});
