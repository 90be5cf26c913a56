import { expect, test } from "vitest";
import { gather } from "../../bindings/files/factors.js";
import { range } from "../support/numbers.js";

const REQUESTS = [
  { name: "y", kind: "number" },
  { name: "g", kind: "level" },
];

async function gathered(batches) {
  const all = [];
  for await (const cells of gather(batches, REQUESTS)) all.push(cells);
  return all;
}

const batchesOf = (count, levelOf) =>
  range(count).map((k) => {
    const rows = range(1000).map((i) => 1000 * k + i);
    return [Float64Array.from(rows), rows.map(levelOf)];
  });

test("batches with few levels pass as they are", async () => {
  const batches = batchesOf(3, (row) => `g${row % 7}`);
  expect(await gathered(batches)).toEqual(batches);
});

test.each([
  ["level", (row) => Math.floor(row / 5)],
  ["date", (row) => row % 200_000],
])("200,000 levels of 5 rows, sorted by %s, are joined in order", async (_, levelOf) => {
  const [[y, g], ...others] = await gathered(batchesOf(1000, levelOf));
  expect([y.length, others.length]).toEqual([1e6, 0]);
  expect(y.findIndex((value, row) => value !== row || g[row] !== levelOf(row))).toBe(-1);
});

test("joining keeps the bigints that only a later batch has", async () => {
  const batches = [
    [Float64Array.of(1), ["a"]],
    [[2n ** 60n + 1n], [null]],
  ];
  expect(await gathered(batches)).toEqual([
    [
      [1, 2n ** 60n + 1n],
      ["a", null],
    ],
  ]);
});

test("free text is refused although most of its cells are empty", async () => {
  const notes = batchesOf(20, (row) => (row % 10 ? null : `note ${row}`));
  await expect(gathered(notes)).rejects.toThrow('"g" has 2,000 levels in 2,000 rows');
});
