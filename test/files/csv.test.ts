import { openTable } from "gramfit/csv";
import { describe, expect, test } from "vitest";
import { range } from "../support/numbers.js";

const REQUESTS = [
  { name: "size", kind: "number" },
  { name: "kind", kind: "level" },
  { name: "sale price", kind: "number" },
];

/** Reads in chunks of some size. An error gives its message and the options that it offers. */
async function read(text, options = {}, requests = REQUESTS, size = 7) {
  const bytes = Buffer.from(text);
  const chunks = range(Math.ceil(bytes.length / size)).map((k) =>
    bytes.subarray(k * size, (k + 1) * size),
  );
  const columns = requests.map(() => []);
  try {
    const table = await openTable(chunks, { ...options, expect: requests.map(({ name }) => name) });
    for await (const batch of table.read(requests))
      batch.forEach((values, k) => columns[k].push(...values));
  } catch (error) {
    return [error.message, ...error.remedies.map(({ options }) => JSON.stringify(options))].join(
      " ",
    );
  }
  return columns;
}

const CLEAN = "size,kind,sale price\n1.5,café,1200\n-2,b,NA\n0,,3400.25\n";
const VALUES = [
  [1.5, -2, 0],
  ["café", "b", null],
  [1200, NaN, 3400.25],
];
const quoted = (line) => line && `"${line.replaceAll(",", '","')}"`;
const eachLine = (change) =>
  CLEAN.split("\n")
    .map((line) => line && change(line))
    .join("\n");

test.each([
  ["as it is", CLEAN],
  ["UTF-16", Buffer.from(`\ufeff${CLEAN}`, "utf16le")],
  ["a byte-order mark and CRLF", `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`],
  [
    "mixed line ends, and none at the end",
    CLEAN.replace("\n", "\r").replace("\n", "\r\n").trimEnd(),
  ],
  ...[";", "\t", "|", " , "].map((mark) => [
    `${JSON.stringify(mark)} between fields`,
    CLEAN.replaceAll(",", mark),
  ]),
  ["quotes", eachLine(quoted)],
  ["quotes after spaces", eachLine(quoted).replaceAll(",", ", ")],
  ["other spellings of the names", CLEAN.replace("size,kind,sale price", " Size ,KIND,Sale_Price")],
  ["blank rows", `\n\n${CLEAN.replaceAll("\n", "\n \n,,\n")}`],
  ["a title", `Sales, by size\n\n${CLEAN}`],
  ["a title that is a column's name", `size,,\nExported,2025-01-01,\n${CLEAN}`],
  ["Excel's separator line", `sep=;\n${CLEAN.replaceAll(",", ";")}`],
  ["a delimiter at the end of each row", CLEAN.replaceAll(/(?<=[\dA])\n/g, ",\n")],
  ["an unused column with line breaks and commas", eachLine((line) => `"a,\n""b""",${line}`)],
  ["a title that opens with a quote", `"Report" for 2025\n${CLEAN}`],
  [
    "a second file with its own byte-order mark",
    CLEAN.replace("-2", "\ufeffsize,kind,sale price\n-2"),
  ],
  ["a repeated header", CLEAN.replace("-2", "size,kind,sale price\n-2")],
  [
    "other ways of writing numbers",
    CLEAN.replace("1.5", "+15E-1").replace("-2", "−2.").replace("1200", "１２００"),
  ],
  ["accents as separate characters", CLEAN.normalize("NFD")],
])("%s gives the clean file's values", async (_, text) => {
  expect(await read(text)).toEqual(VALUES);
});

describe("what is ambiguous is refused, with an option that settles it", () => {
  const european = CLEAN.replaceAll(",", ";").replaceAll(".", ",");

  test.each([
    [
      '"1,200" has a decimal comma or a thousands separator',
      CLEAN.replace("1200", '"1,200"'),
      { thousands: "," },
    ],
    [
      '"1.200" could have a decimal point or',
      european.replace("1,5", "15e-1").replace("1200", "1.200"),
      { decimal: ",", thousands: "." },
    ],
    ["line 5 looks like a row of totals", `${CLEAN},Total,4600.25\n`, { totals: "skip" }],
    [
      "line 3 looks like a row of totals",
      CLEAN.replace("-2", ",Subtotal,1200\n-2"),
      { totals: "skip" },
    ],
    ['"n/a" is not a number', CLEAN.replace("NA", "n/a"), { na: ["n/a"] }],
    ["not text in utf-8", Buffer.from(CLEAN, "latin1"), { encoding: "windows-1252" }],
  ])("when the message says %s", async (message, text, options) => {
    const refusal = await read(text);
    expect(refusal).toContain(message);
    expect(refusal).toContain(JSON.stringify(options).replace(/[[\]]/g, ""));
    expect(await read(text, options)).toEqual(VALUES);
  });

  test("for whole numbers with points between thousands", async () => {
    const values = (options) =>
      read("x;y\n1;1.200\n2;950\n", options, [{ name: "y", kind: "number" }]);
    expect(await values()).toContain("could have a decimal point or a thousands separator");
    expect(await values({ decimal: ",", thousands: "." })).toEqual([[1200, 950]]);
    expect(await values({ decimal: "." })).toEqual([[1.2, 950]]);
  });

  test("for points that could all be between thousands, unless a value rules that out", async () => {
    const values = (text) => read(text, {}, [{ name: "y", kind: "number" }]);
    expect(await values("x;y\n1;1.200\n2;12.950\n")).toContain("or a thousands separator");
    expect(await values("x;y\n1;1.200\n2;0.950\n")).toEqual([[1.2, 0.95]]);
    expect(await values("x;y\n1;1.200\n2;12.95\n")).toEqual([[1.2, 12.95]]);
  });

  test("for a number that stands for a missing value, however it is written", async () => {
    expect(await read(CLEAN.replace("NA", "-999.0"), { na: ["-999"] })).toEqual(VALUES);
  });

  test("for levels that are nearly the same", async () => {
    const levels = (options) =>
      read("k\nGood\ngood\n4\n4.0", options, [{ name: "k", kind: "level" }]);
    expect(await levels()).toContain('line 3, column "k": "good" is nearly the level "Good"');
    expect(await levels({ similarLevels: "merge" })).toEqual([["Good", "Good", "4", "4"]]);
    expect(await levels({ similarLevels: "keep" })).toEqual([["Good", "good", "4", "4.0"]]);
  });
});

describe("dates", () => {
  const dates = (cell, options) => read(`t\n${cell}\n`, options, [{ name: "t", kind: "number" }]);

  test.each([
    ["2025-04-03", {}, "2025-04-03T00:00Z"],
    ["2025-04", {}, "2025-04-01T00:00Z"],
    ["2025/4/3 7:05", {}, "2025-04-03T07:05Z"],
    ["2025-04-03T07:05:09.25-05:30", {}, "2025-04-03T12:35:09.250Z"],
    ["03/04/2025", { dates: "dmy" }, "2025-04-03T00:00Z"],
    ["3/4/2025 12:30 AM", { dates: "mdy" }, "2025-03-04T00:30Z"],
    ["3/4/2025 1:00 PM", { dates: "mdy" }, "2025-03-04T13:00Z"],
    ["03/04/2025", { dates: "mdy" }, "2025-03-04T00:00Z"],
  ])("%s with %j is %s", async (cell, options, expected) => {
    expect(await dates(cell, options)).toEqual([[Date.parse(expected)]]);
  });

  test.each([
    ["03/04/2025", 'its month comes first {"dates":"dmy"} {"dates":"mdy"}'],
    ["3/4/25", "has no century"],
    ["2025-02-30", "is not a date that exists"],
    ["2025-01-01\n2026", 'line 3, column "t": "2026" is in a column that mixes numbers and dates'],
  ])("%s is refused", async (cell, message) => expect(await dates(cell)).toContain(message));
});

describe("faults", () => {
  test.each(["0x10", "-0b1", "Infinity", "1e999", "12%", "(3)", "1.2.3", "5²", "\u001b[2J"])(
    "%j is no number",
    async (cell) => {
      expect(await read(`${CLEAN}${cell},a,1`)).toContain(
        `line 5, column "size": ${JSON.stringify(cell)} `,
      );
    },
  );

  test("a line is counted through line breaks in quotes, however the file is cut", async () => {
    const text = `Title\r\n${CLEAN}${'1,"a\r\nb",2\r\n'.repeat(9000)}\r\n7,a,oops\r\n`;
    for (const size of [999, 65_536])
      expect(await read(text, {}, REQUESTS, size)).toContain(
        'line 18007, column "sale price": "oops"',
      );
  });

  test.each([
    [
      'there is no column "size". The columns are "mass", "kind", "sale price"',
      CLEAN.replace("size", "mass"),
    ],
    ['"size" could be column 1 or 2', CLEAN.replace("size", "Size,SIZE")],
    ["line 5 has 4 fields, but the header has 3", `${CLEAN}1,5,a,2\n`],
    ["line 5: a quoted field does not end", `${CLEAN}1,"a,2\n3,b,4\n`],
    ["the file is empty", " \n"],
  ])("a malformed file is refused with its cause: %s", async (message, text) =>
    expect(await read(text)).toContain(message),
  );

  test.each([
    [
      "a runaway field",
      `${CLEAN}1,"`,
      () => "x".repeat(999),
      "line 5: this row runs past the limit of 1,048,576 characters",
    ],
    ["a first line without end", "", () => "x".repeat(999), "line 1: this row runs past the limit"],
    [
      "a factor of unique values",
      CLEAN,
      (k) => Array.from({ length: 1000 }, (_, j) => `1,id${k}-${j},2\n`).join(""),
      "past the limit of 500,000 levels",
    ],
  ])("%s is refused without reading to the end", async (_, start, more, message) => {
    function* endless() {
      yield Buffer.from(start);
      for (let k = 0; ; k++) yield Buffer.from(more(k));
    }
    const consume = async () => {
      for await (const batch of (await openTable(endless())).read(REQUESTS))
        expect(batch).toHaveLength(3);
    };
    await expect(consume()).rejects.toThrow(message);
  });
});

test("words for a missing value do not keep a column from looking numeric", async () => {
  const bytes = [Buffer.from("x,y\n1,unread\n2,unread\n3,unread\n4,8\n")];
  expect((await openTable(bytes)).numeric).toEqual(["x"]);
  expect((await openTable(bytes, { na: ["unread"] })).numeric).toEqual(["x", "y"]);
});

test("with no names to go by, the reader finds the header and the numeric columns", async () => {
  const table = await openTable([
    Buffer.from(
      "Report;;;\nMade;today;;\n;when;size;note\n1;2025-01-01;1,5;a\n2;2025-01-02;2,5;b\n",
    ),
  ]);
  expect([table.names, table.numeric]).toEqual([
    ["", "when", "size", "note"],
    ["when", "size"],
  ]);
});

describe("with no names to go by, no row of data is taken for the header", () => {
  const body = (row) => range(60).map(row).join("\n");

  test.each([
    ["a remark in the margin", `x,y,\n${body((j) => `${j},${j * j},${j === 40 ? "check" : ""}`)}`],
    ["unnamed columns", `,,x,y\n${body((j) => `${j},${j},${j},1`)}`],
    ["a title as wide as the data", `Results, March 2025\nx,y\n${body((j) => `${j},1`)}`],
    ["details above the table", `Station,Mauna Loa\nYear,2024\n\nx,y\n${body((j) => `${j},1`)}`],
    [
      "missing values at the start",
      `x;y\n${body((j) => (j < 2 ? "NA;" : j < 4 ? `${j};` : `${j};1`))}`,
    ],
  ])("in a file with %s", async (_, text) => {
    const table = await openTable([Buffer.from(text)]);
    expect(table.numeric).toEqual(["x", "y"]);
    let rows = 0;
    for await (const [values] of table.read([{ name: "x", kind: "number" }])) rows += values.length;
    expect(rows).toBe(60);
  });

  test("a file without a header is refused", async () => {
    await expect(openTable([Buffer.from(body((j) => `${j},1`))])).rejects.toThrow("needs a header");
  });
});
