import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { openFiles } from "gramfit/files";
import { ColumnReaders } from "../../bindings/files/cells/columns.ts";
import { looksLikeDate } from "../../bindings/files/cells/dates.ts";
import { looksLikeNumber } from "../../bindings/files/cells/numbers.ts";
import { range } from "../support/numbers.js";

function open({ dialect = {}, delimiter = ",", width = 1, snapshot, ...request } = {}) {
  const names = range(width).map((k) => `c${k}`);
  const requests = names.map((name, position) => ({ name, position, kind: "number", ...request }));
  return new ColumnReaders(requests, dialect, { names, delimiter, sample: [] }, snapshot);
}

const block = (cells, first = 0) => ({
  rows: cells.map((cell) => [cell].flat()),
  place: (i) => `row ${first + i + 1}`,
});

/** The first column's values, or an error's message and the options that it offers. */
function read(cells, options, size = 1, readers = open(options)) {
  if (typeof cells === "string") cells = cells.split("|");
  try {
    const taken = range(Math.ceil(cells.length / size)).flatMap((k) =>
      readers.take(block(cells.slice(k * size, (k + 1) * size), k * size)),
    );
    return [...taken, ...readers.finish()].flatMap(([, [values]]) => [...values]);
  } catch ({ message, remedies }) {
    return [message, ...remedies.map(({ options }) => JSON.stringify(options))].join(" ");
  }
}

function conventionOf(cells, options) {
  const readers = open(options);
  read(cells, options, 1, readers);
  return JSON.parse(JSON.stringify(readers.conventions.get("c0")));
}

const day = (text) => Date.parse(`${text}Z`);
const POINTS = "could have a decimal point or a thousands separator";

describe("a column that shows how it is written needs no option", () => {
  test.each([
    ["1.234|2.500|17.000", [1.234, 2.5, 17]],
    ["1.234|2|99.125|100", [1.234, 2, 99.125, 100]],
    ["1.234|5|7.125|10", [1.234, 5, 7.125, 10]],
    ["1.234|1200", [1.234, 1200]],
    ["0|1.500|-999|2.250", [0, 1.5, -999, 2.25]],
    ["5|1.500|0.250", [5, 1.5, 0.25]],
    ["5|1.500e3|0|0", [5, 1500, 0, 0]],
    ["1.500|950|1.200,50", [1500, 950, 1200.5]],
    ["1,500|2,5|3,125", [1.5, 2.5, 3.125]],
    ["1,500|1,234,567|12,34,567.5", [1500, 1234567, 1234567.5]],
    ["1\u202f234,5|1’000", [1234.5, 1000]],
    ["$2.00|-$2.00|$-2|($2.00)|$(1,200.50)|0", [2, -2, -2, -2, -1200.5, 0]],
    ["2%|-0.5 %", [2, -0.5]],
    ["1.200,50\u00a0€|3 €", [1200.5, 3]],
    ["10 kg|12kg", [10, 12]],
    ["339108003p|5p", [339108003, 5]],
    ["01/02/2024|13/01/2024", ["2024-02-01", "2024-01-13"].map(day)],
    ["01/02/2024|1/13/2024", ["2024-01-02", "2024-01-13"].map(day)],
    ["Jan 2 2000|January 2nd, 2000|Sun, 2 Jan 2000", range(3).map(() => day("2000-01-02"))],
    ["1 September 2000|01-SEP-2000|Sept. 2000", range(3).map(() => day("2000-09-01"))],
    ["1999-12-31 24:00|01/01/2000", range(2).map(() => day("2000-01-01"))],
  ])("for %s", (text, values) => {
    for (const size of [1, 2, 9]) expect(read(text, {}, size)).toEqual(values);
    for (const cell of text.split("|"))
      expect(looksLikeNumber(cell) || looksLikeDate(cell)).toBe(true);
  });

  test("plain numbers are correctly rounded", () => {
    const cells = range(20_000).map((k) => (Math.sin(k) * 10 ** (k % 9)).toFixed(k % 14));
    expect(read(cells, {}, 999)).toEqual(cells.map(Number));
    const commas = cells.map((cell) => cell.replace(".", ","));
    expect(read(commas, {}, 999)).toEqual(cells.map(Number));
  });

  test("a flagged value can be left out alone", () => {
    expect(read("5|5p", { dialect: { na: ["5p"] } })).toEqual([5, NaN]);
  });

  test("a cell of any kind of space is missing", () => {
    expect(read("1.5|\u00a0|\u3000|\u200b| |")).toEqual([1.5, NaN, NaN, NaN, NaN, NaN]);
  });
});

test.each([
  ["5|995|1.000|1.500", `row 3, column "c0": "1.000" ${POINTS}`],
  ["1.234|950", POINTS],
  ["5|10|1.005|1.505", POINTS],
  ["12.345|250", POINTS],
  ["1.500 €", POINTS],
  ["1.234|3,5", POINTS],
  ["950|1,200", '{"decimal":","} {"thousands":","}'],
  ["1.5|2,5", "one decimal mark"],
  ["5k|7k", "may multiply it"],
  ["$3M", "may multiply it"],
  ["10 kg|500 g", 'has "g" beside its number, but earlier values have "kg"'],
  ["$1|€2", 'earlier values have "$"'],
  ["2%|0.5", 'earlier values have "%"'],
  ["339108002|339108003p", '{"na":"339108003p"}'],
  ["(3)", "is in parentheses"],
  ["$1-$2", "not one amount"],
  ["1.5|-", "is not a number"],
  ["1.5|.", "is not a number"],
  ["01/02/2024|01/03/2024", 'row 1, column "c0": "01/02/2024" is a date that does not say'],
  ["13/01/2024|01/13/2024", "another order"],
  ["2024-01-01 24:01", "not a date that exists"],
  ["01-Jan-00", "has no century"],
])("%s is refused with its cause", (text, message) => {
  for (const size of [1, 9]) expect(read(text, {}, size)).toContain(message);
});

describe("an ambiguous cell is questioned anywhere in a column", () => {
  const many = (cell) => Array(800_000).fill(cell);

  test.each([",", "\t", ";"])("after many rows, with %j between fields", (delimiter) => {
    expect(read([...many("5"), "1.000"], { delimiter }, 9999)).toContain("row 800001");
  });

  test("after rows could no longer be held back", () => {
    expect(read([...many("1.500"), "995"], {}, 9999)).toContain(POINTS);
    expect(read([...many("1.500"), "1.200,5"], {}, 9999)).toContain('"thousands":"."');
    expect(new Set(read(many("1.500"), {}, 9999))).toEqual(new Set([1.5]));
    expect(read([...many("01/02/2024"), "13/01/2024"], {}, 9999)).toContain("does not say");
  });

  test("in a column beside decimal commas", () => {
    expect(read([["1.500", "2,5"]], { width: 2 })).toContain(POINTS);
  });
});

describe("an earlier file's convention", () => {
  test.each([
    ["13/01/2024", "01/02/2024", [day("2024-02-01")]],
    ["13/01/2024", "01/02/2024|01/13/2024", ["2024-01-02", "2024-01-13"].map(day)],
    ["1.200,50", "1.500", [1500]],
    ["1.234", "5|1.500", [5, 1.5]],
    ["$1", "2", [2]],
    ["$1", "€2", expect.stringContaining(`the model's values had "$"`)],
  ])("of %s reads %s", (earlier, text, values) => {
    expect(read(text, { convention: conventionOf(earlier) })).toEqual(values);
  });

  test("records the unit and the options", () => {
    const dialect = { decimal: ",", thousands: "." };
    expect(conventionOf("2%", { dialect })).toMatchObject({ unit: "%", grouped: true });
  });

  test.each([null, 7, "x", { decimal: {}, order: 1, unit: 3 }])(
    "is ignored if %j",
    (convention) => {
      expect(read("1,500 kg", { convention })).toContain("a thousands separator");
      expect(read("01/02/2024", { convention })).toContain("does not say");
    },
  );
});

test("readers resume from a snapshot, which changes only with what they learn", () => {
  const readers = open();
  readers.take(block(["1.500"]));
  expect(readers.snapshot).toBeNull();
  readers.take(block(["7", "1.200,5"]));
  const json = JSON.stringify(readers.snapshot);
  const resumed = open({ snapshot: JSON.parse(json) });
  expect(read("2.500|8|0,5", {}, 9, resumed)).toEqual([2500, 8, 0.5]);
  expect(JSON.stringify(resumed.snapshot)).toBe(json);
});

describe("levels", () => {
  const kind = "level";

  test("NA is questioned among codes like it, and missing elsewhere", () => {
    expect(read("NA|US|FR", { kind })).toContain('{"naLevel":"keep"} {"naLevel":"missing"}');
    expect(read("NA|US", { kind, dialect: { naLevel: "keep" } })).toEqual(["NA", "US"]);
    expect(read("NA|US", { kind, dialect: { naLevel: "missing" } })).toEqual([null, "US"]);
    expect(read("NA|A|B|AB", { kind })).toEqual([null, "A", "B", "AB"]);
  });

  test("NA is a level if the model has it", () => {
    expect(read(" NA|US", { kind, levels: ["NA", "US"] })).toEqual(["NA", "US"]);
    expect(read("NA|US", { kind, levels: ["FR", "US"] })).toEqual([null, "US"]);
  });

  test("texts read elsewhere become the same levels, and raise the same questions", () => {
    const readers = open({ kind });
    expect(readers.levelsOf(0, ["US", "", "NA"])).toEqual(["US", null, null]);
    expect(() => readers.levelsOf(0, ["us"])).toThrow(/^is nearly the level/);
    expect(() => readers.finish()).toThrow('column "c0": "NA" could be');
  });

  test("the factors share a limit", () => {
    const rows = range(100_001).map((k) => Array(5).fill(`a${k}`));
    expect(read(rows, { kind, width: 5 }, 1000)).toMatch(/^row 100001, .* 500,000 levels/);
  });

  test("free text is refused by its length", () => {
    const rows = range(40).map((k) => `${k}`.padEnd(2 ** 20, "x"));
    expect(read(rows, { kind })).toMatch(/^row 33, .* 33,554,432 characters of levels/);
  });
});

test.each(["number", "level", "text"])("a stray byte is refused in a used %s alone", (kind) => {
  expect(read("1\ufffd", { kind })).toContain('{"encoding":"windows-1252"}');
  expect(read([["1", "\ufffd"]], { kind })).toHaveLength(1);
});

test.each(["1", "1,", "1 ", '" ', "\u0301\u0316"])("a huge cell of %j is no number", (piece) => {
  const cell = ` 1${piece.repeat(500_000)}x`;
  expect(read(["1.5", cell])).toMatch(/is not a number or an ISO date$/);
  expect(read([cell], { kind: "level" })).toHaveLength(1);
});

test("ISO dates are read as Date.parse reads them, in any year", async () => {
  const instants = fc.sample(
    fc.date({ min: new Date("0100-01-01"), max: new Date("9999-12-31"), noInvalidDate: true }),
    3000,
  );
  const texts = instants.map((date, k) => date.toISOString().slice(0, [10, 19, 24][k % 3]));
  const table = await openFiles([Buffer.from(`t\n${texts.join("\n")}\n`)], { expect: ["t"] });
  const values = [];
  for await (const [column] of table.read([{ name: "t", kind: "number" }])) values.push(...column);
  expect(values).toEqual(texts.map((text) => Date.parse(text.length === 19 ? `${text}Z` : text)));
});
