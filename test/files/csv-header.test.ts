import { gzipSync } from "node:zlib";
import { openTable } from "gramfit/csv";
import { describe, expect, test } from "vitest";
import { range } from "../support/numbers.js";

/** The columns of these names, or an error's message and the options that it offers. " / " is a line end. */
async function read(text, options = {}, names = ["x", "y"], size = 1) {
  const bytes = Buffer.from(typeof text === "string" ? text.replaceAll(" / ", "\n") + "\n" : text);
  const chunks = range(Math.ceil(bytes.length / size)).map((k) =>
    bytes.subarray(k * size, (k + 1) * size),
  );
  const columns = names.map(() => []);
  try {
    const table = await openTable(chunks, { expect: names, ...options });
    for await (const batch of table.read(names.map((name) => ({ name, kind: "number" }))))
      batch.forEach((values, k) => columns[k].push(...values));
  } catch (error) {
    if (!error.remedies) throw error;
    return `${error.message} ${JSON.stringify(error.remedies.map(({ options }) => options))}`;
  }
  return columns;
}

const ROWS = "10,2 / 20,4 / 40,8";
const SPACED = ROWS.replaceAll(",", " ");
const VALUES = [
  [10, 20, 40],
  [2, 4, 8],
];
const utf16 = Buffer.from("\ufeffx\ty\r\n10\t2\r\n20\t4\r\n40\t8\r\n", "utf16le");

describe.each([
  ["comments with quotes and delimiters", `# a,"b / # x,y / #;" / x,y / ${ROWS}`],
  ["comments below a title", `Report / # a,"b / x,y / ${ROWS}`],
  ["a header that is the last comment", `# y x / # by hand / # x y /  / ${SPACED}`],
  ["a commented header with commas", `# Source: us / # x,y / ${ROWS}`],
  ["a commented header and units", `#x y / #m degC / ${SPACED}`],
  ["a first name that is #", "#,x,y / #1,10,2 / #2,20,4 / #3,40,8"],
  ["a first name that starts with #", "# note / #id,x,y / 1,10,2 / 2,20,4 / 3,40,8"],
  ["aligned columns", '  k     x  y /  "a b"  10  2  /  c  20\t4 /  "d ""e"" f"  40  8'],
  ["aligned columns under a title", `Plot of y against x / x y / ${SPACED}`],
  ["a row of units", `x,y / m/s,(kg) / ${ROWS}`],
  [
    "a logger's four rows",
    '"TOA5","CR1000","1234" / "TIMESTAMP","x","y" / "TS","Volts","Deg C" / "","Smp","Avg" / "2025-01-01 00:00:00",10,2 / "2025-01-01 00:01:00",20,4 / "2025-01-01 00:02:00",40,8',
  ],
  ["write.table", '"x" "y" "k" / "1" 10 2 "a \\"b\\" c" / "5" 20 4 "d" / "7" 40 8 NA'],
  ["write.table without quotes", "x y / 1 10 2 / 2 20 4 / 3 40 8"],
  ["write.csv", '"","x","y" / "1",10,2 / "2",20,4 / "3",40,8'],
  ["row names that are words", "x,y / a,10,2 / b,20,4 / c,40,8"],
  ["row names and an empty last column", '"x","y","z" / "1",10,2, / "2",20,4, / "3",40,8,'],
  ["an index in rows that end in a delimiter", "id,x,y / 1,10,2, / 2,20,4, / 3,40,8,"],
  ["rows that end in a delimiter", "x,y / 10,2, / 20,4, / 40,8,"],
  ["quoted rows that end in a delimiter", '"x","y" / "10","2", / "20","4", / "40","8",'],
  ["UTF-16LE", utf16],
  ["UTF-16BE", Buffer.from(utf16).swap16()],
  ["Latin-1 in an unused column", Buffer.from("x,y,é\n10,2,é\n20,4,\n40,8,\n", "latin1")],
])("%s", (_, text) => {
  test("gives the clean file's values", async () => expect(await read(text)).toEqual(VALUES));
  test("gives the same values with no names to go by", async () =>
    expect(await read(text, { expect: [] })).toEqual(VALUES));
});

test("lines are counted through any number of comments", async () => {
  const text = `${'# a, "b; c\n'.repeat(100_000)}x,y / m,s / ${ROWS}`;
  expect(await read(text, {}, ["x", "y"], 65_536)).toEqual(VALUES);
  expect(await read(`${text} / 1,oops`, {}, ["x", "y"], 65_536)).toContain("line 100006,");
});

test("a comment's mark shifts no name in a file with tabs", async () => {
  expect(await read(`#\tx\ty / ${ROWS.replaceAll(",", "\t")}`)).toEqual(VALUES);
});

test("a name with a line break is matched loosely", async () => {
  expect(await read(`"x / (m)",y / ${ROWS}`, {}, ["x (m)", "y"])).toEqual(VALUES);
});

test("quoting can be turned off", async () => {
  for (const mark of [",", " "]) {
    const text = 'x,y,k / 10,2," / 20,4,a / 40,8,"'.replaceAll(",", mark);
    expect(await read(text, { quotes: "none" })).toEqual(VALUES);
  }
});

test.each(["n/a,n/a", "N/A,N/A", "m,n/a", "5,m", "oops,bad", "(3),(4)", "-,-"])(
  "%s is not taken for units",
  async (row) => expect(await read(`x,y / ${row} / ${ROWS}`)).toContain("line 2"),
);

test.each([
  ["x,y / 1,2,5 / 2,3,5 / 3,4,5", "line 2"],
  ["x y / 1.5 2 0.1 / 2.5 4 0.1", "line 2"],
  ["# x y / 1 2 0.1 / 2 4 0.1", "needs a header"],
  ['"x","y","z" / "a",10,2, / "b",20,4,', "starts with a row name, or ends with a delimiter"],
])("an unnamed column in %s shifts no other", async (text, message) =>
  expect(await read(text)).toContain(message),
);

test.each(["x,y / 1,2", "1,2,3 / 4,5,6"])("%s does not vanish above a header", async (start) => {
  const text = `${start} / x,y,z / 10,2,0 / 20,4,0 / 40,8,0`;
  expect(await read(text)).toMatch(/above the header on line 3.*"skip":"2"/);
  expect(await read(text, { skip: 2 })).toEqual(VALUES);
});

test("first cells that count, beside an empty last field, are questioned", async () => {
  const text = "x,y,z / 1,10,2, / 2,20,4, / 3,40,8,";
  expect(await read(text)).toMatch(/starts with a row name.*"header":"none","skip":"1"/);
  expect(await read(text, { header: "none", skip: 1 }, ["2", "3"])).toEqual(VALUES);
  expect(await read(`,${text}`)).toEqual(VALUES);
});

describe("without a header", () => {
  test.each([ROWS, SPACED, `# a b / Title / ${ROWS}`])("%s is read by position", async (text) => {
    for (const options of [{}, { header: "none" }])
      expect(await read(text, options, ["1", "2"])).toEqual(VALUES);
  });

  test("a later row is not taken for the names", async () => {
    expect((await read("5,6 / 2,1 / 3,4", {}, ["1", "2"]))[0]).toEqual([5, 2, 3]);
  });

  test("a first row that could be the names is questioned", async () => {
    const text = "1,2,0 / 10,2,0 / 20,4,0 / 40,8,0";
    expect(await read(text, {}, ["1", "2"])).toContain('[{"header":"none"},{"skip":"0"}]');
    expect(await read(text, { skip: 0 }, ["1", "2"])).toEqual(VALUES);
    expect((await read(text, { header: "none" }, ["1"]))[0]).toEqual([1, 10, 20, 40]);
  });

  test("a bad first row is no title", async () => {
    expect(await read(`oops,2 / ${ROWS}`, { header: "none" }, ["1"])).toContain("line 1,");
  });

  test("a bad first value is no comment", async () => {
    expect(await read(`#N/A,2 / ${ROWS}`, { header: "none" }, ["1"])).toContain("line 1,");
  });

  test("positions are offered", async () => expect(await read(ROWS)).toContain('"header":"none"'));
});

describe("encodings", () => {
  test("a mark overrides the option", async () => {
    expect(await read(utf16, { encoding: "windows-1252" })).toEqual(VALUES);
  });

  test("a name lost to the encoding offers another", async () => {
    const bytes = Buffer.from("x,\x80\n10,2\n20,4\n40,8\n", "latin1");
    expect(await read(bytes, {}, ["x", "€"])).toContain('"encoding":"windows-1252"');
    expect(await read(bytes, { encoding: "windows-1252" }, ["x", "€"])).toEqual(VALUES);
  });

  test.each([
    ["a short archive", gzipSync("x,y\n1,2\n")],
    ["a long archive", gzipSync(range(9999).map(Math.sin).join("\n"))],
    ["zeros", Buffer.alloc(2 ** 21)],
    ["UTF-16 with no mark", utf16.subarray(2)],
  ])("%s is refused", async (_, bytes) =>
    expect(await read(bytes, {}, ["x"], 999)).toContain("not CSV or TSV text"),
  );
});

test.each([
  ["no header", "1,2\n", {}],
  ["binary", "\0\0\0\0\n", {}],
  ["an unknown encoding", "x,y\n", { encoding: "morse" }],
  ["a bad option", "x,y\n", { na: "-" }],
  ["a table that is not read", "x,y\n", {}],
])("the source is closed after %s", async (_, line, options) => {
  let closed = false;
  function* source() {
    try {
      for (;;) yield Buffer.from(line);
    } finally {
      closed = true;
    }
  }
  await openTable(source(), options).then(
    (table) => table.close(),
    () => {},
  );
  expect(closed).toBe(true);
});
