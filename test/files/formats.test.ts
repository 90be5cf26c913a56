import {
  existsSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  readFileSync,
  writeFileSync,
} from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { gzipSync } from "node:zlib";
import * as flechette from "@uwdata/flechette";
import * as arrow from "apache-arrow";
import { zipSync } from "fflate";
import lz4 from "lz4js";
import { describe, expect, test } from "vitest";
import { openFiles } from "gramfit/files";
import { openFiles as openOnWeb } from "../../dist/esm/files/web.js";
import { copyTo, folder, parquet, workbook } from "../support/files.js";

const required = createRequire(import.meta.url)("gramfit/files");
const bytes = (text) => Buffer.from(text);
const lines = (records) => bytes(records.map((record) => JSON.stringify(record)).join("\n"));
const ipc = (columns, types, format = "stream") =>
  flechette.tableToIPC(flechette.tableFromArrays(columns, { types }), { format });

function* pieces(data, size) {
  for (let at = 0; at < data.length; at += size) yield data.subarray(at, at + size);
}

/** The columns that `kinds` names, whole. */
async function read(sources, kinds, { open = openFiles, emptyRows, ...options } = {}) {
  const requests = Object.entries(kinds).map(([name, kind]) =>
    typeof kind === "string" ? { name, kind } : { name, ...kind },
  );
  const table = await open(sources, { expect: Object.keys(kinds), ...options });
  const columns = requests.map(() => []);
  for await (const cells of table.read(requests, { emptyRows }))
    cells.forEach((column, k) => column.forEach((value) => columns[k].push(value)));
  return {
    ...Object.fromEntries(requests.map(({ name }, k) => [name, columns[k]])),
    dates: table.dates,
  };
}

const QUERY = `SELECT i::INTEGER AS i, CASE WHEN i % 7 > 0 THEN i / 8 - 3.1 END AS x,
  CASE WHEN i % 11 > 0 THEN ['a', 'b c', 'é'][i % 3 + 1] END AS k, (i % 4)::INTEGER AS n,
  TIMESTAMP '1969-12-25' + to_seconds(i * 1001) AS t FROM range(5000) AS r(i)`;
const KINDS = { x: "number", k: "level", n: "level", t: "number", i: "weight" };
const csv = readFileSync(await copyTo(QUERY, "FORMAT csv"));
const clean = await read(csv, KINDS);
const columns = {
  i: clean.i,
  x: clean.x.map((x) => (Number.isNaN(x) ? null : x)),
  k: clean.k,
  n: clean.n.map(Number),
  t: clean.t.map((t) => new Date(t)),
};
const rows = clean.i.map((_, i) => Object.values(columns).map((column) => column[i]));
const records = rows.map((row) => Object.fromEntries(row.map((v, k) => ["ixknt"[k], v])));
const apache = arrow.tableFromJSON(records);
const batched = new arrow.Table(
  [apache.slice(0, 1234), apache.slice(1234)].flatMap((t) => t.batches),
);
const { LZ4_FRAME } = flechette.CompressionType;
flechette.setCompressionCodec(LZ4_FRAME, { encode: lz4.compress, decode: lz4.decompress });
const compressed = async (codec) =>
  readFileSync(await copyTo(QUERY, `FORMAT parquet, COMPRESSION ${codec}, ROW_GROUP_SIZE 2048`));

const FILES = {
  "gzip of CSV": gzipSync(csv),
  "gzip of several members": Buffer.concat([...pieces(csv, 50_000)].map((part) => gzipSync(part))),
  "Parquet with snappy": await compressed("snappy"),
  "Parquet with gzip": await compressed("gzip"),
  "Parquet with zstd": await compressed("zstd"),
  "an Arrow file": arrow.tableToIPC(batched, "file"),
  "an Arrow stream": arrow.tableToIPC(batched, "stream"),
  "an Arrow file with LZ4": flechette.tableToIPC(
    flechette.tableFromArrays(columns, { maxBatchRows: 999 }),
    { format: "file", codec: LZ4_FRAME },
  ),
  "a workbook": workbook({ Data: [Object.keys(columns), ...rows] }),
  "a JSON array": bytes(`\ufeff${JSON.stringify(records, null, 2)}`),
  NDJSON: lines(records),
  "gzip of NDJSON": gzipSync(lines(records)),
};

describe.each(Object.entries(FILES))("%s", (name, data) => {
  test("gives the clean CSV's columns from every kind of source", async () => {
    const path = join(folder, `${name}.csv`);
    writeFileSync(path, data);
    expect([clean.x.length, clean.dates]).toEqual([5000, ["t"]]);
    expect(await read(path, KINDS)).toEqual(clean);
    expect(await read(data, KINDS, { open: required.openFiles })).toEqual(clean);
    expect(await read(pieces(data, 997), KINDS)).toEqual(clean);
    expect(await read(new Blob([data]), KINDS, { open: openOnWeb })).toEqual(clean);
  });

  test("is refused when it is cut off", async () => {
    for (const open of [openFiles, openOnWeb])
      await expect(read(data.subarray(0, (data.length >> 1) + 3), KINDS, { open })).rejects.toThrow(
        /cut off or damaged|not a whole JSON record/,
      );
  });

  test("reports progress up to its size, and stops when that throws", async () => {
    const seen = [];
    await read(data, KINDS, { onProgress: (progress) => seen.push(progress) });
    expect(seen.at(-1)).toEqual({ bytes: data.length, totalBytes: data.length });
    const stop = new Error("stop");
    const onProgress = ({ bytes }) => bytes === data.length && Promise.reject(stop);
    await expect(read(data, KINDS, { onProgress })).rejects.toBe(stop);
  });

  test.runIf(existsSync("/proc/self/fd"))("is closed after an error or a break", async () => {
    const path = join(folder, `${name}.closed`);
    writeFileSync(path, data);
    const targets = () =>
      readdirSync("/proc/self/fd")
        .map((descriptor) => `/proc/self/fd/${descriptor}`)
        .flatMap((link) => (existsSync(link) ? readlinkSync(link) : []));
    await expect(read(path, { absent: "number" })).rejects.toThrow('there is no column "absent"');
    for await (const cells of (await openFiles(path)).read([{ name: "x", kind: "number" }]))
      if (cells) break;
    const table = await openFiles(path);
    await table.close();
    expect(targets()).not.toContain(realpathSync(path));
  });
});

describe("typed values", () => {
  test("Parquet's decimals are the nearest doubles, and its times milliseconds", async () => {
    const data = await parquet(`SELECT 1.14::DECIMAL(4, 2) AS a, -1.14::DECIMAL(18, 3) AS b,
      -123456789012345678901.123456789::DECIMAL(38, 9) AS c, DATE '1969-12-31' AS d, TIME '00:00:01.5' AS e,
      TIMESTAMP_MS '1970-01-01 00:00:01.5' AS f, TIMESTAMP '1969-12-31 23:59:59.99975' AS g,
      TIMESTAMP_NS '2024-01-01 00:00:00.0005' AS h`);
    const kinds = Object.fromEntries([..."abcdefgh"].map((name) => [name, "number"]));
    const { dates, ...values } = await read(data, kinds);
    expect(Object.values(values).flat()).toEqual([
      ...[1.14, -1.14, Number("-123456789012345678901.123456789"), -864e5, 1500, 1500, -0.25],
      Date.UTC(2024, 0, 1) + 0.5,
    ]);
    expect(dates).toEqual([..."dfgh"]);
  });

  test("Arrow's decimals are the nearest doubles, and its times milliseconds", async () => {
    const types = { a: flechette.decimal(18, 2), d: flechette.dateDay() };
    for (const unit of [0, 1, 2, 3]) types[`t${unit}`] = flechette.timestamp(unit);
    const given = Object.fromEntries(Object.keys(types).map((name) => [name, [864e5, null]]));
    const kinds = Object.fromEntries(Object.keys(types).map((name) => [name, "number"]));
    const { a, dates, ...times } = await read(ipc({ ...given, a: [114n, null] }, types), kinds);
    expect(a).toEqual([1.14, NaN]);
    expect(Object.values(times)).toEqual(Array(5).fill([864e5, NaN]));
    expect(dates).toEqual(Object.keys(times));
  });

  test("integers beyond 2^53 stay exact, as numbers and as levels", async () => {
    const ids = [2n ** 53n + 1n, null, 2n ** 53n];
    for (const data of [
      await parquet(`SELECT unnest([${ids.map(String)}]) AS id, 1 AS one`),
      await parquet(`SELECT unnest([${ids.map(String)}])::DECIMAL(30, 0) AS id, 1 AS one`),
      ipc({ id: ids }, { id: flechette.int64() }),
      bytes(ids.map((id) => `{"id": ${id}, "note": ": ${ids[0]},"}`).join("\n")),
    ]) {
      expect((await read(data, { id: "number" })).id).toEqual(ids);
      expect((await read(data, { id: "level" })).id).toEqual(ids.map((id) => id && String(id)));
    }
  });

  test("levels are text, and match a model's by their text", async () => {
    const data = await parquet(
      "SELECT 4 AS n, true AS b, 0.1::FLOAT AS f, DATE '2024-02-29' AS d, NULL::DOUBLE AS e",
    );
    expect(await read(data, { n: "level", b: "level", f: "level", d: "text", e: "text" })).toEqual({
      ...{ n: ["4"], b: ["true"], f: ["0.1"], d: ["2024-02-29"], e: [""] },
      dates: [],
    });
    expect((await read(data, { n: { kind: "level", levels: [3, 4] } })).n).toEqual([4]);
  });

  test("NaN and a marker are missing", async () => {
    const data = await parquet("SELECT unnest([1, 'NaN'::DOUBLE, -999]) AS x");
    expect((await read(data, { x: "number" }, { na: ["-999"] })).x).toEqual([1, NaN, NaN]);
  });

  test.each([
    ["unnest([1, 'inf'::DOUBLE])", "number", 'row 2, column "x": "Infinity" is not finite'],
    ["unnest([1, 2, 3, 4, 5, 6, '-inf'::DOUBLE, 8, 9])", "number", "row 7, column"],
    ["'infinity'::DATE", "number", 'row 1, column "x": "Infinity" is not finite'],
    ["unnest([1, 0, -2])", "weight", 'row 3, column "x": "-2" is negative'],
    ["unnest(['1.5', 'abc'])", "number", 'row 2, column "x": "abc" is not a number'],
    ["[1, 2]", "number", 'column "x" holds nested'],
    ["{a: 1}", "level", 'column "x" holds nested'],
    ["1", { kind: "number", dates: true }, "the model was fitted to dates"],
  ])("%s is refused with its place", async (value, kind, message) => {
    await expect(read(await parquet(`SELECT ${value} AS x`), { x: kind })).rejects.toThrow(message);
  });

  test.each(["uncompressed", "snappy"])(
    "%s pages of plain doubles are read in place",
    async (codec) => {
      const query = "SELECT sqrt(i) AS x, nullif(sqrt(i), 50) AS y FROM range(5000) AS r(i)";
      const data = readFileSync(await copyTo(query, `FORMAT parquet, COMPRESSION ${codec}`));
      const original = Buffer.from(data);
      const { x, y } = await read(data, { x: "number", y: "number" });
      expect(x).toEqual(clean.i.map(Math.sqrt));
      expect(y).toEqual(x.with(2500, NaN));
      expect(data.equals(original)).toBe(true);
    },
  );

  test("Arrow streams that are joined are read to the end", async () => {
    const [a, b] = [ipc({ k: ["a"] }), ipc({ k: ["b"] })];
    expect((await read(Buffer.concat([a, b]), { k: "level" })).k).toEqual(["a", "b"]);
    await expect(read(Buffer.concat([a, ipc({ j: ["b"] })]), { k: "level" })).rejects.toThrow(
      "columns differ",
    );
  });
});

describe("records", () => {
  test("text in a numeric column is read as in CSV", async () => {
    const data = bytes('{"x": 1.234}\n{"x": "1.5"}\n{"x": NaN, "y": 1}\n{"x": "NA"}\n');
    expect((await read(data, { x: "number" })).x).toEqual([1.234, 1.5, NaN, NaN]);
  });

  test.each([
    ['{"x": 1}\n\n{"x": "abc"}', 'line 3, column "x": "abc" is not a number'],
    ['[{"x": 1}, {"x": {"a": 1}}]', 'record 2, column "x": the cell holds nested'],
    ['{"x": -Infinity}', "is not finite"],
    ['{"x": 1}\n{"x": "2024-01-01"}', "mixes numbers and dates"],
    ["[[1, 2]]", "record 1 is not an object"],
    ['{\n"x": [1]\n}', "Records go one to a line"],
  ])("%j is refused", async (text, message) => {
    await expect(read(bytes(text), { x: "number" })).rejects.toThrow(message);
  });

  test("nested columns are named, as they are in Parquet", async () => {
    const records = lines([1, 2, 3].map((x) => ({ x, tags: [x], odd: x > 2 ? {} : "a" })));
    const typed = await parquet("SELECT 1 AS x, [1] AS tags, 'a' AS odd");
    for (const source of [records, typed]) {
      const table = await openFiles(source);
      await table.close();
      expect([table.numeric, table.nested]).toEqual([["x"], ["tags"]]);
    }
  });

  test("a key may first occur late", async () => {
    const data = lines([...Array(30_000).fill({ x: 1 }), { constructor: 2 }]);
    expect((await read(data, { constructor: "number" })).constructor).toEqual([
      ...Array(30_000).fill(NaN),
      2,
    ]);
  });

  test("empty records are kept on request", async () => {
    const data = bytes('{"x": 1}\n{}\n{"x": null}\n{"x": 3}\n');
    expect((await read(data, { x: "number" })).x).toEqual([1, 3]);
    expect((await read(data, { x: "number" }, { emptyRows: "keep" })).x).toEqual([1, NaN, NaN, 3]);
  });
});

describe("workbooks", () => {
  const XY = { x: "number", y: "number" };
  const sheet = (...data) => [["x", "y"], ...data];

  test("titles, gaps and totals are treated as in CSV", async () => {
    const rows = sheet([1.234, 2], [], [2.5, 3], [7.125, 9]).map((row) => [null, ...row]);
    const data = workbook({ S: [["Report"], [], ...rows, ["Total", 10.859, 14]] });
    await expect(read(data, XY)).rejects.toThrow(/line 8 .*totals/);
    for (const decimal of [undefined, ","])
      expect((await read(data, XY, { totals: "skip", decimal })).x).toEqual([1.234, 2.5, 7.125]);
  });

  test("an error cell is not taken for an empty one", async () => {
    const data = workbook({ S: sheet([1, 2], [{ error: "#N/A" }, 3], [4, 5]) });
    await expect(read(data, XY)).rejects.toThrow('line 3, column "x": "#N/A"');
    expect((await read(data, XY, { na: ["#N/A"] })).x).toEqual([1, NaN, 4]);
  });

  test("the sheet is the one with the columns, or must be named", async () => {
    const sheets = { Notes: [["Read me"]], 2023: sheet([1, 2]) };
    expect((await read(workbook(sheets), XY)).x).toEqual([1]);
    const data = workbook({ ...sheets, Later: sheet([3, 4]) });
    await expect(read(data, XY)).rejects.toMatchObject({
      remedies: [{ options: { sheet: "2023" } }, { options: { sheet: "Later" } }],
    });
    for (const sheet of ["later", 3, "3"]) expect((await read(data, XY, { sheet })).x).toEqual([3]);
    await expect(read(data, XY, { sheet: "No" })).rejects.toThrow('no sheet "No"');
  });

  test("a changed byte is noticed", async () => {
    const data = Buffer.from(workbook({ S: sheet([12345, 2]) }));
    data.write("9", data.indexOf("12345"));
    await expect(read(data, XY)).rejects.toThrow("checksum");
  });

  test("other archives are named for what they are", async () => {
    await expect(openFiles(zipSync({ "a.csv": csv }))).rejects.toThrow("not an .xlsx workbook");
    await expect(openFiles(Buffer.from("d0cf11e0a1b11ae1", "hex"))).rejects.toThrow("old .xls");
  });
});

describe("limits", () => {
  function* endless(start) {
    yield bytes(start);
    for (const spaces = Buffer.alloc(2 ** 22, " "); ;) yield spaces;
  }

  test.each([
    ['[{"x": 1},', "a JSON array is held in memory, and may have 128 MB"],
    ['{"x": 1}\n{"x":', "line 2: this record runs past the limit"],
    ["PAR1\x15", "Parquet from a pipe or from gzip is held in memory, and may have 256 MB"],
  ])("an endless stream that starts with %j is refused", async (start, message) => {
    await expect(openFiles(endless(start))).rejects.toThrow(message);
  });

  test("a workbook is refused by the size that it would unpack to", async () => {
    const data = Buffer.from(workbook({ S: [["x"]] }));
    data.writeUInt32LE(2e9, data.lastIndexOf("PK\x01\x02") + 24);
    await expect(openFiles(data)).rejects.toThrow("may have 128 MB");
  });
});

describe("several files", () => {
  const file = (name, data) => new File([data], name);

  test("are one table, whatever their formats and the order of their columns", async () => {
    const sources = [
      bytes("k,x\n4,1\n"),
      await parquet("SELECT 2 AS X, 4 AS k"),
      lines([{ x: 3, k: 4 }]),
      workbook({ S: [["Title"], ["x", "k"], [4, 4]] }),
    ];
    expect(await read(sources, { x: "number", k: "level" })).toEqual({
      x: [1, 2, 3, 4],
      k: ["4", "4", "4", "4"],
      dates: [],
    });
  });

  test("a fault names its file", async () => {
    await expect(
      read([file("a.csv", "x,y\n1,2\n"), file("b.csv", "z,y\n1,2\n")], { x: "number" }),
    ).rejects.toThrow('b.csv: there is no column "x"');
    await expect(openFiles([bytes(""), csv])).rejects.toThrow("file 1: the file is empty");
  });

  test("levels are compared across them", async () => {
    const sources = [file("a", "k,x\nGood,1\n"), file("b", "k,x\ngood,2\n")];
    await expect(read(sources, { k: "level" })).rejects.toThrow(/^b: .*nearly the level "Good"/);
    const { k } = await read(sources, { k: "level" }, { similarLevels: "merge" });
    expect(k).toEqual(["Good", "Good"]);
  });

  test("a column holds dates in all of those where it has values, or in none", async () => {
    const [empty, dated, plain] = ["NA", "2024-01-01", "5"].map((t) => file(t, `t,x\n${t},1\n`));
    expect((await read([empty, dated, empty], { t: "number" })).dates).toEqual(["t"]);
    await expect(read([dated, plain], { t: "number" })).rejects.toThrow(
      '5: column "t" holds numbers, but in 2024-01-01 it holds dates',
    );
  });

  /** Reads files a, b and c, whose cells are parted by bars. */
  const readColumn = (texts, options) =>
    read(
      texts.map((text, k) =>
        file(
          "abc"[k],
          `x\ty\n${text
            .split("|")
            .map((y, i) => `${i}\t${y}\n`)
            .join("")}`,
        ),
      ),
      { y: "number" },
      options,
    );

  test.each([
    [["950|980", "1.020|1.050"], 'column "y" of b could have a decimal point'],
    [["1.020|1.050", "950|980"], 'column "y" of a could have a decimal point'],
    [["1.125", "5|1.500"], "could have a decimal point"],
    [["1.125|2.255", "3.375,5"], "commas in b, but was read with decimal points in a"],
    [["1.5", "2,5", "1.125"], "commas in b, but was read with decimal points in c"],
    [["13/01/2024", "02/03/2024", "01/13/2024"], "month first in c, but was read with the day"],
    [["13/01/2024", "01/13/2024", "02/03/2024"], "does not say whether its day"],
    [["1", "2 kg"], 'b: column "y" has "kg" beside its numbers, but in a it has nothing'],
    [["2%", "0.5"], 'has nothing beside its numbers, but in a it has "%"'],
  ])("%j are judged as one column", async (texts, message) => {
    await expect(readColumn(texts)).rejects.toThrow(message);
  });

  test.each([
    [
      ["1.5", "2,5"],
      [1.5, 2.5],
    ],
    [
      ["1.125", "2.250"],
      [1.125, 2.25],
    ],
    [
      ["950", "1.020", "0.5"],
      [950, 1.02, 0.5],
    ],
    [
      ["3.375,5", "1.125"],
      [3375.5, 1125],
    ],
    [["1.125", "3.375,5"], [1125, 3375.5], { decimal: ",", thousands: "." }],
    [
      ["13/01/2024", "01/14/2024"],
      [Date.UTC(2024, 0, 13), Date.UTC(2024, 0, 14)],
    ],
  ])("%j are read as %j", async (texts, values, options) => {
    expect((await readColumn(texts, options)).y).toEqual(values);
  });

  test("streams are closed after a fault, whether they were reached or not", async () => {
    const streams = [new PassThrough(), new PassThrough()];
    streams[0].write(gzipSync(lines([{ x: "abc" }, ...records])));
    await expect(read(streams, { x: "number" })).rejects.toThrow('"abc"');
    expect(streams.map(({ destroyed }) => destroyed)).toEqual([true, true]);
  });
});

test("a path that cannot be read is explained before any file is", async () => {
  const absent = join(folder, "absent");
  await expect(openFiles([csv, absent])).rejects.toThrow(
    `cannot read ${absent}: there is no such file or folder`,
  );
  await expect(openFiles(folder)).rejects.toThrow("it is a folder");
});

test("CSV whose first name resembles a signature is CSV", async () => {
  for (const name of ["PAR1", "[m]", "{a}", "PK", "ARROW1"])
    expect((await read(bytes(`${name},y\n1,2\n`), { [name]: "number" }))[name]).toEqual([1]);
});
