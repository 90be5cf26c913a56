import { createHash } from "node:crypto";
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import * as node from "gramfit/files";
import { parquetMetadata } from "hyparquet";
import { beforeAll, describe, expect, test } from "vitest";
import * as web from "../../dist/esm/files/web.js";
import { parquet } from "../support/files.js";

const ROWS = 1_500_000;
const NUMBERS = {
  plain: "i / 7",
  single: "(i / 3)::FLOAT",
  long: "i",
  repeated: "(i % 9)::DOUBLE",
  money: "(i / 100)::DECIMAL(12, 2)",
  gaps: "CASE WHEN i < 1e6 OR i % 5 > 0 THEN i / 3 END",
};
const REQUESTS = [
  ...Object.keys(NUMBERS).map((name) => ({ name, kind: "number" })),
  { name: "k", kind: "text" },
];

/** Runs a task, and tells of the threads that it started. */
async function watch(task) {
  const seen = { started: 0, running: 0, decoded: 0 };
  const onWorker = (worker) => {
    seen.started++;
    seen.running++;
    worker.on("message", (pieces) => pieces && seen.decoded++);
    worker.on("exit", () => seen.running--);
  };
  process.on("worker", onWorker);
  const result = await task().finally(() => process.off("worker", onWorker));
  return { result, ...seen };
}

/** The number of rows, a digest of their values, and the error if any. */
const read = ({ openFiles }, bytes) =>
  watch(async () => {
    const hash = createHash("sha1");
    let [rows, error] = [0, undefined];
    try {
      for await (const batch of (await openFiles(bytes)).read(REQUESTS)) {
        for (const cells of batch) hash.update(ArrayBuffer.isView(cells) ? cells : cells.join());
        rows += batch[0].length;
      }
    } catch ({ message }) {
      error = message;
    }
    return { rows, error, digest: hash.digest("hex") };
  });

describe.skipIf(availableParallelism() < 2)("threads that decode Parquet", () => {
  const columns = Object.entries(NUMBERS).map(([name, value]) => `${value} AS "${name}"`);
  const fileOf = (rows) => parquet(`SELECT ${columns}, 'k' || i % 3 AS k FROM range(${rows}) r(i)`);
  let file;
  beforeAll(async () => void (file = new Uint8Array(await fileOf(ROWS))), 60_000);

  async function compare(bytes) {
    const [several, one] = [await read(node, bytes), await read(web, bytes)];
    expect(several.result).toEqual(one.result);
    expect(several.decoded).toBeGreaterThan(10);
    expect([one.started, several.running]).toEqual([0, 0]);
    return one.result;
  }

  test("give the values that one thread gives", async () => {
    expect(await compare(file)).toMatchObject({ rows: ROWS, error: undefined });
  });

  test("give the same rows and error for a damaged page", async () => {
    const chunk = parquetMetadata(file.buffer).row_groups[6].columns[0].meta_data;
    const start = Number(chunk.data_page_offset) + 100;
    const { rows, error } = await compare(file.slice().fill(255, start, start + 1000));
    expect(error).toContain("the Parquet file is cut off or damaged");
    expect(rows).toBeGreaterThan(0);
  });

  test.each([
    ["import", node],
    ["require", createRequire(import.meta.url)("gramfit/files")],
  ])("end with a table that is closed half read, after %s", async (_, { openFiles }) => {
    const { decoded, running } = await watch(async () => {
      const table = await openFiles(file);
      await table.read(REQUESTS).next();
      await table.close();
    });
    expect(decoded).toBeGreaterThan(0);
    expect(running).toBe(0);
  });

  test("do not start for a small file", async () => {
    expect(await read(node, await fileOf(200_000))).toMatchObject({
      result: { rows: 200_000 },
      started: 0,
    });
  });
});
