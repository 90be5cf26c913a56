import { availableParallelism } from "node:os";
import { openTable } from "gramfit/csv";
import { describe, expect, test } from "vitest";
import { threads } from "../../bindings/files/csv/threads.ts";
import { range } from "../support/numbers.js";

const REQUESTS = [
  { name: "x", kind: "number" },
  { name: "k", kind: "level" },
  { name: "y", kind: "number" },
  { name: "note", kind: "text" },
];

// Long rows reach the size at which threads start with few cells to read.
const rows = (count) =>
  range(count)
    .map((j) => `${j % 97},"k${j % 5}",${j % 13},n${j % 3},${"-".repeat(400)}\n`)
    .join("");
const [START, MORE] = [`x,k,y,note,filler\n${rows(24_000)}`, rows(2000)];

/** The batches and the error, if any, and how many pieces other threads read. */
async function read(chunks, options, threaded) {
  const seen = { drafts: 0, teams: 0, open: 0 };
  const watched = (plan) => {
    const team = threads(plan);
    seen.teams++;
    seen.open++;
    return {
      size: team.size,
      run: (job) => team.run(job).then((draft) => (draft && seen.drafts++, draft)),
      close: () => team.close().then(() => seen.open--),
    };
  };
  const batches = [];
  try {
    const table = await openTable(chunks, { ...options, threads: threaded ? watched : undefined });
    for await (const batch of table.read(REQUESTS)) batches.push(batch.join(";"));
  } catch (error) {
    batches.push(error.message);
  }
  return { batches, ...seen };
}

describe.skipIf(availableParallelism() < 2)("threads give what one thread gives", () => {
  const sums = [97, 13].map((m) => range(24_000).reduce((sum, j) => sum + (j % m), 0));
  const total = `${sums[0]},All,${sums[1]},,\n`;

  test.each([
    ["new levels, comments and missing values", "NA,new,1,,\n# note\n\n", {}, "new"],
    ["line breaks in quotes", `1,k1,2,"${"a\n".repeat(99)}",\n`.repeat(2000), {}, "a\na"],
    ["a decimal comma", '"1,5",k1,2,,\n', {}, "1.5"],
    ["a bad cell", '1,k1,2,"a\nb",\n1,k1,oops,,\n', {}, 'line 24004, column "y"'],
    ["a similar level", "1,K1,2,,\n", {}, 'line 24002, column "k"'],
    ["a total", total, {}, "line 24002 looks like a row of totals"],
    ["a total to leave out", total, { totals: "skip" }, "k4"],
  ])("with %s", async (_, middle, options, expected) => {
    const chunks = [START, middle, MORE].map((text) => Buffer.from(text));
    const [one, several] = [await read(chunks, options, false), await read(chunks, options, true)];
    expect(one.batches.some((batch) => batch.includes(expected))).toBe(true);
    expect(several.batches).toEqual(one.batches);
    expect(several.drafts).toBeGreaterThan(10);
    expect(several.open).toBe(0);
  });

  test("with a bad cell just before the source fails", async () => {
    function* source() {
      yield Buffer.from(`${START}oops,k1,2,,\n`);
      yield Buffer.from(rows(10));
      throw new Error("the disk failed");
    }
    expect((await read(source(), {}, true)).batches.at(-1)).toContain('line 24002, column "x"');
  });

  test("and start only for a large file", async () => {
    expect((await read([Buffer.from(`x,k,y,note,filler\n${MORE}`)], {}, true)).teams).toBe(0);
  });
});
