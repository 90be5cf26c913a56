import { openTable } from "gramfit/csv";
import { describe, expect, test } from "vitest";
import { range } from "../support/numbers.js";
import { Random } from "../support/random.js";

/** A file from lines set apart by " / ". */
const file = (lines) => `${lines.replaceAll(" / ", "\n")}\n`;

const requestsOf = (names) =>
  names.split(",").map((entry) => {
    const [name, kind = "number"] = entry.split(":");
    return { name, kind };
  });

/** The columns, or an error's message and the options that it offers. */
async function read(text, options = {}, names = "x,y") {
  const requests = requestsOf(names);
  const columns = requests.map(() => []);
  try {
    const expected = requests.map(({ name }) => name);
    const table = await openTable([Buffer.from(text)], { ...options, expect: expected });
    for await (const batch of table.read(requests, options))
      batch.forEach((values, k) => values.forEach((value) => columns[k].push(value)));
  } catch (error) {
    if (!error.remedies) throw error;
    const offers = error.remedies.map(({ options }) => JSON.stringify(options));
    return [error.message, ...offers].join(" ");
  }
  return columns;
}

const ys = async (text, options, names = "x,y") => {
  const columns = await read(text, options, names);
  return Array.isArray(columns) ? columns.at(-1) : columns;
};

describe("quotes", () => {
  test.each([
    'x,y,note / 1,2,dry / 2,1," / 3,4,wet / 4,3," / 5,6,dry',
    'note,x,y / dry,1,2 / ",2,1 / wet,3,4 / ",4,3 / dry,5,6',
    'x,y,note / 1,2,dry / 2,1," / 3,4," / 4,3,wet / 5,6,dry',
  ])("a field that swallows rows is questioned: %s", async (lines) => {
    expect(await read(file(lines))).toMatch(/^line 3: a quoted field .*"none".*"trust"/);
    expect(await ys(file(lines), { quotes: "none" })).toEqual([2, 1, 4, 3, 6]);
    expect((await ys(file(lines), { quotes: "trust" })).length).toBeLessThan(5);
  });

  test.each([
    'x,y,note / 1,2,"12 Main St / Springfield, IL, 62701" / 3,4,b',
    'note,x,y / "first, / second, third, fourth / 5",1,2 / b,3,4',
    'x,note,y / 1,"a /  / b",2 / 3,b,4',
  ])("a note of several lines is accepted: %s", async (lines) => {
    expect(await ys(file(lines))).toEqual([2, 4]);
  });

  test("a quote left open offers to turn quoting off", async () => {
    const text = file('x,y,note / 1,2,a / 3,4," / 5,6,b');
    expect(await read(text)).toMatch(/^line 3: .*closing quote.*{"quotes":"none"}/);
    expect(await ys(text, { quotes: "none" })).toEqual([2, 4, 6]);
  });
});

describe("totals", () => {
  const GROUPS =
    "g,k,x,y / N,a,10,21 / N,b,13,34 / N,Summe,23,55 / S,a,4,1 / S,Summe,4,1 / W,a,1,2 / W,b,2,4 / W,Summe,3,6 / Gesamt,,30,62";

  test.each([
    ["k,x,y / a,1,3 / b,2,5 / c,3,7 / All,6,15", 5, [3, 5, 7]],
    ["k,x,y / Nord,1,3 / Süd,2,5 / West,3,7 / Summe,6,15", 5, [3, 5, 7]],
    ["k,x,y / a,1,2 / b,2,4 / c,3,6 / ,6,12", 5, [2, 4, 6]],
    ["k,x,y / a,1,3 / b,2,5 / 合計,3,8", 4, [3, 5]],
    ["k,x,y / a,1,3 / b,2,5 / c,3,7 / All,2,15", 5, [3, 5, 7]],
    ["k,x,y / a,1,3 / b,2,5 / c,3,7 / All,,15", 5, [3, 5, 7]],
    ["x,y / 2020,3 / 2021,5 / 2022,7 / Summe,15", 5, [3, 5, 7]],
    ["x,y / 11,35 / 27,52 / 32,71 / 70,158", 5, [35, 52, 71]],
    ["k,x,y / a,1.2,33.3 / b,2.5,33.3 / c,3.1,33.3 / All,6.9,100.0", 5, [33.3, 33.3, 33.3]],
    ["k,x,y / a,-1.5,30 / b,2.25,-52 / c,3,7 / All,3.75,-15", 5, [30, -52, 7]],
    ["k,x,y / All,6,15 / a,1,3 / b,2,5 / c,3,7", 2, [3, 5, 7]],
    ["k,x,y / a,1,3 / Total,9,9 / b,2,5", 3, [3, 5]],
    [GROUPS, 4, [21, 34, 1, 2, 4]],
  ])("are questioned, and can be left out: %s", async (lines, line, data) => {
    expect(await read(file(lines))).toBe(
      `line ${line} looks like a row of totals {"totals":"skip"} {"totals":"keep"}`,
    );
    expect(await ys(file(lines), { totals: "skip" })).toEqual(data);
  });

  test("the means below a total go with it, and other summaries are questioned", async () => {
    const text = (last) => file(`k,x,y / a,1,2 / b,2,5 / c,3,7 / d,6,14 / ${last}`);
    const skip = { totals: "skip" };
    for (const total of ["Total", "Summe"])
      expect(await ys(text(`${total},12,28 / Average,3,7`), skip)).toEqual([2, 5, 7, 14]);
    expect(await ys(text("Total,12,28 / Max,6,14"), skip)).toContain("line 7 follows a total");
    expect(await ys(text("Average,4,9"), skip)).toEqual([2, 5, 7, 14, 9]);
  });

  test("can be kept, and are found from one column", async () => {
    const text = file("k,x,y / a,1,3 / b,2,5 / c,3,7 / All,6,15");
    expect(await ys(text, { totals: "keep" })).toEqual([3, 5, 7, 15]);
    expect(await read(text, { totals: "skip" }, "k:level,x")).toEqual([
      ["a", "b", "c"],
      [1, 2, 3],
    ]);
  });

  test.each([
    "x,y / 1,2 / 2,4 / 3,6",
    "x,y / 1,2 / 2,4 / 3,",
    "x,y / 3,6 / 2,4 / 1,2",
    "x,y / 1,2 / 2,4 / 3,6 / 6,12",
    "k,x,y / a,1,3 / b,2,5 / c,3,8",
    "k,x,y / cat,1,2 / dog,2,4 / horse,3,6",
    "x,y,note / 1,2,dry / 2,4,wet / 3,6,",
    "id,x,y,z / 1,10,100,5 / 2,20,200,10 / 3,30,300,15",
    "k,x,y / a,0,0 / b,0,0 / c,0,0 / none,0,0",
    "x,y / 89,144 / 144,233 / 233,377",
    `x,y / ${range(40)
      .map((k) => `${2 ** k},${5 * 2 ** k}`)
      .join(" / ")}`,
    `x,y / 1,1 / ${range(40)
      .map((k) => `${2 ** k},${2 ** k}`)
      .join(" / ")}`,
  ])("rows that add up by chance are data: %s", async (lines) => {
    expect(await ys(file(lines))).toHaveLength(lines.split(" / ").length - 1);
  });

  test("long columns of small integers are data, and their total is not", async () => {
    const random = new Random(1);
    for (const least of [-3, 0]) {
      const rows = range(1e5).map(() => [random.integer(least, 4), random.integer(least, 4)]);
      const sums = [0, 1].map((k) => rows.reduce((sum, row) => sum + row[k], 0));
      const body = rows.map((row) => `a,${row}\n`).join("");
      expect(await ys(`k,x,y\n${body}`)).toHaveLength(1e5);
      if (least < 0) continue;
      expect(await read(`k,x,y\n${body}All,${sums}`)).toContain("line 100002 looks like a row of");
      expect(await read(`k,x,y\nAll,${sums}\n${body}`)).toContain("line 2 looks like the total");
    }
  });

  test("a word in a row that is no total is the first fault", async () => {
    expect(await read(file("x,y / 1,2 / oops,4 / 3,1.2.3"))).toContain(
      'line 3, column "x": "oops"',
    );
  });
});

describe("short rows", () => {
  test("a last row that is short and has no line end is questioned", async () => {
    const text = "x,y,z\n1,2,3\n2,5,1\n4,8";
    expect(await read(text)).toMatch(/^line 4 has 2 fields.*cut off.*"skip".*"keep"/);
    expect(await ys(text, { lastRow: "skip" })).toEqual([2, 5]);
    expect(await ys(text, { lastRow: "keep" })).toEqual([2, 5, 8]);
    expect(await ys(`${text}\n`)).toEqual([2, 5, 8]);
    expect(await ys(`${text},`)).toEqual([2, 5, 8]);
  });

  test("a short row between spaces is refused", async () => {
    const text = file("x  y  z / 1  2  3 / 2  5  1 / 4     8 / 5  1  1 / 7  2  2");
    expect(await read(text)).toContain("line 4 has 2 fields, but the header has 3");
  });
});

describe("joined files and comments", () => {
  test.each(["y,x / 5,6", "x,y,z / 5,6,7", "w,X,Y / 5,6,7"])(
    "a second header %s is refused",
    async (more) => {
      const text = file(`x,y / ${"1,7 / ".repeat(200)}${more}`);
      expect(await read(text)).toMatch(/^line 202 is a second header.*{"skip":"201"}/);
    },
  );

  test("marks, comments, headers and units may be repeated", async () => {
    const part = (rows) => `\ufeff${file(`# Logger 7, site 2 / "x","y" / s,m / ${rows}`)}`;
    expect(await ys(part("1,7 / 2,5 / 4,4") + part("3,1"))).toEqual([7, 5, 4, 1]);
  });

  test.each([
    "x,y / 1,7 / # checked, 2024 / # a, b, c / #note / 2,5 / # end",
    "k,x,y / a,1,7 / # seen on May 5, 2024, 12 / #note / b,2,5",
    "k,x,y / #1,1,7 / # a comment / #ff0000,2,5",
    "k,x,y / a,1,7 / # of cars,2,5",
  ])("comments are passed over, and data is not: %s", async (lines) => {
    expect(await ys(file(lines))).toEqual([7, 5]);
  });

  test("a first cell that is not read may start with #", async () => {
    expect(await ys(file("id,x,y / # 1,1,2 / # 2,2,5 / 3,3,6 / 4,4,9 / 5,7,14"))).toEqual([
      2, 5, 6, 9, 14,
    ]);
    const text = file(`${"#a,u,1,2 / ".repeat(30)}#b,u,2,5 / c,v,3,6 / d,v,4,9`);
    expect(await ys(text, { header: "none" }, "3,4")).toEqual([...Array(30).fill(2), 5, 6, 9]);
  });

  test("a column far along a wide file tells data from comments", async () => {
    const pad = range(300).join();
    const text = file(`id,${pad},x,y / # a,${pad},1,7 / # b,${pad},no,no / c,${pad},2,5`);
    expect(await ys(text)).toEqual([7, 5]);
  });

  test("a spreadsheet's failed cell is no comment", async () => {
    expect(await read(file("x,y / 1,7 / #N/A,5"))).toContain('line 3, column "x": "#N/A"');
  });
});

describe("empty rows", () => {
  const keep = { emptyRows: "keep" };

  test("in one column, every line is a row", async () => {
    const text = file('x / 1.0 / "" / 3.0 /  / 5.0');
    expect(await read(text, keep, "x")).toEqual([[1, NaN, 3, NaN, 5]]);
    expect(await read(text, {}, "x")).toEqual([[1, 3, 5]]);
  });

  test("in several, a line with a delimiter is", async () => {
    expect(await read(file("x,k,t / 1,a,b / ,, /  / 3,c,d"), keep, "x,k:level,t:text")).toEqual([
      [1, NaN, 3],
      ["a", null, "c"],
      ["b", "", "d"],
    ]);
  });

  test.each([
    ['"" / 1 / 2', "1", [NaN, 1, 2]],
    [",a / 1,b / 2,c", "1", [NaN, 1, 2]],
    [", / 1,3 / 2,4", "1", [NaN, 1, 2]],
    ["id,x / # 1, / # 2,3", "x", [NaN, 3]],
    ["x,w / ,m / 1,3 / 2,4 / 3,5", "x", [NaN, 1, 2, 3]],
    ["g / kg / g / kg", "g:level", ["kg", "g", "kg"]],
  ])("no row of %s is lost", async (lines, name, values) => {
    const header = name === "1" ? "none" : undefined;
    expect(await ys(file(lines), { ...keep, header }, name)).toEqual(values);
  });

  test("text alone can be read", async () => {
    expect(await read(file("k,x / a,1 / k,x / b,oops"), {}, "k:text")).toEqual([["a", "b"]]);
  });
});

describe("the source is closed", () => {
  async function endless(row) {
    const state = { open: true };
    function* source() {
      try {
        yield Buffer.from("x,y\n");
        for (;;) yield Buffer.from(`1,7\n${row}\n`.repeat(999));
      } finally {
        state.open = false;
      }
    }
    return [await openTable(source()), state];
  }
  const X = requestsOf("x");

  test.each([
    ["an error", "oops,1", (table) => expect(table.read(X).next()).rejects.toThrow("oops")],
    [
      "a wrong name",
      "2,1",
      (table) => expect(table.read(requestsOf("z")).next()).rejects.toThrow("no column"),
    ],
    [
      "a break",
      "2,1",
      async (table) => {
        for await (const batch of table.read(X)) if (batch) break;
      },
    ],
    ["leaving before the start", "2,1", (table) => table.read(X).return()],
  ])("after %s, and cannot be read again", async (_, row, use) => {
    const [table, state] = await endless(row);
    expect(state.open).toBe(true);
    await use(table);
    expect(state.open).toBe(false);
    expect(() => table.read(X)).toThrow("has been read or closed");
  });
});
